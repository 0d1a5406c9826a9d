use iruka_model::command::ForeignRun;
use iruka_model::{Time, file};
use iruka_proto::v1;

use super::required;
use crate::error::Result;
use crate::service::{ApplyOptions, Caller, PageQuery, Service};

pub async fn apply(
    service: &Service,
    caller: &Caller,
    request: v1::ApplyRequest,
) -> Result<v1::ApplyResponse> {
    let v1::ApplyRequest { text, workspace, prune, dry_run } = request;
    service.apply(caller, text.into(), ApplyOptions { workspace, prune, dry_run }).await.map(Into::into)
}

pub async fn put_workflow(
    service: &Service,
    caller: &Caller,
    request: v1::PutWorkflowRequest,
) -> Result<v1::Saved> {
    let v1::PutWorkflowRequest { workspace, name, text, if_version } = request;
    service.put_workflow(caller, &workspace, &name, text.into(), if_version).await.map(Into::into)
}

pub async fn get_workflow(
    service: &Service,
    caller: &Caller,
    request: v1::GetWorkflowRequest,
) -> Result<v1::Workflow> {
    let v1::GetWorkflowRequest { workspace, name, version } = request;
    let version = service.workflow(caller, &workspace, &name, version).await?;
    Ok(v1::Workflow { workspace, name, version: version.number, text: file::to_yaml(&version.definition) })
}

pub async fn list_workflows(
    service: &Service,
    caller: &Caller,
    request: v1::ListWorkflowsRequest,
) -> Result<v1::ListWorkflowsResponse> {
    let v1::ListWorkflowsRequest { workspace, limit, cursor } = request;
    service.workflows(caller, &workspace, &PageQuery { limit, cursor }).await.map(Into::into)
}

pub async fn delete_workflow(
    service: &Service,
    caller: &Caller,
    request: v1::NamedRequest,
) -> Result<v1::Saved> {
    service.delete_workflow(caller, &request.workspace, &request.name).await.map(Into::into)
}

pub async fn list_versions(
    service: &Service,
    caller: &Caller,
    request: v1::ListVersionsRequest,
) -> Result<v1::ListVersionsResponse> {
    let v1::ListVersionsRequest { workspace, name, limit, cursor } = request;
    service.versions(caller, &workspace, &name, &PageQuery { limit, cursor }).await.map(Into::into)
}

pub async fn diff_versions(
    service: &Service,
    caller: &Caller,
    request: v1::DiffVersionsRequest,
) -> Result<v1::VersionDiff> {
    let v1::DiffVersionsRequest { workspace, name, from, to } = request;
    service.diff(caller, &workspace, &name, from, to).await.map(Into::into)
}

pub async fn roll_back(
    service: &Service,
    caller: &Caller,
    request: v1::RollBackRequest,
) -> Result<v1::Saved> {
    service.roll_back(caller, &request.workspace, &request.name, request.version).await.map(Into::into)
}

pub async fn switch_schedules(
    service: &Service,
    caller: &Caller,
    request: v1::SwitchSchedulesRequest,
) -> Result<v1::Schedules> {
    let v1::SwitchSchedulesRequest { workspace, workflow, enabled } = request;
    let enabled = required("enabled", enabled)?;
    service.switch_schedules(caller, &workspace, workflow.as_deref(), enabled).await.map(Into::into)
}

pub async fn mark_days(
    service: &Service,
    caller: &Caller,
    request: v1::MarkDaysRequest,
) -> Result<v1::MarkedRuns> {
    service.mark_days(caller, &request.workspace, &request.workflow, request.date).await.map(Into::into)
}

pub async fn record_history(
    service: &Service,
    caller: &Caller,
    request: v1::RecordHistoryRequest,
) -> Result<v1::MarkedRuns> {
    let read = |run: v1::ForeignRun| {
        let time = required("planned_at", run.planned_at)?;
        let micros = time.seconds.saturating_mul(1_000_000).saturating_add((time.nanos / 1000).into());
        Ok(ForeignRun {
            planned_at: Time::from_micros(micros),
            succeeded: required("succeeded", run.succeeded)?,
            tasks: run.tasks.into_iter().map(|(task, succeeded)| (task.into(), succeeded)).collect(),
        })
    };
    let runs = request.runs.into_iter().map(read).collect::<Result<_>>()?;
    service.record_history(caller, &request.workspace, &request.workflow, runs).await.map(Into::into)
}
