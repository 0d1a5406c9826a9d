use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Duration;

/// An expression such as `#{rows > 0}`, or that with how often and how long to try.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Until {
    Plain(String),
    Paced(PacedUntil),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PacedUntil {
    /// An expression that sees the attempt's own outputs. Without one, the task repeats until an attempt succeeds.
    #[serde(rename = "if", default, skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
    /// The wait between the end of one try and the next. Default: 1m.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub every: Option<Duration>,
    /// How long after the first try the task gives up and fails. Default: 24h. `0s` is no limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Duration>,
}

impl Until {
    pub const SHORTEST_WAIT: Duration = Duration::from_millis(100);

    pub fn condition(&self) -> Option<&str> {
        match self {
            Self::Plain(condition) => Some(condition),
            Self::Paced(paced) => paced.condition.as_deref(),
        }
    }

    pub fn every(&self) -> Duration {
        self.paced().and_then(|paced| paced.every).unwrap_or(Duration::from_secs(60))
    }

    pub fn timeout(&self) -> Option<Duration> {
        let timeout = self.paced().and_then(|paced| paced.timeout).unwrap_or(Duration::from_secs(86_400));
        (timeout.millis() > 0).then_some(timeout)
    }

    fn paced(&self) -> Option<&PacedUntil> {
        match self {
            Self::Plain(_) => None,
            Self::Paced(paced) => Some(paced),
        }
    }
}
