//! Whether a task runs, once all its predecessors have ended, and which branch a `switch` or `condition` takes.

use std::sync::Arc;

use iruka_model::TaskIndex;
use iruka_model::run::{Mode, Preset, Reason, TaskState};
use iruka_model::spec::{Check, Edge, Join, On, OnFailure, Otherwise, Outcome, Switch, TaskKind};

use crate::progress::Turn;

/// What one edge says of the task that it leads to.
enum Signal {
    Open,
    /// It comes from a branch that was not taken, and takes no part.
    Dead,
    /// A failure upstream, which is this task's.
    Blocked(TaskIndex),
    /// It has a condition, which gave this.
    Tested(bool, Otherwise),
}

impl Turn<'_> {
    pub fn decide(&mut self, task: TaskIndex) {
        let preset = self.run.progress(task).steering.preset;
        let is_stopped = |name: &str| {
            self.run.workflow.index_of(name).is_some_and(|task| self.run.state(task) == TaskState::Stopped)
        };
        let (state, reason) = match (self.held_back(task, preset.is_none()), preset) {
            (Err(why), _) => return self.fail_task(task, Some(Reason::Unfit(why.into()))),
            // A mark has reopened a stopped run, and this task is after another that is still stopped.
            (Ok(Some((_, Reason::Upstream(cause)))), _) if is_stopped(&cause) => {
                return self.end_task(task, TaskState::Stopped, None);
            }
            (Ok(Some(ending)), _) => ending,
            (_, Some(Preset::NotSelected)) => (TaskState::Skipped, Reason::NotSelected),
            (_, Some(Preset::Skip)) => (TaskState::Skipped, Reason::Marked),
            (_, Some(Preset::Succeed)) => (TaskState::Succeeded, Reason::Marked),
            _ if !self.run.workflow.task(task).is_enabled() => (TaskState::Skipped, Reason::Disabled),
            _ => return self.start_after_delay(task),
        };
        self.end_task(task, state, Some(reason));
    }

    /// How the task ends without running, if its edges say so. Conditions are evaluated only if `asks`.
    fn held_back(&self, task: TaskIndex, asks: bool) -> Result<Option<(TaskState, Reason)>, String> {
        let workflow = Arc::clone(&self.run.workflow);
        let spec = workflow.task(task);
        let signals = || spec.after.iter().map(|edge| (edge, self.signal(task, edge)));
        // Before any condition, which could not be evaluated without the outputs of what failed.
        if let Some(blocker) = signals()
            .find_map(|(_, signal)| if let Signal::Blocked(task) = signal { Some(task) } else { None })
        {
            let cause = match &self.run.progress(blocker).reason {
                Some(cause @ Reason::Upstream(_)) => cause.clone(),
                _ => Reason::Upstream(workflow.task_name(blocker).clone()),
            };
            return Ok(Some((TaskState::UpstreamFailed, cause)));
        }
        let (mut is_reached, mut is_true, mut is_false, mut skips_all) =
            (spec.after.is_empty(), false, false, false);
        for (edge, signal) in signals() {
            is_reached |= !matches!(signal, Signal::Dead);
            if let (Signal::Tested(mut holds, otherwise), true) = (signal, asks) {
                if let Some(condition) = edge.condition().filter(|_| holds) {
                    let whose = |why| format!("the condition after `{}`: {why}", edge.task());
                    holds = self.holds(task, condition, true).map_err(whose)?;
                }
                is_true |= holds;
                is_false |= !holds;
                skips_all |= !holds && otherwise == Otherwise::SkipAll;
            }
        }
        let needs_all =
            spec.join.unwrap_or_else(|| self.catalog.settings(self.run.record.workspace).join) == Join::All;
        let is_refused = is_false && (needs_all || !is_true);
        Ok(match () {
            () if !is_reached => Some((TaskState::Skipped, Reason::NotTaken)),
            () if is_refused && skips_all => Some((TaskState::Skipped, Reason::SkippedOnward)),
            () if is_refused => Some((TaskState::Skipped, Reason::SkippedAlone)),
            () => None,
        })
    }

    /// A `Tested(true, _)` is still subject to the edge's `if`.
    fn signal(&self, task: TaskIndex, edge: &Edge) -> Signal {
        let (run, workflow) = (&*self.run, &self.run.workflow);
        let before = workflow.index_of(edge.task()).expect("validation has found every predecessor");
        let (progress, guard) = (run.progress(before), edge.guard());
        let is_not_taken = match &progress.reason {
            Some(Reason::NotSelected) => return Signal::Open,
            Some(Reason::NotTaken | Reason::SkippedOnward) => true,
            // One that ended without choosing takes no branch, since its branches may rule each other out.
            reason => {
                let branches = run.kind(before).map(TaskKind::branches).unwrap_or_default();
                let taken = if let Some(Reason::Chose(taken)) = reason {
                    branches.get(*taken as usize)
                } else {
                    None
                };
                let leads_here = |branch: &&[_]| branch.contains(workflow.task_name(task));
                branches.iter().any(leads_here) && !taken.is_some_and(leads_here)
            }
        };
        let has_failed = matches!(progress.state, TaskState::Failed | TaskState::UpstreamFailed);
        let is_tolerated = match (progress.state, run.kind(task)) {
            (TaskState::Failed, Some(TaskKind::Condition(_))) => true,
            (TaskState::Failed, _) => workflow.policy(before).on_failure == OnFailure::Ignore,
            _ => false,
        };
        let otherwise = guard.and_then(|guard| guard.otherwise).unwrap_or_default();
        match edge.on() {
            _ if progress.state == TaskState::Stopped => Signal::Blocked(before),
            On::Failure => Signal::Tested(has_failed, otherwise),
            On::Success if has_failed && !is_tolerated => Signal::Blocked(before),
            On::Success if is_not_taken => Signal::Dead,
            _ if edge.condition().is_some() => Signal::Tested(true, otherwise),
            _ => Signal::Open,
        }
    }

    /// A dry run has no outputs, so there a condition that cannot be evaluated counts as `when_dry`.
    fn holds(&self, task: TaskIndex, condition: &str, when_dry: bool) -> Result<bool, String> {
        let holds = self.scope(task).holds(condition);
        if self.run.record.mode == Mode::Dry { Ok(holds.unwrap_or(when_dry)) } else { holds }
    }

    /// The index of the branch to take.
    pub fn switch(&self, task: TaskIndex, switch: &Switch) -> Result<usize, String> {
        for (index, case) in switch.cases.iter().enumerate() {
            if self.holds(task, &case.condition, false).map_err(|why| format!("case {}: {why}", index + 1))? {
                return Ok(index);
            }
        }
        Ok(switch.cases.len())
    }

    pub fn check(&self, check: &Check) -> bool {
        let wanted = match check.is.unwrap_or_default() {
            Outcome::Succeeded => TaskState::Succeeded,
            Outcome::Failed => TaskState::Failed,
        };
        let has_so_ended =
            |name| self.run.workflow.index_of(name).is_some_and(|task| self.run.state(task) == wanted);
        check.task.as_deref().is_none_or(has_so_ended)
            && check.all.iter().all(|inner| self.check(inner))
            && (check.any.is_empty() || check.any.iter().any(|inner| self.check(inner)))
    }
}
