use iruka_model::event::TopicUpdate;
use iruka_proto::v1;

use super::{names, required};
use crate::error::Result;
use crate::service::{Caller, PageQuery, Service, given};

pub async fn list_topics(
    service: &Service,
    caller: &Caller,
    request: v1::WorkspaceRequest,
) -> Result<v1::Topics> {
    service.topics(caller, &request.name).await.map(Into::into)
}

pub async fn get_topic(service: &Service, caller: &Caller, request: v1::NamedRequest) -> Result<v1::Topic> {
    service.topic(caller, &request.workspace, &request.name).await.map(Into::into)
}

pub async fn put_topic(
    service: &Service,
    caller: &Caller,
    request: v1::PutTopicRequest,
) -> Result<v1::Topic> {
    let update = TopicUpdate {
        retention: request.retention,
        share: names(request.share),
        share_read_only: names(request.share_read_only),
        unshare: names(request.unshare),
    };
    service.put_topic(caller, &request.workspace, &request.name, update).await.map(Into::into)
}

pub async fn delete_topic(service: &Service, caller: &Caller, request: v1::NamedRequest) -> Result<()> {
    service.delete_topic(caller, &request.workspace, &request.name).await
}

pub async fn publish_event(
    service: &Service,
    caller: &Caller,
    request: v1::PublishEventRequest,
) -> Result<v1::Published> {
    let v1::PublishEventRequest { workspace, topic, data, idempotency_key } = request;
    let key = idempotency_key.as_deref().map(str::as_bytes);
    service.publish(caller, &workspace, &topic, data.as_bytes(), key).await.map(Into::into)
}

pub async fn list_events(
    service: &Service,
    caller: &Caller,
    request: v1::ListEventsRequest,
) -> Result<v1::ListEventsResponse> {
    let v1::ListEventsRequest { workspace, topic, limit, cursor } = request;
    service.events(caller, &workspace, &topic, &PageQuery { limit, cursor }).await.map(Into::into)
}

pub async fn list_triggers(
    service: &Service,
    caller: &Caller,
    request: v1::ListTriggersRequest,
) -> Result<v1::Triggers> {
    service.triggers(caller, &request.workspace, given(&request.workflow)).await.map(Into::into)
}

pub async fn switch_triggers(
    service: &Service,
    caller: &Caller,
    request: v1::SwitchTriggersRequest,
) -> Result<v1::Triggers> {
    let v1::SwitchTriggersRequest { workspace, workflow, enabled } = request;
    let enabled = required("enabled", enabled)?;
    service.switch_triggers(caller, &workspace, workflow.as_deref(), enabled).await.map(Into::into)
}

pub async fn list_passed_events(
    service: &Service,
    caller: &Caller,
    request: v1::ListPassedEventsRequest,
) -> Result<v1::PassedEvents> {
    service.passed_events(caller, &request.workspace, &request.workflow).await.map(Into::into)
}
