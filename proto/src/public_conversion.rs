//! What users see, in the public API's messages.

use iruka_model::cluster::{Cluster, Worker, WorkerState};
use iruka_model::command::{Decision, MarkedRun};
use iruka_model::run::{
    AttemptState, AttemptView, Mode, RunState, RunView, TaskState, TaskView, TriggerKind, WaitKind, Why,
    WhyStep,
};
use iruka_model::schedule::NamedCalendar;
use iruka_model::spec::Join;
use iruka_model::workspace::{
    Change, Pool, Saved, ScheduleView, VersionDiff, VersionSummary, WorkflowSummary, Workspace,
};
use iruka_model::{Name, Time};
use prost_types::Timestamp;

use crate::v1;

fn timestamp(time: Time) -> Timestamp {
    let micros = time.micros();
    Timestamp { seconds: micros.div_euclid(1_000_000), nanos: micros.rem_euclid(1_000_000) as i32 * 1000 }
}

fn strings(names: &[Name]) -> Vec<String> {
    names.iter().map(ToString::to_string).collect()
}

/// Maps an enum of the model to and from the message enum of the same name, variant by variant.
macro_rules! same_variants {
    ($name:ident: $($variant:ident),*) => {
        impl From<$name> for v1::$name {
            fn from(value: $name) -> Self {
                match value {
                    $($name::$variant => Self::$variant,)*
                }
            }
        }

        impl From<v1::$name> for Option<$name> {
            fn from(value: v1::$name) -> Self {
                match value {
                    v1::$name::Unspecified => None,
                    $(v1::$name::$variant => Some($name::$variant),)*
                }
            }
        }
    };
}

same_variants!(RunState: Queued, Running, Pausing, Paused, Stopping, Succeeded, Failed, Stopped);
same_variants!(TaskState: Pending, Waiting, Running, Succeeded, Failed, Skipped, UpstreamFailed, Stopped);
same_variants!(AttemptState: Running, Succeeded, Failed, TimedOut, Stopped, Lost);
same_variants!(Join: Any, All);
same_variants!(Decision: Succeed, Skip, Approve, Reject);
same_variants!(Mode: Normal, Partial, Test, Dry, Marked);
same_variants!(TriggerKind: Manual, Schedule, Event, Parent);
same_variants!(WaitKind: Slot, Time, Resume, Approval, Dependency);
same_variants!(Change: Created, Updated, Unchanged, Deleted);
same_variants!(WorkerState: Ready, Draining, Drained, LowMemory, LowDisk, Unreachable);

impl From<Workspace> for v1::Workspace {
    fn from(workspace: Workspace) -> Self {
        Self {
            name: workspace.name.to_string(),
            code: workspace.code.0,
            created_at: Some(timestamp(workspace.created_at)),
            timezone: workspace.timezone.to_string(),
            join: v1::Join::from(workspace.join).into(),
            variables: workspace.variables.into_iter().collect(),
        }
    }
}

impl From<Saved> for v1::Saved {
    fn from(saved: Saved) -> Self {
        Self {
            workspace: saved.workspace.to_string(),
            name: saved.name.to_string(),
            version: saved.version,
            change: v1::Change::from(saved.change).into(),
            warnings: saved.warnings,
        }
    }
}

impl From<WorkflowSummary> for v1::WorkflowSummary {
    fn from(summary: WorkflowSummary) -> Self {
        Self {
            workspace: summary.workspace.to_string(),
            name: summary.name.to_string(),
            version: summary.version,
            description: summary.description,
            tasks: summary.tasks,
            updated_at: Some(timestamp(summary.updated_at)),
            enabled: summary.enabled,
            schedule: summary.schedule.map(Into::into),
        }
    }
}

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

impl From<Cluster> for v1::Cluster {
    fn from(cluster: Cluster) -> Self {
        Self {
            leader: cluster.leader,
            masters: cluster.masters,
            workers: cluster.workers.into_iter().map(Into::into).collect(),
        }
    }
}

impl From<Worker> for v1::Worker {
    fn from(worker: Worker) -> Self {
        Self {
            id: worker.id.0,
            name: worker.name.to_string(),
            state: v1::WorkerState::from(worker.state).into(),
            groups: strings(&worker.groups),
            slots: worker.slots,
            running: worker.running,
            since: Some(timestamp(worker.since)),
        }
    }
}

impl From<Pool> for v1::Pool {
    fn from(Pool { name, slots, running, waiting }: Pool) -> Self {
        Self { name: name.to_string(), slots, running, waiting }
    }
}

impl From<NamedCalendar> for v1::Calendar {
    fn from(NamedCalendar { name, days }: NamedCalendar) -> Self {
        Self {
            name: name.to_string(),
            weekdays: days.weekdays,
            holidays: days.holidays,
            workdays: days.workdays,
        }
    }
}

impl From<ScheduleView> for v1::Schedule {
    fn from(ScheduleView { workflow, when, enabled, next_at }: ScheduleView) -> Self {
        Self { workflow: workflow.to_string(), when, enabled, next_at: next_at.map(timestamp) }
    }
}

impl From<MarkedRun> for v1::MarkedRun {
    fn from(run: MarkedRun) -> Self {
        Self { id: run.id.0, planned_at: Some(timestamp(run.planned_at)) }
    }
}

impl From<VersionSummary> for v1::VersionSummary {
    fn from(VersionSummary { version, tasks, created_at }: VersionSummary) -> Self {
        Self { version, tasks, created_at: Some(timestamp(created_at)) }
    }
}

impl From<VersionDiff> for v1::VersionDiff {
    fn from(VersionDiff { from, to, text }: VersionDiff) -> Self {
        Self { from, to, text }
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

/// Messages that hold nothing but a list.
macro_rules! lists {
    ($($item:ty => $list:ident),*) => {$(
        impl From<Vec<$item>> for v1::$list {
            fn from(items: Vec<$item>) -> Self {
                Self { items: items.into_iter().map(Into::into).collect() }
            }
        }
    )*};
}

lists!(Worker => Workers, Pool => Pools, NamedCalendar => Calendars, ScheduleView => Schedules, MarkedRun => MarkedRuns, Saved => ApplyResponse);
