//! A workflow as DolphinScheduler 3 holds it. It is written with the names of 3.2, and read with those of 3.3 too.

use serde::{Deserialize, Serialize};

use crate::lenient::{embed, embedded, number, optional_number, optional_text, text, word};

pub type Object = serde_json::Map<String, serde_json::Value>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dag {
    #[serde(rename = "processDefinition", alias = "workflowDefinition")]
    pub definition: Definition,
    #[serde(rename = "processTaskRelationList", alias = "workflowTaskRelationList")]
    pub relations: Vec<Relation>,
    #[serde(rename = "taskDefinitionList")]
    pub tasks: Vec<TaskDefinition>,
    #[serde(default)]
    pub schedule: Option<Schedule>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Definition {
    /// 0 if it has none.
    #[serde(deserialize_with = "number")]
    pub code: i64,
    #[serde(deserialize_with = "text")]
    pub name: String,
    #[serde(deserialize_with = "optional_text")]
    pub description: Option<String>,
    #[serde(deserialize_with = "number")]
    pub project_code: i64,
    #[serde(deserialize_with = "optional_text")]
    pub project_name: Option<String>,
    #[serde(deserialize_with = "optional_text")]
    pub user_name: Option<String>,
    #[serde(deserialize_with = "word")]
    pub release_state: Option<String>,
    #[serde(deserialize_with = "word")]
    pub execution_type: Option<String>,
    /// In minutes. It only warns.
    #[serde(deserialize_with = "number")]
    pub timeout: i64,
    #[serde(deserialize_with = "optional_number")]
    pub warning_group_id: Option<i64>,
    #[serde(deserialize_with = "optional_text")]
    pub tenant_code: Option<String>,
    #[serde(serialize_with = "embed", deserialize_with = "embedded")]
    pub global_params: Vec<Property>,
    #[serde(serialize_with = "embed", deserialize_with = "embedded")]
    pub locations: Vec<Location>,
    /// The fields that are not named here.
    #[serde(flatten)]
    pub rest: Object,
}

/// An edge, or with a `pre_task_code` of 0 a task that has none coming in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Relation {
    #[serde(deserialize_with = "number")]
    pub pre_task_code: i64,
    #[serde(deserialize_with = "number")]
    pub post_task_code: i64,
    /// The fields that are not named here.
    #[serde(flatten)]
    pub rest: Object,
}

/// Lengths of time are in minutes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TaskDefinition {
    #[serde(deserialize_with = "number")]
    pub code: i64,
    #[serde(deserialize_with = "text")]
    pub name: String,
    #[serde(deserialize_with = "optional_text")]
    pub description: Option<String>,
    #[serde(deserialize_with = "text")]
    pub task_type: String,
    #[serde(deserialize_with = "embedded")]
    pub task_params: Object,
    #[serde(deserialize_with = "word")]
    pub flag: Option<String>,
    #[serde(deserialize_with = "word")]
    pub task_priority: Option<String>,
    #[serde(deserialize_with = "optional_text")]
    pub worker_group: Option<String>,
    #[serde(deserialize_with = "optional_number")]
    pub environment_code: Option<i64>,
    #[serde(deserialize_with = "number")]
    pub fail_retry_times: i64,
    #[serde(deserialize_with = "number")]
    pub fail_retry_interval: i64,
    #[serde(deserialize_with = "word")]
    pub timeout_flag: Option<String>,
    #[serde(deserialize_with = "word")]
    pub timeout_notify_strategy: Option<String>,
    #[serde(deserialize_with = "number")]
    pub timeout: i64,
    #[serde(deserialize_with = "number")]
    pub delay_time: i64,
    #[serde(deserialize_with = "number")]
    pub task_group_id: i64,
    #[serde(deserialize_with = "number")]
    pub task_group_priority: i64,
    /// In percent of a core.
    #[serde(deserialize_with = "optional_number")]
    pub cpu_quota: Option<i64>,
    /// In MB.
    #[serde(deserialize_with = "optional_number")]
    pub memory_max: Option<i64>,
    #[serde(deserialize_with = "word")]
    pub task_execute_type: Option<String>,
    #[serde(deserialize_with = "word")]
    pub is_cache: Option<String>,
    /// The fields that are not named here.
    #[serde(flatten)]
    pub rest: Object,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Schedule {
    #[serde(deserialize_with = "text")]
    pub crontab: String,
    #[serde(deserialize_with = "optional_text")]
    pub start_time: Option<String>,
    #[serde(deserialize_with = "optional_text")]
    pub end_time: Option<String>,
    #[serde(deserialize_with = "optional_text")]
    pub timezone_id: Option<String>,
    #[serde(deserialize_with = "word")]
    pub release_state: Option<String>,
    #[serde(deserialize_with = "word")]
    pub failure_strategy: Option<String>,
    #[serde(deserialize_with = "word")]
    pub warning_type: Option<String>,
    #[serde(deserialize_with = "optional_number")]
    pub warning_group_id: Option<i64>,
    #[serde(alias = "workflowInstancePriority", deserialize_with = "word")]
    pub process_instance_priority: Option<String>,
    #[serde(deserialize_with = "optional_text")]
    pub worker_group: Option<String>,
    #[serde(deserialize_with = "optional_text")]
    pub tenant_code: Option<String>,
    #[serde(deserialize_with = "optional_number")]
    pub environment_code: Option<i64>,
    /// The fields that are not named here.
    #[serde(flatten)]
    pub rest: Object,
}

/// A parameter.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Property {
    #[serde(deserialize_with = "text")]
    pub prop: String,
    #[serde(deserialize_with = "word")]
    pub direct: Option<String>,
    #[serde(rename = "type", deserialize_with = "word")]
    pub kind: Option<String>,
    #[serde(deserialize_with = "text")]
    pub value: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Location {
    #[serde(deserialize_with = "number")]
    pub task_code: i64,
    /// A number of any form, as editors write them.
    pub x: serde_json::Value,
    pub y: serde_json::Value,
}
