use iruka_model::command::Decision;
use iruka_model::run::{
    AttemptState, AttemptView, Grid, GridCell, GridRun, Mode, RunState, RunView, TaskState, TaskView,
    TriggerKind, WaitKind, Why, WhyStep,
};

use super::{strings, timestamp};
use crate::v1;

same_variants!(RunState: Queued, Running, Pausing, Paused, Stopping, Succeeded, Failed, Stopped);
same_variants!(TaskState: Pending, Waiting, Running, Succeeded, Failed, Skipped, UpstreamFailed, Stopped);
same_variants!(AttemptState: Running, Succeeded, Failed, TimedOut, Stopped, Lost);
same_variants!(Decision: Succeed, Skip, Approve, Reject);
same_variants!(Mode: Normal, Partial, Test, Dry, Marked, Imported);
same_variants!(TriggerKind: Manual, Schedule, Event, Parent, Rerun, Alert);
same_variants!(WaitKind: Slot, Time, Resume, Approval, Dependency);
pages!(RunView => ListRunsResponse);

impl From<RunView> for v1::Run {
    fn from(run: RunView) -> Self {
        Self {
            id: run.id.0,
            workspace: run.workspace.to_string(),
            workflow: run.workflow.to_string(),
            version: run.version,
            state: v1::RunState::from(run.state).into(),
            planned_at: Some(timestamp(run.planned_at)),
            started_at: Some(timestamp(run.started_at)),
            ended_at: run.ended_at.map(timestamp),
            reason: run.reason,
            mode: v1::Mode::from(run.mode).into(),
            trigger: v1::TriggerKind::from(run.trigger).into(),
            parent: run.parent.map(|parent| parent.0),
            event: run.event.map(|event| (*event).into()),
            timezone: run.timezone.to_string(),
            params: run.params.into_iter().collect(),
            tasks: run.tasks.into_iter().map(Into::into).collect(),
        }
    }
}

impl From<TaskView> for v1::Task {
    fn from(task: TaskView) -> Self {
        Self {
            name: task.name.to_string(),
            state: v1::TaskState::from(task.state).into(),
            reason: task.reason,
            waits_for: task.waits_for.map(v1::WaitKind::from).unwrap_or_default().into(),
            runs: task.runs.iter().map(|run| run.0).collect(),
            cause: task.cause.map(|run| run.0),
            started_at: task.started_at.map(timestamp),
            ended_at: task.ended_at.map(timestamp),
            outputs: task.outputs.into_iter().collect(),
            attempts: task.attempts.into_iter().map(Into::into).collect(),
        }
    }
}

impl From<AttemptView> for v1::Attempt {
    fn from(attempt: AttemptView) -> Self {
        Self {
            number: attempt.number,
            state: v1::AttemptState::from(attempt.state).into(),
            worker: attempt.worker.to_string(),
            exit_code: attempt.exit_code,
            reason: attempt.reason,
            log_bytes: attempt.log_bytes,
            started_at: Some(timestamp(attempt.started_at)),
            ended_at: attempt.ended_at.map(timestamp),
        }
    }
}

impl From<Why> for v1::Why {
    fn from(why: Why) -> Self {
        let step = |step: WhyStep| v1::WhyStep {
            run: step.run.0,
            workflow: step.workflow.to_string(),
            state: v1::RunState::from(step.state).into(),
            task: step.task.map(|task| task.to_string()),
            text: step.text,
            cause: step.cause.map(|run| run.0),
        };
        Self { sentence: why.sentence, steps: why.steps.into_iter().map(step).collect() }
    }
}

impl From<Grid> for v1::Grid {
    fn from(Grid { tasks, runs, next }: Grid) -> Self {
        let cell = |GridCell { state, duration_ms }| v1::GridCell {
            state: v1::TaskState::from(state).into(),
            duration_ms,
        };
        let run = |GridRun { run, cells }| v1::GridRun {
            run: Some(run.into()),
            cells: cells.into_iter().map(|found| found.map(cell).unwrap_or_default()).collect(),
        };
        Self { tasks: strings(&tasks), runs: runs.into_iter().map(run).collect(), next }
    }
}
