//! Starting a run, and what an operator can do to it afterwards.

use iruka_model::command::{Control, Refusal, Start};
use iruka_model::run::{Reason, RunRecord, RunState, StoredRun, TaskProgress, TaskRecord, TaskState};
use iruka_model::{RunId, Time};

use crate::commands::Obstacle;
use crate::progress::Turn;
use crate::{Engine, Load, params};

impl Engine {
    pub(crate) fn start(&mut self, start: &Start) -> Result<RunId, Obstacle> {
        let (head, version) = self.catalog.current(&start.workspace, &start.workflow)?;
        let workflow = &version.definition;
        let planned_at = match &start.at {
            Some(at) => Time::parse_in(at, workflow.zone()).map_err(Refusal::Invalid)?,
            None => self.now,
        };
        let record = RunRecord {
            id: RunId(self.last_run.0 + 1),
            workspace: head.workspace,
            workflow: head.id,
            version: version.number,
            state: RunState::Queued,
            planned_at,
            started_at: self.now,
            ended_at: None,
            params: params::of_run(workflow, &start.params).map_err(Refusal::Invalid)?,
            start_params: start.params.clone(),
        };
        self.last_run = record.id;
        let tasks = vec![TaskRecord::default(); workflow.tasks.len()];
        self.hold(StoredRun { record, version, tasks }).begin();
        Ok(self.last_run)
    }

    pub(crate) fn control(&mut self, id: RunId, control: Control) -> Result<RunId, Obstacle> {
        // Such a run could be started while it is being looked for, and the answer would then be stale.
        if id > self.last_run {
            return Err(Refusal::no_run(id).into());
        }
        let run = self.runs.get(&id).ok_or(Obstacle::Needs(Load::Run(id)))?;
        let state = run.record.state;
        let refuse = |why: &str| Err(Refusal::Conflict(format!("cannot {control} run {id}: {why}")).into());
        match (control, state) {
            (Control::Retry, RunState::Failed | RunState::Stopped) => {
                if self.catalog.is_deleted(run.record.workflow) {
                    return refuse("its workflow has been deleted");
                }
                self.turn(id).retry();
            }
            (Control::Retry, RunState::Succeeded) => {
                return refuse("it succeeded, so there is nothing to redo");
            }
            (Control::Retry, RunState::Pausing | RunState::Paused) => {
                return refuse("it is paused; resume it");
            }
            (Control::Retry, _) => return refuse(&format!("it is still {state}")),
            (_, _) if state.is_final() => return refuse(&format!("it has already ended ({state})")),
            (Control::Pause | Control::Resume, RunState::Stopping) => return refuse("it is stopping"),
            (Control::Pause, _) => self.turn(id).pause(),
            (Control::Resume, _) => self.turn(id).resume(),
            (Control::Stop, RunState::Stopping) => {}
            (Control::Stop, _) => self.turn(id).stop(),
        }
        Ok(id)
    }
}

impl Turn<'_> {
    fn pause(&mut self) {
        self.hold_back();
        self.settle();
    }

    /// Lets running tasks finish, and starts no more.
    pub fn hold_back(&mut self) {
        if self.run.record.state != RunState::Running {
            return;
        }
        self.run.set_state(RunState::Pausing);
        for task in self.run.in_state(TaskState::Waiting) {
            if let Some(Reason::Slot(_)) = self.run.progress(task).reason {
                self.make_ready(task);
            }
        }
    }

    fn resume(&mut self) {
        self.run.set_state(RunState::Running);
        for task in self.run.in_state(TaskState::Waiting) {
            match self.run.progress(task).reason {
                Some(Reason::Paused) => {}
                Some(Reason::FailedAndPaused) => self.run.edit(task).progress = TaskProgress::default(),
                _ => continue,
            }
            self.make_ready(task);
        }
    }

    fn stop(&mut self) {
        self.stop_tasks();
        self.settle();
    }

    pub fn stop_tasks(&mut self) {
        self.run.set_state(RunState::Stopping);
        // Every task that is left ends here or is running, so none remains to be decided.
        let mut undecided = Vec::new();
        for task in self.run.workflow.indexes() {
            let progress = self.run.progress(task);
            match progress.state {
                TaskState::Running => self.cancel(task),
                state if state.is_final() => {}
                _ if progress.reason == Some(Reason::FailedAndPaused) => {
                    self.mark_ended(task, TaskState::Failed, None, &mut undecided);
                }
                _ => self.mark_ended(task, TaskState::Stopped, None, &mut undecided),
            }
        }
    }

    /// Each task that did not pass starts afresh, with all its retries. Its earlier attempts stay on record.
    fn retry(&mut self) {
        for task in self.run.workflow.indexes() {
            if !self.run.has_passed(task) {
                self.run.edit(task).progress = TaskProgress::default();
            }
        }
        self.run.record.ended_at = None;
        self.run.recount();
        self.begin();
    }
}
