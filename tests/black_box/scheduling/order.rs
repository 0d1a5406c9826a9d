//! Which task runs when: edges, priorities, slots and worker groups.

use iruka_tests::{Run, Server, assert_contains};
use serde_json::{Map, json};

use crate::saying;

#[test]
fn branches_run_side_by_side_and_a_join_waits_for_all() {
    let Server { api, sandbox, .. } = &Server::start();
    let [mut left, mut right] = ["left", "right"].map(|name| sandbox.gate(name));
    let id = api.launch("{name: a, tasks: {left: {shell: cat ~/left}, right: {shell: cat ~/right}, join: {after: [left, right]}}}");
    left.await_task();
    right.await_task();
    left.open();
    let run = api.watch_until(id, |run| run.task("left").state == "succeeded");
    assert_eq!(run.outline(), "running: left succeeded, right running, join pending");
    right.open();
    assert_eq!(api.wait(id).outline(), "succeeded: left succeeded, right succeeded, join succeeded");
}

#[test]
fn a_disabled_task_is_skipped_and_keeps_the_order_around_it() {
    let Server { api, sandbox, .. } = &Server::start();
    let gate = sandbox.gate("gate");
    let id = api.launch(
        "
        name: a
        tasks:
          first: {shell: cat ~/gate}
          off: {after: first, enabled: false, shell: echo off >> ~/ledger}
          last: {after: off, shell: echo last >> ~/ledger}
        ",
    );
    assert_eq!(api.run(id).task("last").state, "pending");
    gate.open();
    assert_eq!(api.wait(id).outline(), "succeeded: first succeeded, off skipped, last succeeded");
    assert_eq!(sandbox.ledger(), ["last"]);
}

#[test]
fn one_slot_goes_by_workflow_priority_then_age_then_task_priority_then_file() {
    let Server { api, sandbox, .. } = &Server::start_with("--slots 1");
    let mut gate = sandbox.gate("gate");
    api.launch("{name: occupant, tasks: {hold: {shell: cat ~/gate}}}");
    gate.await_task();
    let launch = |name: &str, priority: &str, tasks: &[(&str, &str)]| {
        let task =
            |priority| json!({"priority": priority, "shell": "echo $IRUKA_WORKFLOW/$IRUKA_TASK >> ~/ledger"});
        let tasks: Map<_, _> =
            tasks.iter().map(|(name, priority)| (name.to_string(), task(priority))).collect();
        api.launch(json!({"name": name, "priority": priority, "tasks": tasks}).to_string())
    };
    let last = launch("humble", "low", &[("a", "highest")]);
    launch("older", "medium", &[("a", "lowest"), ("z", "medium"), ("b", "medium"), ("c", "high")]);
    launch("newer", "medium", &[("a", "highest")]);
    launch("urgent", "high", &[("a", "lowest")]);
    assert_contains!(api.run(last).task("a").reason(), "free slot");

    gate.open();
    api.wait(last);
    assert_eq!(
        sandbox.ledger(),
        ["urgent/a", "older/c", "older/z", "older/b", "older/a", "newer/a", "humble/a"]
    );
}

#[test]
fn a_task_with_no_worker_says_why_holds_up_nothing_and_runs_once_when_one_comes() {
    let mut server = Server::start();
    let id = server.api.launch(
        "
        name: a
        tasks:
          train: {worker_group: gpu, priority: highest, timeout: 1m, shell: echo trained >> ~/ledger}
          other: {shell: 'true'}
        ",
    );
    server.api.watch_until(id, |run| run.task("other").state == "succeeded");
    assert_eq!(server.api.wait(server.api.launch(saying("later", "hello"))).state, "succeeded");
    assert_contains!(server.iruka(format!("show {id}")).succeeds().stdout, "no worker of group `gpu`");
    assert!(server.api.run(id).task("train").attempts.is_empty());

    server.restart_with("--groups default,gpu");
    assert_eq!(server.api.wait(id).task("train").attempt_states(), ["succeeded"]);
    assert_eq!(server.sandbox.ledger(), ["trained"]);
}

#[test]
fn a_workflow_of_twenty_thousand_tasks_applies_and_runs_in_order() {
    const TASKS: usize = 20_000;
    const WIDTH: usize = 100;
    let upstream = |task: usize| {
        task.checked_sub(WIDTH).map(|above| [above, above - above % WIDTH + (above + 1) % WIDTH])
    };
    let mut file = String::from("name: large\ntasks:\n");
    for task in 0..TASKS {
        let after = upstream(task).map(|[a, b]| format!(", after: [t{a}, t{b}]")).unwrap_or_default();
        file += &format!("  t{task}: {{echo: task {task}{after}}}\n");
    }
    let server = Server::start_with("--slots 100");
    server.sandbox.write("large.yaml", file);
    server.iruka("apply large.yaml").succeeds();
    let run: Run = server.iruka("start large --wait").json();

    assert_eq!(run.tasks.len(), TASKS);
    for (number, task) in run.tasks.iter().enumerate() {
        assert_eq!(task.attempt_states(), ["succeeded"], "{task:?}");
        for above in upstream(number).into_iter().flatten() {
            assert!(
                run.tasks[above].attempts[0].ended_at.unwrap() <= task.attempts[0].started_at,
                "{task:?}"
            );
        }
    }
    assert_eq!(server.api.log(run.id, "t19999"), "task 19999\n");
}
