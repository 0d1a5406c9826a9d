//! One run in memory: its records, counts derived from them, and what has changed since the last batch.

use std::collections::BTreeMap;
use std::mem;
use std::sync::Arc;

use iruka_model::changes::{AttemptChange, Changes, TaskChange};
use iruka_model::run::{
    AttemptRecord, RunRecord, RunState, RunView, StoredRun, TaskProgress, TaskRecord, TaskState, TaskView,
};
use iruka_model::spec::OnFailure;
use iruka_model::{Name, TaskIndex, ValidWorkflow};

use crate::fleet::Fleet;
use crate::groups::Ticket;
use crate::outputs::Outputs;

pub struct Run {
    pub record: RunRecord,
    pub workspace: Name,
    pub workflow: Arc<ValidWorkflow>,
    pub tasks: Vec<TaskRecord>,
    /// For each task, how many of its predecessors have not ended.
    pub unended_before: Vec<u32>,
    pub unended: u32,
    pub running: u32,
    pub outputs: Outputs,
    pub touched: bool,
    record_changed: bool,
    /// Each changed task, with the index of its first attempt that may have changed.
    changed: BTreeMap<TaskIndex, usize>,
}

impl Run {
    pub fn new(stored: StoredRun, workspace: Name) -> Self {
        let workflow = stored.version.definition;
        let mut run = Self {
            record: stored.record,
            workspace,
            outputs: Outputs::new(&workflow, &stored.tasks),
            workflow,
            tasks: stored.tasks,
            unended_before: Vec::new(),
            unended: 0,
            running: 0,
            touched: false,
            record_changed: false,
            changed: BTreeMap::new(),
        };
        run.recount();
        run
    }

    pub fn recount(&mut self) {
        let unended = |task: TaskIndex| !self.state(task).is_final();
        let unended_before = |task| {
            self.workflow.graph().predecessors(task).iter().filter(|&&before| unended(before)).count() as u32
        };
        let counts = self.workflow.indexes().map(unended_before).collect();
        self.unended = self.workflow.indexes().filter(|&task| unended(task)).count() as u32;
        self.running = self.in_state(TaskState::Running).len() as u32;
        self.unended_before = counts;
    }

    pub fn progress(&self, task: TaskIndex) -> &TaskProgress {
        &self.tasks[task as usize].progress
    }

    pub fn state(&self, task: TaskIndex) -> TaskState {
        self.progress(task).state
    }

    pub fn in_state(&self, state: TaskState) -> Vec<TaskIndex> {
        self.workflow.indexes().filter(|&task| self.state(task) == state).collect()
    }

    pub fn latest_attempt(&self, task: TaskIndex) -> &AttemptRecord {
        self.tasks[task as usize].attempts.last().expect("a running task has an attempt")
    }

    /// Whether the task has ended in a way that lets its successors run, and the run succeed.
    pub fn has_passed(&self, task: TaskIndex) -> bool {
        match self.state(task) {
            TaskState::Succeeded | TaskState::Skipped => true,
            TaskState::Failed => self.workflow.policy(task).on_failure == OnFailure::Ignore,
            _ => false,
        }
    }

    pub fn ticket(&self, task: TaskIndex) -> Ticket {
        Ticket {
            run_priority: self.workflow.priority.unwrap_or_default(),
            run: self.record.id,
            task_priority: self.workflow.policy(task).priority,
            task,
        }
    }

    /// The one way to change a task, so that no change misses its commit.
    pub fn edit(&mut self, task: TaskIndex) -> &mut TaskRecord {
        let record = &mut self.tasks[task as usize];
        let ended = record.attempts.partition_point(|attempt| attempt.state.is_final());
        self.changed.entry(task).or_insert(ended);
        record
    }

    pub fn set_state(&mut self, state: RunState) {
        self.record.state = state;
        self.record_changed = true;
    }

    pub fn has_changed(&self) -> bool {
        self.record_changed || !self.changed.is_empty()
    }

    pub fn whole_view(&self, fleet: &Fleet) -> RunView {
        self.view(self.workflow.indexes(), fleet)
    }

    pub fn changes_view(&self, fleet: &Fleet) -> RunView {
        self.view(self.changed.keys().copied(), fleet)
    }

    fn view(&self, tasks: impl Iterator<Item = TaskIndex>, fleet: &Fleet) -> RunView {
        let tasks = tasks.map(|task| {
            TaskView::new(self.workflow.task_name(task).clone(), &self.tasks[task as usize], fleet)
        });
        RunView::new(&self.record, self.workspace.clone(), self.workflow.name.clone(), tasks.collect())
    }

    /// Writes each changed row once, as it is now, however often it changed.
    pub fn flush(&mut self, changes: &mut Changes) {
        self.touched = false;
        if mem::take(&mut self.record_changed) {
            changes.runs.push(self.record.clone());
        }
        let run = self.record.id;
        for (task, first_attempt) in mem::take(&mut self.changed) {
            let (name, record) = (self.workflow.task_name(task), &self.tasks[task as usize]);
            changes.tasks.push(TaskChange { run, task: name.clone(), progress: record.progress.clone() });
            for (index, attempt) in record.attempts.iter().enumerate().skip(first_attempt) {
                let number = index as u32 + 1;
                changes.attempts.push(AttemptChange {
                    run,
                    task: name.clone(),
                    number,
                    record: attempt.clone(),
                });
            }
        }
    }
}
