//! Taking back the share of a workflow, or a worker group. It takes effect at once, on waiting tasks too.

use std::collections::BTreeSet;

use iruka_model::command::Refusal;
use iruka_model::event::Reach;
use iruka_model::run::{Reason, RunState, TaskState};
use iruka_model::spec::TaskKind;
use iruka_model::workspace::Workspace;
use iruka_model::{Name, TaskIndex};

use crate::Engine;
use crate::run::Run;

impl Engine {
    /// Fails the tasks that wait for a group which is not the workspace's. Those that are running finish.
    pub(crate) fn turn_away_queued(&mut self, workspace: &Workspace) {
        let runs = self.runs.values().filter(|run| run.record.workspace == workspace.id);
        let barred = runs.flat_map(|run| {
            run.workflow.indexes().filter_map(move |task| {
                matches!(run.progress(task).reason, Some(Reason::Slot(_) | Reason::PoolSlot(_)))
                    .then_some(())?;
                Some((
                    run.record.id,
                    task,
                    workspace.check_group(run.workflow.policy(task).worker_group).err()?,
                ))
            })
        });
        for (id, task, why) in barred.collect::<BTreeSet<_>>() {
            self.turn(id).fail_task(task, Some(Reason::Unfit(why.into())));
        }
    }

    /// A run that another workspace has called goes on as its owner's alone, and the task that called it fails.
    pub(crate) fn cut_off_from(&mut self, unshared: &[Name]) {
        let tasks = self.runs.values().flat_map(|run| run.workflow.indexes().map(move |task| (run, task)));
        let cut_off = |(run, task): (&Run, _)| {
            Some((run.record.id, task, self.barrier(run, task, unshared)?.to_string()))
        };
        for (id, task, why) in tasks.filter_map(cut_off).collect::<BTreeSet<_>>() {
            let mut turn = self.turn(id);
            if turn.run.state(task) == TaskState::Waiting {
                turn.fail_task(task, Some(Reason::Unfit(why.into())));
                continue;
            }
            for item in 0..turn.run.children(task).len() {
                if turn.run.children(task)[item].state.is_some_and(|state| !state.is_final()) {
                    turn.run.edit_child(task, item, |child| child.state = Some(RunState::Stopped));
                }
            }
            self.refuse_children(id, task, &why);
        }
    }

    /// `unshared` are written `workspace/name`.
    fn barrier(&self, run: &Run, task: TaskIndex, unshared: &[Name]) -> Option<Refusal> {
        let progress = run.progress(task);
        let check = |name: &Name, needed| {
            unshared
                .contains(name)
                .then(|| self.catalog.reach_workflow(&run.workspace, name, needed).err())?
        };
        match (progress.state, &progress.reason, run.kind(task)?) {
            (TaskState::Waiting, Some(Reason::Awaiting(_)), TaskKind::Depends(depends)) => {
                depends.leaves().into_iter().find_map(|leaf| check(leaf.workflow.as_ref()?, Reach::Read))
            }
            (TaskState::Running, _, kind) => check(kind.callee()?.workflow, Reach::Use),
            _ => None,
        }
    }
}
