//! Tasks that choose among the tasks after them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Name;
use crate::keyword::keyword;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Switch {
    /// Tried in order. The first that is true is taken.
    pub cases: Vec<Case>,
    /// The tasks to run if no case is true. Default: none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub default: Vec<Name>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// An expression such as `#{rows > 0}`.
    #[serde(rename = "if")]
    pub condition: String,
    /// The tasks to run.
    pub then: Vec<Name>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Condition {
    /// What is asked of earlier tasks. A failure that is read here does not fail the run.
    pub when: Check,
    /// The tasks to run if it holds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub then: Vec<Name>,
    /// The tasks to run if it does not.
    #[serde(rename = "else", default, skip_serializing_if = "Vec::is_empty")]
    pub otherwise: Vec<Name>,
}

/// Has exactly one of `task`, `all` and `any`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Check {
    /// A task of this workflow.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task: Option<Name>,
    /// How it must have ended. Default: `succeeded`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub is: Option<Outcome>,
    /// Checks that must all hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub all: Vec<Check>,
    /// Checks of which one must hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub any: Vec<Check>,
}

keyword! {
    pub enum Outcome {
        #[default]
        Succeeded,
        Failed,
    }
}

impl Check {
    pub fn tasks(&self) -> Vec<&Name> {
        self.task.iter().chain(self.all.iter().chain(&self.any).flat_map(Self::tasks)).collect()
    }
}
