//! What one commit writes, and what a new leader reads back.

use std::collections::BTreeMap;

use crate::command::Receipt;
use crate::run::{AttemptRecord, RunRecord, StoredRun, TaskProgress};
use crate::workspace::{Version, WorkflowHead, Workspace};
use crate::{Name, RunId, Time};

/// No row appears twice.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    pub workspaces: Vec<Workspace>,
    pub workflows: Vec<WorkflowHead>,
    /// In the order they were saved.
    pub versions: Vec<(Version, Time)>,
    pub runs: Vec<RunRecord>,
    pub tasks: Vec<TaskChange>,
    pub attempts: Vec<AttemptChange>,
    /// Whether the workers of each name are now drained.
    pub drains: BTreeMap<Name, bool>,
    pub receipts: Vec<Receipt>,
    /// Some of the receipts that had expired by this time are to be deleted.
    pub expire_receipts: Option<Time>,
    /// The highest run id given out so far. Ids are never reused, even when runs are deleted.
    pub last_run: RunId,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.rows() == 0
    }

    pub fn rows(&self) -> usize {
        let definitions =
            self.workspaces.len() + self.workflows.len() + self.versions.len() + self.drains.len();
        definitions + self.runs.len() + self.tasks.len() + self.attempts.len() + self.receipts.len()
    }
}

#[derive(Clone, Debug)]
pub struct TaskChange {
    pub run: RunId,
    pub task: Name,
    pub progress: TaskProgress,
}

#[derive(Clone, Debug)]
pub struct AttemptChange {
    pub run: RunId,
    pub task: Name,
    pub number: u32,
    pub record: AttemptRecord,
}

/// All that a leader needs to carry on where the last commit left off.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub workspaces: Vec<Workspace>,
    pub workflows: Vec<WorkflowHead>,
    pub active_runs: Vec<StoredRun>,
    /// Active runs whose version cannot be read, each with the reason.
    pub unreadable_runs: Vec<(RunRecord, String)>,
    pub drained_workers: Vec<Name>,
    pub last_run: RunId,
}
