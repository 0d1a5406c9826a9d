use axum::extract::State;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures::StreamExt;
use iruka_model::news::News;

use super::Api;
use crate::error::Result;
use crate::service::Caller;

/// Hear what changes
///
/// Each event's data names a workspace and what to read again in it. The first has no workspace and every
/// subject, and so has one after a failover or a gap. The stream ends when its credential does.
#[utoipa::path(
    get, path = "/api/v1/changes",
    responses((status = OK, description = "Server-sent events.", body = News, content_type = "text/event-stream"))
)]
pub async fn watch_changes(State(service): Api, caller: Caller) -> Result<impl IntoResponse> {
    // An error just ends it. The client connects again, and is then told why with a status.
    let news = service.changes(caller)?.filter_map(|news| std::future::ready(news.ok()));
    let events = news.map(|news| Event::default().json_data(news));
    // Or nginx would hold the events back.
    Ok(([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default())))
}
