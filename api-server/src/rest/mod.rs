//! The REST front. Each handler carries its own part of the OpenAPI document.

mod body;
mod cluster;
mod control;
mod openapi;
mod runs;
mod schedules;
mod versions;
mod workflows;
mod workspaces;

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::{StatusCode, Uri, header};
use axum::response::Response;
use axum::routing::get;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::error::{PROBLEM_JSON, problem};
use crate::gate::Gate;
use crate::service::Service;

type Api = State<Arc<Service>>;

fn operations() -> OpenApiRouter<Arc<Service>> {
    OpenApiRouter::new()
        .routes(routes!(workspaces::list_workspaces))
        .routes(routes!(
            workspaces::get_workspace,
            workspaces::create_workspace,
            workspaces::update_workspace
        ))
        .routes(routes!(workspaces::list_pools))
        .routes(routes!(workspaces::put_pool, workspaces::delete_pool))
        .routes(routes!(schedules::switch_schedules))
        .routes(routes!(schedules::mark_days))
        .routes(routes!(schedules::list_calendars))
        .routes(routes!(schedules::get_calendar, schedules::put_calendar, schedules::delete_calendar))
        .routes(routes!(versions::list_versions))
        .routes(routes!(versions::diff_versions))
        .routes(routes!(versions::roll_back))
        .routes(routes!(workflows::apply))
        .routes(routes!(workflows::list_workflows))
        .routes(routes!(workflows::get_workflow, workflows::put_workflow, workflows::delete_workflow))
        .routes(routes!(control::start_run))
        .routes(routes!(runs::list_runs))
        .routes(routes!(runs::get_run))
        .routes(routes!(runs::watch_run))
        .routes(routes!(runs::read_log))
        .routes(routes!(control::pause_run))
        .routes(routes!(control::resume_run))
        .routes(routes!(control::stop_run))
        .routes(routes!(control::retry_run))
        .routes(routes!(control::decide_task))
        .routes(routes!(runs::explain_run))
        .routes(routes!(cluster::get_cluster))
        .routes(routes!(cluster::drain_worker))
        .routes(routes!(cluster::resume_worker))
}

pub fn router(service: Arc<Service>, gate: &Gate) -> Router {
    Router::from(operations())
        .layer(gate.clone())
        // These describe the server, and hold nobody's data.
        .route("/api/v1/openapi.json", get(openapi::document))
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(async |State(service): Api| service.check_ready().await.map(|()| "ready\n")))
        .fallback(async |uri: Uri| (StatusCode::NOT_FOUND, format!("nothing is served at {}", uri.path())))
        .layer(axum::middleware::map_response(as_problem))
        .with_state(service)
}

/// Gives the framework's own refusals, such as a malformed query, the shape of all other errors.
async fn as_problem(response: Response) -> Response {
    let status = response.status();
    if !status.is_client_error()
        || response.headers().get(header::CONTENT_TYPE).is_some_and(|t| t == PROBLEM_JSON)
    {
        return response;
    }
    let (parts, body) = response.into_parts();
    let text = axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default();
    let detail =
        if text.is_empty() { status.to_string() } else { String::from_utf8_lossy(&text).into_owned() };
    let mut response = problem(status, detail, Vec::new());
    response
        .headers_mut()
        .extend(parts.headers.get(header::ALLOW).map(|allow| (header::ALLOW, allow.clone())));
    response
}
