use iruka_model::alert::AlertChannel;
use iruka_proto::v1;

use super::{required, variant};
use crate::error::{ApiError, Result};
use crate::service::{AlertQuery, Caller, PageQuery, Service};

pub async fn list_alert_channels(
    service: &Service,
    caller: &Caller,
    request: v1::WorkspaceRequest,
) -> Result<v1::AlertChannels> {
    service.alert_channels(caller, &request.name).await.map(Into::into)
}

pub async fn get_alert_channel(
    service: &Service,
    caller: &Caller,
    request: v1::NamedRequest,
) -> Result<v1::NamedChannel> {
    service.alert_channel(caller, &request.workspace, &request.name).await.map(Into::into)
}

pub async fn put_alert_channel(
    service: &Service,
    caller: &Caller,
    request: v1::PutAlertChannelRequest,
) -> Result<v1::NamedChannel> {
    let v1::AlertChannel { kind, connection, recipients, workflow, on, window } =
        required("channel", request.channel)?;
    let event = |number| required("on", variant::<v1::AlertEvent>("on", number)?.into());
    let channel = AlertChannel {
        kind: variant::<v1::ChannelKind>("kind", kind)?.into(),
        connection: connection.map(Into::into),
        recipients: recipients.unwrap_or_default().into(),
        workflow: workflow.map(Into::into),
        on: on.into_iter().map(event).collect::<Result<_>>()?,
        window: window.as_deref().map(str::parse).transpose().map_err(ApiError::invalid)?,
    };
    service.put_alert_channel(caller, &request.workspace, &request.name, channel).await.map(Into::into)
}

pub async fn delete_alert_channel(
    service: &Service,
    caller: &Caller,
    request: v1::NamedRequest,
) -> Result<()> {
    service.delete_alert_channel(caller, &request.workspace, &request.name).await
}

pub async fn test_alert_channel(
    service: &Service,
    caller: &Caller,
    request: v1::NamedRequest,
) -> Result<v1::Alert> {
    service.test_alert_channel(caller, &request.workspace, &request.name).await.map(Into::into)
}

pub async fn list_alerts(
    service: &Service,
    caller: &Caller,
    request: v1::ListAlertsRequest,
) -> Result<v1::ListAlertsResponse> {
    let v1::ListAlertsRequest { workspace, channel, state, limit, cursor } = request;
    let query = AlertQuery { channel, state: variant::<v1::AlertState>("state", state)?.into() };
    service.alerts(caller, &workspace, &query, &PageQuery { limit, cursor }).await.map(Into::into)
}
