//! The life of an attempt, and what its end means for its task.

use std::time::Duration;

use iruka_model::attempt::{Ending, Order, Report};
use iruka_model::run::{AttemptRecord, AttemptState, Reason, RunState, TaskState};
use iruka_model::spec::{OnLost, Policy};
use iruka_model::{AttemptId, TaskIndex, Time, Values, WorkerId, limits};

use crate::Effect;
use crate::progress::Turn;
use crate::timers::Timer;

const LOSSES_FORGIVEN: u32 = 3;
const LONGEST_BACKOFF: Duration = Duration::from_secs(86_400);

impl Turn<'_> {
    pub fn start_attempt(
        &mut self,
        task: TaskIndex,
        id: AttemptId,
        worker: WorkerId,
        lost_after: iruka_model::Duration,
    ) {
        self.set_task(task, TaskState::Running, None);
        let holder = self.fleet.worker(worker);
        let attempt = AttemptRecord {
            id,
            state: AttemptState::Running,
            worker,
            worker_name: holder.name.clone(),
            incarnation: holder.incarnation,
            lost_after,
            exit_code: None,
            message: None,
            log_bytes: 0,
            started_at: self.now,
            ended_at: None,
        };
        self.run.edit(task).push_attempt(attempt);
        self.run.running += 1;
        self.track_attempt(task);
    }

    pub fn track_attempt(&mut self, task: TaskIndex) {
        let run = self.run.record.id;
        self.fleet.occupy(self.run.latest_attempt(task), (run, task), self.now);
        if let Some(deadline) = self.deadline(task) {
            self.timers.set(deadline, Timer::Timeout(run, task));
        }
    }

    fn deadline(&self, task: TaskIndex) -> Option<Time> {
        Some(self.run.latest_attempt(task).started_at + self.run.workflow.policy(task).timeout?)
    }

    pub fn should_be_cancelled(&self, task: TaskIndex) -> bool {
        self.run.record.state == RunState::Stopping || self.deadline(task).is_some_and(|at| at <= self.now)
    }

    /// The attempt stays `running` until its worker answers. An absent worker is told when it returns.
    pub fn cancel(&mut self, task: TaskIndex) {
        let attempt = self.run.latest_attempt(task);
        if let Some(connection) = self.fleet.worker(attempt.worker).connection {
            self.effects.push(Effect::Order(connection, Order::Cancel(attempt.id)));
        }
    }

    /// Ends an attempt of which no report will come.
    pub fn write_off(&mut self, task: TaskIndex, ending: Ending, message: Option<String>) {
        let report = Report {
            id: self.run.latest_attempt(task).id,
            ending,
            exit_code: None,
            message,
            outputs: Values::new(),
            log_bytes: 0,
            ended_ago: Duration::ZERO,
        };
        self.end_attempt(task, report);
    }

    pub fn end_attempt(&mut self, task: TaskIndex, report: Report) {
        if let Some(deadline) = self.deadline(task) {
            self.timers.clear(deadline, Timer::Timeout(self.run.record.id, task));
        }
        self.fleet.vacate(self.run.latest_attempt(task));
        self.run.running -= 1;

        let timeout = self.run.workflow.policy(task).timeout;
        let (state, message) = match report.ending {
            Ending::Succeeded if !self.run.outputs.has_room_for(&report.outputs) => {
                let limit = limits::RUN_OUTPUT_BYTES >> 20;
                (
                    AttemptState::Failed,
                    Some(format!("with these, the run's outputs would pass the limit of {limit} MiB")),
                )
            }
            Ending::Succeeded => (AttemptState::Succeeded, None),
            Ending::Failed => (AttemptState::Failed, report.message),
            Ending::Lost => (AttemptState::Lost, report.message),
            Ending::Cancelled if self.run.record.state == RunState::Stopping => (AttemptState::Stopped, None),
            Ending::Cancelled => {
                (AttemptState::TimedOut, timeout.map(|limit| format!("timed out after {limit}")))
            }
        };
        let attempt = self.run.edit(task).attempts.last_mut().expect("a running task has an attempt");
        let ended_at = self.now.minus(report.ended_ago).max(attempt.started_at);
        attempt.state = state;
        attempt.exit_code = report.exit_code;
        attempt.message = message.map(Into::into);
        attempt.log_bytes = report.log_bytes;
        attempt.ended_at = Some(ended_at);

        if state == AttemptState::Succeeded {
            self.run.outputs.add(&self.run.workflow, task, &report.outputs);
            self.run.edit(task).progress.outputs = report.outputs;
            self.end_task(task, TaskState::Succeeded, None);
        } else {
            self.follow_failure(task, state, ended_at);
        }
        self.settle();
    }

    fn follow_failure(&mut self, task: TaskIndex, state: AttemptState, ended_at: Time) {
        let (policy, progress) = (self.run.workflow.policy(task), self.run.progress(task));
        let forgiven = state == AttemptState::Lost
            && policy.on_lost == OnLost::Retry
            && progress.losses_forgiven < LOSSES_FORGIVEN;
        let has_retries = progress.retries_used < policy.retries;
        let retry_at = ended_at + retry_delay(&policy, progress.retries_used);

        if self.run.record.state == RunState::Stopping && (state != AttemptState::Failed || has_retries) {
            self.end_task(task, TaskState::Stopped, None);
        } else if forgiven {
            self.run.edit(task).progress.losses_forgiven += 1;
            self.make_ready(task);
        } else if has_retries {
            self.run.edit(task).progress.retries_used += 1;
            if retry_at <= self.now {
                self.make_ready(task);
            } else {
                self.set_task(task, TaskState::Waiting, Some(Reason::Retry(retry_at)));
            }
        } else {
            self.fail_task(task, None);
        }
    }
}

fn retry_delay(policy: &Policy<'_>, retries_used: u32) -> Duration {
    let first = Duration::from(policy.retry_delay);
    let longest = first.max(LONGEST_BACKOFF);
    // The factor is bounded so that it stays finite, which keeps no delay at none.
    let factor = policy.retry_backoff.powf(retries_used.into()).min(1e12);
    Duration::try_from_secs_f64(first.as_secs_f64() * factor).map_or(longest, |delay| delay.min(longest))
}
