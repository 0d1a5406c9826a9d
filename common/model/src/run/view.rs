use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{AttemptRecord, AttemptState, Reason, RunRecord, RunState, TaskRecord, TaskState};
use crate::cluster::Presence;
use crate::{Name, RunId, Time, Values};

/// One execution of one version of a workflow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Run)]
pub struct RunView {
    pub id: RunId,
    pub workspace: Name,
    pub workflow: Name,
    pub version: u32,
    pub state: RunState,
    /// The time that the run is for. It never changes.
    pub planned_at: Time,
    pub started_at: Time,
    pub ended_at: Option<Time>,
    #[schema(value_type = std::collections::BTreeMap<String, String>)]
    pub params: Values,
    /// In the workflow's order. Lists of runs leave it out, and updates hold only the tasks that changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tasks: Vec<TaskView>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Task)]
pub struct TaskView {
    pub name: Name,
    pub state: TaskState,
    /// What the task waits for, or why it did not succeed.
    pub reason: Option<String>,
    #[schema(value_type = std::collections::BTreeMap<String, String>)]
    pub outputs: Values,
    pub attempts: Vec<AttemptView>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Attempt)]
pub struct AttemptView {
    /// Counts from 1.
    pub number: u32,
    pub state: AttemptState,
    pub worker: Name,
    pub exit_code: Option<i32>,
    /// Why it did not succeed.
    pub reason: Option<String>,
    /// The size of its log, once it has ended with a result.
    pub log_bytes: u64,
    pub started_at: Time,
    pub ended_at: Option<Time>,
}

impl RunView {
    pub fn new(record: &RunRecord, workspace: Name, workflow: Name, tasks: Vec<TaskView>) -> Self {
        let mut params = record.params.clone();
        params.extend(record.start_params.clone());
        Self {
            id: record.id,
            workspace,
            workflow,
            version: record.version,
            state: record.state,
            planned_at: record.planned_at,
            started_at: record.started_at,
            ended_at: record.ended_at,
            params,
            tasks,
        }
    }
}

impl TaskView {
    pub fn new(name: Name, record: &TaskRecord, workers: &dyn Presence) -> Self {
        let attempts: Vec<_> = (1..).zip(&record.attempts).map(AttemptView::new).collect();
        let last_failure = attempts.last().and_then(|attempt| attempt.reason.as_deref());
        let reason = match (&record.progress.reason, record.progress.state) {
            (Some(reason), _) => Some(sentence(reason, last_failure.unwrap_or("failed"), workers)),
            (None, TaskState::Failed) => last_failure.map(str::to_owned),
            (None, TaskState::Running) => {
                let silent = record.attempts.last().filter(|attempt| workers.is_unreachable(attempt.worker));
                silent.map(|attempt| {
                    format!(
                        "worker `{}` is unreachable; the attempt is lost unless it returns",
                        attempt.worker_name
                    )
                })
            }
            (None, _) => None,
        };
        Self {
            name,
            state: record.progress.state,
            reason,
            outputs: record.progress.outputs.clone(),
            attempts,
        }
    }
}

fn sentence(reason: &Reason, last_failure: &str, workers: &dyn Presence) -> String {
    match reason {
        Reason::Slot(group) => match workers.has_ready_worker(group) {
            Some(false) => format!("no worker of group `{group}` is ready"),
            Some(true) => format!("waiting for a free slot in worker group `{group}`"),
            None => format!("waiting for a worker of group `{group}`"),
        },
        Reason::Retry(at) => {
            format!("{last_failure}; the next attempt is at {:.0}", jiff::Timestamp::from(*at))
        }
        Reason::Paused => "the run is paused".to_owned(),
        Reason::FailedAndPaused => format!("{last_failure}; resume the run to try again"),
        Reason::Disabled => "the task is disabled".to_owned(),
        Reason::Upstream(task) => format!("`{task}` failed"),
        Reason::Unfit(message) => message.to_string(),
    }
}

impl AttemptView {
    fn new((number, record): (u32, &AttemptRecord)) -> Self {
        let reason = match (record.state, &record.message, record.exit_code) {
            (AttemptState::Running | AttemptState::Succeeded, ..) => None,
            (_, Some(message), _) => Some(message.to_string()),
            (AttemptState::Failed, None, Some(code)) => Some(format!("exit code {code}")),
            (state, None, _) => Some(state.to_string().replace('_', " ")),
        };
        Self {
            number,
            state: record.state,
            worker: record.worker_name.clone(),
            exit_code: record.exit_code,
            reason,
            log_bytes: record.log_bytes,
            started_at: record.started_at,
            ended_at: record.ended_at,
        }
    }
}
