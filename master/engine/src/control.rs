//! Pausing, resuming and stopping a run. Each goes down through its sub-workflows.

use iruka_model::RunId;
use iruka_model::command::{Control, Refusal};
use iruka_model::run::{Reason, Revival, RunReason, RunState, TaskState};

use crate::commands::Obstacle;
use crate::progress::Turn;
use crate::run::Run;
use crate::{Engine, Load};

impl Engine {
    /// A run that has ended has to be loaded first.
    pub(crate) fn find_run(&self, id: RunId) -> Result<&Run, Obstacle> {
        // Such a run could be started while it is being looked for, and the answer would then be stale.
        if id > self.last_run {
            return Err(Refusal::no_run(id).into());
        }
        self.runs.get(&id).ok_or(Obstacle::Needs(Load::Run(id)))
    }

    pub(crate) fn control(&mut self, id: RunId, control: Control) -> Result<RunId, Obstacle> {
        let state = self.find_run(id)?.record.state;
        let refuse = |why: &str| Err(Refusal::Conflict(format!("cannot {control} run {id}: {why}")).into());
        match (control, state) {
            _ if state.is_final() => return refuse(&format!("it has already ended ({state})")),
            (Control::Stop, RunState::Stopping) => {}
            (Control::Stop, _) => self.turn(id).stop(),
            (_, RunState::Stopping | RunState::Queued) => return refuse(&format!("it is {state}")),
            (Control::Pause, _) => self.turn(id).pause(),
            (Control::Resume, _) => self.turn(id).resume(),
        }
        Ok(id)
    }
}

impl Turn<'_> {
    /// Lets running tasks finish, and starts no more.
    pub fn pause(&mut self) {
        if self.run.record.state != RunState::Running {
            return;
        }
        self.run.set_state(RunState::Pausing);
        for task in self.run.workflow.indexes() {
            match (self.run.state(task), &self.run.progress(task).reason) {
                (_, Some(Reason::Slot(_) | Reason::PoolSlot(_))) => self.start_task(task),
                (TaskState::Running, _) => self.control_children(task, Control::Pause),
                _ => {}
            }
        }
    }

    fn resume(&mut self) {
        if self.run.is_paused() {
            self.run.edit_record().revive(Revival::Resumed, self.now);
        }
        self.run.set_state(RunState::Running);
        for task in self.run.workflow.indexes() {
            match (self.run.state(task), &self.run.progress(task).reason) {
                (_, Some(Reason::Paused | Reason::Turn)) => self.start_task(task),
                (_, Some(Reason::FailedAndPaused)) => {
                    let progress = &mut self.run.edit(task).progress;
                    (progress.retries_used, progress.losses_forgiven) = (0, 0);
                    progress.steering.trying_since = None;
                    self.start_task(task);
                }
                (TaskState::Running, _) => self.control_children(task, Control::Resume),
                _ => {}
            }
        }
    }

    pub fn time_out_run(&mut self) {
        self.stop_because(RunReason::TimedOut);
    }

    /// A run that is stopping already keeps its first reason.
    pub fn stop_because(&mut self, reason: RunReason) {
        if !self.run.is_stopping() {
            self.run.edit_record().reason = Some(reason);
            self.stop();
        }
    }

    pub fn stop(&mut self) {
        self.run.set_state(RunState::Stopping);
        for task in self.run.workflow.indexes() {
            let progress = self.run.progress(task);
            match progress.state {
                TaskState::Running => self.cancel(task),
                state if state.is_final() => {}
                _ if progress.reason == Some(Reason::FailedAndPaused) => {
                    self.end_task(task, TaskState::Failed, None)
                }
                _ => self.end_task(task, TaskState::Stopped, None),
            }
        }
    }
}
