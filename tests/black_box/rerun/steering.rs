//! A rerun is one durable run.

use std::fs;

use iruka_tests::{Gate, Server, eventually};
use serde_json::json;

use super::{apply, assert_succeeds, dependent, job, plain, plan, sorted};

const TWO_DAYS: &str = "rerun first --downstream --date 2024-01-15..2024-01-16 --parallel 2";
const BOTH_ONCE: [&str; 6] =
    ["first-0115", "first-0116", "last-0115", "last-0116", "second-0115", "second-0116"];

/// `first`, `second` and `last`, with a gate for each date of `second`, which has one more task behind it.
fn chain() -> (Server, [Gate; 2]) {
    let server = Server::start();
    let mut second = dependent("second", json!({"workflow": "first"}), json!({}));
    second["tasks"]["more"] = json!({"after": "work", "echo": "done"});
    apply(&server.api, [plain("first"), second, dependent("last", json!({"workflow": "second"}), json!({}))]);
    let gates = ["second-0115", "second-0116"].map(|name| server.sandbox.gate(name));
    (server, gates)
}

#[test]
fn a_rerun_outlives_its_terminal_and_kill_9_of_the_server() {
    let (mut server, mut gates) = chain();
    let mut terminal = server.iruka(TWO_DAYS).args("--wait").spawn();
    gates.iter_mut().for_each(Gate::await_task);
    terminal.kill();
    server.restart();
    drop(gates);

    let rerun = server.api.runs().pop().unwrap();
    assert_eq!((&*rerun.trigger, &*server.api.wait(rerun.id).state), ("rerun", "succeeded"));
    assert_eq!(sorted(&server.sandbox.ledger()), BOTH_ONCE);
    assert_eq!(server.api.runs().len(), 1 + BOTH_ONCE.len());
}

#[test]
fn pause_and_resume_reach_every_child() {
    let (server, mut gates) = chain();
    let (api, rerun) = (&server.api, plan(&server, TWO_DAYS));
    gates.iter_mut().for_each(Gate::await_task);
    api.control(rerun.id(), "pause");
    drop(gates);

    api.watch_until(rerun.id(), |run| run.state == "paused");
    let states = api.workspace("default").runs("second").into_iter().map(|run| run.state);
    assert_eq!(states.collect::<Vec<_>>(), ["paused", "paused"]);
    assert_eq!(api.workspace("default").runs("last"), []);
    api.control(rerun.id(), "resume");
    assert_succeeds(api, &rerun);
    assert_eq!(sorted(&server.sandbox.ledger()), BOTH_ONCE);
}

#[test]
fn stop_reaches_every_child_and_retry_repeats_nothing_that_succeeded() {
    let (mut server, mut gates) = chain();
    let rerun = plan(&server, TWO_DAYS);
    gates.iter_mut().for_each(Gate::await_task);
    server.api.control(rerun.id(), "stop");
    assert_eq!(server.api.wait(rerun.id()).state, "stopped");
    let states = server.api.workspace("default").runs("second").into_iter().map(|run| run.state);
    assert_eq!(states.collect::<Vec<_>>(), ["stopped", "stopped"]);
    eventually("the tasks' processes are gone", || !server.sandbox.has_process("cat"));

    for gate in ["second-0115", "second-0116"] {
        fs::remove_file(server.sandbox.path(gate)).unwrap();
    }
    server.sandbox.write("break-second-0116", "");
    server.iruka(format!("retry {} --wait", rerun.id())).exits_with(1);
    assert_eq!(server.sandbox.ledger()[2..], ["second-0115", "last-0115"]);

    fs::remove_file(server.sandbox.path("break-second-0116")).unwrap();
    server.restart();
    server.iruka(format!("retry {} --wait", rerun.id())).succeeds();
    assert_eq!(sorted(&server.sandbox.ledger()), BOTH_ONCE);
    assert_eq!(server.api.runs().len(), 1 + BOTH_ONCE.len());
}

#[test]
fn a_rerun_yields_its_turn_at_a_slot_unless_it_is_urgent() {
    let server = Server::start_with("--slots 1");
    let Server { api, sandbox, .. } = &server;
    let past = job("past", json!({"priority": "highest"}));
    let today = json!({"name": "today", "priority": "lowest", "tasks": {"work": {"shell": "echo today >> ~/ledger"}}});
    apply(api, [past, today]);

    for (option, order) in [("", ["today", "past-0115"]), ("--urgent", ["past-0115", "today"])] {
        let (before, mut gate) = (sandbox.ledger().len(), sandbox.gate(&format!("slot{option}")));
        api.launch(format!("{{name: holder, tasks: {{hold: {{shell: cat ~/slot{option}}}}}}}"));
        gate.await_task();
        let rerun = plan(&server, &format!("rerun past --date 2024-01-15 {option}"));
        rerun.child(api, 0);
        let other = api.start("today");
        gate.open();
        assert_succeeds(api, &rerun);
        api.wait(other);
        assert_eq!(sandbox.ledger()[before..], order);
    }
}
