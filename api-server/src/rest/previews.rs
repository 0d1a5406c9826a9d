use axum::Json;
use axum::extract::{Path, Query, State};
use iruka_model::file::Check;
use iruka_model::limits;
use iruka_model::preview::{Evaluation, EvaluationRequest, Ticks, TicksRequest};
use iruka_model::rerun::PlanFile;

use super::Api;
use super::body::{Body, JsonBody};
use crate::error::{ApiError, Result};
use crate::service::{Caller, LayerQuery};

/// Check one workflow without saving it
///
/// For a caller who could save it, this includes what the workspace lacks or has not been granted.
#[utoipa::path(
    post, path = "/api/v1/workspaces/{ws}/check",
    request_body(content((String = "application/yaml"), (ref("#/components/schemas/Workflow") = "application/json"))),
    responses((status = OK, description = "The workflow, and what is wrong with it.", body = Check))
)]
pub async fn check_workflow(
    State(service): Api,
    caller: Caller,
    Path(ws): Path<String>,
    Body(text): Body<{ limits::DEFINITION_BYTES }>,
) -> Result<Json<Check>> {
    service.check_workflow(&caller, &ws, text).await.map(Json)
}

/// Render a template for a made-up run
///
/// It has the workspace's variables and calendars, and no secrets.
#[utoipa::path(
    post, path = "/api/v1/workspaces/{ws}/evaluate", request_body = EvaluationRequest,
    responses((status = OK, description = "The text, or why there is none.", body = Evaluation))
)]
pub async fn evaluate_template(
    State(service): Api,
    caller: Caller,
    Path(ws): Path<String>,
    JsonBody(request): JsonBody<EvaluationRequest>,
) -> Result<Json<Evaluation>> {
    service.evaluate(&caller, &ws, request).await.map(Json)
}

/// List the next ticks of a schedule
#[utoipa::path(
    post, path = "/api/v1/workspaces/{ws}/ticks", request_body = TicksRequest,
    responses((status = OK, description = "In order.", body = Ticks))
)]
pub async fn list_ticks(
    State(service): Api,
    caller: Caller,
    Path(ws): Path<String>,
    JsonBody(request): JsonBody<TicksRequest>,
) -> Result<Json<Ticks>> {
    service.ticks(&caller, &ws, request).await.map(Json)
}

/// Read the plan file of a rerun
///
/// With `domain`, the answer also has the `layers` to start the rerun with. `domain` and `layer` may be repeated.
#[utoipa::path(
    post, path = "/api/v1/workspaces/{ws}/plan-files", params(LayerQuery),
    request_body(content = String, content_type = "application/yaml"),
    responses((status = OK, description = "Its domains and their layers.", body = PlanFile))
)]
pub async fn read_plan_file(
    State(service): Api,
    caller: Caller,
    Path(ws): Path<String>,
    // As pairs, since a struct cannot take a repeated key.
    Query(pairs): Query<Vec<(String, String)>>,
    Body(bytes): Body<{ limits::REQUEST_BYTES }>,
) -> Result<Json<PlanFile>> {
    let mut query = LayerQuery::default();
    for (key, value) in pairs {
        match &*key {
            "domain" => query.domain.push(value),
            "layer" => query.layer.push(value),
            "from_layer" => query.from_layer = Some(value),
            _ => return Err(ApiError::invalid(format!("reading a plan file takes no `{key}`"))),
        }
    }
    service.read_plan_file(&caller, &ws, bytes, query).await.map(Json)
}
