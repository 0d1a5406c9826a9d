//! Reruns that are drawn from lineage.

use iruka_tests::{Gate, Server, assert_contains};
use serde_json::{Value, json};

use super::{Plan, WORK, apply, assert_succeeds, dependent, job, plain, plan, schedule, sorted};

/// `b` and `c` depend on `a`, and `d` on both. `c` and `d` are in the workspace `other`.
fn diamond() -> Server {
    let server = Server::start();
    server.api.add_workspace("other");
    let (shared, other) = (json!({"share_read_only": ["other"]}), json!({"workspace": "other"}));
    let both = json!({"all": [{"workflow": "default/b"}, {"workflow": "c"}]});
    apply(
        &server.api,
        [
            job("a", shared.clone()),
            dependent("b", json!({"workflow": "a"}), shared),
            dependent("c", json!({"workflow": "default/a"}), other.clone()),
            dependent("d", both, other),
        ],
    );
    server
}

#[test]
fn a_repair_flows_downstream_and_waits_for_the_new_runs() {
    let server = diamond();
    let Server { api, sandbox, .. } = &server;
    let repair = "rerun a --downstream --date 2024-01-15";
    assert_succeeds(api, &plan(&server, repair));

    let mut gates = ["b-0115", "c-0115"].map(|name| sandbox.gate(name));
    let again = plan(&server, repair);
    gates.iter_mut().for_each(Gate::await_task);
    let [b, c] = gates;
    b.open();
    api.workspace("default").await_runs("b", 2);
    assert_eq!(sandbox.ledger()[4..], ["a-0115", "b-0115"]);
    assert_eq!(api.workspace("other").runs("d").len(), 1, "the old success of `c` must not count");
    c.open();
    assert_succeeds(api, &again);
    assert_eq!(sandbox.ledger()[4..], ["a-0115", "b-0115", "c-0115", "d-0115"]);

    let dry = |arguments: &str| plan(&server, &format!("rerun {arguments} --date 2024-01-15 --dry-run"));
    assert_eq!(dry("a").workflows(), ["a"]);
    assert_eq!(dry("other/c --upstream").workflows(), ["a", "c"]);
    assert_eq!(dry("a --downstream --exclude b").workflows(), ["a", "c", "d"]);
    assert_eq!(dry("a --downstream --exclude b --exclude other/c").workflows(), ["a"]);

    let lineage = |format: &str| server.iruka(format!("lineage a --format {format}")).succeeds().stdout;
    let graph: Value = serde_json::from_str(&lineage("json")).unwrap();
    assert_eq!(graph["edges"].as_array().unwrap().len(), 4, "{graph}");
    assert_contains!(lineage("text"), "other/c", "other/d");
    assert_eq!(lineage("dot").matches("->").count(), 4);
    assert_eq!(lineage("mermaid").matches("-->").count(), 4);
}

#[test]
fn a_rerun_reaches_only_where_its_caller_may_start_runs() {
    let Server { api, sandbox, .. } = &diamond();
    let viewer = api.add_user("viewer", &[("default", "viewer")]);
    let local = api.add_user("local", &[("default", "operator"), ("other", "viewer")]);
    let rerunning = |api: &iruka_tests::Api, workflow: &str| {
        let request = json!({"workflows": [workflow], "downstream": true, "dates": ["2024-01-15"]});
        api.post("/workspaces/default/reruns").json(&request)
    };
    rerunning(&viewer, "a").refused(403);
    rerunning(&local, "other/c").refused(403);
    assert_eq!(api.runs(), []);

    let partial: Plan = rerunning(&local, "a").ok();
    assert_eq!(partial.workflows(), ["a", "b"]);
    assert!(partial.left_out.iter().any(|left| left["workflow"] == "other/c"), "{partial:?}");
    assert_succeeds(&local, &partial);
    assert_eq!(api.workspace("other").runs("c"), []);

    // Retrying somebody else's rerun would start runs in `other` too.
    sandbox.write("break-c-0115", "");
    let whole: Plan = rerunning(api, "a").ok();
    assert_eq!(api.wait(whole.id()).state, "failed");
    local.post(format!("/runs/{}/retry", whole.id())).refused(403);
    local.get(format!("/workspaces/default/workflows/rerun%23{}?version=1", whole.id())).refused(404);
    let stranger = api.add_user("stranger", &[("default", "operator")]);
    let seen: Value = stranger.get("/workspaces/default/lineage?workflow=a").ok();
    assert!(!seen.to_string().contains("other/d"), "{seen}");
}

#[test]
fn next_day_and_monthly_consumers_are_found() {
    let server = Server::start();
    let monthly = json!({"schedule": schedule("0 4 1 * *")});
    apply(
        &server.api,
        [
            plain("daily"),
            dependent("next_day", json!({"workflow": "daily", "period": "yesterday"}), json!({})),
            dependent("monthly", json!({"workflow": "daily", "period": "last_month"}), monthly),
        ],
    );
    server.iruka("mark daily --date 2024-01-01..2024-01-31").succeeds();

    let rerun = plan(&server, "rerun daily --downstream --date 2024-01-15..2024-01-16");
    assert_eq!(
        sorted(&rerun.ticks()),
        ["daily 01-16T02", "daily 01-17T02", "monthly 02-01T04", "next_day 01-17T02", "next_day 01-18T02"]
    );
    assert_succeeds(&server.api, &rerun);
    let ledger = server.sandbox.ledger();
    let place = |line: &str| ledger.iter().position(|written| written == line).expect(line);
    assert_eq!(ledger.len(), 5);
    assert!(place("daily-0116") < place("monthly-0131"), "{ledger:?}");
    assert!(place("daily-0116") < place("next_day-0117"), "{ledger:?}");
}

#[test]
fn neither_an_event_nor_a_call_runs_a_workflow_twice() {
    let server = Server::start();
    let announce = json!({"after": "call", "publish": {"topic": "loaded", "data": "day $[MMdd-1]"}});
    let tasks =
        json!({"work": {"shell": WORK}, "call": {"after": "work", "workflow": "part"}, "tell": announce});
    let listener = json!({"schedule": null, "on_event": {"topic": "loaded"}});
    apply(
        &server.api,
        [
            job("source", json!({"tasks": tasks})),
            job("part", json!({"schedule": null})),
            job("sink", listener),
        ],
    );

    assert_succeeds(&server.api, &plan(&server, "rerun source --downstream --date 2024-01-15"));
    assert_eq!(server.sandbox.ledger(), ["source-0115", "part-0115", "sink-0115"]);
    // A trigger takes events in order, so by this one's run it has dealt with the rerun's.
    let workspace = server.api.workspace("default");
    workspace.publish("loaded", "later");
    let runs = workspace.await_runs("sink", 2);
    assert_eq!([&runs[0].event().data, &runs[1].event().data], ["day 0115", "later"]);
}
