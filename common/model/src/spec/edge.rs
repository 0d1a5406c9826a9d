use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Name;
use crate::keyword::keyword;

/// An entry of `after`: a task's name, or that with a condition.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Edge {
    Plain(Name),
    Guarded(Box<GuardedEdge>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GuardedEdge {
    /// The task that must end first.
    pub task: Name,
    /// How it must have ended. Default: `success`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on: Option<On>,
    /// An expression such as `#{rows > 0}`. If it is false, this task is skipped.
    #[serde(rename = "if", default, skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
    /// What is skipped if it is false. Default: `skip_all`.
    #[serde(rename = "else", default, skip_serializing_if = "Option::is_none")]
    pub otherwise: Option<Otherwise>,
}

impl Edge {
    /// The shortest form that says this.
    pub fn new(edge: GuardedEdge) -> Self {
        match edge {
            GuardedEdge { task, on: None, condition: None, otherwise: None } => Self::Plain(task),
            edge => Self::Guarded(Box::new(edge)),
        }
    }

    pub fn task(&self) -> &Name {
        match self {
            Self::Plain(task) => task,
            Self::Guarded(edge) => &edge.task,
        }
    }

    /// Whether the two say the same once their defaults are filled in.
    pub(crate) fn means(&self, other: &Self) -> bool {
        let [one, other] = [self, other].map(|edge| {
            let guard = edge.guard();
            let otherwise = guard.and_then(|guard| guard.otherwise).unwrap_or_default();
            (edge.task(), edge.on(), edge.condition(), otherwise)
        });
        one == other
    }

    pub fn on(&self) -> On {
        self.guard().and_then(|guard| guard.on).unwrap_or_default()
    }

    pub fn condition(&self) -> Option<&str> {
        self.guard()?.condition.as_deref()
    }

    pub fn guard(&self) -> Option<&GuardedEdge> {
        match self {
            Self::Plain(_) => None,
            Self::Guarded(edge) => Some(edge),
        }
    }
}

impl<T: Into<Name>> From<T> for Edge {
    fn from(task: T) -> Self {
        Self::Plain(task.into())
    }
}

keyword! {
    pub enum On {
        #[default]
        Success,
        /// It failed, or was blocked by a failure. The run still fails.
        Failure,
        /// However it ended, which suits a clean-up. A failure still fails the run.
        Done,
    }
}

keyword! {
    pub enum Otherwise {
        /// This task, and whatever only it leads to.
        #[default]
        SkipAll,
        /// This task alone.
        SkipNext,
    }
}

keyword! {
    #[derive(utoipa::ToSchema)]
    pub enum Join {
        /// One true condition is enough.
        #[default]
        Any,
        /// Every condition must be true.
        All,
    }
}
