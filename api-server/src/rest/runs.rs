use std::collections::BTreeMap;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, header};
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures::{StreamExt, TryStreamExt, stream};
use iruka_model::command::{Control, Start};
use iruka_model::run::{RunState, RunView};
use iruka_model::workspace::Page;
use iruka_model::{Duration, RunId, limits, log};
use serde::Deserialize;
use serde_json::value::RawValue;
use strum::VariantNames;
use utoipa::{IntoParams, ToSchema};

use super::Api;
use super::body::Body;
use crate::error::{ApiError, Result};
use crate::service::{LogQuery, PageQuery, RunQuery};

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct StartRequest {
    /// A value that is not a string stands for its JSON text, exactly as written.
    #[schema(value_type = Option<BTreeMap<String, serde_json::Value>>)]
    params: Option<BTreeMap<String, Box<RawValue>>>,
    /// The planned time. Without an offset it is in the workflow's zone. Default: now.
    #[schema(example = "2026-01-15 02:00")]
    at: Option<String>,
}

fn parameter((name, value): (String, Box<RawValue>)) -> Result<(String, String)> {
    match value.get() {
        "null" => {
            Err(ApiError::invalid(format!("parameter `{name}` is null; leave it out or give it a value")))
        }
        quoted if quoted.starts_with('"') => Ok((name, serde_json::from_str(quoted).map_err(malformed)?)),
        other => Ok((name, other.to_owned())),
    }
}

fn malformed(error: serde_json::Error) -> ApiError {
    ApiError::invalid(format!("the body is not what this call takes: {error}"))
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
    Path((ws, name)): Path<(String, String)>,
    headers: HeaderMap,
    Body(body): Body<{ limits::REQUEST_BYTES }>,
) -> Result<Json<RunView>> {
    let request = if body.is_empty() {
        StartRequest::default()
    } else {
        serde_json::from_slice(&body).map_err(malformed)?
    };
    let params = request.params.into_iter().flatten().map(parameter).collect::<Result<_>>()?;
    let start = Start { workspace: ws.into(), workflow: name.into(), params, at: request.at };
    service.start_run(start, headers.get("idempotency-key").map(|key| key.as_bytes())).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct FilterQuery {
    workflow: Option<String>,
    #[param(value_type = Option<RunState>)]
    state: Option<String>,
}

/// List a workspace's runs
#[utoipa::path(
    get, path = "/api/v1/workspaces/{ws}/runs", params(FilterQuery, PageQuery),
    responses((status = OK, description = "Newest first, without their tasks.", body = Page<RunView>))
)]
pub async fn list_runs(
    State(service): Api,
    Path(ws): Path<String>,
    Query(filter): Query<FilterQuery>,
    Query(page): Query<PageQuery>,
) -> Result<Json<Page<RunView>>> {
    let given = |value: Option<String>| value.filter(|value| !value.is_empty());
    let state = given(filter.state).map(|word| {
        let states = RunState::VARIANTS.join(", ");
        word.parse()
            .map_err(|_| ApiError::invalid(format!("`{word}` is not a state of a run; those are {states}")))
    });
    let query = RunQuery { workflow: given(filter.workflow), state: state.transpose()?, page };
    service.runs(&ws, &query).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct WaitQuery {
    /// Hold the answer until the run has ended, for this long at most.
    #[param(value_type = Option<String>, example = "30s")]
    wait: Option<Duration>,
}

/// Show a run
#[utoipa::path(
    get, path = "/api/v1/runs/{id}", params(WaitQuery),
    responses((status = OK, description = "The run.", body = RunView))
)]
pub async fn get_run(
    State(service): Api,
    Path(id): Path<i64>,
    Query(query): Query<WaitQuery>,
) -> Result<Json<RunView>> {
    service.run(RunId(id), query.wait.unwrap_or_default().into()).await.map(Json)
}

/// Follow a run
///
/// Each event's data is the run: first with all its tasks, then with those that changed, until it has ended.
#[utoipa::path(
    get, path = "/api/v1/runs/{id}/watch",
    responses((status = OK, description = "Server-sent events.", body = String, content_type = "text/event-stream"))
)]
pub async fn watch_run(State(service): Api, Path(id): Path<i64>) -> Result<impl IntoResponse> {
    let mut updates = service.watch_run(RunId(id)).boxed();
    // Taken before the status goes out, so that an unknown run is a plain 404.
    let first = updates.try_next().await?;
    let updates = stream::iter(first.map(Ok)).chain(updates);
    let events = updates.map_ok(|run| Event::default().json_data(run).expect("plain data is always JSON"));
    Ok(Sse::new(events).keep_alive(KeepAlive::default()))
}

/// Read the log of an attempt
#[utoipa::path(
    get, path = "/api/v1/runs/{id}/log", params(LogQuery),
    responses((
        status = OK, description = "As the task wrote it.", body = String, content_type = "text/plain",
        headers(("Iruka-Offset" = u64, description = "The byte of the log at which the body begins.")),
    ))
)]
pub async fn read_log(
    State(service): Api,
    Path(id): Path<i64>,
    Query(query): Query<LogQuery>,
) -> Result<impl IntoResponse> {
    let (start, text) = service.log(RunId(id), query).await?;
    let headers =
        [(header::CONTENT_TYPE, "text/plain; charset=utf-8"), (header::X_CONTENT_TYPE_OPTIONS, "nosniff")];
    Ok((headers, [(log::OFFSET_HEADER, start)], axum::body::Body::from_stream(text)))
}

// rustfmt would indent the attribute further each time it ran.
#[rustfmt::skip]
macro_rules! control {
    ($handler:ident, $path:literal, $control:ident, $summary:literal) => {
        #[utoipa::path(
            post, path = $path, summary = $summary,
            responses((status = OK, description = "The run.", body = RunView))
        )]
        pub async fn $handler(State(service): Api, Path(id): Path<i64>) -> Result<Json<RunView>> {
            service.control_run(RunId(id), Control::$control).await.map(Json)
        }
    };
}

control!(pause_run, "/api/v1/runs/{id}/pause", Pause, "Let running tasks finish, and start no more");
control!(resume_run, "/api/v1/runs/{id}/resume", Resume, "Go on with a paused run");
control!(stop_run, "/api/v1/runs/{id}/stop", Stop, "End running tasks, and start no more");
control!(retry_run, "/api/v1/runs/{id}/retry", Retry, "Run again what failed or was stopped");
