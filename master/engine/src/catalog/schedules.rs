//! Where each schedule stands.

use std::collections::BTreeMap;
use std::sync::Arc;

use iruka_model::command::Refusal;
use iruka_model::schedule::Timetable;
use iruka_model::workspace::{ScheduleState, ScheduleView};
use iruka_model::{Time, WorkflowId};

use super::{Catalog, Entry};

impl Entry {
    fn next_tick(&self) -> Option<Time> {
        let state = self.head.schedule.filter(|state| state.enabled)?;
        self.definition.as_ref().filter(|definition| definition.is_enabled())?;
        self.timetable.as_ref()?.next_after(state.done_until)
    }
}

impl Catalog {
    pub fn timetable(&self, id: WorkflowId) -> Option<&Timetable> {
        self.workflows[&id].timetable.as_ref()
    }

    pub fn next_tick(&self, id: WorkflowId) -> Option<Time> {
        self.head(id).schedule?.next
    }

    /// The workflows that have a tick to come.
    pub fn ticking(&self) -> impl Iterator<Item = (WorkflowId, &iruka_model::ValidWorkflow)> {
        let ticking = self.workflows.iter().filter(|(id, _)| self.next_tick(**id).is_some());
        ticking.filter_map(|(id, entry)| Some((*id, entry.definition.as_deref()?)))
    }

    pub fn take_rescheduled(&mut self) -> BTreeMap<WorkflowId, Option<Time>> {
        std::mem::take(&mut self.rescheduled)
    }

    /// Every tick up to this one has been dealt with.
    pub fn advance_schedule(&mut self, id: WorkflowId, tick: Time) {
        if let Some(state) = &mut self.edit(id).head.schedule {
            state.done_until = tick;
        }
        self.find_next_tick(id);
    }

    fn find_next_tick(&mut self, id: WorkflowId) {
        let next = self.workflows[&id].next_tick();
        if self.next_tick(id) != next
            && let Some(state) = &mut self.edit(id).head.schedule
        {
            state.next = next;
        }
    }

    /// Call it before changing a workflow's schedule, so that its present timer is known.
    pub(super) fn note_rescheduling(&mut self, id: WorkflowId) {
        let armed = self.next_tick(id);
        self.rescheduled.entry(id).or_insert(armed);
    }

    pub(super) fn compile_schedule(&mut self, id: WorkflowId) {
        self.note_rescheduling(id);
        let Entry { head, definition, .. } = &self.workflows[&id];
        let timetable = definition.as_ref().and_then(|definition| {
            let schedule = definition.schedule.as_ref()?;
            let calendar = schedule
                .calendar
                .as_ref()
                .map(|name| self.calendar(head.workspace, name))
                .transpose()
                .ok()?;
            Timetable::new(
                schedule,
                &iruka_model::zone(&self.zone_of(head.workspace, definition)),
                calendar.map(Arc::clone),
            )
            .ok()
        });
        self.workflows.get_mut(&id).expect("just read").timetable = timetable;
        self.find_next_tick(id);
    }

    /// Nothing runs until the next tick: only an outage leaves ticks to make up.
    pub(super) fn restart_schedule(&mut self, id: WorkflowId, now: Time) {
        self.note_rescheduling(id);
        if let Some(state) = &mut self.edit(id).head.schedule {
            *state = ScheduleState { since: now, done_until: state.done_until.max(now), ..*state };
        }
        self.compile_schedule(id);
    }

    pub(super) fn restart_schedules(
        &mut self,
        workspace: &str,
        now: Time,
        is_affected: impl Fn(&Entry) -> bool,
    ) {
        let scheduled =
            self.live_in(workspace).filter(|entry| entry.head.schedule.is_some() && is_affected(entry));
        for id in scheduled.map(|entry| entry.head.id).collect::<Vec<_>>() {
            self.restart_schedule(id, now);
        }
    }

    pub fn switch_schedules(
        &mut self,
        workspace: &str,
        workflow: Option<&str>,
        enabled: bool,
        now: Time,
    ) -> Result<Vec<ScheduleView>, Refusal> {
        self.workspace(workspace)?;
        let ids = match workflow.map(|name| self.live(workspace, name)).transpose()? {
            Some(head) if head.schedule.is_none() => {
                return Err(Refusal::Conflict(format!("workflow `{}` has no schedule", head.name)));
            }
            Some(head) => vec![head.id],
            None => self
                .live_in(workspace)
                .filter(|entry| entry.head.schedule.is_some())
                .map(|entry| entry.head.id)
                .collect(),
        };
        let mut switch = |id| {
            if self.head(id).schedule?.enabled != enabled {
                self.edit(id).head.schedule.as_mut()?.enabled = enabled;
                self.restart_schedule(id, now);
            }
            let Entry { head, definition, .. } = &self.workflows[&id];
            Some(ScheduleView::new(
                head.name.clone(),
                definition.as_ref()?.schedule.as_ref()?,
                enabled,
                head.schedule?.next,
            ))
        };
        Ok(ids.into_iter().filter_map(&mut switch).collect())
    }
}
