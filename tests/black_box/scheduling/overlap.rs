//! A new run of a workflow whose earlier runs are still active.

use std::thread;

use iruka_tests::{Api, Run, Server, assert_contains};
use serde_json::{Value, json};

use super::{await_state, start};
use crate::{column, text};

/// Its task exits with what comes through its gate, and notes in the ledger if it is not alone.
fn apply_serial(api: &Api, settings: &str) {
    api.apply(format!(
        "
        name: serial
        {settings}
        params: {{gate: none}}
        tasks:
          hold:
            shell: |
              exec 9> ~/lock
              flock --nonblock 9 || echo overlap >> ~/ledger
              echo ${{gate}} >> ~/ledger
              exit $(cat ~/${{gate}})
        "
    ));
}

fn start_at_gate(api: &Api, gate: &str) -> i64 {
    start(api, "serial", json!({"params": {"gate": gate}}))
}

#[test]
fn a_run_that_arrives_as_the_one_before_ends_starts_and_is_alone() {
    let Server { api, sandbox, .. } = &Server::start();
    apply_serial(api, "overlap: wait");
    let (mut gate, mut current) = (sandbox.gate("0"), start_at_gate(api, "0"));
    let endings = ["succeeded", "failed", "stopped"].repeat(5);
    for (round, ending) in (1..).zip(&endings) {
        gate.await_task();
        let next_gate = sandbox.gate(&round.to_string());
        let next = thread::scope(|scope| {
            let next = scope.spawn(|| start_at_gate(api, &round.to_string()));
            match *ending {
                // The gate stays shut, or the task could succeed before the stop reaches it.
                "stopped" => _ = api.wait(api.control(current, "stop").id),
                "failed" => gate.say("3"),
                _ => {}
            }
            drop(gate);
            next.join().unwrap()
        });
        assert_eq!(api.wait(current).state, *ending);
        (gate, current) = (next_gate, next);
    }
    gate.open();
    assert_eq!(api.wait(current).state, "succeeded");
    assert_eq!(sandbox.ledger(), (0..=endings.len()).map(|round| round.to_string()).collect::<Vec<_>>());
}

#[test]
fn a_run_that_times_out_hands_over_and_time_in_the_queue_does_not_count() {
    let Server { api, .. } = &Server::start();
    api.apply("{name: serial, overlap: wait, timeout: 200ms, tasks: {nap: {sleep: 1h}}}");
    let runs = [(); 3].map(|()| api.start("serial")).map(|id| api.wait(id));
    for run in &runs {
        assert_eq!(
            (&*run.outline(), run.reason.as_deref()),
            ("failed: nap stopped", Some("the run timed out"))
        );
    }
    for pair in runs.windows(2) {
        assert!(
            pair[1].ended_at.unwrap().duration_since(pair[0].ended_at.unwrap()).as_millis() >= 200,
            "{pair:?}"
        );
    }
}

#[test]
fn a_queued_run_is_stopped_at_once_and_the_others_keep_their_order() {
    let Server { api, sandbox, .. } = &Server::start();
    apply_serial(api, "overlap: wait");
    let gate = sandbox.gate("running");
    let names = ["first", "middle", "last"];
    names.iter().for_each(|name| sandbox.write(name, "0"));
    let running = start_at_gate(api, "running");
    let [first, middle, last] = names.map(|name| start_at_gate(api, name));

    let queued: Value = api.get("/workspaces/default/runs?state=queued").ok();
    assert_eq!(column(&queued["items"], "id"), [last, middle, first]);
    let why: Value = api.get(format!("/runs/{last}/why")).ok();
    assert_eq!(column(&why["steps"], "run"), [last, running]);
    assert_contains!(text(&why["sentence"]), "waiting for earlier runs");
    assert_contains!(api.post(format!("/runs/{middle}/pause")).refused(409), "queued");

    let stopped = api.control(middle, "stop");
    assert_eq!((&*stopped.outline(), stopped.task("hold").attempts.len()), ("stopped: hold stopped", 0));
    gate.open();
    assert_eq!(api.wait(last).state, "succeeded");
    assert_eq!(sandbox.ledger(), ["running", "first", "last"]);
}

#[test]
fn a_new_run_is_discarded_replaces_the_old_or_waits_for_one_of_several() {
    let Server { api, .. } = &Server::start();
    let three_runs = |name: &str, settings: &str| {
        api.apply(format!("{{name: {name}, {settings}, tasks: {{nap: {{sleep: 1h}}}}}}"));
        [(); 3].map(|()| api.start(name)).map(|id| api.run(id))
    };
    let states = |runs: &[Run; 3]| runs.clone().map(|run| run.state);

    let runs = three_runs("discarding", "overlap: discard");
    assert_eq!(states(&runs), ["running", "stopped", "stopped"]);
    assert_contains!(runs[2].reason.as_ref().unwrap(), format!("discarded, since run {}", runs[0].id));

    let runs = three_runs("replacing", "overlap: replace");
    assert_eq!(states(&runs), ["stopped", "stopped", "running"]);
    assert_eq!(runs[0].reason, Some(format!("replaced by run {}", runs[1].id)));

    let runs = three_runs("limited", "max_active_runs: 2");
    assert_eq!(states(&runs), ["running", "running", "queued"]);
    api.control(runs[1].id, "stop");
    await_state(api, runs[2].id, "running");
}
