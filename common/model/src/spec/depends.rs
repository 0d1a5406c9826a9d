use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Name;
use crate::keyword::keyword;

/// Has exactly one of `workflow`, `all` and `any`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Depends {
    /// The workflow to wait for, as `name` or `workspace/name`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workflow: Option<Name>,
    /// Wait only for this task of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task: Option<Name>,
    /// Which of its planned times, seen from this run's: `today`, `yesterday`, `last_7_days`, `current_hour`,
    /// `last_month`, `cycle`, `previous` and others. Default: `today`, or `previous` for this same workflow.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub period: Option<String>,
    /// Which of the planned times within one hour or day of the period count. Default: `all`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runs: Option<Which>,
    /// What follows when the upstream has failed. Default: that of the enclosing group, else `wait`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on_upstream_failure: Option<OnUpstreamFailure>,
    /// Dependencies that must all be met.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub all: Vec<Depends>,
    /// Dependencies of which one must be met.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub any: Vec<Depends>,
}

keyword! {
    pub enum Which {
        #[default]
        All,
        Last,
        Any,
    }
}

keyword! {
    pub enum OnUpstreamFailure {
        /// Keep waiting, so that mending the upstream releases this task.
        #[default]
        Wait,
        Fail,
        /// Go on as if it had succeeded.
        Ignore,
    }
}

impl Depends {
    /// Those that name a workflow, in the author's order.
    pub fn leaves(&self) -> Vec<&Self> {
        let inner = self.all.iter().chain(&self.any).flat_map(Self::leaves);
        self.workflow.is_some().then_some(self).into_iter().chain(inner).collect()
    }

    pub fn period(&self, is_on_itself: bool) -> Result<crate::schedule::Period, String> {
        self.period_name(is_on_itself).parse()
    }

    pub fn period_name(&self, is_on_itself: bool) -> &str {
        self.period.as_deref().unwrap_or(if is_on_itself { "previous" } else { "today" })
    }
}
