//! Tasks that run another workflow.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Templates;
use crate::{Name, limits};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Call {
    Plain(Name),
    WithParams(Box<CallWithParams>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CallWithParams {
    /// The workflow, as `name` or `workspace/name`.
    pub name: Name,
    /// Its start parameters.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub params: Templates,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Foreach {
    /// A list, or a template that gives one: a JSON array, or values apart by lines or commas.
    pub items: Items,
    /// The workflow to run for each item, as `name` or `workspace/name`.
    pub workflow: Name,
    /// Its start parameters, which can use `${item}`, `${index}` and `Loop`. Default: `item` and `index`.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub params: Templates,
    /// How many run at once, at most. Default: 16.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = limits::ITEMS))]
    pub parallel: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Items {
    Template(String),
    Listed(Vec<Item>),
}

/// A value, a row of values, or values by name. Each is a template.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Item {
    Single(String),
    Row(Vec<String>),
    Fields(Templates),
}

/// What a `workflow` and a `foreach` task have in common.
#[derive(Clone, Copy)]
pub struct Callee<'a> {
    pub workflow: &'a Name,
    pub params: Option<&'a Templates>,
    pub parallel: u32,
}

impl Call {
    pub(super) fn callee(&self) -> Callee<'_> {
        match self {
            Self::Plain(workflow) => Callee { workflow, params: None, parallel: 1 },
            Self::WithParams(call) => {
                Callee { workflow: &call.name, params: Some(&call.params), parallel: 1 }
            }
        }
    }
}

impl Foreach {
    pub(super) fn callee(&self) -> Callee<'_> {
        Callee { workflow: &self.workflow, params: Some(&self.params), parallel: self.parallel.unwrap_or(16) }
    }
}

/// The workspace and the workflow that `reference` names, when it is written in `home`.
pub fn locate<'a>(reference: &'a str, home: &'a str) -> (&'a str, &'a str) {
    reference.split_once('/').unwrap_or((home, reference))
}
