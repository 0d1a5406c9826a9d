//! A task that repeats until a condition holds.

use iruka_model::run::{AttemptState, Reason, TaskState};
use iruka_model::{TaskIndex, Time, Values, limits};

use crate::progress::Turn;

impl Turn<'_> {
    /// Comes before each attempt.
    pub fn begin_try(&mut self, task: TaskIndex) {
        if self.run.workflow.task(task).until.is_some() {
            self.run.edit(task).progress.steering.trying_since.get_or_insert(self.now);
            if self.run.tasks[task as usize].attempts.len() >= limits::TRIES_KEPT {
                self.run.drop_earliest_attempt(task);
            }
        }
    }

    /// Why the outputs of an attempt that succeeded do not meet the task's `until`. What cannot be evaluated,
    /// such as an output that is missing, may well be with the outputs of a later try.
    pub fn shortfall(&self, task: TaskIndex, outputs: &Values) -> Option<String> {
        let condition =
            self.run.workflow.task(task).until.as_ref()?.condition().filter(|_| !self.untils_hold)?;
        match self.scope(task).with_own_outputs(outputs).holds(condition) {
            Ok(true) => None,
            Ok(false) => Some(format!("`{:.200}` is false", condition.trim())),
            Err(why) => Some(why),
        }
    }

    /// Whether the task's latest attempt, which has ended, only says "not yet".
    pub fn is_too_early(&self, task: TaskIndex) -> bool {
        let Some(until) = &self.run.workflow.task(task).until else { return false };
        let attempt = self.run.latest_attempt(task);
        match attempt.state {
            AttemptState::Succeeded => attempt.message.is_some(),
            _ => until.condition().is_none(),
        }
    }

    /// No try is put off past the timeout, so that whatever has come by then counts.
    pub fn try_later(&mut self, task: TaskIndex, ended_at: Time) {
        let until =
            self.run.workflow.task(task).until.as_ref().expect("only a task with `until` is too early");
        let since = self.run.progress(task).steering.trying_since;
        let last = since.zip(until.timeout()).map(|(since, timeout)| since + timeout);
        let next = ended_at + until.every();
        if self.run.is_stopping() {
            self.end_task(task, TaskState::Stopped, None);
        } else if last.is_some_and(|last| last <= ended_at) {
            self.fail_task(task, Some(Reason::Unmet));
        } else {
            let progress = &mut self.run.edit(task).progress;
            (progress.retries_used, progress.losses_forgiven) = (0, 0);
            self.set_task(
                task,
                TaskState::Waiting,
                Some(Reason::Until(last.map_or(next, |last| last.min(next)))),
            );
        }
    }
}
