use iruka_model::schedule::CalendarDays;
use iruka_model::workspace::{Grants, NewWorkspace, WorkspaceUpdate};
use iruka_proto::v1;

use super::{names, required, variant};
use crate::error::Result;
use crate::service::{Caller, PageQuery, Service};

pub async fn create_workspace(
    service: &Service,
    caller: &Caller,
    request: v1::CreateWorkspaceRequest,
) -> Result<v1::Workspace> {
    service.create_workspace(caller, &request.name, NewWorkspace { code: request.code }).await.map(Into::into)
}

pub async fn delete_workspace(
    service: &Service,
    caller: &Caller,
    request: v1::WorkspaceRequest,
) -> Result<()> {
    service.delete_workspace(caller, &request.name).await
}

pub async fn get_workspace(
    service: &Service,
    caller: &Caller,
    request: v1::WorkspaceRequest,
) -> Result<v1::Workspace> {
    service.workspace(caller, &request.name).await.map(Into::into)
}

pub async fn list_workspaces(
    service: &Service,
    caller: &Caller,
    request: v1::ListWorkspacesRequest,
) -> Result<v1::ListWorkspacesResponse> {
    let v1::ListWorkspacesRequest { limit, cursor } = request;
    service.workspaces(caller, &PageQuery { limit, cursor }).await.map(Into::into)
}

pub async fn update_workspace(
    service: &Service,
    caller: &Caller,
    request: v1::UpdateWorkspaceRequest,
) -> Result<v1::Workspace> {
    let v1::UpdateWorkspaceRequest { name, code, timezone, join, set_variables, unset_variables } = request;
    let join = variant::<v1::Join>("join", join)?.into();
    let set = set_variables.into_iter().map(|(name, value)| (name, Some(value)));
    let variables = unset_variables.into_iter().map(|name| (name, None)).chain(set).collect();
    service
        .update_workspace(caller, &name, WorkspaceUpdate { code, timezone, join, variables })
        .await
        .map(Into::into)
}

pub async fn update_grants(
    service: &Service,
    caller: &Caller,
    request: v1::UpdateGrantsRequest,
) -> Result<v1::Workspace> {
    let grants = Grants {
        grant_worker_groups: names(request.grant_worker_groups),
        revoke_worker_groups: names(request.revoke_worker_groups),
        grant_run_as: names(request.grant_run_as),
        revoke_run_as: names(request.revoke_run_as),
    };
    service.update_grants(caller, &request.workspace, grants).await.map(Into::into)
}

pub async fn list_pools(
    service: &Service,
    caller: &Caller,
    request: v1::WorkspaceRequest,
) -> Result<v1::Pools> {
    service.pools(caller, &request.name).await.map(Into::into)
}

pub async fn put_pool(service: &Service, caller: &Caller, request: v1::PutPoolRequest) -> Result<v1::Pool> {
    let v1::PutPoolRequest { workspace, name, slots } = request;
    service.put_pool(caller, &workspace, &name, required("slots", slots)?).await.map(Into::into)
}

pub async fn delete_pool(service: &Service, caller: &Caller, request: v1::NamedRequest) -> Result<()> {
    service.delete_pool(caller, &request.workspace, &request.name).await
}

pub async fn list_calendars(
    service: &Service,
    caller: &Caller,
    request: v1::WorkspaceRequest,
) -> Result<v1::Calendars> {
    service.calendars(caller, &request.name).await.map(Into::into)
}

pub async fn get_calendar(
    service: &Service,
    caller: &Caller,
    request: v1::NamedRequest,
) -> Result<v1::Calendar> {
    service.calendar(caller, &request.workspace, &request.name).await.map(Into::into)
}

pub async fn put_calendar(
    service: &Service,
    caller: &Caller,
    request: v1::PutCalendarRequest,
) -> Result<v1::Calendar> {
    let v1::Calendar { name, weekdays, holidays, workdays } = request.calendar.unwrap_or_default();
    let days = CalendarDays { weekdays, holidays, workdays };
    service.put_calendar(caller, &request.workspace, &name, days).await.map(Into::into)
}

pub async fn delete_calendar(service: &Service, caller: &Caller, request: v1::NamedRequest) -> Result<()> {
    service.delete_calendar(caller, &request.workspace, &request.name).await
}
