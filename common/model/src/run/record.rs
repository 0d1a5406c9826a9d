use serde::{Deserialize, Serialize};

use super::{AttemptState, RunState, TaskState};
use crate::workspace::Version;
use crate::{AttemptId, Duration, Name, RunId, Time, Values, WorkerId, WorkflowId, WorkspaceId};

#[derive(Clone, Debug, PartialEq)]
pub struct RunRecord {
    pub id: RunId,
    pub workspace: WorkspaceId,
    pub workflow: WorkflowId,
    pub version: u32,
    pub state: RunState,
    pub planned_at: Time,
    pub started_at: Time,
    pub ended_at: Option<Time>,
    /// Given when the run was started. They outrank every other source.
    pub start_params: Values,
    /// The workflow's other parameters, rendered once at the start.
    pub params: Values,
}

/// One task of one run. A task that has no stored record has the default one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TaskRecord {
    pub progress: TaskProgress,
    pub attempts: Vec<AttemptRecord>,
}

impl TaskRecord {
    pub fn push_attempt(&mut self, attempt: AttemptRecord) {
        // Nearly every task has one attempt, and a vector would otherwise make room for four.
        self.attempts.reserve_exact(usize::from(self.attempts.is_empty()));
        self.attempts.push(attempt);
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TaskProgress {
    pub state: TaskState,
    pub reason: Option<Reason>,
    pub retries_used: u32,
    /// Lost attempts that were tried again without using a retry.
    pub losses_forgiven: u32,
    pub outputs: Values,
}

/// Why a task waits, or why it ended as it did where its attempts do not say.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// Queued for a slot of this worker group.
    Slot(Name),
    /// Sitting out its retry delay until this time.
    Retry(Time),
    /// Ready, but its run is paused.
    Paused,
    /// It failed and paused its run; resuming tries it again.
    FailedAndPaused,
    Disabled,
    /// This task, somewhere upstream, failed.
    Upstream(Name),
    /// It could not be handed to a worker.
    Unfit(Box<str>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct AttemptRecord {
    pub id: AttemptId,
    pub state: AttemptState,
    pub worker: WorkerId,
    pub worker_name: Name,
    pub incarnation: i64,
    /// The setting of the leader that made it, which a later leader has to honour.
    pub lost_after: Duration,
    pub exit_code: Option<i32>,
    pub message: Option<Box<str>>,
    pub log_bytes: u64,
    pub started_at: Time,
    pub ended_at: Option<Time>,
}

/// All that the store holds of a run.
#[derive(Clone, Debug)]
pub struct StoredRun {
    pub record: RunRecord,
    pub version: Version,
    /// One for each task of the version, in its order.
    pub tasks: Vec<TaskRecord>,
}
