//! What a run waits for or failed on, as one link of a chain that may go on in another run.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Reason, RunReason, RunState, StoredRun, TaskRecord, TaskState, reasons, view};
use crate::cluster::Presence;
use crate::spec::{OnFailure, TaskKind};
use crate::{Name, RunId, TaskIndex, ValidWorkflow};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Why {
    /// All the steps in one sentence.
    pub sentence: String,
    /// From the run that was asked about to the root cause.
    pub steps: Vec<WhyStep>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct WhyStep {
    pub run: RunId,
    pub workflow: Name,
    pub state: RunState,
    /// The task that holds the run up, or made it fail.
    pub task: Option<Name>,
    pub text: String,
    /// The run that it waits for, or whose failure it shares.
    pub cause: Option<RunId>,
}

/// Whether the task has failed, and that was neither ignored nor read by a `condition` task.
pub fn fails_the_run(workflow: &ValidWorkflow, tasks: &[TaskRecord], task: TaskIndex) -> bool {
    let state = |task: TaskIndex| tasks[task as usize].progress.state;
    let has_read_it = |&reader: &TaskIndex| match &workflow.task(reader).kind {
        Some(TaskKind::Condition(condition)) => {
            matches!(tasks[reader as usize].progress.reason, Some(Reason::Chose(_)))
                && condition.when.tasks().contains(&workflow.task_name(task))
        }
        _ => false,
    };
    state(task) == TaskState::Failed
        && match workflow.policy(task).on_failure {
            OnFailure::Ignore => false,
            OnFailure::StopRun => true,
            OnFailure::Block | OnFailure::Pause => !workflow.graph().successors(task).iter().any(has_read_it),
        }
}

impl Why {
    pub fn new(steps: Vec<WhyStep>) -> Self {
        let clauses: Vec<_> = steps.iter().map(|step| &*step.text).collect();
        let mut sentence = clauses.join("; ").replacen("run", "Run", 1);
        // It may end in the question of an approval.
        if !sentence.ends_with(['.', '?', '!', '。', '？', '！']) {
            sentence.push('.');
        }
        Self { sentence, steps }
    }
}

impl WhyStep {
    pub fn of(run: &StoredRun, workers: &dyn Presence) -> Self {
        let (record, workflow) = (&run.record, &run.version.definition);
        let verb = if record.state.is_final() { "has" } else { "is" };
        let subject = format!("run {} of `{}` {verb} {}", record.id, workflow.name, record.state);
        let step = |text, task, cause| Self {
            run: record.id,
            workflow: workflow.name.clone(),
            state: record.state,
            task,
            text,
            cause,
        };
        let subject = match reasons::of_run(record) {
            Some(reason) => format!("{subject}: {reason}"),
            None => subject,
        };
        let is_explained = record.state == RunState::Queued
            || record.reason.as_ref().is_some_and(|reason| *reason != RunReason::TimedOut);
        let Some(task) = culprit(run).filter(|_| !is_explained) else { return step(subject, None, None) };
        let (name, task) = (workflow.task_name(task), &run.tasks[task as usize]);
        let view::TaskView { state, reason, cause, attempts, .. } =
            view::TaskView::new(name.clone(), task, &record.zone, workers);
        let detail = match (state, reason, cause, attempts.last()) {
            (TaskState::Stopped, ..) => "was unfinished".to_owned(),
            (TaskState::Failed, Some(reason), ..) => format!("failed: {reason}"),
            (TaskState::Waiting, Some(reason), ..) if reason.starts_with("waiting") => format!("is {reason}"),
            (state, Some(reason), ..) => format!("is {state}: {reason}"),
            (_, None, Some(child), _) => format!("is waiting for run {child}"),
            (TaskState::Running, None, None, Some(attempt)) => {
                format!("is at work on worker `{}`", attempt.worker)
            }
            (state, ..) => format!("is {state}"),
        };
        step(format!("{subject}, and its task `{name}` {detail}"), Some(name.clone()), cause)
    }
}

/// Of several, the one that most needs someone, and then the first in the graph.
fn culprit(run: &StoredRun) -> Option<TaskIndex> {
    let (workflow, state) = (&run.version.definition, run.record.state);
    let urgency = |task: TaskIndex| {
        let progress = &run.tasks[task as usize].progress;
        Some(match (progress.state, &progress.reason) {
            (TaskState::Stopped, _)
                if state == RunState::Stopped || run.record.reason == Some(RunReason::TimedOut) =>
            {
                0
            }
            _ if state == RunState::Failed => fails_the_run(workflow, &run.tasks, task).then_some(1)?,
            (TaskState::Waiting, Some(Reason::FailedAndPaused)) => 0,
            (TaskState::Waiting, Some(Reason::Awaiting(Some(awaited)))) if awaited.has_failed => 1,
            (TaskState::Waiting, Some(Reason::Approval(_))) => 2,
            (TaskState::Waiting, Some(Reason::Paused)) => return None,
            (TaskState::Waiting, Some(Reason::Awaiting(_))) => 3,
            (TaskState::Running, _) if !run.tasks[task as usize].children.is_empty() => 4,
            (TaskState::Waiting, _) => 5,
            (TaskState::Running, _) => 6,
            _ => return None,
        })
    };
    let candidates =
        workflow.indexes().filter_map(|task| Some((urgency(task)?, workflow.graph().rank(task), task)));
    candidates.min().map(|(.., task)| task)
}
