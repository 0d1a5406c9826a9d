//! Starting a task of any kind, and what follows when it fails.

use std::sync::Arc;
use std::time::Duration;

use iruka_model::run::{Mode, Reason, TaskState};
use iruka_model::spec::{OnFailure, Policy, TaskKind};
use iruka_model::{TaskIndex, Time, Values, limits};

use crate::agenda::Todo;
use crate::progress::Turn;
use crate::timers::Timer;

const LONGEST_BACKOFF: Duration = Duration::from_secs(86_400);

impl Turn<'_> {
    pub fn start_after_delay(&mut self, task: TaskIndex) {
        match self.run.workflow.policy(task).delay.filter(|_| self.run.record.mode != Mode::Dry) {
            Some(delay) => self.set_task(task, TaskState::Waiting, Some(Reason::Delay(self.now + delay))),
            None => self.start_task(task),
        }
    }

    pub fn wake(&mut self, task: TaskIndex) {
        match self.run.progress(task).reason {
            Some(Reason::Sleep(_)) => self.end_task(task, TaskState::Succeeded, None),
            _ => self.start_task(task),
        }
    }

    pub fn start_task(&mut self, task: TaskIndex) {
        if let Err(why) = self.try_to_start(task) {
            self.fail_task(task, Some(Reason::Unfit(why.into())));
        }
    }

    fn try_to_start(&mut self, task: TaskIndex) -> Result<(), String> {
        let workflow = Arc::clone(&self.run.workflow);
        let (policy, is_dry) = (workflow.policy(task), self.run.record.mode == Mode::Dry);
        let chose = |branch: usize| Some(Reason::Chose(branch as u32));
        if is_dry || !workflow.task(task).needs_worker() {
            self.run.edit(task).progress.started_at = Some(self.now);
        }
        match &workflow.task(task).kind {
            None => self.end_task(task, TaskState::Succeeded, None),
            Some(_) if self.run.is_paused() => self.set_task(task, TaskState::Waiting, Some(Reason::Paused)),
            Some(TaskKind::Switch(switch)) => {
                self.end_task(task, TaskState::Succeeded, chose(self.switch(task, switch)?))
            }
            Some(TaskKind::Condition(condition)) => {
                self.end_task(task, TaskState::Succeeded, chose(usize::from(!self.check(&condition.when))));
            }
            Some(TaskKind::Depends(_)) => {
                self.start_waiting(task, TaskState::Waiting, Some(Reason::Awaiting(None)))
            }
            Some(TaskKind::Workflow(_) | TaskKind::Foreach(_)) => {
                self.line_up_children(task)?;
                self.start_waiting(task, TaskState::Running, None);
            }
            Some(TaskKind::Step(_)) => self.set_task(task, TaskState::Waiting, Some(Reason::Turn)),
            Some(TaskKind::Unsupported(unsupported)) => return Err(unsupported.reason.clone()),
            Some(_) if is_dry => self.end_task(task, TaskState::Succeeded, Some(Reason::DryRun)),
            Some(TaskKind::Sleep(length)) => {
                self.start_waiting(task, TaskState::Waiting, Some(Reason::Sleep(self.now + *length)))
            }
            Some(TaskKind::Approval(question)) => {
                let question = self.scope(task).render(question)?;
                self.start_waiting(task, TaskState::Waiting, Some(Reason::Approval(question.into())));
            }
            Some(TaskKind::Publish(publish)) if publish.connection().is_none() => {
                self.start_waiting(task, TaskState::Running, None)
            }
            Some(_) => {
                self.catalog.settings(self.run.record.workspace).check_group(policy.worker_group)?;
                let group = self.fleet.group_name(policy.worker_group);
                let reason = match policy.pool {
                    // Only current versions keep a pool from being deleted, and this run may be on an older one.
                    Some(pool)
                        if self.fleet.pools.get(&(self.run.record.workspace, pool.clone())).is_none() =>
                    {
                        return Err(format!(
                            "pool `{pool}` has been deleted; `iruka pool create` makes it again"
                        ));
                    }
                    Some(pool) => Reason::PoolSlot(Box::new((group, pool.clone()))),
                    None => Reason::Slot(group),
                };
                self.set_task(task, TaskState::Waiting, Some(reason));
            }
        }
        Ok(())
    }

    /// For the kinds that take time, but no attempts.
    fn start_waiting(&mut self, task: TaskIndex, state: TaskState, reason: Option<Reason>) {
        let id = self.run.record.id;
        self.set_task(task, state, reason);
        self.set_task_warning(task);
        if let Some(timeout) = self.run.workflow.policy(task).timeout {
            self.run.edit(task).progress.steering.deadline = Some(self.now + timeout);
            self.timers.set(self.now + timeout, Timer::Timeout(id, task));
        }
        self.agenda.push(Todo::Advance(id, task));
    }

    pub fn time_out(&mut self, task: TaskIndex) {
        match (self.run.state(task), &self.run.progress(task).reason) {
            (TaskState::Running, _) => self.cancel(task),
            (_, Some(Reason::Awaiting(awaited))) => {
                self.retry_or_fail(task, self.now, Some(Reason::TimedOut(awaited.clone())))
            }
            _ => self.retry_or_fail(task, self.now, Some(Reason::TimedOut(None))),
        }
    }

    /// Asks whatever a running task is waiting for to end.
    pub fn cancel(&mut self, task: TaskIndex) {
        if self.run.workflow.task(task).needs_worker() {
            self.cancel_attempt(task);
        } else {
            self.control_children(task, iruka_model::command::Control::Stop);
        }
    }

    /// An error is why the task cannot succeed after all.
    pub fn check_room_for(&self, outputs: &Values) -> Result<(), String> {
        if self.run.outputs.borrow().has_room_for(outputs) {
            return Ok(());
        }
        Err(format!(
            "with these, the run's outputs would pass the limit of {} MiB",
            limits::RUN_OUTPUT_BYTES >> 20
        ))
    }

    pub fn succeed(&mut self, task: TaskIndex, mut outputs: Values) {
        if let Some(passed) = &self.run.workflow.task(task).passes_on {
            let take = |(name, unset): (&String, &String)| {
                (name.clone(), outputs.remove(name).unwrap_or_else(|| unset.clone()))
            };
            outputs = passed.iter().map(take).collect();
        }
        self.run.outputs.get_mut().add(&self.run.workflow, task, &outputs);
        self.run.edit(task).progress.outputs = outputs;
        self.end_task(task, TaskState::Succeeded, None);
    }

    pub fn retry_or_fail(&mut self, task: TaskIndex, failed_at: Time, reason: Option<Reason>) {
        let (policy, used) = (self.run.workflow.policy(task), self.run.progress(task).retries_used);
        let retry_at = failed_at + retry_delay(&policy, used);
        if used >= policy.retries {
            self.fail_task(task, reason);
        } else if self.run.is_stopping() {
            self.end_task(task, TaskState::Stopped, None);
        } else {
            self.run.edit(task).progress.retries_used += 1;
            self.set_task(task, TaskState::Waiting, Some(Reason::Retry(retry_at)));
            if retry_at <= self.now {
                self.start_task(task);
            }
        }
    }

    /// Applies `on_failure` to a task that will not be tried again by itself.
    pub fn fail_task(&mut self, task: TaskIndex, reason: Option<Reason>) {
        let on_failure = self.run.workflow.policy(task).on_failure;
        // A task that cannot be started would fail again on resuming, so that does not pause.
        if on_failure == OnFailure::Pause
            && !self.run.is_stopping()
            && !matches!(reason, Some(Reason::Unfit(_)))
        {
            self.set_task(task, TaskState::Waiting, Some(Reason::FailedAndPaused));
            self.agenda.push(Todo::TellOfPause(self.run.record.id, task));
            self.pause();
        } else {
            self.end_task(task, TaskState::Failed, reason);
            self.run.stops_for_failure |= on_failure == OnFailure::StopRun;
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
