use serde_json::json;

use crate::world::{Planned, World, daily, waits};

const YEAR: &str = "2025-01-01..2025-12-31";

fn edges(planned: &Planned) -> usize {
    planned.definition.workflow.tasks.values().map(|task| task.after.len()).sum()
}

#[test]
fn wide_layers_cost_two_edges_for_each_run_at_most() {
    let names: Vec<_> = (0..60).map(|n| format!("w{n}")).collect();
    let layers =
        names.chunks(20).zip(0..).map(|(names, n)| json!({"name": format!("L{n}"), "workflows": names}));
    let world = World::of(names.iter().map(|name| daily(name, 2, "")));
    let planned = world.rerun(json!({"layers": Vec::from_iter(layers), "dates": ["2025-01-01..2025-01-30"]}));
    assert_eq!((planned.plan.runs.len(), edges(&planned)), (1800, 2400));
}

#[test]
fn a_long_period_waits_for_each_of_its_runs_through_few_edges() {
    let world = World::of([daily("a", 1, ""), daily("b", 2, &waits("a", "last_200_days"))]);
    let planned = world.rerun(json!({"workflows": ["a", "b"], "dates": [YEAR]}));
    let (mut days, mut waiters) = (Vec::new(), 0);
    for pair in planned.plan.runs.chunks(2) {
        assert_eq!(Vec::from_iter(planned.awaited(&pair[1].task)), days[days.len().saturating_sub(200)..]);
        days.push(&*pair[0].task);
        waiters += 1;
    }
    assert_eq!(waiters, 365);
    assert!(edges(&planned) < 16 * waiters, "{}", edges(&planned));
}

#[test]
fn too_many_runs_are_refused_without_listing_them_all() {
    let world = World::of(["{name: w, schedule: {every: 1s}, tasks: {a: {}}}"]);
    let refusal = world.refusal(json!({"workflows": ["w"], "dates": [YEAR]}));
    assert!(refusal.contains("limit of 100000 runs"), "{refusal}");
}
