//! Deadlines that someone is to hear of. What is watched is a planned time, so its run may be queued, may have
//! failed or may never have been made, and any run of that time can meet it.

use std::collections::BTreeMap;
use std::time::Duration;

use iruka_model::alert::{AlertEvent, AlertRecord, DeadlineWatch};
use iruka_model::forecast::ForecastRun;
use iruka_model::run::{Mode, RunRecord, RunState, Trigger, local_time};
use iruka_model::schedule::Deadline;
use iruka_model::spec::Workflow;
use iruka_model::{Name, RunId, Time, WorkflowId};

use super::clipped;
use super::runs::culprit;
use crate::catalog::Audience;
use crate::timers::Timer;
use crate::{Effect, Engine};

const FORECAST_EVERY: Duration = Duration::from_secs(300);
/// Between forecasts, however much changes. A new leader waits as long, for its workers to come back.
const FORECAST_PAUSE: Duration = Duration::from_secs(60);
const FORECAST_SOON: Duration = Duration::from_secs(2);
/// A forecast cannot know when an approval or an event will come, so a run that waits for one is given until then.
const LAST_HOUR: Duration = Duration::from_secs(3600);
/// Of the ticks that one outage has cost a schedule.
const TICKS_WATCHED: usize = 100;

type Key = (WorkflowId, Time);

#[derive(Default)]
pub struct Outlook {
    next: Option<Time>,
    last: Option<Time>,
    is_under_way: bool,
}

impl Engine {
    pub(super) fn restore_watches(&mut self, watches: BTreeMap<Key, DeadlineWatch>) {
        watches.iter().for_each(|(key, watch)| self.timers.set(watch.due, Timer::Deadline(key.0, key.1)));
        self.alerts.watches = watches;
        self.plan_forecast(self.now + FORECAST_PAUSE);
    }

    /// The watch that there is, or a new one if anyone would hear of it.
    fn watch_for(&self, key: Key, workflow: &Workflow, zone: &Name) -> Option<DeadlineWatch> {
        let deadline: Deadline = workflow.deadline.as_ref()?.parse().ok()?;
        if let Some(watch) = self.alerts.watches.get(&key) {
            return Some(watch.clone());
        }
        let workspace = self.catalog.head(key.0).workspace;
        let is_heard = |event| !self.catalog.audience(workspace, &workflow.alerts, event).is_empty();
        [AlertEvent::DeadlineMissed, AlertEvent::DeadlineAtRisk].into_iter().any(is_heard).then(|| {
            DeadlineWatch {
                due: deadline.of(key.1, &iruka_model::zone(zone)),
                zone: zone.clone(),
                rules: workflow.alerts.clone(),
                run: None,
                setback: None,
                is_at_risk: false,
            }
        })
    }

    fn keep_watch(&mut self, key: Key, watch: DeadlineWatch) {
        self.timers.set(watch.due, Timer::Deadline(key.0, key.1));
        self.changes.alerts.watches.insert(key, Some(watch.clone()));
        self.alerts.watches.insert(key, watch);
    }

    fn end_watch(&mut self, key: Key) -> Option<DeadlineWatch> {
        let watch = self.alerts.watches.remove(&key)?;
        self.timers.clear(watch.due, Timer::Deadline(key.0, key.1));
        self.changes.alerts.watches.insert(key, None);
        Some(watch)
    }

    /// A run that someone starts for a day gone by has no deadline, since it could never meet it.
    pub(crate) fn watch_deadline_of(&mut self, id: RunId) {
        let run = &self.runs[&id];
        let (record, key) = (&run.record, (run.record.workflow, run.record.planned_at));
        if let Some(watch) = self.watch_for(key, &run.workflow, &record.zone)
            && record.mode == Mode::Normal
            && (record.trigger == Trigger::Schedule || self.now <= watch.due)
            && self.alert_above(run).is_none()
        {
            self.keep_watch(key, DeadlineWatch { run: Some(id), setback: None, ..watch });
            if self.alerts.outlook.next.is_none() {
                self.look_ahead_soon();
            }
        }
    }

