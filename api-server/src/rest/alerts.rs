use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use iruka_model::alert::{Alert, AlertChannel, NamedChannel};
use iruka_model::workspace::Page;

use super::Api;
use super::body::JsonBody;
use crate::error::Result;
use crate::service::{AlertQuery, Caller, PageQuery};

/// List a workspace's alert channels
#[utoipa::path(
    get, path = "/api/v1/workspaces/{ws}/alert-channels",
    responses((status = OK, description = "By name.", body = Page<NamedChannel>))
)]
pub async fn list_alert_channels(
    State(service): Api,
    caller: Caller,
    Path(ws): Path<String>,
) -> Result<Json<Page<NamedChannel>>> {
    Ok(Json(service.alert_channels(&caller, &ws).await?.into()))
}

/// Show an alert channel
#[utoipa::path(
    get, path = "/api/v1/workspaces/{ws}/alert-channels/{name}",
    responses((status = OK, description = "The channel.", body = NamedChannel))
)]
pub async fn get_alert_channel(
    State(service): Api,
    caller: Caller,
    Path((ws, name)): Path<(String, String)>,
) -> Result<Json<NamedChannel>> {
    service.alert_channel(&caller, &ws, &name).await.map(Json)
}

/// Make or replace an alert channel
#[utoipa::path(
    put, path = "/api/v1/workspaces/{ws}/alert-channels/{name}", request_body = AlertChannel,
    responses((status = OK, description = "The channel.", body = NamedChannel))
)]
pub async fn put_alert_channel(
    State(service): Api,
    caller: Caller,
    Path((ws, name)): Path<(String, String)>,
    JsonBody(channel): JsonBody<AlertChannel>,
) -> Result<Json<NamedChannel>> {
    service.put_alert_channel(&caller, &ws, &name, channel).await.map(Json)
}

/// Delete an alert channel that no workflow names
#[utoipa::path(
    delete, path = "/api/v1/workspaces/{ws}/alert-channels/{name}",
    responses((status = NO_CONTENT, description = "It is gone, and what waited for it is given up."))
)]
pub async fn delete_alert_channel(
    State(service): Api,
    caller: Caller,
    Path((ws, name)): Path<(String, String)>,
) -> Result<StatusCode> {
    service.delete_alert_channel(&caller, &ws, &name).await.map(|()| StatusCode::NO_CONTENT)
}

/// Send a test alert through a channel
#[utoipa::path(
    post, path = "/api/v1/workspaces/{ws}/alert-channels/{name}/test",
    responses((status = OK, description = "The alert, after its one try.", body = Alert))
)]
pub async fn test_alert_channel(
    State(service): Api,
    caller: Caller,
    Path((ws, name)): Path<(String, String)>,
) -> Result<Json<Alert>> {
    service.test_alert_channel(&caller, &ws, &name).await.map(Json)
}

/// List the alerts that were sent, are waiting or were given up
#[utoipa::path(
    get, path = "/api/v1/workspaces/{ws}/alerts", params(AlertQuery, PageQuery),
    responses((status = OK, description = "Newest first.", body = Page<Alert>))
)]
pub async fn list_alerts(
    State(service): Api,
    caller: Caller,
    Path(ws): Path<String>,
    Query(query): Query<AlertQuery>,
    Query(page): Query<PageQuery>,
) -> Result<Json<Page<Alert>>> {
    service.alerts(&caller, &ws, &query, &page).await.map(Json)
}
