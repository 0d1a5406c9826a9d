use iruka_model::schedule::{Period, Span, Timetable, Windows};
use iruka_model::zone;
use serde_json::json;

use crate::world::{Planned, World, daily, time, waits};

fn downstream(world: &World, root: &str) -> Planned {
    world.rerun(json!({"workflows": [root], "dates": ["2026-01-15"], "downstream": true}))
}

#[test]
fn same_day_next_day_and_monthly_consumers_are_found() {
    let monthly = format!(
        "{{name: monthly, schedule: {{cron: '0 6 1 * *'}}, tasks: {{{}}}}}",
        waits("same", "last_month")
    );
    let world = World::of([
        daily("root", 2, ""),
        daily("same", 1, &waits("root", "today")),
        daily("next", 3, &waits("root", "yesterday")),
        daily("unrelated", 3, ""),
        monthly,
    ]);
    let planned = downstream(&world, "root");
    assert_eq!(
        planned.order(),
        ["root@01-15", "same@01-15 < root@01-15", "next@01-16 < root@01-15", "monthly@01-31 < same@01-15"]
    );
    assert_eq!(planned.times()[3], "monthly 02-01T06:00 2026-01-31");
    assert_eq!(json!(planned.plan.layers), json!(["1", "2", "3"]));

    let recent = world.rerun(json!({"workflows": ["root"], "dates": ["2026-03-05"], "downstream": true}));
    assert_eq!(recent.left_out(), ["default/monthly: its run that follows from these is not due yet"]);
}

/// The search skips and stops early. This looks at every tick.
#[test]
fn the_consumers_are_exactly_the_ticks_whose_windows_hold_a_rerun_run() {
    let periods = "current_hour last_3_hours last_24_hours today yesterday last_7_days this_week last_week \
                   last_friday this_month this_month_begin this_month_end last_month last_month_begin \
                   last_month_end cycle previous_3_cycles previous nearest same_time";
    let crons = ["0 0 * * *", "30 */7 * * *", "0 5 * * FRI"];
    let (utc, everything) = (zone("UTC"), Span { from: time("2025-11-20"), to: time("2026-03-10 12:00") });
    let mut found = 0;
    for period in periods.split_whitespace() {
        for (above, below) in crons.iter().flat_map(|above| crons.map(|below| (above, below))) {
            let world = World::of([
                format!("{{name: up, schedule: {{cron: '{above}'}}, tasks: {{a: {{}}}}}}"),
                format!("{{name: down, schedule: {{cron: '{below}'}}, tasks: {{{}}}}}", waits("up", period)),
            ]);
            let dates = ["2026-01-01..2026-01-02", "2026-01-31"];
            let planned =
                world.backfill(json!({"workflow": "up", "dates": dates, "downstream": true})).unwrap();
            let (ups, downs): (Vec<_>, Vec<_>) =
                planned.plan.runs.iter().partition(|run| &*run.workflow == "up");
            let [up, down] = [0, 1].map(|n| {
                Timetable::new(world.versions[n].definition.schedule.as_ref().unwrap(), &utc, None).unwrap()
            });
            let expected = down.within(everything).filter_map(|tick| {
                let windows = period.parse::<Period>().unwrap().windows(tick, &utc, Some(&down), Some(&up));
                let Windows::Spans { spans, .. } = windows else { unreachable!("both have schedules") };
                let held = ups.iter().filter(|run| spans.iter().any(|span| span.contains(run.planned_at)));
                Some((tick, held.map(|run| &*run.task).collect::<std::collections::BTreeSet<_>>()))
                    .filter(|(_, held)| !held.is_empty())
            });
            let actual = downs.iter().map(|run| (run.planned_at, planned.awaited(&run.task)));
            assert_eq!(
                Vec::from_iter(actual),
                Vec::from_iter(expected),
                "{period} of `{above}` from `{below}`"
            );
            found += downs.len();
        }
    }
    assert!(found > 1000, "{found}");
}

#[test]
fn latest_reaches_up_to_the_upstreams_next_run() {
    let world = World::of([daily("root", 2, ""), daily("user", 5, &waits("root", "latest"))])
        .with_past("root", &["2026-01-16 02:00", "2026-01-18 02:00"]);
    assert_eq!(
        downstream(&world, "root").order(),
        ["root@01-15", "user@01-15 < root@01-15", "user@01-16 < root@01-15"]
    );
}

#[test]
fn a_consumer_without_a_schedule_takes_its_past_times_or_runs_once() {
    let manual = |name, period| format!("{{name: {name}, tasks: {{{}}}}}", waits("root", period));
    let root = "{name: root, schedule: {cron: '0 2,4 * * *'}, tasks: {a: {}}}".to_owned();
    let world =
        World::of([root, manual("ran", "today"), manual("never", "today"), manual("late", "yesterday")])
            .with_past("ran", &["2026-01-15 09:00", "2026-01-16 09:00", "2026-01-17 09:00"]);
    assert_eq!(
        downstream(&world, "root").times()[2..],
        ["never 01-16T02:00 2026-01-15", "ran 01-16T09:00 2026-01-15", "late 01-17T02:00 2026-01-16"]
    );
}

