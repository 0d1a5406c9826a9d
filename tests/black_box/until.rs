//! A task that repeats until a condition holds.

use iruka_model::{AttemptId, RunId};
use iruka_store::Store;
use iruka_tests::{Sandbox, Server, assert_contains, eventually};

use crate::scheduling::await_reason;

#[test]
fn a_task_waits_for_a_file_through_a_restart_and_says_so() {
    let mut server = Server::start_with("--slots 1");
    let run =
        server.api.launch("{name: w, tasks: {arrive: {shell: 'test -f ~/ready', until: {every: 100ms}}}}");
    let patient =
        server.api.launch("{name: p, tasks: {look: {echo: '#{setValue(rows=0)}', until: '#{rows > 0}'}}}");
    await_reason(&server.api, patient, "look", "is false");
    await_reason(&server.api, run, "arrive", "waiting for its `until`: exit code 1");
    server.restart();
    assert_contains!(
        server.iruka(format!("why {patient}")).succeeds().stdout,
        "is waiting for its `until`: `#{rows > 0}` is false; the next try is at"
    );
    server.sandbox.write("ready", "");
    assert_eq!(server.api.wait(run).state, "succeeded");
    assert_eq!(server.api.run(patient).task("look").attempts.len(), 1);
}

const COUNT: &str = r##"
    name: count
    tasks:
      count:
        shell: echo "try $IRUKA_ATTEMPT"; echo "n=$IRUKA_ATTEMPT" >> "$IRUKA_OUTPUT"
        until: {if: "#{n == 23}", every: 100ms}
    "##;

#[test]
fn only_the_latest_tries_stay_on_record_under_their_own_numbers() {
    let server = Server::start();
    let run = server.api.wait(server.api.launch(COUNT));
    let numbers = Vec::from_iter(run.task("count").attempts.iter().map(|attempt| attempt.number));
    assert_eq!((&*run.state, numbers), ("succeeded", Vec::from_iter(4..=23)));
    assert_eq!(server.iruka("logs 1 count --attempt 4").succeeds().stdout, "try 4\n");
    assert_contains!(server.iruka("logs 1 count --attempt 3").exits_with(1).stderr, "from attempt 4 on");

    let runtime = tokio::runtime::Runtime::new().unwrap();
    let store = runtime.block_on(Store::sqlite(&server.sandbox.path("data"))).unwrap();
    let (_, kept) = runtime.block_on(store.attempt(RunId(1), "count", Some(4))).unwrap().unwrap();
    let has_log =
        |serial| !runtime.block_on(store.log_after(AttemptId { serial, ..kept.id }, 0)).unwrap().is_empty();
    eventually("the earlier logs are gone", || has_log(kept.id.serial) && !has_log(kept.id.serial - 1));
    runtime.block_on(store.close());
}

#[test]
fn a_local_run_shows_every_try() {
    let sandbox = Sandbox::new();
    sandbox.write("count.yaml", COUNT);
    let shown = sandbox.iruka("run count.yaml").succeeds().stdout;
    assert_contains!(shown, "try 1\n", "attempt 22 ended", "try 23\n", "on attempt 23");
}
