use serde_json::json;

use crate::world::{World, daily, waits};

fn upstream(world: &World, root: &str) -> Vec<String> {
    world.rerun(json!({"workflows": [root], "dates": ["2026-01-15"], "upstream": true})).order()
}

#[test]
fn upstream_is_the_runs_that_the_periods_cover() {
    let world = World::of([
        daily("ods", 1, ""),
        daily("dwd", 2, &waits("ods", "today")),
        daily("sibling", 2, &waits("ods", "today")),
        daily("report", 3, &waits("dwd", "last_2_days")),
    ]);
    assert_eq!(
        upstream(&world, "report"),
        [
            "ods@01-13",
            "dwd@01-13 < ods@01-13",
            "ods@01-14",
            "dwd@01-14 < ods@01-14",
            "report@01-15 < dwd@01-13 dwd@01-14"
        ]
    );
}

#[test]
fn a_circle_through_the_past_is_not_followed_back() {
    let world = World::of([
        daily("a", 1, &[waits("a", "previous"), waits("b", "yesterday")].join(", ")),
        daily("b", 2, &waits("a", "today")),
    ]);
    assert_eq!(upstream(&world, "b"), ["a@01-15", "b@01-15 < a@01-15"]);
}

#[test]
fn publishers_callers_and_workflows_without_a_schedule_are_upstream_too() {
    let world = World::of([
        daily("whole", 1, "call: {workflow: part}"),
        "{name: part, tasks: {tell: {publish: {topic: loaded, data: x}}}}".to_owned(),
        "{name: manual, tasks: {a: {}}}".to_owned(),
        format!("{{name: listener, on_event: {{topic: loaded}}, tasks: {{{}}}}}", waits("manual", "today")),
    ]);
    assert_eq!(
        upstream(&world, "listener"),
        ["manual@01-15", "whole@01-15", "listener@01-15 < manual@01-15 whole@01-15"]
    );
}

#[test]
fn latest_is_whichever_run_was_last_even_off_the_schedule() {
    let world = World::of([daily("source", 1, ""), daily("user", 5, &waits("source", "latest"))])
        .with_past("source", &["2026-01-13 01:00", "2026-01-14 10:30", "2026-01-17 01:00"]);
    let planned = world.rerun(json!({"workflows": ["user"], "dates": ["2026-01-15"], "upstream": true}));
    assert_eq!(planned.times(), ["source 01-14T10:30 2026-01-13", "user 01-16T05:00 2026-01-15"]);
}
