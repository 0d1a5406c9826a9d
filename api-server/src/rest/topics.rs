use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode};
use iruka_model::event::{Published, Topic, TopicEvent, TopicUpdate};
use iruka_model::limits;
use iruka_model::workspace::Page;

use super::body::{Body, JsonBody};
use super::{Api, idempotency_key};
use crate::error::Result;
use crate::service::{Caller, PageQuery};

/// List a workspace's topics
#[utoipa::path(
    get, path = "/api/v1/workspaces/{ws}/topics",
    responses((status = OK, description = "Its own, then those that are shared with it.", body = Page<Topic>))
)]
pub async fn list_topics(
    State(service): Api,
    caller: Caller,
    Path(ws): Path<String>,
) -> Result<Json<Page<Topic>>> {
    Ok(Json(service.topics(&caller, &ws).await?.into()))
}

/// Show a topic
#[utoipa::path(
    get, path = "/api/v1/workspaces/{ws}/topics/{name}",
    responses((status = OK, description = "The topic.", body = Topic))
)]
pub async fn get_topic(
    State(service): Api,
    caller: Caller,
    Path((ws, name)): Path<(String, String)>,
) -> Result<Json<Topic>> {
    service.topic(&caller, &ws, &name).await.map(Json)
}

/// Make a topic, or change its retention or its shares
#[utoipa::path(
    put, path = "/api/v1/workspaces/{ws}/topics/{name}", request_body = Option<TopicUpdate>,
    responses((status = OK, description = "The topic.", body = Topic))
)]
pub async fn put_topic(
    State(service): Api,
    caller: Caller,
    Path((ws, name)): Path<(String, String)>,
    JsonBody(update): JsonBody<TopicUpdate>,
) -> Result<Json<Topic>> {
    service.put_topic(&caller, &ws, &name, update).await.map(Json)
}

/// Delete a topic, with its events
#[utoipa::path(
    delete, path = "/api/v1/workspaces/{ws}/topics/{name}",
    responses((status = NO_CONTENT, description = "It is gone."))
)]
pub async fn delete_topic(
    State(service): Api,
    caller: Caller,
    Path((ws, name)): Path<(String, String)>,
) -> Result<StatusCode> {
    service.delete_topic(&caller, &ws, &name).await.map(|()| StatusCode::NO_CONTENT)
}

/// List a topic's events
#[utoipa::path(
    get, path = "/api/v1/workspaces/{ws}/topics/{name}/events", params(PageQuery),
    responses((status = OK, description = "Newest first.", body = Page<TopicEvent>))
)]
pub async fn list_events(
    State(service): Api,
    caller: Caller,
    Path((ws, name)): Path<(String, String)>,
    Query(page): Query<PageQuery>,
) -> Result<Json<Page<TopicEvent>>> {
    service.events(&caller, &ws, &name, &page).await.map(Json)
}

/// Publish an event
///
/// The body is the event, whatever its content type, so this serves as a webhook.
#[utoipa::path(
    post, path = "/api/v1/workspaces/{ws}/topics/{name}/events",
    params((
        "Idempotency-Key" = Option<String>, Header,
        description = "For seven days, the same user's repeat with this key publishes nothing.",
    )),
    request_body(content = String, content_type = "text/plain", description = "UTF-8, 1 MiB at most."),
    security(("token" = []), ("webhook" = [])),
    responses((status = OK, description = "Its place in the topic, once it is durable.", body = Published))
)]
pub async fn publish_event(
    State(service): Api,
    caller: Caller,
    Path((ws, name)): Path<(String, String)>,
    headers: HeaderMap,
    Body(data): Body<{ limits::EVENT_BYTES }>,
) -> Result<Json<Published>> {
    service.publish(&caller, &ws, &name, &data, idempotency_key(&headers)).await.map(Json)
}
