//! How a run moves along its graph: which tasks become ready, and when the run ends.

use std::sync::Arc;

use iruka_model::run::{Reason, RunState, TaskState};
use iruka_model::spec::OnFailure;
use iruka_model::{TaskIndex, Time};

use crate::Effect;
use crate::fleet::Fleet;
use crate::run::Run;
use crate::timers::{Timer, Timers};

/// One run, with all that a change to it can reach.
pub struct Turn<'a> {
    pub run: &'a mut Run,
    pub now: Time,
    pub fleet: &'a mut Fleet,
    pub timers: &'a mut Timers,
    pub effects: &'a mut Vec<Effect>,
}

impl Turn<'_> {
    /// Starts a new or retried run.
    pub fn begin(&mut self) {
        self.run.set_state(RunState::Running);
        let mut decidable = self.run.in_state(TaskState::Pending);
        decidable.retain(|&task| self.run.unended_before[task as usize] == 0);
        self.decide(decidable);
        self.settle();
    }

    /// Puts a run from the store back into the queues, timers and workers that its records imply.
    pub fn restore(&mut self) {
        for task in self.run.workflow.indexes() {
            match self.run.state(task) {
                TaskState::Running => self.track_attempt(task),
                TaskState::Waiting => self.enter_wait(task),
                _ => {}
            }
        }
    }

    /// Ends a task, and decides those that were waiting only for it.
    pub fn end_task(&mut self, task: TaskIndex, state: TaskState, reason: Option<Reason>) {
        let mut decidable = Vec::new();
        self.mark_ended(task, state, reason, &mut decidable);
        self.decide(decidable);
    }

    /// A list rather than recursion, since a failure can cascade down a chain of any length.
    fn decide(&mut self, mut decidable: Vec<TaskIndex>) {
        let workflow = Arc::clone(&self.run.workflow);
        while let Some(task) = decidable.pop() {
            let blocker =
                workflow.graph().predecessors(task).iter().find(|&&before| !self.run.has_passed(before));
            let (state, reason) = match blocker {
                Some(&blocker) => (TaskState::UpstreamFailed, Some(self.blame(blocker))),
                None if !workflow.task(task).is_enabled() => (TaskState::Skipped, Some(Reason::Disabled)),
                None if workflow.task(task).kind.is_none() => (TaskState::Succeeded, None),
                None => {
                    self.make_ready(task);
                    continue;
                }
            };
            self.mark_ended(task, state, reason, &mut decidable);
        }
    }

    fn blame(&self, blocker: TaskIndex) -> Reason {
        match &self.run.progress(blocker).reason {
            Some(cause @ Reason::Upstream(_)) => cause.clone(),
            _ => Reason::Upstream(self.run.workflow.task_name(blocker).clone()),
        }
    }

    /// Adds to `decidable` the successors for which this was the last predecessor to end.
    pub fn mark_ended(
        &mut self,
        task: TaskIndex,
        state: TaskState,
        reason: Option<Reason>,
        decidable: &mut Vec<TaskIndex>,
    ) {
        self.set_task(task, state, reason);
        let run = &mut *self.run;
        run.unended -= 1;
        for &next in run.workflow.graph().successors(task) {
            run.unended_before[next as usize] -= 1;
            if run.unended_before[next as usize] == 0 && run.state(next) == TaskState::Pending {
                decidable.push(next);
            }
        }
    }

    pub fn make_ready(&mut self, task: TaskIndex) {
        let reason = match self.run.record.state {
            RunState::Pausing | RunState::Paused => Reason::Paused,
            _ => Reason::Slot(self.fleet.group_name(self.run.workflow.policy(task).worker_group)),
        };
        self.set_task(task, TaskState::Waiting, Some(reason));
    }

    /// The one way to change a task's state. It keeps the queues and retry timers in step with the reason.
    pub fn set_task(&mut self, task: TaskIndex, state: TaskState, reason: Option<Reason>) {
        self.leave_wait(task);
        let progress = &mut self.run.edit(task).progress;
        progress.state = state;
        progress.reason = reason;
        self.enter_wait(task);
    }

    fn enter_wait(&mut self, task: TaskIndex) {
        match &self.run.progress(task).reason {
            Some(Reason::Slot(group)) => self.fleet.enqueue(group, self.run.ticket(task)),
            Some(Reason::Retry(at)) => self.timers.set(*at, Timer::Retry(self.run.record.id, task)),
            _ => {}
        }
    }

    fn leave_wait(&mut self, task: TaskIndex) {
        match &self.run.progress(task).reason {
            Some(Reason::Slot(group)) => self.fleet.dequeue(group, self.run.ticket(task)),
            Some(Reason::Retry(at)) => self.timers.clear(*at, Timer::Retry(self.run.record.id, task)),
            _ => {}
        }
    }

    /// Applies `on_failure` to a task that will not be tried again by itself.
    pub fn fail_task(&mut self, task: TaskIndex, reason: Option<Reason>) {
        let stopping = self.run.record.state == RunState::Stopping;
        match self.run.workflow.policy(task).on_failure {
            // A task that cannot be handed out would fail again on resuming, so that does not pause.
            OnFailure::Pause if !stopping && reason.is_none() => {
                self.set_task(task, TaskState::Waiting, Some(Reason::FailedAndPaused));
                self.hold_back();
            }
            OnFailure::StopRun if !stopping => {
                self.end_task(task, TaskState::Failed, reason);
                self.stop_tasks();
            }
            _ => self.end_task(task, TaskState::Failed, reason),
        }
    }

    /// Brings the run's state in line with its tasks. Every change to a run ends with this.
    pub fn settle(&mut self) {
        if self.run.unended == 0 {
            self.run.record.ended_at = Some(self.now);
            self.run.set_state(self.outcome());
        } else if self.run.record.state == RunState::Pausing && self.run.running == 0 {
            self.run.set_state(RunState::Paused);
        }
    }

    fn outcome(&self) -> RunState {
        let run = &self.run;
        let stopped_the_run = |task| {
            run.state(task) == TaskState::Failed && run.workflow.policy(task).on_failure == OnFailure::StopRun
        };
        if run.workflow.indexes().all(|task| run.has_passed(task)) {
            RunState::Succeeded
        } else if run.record.state == RunState::Stopping && !run.workflow.indexes().any(stopped_the_run) {
            RunState::Stopped
        } else {
            RunState::Failed
        }
    }
}
