use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::{Map, Value};

/// What a task does. In a file this is one key of the task, and its value is the kind's own settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TaskKind {
    /// A bash script.
    Shell(String),
    /// A Python program, run by the worker's `python3`.
    Python(String),
    /// Text to write to the log. No process is started.
    Echo(String),
}

impl TaskKind {
    pub fn templates(&self) -> Vec<&str> {
        match self {
            Self::Shell(text) | Self::Python(text) | Self::Echo(text) => vec![text],
        }
    }
}

/// A plain flattened `Option` would read a faulty kind as no kind at all.
pub(super) fn from_remaining_keys<'de, D: Deserializer<'de>>(keys: D) -> Result<Option<TaskKind>, D::Error> {
    let keys = Map::deserialize(keys)?;
    if keys.is_empty() {
        return Ok(None);
    }
    serde_json::from_value(Value::Object(keys)).map(Some).map_err(de::Error::custom)
}
