use iruka_model::command::MarkedRun;
use iruka_model::workspace::{Change, Saved, ScheduleView, VersionDiff, VersionSummary, WorkflowSummary};

use super::timestamp;
use crate::v1;

same_variants!(Change: Created, Updated, Unchanged, Deleted);
lists!(ScheduleView => Schedules, MarkedRun => MarkedRuns, Saved => ApplyResponse);
pages!(WorkflowSummary => ListWorkflowsResponse, VersionSummary => ListVersionsResponse);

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
            on_event: summary.on_event,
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
