//! A workflow as its author writes it. The doc comments here are the JSON Schema's descriptions.

mod kind;
mod settings;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Name;
pub use kind::TaskKind;
pub use settings::{OnFailure, OnLost, Policy, Priority, TaskSettings};

/// Named templates, in the author's order.
pub type Templates = IndexMap<String, String>;

/// A graph of tasks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Workflow {
    /// The workflow's name, in any language. Unique in its workspace.
    pub name: Name,
    /// The workspace it belongs to. Without it, the one given to the command, else `default`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workspace: Option<Name>,
    /// What the workflow is for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Whom to ask about it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// The IANA zone that its times are in, such as `Asia/Shanghai`. Default: UTC.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timezone: Option<String>,
    /// Whose tasks go first when runs compete for slots. Default: `medium`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub priority: Option<Priority>,
    /// Parameters for every task, used as `${name}`. Starting a run can override them.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub params: Templates,
    /// Settings for every task that does not have its own.
    #[serde(default, skip_serializing_if = "TaskSettings::is_empty")]
    pub defaults: TaskSettings,
    /// The tasks, by name.
    pub tasks: IndexMap<Name, Task>,
}

/// One step. It has at most one kind key, such as `shell`; with none it only joins other tasks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Task {
    /// What the task is for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The tasks that must end before this one starts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<Name>,
    /// A disabled task is skipped, and the tasks after it still run. Default: true.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub enabled: Option<bool>,
    /// Parameters for this task alone. They override upstream outputs and the workflow's parameters.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub params: Templates,
    /// Environment variables for the task's process.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub env: Templates,
    #[serde(flatten)]
    pub settings: TaskSettings,
    #[serde(flatten, deserialize_with = "kind::from_remaining_keys")]
    #[schemars(with = "Option<TaskKind>")]
    pub kind: Option<TaskKind>,
}

impl Task {
    pub fn is_enabled(&self) -> bool {
        self.enabled.unwrap_or(true)
    }

    /// Every text that a worker renders for this task.
    pub fn templates(&self) -> impl Iterator<Item = &str> {
        self.kind.iter().flat_map(TaskKind::templates).chain(self.env.values().map(String::as_str))
    }
}