    /// For the ticks from `first` to `last`, which get no run.
    pub(crate) fn watch_missed_ticks(&mut self, workflow: WorkflowId, first: Time, last: Time) {
        let (Ok(version), Some(timetable)) =
            (self.catalog.current_of(workflow), self.catalog.timetable(workflow))
        else {
            return;
        };
        if version.definition.deadline.is_none() {
            return;
        }
        let ticks = std::iter::successors(Some(last), |&tick| timetable.last_before(tick));
        let ticks: Vec<_> = ticks.take_while(|&tick| tick >= first).take(TICKS_WATCHED).collect();
        let zone = self.catalog.zone_of(self.catalog.head(workflow).workspace, &version.definition);
        for key in ticks.into_iter().rev().map(|tick| (workflow, tick)) {
            let Some(watch) = self.watch_for(key, &version.definition, &zone) else { return };
            if watch.run.is_none() {
                let why = "its tick was missed in an outage, and gets no run";
                self.endanger(
                    key,
                    DeadlineWatch { setback: Some(why.to_owned()), ..watch },
                    why,
                    &Audience::new(),
                );
            }
        }
    }

    /// Those who were `told` of a failure have its deadline in that alert.
    pub(super) fn hold_end_against_deadline(&mut self, id: RunId, told: &Audience) {
        let run = &self.runs[&id];
        let (record, key) = (&run.record, (run.record.workflow, run.record.planned_at));
        let Some(watch) = self.alerts.watches.get(&key) else { return };
        match record.state {
            _ if !matches!(record.mode, Mode::Normal | Mode::Marked | Mode::Imported) => {}
            RunState::Succeeded if watch.due < self.now => self.miss_deadline(key.0, key.1),
            RunState::Succeeded => _ = self.end_watch(key),
            _ if watch.run != Some(id) => {}
            // Only a schedule owes its planned times. Any other run was called off.
            RunState::Stopped if !self.is_tick(key) => _ = self.end_watch(key),
            state => {
                let why = clipped(format!("run {id} {state}: {}", self.standing(run, culprit(run))));
                self.endanger(key, DeadlineWatch { setback: Some(why.clone()), ..watch.clone() }, &why, told);
            }
        }
    }

    fn is_tick(&self, (workflow, time): Key) -> bool {
        let just_before = time.minus(Duration::from_micros(1));
        self.catalog
            .timetable(workflow)
            .is_some_and(|timetable| timetable.next_after(just_before) == Some(time))
    }

    pub(super) fn deadline_detail(&self, record: &RunRecord) -> Option<(String, String)> {
        self.alerts.watches.get(&(record.workflow, record.planned_at)).map(detail)
    }

    /// It is told once, and not when the deadline has passed already.
    fn endanger(&mut self, key: Key, watch: DeadlineWatch, why: &str, told: &Audience) {
        if !watch.is_at_risk && self.now < watch.due {
            let event = AlertEvent::DeadlineAtRisk;
            let mut news = self.news_of_deadline(key, &watch, event, "may miss its deadline");
            news.alert.reason = clipped(why.to_owned());
            let mut audience = self.catalog.audience(news.workspace, &watch.rules, event);
            audience.retain(|channel, copies| told.get(channel) != Some(copies));
            self.raise(&news, audience);
        }
        self.keep_watch(key, DeadlineWatch { is_at_risk: true, ..watch });
    }

    pub(crate) fn miss_deadline(&mut self, workflow: WorkflowId, planned_at: Time) {
        let key = (workflow, planned_at);
        // One with neither was only foreseen, and its schedule has been changed or switched off since.
        let is_owed = |watch: &DeadlineWatch| watch.run.is_some() || watch.setback.is_some();
        if let Some(watch) = self.end_watch(key).filter(is_owed)
            && !self.catalog.head(workflow).deleted
        {
            let event = AlertEvent::DeadlineMissed;
            let news = self.news_of_deadline(key, &watch, event, "has missed its deadline");
            self.raise(&news, self.catalog.audience(news.workspace, &watch.rules, event));
        }
    }

