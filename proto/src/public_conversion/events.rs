use iruka_model::event::{
    Event, Passed, PassedEvent, Published, Topic, TopicEvent, TriggerState, TriggerView,
};

use super::{string, strings, timestamp};
use crate::v1;

same_variants!(TriggerState: Listening, Connecting, Off, Suspended, Blocked);
same_variants!(Passed: Filtered, BadCondition, NotText, TooLarge, Lost, Rerun);
lists!(Topic => Topics, TriggerView => Triggers, PassedEvent => PassedEvents);
pages!(TopicEvent => ListEventsResponse);

impl From<Topic> for v1::Topic {
    fn from(topic: Topic) -> Self {
        Self {
            workspace: string(topic.workspace),
            name: string(topic.name),
            retention: topic.retention,
            share: strings(&topic.share),
            share_read_only: strings(&topic.share_read_only),
            events: topic.events,
            last_sequence: topic.last_sequence,
        }
    }
}

impl From<Published> for v1::Published {
    fn from(Published { sequence, published_at }: Published) -> Self {
        Self { sequence, published_at: Some(timestamp(published_at)) }
    }
}

impl From<TopicEvent> for v1::TopicEvent {
    fn from(TopicEvent { sequence, published_at, data, sent_by, hops, rerun: _ }: TopicEvent) -> Self {
        Self {
            sequence,
            published_at: Some(timestamp(published_at)),
            data: data.to_string(),
            sent_by: sent_by.map(|run| run.0),
            hops,
        }
    }
}

impl From<Event> for v1::Event {
    fn from(Event { source, partition, sequence, published_at, data, sent_by, id, hops }: Event) -> Self {
        Self {
            source: source.map(string),
            partition,
            sequence,
            published_at: Some(timestamp(published_at)),
            data: data.to_string(),
            sent_by: sent_by.map(|run| run.0),
            id,
            hops,
        }
    }
}

impl From<TriggerView> for v1::EventTrigger {
    fn from(trigger: TriggerView) -> Self {
        let TriggerView { workflow, source, state, reason, lag, active, started, filtered, unfit } = trigger;
        let state = v1::TriggerState::from(state).into();
        Self { workflow: string(workflow), source, state, reason, lag, active, started, filtered, unfit }
    }
}

impl From<PassedEvent> for v1::PassedEvent {
    fn from(PassedEvent { at, kind, partition, sequence, reason, preview }: PassedEvent) -> Self {
        let kind = v1::Passed::from(kind).into();
        Self { at: Some(timestamp(at)), kind, partition, sequence, reason, preview }
    }
}
