use std::str::FromStr;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::header;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures::{StreamExt, TryStreamExt, stream};
use iruka_model::run::{Grid, RunView, TriggerKind, Why};
use iruka_model::workspace::Page;
use iruka_model::{Duration, RunId, log};
use serde::Deserialize;
use strum::VariantNames;
use utoipa::IntoParams;

use super::Api;
use crate::error::{ApiError, Result};
use crate::service::{Caller, LogQuery, PageQuery, RunQuery, given};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct FilterQuery {
    workflow: Option<String>,
    /// One state, or several with commas between them.
    #[param(example = "failed,stopped")]
    state: Option<String>,
    #[param(value_type = Option<TriggerKind>)]
    trigger: Option<String>,
    /// Planned at this time or later. Without an offset it is in the workspace's zone.
    from: Option<String>,
    /// Planned before this time.
    to: Option<String>,
}

/// List a workspace's runs
#[utoipa::path(
    get, path = "/api/v1/workspaces/{ws}/runs", params(FilterQuery, PageQuery),
    responses((status = OK, description = "Newest first, without their tasks.", body = Page<RunView>))
)]
pub async fn list_runs(
    State(service): Api,
    caller: Caller,
    Path(ws): Path<String>,
    Query(filter): Query<FilterQuery>,
    Query(page): Query<PageQuery>,
) -> Result<Json<Page<RunView>>> {
    let states = given(&filter.state).into_iter().flat_map(|states| states.split(','));
    let query = RunQuery {
        workflow: given(&filter.workflow).map(str::to_owned),
        states: states.map(|state| word("a state", state.trim())).collect::<Result<_>>()?,
        trigger: given(&filter.trigger).map(|trigger| word("a trigger", trigger)).transpose()?,
        from: filter.from,
        to: filter.to,
        page,
    };
    service.runs(&caller, &ws, &query).await.map(Json)
}

fn word<T: FromStr + VariantNames>(what: &str, word: &str) -> Result<T> {
    let unknown = |_| format!("`{word}` is not {what} of a run; those are {}", T::VARIANTS.join(", "));
    word.parse().map_err(unknown).map_err(ApiError::invalid)
}

/// Show a workflow's runs beside each other, task by task
///
/// A page ends early once it has 100,000 cells.
#[utoipa::path(
    get, path = "/api/v1/workspaces/{ws}/workflows/{name}/grid", params(PageQuery),
    responses((status = OK, description = "The state and the duration of each task.", body = Grid))
)]
pub async fn get_grid(
    State(service): Api,
    caller: Caller,
    Path((ws, name)): Path<(String, String)>,
    Query(page): Query<PageQuery>,
) -> Result<Json<Grid>> {
    service.grid(&caller, &ws, &name, page).await.map(Json)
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
    caller: Caller,
    Path(id): Path<i64>,
    Query(query): Query<WaitQuery>,
) -> Result<Json<RunView>> {
    service.run(&caller, RunId(id), query.wait.unwrap_or_default().into()).await.map(Json)
}

/// Follow a run
///
/// Each event's data is the run: first with all its tasks, then with those that changed, until it has ended.
#[utoipa::path(
    get, path = "/api/v1/runs/{id}/watch",
    responses((status = OK, description = "Server-sent events.", body = RunView, content_type = "text/event-stream"))
)]
pub async fn watch_run(
    State(service): Api,
    caller: Caller,
    Path(id): Path<i64>,
) -> Result<impl IntoResponse> {
    let mut updates = service.watch_run(caller, RunId(id)).await?.boxed();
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
    caller: Caller,
    Path(id): Path<i64>,
    Query(query): Query<LogQuery>,
) -> Result<impl IntoResponse> {
    let (start, text) = service.log(caller, RunId(id), query).await?;
    let headers =
        [(header::CONTENT_TYPE, "text/plain; charset=utf-8"), (header::X_CONTENT_TYPE_OPTIONS, "nosniff")];
    Ok((headers, [(log::OFFSET_HEADER, start)], axum::body::Body::from_stream(text)))
}

/// Say what a run waits for or failed on
///
/// It follows sub-workflows, dependencies and queues to the root cause.
#[utoipa::path(
    get, path = "/api/v1/runs/{id}/why",
    responses((status = OK, description = "The chain of causes.", body = Why))
)]
pub async fn explain_run(State(service): Api, caller: Caller, Path(id): Path<i64>) -> Result<Json<Why>> {
    service.why(&caller, RunId(id)).await.map(Json)
}
