//! A workflow's runs beside each other, task by task.

use serde::Serialize;
use utoipa::ToSchema;

use super::{RunView, TaskRecord, TaskState};
use crate::Name;

#[derive(Debug, Serialize, ToSchema)]
pub struct Grid {
    /// Those of the current version, then any that only these runs have.
    pub tasks: Vec<Name>,
    /// Newest first.
    pub runs: Vec<GridRun>,
    /// The `cursor` for older runs, if there are any.
    #[schema(required)]
    pub next: Option<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct GridRun {
    /// Without its tasks.
    pub run: RunView,
    /// One for each of the grid's tasks. Null where the run's version has no such task.
    pub cells: Vec<Option<GridCell>>,
}

#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
pub struct GridCell {
    pub state: TaskState,
    /// Null unless it has started and ended.
    #[schema(required)]
    pub duration_ms: Option<u64>,
}

impl From<&TaskRecord> for GridCell {
    fn from(task: &TaskRecord) -> Self {
        let (start, end) = task.times();
        let duration_ms = start.zip(end).map(|(start, end)| end.since(start).as_millis() as u64);
        Self { state: task.progress.state, duration_ms }
    }
}
