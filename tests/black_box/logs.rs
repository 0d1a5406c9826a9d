//! Reading and following what tasks print.

use iruka_tests::{Server, assert_contains};
use serde_json::{Value, json};

use crate::saying;

#[test]
fn logs_are_read_by_task_attempt_and_tail() {
    let server = Server::start();
    let run = server.api.wait(server.api.launch(
        "
        name: a
        tasks:
          first: {echo: hello}
          flaky:
            after: first
            retries: 1
            shell: echo try $IRUKA_ATTEMPT; echo warning >&2; printf end; test $IRUKA_ATTEMPT = 2
        ",
    ));
    let logs = |options| server.iruka(format!("logs {} {options}", run.id)).succeeds();
    assert_eq!(logs("flaky").stdout, "try 2\nwarning\nend");
    assert_eq!(logs("flaky --attempt 1").stdout, "try 1\nwarning\nend");
    assert_eq!(logs("flaky --tail 2").stdout, "warning\nend");
    assert_eq!(logs("").rows(), ["first │ hello", "flaky │ try 2", "flaky │ warning", "flaky │ end"]);
    assert_eq!(logs("first --json").json::<Value>(), json!({"task": "first", "attempt": 1, "line": "hello"}));
}

#[test]
fn a_long_log_comes_back_whole_and_so_do_bytes_that_are_not_text() {
    let Server { api, .. } = &Server::start();
    let run = api.wait(
        api.launch(r"{name: a, tasks: {long: {shell: seq 300000}, raw: {shell: printf 'a\0\377\r\n'}}}"),
    );
    let expected: String = (1..=300_000).map(|number| format!("{number}\n")).collect();
    assert!(api.log(run.id, "long") == expected);
    let part = |query| api.get(format!("/runs/{}/log?{query}", run.id)).stream().bytes().unwrap();
    assert!(part("task=long&offset=1000000") == expected[1_000_000..]);
    assert_eq!(part("task=long&tail=2"), "299999\n300000\n");
    assert_eq!(part("task=raw"), &b"a\0\xff\r\n"[..]);
}

#[test]
fn follow_prints_as_the_task_writes_and_goes_on_through_retries_and_later_tasks() {
    let server = Server::start();
    let [mut first, mut second] = ["gate1", "gate2"].map(|name| server.sandbox.gate(name));
    let id = server.api.launch(
        "
        name: a
        tasks:
          talk: {retries: 1, shell: cat ~/gate$IRUKA_ATTEMPT; test $IRUKA_ATTEMPT = 2}
          later: {after: talk, echo: four}
        ",
    );
    first.say("one\n");
    let mut followers =
        ["talk", "", "later"].map(|task| server.iruka(format!("logs {id} {task} -f")).spawn());
    let mut both_print =
        |text| followers[..2].iter_mut().for_each(|follower| _ = follower.await_output(text));
    both_print("one\n");
    first.say("two\n");
    both_print("two\n");
    first.open();
    second.say("three\n");
    both_print("three\n");
    second.open();

    let [task, run, later] = followers.map(|mut follower| follower.exits_with(0));
    assert_eq!(task.stdout, "one\ntwo\nthree\n");
    assert_eq!(run.rows(), ["talk │ one", "talk │ two", "talk │ three", "later │ four"]);
    assert_eq!(later.stdout, "four\n");
}

#[test]
fn a_flood_of_output_takes_bounded_memory_and_its_cut_is_marked() {
    const MIB: u64 = 1 << 20;
    let server = Server::start_with("--log-limit 1MiB");
    let mut gate = server.sandbox.gate("gate");
    let id = server.api.launch(
        r"
        name: a
        tasks:
          flood:
            shell: |
              echo first
              head -c 200M /dev/zero | tr '\0' x
              head -c 200M < <(yes short line)
              echo last
              cat ~/gate
        ",
    );
    assert_eq!(server.api.wait(server.api.launch(saying("beside", "hello"))).state, "succeeded");
    gate.await_task();
    assert!(server.iruka(format!("logs {id} flood")).succeeds().stdout.starts_with("first\nxxx"));

    server.api.control(id, "stop");
    assert_eq!(server.api.wait(id).task("flood").attempt_states(), ["stopped"]);
    let log = server.api.log(id, "flood");
    let (start, rest) = log.split_once("\n[iruka: ").expect("a mark");
    let (mark, end) = rest.split_once("]\n").unwrap();
    let written = 400 * MIB + "first\nlast\n".len() as u64;
    assert_contains!(mark, format!("{} bytes left out", written - (start.len() + end.len()) as u64));
    assert!(start.len() as u64 == MIB && end.ends_with("last\n"));

    let processes = server.sandbox.processes();
    assert_eq!(processes.len(), 2, "the server and its keeper: {processes:?}");
    for process in processes {
        assert!(process.peak_data() < 50 * MIB, "{process:?} took {} MiB", process.peak_data() / MIB);
    }
}

#[test]
fn a_follower_that_began_at_the_tail_goes_on_after_a_restart() {
    let mut server = Server::start();
    let mut gate = server.sandbox.gate("gate");
    let id = server.api.launch("{name: a, tasks: {talk: {shell: 'seq 3; cat ~/gate'}}}");
    server.iruka(format!("logs {id} talk -f")).spawn().await_output("3\n");
    let mut follower = server.iruka(format!("logs {id} talk -f --tail 1")).spawn();
    follower.await_output("3\n");

    server.restart_at_the_same_address();
    gate.say("4\n");
    gate.open();
    assert_eq!(follower.exits_with(0).stdout, "3\n4\n");
}
