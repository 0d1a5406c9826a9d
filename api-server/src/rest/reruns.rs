use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::HeaderMap;
use iruka_model::RunId;
use iruka_model::rerun::{BackfillRequest, Direction, Lineage, Plan, RerunRequest};
use serde::Deserialize;
use utoipa::IntoParams;

use super::body::JsonBody;
use super::{Api, idempotency_key};
use crate::error::Result;
use crate::service::{Caller, given};

/// Rerun workflows for business dates
#[utoipa::path(
    post, path = "/api/v1/workspaces/{ws}/reruns",
    params((
        "Idempotency-Key" = Option<String>, Header,
        description = "For seven days, a repeat with this key answers with the first plan and starts nothing.",
    )),
    request_body = RerunRequest,
    responses((status = OK, description = "The plan, once its run is durable.", body = Plan))
)]
pub async fn start_rerun(
    State(service): Api,
    caller: Caller,
    Path(ws): Path<String>,
    headers: HeaderMap,
    JsonBody(request): JsonBody<RerunRequest>,
) -> Result<Json<Plan>> {
    service.start_rerun(&caller, &ws, request, idempotency_key(&headers)).await.map(Json)
}

/// Run a workflow for a range or a list of planned times
#[utoipa::path(
    post, path = "/api/v1/workspaces/{ws}/backfills",
    params((
        "Idempotency-Key" = Option<String>, Header,
        description = "For seven days, a repeat with this key answers with the first plan and starts nothing.",
    )),
    request_body = BackfillRequest,
    responses((status = OK, description = "The plan, once its run is durable.", body = Plan))
)]
pub async fn start_backfill(
    State(service): Api,
    caller: Caller,
    Path(ws): Path<String>,
    headers: HeaderMap,
    JsonBody(request): JsonBody<BackfillRequest>,
) -> Result<Json<Plan>> {
    service.start_backfill(&caller, &ws, request, idempotency_key(&headers)).await.map(Json)
}

/// Show the plan of a rerun or a backfill
#[utoipa::path(
    get, path = "/api/v1/runs/{id}/plan",
    responses((status = OK, description = "Its layers and its runs.", body = Plan))
)]
pub async fn get_plan(State(service): Api, caller: Caller, Path(id): Path<i64>) -> Result<Json<Plan>> {
    service.run_plan(&caller, RunId(id)).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LineageQuery {
    /// Without it, the whole workspace's.
    workflow: Option<String>,
    /// Default: `both`.
    #[param(inline)]
    direction: Option<Direction>,
}

/// Show which workflows follow from which
#[utoipa::path(
    get, path = "/api/v1/workspaces/{ws}/lineage", params(LineageQuery),
    responses((status = OK, description = "As far as the caller may see it.", body = Lineage))
)]
pub async fn get_lineage(
    State(service): Api,
    caller: Caller,
    Path(ws): Path<String>,
    Query(query): Query<LineageQuery>,
) -> Result<Json<Lineage>> {
    service.lineage(&caller, &ws, given(&query.workflow), query.direction.unwrap_or_default()).await.map(Json)
}
