//! The DolphinScheduler front: the calls of its 3.2 API, translated for the service layer.
//!
//! There is one module for each of its resources. A project is a workspace, a process definition is a workflow,
//! and a process instance is a run.

mod definitions;
mod executors;
mod instances;
mod paging;
mod parameters;
mod project;
mod reply;

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};

use crate::gate::Gate;
use crate::service::Service;
use reply::Failure;

/// DolphinScheduler itself has only the first, but scripts are written against both.
const PREFIXES: [&str; 2] = ["/dolphinscheduler", "/dolphinscheduler/api/v1"];

fn project_calls() -> Router<Arc<Service>> {
    Router::new()
        .route("/process-definition", get(definitions::list))
        .route("/executors/start-process-instance", post(executors::start))
        .route("/process-instances", get(instances::list))
        .route("/process-instances/{id}", get(instances::show))
}

pub fn router(service: Arc<Service>, gate: &Gate) -> Router {
    let calls = Router::new()
        .nest("/projects/{project}", project_calls())
        .route_layer(axum::middleware::from_fn_with_state(gate.clone(), admit))
        .with_state(service);
    PREFIXES.into_iter().fold(Router::new(), |router, prefix| router.nest(prefix, calls.clone()))
}

async fn admit(State(gate): State<Gate>, request: Request, next: Next) -> Response {
    let token = request.headers().get("token").and_then(|token| token.to_str().ok()).map(str::to_owned);
    gate.pass(token, request, next).await.map_err(Failure::from).into_response()
}
