use axum::Json;
use axum::extract::{Path, Query, State};
use iruka_model::event::{PassedEvent, TriggerView};
use iruka_model::workspace::Page;
use serde::Deserialize;
use utoipa::IntoParams;

use super::Api;
use super::body::JsonBody;
use super::schedules::SwitchRequest;
use crate::error::Result;
use crate::service::{Caller, given};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct TriggerQuery {
    /// Only this workflow's.
    workflow: Option<String>,
}

/// List a workspace's event triggers
#[utoipa::path(
    get, path = "/api/v1/workspaces/{ws}/triggers", params(TriggerQuery),
    responses((status = OK, description = "Each with its state and its lag.", body = Page<TriggerView>))
)]
pub async fn list_triggers(
    State(service): Api,
    caller: Caller,
    Path(ws): Path<String>,
    Query(query): Query<TriggerQuery>,
) -> Result<Json<Page<TriggerView>>> {
    Ok(Json(service.triggers(&caller, &ws, given(&query.workflow)).await?.into()))
}

/// Switch event triggers on or off
///
/// Switching one on also ends its suspension.
#[utoipa::path(
    patch, path = "/api/v1/workspaces/{ws}/triggers", request_body = SwitchRequest,
    responses((status = OK, description = "The triggers.", body = Page<TriggerView>))
)]
pub async fn switch_triggers(
    State(service): Api,
    caller: Caller,
    Path(ws): Path<String>,
    JsonBody(request): JsonBody<SwitchRequest>,
) -> Result<Json<Page<TriggerView>>> {
    Ok(Json(
        service.switch_triggers(&caller, &ws, request.workflow.as_deref(), request.enabled).await?.into(),
    ))
}

/// List the latest events that started no run of a workflow
#[utoipa::path(
    get, path = "/api/v1/workspaces/{ws}/triggers/{workflow}/passed",
    responses((status = OK, description = "Newest first.", body = Page<PassedEvent>))
)]
pub async fn list_passed_events(
    State(service): Api,
    caller: Caller,
    Path((ws, workflow)): Path<(String, String)>,
) -> Result<Json<Page<PassedEvent>>> {
    Ok(Json(service.passed_events(&caller, &ws, &workflow).await?.into()))
}
