//! Starting runs, and what an operator can do to them.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::HeaderMap;
use iruka_model::command::{Control, Decision, Retry, Start};
use iruka_model::run::RunView;
use iruka_model::{Name, RunId, Values};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::body::{JsonBody, malformed};
use super::{Api, idempotency_key};
use crate::error::{ApiError, Result};
use crate::service::Caller;

#[derive(Default, Deserialize, Serialize)]
struct Params(Option<BTreeMap<String, Box<RawValue>>>);

impl Params {
    fn values(self) -> Result<Values> {
        let text = |(name, value): (String, Box<RawValue>)| match value.get() {
            "null" => {
                Err(ApiError::invalid(format!("parameter `{name}` is null; leave it out or give it a value")))
            }
            quoted if quoted.starts_with('"') => Ok((name, serde_json::from_str(quoted).map_err(malformed)?)),
            other => Ok((name, other.to_owned())),
        };
        self.0.into_iter().flatten().map(text).collect()
    }
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StartRequest {
    /// A value that is not a string stands for its JSON text, exactly as written.
    #[schema(value_type = Option<BTreeMap<String, serde_json::Value>>)]
    params: Params,
    /// The planned time. Without an offset it is in the workflow's zone. Default: now.
    #[schema(example = "2026-01-15 02:00")]
    at: Option<String>,
    /// Go through the graph, but give no task to a worker.
    dry_run: bool,
    /// Run even a disabled workflow, and count for no dependency.
    test: bool,
    /// Stands in for the event that would trigger the workflow.
    event: Option<String>,
    /// Run only these tasks.
    only: Vec<Name>,
    /// Run only these tasks and all after them.
    from: Vec<Name>,
    /// Run only these tasks and all before them.
    to: Vec<Name>,
}

/// Start a run
#[utoipa::path(
    post, path = "/api/v1/workspaces/{ws}/workflows/{name}/runs",
    params((
        "Idempotency-Key" = Option<String>, Header,
        description = "For seven days, a repeat with this key answers with the first run and starts nothing.",
    )),
    request_body = Option<StartRequest>,
    responses((status = OK, description = "The run, once it is durable.", body = RunView))
)]
pub async fn start_run(
    State(service): Api,
    caller: Caller,
    Path((ws, name)): Path<(String, String)>,
    headers: HeaderMap,
    JsonBody(StartRequest { params, at, dry_run, test, event, only, from, to }): JsonBody<StartRequest>,
) -> Result<Json<RunView>> {
    let start = Start {
        event,
        workspace: ws.into(),
        workflow: name.into(),
        params: params.values()?,
        at,
        dry_run,
        test,
        only,
        from,
        to,
        overrides: None,
    };
    service.start_run(&caller, start, idempotency_key(&headers)).await.map(Json)
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RetryRequest {
    /// Redo every task.
    all: bool,
    /// Also redo these tasks and all after them.
    from: Vec<Name>,
    /// Move the run to the workflow's current version first.
    latest: bool,
    /// A value that is not a string stands for its JSON text, exactly as written.
    #[schema(value_type = Option<BTreeMap<String, serde_json::Value>>)]
    params: Params,
}

/// Run again what failed or was stopped, and what came after it
#[utoipa::path(
    post, path = "/api/v1/runs/{id}/retry", request_body = Option<RetryRequest>,
    responses((status = OK, description = "The run.", body = RunView))
)]
pub async fn retry_run(
    State(service): Api,
    caller: Caller,
    Path(id): Path<i64>,
    JsonBody(RetryRequest { all, from, latest, params }): JsonBody<RetryRequest>,
) -> Result<Json<RunView>> {
    service
        .retry_run(&caller, RunId(id), Retry { all, from, latest, params: params.values()?, just: None })
        .await
        .map(Json)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DecisionRequest {
    task: String,
    decision: Decision,
    /// Shown with an approval or a rejection.
    #[serde(default)]
    comment: String,
}

/// Approve or reject a task, or mark it as succeeded or skipped
#[utoipa::path(
    post, path = "/api/v1/runs/{id}/decisions", request_body = DecisionRequest,
    responses((status = OK, description = "The run.", body = RunView))
)]
pub async fn decide_task(
    State(service): Api,
    caller: Caller,
    Path(id): Path<i64>,
    JsonBody(request): JsonBody<DecisionRequest>,
) -> Result<Json<RunView>> {
    service.decide_task(&caller, RunId(id), &request.task, request.decision, request.comment).await.map(Json)
}

// rustfmt would indent the attribute further each time it ran.
#[rustfmt::skip]
macro_rules! control {
    ($handler:ident, $path:literal, $control:ident, $summary:literal) => {
        #[utoipa::path(
            post, path = $path, summary = $summary,
            responses((status = OK, description = "The run.", body = RunView))
        )]
        pub async fn $handler(State(service): Api, caller: Caller, Path(id): Path<i64>) -> Result<Json<RunView>> {
            service.control_run(&caller, RunId(id), Control::$control).await.map(Json)
        }
    };
}

control!(pause_run, "/api/v1/runs/{id}/pause", Pause, "Let running tasks finish, and start no more");
control!(resume_run, "/api/v1/runs/{id}/resume", Resume, "Go on with a paused run");
control!(stop_run, "/api/v1/runs/{id}/stop", Stop, "End running tasks, and start no more");
