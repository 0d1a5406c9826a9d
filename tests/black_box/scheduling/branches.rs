//! Paths that a run takes or leaves.

use iruka_tests::Server;
use serde_json::{Value, json};

use super::{start, updating_workspace};

#[test]
fn branches_that_meet_again_run_what_follows_once() {
    let Server { api, .. } = &Server::start();
    api.apply(
        r##"
        name: a
        tasks:
          count: {shell: 'echo "broken=${found}" >> "$IRUKA_OUTPUT"'}
          choose: {after: count, switch: {cases: [{if: "#{broken > 0}", then: [repair]}], default: [x]}}
          repair: {after: choose, echo: repair}
          tell: {after: repair, echo: tell}
          x: {after: [choose, repair], echo: x}
          y: {after: x, echo: y}
        "##,
    );
    for (found, repair) in [(0, "skipped"), (10, "succeeded")] {
        let run = api.wait(start(api, "a", json!({"params": {"found": found}})));
        assert_eq!(
            run.outline(),
            format!(
                "succeeded: count succeeded, choose succeeded, repair {repair}, tell {repair}, x succeeded, y succeeded"
            )
        );
        assert_eq!(["x", "y"].map(|name| run.task(name).attempts.len()), [1, 1]);
    }
}

#[test]
fn conditions_on_edges_combine_by_the_workspaces_policy_unless_the_task_says() {
    let Server { api, .. } = &Server::start();
    api.apply(
        r##"
        name: a
        tasks:
          a: {}
          b: {}
          usual: {after: &mixed [{task: a, if: "#{1 < 2}"}, {task: b, if: "#{2 < 1}"}]}
          own: {after: *mixed, join: any}
        "##,
    );
    let states =
        || api.wait(api.start("a")).tasks.split_off(2).into_iter().map(|task| task.state).collect::<Vec<_>>();
    assert_eq!(states(), ["succeeded", "succeeded"]);
    assert_eq!(updating_workspace(api, json!({"join": "all"})).ok::<Value>()["join"], "all");
    assert_eq!(states(), ["skipped", "succeeded"]);
}

#[test]
fn a_clean_up_hides_no_failure_but_a_condition_handles_it() {
    let Server { api, .. } = &Server::start();
    let outline = |tasks: &str| {
        api.wait(api.launch(format!("{{name: a, tasks: {{load: {{shell: exit 1}}, {tasks}}}}}"))).outline()
    };
    assert_eq!(
        outline("tidy: {after: [{task: load, on: done}]}, tell: {after: [{task: load, on: failure}]}"),
        "failed: load failed, tidy succeeded, tell succeeded"
    );
    assert_eq!(
        outline(
            "ask: {after: load, condition: {when: {task: load}, then: [go], else: [mend]}}, go: {after: ask}, mend: {after: ask}"
        ),
        "succeeded: load failed, ask succeeded, go skipped, mend succeeded"
    );
}