#[test]
fn what_a_sub_workflow_awaits_and_gives_counts_for_its_caller() {
    let world = World::of([
        daily("root", 2, ""),
        daily("whole", 3, "call: {workflow: part}"),
        format!("{{name: part, tasks: {{{}}}}}", waits("root", "today")),
        daily("user", 4, &waits("part", "today")),
    ]);
    assert_eq!(
        downstream(&world, "root").order(),
        ["root@01-15", "whole@01-15 < root@01-15", "user@01-15 < whole@01-15"]
    );
}

#[test]
fn listeners_need_an_event_and_a_circle_of_topics_ends() {
    let relay = |name, from, to| {
        format!(
            "{{name: {name}, on_event: {{topic: {from}}}, tasks: {{tell: {{publish: {{topic: {to}, data: x}}}}}}}}"
        )
    };
    let root = daily("root", 2, "tell: {publish: {topic: loaded, data: x}}");
    let planned = downstream(
        &World::of([root, relay("ping", "loaded", "checked"), relay("pong", "checked", "loaded")]),
        "root",
    );
    assert_eq!(planned.order(), ["root@01-15", "ping@01-15 < root@01-15", "pong@01-15 < ping@01-15"]);
    let step = planned.step("pong@2026-01-15");
    assert_eq!((json!(step.events_from), step.needs_event), (json!(["ping@2026-01-15"]), true));
    assert_eq!(
        planned.plan.warnings,
        ["`ping` will not take the events of `pong`, since they need each other"]
    );
}

#[test]
fn what_is_left_out_is_listed_and_not_followed_and_hidden_names_are_only_counted() {
    let with = |keys: &str, workflow: String| workflow.replacen('{', &format!("{{{keys}, "), 1);
    let foreign = |workspace: &str, name| {
        with(&format!("workspace: {workspace}"), daily(name, 3, &waits("default/root", "today")))
    };
    let world = World::of([
        with("share_read_only: [ours, seen, hidden]", daily("root", 2, "")),
        foreign("ours", "allowed"),
        foreign("seen", "watched"),
        foreign("hidden", "secret"),
        foreign("hidden", "private"),
        with("enabled: false", daily("off", 3, &waits("root", "today"))),
        daily("unwanted", 3, &waits("root", "today")),
        daily("beyond", 4, &waits("unwanted", "today")),
        with("workspace: ours", daily("unshared", 4, &waits("default/off", "today"))),
    ]);
    let planned = world.rerun(
        json!({"workflows": ["root"], "dates": ["2026-01-15"], "downstream": true, "exclude": ["unwanted"]}),
    );
    assert_eq!(planned.order(), ["root@01-15", "ours/allowed@01-15 < root@01-15"]);
    assert_eq!(
        planned.left_out(),
        [
            "default/off: it is disabled",
            "default/unwanted: it is excluded",
            "seen/watched: starting it needs the role `operator` in workspace `seen`",
            "(2 more): in workspaces where you have no role",
        ]
    );
    assert_eq!(
        world.refusal(json!({"workflows": ["seen/watched"], "dates": ["2026-01-15"]})),
        "running `seen/watched` needs the role `operator` in workspace `seen`"
    );
}

#[test]
fn a_workflow_that_builds_on_its_previous_run_is_redone_up_to_now() {
    let planned = downstream(&World::of([daily("total", 2, &waits("total", "previous"))]), "total");
    assert_eq!(planned.order().last().unwrap(), "total@03-09 < total@03-08");
    assert_eq!((planned.plan.runs.len(), planned.left_out().len()), (54, 0));
}

#[test]
fn a_listener_that_also_depends_runs_once_and_an_excluded_one_is_not_triggered() {
    let listening = |workflow: String| workflow.replacen('{', "{on_event: {topic: loaded}, ", 1);
    let world = World::of([
        daily("root", 2, "tell: {publish: {topic: loaded, data: x}}"),
        listening(daily("both", 3, &waits("root", "today"))),
        listening(daily("other", 3, "")),
    ]);
    let planned = world.rerun(
        json!({"workflows": ["root"], "dates": ["2026-01-15"], "downstream": true, "exclude": ["other"]}),
    );
    assert_eq!(planned.times(), ["root 01-16T02:00 2026-01-15", "both 01-16T03:00 2026-01-15"]);
    let step = planned.step("both@2026-01-15");
    assert_eq!((json!(step.events_from), step.needs_event), (json!(["root@2026-01-15"]), false));
    assert_eq!(planned.left_out(), ["default/other: it is excluded"]);
    assert_eq!(&*planned.step("excluded#1").workflow, "other");
    assert!(!planned.definition.workflow.tasks["excluded#1"].is_enabled());
}
