//! The calls that plan: what a key, a dry run and history do to their answers.

use iruka_tests::Server;
use serde_json::{Value, json};

const RERUNS: &str = "/workspaces/default/reruns";

#[test]
fn a_key_stands_for_the_request_whatever_has_become_of_its_workflows() {
    let Server { api, .. } = &Server::start();
    api.apply("{name: load, tasks: {a: {}}}");
    let rerun = |date: &str, dry_run: bool| {
        let request = json!({"workflows": ["load"], "dates": [date], "dry_run": dry_run});
        api.post(RERUNS).header("Idempotency-Key", "once").json(&request)
    };
    assert_eq!(rerun("2024-01-15", true).ok::<Value>()["run"], Value::Null);
    assert_eq!(api.runs().len(), 0);

    let first: Value = rerun("2024-01-15", false).ok();
    let id = first["run"].as_i64().unwrap();
    assert_eq!(api.wait(id).state, "succeeded");
    api.delete("/workspaces/default/workflows/load").succeeds();
    for again in [rerun("2024-01-15", false), api.get(format!("/runs/{id}/plan"))] {
        let again: Value = again.ok();
        assert_eq!(
            ["run", "layers", "runs"].map(|key| &again[key]),
            ["run", "layers", "runs"].map(|key| &first[key])
        );
    }
    assert_eq!(api.runs().len(), 2);
    assert!(rerun("2024-01-16", false).refused(400).contains("a different request"));
    assert!(
        api.get(format!("/runs/{}/plan", id + 1)).refused(404).contains("neither a rerun nor a backfill")
    );
}

#[test]
fn history_gives_the_estimate_and_the_times_of_a_consumer_with_no_schedule() {
    let Server { api, .. } = &Server::start();
    api.apply("{name: load, tasks: {a: {sleep: 50ms}}}");
    api.apply("{name: report, tasks: {a: {depends: {workflow: load}}}}");
    let request =
        json!({"workflows": ["load"], "dates": ["2024-01-15"], "downstream": true, "dry_run": true});
    let plan = || api.post(RERUNS).json(&request).ok::<Value>();
    let before = plan();
    assert_eq!(
        (&before["estimate_ms"], &before["without_history"]),
        (&Value::Null, &json!(["load", "report"]))
    );
    assert_eq!(before["runs"][1]["planned_at"], "2024-01-16T00:00:00Z");

    for workflow in ["load", "report"] {
        assert_eq!(
            api.workspace("default").run(workflow, json!({"at": "2024-01-16 09:30"})).state,
            "succeeded"
        );
    }
    let after = plan();
    assert!(after["estimate_ms"].as_u64().unwrap() >= 50, "{after}");
    assert_eq!(after["runs"][1]["planned_at"], "2024-01-16T09:30:00Z");
    assert_eq!(after["runs"].as_array().unwrap().len(), 2);
}
