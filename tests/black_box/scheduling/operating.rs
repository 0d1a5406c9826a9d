//! The ways to start and retry a run, and an operator's word on a task.

use iruka_tests::{Run, Server, assert_contains};
use serde_json::json;

use super::{await_reason, deciding, retry, retrying, start};

const CHAIN: &str = "
    name: chain
    tasks:
      a: {shell: &note 'echo $IRUKA_TASK >> ~/ledger'}
      b: {after: a, shell: *note}
      c: {after: b, shell: *note}
      d: {after: c, shell: *note}
";

#[test]
fn a_start_chooses_its_tasks_and_a_disabled_workflow_takes_only_tests() {
    let Server { api, sandbox, .. } = &Server::start();
    let assert_runs = |options, mode: &str, tasks: &str| {
        sandbox.write("ledger", "");
        let run = api.wait(start(api, "chain", options));
        assert_eq!((&*run.state, &*run.mode, &*sandbox.ledger().concat()), ("succeeded", mode, tasks));
    };
    let refusal = |options, status| api.starting("chain").json(&options).refused(status);
    api.apply(CHAIN);
    assert_runs(json!({}), "normal", "abcd");
    assert_runs(json!({"dry_run": true}), "dry", "");
    assert_runs(json!({"only": ["d", "b"]}), "partial", "bd");
    assert_runs(json!({"from": ["c"]}), "partial", "cd");
    assert_runs(json!({"to": ["b"]}), "partial", "ab");
    assert_runs(json!({"from": ["b"], "to": ["c"]}), "partial", "bc");
    assert_contains!(refusal(json!({"only": ["e"]}), 404), "no task `e`");
    assert_contains!(refusal(json!({"from": ["c"], "to": ["a"]}), 400), "no task lies between");

    api.apply(format!("{CHAIN}    enabled: false"));
    assert_contains!(refusal(json!({}), 409), "disabled");
    assert_runs(json!({"test": true}), "test", "abcd");
}

#[test]
fn a_full_retry_has_fresh_outputs_and_the_same_date() {
    let Server { api, .. } = &Server::start();
    api.apply(
        r#"
        name: a
        params: {day: "$[yyyy-MM-dd-1]"}
        tasks:
          set: {shell: 'echo "now=$(date +%s%N)" >> "$IRUKA_OUTPUT"'}
          say: {after: set, echo: "${day} $[yyyy-MM-dd] ${now}"}
        "#,
    );
    let id = start(api, "a", json!({"at": "2026-03-01"}));
    let stamp = |run: Run| {
        let now = run.task("set").outputs["now"].clone();
        assert_eq!(api.log(id, "say"), format!("2026-02-28 2026-03-01 {now}\n"));
        now
    };
    assert_ne!(stamp(api.wait(id)), stamp(retry(api, id, json!({"all": true}))));
}

#[test]
fn a_retry_goes_on_from_a_task_with_other_parameters_or_on_the_mended_version() {
    let Server { api, sandbox, .. } = &Server::start();
    let with_c =
        |script: &str| CHAIN.replace("after: b, shell: *note", &format!("after: b, shell: '{script}'"));
    let id = api.launch(with_c("exit 1"));
    api.wait(id);
    api.apply(with_c("echo c${mark} >> ~/ledger") + "    params: {mark: {type: integer, default: 1}}");
    let assert_redoes = |options, state: &str, version, tasks: &str| {
        sandbox.write("ledger", "");
        let run = retry(api, id, options);
        assert_eq!((&*run.state, run.version, &*sandbox.ledger().concat()), (state, version, tasks));
    };
    assert_redoes(json!({"from": ["b"]}), "failed", 1, "b");
    assert_redoes(json!({"latest": true}), "succeeded", 2, "c1d");
    assert_redoes(json!({"from": ["c"], "params": {"mark": 2}}), "succeeded", 2, "c2d");

    let before = api.run(id);
    for (options, status, explanation) in [
        (json!({}), 409, "nothing is left"),
        (json!({"from": ["e"]}), 404, "no task `e`"),
        (json!({"all": true, "params": {"mark": "x"}}), 400, "whole number"),
        (json!({"every": true}), 400, "every"),
    ] {
        assert_contains!(retrying(api, id, options).refused(status), explanation);
    }
    assert_eq!(api.run(id), before);
}

#[test]
fn an_approval_waits_for_a_yes_or_a_no() {
    let Server { api, .. } = &Server::start();
    api.apply(
        "{name: a, params: {what: orders}, tasks: {ask: {approval: 'Drop ${what}?'}, drop: {after: ask}}}",
    );
    for (decision, outline, reason) in [
        ("approve", "succeeded: ask succeeded, drop succeeded", "approved: as agreed"),
        ("reject", "failed: ask failed, drop upstream_failed", "rejected: as agreed"),
    ] {
        let id = api.start("a");
        await_reason(api, id, "ask", "waiting for approval: Drop orders?");
        assert_contains!(deciding(api, id, "drop", decision).refused(409), "not waiting for approval");
        assert_contains!(deciding(api, id, "asks", decision).refused(404), "did you mean `ask`");
        assert_contains!(deciding(api, id, "ask", "perhaps").refused(400), "approve");
        deciding(api, id, "ask", decision).ok::<Run>();
        let run = api.wait(id);
        assert_eq!((&*run.outline(), run.task("ask").reason()), (outline, reason));
        deciding(api, id, "ask", decision).refused(409);
    }
}

#[test]
fn a_task_that_is_marked_as_succeeded_or_skipped_lets_the_run_go_on() {
    let Server { api, sandbox, .. } = &Server::start();
    let mut gate = sandbox.gate("gate");
    let id = api.launch(
        "
        name: a
        tasks:
          fail: {shell: cat ~/gate; exit 1}
          nap: {after: fail, sleep: 1h}
          later: {after: nap, shell: echo later >> ~/ledger}
          last: {after: later, shell: echo last >> ~/ledger}
        ",
    );
    gate.await_task();
    assert_contains!(deciding(api, id, "fail", "succeed").refused(409), "is running");
    gate.open();
    assert_eq!(api.wait(id).state, "failed");

    deciding(api, id, "fail", "succeed").ok::<Run>();
    await_reason(api, id, "nap", "sleeping until");
    deciding(api, id, "later", "skip").ok::<Run>();
    deciding(api, id, "nap", "skip").ok::<Run>();
    let run = api.wait(id);
    assert_eq!(run.outline(), "succeeded: fail succeeded, nap skipped, later skipped, last succeeded");
    assert_eq!(run.task("fail").reason(), "marked as succeeded");
    assert_eq!(sandbox.ledger(), ["last"]);
}