    fn news_of_deadline(
        &self,
        key: Key,
        watch: &DeadlineWatch,
        event: AlertEvent,
        verdict: &str,
    ) -> AlertRecord {
        let mut news = match watch.run.and_then(|run| self.runs.get(&run)) {
            Some(run) => self.news_of_run(run, culprit(run), event, verdict),
            None => self.news_of_workflow(
                key,
                &watch.zone,
                event,
                verdict,
                watch.setback.clone().unwrap_or_default(),
            ),
        };
        news.alert.run = watch.run;
        news.details.push(detail(watch));
        news
    }

    pub(crate) fn look_ahead_soon(&mut self) {
        let earliest = self.alerts.outlook.last.map(|last| last + FORECAST_PAUSE).unwrap_or_default();
        self.plan_forecast(earliest.max(self.now + FORECAST_SOON));
    }

    /// The forecast is made no later than this.
    fn plan_forecast(&mut self, at: Time) {
        let next = self.alerts.outlook.next;
        if self.catalog.workspaces_with_channels().next().is_some() && next.is_none_or(|next| at < next) {
            next.into_iter().for_each(|next| self.timers.clear(next, Timer::Forecast));
            self.alerts.outlook.next = Some(at);
            self.timers.set(at, Timer::Forecast);
        }
    }

    /// While nobody would hear of a deadline at risk there is no forecast, and no timer.
    pub(crate) fn look_ahead(&mut self) {
        self.alerts.outlook.next = None;
        if !self.is_forecast_wanted() {
            return;
        }
        self.plan_forecast(self.now + FORECAST_EVERY);
        if !std::mem::replace(&mut self.alerts.outlook.is_under_way, true) {
            self.alerts.outlook.last = Some(self.now);
            self.effects.push(Effect::Forecast(self.fleet.view(|_| true)));
        }
    }

    fn is_forecast_wanted(&self) -> bool {
        let is_heard = |workflow, rules| {
            let workspace = self.catalog.head(workflow).workspace;
            !self.catalog.audience(workspace, rules, AlertEvent::DeadlineAtRisk).is_empty()
        };
        let mut ticking = self.catalog.ticking();
        self.alerts.watches.iter().any(|(key, watch)| !watch.is_at_risk && is_heard(key.0, &watch.rules))
            || ticking.any(|(id, workflow)| workflow.deadline.is_some() && is_heard(id, &workflow.alerts))
    }

    /// `late` are the runs that miss their deadlines in the forecast, which may be out of date by now.
    pub(crate) fn hear_of_forecast(&mut self, late: Vec<ForecastRun>) {
        self.alerts.outlook.is_under_way = false;
        for run in late {
            let Some((key, watch)) = self.watch_of_forecast(&run) else { continue };
            let why = match (run.ends_at, &run.problem) {
                (None, _) if self.now + LAST_HOUR < watch.due => continue,
                (Some(end), None) => format!("by the forecast it ends at {}", local_time(end, &watch.zone)),
                (_, problem) => {
                    format!("by the forecast, {}", problem.as_deref().unwrap_or("it does not end"))
                }
            };
            if !watch.is_at_risk {
                self.endanger(key, watch, &why, &Audience::new());
            }
        }
    }

    /// Only a tick is certain enough to be told of before its run exists.
    fn watch_of_forecast(&self, run: &ForecastRun) -> Option<(Key, DeadlineWatch)> {
        let workflow = self.catalog.live(&run.workspace, &run.workflow).ok()?.id;
        let key = (workflow, run.planned_at);
        if let Some(watch) = self.alerts.watches.get(&key) {
            return Some((key, watch.clone()));
        }
        self.catalog.next_tick(workflow).filter(|&next| next <= run.planned_at && self.is_tick(key))?;
        let version = self.catalog.current_of(workflow).ok()?;
        Some((key, self.watch_for(key, &version.definition, &run.timezone)?))
    }
}

fn detail(watch: &DeadlineWatch) -> (String, String) {
    ("Deadline".to_owned(), local_time(watch.due, &watch.zone))
}
