//! Lost workers. One that holds attempts is lost when they are, and an idle one after `lost_after`.

use std::collections::{BTreeMap, BTreeSet};

use iruka_model::alert::AlertEvent;
use iruka_model::cluster::WorkerState;
use iruka_model::{Name, Time, WorkerId, WorkspaceId};

use super::news;
use crate::timers::Timer;
use crate::{ConnectionId, Engine};

/// A worker that has gone without being asked to.
pub struct Departure {
    name: Name,
    groups: Vec<Name>,
    lost_at: Time,
}

impl Engine {
    /// Call it while the worker still counts as connected.
    pub(crate) fn note_departure(&mut self, connection: ConnectionId) {
        if self.fleet.on(connection).is_none() || self.catalog.workspaces_with_channels().next().is_none() {
            return;
        }
        for worker in self.fleet.view(|worker| worker.connection == Some(connection)) {
            if !matches!(worker.state, WorkerState::Draining | WorkerState::Drained) {
                let lost_at = self.now + self.settings.lost_after;
                self.timers.set(lost_at, Timer::Departure(worker.id));
                let departure = Departure { name: worker.name, groups: worker.groups, lost_at };
                self.alerts.departures.insert(worker.id, departure);
            }
        }
    }

    pub(crate) fn end_departure(&mut self, worker: WorkerId) -> Option<Departure> {
        let departure = self.alerts.departures.remove(&worker)?;
        self.timers.clear(departure.lost_at, Timer::Departure(worker));
        Some(departure)
    }

    pub(crate) fn lose_idle_worker(&mut self, worker: WorkerId) {
        if self.fleet.get(worker).is_none() {
            return self.alert_of_lost_worker(worker);
        }
        // A stop may yet take its last attempt from it before it is given up on.
        if let Some(departure) = self.alerts.departures.get_mut(&worker) {
            departure.lost_at = self.now + self.settings.lost_after;
            self.timers.set(departure.lost_at, Timer::Departure(worker));
        }
    }

    /// Call it before its attempts are written off. A workspace hears once, and a workflow for each of its runs.
    pub(crate) fn alert_of_lost_worker(&mut self, worker: WorkerId) {
        let (event, departure) = (AlertEvent::WorkerLost, self.end_departure(worker));
        let held = self.fleet.get(worker);
        let Some(name) = held.map(|held| &held.name).or(departure.as_ref().map(|gone| &gone.name)).cloned()
        else {
            return;
        };
        let attempts: Vec<_> = held.iter().flat_map(|held| held.attempts.values().copied()).collect();
        let groups = departure.map(|gone| gone.groups).unwrap_or_default();

        let mut losses = BTreeMap::<WorkspaceId, usize>::new();
        attempts.iter().for_each(|(run, _)| *losses.entry(self.runs[run].record.workspace).or_default() += 1);
        for workspace in self.catalog.workspaces_with_channels().collect::<Vec<_>>() {
            let settings = self.catalog.settings(workspace);
            let own = groups.iter().map(|group| &**group).filter(|group| settings.check_group(group).is_ok());
            let own = own.collect::<Vec<_>>().join(", ");
            let loss = match losses.get(&workspace) {
                None if own.is_empty() => continue,
                None => "no task".to_owned(),
                Some(1) => "1 task".to_owned(),
                Some(count) => format!("{count} tasks"),
            };
            let reason = format!("it was not heard from again, and was running {loss} of this workspace");
            let mut news = news(workspace, Some(event), format!("Worker {name} is lost"), reason);
            news.details.extend((!own.is_empty()).then(|| ("Worker groups".to_owned(), own)));
            self.raise(&news, self.catalog.audience(workspace, &[], event));
        }

        let mut seen = BTreeSet::new();
        for (id, task) in attempts.into_iter().filter(|(run, _)| seen.insert(*run)) {
            let run = &self.runs[&id];
            let mut audience = self.audience_of(run, event);
            for (channel, copies) in self.catalog.audience(run.record.workspace, &[], event) {
                audience.retain(|other, others| (other, &*others) != (&channel, &copies));
            }
            if !audience.is_empty() {
                let mut news = self.news_of_run(run, Some(task), event, &format!("has lost worker {name}"));
                news.alert.reason = format!("it was running task `{}`", run.workflow.task_name(task));
                self.raise(&news, audience);
            }
        }
    }
}
