use iruka_model::alert::{Alert, AlertEvent, AlertState, ChannelKind, NamedChannel, Recipients};

use super::{string, timestamp};
use crate::v1;

same_variants!(ChannelKind: Email, Webhook, Slack, Dingtalk, Feishu, Wecom, Telegram, Pagerduty);
same_variants!(AlertEvent: Failure, Success, Slow, DeadlineAtRisk, DeadlineMissed, WorkerLost);
same_variants!(AlertState: Waiting, Sent, GivenUp);
lists!(NamedChannel => AlertChannels);
pages!(Alert => ListAlertsResponse);

impl From<v1::Recipients> for Recipients {
    fn from(v1::Recipients { to, cc, mentions, chat, keyword }: v1::Recipients) -> Self {
        Self { to, cc, mentions, chat, keyword }
    }
}

impl From<NamedChannel> for v1::NamedChannel {
    fn from(NamedChannel { name, channel }: NamedChannel) -> Self {
        let Recipients { to, cc, mentions, chat, keyword } = channel.recipients;
        let channel = v1::AlertChannel {
            kind: channel.kind.map(v1::ChannelKind::from).unwrap_or_default().into(),
            connection: channel.connection.map(string),
            recipients: Some(v1::Recipients { to, cc, mentions, chat, keyword }),
            workflow: channel.workflow.map(string),
            on: channel.on.into_iter().map(|event| v1::AlertEvent::from(event).into()).collect(),
            window: channel.window.map(|window| window.to_string()),
        };
        Self { name: string(name), channel: Some(channel) }
    }
}

impl From<Alert> for v1::Alert {
    fn from(alert: Alert) -> Self {
        Self {
            id: alert.id,
            channel: string(alert.channel),
            event: alert.event.map(v1::AlertEvent::from).unwrap_or_default().into(),
            raised_at: Some(timestamp(alert.raised_at)),
            title: alert.title,
            reason: alert.reason,
            workflow: alert.workflow.map(string),
            run: alert.run.map(|run| run.0),
            task: alert.task.map(string),
            planned_at: alert.planned_at.map(timestamp),
            unlisted: alert.unlisted,
            state: v1::AlertState::from(alert.state).into(),
            message: alert.message,
            tries: alert.tries,
            error: alert.error,
            ended_at: alert.ended_at.map(timestamp),
            started_run: alert.started_run.map(|run| run.0),
        }
    }
}
