//! Dropping a topic's old events, in small steps. None that a switched-on trigger still needs is dropped.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use iruka_model::command::{Answer, Refusal};
use iruka_model::event::{PageOfEvents, TopicUpdate};
use iruka_model::{Name, Time, TopicId};

use crate::timers::Timer;
use crate::{Effect, Engine, Load, Loaded};

const ROWS_A_BATCH: i64 = 2000;
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Retention {
    /// When each topic that holds events is next looked at. `None` while the store is being asked.
    looks: BTreeMap<TopicId, Option<Time>>,
    /// The topics that have rows to delete.
    sweeping: BTreeSet<TopicId>,
}

impl Retention {
    pub fn is_sweeping(&self) -> bool {
        !self.sweeping.is_empty()
    }
}

impl Engine {
    pub(crate) fn set_topic(
        &mut self,
        workspace: &Name,
        name: &Name,
        update: Option<&TopicUpdate>,
    ) -> Result<Answer, Refusal> {
        let id = match update {
            Some(update) => self.catalog.update_topic(workspace, name, update)?,
            None => self.catalog.delete_topic(workspace, name)?,
        };
        let first = self.catalog.topic(id).first;
        self.changes.events.retain(|(topic, event)| *topic != id || event.sequence >= first);
        self.reconsider_triggers();
        self.reconsider_retention(id);
        Ok(Answer::Topic(self.catalog.topic(id).view(workspace.clone())))
    }

    pub(crate) fn reconsider_retention(&mut self, id: TopicId) {
        self.note_sweeping(id);
        self.plan_expiry(id, self.now);
    }

    fn note_sweeping(&mut self, id: TopicId) {
        let topic = self.catalog.topic(id);
        self.retention.sweeping.extend((topic.swept < topic.first).then_some(id));
    }

    /// The topic is looked at no later than this.
    pub(crate) fn plan_expiry(&mut self, id: TopicId, at: Time) {
        let topic = self.catalog.topic(id);
        match self.retention.looks.get(&id) {
            Some(&Some(planned)) if at < planned => self.timers.clear(planned, Timer::Expire(id)),
            None if topic.first < topic.next => {}
            _ => return,
        }
        self.retention.looks.insert(id, Some(at));
        self.timers.set(at, Timer::Expire(id));
    }

    pub(crate) fn look_for_expired(&mut self, id: TopicId) {
        let topic = self.catalog.topic(id);
        // What a trigger holds back would otherwise be read through at every look.
        let until = self.triggers.oldest_needed(id).unwrap_or(topic.next).max(topic.first);
        let events = PageOfEvents { topic: id, from: topic.first, until };
        self.retention.looks.insert(id, None);
        self.effects.push(Effect::Load(Load::FirstAfter(events, self.now.minus(topic.retention.into()))));
    }

    pub(crate) fn expire(&mut self, events: &PageOfEvents, cut_off: Time, loaded: Loaded) {
        let id = events.topic;
        self.retention.looks.remove(&id);
        let retention = Duration::from(self.catalog.topic(id).retention);
        let pause = self.now + (retention / 4).min(LONGEST_PAUSE);
        let (young, published_at) = match loaded {
            // The retention has been made longer since the question.
            _ if cut_off > self.now.minus(retention) => return self.plan_expiry(id, self.now),
            Loaded::FirstAfter(sequence, published_at) => (sequence, published_at),
            Loaded::Missing => (events.until, cut_off),
            _ => return self.plan_expiry(id, pause),
        };
        let first = self.triggers.oldest_needed(id).map_or(young, |needed| needed.min(young));
        if first > self.catalog.topic(id).first {
            self.catalog.edit_topic(id).first = first;
            self.note_sweeping(id);
        }
        self.plan_expiry(id, if first < young { pause } else { pause.max(published_at + retention) });
    }

    pub(crate) fn sweep(&mut self) {
        let Some(id) = self.retention.sweeping.pop_first() else { return };
        let topic = self.catalog.edit_topic(id);
        let rows = topic.swept..topic.first.min(topic.swept + ROWS_A_BATCH);
        topic.swept = rows.end;
        self.changes.swept_events.push((id, rows));
        self.note_sweeping(id);
    }
}
