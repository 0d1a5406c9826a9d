//! Tasks that wait for runs of other workflows.

use iruka_tests::{Api, Server, assert_contains};
use serde_json::{Value, json};

use super::{await_reason, child, retry, start};
use crate::{column, everything, text};

fn waiting_for(name: &str, depends: &str) -> String {
    format!("---\n{{name: {name}, tasks: {{wait: {{depends: {depends}}}}}}}\n")
}

/// Starts a run of `down` late on the day that these tests are about.
fn launch_dependent(api: &Api, depends: &str) -> i64 {
    start(api, &api.apply(waiting_for("down", depends)), json!({"at": "2026-01-15 23:59"}))
}

#[test]
fn a_dependency_holds_no_slot_and_is_met_only_by_a_real_run_of_its_planned_day() {
    let mut server = Server::start_with("--slots 1");
    let api = &server.api;
    api.apply("{name: up, tasks: {a: {shell: 'true'}, b: {}}}");
    let down = launch_dependent(api, "{workflow: up, period: today}");
    let at = "2026-01-15 02:00";
    for options in [
        json!({"at": "2026-01-16 00:00"}),
        json!({"at": "2026-01-14 23:59"}),
        json!({"at": at, "test": true}),
        json!({"at": at, "dry_run": true}),
        json!({"at": at, "only": ["a"]}),
    ] {
        assert_eq!(api.wait(start(api, "up", options)).state, "succeeded");
        assert_eq!(await_reason(api, down, "wait", "no run yet").outline(), "running: wait waiting");
    }

    // Now the same runs are read from the store.
    server.restart();
    let api = &server.api;
    let second = launch_dependent(api, "{workflow: up, period: today}");
    await_reason(api, second, "wait", "no run yet");
    start(api, "up", json!({"at": at}));
    assert_eq!([down, second].map(|id| api.wait(id).state), ["succeeded"; 2]);
}

#[test]
fn an_upstream_task_with_retries_left_has_not_failed() {
    let Server { api, sandbox, .. } = &Server::start();
    let [first, mut second] = ["1", "2"].map(|name| sandbox.gate(name));
    api.apply(
        "
        name: up
        tasks:
          load: {retries: 1, shell: 'cat ~/$IRUKA_ATTEMPT; test $IRUKA_ATTEMPT = 2'}
          rest: {after: load, sleep: 1h}
        ",
    );
    let up = start(api, "up", json!({"at": "2026-01-15"}));
    let down = launch_dependent(api, "{workflow: up, task: load, on_upstream_failure: fail}");
    await_reason(api, down, "wait", &format!("which is run {up}"));
    first.open();
    second.await_task();
    assert_eq!(api.run(down).outline(), "running: wait waiting");
    second.open();
    assert_eq!(api.wait(down).state, "succeeded");
    assert_eq!(api.run(up).state, "running");
}

#[test]
fn an_earlier_run_that_succeeds_last_does_not_hide_a_later_ones_failure() {
    let Server { api, sandbox, .. } = &Server::start();
    let gate = sandbox.gate("02");
    api.apply("{name: up, tasks: {load: {shell: 'cat ~/$[HH]'}}}");
    let [earlier, later] =
        ["02", "04"].map(|hour| start(api, "up", json!({"at": format!("2026-01-15 {hour}:00")})));
    assert_eq!(api.wait(later).state, "failed");
    gate.open();
    assert_eq!(api.wait(earlier).state, "succeeded");

    for which in ["last", "all"] {
        let down = api.wait(launch_dependent(
            api,
            &format!("{{workflow: up, runs: {which}, on_upstream_failure: fail}}"),
        ));
        assert_eq!((&*down.state, down.task("wait").cause), ("failed", Some(later)));
    }
    assert_eq!(api.wait(launch_dependent(api, "{workflow: up, runs: any}")).state, "succeeded");
}

