use axum::Json;
use axum::extract::{Path, Query, State};
use iruka_model::workspace::{Page, Workspace};

use super::Api;
use crate::error::Result;
use crate::service::PageQuery;

/// List the workspaces
#[utoipa::path(
    get, path = "/api/v1/workspaces", params(PageQuery),
    responses((status = OK, description = "By name.", body = Page<Workspace>))
)]
pub async fn list_workspaces(
    State(service): Api,
    Query(page): Query<PageQuery>,
) -> Result<Json<Page<Workspace>>> {
    service.workspaces(&page).await.map(Json)
}

/// Show a workspace
#[utoipa::path(
    get, path = "/api/v1/workspaces/{ws}",
    responses((status = OK, description = "The workspace.", body = Workspace))
)]
pub async fn get_workspace(State(service): Api, Path(ws): Path<String>) -> Result<Json<Workspace>> {
    service.workspace(&ws).await.map(Json)
}

/// Make a workspace, unless it exists
#[utoipa::path(
    put, path = "/api/v1/workspaces/{ws}",
    responses((status = OK, description = "The workspace.", body = Workspace))
)]
pub async fn create_workspace(State(service): Api, Path(ws): Path<String>) -> Result<Json<Workspace>> {
    service.create_workspace(&ws).await.map(Json)
}
