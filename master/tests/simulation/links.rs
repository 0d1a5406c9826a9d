//! What must hold between runs: lanes, pools, sub-workflows, dependencies and ticks.

use std::collections::{BTreeMap, BTreeSet};

use iruka_model::rerun::Step;
use iruka_model::run::{Mode, RunReason, RunState, StoredRun, TaskState, Trigger};
use iruka_model::schedule::Missed;
use iruka_model::spec::{Overlap, Task, TaskKind};
use iruka_model::{RunId, TaskIndex};

use crate::disk::Disk;
use crate::scenario::{self, POOL_SLOTS, SCHEDULED};

fn runs_of<'a>(disk: &'a Disk, workflow: &'a str) -> impl Iterator<Item = &'a StoredRun> {
    disk.runs.values().filter(move |run| *run.version.definition.name == *workflow)
}

/// A run, its parent, and so on up.
pub fn lineage<'a>(disk: &'a Disk, run: &'a StoredRun) -> impl Iterator<Item = RunId> {
    let parent = |run: &&StoredRun| match &run.record.trigger {
        Trigger::Parent(parent) => Some(&disk.runs[&parent.run]),
        _ => None,
    };
    std::iter::successors(Some(run), parent).map(|run| run.record.id)
}

pub fn free_pool_slots(disk: &Disk) -> u32 {
    let in_pool = |run: &StoredRun| {
        let is_holder = |&task: &TaskIndex| {
            run.tasks[task as usize].progress.state == TaskState::Running
                && run.version.definition.policy(task).pool.is_some()
        };
        run.version.definition.indexes().filter(is_holder).count() as u32
    };
    POOL_SLOTS.checked_sub(disk.runs.values().map(in_pool).sum()).expect("the pool is over its limit")
}

/// For the day's or the hour's runs of a workflow with no schedule. Only marked runs are planned before the hour.
pub fn is_dependency_met(disk: &Disk, workflow: &str, kind: Option<&TaskKind>) -> bool {
    let is_of_the_day =
        matches!(kind, Some(TaskKind::Depends(depends)) if depends.period.as_deref() == Some("today"));
    let counts = |run: &&StoredRun| {
        (run.record.mode == Mode::Normal || run.record.mode == Mode::Marked && is_of_the_day)
            && !matches!(run.record.reason, Some(RunReason::Discarded(_)))
    };
    let newest: BTreeMap<_, _> =
        runs_of(disk, workflow).filter(counts).map(|run| (run.record.planned_at, run.record.state)).collect();
    !newest.is_empty() && newest.values().all(|&state| state == RunState::Succeeded)
}

fn step_of(task: &Task) -> Option<&Step> {
    if let Some(TaskKind::Step(step)) = &task.kind { Some(step) } else { None }
}

/// Whether as many steps of this one's workflow are running as may.
pub fn is_line_full(run: &StoredRun, task: TaskIndex) -> bool {
    let steps = run.version.definition.tasks.values().map(|task| step_of(task).unwrap()).zip(&run.tasks);
    let own = step_of(run.version.definition.task(task)).unwrap();
    let running = steps
        .filter(|(step, record)| step.workflow == own.workflow && record.progress.state == TaskState::Running)
        .count();
    assert!(running <= own.parallel as usize, "too many dates at once");
    running == own.parallel as usize
}

pub fn hold_after_commit(disk: &Disk) {
    free_pool_slots(disk);
    for head in disk.workflows.values().filter(|head| !head.deleted) {
        let in_lane = |run: &&StoredRun| run.record.mode != Mode::Dry && !run.record.state.is_final();
        let (queued, active): (Vec<_>, Vec<_>) =
            runs_of(disk, &head.name).filter(in_lane).partition(|run| run.record.state == RunState::Queued);
        let Some(run) = active.first().or(queued.first()) else { continue };
        let workflow = &run.version.definition;
        let usual = if workflow.overlap == Some(Overlap::Parallel) { u32::MAX } else { 1 };
        let limit = workflow.max_active_runs.unwrap_or(usual) as usize;
        // A run lends its place to one that it depends on.
        let is_depending = |task: &Task| matches!(task.kind, Some(TaskKind::Depends(_)));
        let may_lend = *head.name == *SCHEDULED && workflow.tasks.values().any(is_depending);
        assert!(active.len() <= limit || may_lend, "too many runs of {} at once", head.name);
        assert!(queued.is_empty() || active.len() >= limit, "a run of {} is queued for nothing", head.name);
    }
}

