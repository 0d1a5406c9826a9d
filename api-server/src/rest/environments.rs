use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use iruka_model::environment::{Environment, NamedEnvironment};
use iruka_model::workspace::Page;

use super::Api;
use super::body::JsonBody;
use crate::error::Result;
use crate::service::Caller;

/// List a workspace's environments
#[utoipa::path(
    get, path = "/api/v1/workspaces/{ws}/environments",
    responses((status = OK, description = "By name.", body = Page<NamedEnvironment>))
)]
pub async fn list_environments(
    State(service): Api,
    caller: Caller,
    Path(ws): Path<String>,
) -> Result<Json<Page<NamedEnvironment>>> {
    Ok(Json(service.environments(&caller, &ws).await?.into()))
}

/// Show an environment
#[utoipa::path(
    get, path = "/api/v1/workspaces/{ws}/environments/{name}",
    responses((status = OK, description = "The environment.", body = NamedEnvironment))
)]
pub async fn get_environment(
    State(service): Api,
    caller: Caller,
    Path((ws, name)): Path<(String, String)>,
) -> Result<Json<NamedEnvironment>> {
    service.environment(&caller, &ws, &name).await.map(Json)
}

/// Make or replace an environment
#[utoipa::path(
    put, path = "/api/v1/workspaces/{ws}/environments/{name}", request_body = Environment,
    responses((status = OK, description = "The environment.", body = NamedEnvironment))
)]
pub async fn put_environment(
    State(service): Api,
    caller: Caller,
    Path((ws, name)): Path<(String, String)>,
    JsonBody(content): JsonBody<Environment>,
) -> Result<Json<NamedEnvironment>> {
    service.put_environment(&caller, &ws, &name, content).await.map(Json)
}

/// Delete an environment that no workflow uses
#[utoipa::path(
    delete, path = "/api/v1/workspaces/{ws}/environments/{name}",
    responses((status = NO_CONTENT, description = "It is gone."))
)]
pub async fn delete_environment(
    State(service): Api,
    caller: Caller,
    Path((ws, name)): Path<(String, String)>,
) -> Result<StatusCode> {
    service.delete_environment(&caller, &ws, &name).await.map(|()| StatusCode::NO_CONTENT)
}
