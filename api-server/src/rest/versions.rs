use axum::Json;
use axum::extract::{Path, Query, State};
use iruka_model::workspace::{Page, Saved, VersionDiff, VersionSummary};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::Api;
use super::body::JsonBody;
use crate::error::Result;
use crate::service::{Caller, PageQuery};

/// List a workflow's versions
#[utoipa::path(
    get, path = "/api/v1/workspaces/{ws}/workflows/{name}/versions", params(PageQuery),
    responses((status = OK, description = "Newest first.", body = Page<VersionSummary>))
)]
pub async fn list_versions(
    State(service): Api,
    caller: Caller,
    Path((ws, name)): Path<(String, String)>,
    Query(page): Query<PageQuery>,
) -> Result<Json<Page<VersionSummary>>> {
    service.versions(&caller, &ws, &name, &page).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct DiffQuery {
    /// Default: the version before `to`.
    from: Option<u32>,
    /// Default: the current version.
    to: Option<u32>,
}

/// Compare two versions of a workflow
#[utoipa::path(
    get, path = "/api/v1/workspaces/{ws}/workflows/{name}/diff", params(DiffQuery),
    responses((status = OK, description = "The difference.", body = VersionDiff))
)]
pub async fn diff_versions(
    State(service): Api,
    caller: Caller,
    Path((ws, name)): Path<(String, String)>,
    Query(query): Query<DiffQuery>,
) -> Result<Json<VersionDiff>> {
    service.diff(&caller, &ws, &name, query.from, query.to).await.map(Json)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RollbackRequest {
    version: u32,
}

/// Save what an earlier version said as a new version
#[utoipa::path(
    post, path = "/api/v1/workspaces/{ws}/workflows/{name}/rollback", request_body = RollbackRequest,
    responses((status = OK, description = "What became of the workflow.", body = Saved))
)]
pub async fn roll_back(
    State(service): Api,
    caller: Caller,
    Path((ws, name)): Path<(String, String)>,
    JsonBody(request): JsonBody<RollbackRequest>,
) -> Result<Json<Saved>> {
    service.roll_back(&caller, &ws, &name, request.version).await.map(Json)
}
