//! Runs: their states, the records that are kept of them, and what users see of those.

mod record;
mod state;
mod view;

pub use record::{AttemptRecord, Reason, RunRecord, StoredRun, TaskProgress, TaskRecord};
pub use state::{AttemptState, RunState, TaskState};
pub use view::{AttemptView, RunView, TaskView};
