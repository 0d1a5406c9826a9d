//! The critical path: from a run's last task, back through whatever each task had to wait for longest.

use std::collections::BTreeSet;

use iruka_model::forecast::{ForecastStep, Scenario};
use iruka_model::run::{TaskState, Trigger};
use iruka_model::{RunId, TaskIndex, Time, WorkflowId};
use rustc_hash::FxHashMap;

use super::Names;
use super::ledger::Ledger;

/// A longer path loses its beginning.
const MOST_STEPS: usize = 1000;

type Place = (RunId, TaskIndex);

struct Walk<'a> {
    ledger: &'a Ledger,
    /// The run that left its workflow's queue to the next at each time.
    endings: FxHashMap<(WorkflowId, Time), RunId>,
}

/// It goes no further back than the forecast's start, or than a workspace that the caller does not see.
pub fn to(run: RunId, ledger: &Ledger, scenario: &Scenario, names: &Names) -> Vec<ForecastStep> {
    let endings = ledger.runs.values().filter(|run| run.record.reason.is_none());
    let endings =
        endings.filter_map(|run| Some(((run.record.workflow, run.record.ended_at?), run.record.id)));
    let walk = Walk { ledger, endings: endings.collect() };
    let is_shown = |(run, _): &Place| names.is_shown(&ledger.runs[run].record, scenario);

    let (mut steps, mut seen, mut next) = (Vec::new(), BTreeSet::new(), walk.last_task(run, None));
    while let Some((id, index)) = next.filter(|place| is_shown(place) && seen.insert(*place)) {
        let run = &ledger.runs[&id];
        let task = &run.tasks[index as usize];
        let Some(ready_at) = task.ready_at.filter(|_| steps.len() < MOST_STEPS) else { break };
        // A child's tasks stand in for the task that called it.
        next = task.child.and_then(|child| walk.last_task(child, None)).filter(is_shown);
        if next.is_some() {
            continue;
        }
        if task.started_at.is_some() || task.ended_at.is_none() {
            steps.push(ForecastStep {
                workspace: names.homes[&run.record.workflow].clone(),
                workflow: run.workflow.name.clone(),
                planned_at: run.record.planned_at,
                task: run.workflow.task_name(index).clone(),
                ready_at,
                starts_at: task.started_at,
                ends_at: task.ended_at,
            });
        }
        next = match task.awaited.as_deref() {
            Some((upstream, Some(name))) => walk.task_named(*upstream, name),
            Some((upstream, None)) => walk.last_task(*upstream, None),
            None => walk.before((id, index)),
        };
    }
    steps.reverse();
    steps
}

impl Walk<'_> {
    /// The one that is still under way, else the last to end; with `by`, the last to end by then.
    fn last_task(&self, id: RunId, by: Option<Time>) -> Option<Place> {
        let run = self.ledger.runs.get(&id)?;
        let end = |index: TaskIndex| {
            let task = &run.tasks[index as usize];
            let is_under_way = matches!(task.state, TaskState::Waiting | TaskState::Running);
            let end = if is_under_way { Time::from_micros(i64::MAX) } else { task.ended_at? };
            by.is_none_or(|by| end <= by).then_some((end, run.workflow.graph().rank(index), index))
        };
        run.workflow.indexes().filter_map(end).max().map(|(.., index)| (id, index))
    }

    fn task_named(&self, run: RunId, name: &str) -> Option<Place> {
        Some((run, self.ledger.runs.get(&run)?.workflow.index_of(name)?))
    }

    /// The last task before this one to end. For a run's first, that is whatever let the run start.
    fn before(&self, (id, index): Place) -> Option<Place> {
        let run = &self.ledger.runs[&id];
        let earlier = run.workflow.graph().predecessors(index).iter();
        if let Some(&last) = earlier.max_by_key(|&&task| run.tasks[task as usize].ended_at) {
            return Some((id, last));
        }
        let record = &run.record;
        if record.started_at > run.made_at {
            return self.last_task(*self.endings.get(&(record.workflow, record.started_at))?, None);
        }
        match &record.trigger {
            Trigger::Parent(parent) => self.before(self.task_named(parent.run, &parent.task)?),
            _ => run.sender.and_then(|(sender, at)| self.last_task(sender, Some(at))),
        }
    }
}
