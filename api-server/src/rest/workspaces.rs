use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use iruka_model::workspace::{Grants, NewWorkspace, Page, Pool, Workspace, WorkspaceUpdate};
use serde::Deserialize;
use utoipa::ToSchema;

use super::Api;
use super::body::JsonBody;
use crate::error::Result;
use crate::service::{Caller, PageQuery};

/// List the caller's workspaces
#[utoipa::path(
    get, path = "/api/v1/workspaces", params(PageQuery),
    responses((status = OK, description = "By name.", body = Page<Workspace>))
)]
pub async fn list_workspaces(
    State(service): Api,
    caller: Caller,
    Query(page): Query<PageQuery>,
) -> Result<Json<Page<Workspace>>> {
    service.workspaces(&caller, &page).await.map(Json)
}

/// Show a workspace
#[utoipa::path(
    get, path = "/api/v1/workspaces/{ws}",
    responses((status = OK, description = "The workspace.", body = Workspace))
)]
pub async fn get_workspace(
    State(service): Api,
    caller: Caller,
    Path(ws): Path<String>,
) -> Result<Json<Workspace>> {
    service.workspace(&caller, &ws).await.map(Json)
}

/// Make a workspace, unless it exists
#[utoipa::path(
    put, path = "/api/v1/workspaces/{ws}", request_body = Option<NewWorkspace>,
    responses((status = OK, description = "The workspace.", body = Workspace))
)]
pub async fn create_workspace(
    State(service): Api,
    caller: Caller,
    Path(ws): Path<String>,
    JsonBody(new): JsonBody<NewWorkspace>,
) -> Result<Json<Workspace>> {
    service.create_workspace(&caller, &ws, new).await.map(Json)
}

/// Delete a workspace that has no workflows and no topics
#[utoipa::path(
    delete, path = "/api/v1/workspaces/{ws}",
    responses((status = NO_CONTENT, description = "It is gone."))
)]
pub async fn delete_workspace(
    State(service): Api,
    caller: Caller,
    Path(ws): Path<String>,
) -> Result<StatusCode> {
    service.delete_workspace(&caller, &ws).await.map(|()| StatusCode::NO_CONTENT)
}

/// Change a workspace's code, zone, multi-IF policy or variables
#[utoipa::path(
    patch, path = "/api/v1/workspaces/{ws}", request_body = WorkspaceUpdate,
    responses((status = OK, description = "The workspace.", body = Workspace))
)]
pub async fn update_workspace(
    State(service): Api,
    caller: Caller,
    Path(ws): Path<String>,
    JsonBody(update): JsonBody<WorkspaceUpdate>,
) -> Result<Json<Workspace>> {
    service.update_workspace(&caller, &ws, update).await.map(Json)
}

/// Grant or revoke worker groups and OS users
#[utoipa::path(
    patch, path = "/api/v1/workspaces/{ws}/grants", request_body = Grants,
    responses((status = OK, description = "The workspace.", body = Workspace))
)]
pub async fn update_grants(
    State(service): Api,
    caller: Caller,
    Path(ws): Path<String>,
    JsonBody(grants): JsonBody<Grants>,
) -> Result<Json<Workspace>> {
    service.update_grants(&caller, &ws, grants).await.map(Json)
}

/// List a workspace's pools
#[utoipa::path(
    get, path = "/api/v1/workspaces/{ws}/pools",
    responses((status = OK, description = "By name.", body = Page<Pool>))
)]
pub async fn list_pools(
    State(service): Api,
    caller: Caller,
    Path(ws): Path<String>,
) -> Result<Json<Page<Pool>>> {
    Ok(Json(service.pools(&caller, &ws).await?.into()))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PoolRequest {
    /// How many of its tasks may run at once. With 0, none starts.
    slots: u32,
}

/// Make or resize a pool
#[utoipa::path(
    put, path = "/api/v1/workspaces/{ws}/pools/{name}", request_body = PoolRequest,
    responses((status = OK, description = "The pool.", body = Pool))
)]
pub async fn put_pool(
    State(service): Api,
    caller: Caller,
    Path((ws, name)): Path<(String, String)>,
    JsonBody(request): JsonBody<PoolRequest>,
) -> Result<Json<Pool>> {
    service.put_pool(&caller, &ws, &name, request.slots).await.map(Json)
}

/// Delete a pool that nothing uses
#[utoipa::path(
    delete, path = "/api/v1/workspaces/{ws}/pools/{name}",
    responses((status = NO_CONTENT, description = "It is gone."))
)]
pub async fn delete_pool(
    State(service): Api,
    caller: Caller,
    Path((ws, name)): Path<(String, String)>,
) -> Result<StatusCode> {
    service.delete_pool(&caller, &ws, &name).await.map(|()| StatusCode::NO_CONTENT)
}
