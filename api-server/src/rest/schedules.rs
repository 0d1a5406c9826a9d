use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use iruka_model::command::{ForeignRun, MarkedRun};
use iruka_model::schedule::{CalendarDays, NamedCalendar};
use iruka_model::workspace::{Page, ScheduleView};
use serde::Deserialize;
use utoipa::ToSchema;

use super::Api;
use super::body::JsonBody;
use crate::error::Result;
use crate::service::Caller;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SwitchRequest {
    pub enabled: bool,
    /// Without it, all of the workspace's.
    pub workflow: Option<String>,
}

/// Switch schedules on or off
///
/// Ticks that pass while a schedule is off are never made up.
#[utoipa::path(
    patch, path = "/api/v1/workspaces/{ws}/schedules", request_body = SwitchRequest,
    responses((status = OK, description = "The schedules.", body = Page<ScheduleView>))
)]
pub async fn switch_schedules(
    State(service): Api,
    caller: Caller,
    Path(ws): Path<String>,
    JsonBody(request): JsonBody<SwitchRequest>,
) -> Result<Json<Page<ScheduleView>>> {
    Ok(Json(
        service.switch_schedules(&caller, &ws, request.workflow.as_deref(), request.enabled).await?.into(),
    ))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MarkRequest {
    /// `DAY` or `DAY..DAY`, in the workflow's zone.
    #[schema(example = "2026-01-15..2026-01-20")]
    date: String,
}

/// Record days as done without running them
#[utoipa::path(
    post, path = "/api/v1/workspaces/{ws}/workflows/{name}/marks", request_body = MarkRequest,
    responses((status = OK, description = "A run for each planned time.", body = Page<MarkedRun>))
)]
pub async fn mark_days(
    State(service): Api,
    caller: Caller,
    Path((ws, name)): Path<(String, String)>,
    JsonBody(request): JsonBody<MarkRequest>,
) -> Result<Json<Page<MarkedRun>>> {
    Ok(Json(service.mark_days(&caller, &ws, &name, request.date).await?.into()))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct HistoryRequest {
    runs: Vec<ForeignRun>,
}

/// Record runs that took place in another scheduler
#[utoipa::path(
    post, path = "/api/v1/workspaces/{ws}/workflows/{name}/history", request_body = HistoryRequest,
    responses((status = OK, description = "Those that were not on record yet.", body = Page<MarkedRun>))
)]
pub async fn record_history(
    State(service): Api,
    caller: Caller,
    Path((ws, name)): Path<(String, String)>,
    JsonBody(request): JsonBody<HistoryRequest>,
) -> Result<Json<Page<MarkedRun>>> {
    Ok(Json(service.record_history(&caller, &ws, &name, request.runs).await?.into()))
}

/// List a workspace's calendars
#[utoipa::path(
    get, path = "/api/v1/workspaces/{ws}/calendars",
    responses((status = OK, description = "By name.", body = Page<NamedCalendar>))
)]
pub async fn list_calendars(
    State(service): Api,
    caller: Caller,
    Path(ws): Path<String>,
) -> Result<Json<Page<NamedCalendar>>> {
    Ok(Json(service.calendars(&caller, &ws).await?.into()))
}

/// Show a calendar
#[utoipa::path(
    get, path = "/api/v1/workspaces/{ws}/calendars/{name}",
    responses((status = OK, description = "The calendar.", body = NamedCalendar))
)]
pub async fn get_calendar(
    State(service): Api,
    caller: Caller,
    Path((ws, name)): Path<(String, String)>,
) -> Result<Json<NamedCalendar>> {
    service.calendar(&caller, &ws, &name).await.map(Json)
}

/// Make or replace a calendar
#[utoipa::path(
    put, path = "/api/v1/workspaces/{ws}/calendars/{name}", request_body = CalendarDays,
    responses((status = OK, description = "The calendar.", body = NamedCalendar))
)]
pub async fn put_calendar(
    State(service): Api,
    caller: Caller,
    Path((ws, name)): Path<(String, String)>,
    JsonBody(days): JsonBody<CalendarDays>,
) -> Result<Json<NamedCalendar>> {
    service.put_calendar(&caller, &ws, &name, days).await.map(Json)
}

/// Delete a calendar that no schedule uses
#[utoipa::path(
    delete, path = "/api/v1/workspaces/{ws}/calendars/{name}",
    responses((status = NO_CONTENT, description = "It is gone."))
)]
pub async fn delete_calendar(
    State(service): Api,
    caller: Caller,
    Path((ws, name)): Path<(String, String)>,
) -> Result<StatusCode> {
    service.delete_calendar(&caller, &ws, &name).await.map(|()| StatusCode::NO_CONTENT)
}
