//! A worker that holds attempts and is not connected.
//!
//! Its keeper kills its tasks `lost_after` past its last renewal. This leader answers no more heartbeats, so
//! only the registry can renew. Once the worker is barred there too, `lost_after` and a margin later its tasks
//! are certainly dead, and may be started elsewhere.

use iruka_model::attempt::Ending;
use iruka_model::run::RunState;
use iruka_model::{Duration, WorkerId};

use crate::timers::Timer;
use crate::{Bar, Effect, Engine};

/// A barred worker depends on the leader alone, so one that is only reconnecting is spared that.
fn grace(lost_after: Duration) -> Duration {
    Duration::from_millis(lost_after.millis() / 12)
}

/// The margin covers the kill itself, clocks that run at different rates, and a keep-alive granted by an etcd
/// member that has yet to learn that it was deposed.
fn bar_period(lost_after: Duration) -> Duration {
    Duration::from_millis(lost_after.millis() + lost_after.millis() / 20 + 2000)
}

impl Engine {
    pub(crate) fn await_return(&mut self, worker: WorkerId) {
        if self.fleet.get(worker).is_some() {
            self.look_again(worker, grace(self.settings.lost_after));
        }
    }

    pub(crate) fn end_absence(&mut self, worker: WorkerId) {
        if let Some(absence) = self.fleet.absence(worker) {
            self.timers.clear(absence.next_look, Timer::Absence(worker));
        }
    }

    fn look_again(&mut self, worker: WorkerId, after: Duration) {
        if let Some(absence) = self.fleet.absence(worker) {
            absence.next_look = self.now + after;
            self.timers.set(absence.next_look, Timer::Absence(worker));
        }
    }

    pub(crate) fn note_absence(&mut self, worker: WorkerId) {
        let attempts = self.fleet.attempts_of(worker);
        let promised =
            attempts.iter().map(|(_, (run, task))| self.runs[run].latest_attempt(*task).lost_after);
        let period = bar_period(promised.max().unwrap_or_default());
        let absent_since = self.fleet.worker(worker).since;
        let absence = self.fleet.absence(worker).expect("the timer is cleared when the worker returns");
        if std::mem::replace(&mut absence.is_being_barred, true) {
            // The bar is overdue, so the registry is away. Nothing may be started again, but a stop has to end.
            self.lose_attempts(worker, |state| state == RunState::Stopping);
            self.look_again(worker, period);
        } else {
            self.effects.push(Effect::Bar(Bar { worker, absent_since, period }));
            self.look_again(worker, Duration::from_millis(period.millis() * 2));
        }
    }

    pub(crate) fn give_up_on(&mut self, bar: Bar) {
        let is_same_absence =
            |worker: &crate::fleet::Worker| worker.connection.is_none() && worker.since == bar.absent_since;
        if self.fleet.get(bar.worker).is_some_and(is_same_absence) {
            self.end_absence(bar.worker);
            self.alert_of_lost_worker(bar.worker);
            self.lose_attempts(bar.worker, |_| true);
        }
    }

    fn lose_attempts(&mut self, worker: WorkerId, of_runs: impl Fn(RunState) -> bool) {
        let message = format!("worker `{}` was not heard from again", self.fleet.worker(worker).name);
        for (_, (run, task)) in self.fleet.attempts_of(worker) {
            if of_runs(self.runs[&run].record.state) {
                self.turn(run).write_off(task, Ending::Lost, Some(message.clone()));
            }
        }
    }
}
