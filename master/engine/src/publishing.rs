//! Publishing to a built-in topic. A task's event is in the commit that ends the task, so there is exactly one.

use std::sync::Arc;

use iruka_model::command::Refusal;
use iruka_model::event::{Body, Published, Reach, TopicEvent};
use iruka_model::run::{Reason, TaskState, Trigger};
use iruka_model::spec::TaskKind;
use iruka_model::{Name, RunId, TaskIndex, TopicId, limits};

use crate::Engine;
use crate::agenda::Todo;
use crate::run::Run;
use crate::scope::Scope;

impl Engine {
    pub(crate) fn publish(
        &mut self,
        workspace: &str,
        name: &str,
        data: &str,
        through: Option<&[Name]>,
    ) -> Result<Published, Refusal> {
        let topic = self.catalog.live_topic(workspace, name)?;
        let reach = through
            .map_or(Some(Reach::Use), |others| others.iter().filter_map(|other| topic.reach(other)).max());
        match reach {
            None => Err(Refusal::no_topic(workspace, name)),
            Some(Reach::Read) => {
                Err(Refusal::Forbidden(format!("topic `{workspace}/{name}` is shared only to be read")))
            }
            Some(Reach::Use) => {
                Ok(self.append(topic.id, Body::text(data.as_bytes()).map_err(Refusal::Invalid)?, None, 0))
            }
        }
    }

    pub(crate) fn advance_publication(&mut self, id: RunId, task: TaskIndex) {
        let run = &self.runs[&id];
        if run.state(task) != TaskState::Running || run.workflow.task(task).needs_worker() {
            return;
        }
        if run.is_stopping() {
            return self.turn(id).end_task(task, TaskState::Stopped, None);
        }
        if !self.agenda.may_start(Todo::Advance(id, task)) {
            return;
        }
        match self.event_of(run, task) {
            Ok((topic, data, hops)) => {
                self.agenda.weigh(data.len());
                self.append(topic, data, Some(id), hops);
                self.turn(id).end_task(task, TaskState::Succeeded, None);
            }
            Err(why) => self.turn(id).fail_task(task, Some(Reason::Unfit(why.into()))),
        }
    }

    fn event_of(&self, run: &Run, task: TaskIndex) -> Result<(TopicId, Arc<str>, u32), String> {
        let Some(TaskKind::Publish(publish)) = run.kind(task) else { unreachable!("a `publish` task") };
        let topic = self.catalog.reach_topic(&run.workspace, &publish.channel()?.name, Reach::Use);
        let topic = topic.map_err(|refusal| refusal.to_string())?.id;
        let data = publish
            .data
            .render(|template| Scope::of_task(&self.catalog, self.now, run, task).render(template))?;
        let caller = |run: &&Run| {
            if let Trigger::Parent(parent) = &run.record.trigger { self.runs.get(&parent.run) } else { None }
        };
        let cause = std::iter::successors(Some(run), caller).find_map(|run| run.record.event.as_ref());
        match cause.map_or(0, |event| event.hops + 1) {
            limits::HOPS.. => Err(format!(
                "{} events in a row have each led to the next, so workflows seem to trigger each other in a circle",
                limits::HOPS
            )),
            hops => Ok((topic, Body::text(data.as_bytes())?, hops)),
        }
    }

    fn append(&mut self, id: TopicId, data: Arc<str>, sent_by: Option<RunId>, hops: u32) -> Published {
        let topic = self.catalog.edit_topic(id);
        let event = TopicEvent { sequence: topic.next, published_at: self.now, data, sent_by, hops };
        topic.next += 1;
        let published = Published { sequence: event.sequence, published_at: self.now };
        self.offer(id, &event);
        self.changes.events.push((id, event));
        self.plan_expiry(id, self.now + self.catalog.topic(id).retention);
        published
    }
}
