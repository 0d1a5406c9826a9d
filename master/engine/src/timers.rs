use std::collections::BTreeSet;

use iruka_model::{RunId, TaskIndex, Time, TopicId, WorkerId, WorkflowId};

/// None is stored: each follows from a stored record, and is set again when that is loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Timer {
    /// A retry delay, a delay, a sleep or the wait between two tries is over.
    Wake(RunId, TaskIndex),
    Timeout(RunId, TaskIndex),
    RunTimeout(RunId),
    Tick(WorkflowId),
    Expire(TopicId),
    Absence(WorkerId),
    /// A `warn_after` has passed.
    SlowRun(RunId),
    SlowTask(RunId, TaskIndex),
    /// Of this planned time.
    Deadline(WorkflowId, Time),
    Forecast,
    Departure(WorkerId),
    /// A queue of alerts may send again.
    Rested(crate::QueueId),
}

#[derive(Default)]
pub struct Timers(BTreeSet<(Time, Timer)>);

impl Timers {
    pub fn set(&mut self, at: Time, timer: Timer) {
        self.0.insert((at, timer));
    }

    pub fn clear(&mut self, at: Time, timer: Timer) {
        self.0.remove(&(at, timer));
    }

    pub fn next(&self) -> Option<Time> {
        self.0.first().map(|&(at, _)| at)
    }

    pub fn pop_due(&mut self, now: Time) -> Option<Timer> {
        self.next().filter(|&at| at <= now)?;
        self.0.pop_first().map(|(_, timer)| timer)
    }
}
