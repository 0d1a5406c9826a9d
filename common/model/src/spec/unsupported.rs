use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What an import leaves in the place of a task that it cannot translate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Unsupported {
    /// Its type where it came from, such as `JUPYTER`.
    #[serde(rename = "type")]
    pub kind: String,
    /// Why it cannot run.
    pub reason: String,
    /// Its settings as they came, in JSON.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settings: Option<String>,
}
