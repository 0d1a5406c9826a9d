//! Runs that a task of another run starts.

use iruka_tests::{Server, assert_contains, eventually};
use serde_json::json;

use super::{await_state, child, retry, runs_of, start};

#[test]
fn pause_resume_and_stop_go_all_the_way_down() {
    let Server { api, sandbox, .. } = &Server::start();
    let mut gate = sandbox.gate("gate");
    api.apply("{name: grandchild, tasks: {hold: {shell: cat ~/gate}, long: {after: hold, shell: sleep 1000 & sleep 1000}}}");
    api.apply("{name: child, tasks: {call: {workflow: grandchild}}}");
    let parent = api.launch("{name: parent, tasks: {call: {workflow: child}}}");
    let middle = child(api, parent, "call");
    let family = [parent, middle, child(api, middle, "call")];
    assert_eq!(family.map(|id| api.run(id).parent), [None, Some(parent), Some(middle)]);
    gate.await_task();

    api.control(parent, "pause");
    await_state(api, family[2], "pausing");
    gate.open();
    let paused = family.map(|id| await_state(api, id, "paused"));
    assert_eq!(paused[2].outline(), "paused: hold succeeded, long waiting");

    api.control(parent, "resume");
    eventually("the long task runs", || sandbox.has_process("sleep"));
    assert_eq!(family.map(|id| api.run(id).state), ["running"; 3]);
    api.control(parent, "stop");
    api.wait(parent);
    assert_eq!(family.map(|id| api.run(id).state), ["stopped"; 3]);
    assert!(!sandbox.has_process("sleep") && !sandbox.has_process("bash"));
}

#[test]
fn a_retry_redoes_only_what_failed_in_the_child_and_a_full_one_all_of_it() {
    let mut server = Server::start();
    server.api.apply(
        r#"
        name: child
        params: {table: none}
        tasks:
          good: {shell: 'echo good >> ~/ledger; echo "loaded=${table}" >> "$IRUKA_OUTPUT"'}
          bad: {after: good, shell: echo bad >> ~/ledger; test -e ~/mended}
          last: {after: bad, shell: echo last >> ~/ledger}
        "#,
    );
    let id = server.api.launch(
        "
        name: parent
        tasks:
          call: {workflow: {name: child, params: {table: orders}}}
          report: {after: call, shell: 'echo ${loaded} >> ~/ledger'}
        ",
    );
    let failed = server.api.wait(id);
    assert_eq!(failed.outline(), "failed: call failed, report upstream_failed");
    assert_eq!(server.api.run(failed.task("call").runs[0]).planned_at, failed.planned_at);

    server.restart();
    let Server { api, sandbox, .. } = &server;
    sandbox.write("mended", "");
    assert_eq!(retry(api, id, json!({})).task("call").runs, failed.task("call").runs);
    assert_eq!(sandbox.ledger(), ["good", "bad", "bad", "last", "orders"]);
    assert_eq!(retry(api, id, json!({"all": true})).state, "succeeded");
    assert_eq!(sandbox.ledger()[5..], ["good", "bad", "last", "orders"]);
}

#[test]
fn foreach_keeps_to_its_limit_retries_only_the_failed_item_and_gathers_outputs_in_order() {
    let Server { api, sandbox, .. } = &Server::start();
    let latch = sandbox.latch("latch");
    api.apply(
        r#"
        name: load
        tasks:
          copy:
            shell: |
              flock --shared ~/latch true
              test ${item} != c -o -e ~/mended
              echo "copied=${index}${item}" >> "$IRUKA_OUTPUT"
        "#,
    );
    api.apply(
        r#"
        name: all
        tasks:
          list: {shell: 'echo "tables=${names}" >> "$IRUKA_OUTPUT"'}
          each: {after: list, foreach: {items: "${tables}", workflow: load, parallel: 2}}
        "#,
    );
    let id = start(api, "all", json!({"params": {"names": ["a", "b c", "c", "d"]}}));
    eventually("two items have begun", || runs_of(api, "load").len() >= 2);
    assert_eq!(api.run(id).task("each").runs.len(), 2);
    drop(latch);
    assert_contains!(api.wait(id).task("each").reason(), "1 of 4 runs did not succeed");

    sandbox.write("mended", "");
    let each = retry(api, id, json!({})).task("each").clone();
    assert_eq!(each.outputs["copied"], r#"["0a","1b c","2c","3d"]"#);
    let attempts: Vec<_> = each.runs.iter().map(|&id| api.run(id).task("copy").attempts.len()).collect();
    assert_eq!(attempts, [1, 1, 2, 1]);
}