#[test]
fn marked_days_count_as_done_and_run_nothing() {
    let Server { api, sandbox, .. } = &Server::start();
    api.apply(
        "
        name: up
        timezone: Asia/Shanghai
        schedule: {cron: '0 10,20 * * *', start: 2026-01-01, end: 2026-01-31}
        tasks: {load: {shell: echo ran >> ~/ledger}}
        ",
    );
    let down = launch_dependent(api, "{all: [{workflow: up}, {workflow: up, period: yesterday}]}");
    let marking =
        |date: &str| api.post("/workspaces/default/workflows/up/marks").json(&json!({"date": date}));
    assert_contains!(marking("soon").refused(400), "soon");
    marking("2026-01-15..2026-01-14").refused(400);
    await_reason(api, down, "wait", "no run yet");

    let marked: Value = marking("2026-01-14..2026-01-15").ok();
    let hours: Vec<_> =
        column(&marked["items"], "planned_at").into_iter().map(|time| &text(time)[8..13]).collect();
    assert_eq!(hours, ["14T02", "14T12", "15T02", "15T12"]);
    assert_eq!(api.wait(down).state, "succeeded");
    let run = api.run(marked["items"][0]["id"].as_i64().unwrap());
    assert_eq!((&*run.mode, &*run.outline()), ("marked", "succeeded: load succeeded"));
    assert!(sandbox.ledger().is_empty());
}

#[test]
fn why_leads_through_a_dependency_and_a_sub_workflow_to_the_cause_and_mending_it_releases_all() {
    let Server { api, .. } = &Server::start();
    api.apply("{name: load, workspace: ods, share: [default], tasks: {copy: {shell: exit 7}}}");
    api.apply("{name: up, tasks: {call: {workflow: ods/load}}}");
    let up = start(api, "up", json!({"at": "2026-01-15"}));
    let down = launch_dependent(api, "{workflow: up}");
    await_reason(api, down, "wait", &format!("which failed in run {up}"));

    let why: Value = api.get(format!("/runs/{down}/why")).ok();
    assert_eq!(column(&why["steps"], "run"), [down, up, child(api, up, "call")]);
    assert_eq!(column(&why["steps"], "task"), ["wait", "call", "copy"]);
    assert!(text(&why["sentence"]).ends_with("its task `copy` failed: exit code 7."), "{why}");
    assert_contains!(api.get("/runs/999/why").refused(404), "999");

    api.apply("{name: load, workspace: ods, share: [default], tasks: {copy: {shell: exit 0}}}");
    assert_eq!(retry(api, up, json!({"latest": true})).state, "succeeded");
    assert_eq!(api.wait(down).state, "succeeded");
    let why: Value = api.get(format!("/runs/{down}/why")).ok();
    assert_eq!(why["sentence"], format!("Run {down} of `down` has succeeded."));
}

#[test]
fn recursion_and_workflows_that_would_wait_for_ever_are_refused_on_save() {
    let Server { api, .. } = &Server::start();
    let calling = |name: &str, callee: &str| {
        format!("---\n{{name: {name}, tasks: {{call: {{workflow: {callee}}}}}}}\n")
    };
    let saved: Value = api.post("/apply").body(calling("a", "b") + &calling("b", "c")).ok();
    assert_contains!(text(&saved["items"][1]["warnings"][0]), "no workflow `c`");
    let before = everything(api);
    for (definition, explanation) in [
        (calling("c", "a"), "cannot call itself"),
        ("{name: c, tasks: {each: {foreach: {items: [x], workflow: b}}}}".to_owned(), "cannot call itself"),
        (waiting_for("c", "{workflow: a}"), "for ever"),
        (waiting_for("x", "{workflow: y}") + &waiting_for("y", "{workflow: x}"), "x -> y -> x"),
    ] {
        assert_contains!(api.post("/apply").body(definition).refused(400), explanation);
    }
    assert_eq!(everything(api), before);
    api.apply(waiting_for("x", "{workflow: y}") + &waiting_for("y", "{workflow: x, period: yesterday}"));
}
