use serde_json::{Value, json};

use crate::world::{World, daily, waits};

fn layered(layers: &[&[&str]], dates: &str) -> Value {
    let layers =
        layers.iter().zip(0..).map(|(names, n)| json!({"name": format!("L{n}"), "workflows": names}));
    json!({"layers": Vec::from_iter(layers), "dates": [dates]})
}

fn plain(names: &[&str]) -> World {
    World::of(names.iter().map(|name| daily(name, 2, "")))
}

#[test]
fn a_layer_waits_for_the_one_before_on_its_own_date_only() {
    let planned = plain(&["a", "b", "c", "d"])
        .rerun(layered(&[&["a", "b"], &[], &["c", "d", "a"]], "2026-01-15..2026-01-16"));
    assert_eq!(json!(planned.plan.layers), json!(["L0", "L2"]));
    assert_eq!(
        planned.order()[2..6],
        ["c@01-15 < a@01-15 b@01-15", "d@01-15 < a@01-15 b@01-15", "a@01-16", "b@01-16"]
    );
    assert_eq!(planned.order()[7], "d@01-16 < a@01-16 b@01-16");
    assert_eq!(iruka_planner::plan_of(&planned.definition.workflow).unwrap().runs, planned.plan.runs);
}

#[test]
fn every_unknown_name_is_listed_and_a_hidden_one_is_unknown() {
    let world = World::of([&*daily("orders", 2, ""), "{name: secret, workspace: hidden, tasks: {a: {}}}"]);
    assert_eq!(
        world.refusal(layered(&[&["ordres", "orders"], &["zzz", "hidden/secret", "zzz"]], "2026-01-15")),
        "workspace `default` has no workflow `ordres`; did you mean `orders`?\n\
         workspace `default` has no workflow `zzz`\n\
         there is no workspace `hidden`, for `hidden/secret`"
    );
}

#[test]
fn a_dependency_orders_a_layer_and_one_against_the_layers_is_refused() {
    let world = World::of([daily("a", 2, ""), daily("b", 2, &waits("a", "today"))]);
    assert_eq!(world.rerun(layered(&[&["b", "a"]], "2026-01-15")).order(), ["b@01-15 < a@01-15", "a@01-15"]);
    let against = world.refusal(layered(&[&["b"], &["a"]], "2026-01-15"));
    assert!(against.starts_with("`b` depends on `a`, but the layers put `b` first"), "{against}");
}

#[test]
fn waiting_for_its_own_previous_run_overrides_reverse() {
    let world = World::of([daily("a", 2, &waits("a", "previous"))]);
    let planned =
        world.backfill(json!({"workflow": "a", "dates": ["2026-01-15..2026-01-17"], "reverse": true}));
    assert_eq!(planned.unwrap().order(), ["a@01-17 < a@01-16", "a@01-16 < a@01-15", "a@01-15"]);
}

#[test]
fn a_named_listener_takes_the_events_of_its_date_but_needs_none() {
    let listener = "{name: b, on_event: {topic: loaded}, tasks: {a: {}}}";
    let world = World::of([&*daily("a", 2, "tell: {publish: {topic: loaded, data: x}}"), listener]);
    let planned = world.rerun(layered(&[&["a"], &["b"]], "2026-01-15..2026-01-16"));
    let step = planned.step("b@2026-01-16");
    assert_eq!((json!(step.events_from), step.needs_event), (json!(["a@2026-01-16"]), false));
}

#[test]
fn a_sub_workflow_runs_by_itself_only_in_an_earlier_layer_than_its_caller() {
    let world = World::of([&*daily("whole", 2, "call: {workflow: part}"), "{name: part, tasks: {a: {}}}"]);
    let planned = world.rerun(layered(&[&["whole"], &["part"]], "2026-01-15"));
    assert_eq!(planned.order(), ["whole@01-15"]);
    assert_eq!(planned.left_out(), ["default/part: `whole` runs it as a sub-workflow"]);
    assert_eq!(world.rerun(layered(&[&["part"], &["whole"]], "2026-01-15")).plan.runs.len(), 2);
}

#[test]
fn the_estimate_follows_the_layers_and_the_turns() {
    let world =
        plain(&["a", "b", "c", "new"]).taking("a", &[10, 900, 9]).taking("b", &[30]).taking("c", &[5]);
    let mut request = layered(&[&["a", "b"], &["c", "new"]], "2026-01-15..2026-01-17");
    let plan = world.rerun(request.clone()).plan;
    assert_eq!((plan.estimate_ms, json!(plan.without_history)), (Some(95_000), json!(["new"])));
    request["parallel"] = json!(3);
    assert_eq!(world.rerun(request).plan.estimate_ms, Some(35_000));
    assert_eq!(world.rerun(layered(&[&["new"]], "2026-01-15")).plan.estimate_ms, None);
}
