use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantNames};
use utoipa::ToSchema;

/// A state has one spelling in JSON, in SQL and on a terminal.
macro_rules! states {
    ($name:ident { $($variants:tt)* }) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, ToSchema, Display, EnumString, IntoStaticStr, VariantNames)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case", ascii_case_insensitive)]
        pub enum $name { $($variants)* }
    };
}

states!(RunState {
    #[default]
    Queued,
    Running,
    Pausing,
    Paused,
    Stopping,
    Succeeded,
    Failed,
    Stopped,
});

states!(TaskState {
    #[default]
    Pending,
    Waiting,
    Running,
    Succeeded,
    Failed,
    Skipped,
    UpstreamFailed,
    Stopped,
});

states!(AttemptState {
    #[default]
    Running,
    Succeeded,
    Failed,
    TimedOut,
    Stopped,
    Lost,
});

impl RunState {
    pub fn is_final(self) -> bool {
        matches!(self, Self::Succeeded | Self::Failed | Self::Stopped)
    }
}

impl TaskState {
    pub fn is_final(self) -> bool {
        !matches!(self, Self::Pending | Self::Waiting | Self::Running)
    }
}

impl AttemptState {
    pub fn is_final(self) -> bool {
        self != Self::Running
    }
}
