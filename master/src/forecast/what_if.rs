//! Changes the copy of the store, and the workers, as a scenario supposes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use iruka_model::attempt::{Availability, Hello};
use iruka_model::changes::Snapshot;
use iruka_model::cluster::WorkerState;
use iruka_model::command::Refusal;
use iruka_model::forecast::{Scenario, Supposed};
use iruka_model::run::RunState;
use iruka_model::workspace::Version;
use iruka_model::{Duration, Name, RunId, ValidWorkflow, WorkerId, WorkflowId, validate};

use super::Names;

pub struct Suppositions {
    pub workers: Vec<Hello>,
    /// Runs that are under way already, so that a later start would not delay them.
    pub late_runs: BTreeMap<RunId, Duration>,
}

pub fn suppose(scenario: &Scenario, names: &Names, snapshot: &mut Snapshot) -> Result<Suppositions, Refusal> {
    if let Some(unknown) = scenario.workspace.as_ref().filter(|name| !names.workflows.contains_key(*name)) {
        return Err(Refusal::no_workspace(unknown));
    }
    check_groups(scenario, names, snapshot)?;
    scenario.pools.iter().try_for_each(|pool| resize_pool(pool, snapshot))?;
    Ok(Suppositions { late_runs: delay(scenario, names, snapshot)?, workers: workers(scenario, snapshot) })
}

/// A misspelt group would otherwise change nothing, in silence.
fn check_groups(scenario: &Scenario, names: &Names, snapshot: &Snapshot) -> Result<(), Refusal> {
    let versions = snapshot.self_starting.iter().chain(snapshot.active_runs.iter().map(|run| &run.version));
    let shown = versions.filter(|version| scenario.shows(&names.homes[&version.workflow]));
    let mut unused: BTreeSet<&str> = scenario.slots.keys().map(|group| &**group).collect();
    for Version { definition, .. } in shown {
        definition.indexes().for_each(|task| _ = unused.remove(definition.policy(task).worker_group));
    }
    unused.first().map_or(Ok(()), |group| {
        Err(Refusal::NotFound(format!("no task of your workspaces goes to worker group `{group}`")))
    })
}

fn resize_pool(
    Supposed { workspace, name, value }: &Supposed<u32>,
    snapshot: &mut Snapshot,
) -> Result<(), Refusal> {
    let home = snapshot.workspaces.iter().find(|home| home.name == *workspace && !home.deleted);
    let key = (home.ok_or_else(|| Refusal::no_workspace(workspace))?.id, name.clone());
    let missing = || Refusal::NotFound(format!("workspace `{workspace}` has no pool `{name}`"));
    *snapshot.pools.get_mut(&key).ok_or_else(missing)? = *value;
    Ok(())
}

fn delay(
    scenario: &Scenario,
    names: &Names,
    snapshot: &mut Snapshot,
) -> Result<BTreeMap<RunId, Duration>, Refusal> {
    let find = |Supposed { workspace, name, value }: &Supposed<Duration>| {
        let known = names.workflows.get(workspace).ok_or_else(|| Refusal::no_workspace(workspace))?;
        let nearest = || validate::nearest(name, known.keys().map(|name| &**name));
        Ok((*known.get(name).ok_or_else(|| Refusal::no_workflow(workspace, name, nearest()))?, *value))
    };
    let delays: BTreeMap<WorkflowId, _> = scenario.delays.iter().map(find).collect::<Result<_, Refusal>>()?;

    let mut late_runs = BTreeMap::new();
    let mut to_start: Vec<_> = snapshot.self_starting.iter_mut().collect();
    for run in &mut snapshot.active_runs {
        match delays.get(&run.record.workflow) {
            Some(_) if run.record.state == RunState::Queued => to_start.push(&mut run.version),
            Some(&delay) => _ = late_runs.insert(run.record.id, delay),
            None => {}
        }
    }
    let mut delayed = BTreeMap::new();
    for version in to_start {
        let Some(&delay) = delays.get(&version.workflow) else { continue };
        let definition = delayed
            .entry((version.workflow, version.number))
            .or_insert_with(|| starting_later(&version.definition, delay).map(Arc::new));
        version.definition = definition.clone()?;
    }
    Ok(late_runs)
}

/// Adds to the `delay` of its first tasks.
fn starting_later(workflow: &ValidWorkflow, by: Duration) -> Result<ValidWorkflow, Refusal> {
    let mut spec = (**workflow).clone();
    for task in workflow.indexes().filter(|&task| workflow.graph().predecessors(task).is_empty()) {
        let own = workflow.policy(task).delay.unwrap_or_default();
        spec.tasks[task as usize].settings.delay = Some(Duration::from_millis(own.millis() + by.millis()));
    }
    ValidWorkflow::new(spec).map_err(|mistakes| Refusal::Invalid(mistakes[0].to_string()))
}

/// A group whose slots are supposed leaves its workers for one of its own, and takes its running attempts along.
fn workers(scenario: &Scenario, snapshot: &mut Snapshot) -> Vec<Hello> {
    let hello = |worker, name: &Name, groups, slots| Hello {
        worker,
        incarnation: 0,
        name: name.clone(),
        groups,
        slots,
        availability: Availability::Open,
        inventory: Vec::new(),
    };
    // Whoever is drained is not ready, and so has no slots here.
    snapshot.drained_workers.clear();
    let mut workers = BTreeMap::new();
    for worker in scenario.workers.iter().filter(|worker| worker.state == WorkerState::Ready) {
        let groups = worker.groups.iter().filter(|group| !scenario.slots.contains_key(*group));
        workers.insert(worker.id, hello(worker.id, &worker.name, groups.cloned().collect(), worker.slots));
    }
    let stand_ins: BTreeMap<_, _> = scenario.slots.keys().cloned().zip((i64::MIN..).map(WorkerId)).collect();
    for (group, &id) in &stand_ins {
        workers.insert(id, hello(id, group, vec![group.clone()], scenario.slots[group]));
    }
    for run in &mut snapshot.active_runs {
        for (index, task) in run.version.definition.indexes().zip(&mut run.tasks) {
            let Some(attempt) = task.attempts.last_mut().filter(|last| !last.state.is_final()) else {
                continue;
            };
            let group = run.version.definition.policy(index).worker_group;
            attempt.worker = stand_ins.get(group).copied().unwrap_or(attempt.worker);
            let finishing = || hello(attempt.worker, &attempt.worker_name, Vec::new(), 0);
            workers.entry(attempt.worker).or_insert_with(finishing).inventory.push(attempt.id);
        }
    }
    workers.into_values().collect()
}