/// A task that has children knows how each stands, and passes a pause or a stop on.
pub fn children_follow(disk: &Disk, run: &StoredRun, task: TaskIndex) {
    let (workflow, children) = (&run.version.definition, &run.tasks[task as usize].children);
    let started: Vec<_> = children.iter().filter_map(|child| child.run.zip(child.state)).collect();
    for &(child, state) in &started {
        assert_eq!(disk.runs[&child].record.state, state, "run {} has stale news", run.record.id);
    }
    let active: Vec<_> = started.iter().map(|&(_, state)| state).filter(|state| !state.is_final()).collect();
    match run.record.state {
        RunState::Stopping => {
            assert!(!active.is_empty() && active.iter().all(|&it| it == RunState::Stopping))
        }
        RunState::Pausing | RunState::Paused => assert!(!active.contains(&RunState::Running)),
        _ => {
            let parallel =
                workflow.task(task).kind.as_ref().and_then(TaskKind::callee).map_or(1, |it| it.parallel);
            assert!(!active.is_empty(), "task {task} of run {} runs nothing", run.record.id);
            let is_cut_short = workflow.policy(task).timeout.is_some();
            assert!(started.len() == children.len() || active.len() >= parallel as usize || is_cut_short);
        }
    }
}

pub fn hold_at_the_end(seed: u64, disk: &Disk, controlled: &BTreeSet<RunId>) {
    let (mut ticks, mut places) = (BTreeSet::new(), BTreeSet::new());
    for run in disk.runs.values() {
        match &run.record.trigger {
            Trigger::Schedule => assert!(ticks.insert(run.record.planned_at), "a tick has two runs"),
            Trigger::Parent(parent) => {
                let caller = &disk.runs[&parent.run];
                let step = caller.version.definition.tasks.get(&parent.task).and_then(step_of);
                assert_eq!(
                    run.record.planned_at,
                    step.map_or(caller.record.planned_at, |step| step.planned_at)
                );
                assert_eq!(run.record.membership(), caller.record.membership());
                // Only a retry starts a task's children anew, and a grandparent's task may retry by itself.
                let may_repeat = controlled.contains(&parent.run) || parent.depth > 1;
                let is_first = places.insert((parent.run, &parent.task, parent.item));
                assert!(is_first || may_repeat, "a child was started twice");
            }
            Trigger::Manual | Trigger::Event | Trigger::Rerun(_) | Trigger::Alert { .. } => {}
        }
    }
    let schedule = disk.workflows.values().find(|head| *head.name == *SCHEDULED).unwrap().schedule.unwrap();
    assert!(ticks.iter().all(|tick| scenario::ticks().any(|known| known == *tick)));
    if scenario::is_holiday(seed) {
        return assert!(ticks.is_empty(), "a tick fell on a holiday");
    }
    let spec = disk.snapshot().self_starting[0].definition.schedule.clone().unwrap();
    let is_owed = |tick| match spec.missed.unwrap_or_default() {
        _ if spec.missed_window.is_some() => false,
        Missed::All => true,
        Missed::Latest => scenario::ticks().last() == Some(tick),
        Missed::Skip => false,
    };
    let mut owed =
        scenario::ticks().filter(|&tick| schedule.enabled && is_owed(tick) && tick > schedule.since);
    assert!(owed.all(|tick| ticks.contains(&tick)), "a tick has no run");
}
