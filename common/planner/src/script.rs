//! A plan as the workflow that the engine runs, and back.

use std::collections::BTreeSet;
use std::sync::Arc;

use iruka_model::command::{Definition, Refusal};
use iruka_model::rerun::{Plan, PlannedRun, Step};
use iruka_model::run::Manner;
use iruka_model::spec::{Edge, Task, TaskKind, Workflow};
use iruka_model::{Name, ValidWorkflow, Values, limits};
use rustc_hash::FxHashMap;

use crate::ask::Kind;
use crate::order::{Node, Order};
use crate::selection::{Cause, Pick, Selection};
use crate::{Result, too_much};

/// Of a workflow's name in a task's, which leaves room for the date and a number.
const LABEL_CHARS: usize = limits::NAME_CHARS - 20;

/// Its description lists the layers, one on each line.
pub(crate) fn write(selection: &Selection<'_>, order: &Order) -> Result<Workflow> {
    let (ask, picks) = (selection.scene.ask, &selection.picks);
    let value_bytes: usize = ask.params.iter().map(|(name, value)| name.len() + value.len()).sum();
    if value_bytes * picks.len() > limits::PLANNED_VALUES_BYTES {
        return Err(too_much("bytes of parameters", limits::PLANNED_VALUES_BYTES));
    }
    let names = task_names(selection, order);
    let (mut checked, mut mistakes) = (BTreeSet::new(), Vec::new());
    let mut workflow = Workflow {
        name: if matches!(ask.kind, Kind::Backfill) { "backfill" } else { "rerun" }.into(),
        description: Some(order.layers.join("\n")),
        ..Workflow::default()
    };
    workflow.tasks.reserve(names.len());
    for (node, name) in names.iter().enumerate() {
        let step = picks.get(node).map(|pick| step(selection, order, &names, node, pick));
        if let Some(step) = step.as_ref().filter(|_| checked.insert(picks[node].flow)) {
            mistakes.extend(check_params(selection, &picks[node], &step.params).err());
        }
        let after = order.after[node].iter().map(|&earlier| Edge::Plain(names[earlier].clone())).collect();
        let kind = step.map(|step| TaskKind::Step(Box::new(step)));
        workflow.tasks.insert(name.clone(), Task { after, kind, ..Task::default() });
    }
    // The engine keeps a rerun's events from every workflow that has a step, even one that never runs.
    for (number, id) in (1..).zip(selection.silenced()) {
        let node = &selection.scene.atlas.nodes[id];
        let (workspace, name) = (node.workspace.clone(), node.head.name.clone());
        let step = Step { workspace, workflow: name, needs_event: true, ..Step::default() };
        let task =
            Task { enabled: Some(false), kind: Some(TaskKind::Step(Box::new(step))), ..Task::default() };
        workflow.tasks.insert(format!("excluded#{number}").into(), task);
    }
    mistakes.truncate(limits::DIAGNOSTICS);
    if mistakes.is_empty() { Ok(workflow) } else { Err(Refusal::Invalid(mistakes.join("; "))) }
}

/// `orders@2026-01-15`, then `orders@2026-01-15#2`.
fn task_names(selection: &Selection<'_>, order: &Order) -> Vec<Name> {
    let (scene, mut uses) = (selection.scene, FxHashMap::<Name, u32>::default());
    let name = |node: Node| {
        let stem: Name = selection.picks.get(node).map_or_else(
            || "join".into(),
            |pick| {
                let workflow = scene.atlas.nodes[pick.flow].name_in(&scene.ask.home);
                format!("{workflow:.LABEL_CHARS$}@{}", pick.date).into()
            },
        );
        match uses.entry(stem.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => stem,
            count => format!("{stem}#{count}").into(),
        }
    };
    (0..order.after.len()).map(name).collect()
}

fn step(selection: &Selection<'_>, order: &Order, names: &[Name], node: Node, pick: &Pick) -> Step {
    let scene = selection.scene;
    let (mut params, date_param) = (scene.ask.params.clone(), selection.date_param(pick));
    if let Some((name, value, true)) = &date_param {
        params.insert((*name).to_owned(), value.clone());
    }
    let publishers = order.events_from.get(&node).into_iter().flatten();
    Step {
        workspace: scene.atlas.nodes[pick.flow].workspace.clone(),
        workflow: scene.atlas.nodes[pick.flow].head.name.clone(),
        planned_at: pick.at,
        timezone: scene.flows[&pick.flow].zone_name.clone(),
        params,
        date: pick.date.to_string().into(),
        layer: order.layers[order.layer_of[&pick.flow]].clone(),
        value: date_param.map(|(_, value, _)| value),
        parallel: scene.ask.parallel,
        events_from: publishers.map(|&publisher| names[publisher].clone()).collect(),
        needs_event: pick.cause == Cause::Event,
        manner: scene.ask.tailoring.manner.as_ref().map(|manner| match scene.ask.named[0].0 == pick.flow {
            true => Arc::clone(manner),
            false => Arc::new(Manner { dry_run: manner.dry_run, ..Manner::default() }),
        }),
    }
}

/// A value that a declaration refuses would otherwise fail only once the layers before it have run.
fn check_params(selection: &Selection<'_>, pick: &Pick, params: &Values) -> std::result::Result<(), String> {
    let scene = selection.scene;
    if pick.cause == Cause::Named && scene.hides_its_day(pick.flow, pick.at) {
        return Err(format!(
            "workflow `{}`: cannot tell which day its macro's value `{}` is, since that does not begin with year, \
             month and day; `iruka backfill` takes planned times instead",
            scene.atlas.nodes[pick.flow].name_in(&scene.ask.home),
            pick.value.as_deref().unwrap_or_default()
        ));
    }
    let checked = scene.flows[&pick.flow].definition.params.iter().try_for_each(|(name, param)| match params
        .get(name)
    {
        Some(value) => param.check(name, value),
        None if param.template().is_empty() => param.check(name, ""),
        None => Ok(()),
    });
    checked
        .map_err(|why| format!("workflow `{}`: {why}", scene.atlas.nodes[pick.flow].name_in(&scene.ask.home)))
}

pub(crate) fn define(home: &Name, workflow: Workflow) -> Result<Definition> {
    let valid = ValidWorkflow::new(workflow)
        .map_err(|mistakes| Refusal::Failed(format!("the plan is not a valid workflow: {}", mistakes[0])))?;
    Ok(Definition::new(home.clone(), valid))
}

/// The layers and the runs. `None` if this is not the workflow of a rerun.
pub fn plan_of(workflow: &Workflow) -> Option<Plan> {
    let planned = |(name, task): (&Name, &Task)| {
        let Some(TaskKind::Step(step)) = &task.kind else { return None };
        Some(PlannedRun {
            task: name.clone(),
            workspace: step.workspace.clone(),
            workflow: step.workflow.clone(),
            date: step.date.clone(),
            layer: step.layer.clone(),
            planned_at: step.planned_at,
            timezone: step.timezone.clone(),
            value: step.value.clone(),
        })
    };
    let runs: Vec<_> =
        workflow.tasks.iter().filter(|(_, task)| task.is_enabled()).filter_map(planned).collect();
    let layers = workflow.description.as_deref()?.lines().map(Name::from).collect();
    (!runs.is_empty()).then(|| Plan { layers, runs, ..Plan::default() })
}
