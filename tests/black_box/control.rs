//! `start`, `wait`, `pause`, `resume`, `stop` and `retry`.

use iruka_tests::{Run, Server, assert_contains, eventually};

const HOLD_THEN_NOTE: &str = "
    name: a
    tasks:
      hold: {shell: cat ~/gate}
      note: {after: hold, shell: echo noted >> ~/ledger}
";

#[test]
fn start_returns_at_once_and_wait_follows_to_the_end() {
    let server = Server::start();
    let gate = server.sandbox.gate("gate");
    server.api.apply(HOLD_THEN_NOTE);
    let run: Run = server.iruka("start a -p shop=north --at 2026-01-15").json();
    assert_eq!((&*run.state, &*run.params["shop"]), ("running", "north"));
    assert_eq!(run.planned_at, "2026-01-15T00:00:00Z".parse().unwrap());

    let mut wait = server.iruka(format!("wait {}", run.id)).spawn();
    wait.await_output("2 tasks");
    gate.open();
    assert_contains!(wait.exits_with(0).stdout, "of a succeeded");
    assert_eq!(server.sandbox.ledger(), ["noted"]);
    assert_eq!(server.iruka(format!("wait {}", run.id)).json::<Run>(), server.api.run(run.id));
}

#[test]
fn a_failed_run_prints_the_last_lines_of_the_task_that_failed() {
    let server = Server::start();
    server.api.apply(
        "
        name: a
        tasks:
          fine: {echo: all is well}
          load: {after: fine, shell: seq -f 'line %g.' 500; echo the disk is full >&2; exit 3}
        ",
    );
    let printed = server.iruka("start a --wait").exits_with(1).stdout;
    assert_contains!(printed, "load failed: exit code 3", "line 500.", "the disk is full", "iruka retry");
    assert!(!printed.contains("line 1.") && !printed.contains("all is well"), "{printed}");

    let run: Run = server.iruka("start a --wait --json").exits_with(1).json();
    assert_eq!(run.outline(), "failed: fine succeeded, load failed");
    assert_contains!(server.iruka(format!("wait {}", run.id)).exits_with(1).stdout, "the disk is full");
}

#[test]
fn pause_lets_running_tasks_end_and_holds_the_rest_across_a_restart() {
    let mut server = Server::start();
    let mut gate = server.sandbox.gate("gate");
    let id = server.api.launch(HOLD_THEN_NOTE);
    gate.await_task();
    assert_eq!(server.iruka(format!("pause {id}")).json::<Run>().state, "pausing");
    gate.open();
    server.api.watch_until(id, |run| run.state == "paused");

    server.restart();
    let run = server.api.run(id);
    assert_eq!(run.outline(), "paused: hold succeeded, note waiting");
    assert_contains!(run.task("note").reason(), "paused");
    assert!(server.sandbox.ledger().is_empty());
    server.iruka(format!("resume {id} --wait")).succeeds();
    assert_eq!(server.sandbox.ledger(), ["noted"]);
}

#[test]
fn stop_ends_a_run_and_fails_whoever_waits_for_it() {
    let server = Server::start();
    let mut gate = server.sandbox.gate("gate");
    let id = server.api.launch(HOLD_THEN_NOTE);
    let mut wait = server.iruka(format!("wait {id}")).spawn();
    gate.await_task();

    let run: Run = server.iruka(format!("stop {id} --wait")).json();
    assert_eq!(run.outline(), "stopped: hold stopped, note stopped");
    assert_contains!(wait.exits_with(1).stdout, "of a stopped");
    assert!(server.sandbox.ledger().is_empty());
    assert_contains!(server.iruka(format!("resume {id}")).exits_with(1).stderr, "cannot resume");
}

#[test]
fn ctrl_c_of_wait_leaves_the_run_alone() {
    let server = Server::start();
    let gate = server.sandbox.gate("gate");
    server.api.apply(HOLD_THEN_NOTE);
    let mut start = server.iruka("start a --wait").spawn();
    start.await_output("2 tasks");
    start.ctrl_c();
    eventually("the command has ended", || {
        server.sandbox.processes().iter().filter(|process| process.name == "iruka").count() == 1
    });
    gate.open();
    assert_eq!(server.api.wait(server.api.runs()[0].id).state, "succeeded");
}

#[test]
fn retry_after_a_restart_redoes_only_what_failed_with_the_outputs_of_the_rest() {
    let mut server = Server::start();
    let id = server.api.launch(
        r#"
        name: a
        tasks:
          extract: {shell: 'echo extract >> ~/ledger; echo rows=42 >> "$IRUKA_OUTPUT"'}
          load: {after: extract, shell: 'echo load ${rows} >> ~/ledger; test -e ~/mended'}
          report: {after: load, shell: 'echo report ${rows} >> ~/ledger'}
        "#,
    );
    assert_eq!(
        server.api.wait(id).outline(),
        "failed: extract succeeded, load failed, report upstream_failed"
    );

    server.restart();
    server.sandbox.write("mended", "");
    let run: Run = server.iruka(format!("retry {id} --wait")).json();
    assert_eq!(run.task("load").attempt_states(), ["failed", "succeeded"]);
    assert_eq!(server.sandbox.ledger(), ["extract", "load 42", "load 42", "report 42"]);
    assert_contains!(server.iruka(format!("retry {id}")).exits_with(1).stderr, "cannot retry");
}
