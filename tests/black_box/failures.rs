//! What follows when a task fails: retries, timeouts and `on_failure`.

use iruka_tests::{Server, assert_contains};

#[test]
fn retries_wait_longer_each_time() {
    let Server { api, .. } = &Server::start();
    let run = api.wait(api.launch(
        "
        name: a
        defaults: {retries: 2, retry_delay: 200ms, retry_backoff: 2}
        tasks:
          flaky: {shell: test $IRUKA_ATTEMPT = 3}
          hopeless: {shell: exit 7, retries: 1}
        ",
    ));
    assert_eq!(run.outline(), "failed: flaky succeeded, hopeless failed");
    assert_eq!(run.task("flaky").attempt_states(), ["failed", "failed", "succeeded"]);
    for (pair, delay) in run.task("flaky").attempts.windows(2).zip([200, 400]) {
        assert!(
            pair[1].started_at.duration_since(pair[0].ended_at.unwrap()).as_millis() >= delay,
            "{pair:?}"
        );
    }
    let exit_codes: Vec<_> = run.task("hopeless").attempts.iter().map(|attempt| attempt.exit_code).collect();
    assert_eq!(exit_codes, [Some(7); 2]);
}

#[test]
fn a_task_that_waits_to_retry_says_so_and_holds_no_slot() {
    let Server { api, .. } = &Server::start_with("--slots 1");
    let id = api.launch(
        "{name: a, tasks: {flaky: {shell: exit 3, retries: 1, retry_delay: 1h}, other: {shell: 'true'}}}",
    );
    let run = api.watch_until(id, |run| run.task("other").state == "succeeded");
    assert_eq!(run.task("flaky").state, "waiting");
    assert_contains!(run.task("flaky").reason(), "exit code 3", "next attempt");
    assert_eq!(api.control(id, "stop").outline(), "stopped: flaky stopped, other succeeded");
}

#[test]
fn a_timeout_fails_each_attempt_that_outlasts_it() {
    let Server { api, .. } = &Server::start();
    let run = api.wait(api.launch(
        "
        name: a
        tasks:
          slow: {shell: sleep 1000, timeout: 200ms, retries: 1}
          quick: {shell: 'true', timeout: 1h}
        ",
    ));
    assert_eq!(run.outline(), "failed: slow failed, quick succeeded");
    assert_eq!(run.task("slow").attempt_states(), ["timed_out", "timed_out"]);
    assert_contains!(run.task("slow").reason(), "timed out");
}

#[test]
fn a_script_fails_at_its_first_failing_command_unless_told_otherwise() {
    let Server { api, .. } = &Server::start();
    let run = api.wait(api.launch(
        "
        name: a
        tasks:
          command: {shell: false; echo went on}
          pipe: {shell: false | cat; echo went on}
          lenient: {shell: false; echo went on, fail_fast: false}
          python: {python: 1 / 0}
        ",
    ));
    assert_eq!(run.outline(), "failed: command failed, pipe failed, lenient succeeded, python failed");
    assert_eq!([api.log(run.id, "command"), api.log(run.id, "lenient")], ["", "went on\n"]);
    assert_contains!(api.log(run.id, "python"), "ZeroDivisionError");
}

/// `risky` fails until the file `mended` exists. Beside it, `beside` stands at a gate.
fn with_on_failure(policy: &str) -> String {
    format!(
        "
        name: a
        tasks:
          risky: {{shell: test -e ~/mended, on_failure: {policy}}}
          next: {{after: risky, echo: hello}}
          beside: {{shell: cat ~/gate}}
        "
    )
}

#[test]
fn a_failure_blocks_only_what_comes_after_it_unless_it_is_ignored() {
    for (policy, outcome) in [
        ("block", "failed: risky failed, next upstream_failed, beside succeeded"),
        ("ignore", "succeeded: risky failed, next succeeded, beside succeeded"),
    ] {
        let Server { api, sandbox, .. } = &Server::start();
        let gate = sandbox.gate("gate");
        let id = api.launch(with_on_failure(policy));
        api.watch_until(id, |run| run.task("risky").state == "failed");
        gate.open();
        assert_eq!(api.wait(id).outline(), outcome);
    }
}

#[test]
fn stop_run_ends_the_other_branches() {
    let Server { api, sandbox, .. } = &Server::start();
    let _never_opened = sandbox.gate("gate");
    let run = api.wait(api.launch(with_on_failure("stop_run")));
    assert_eq!(
        [&run.state, &run.task("risky").state, &run.task("beside").state],
        ["failed", "failed", "stopped"]
    );
    assert!(run.task("next").attempts.is_empty());
}

#[test]
fn pause_on_failure_tries_again_when_the_run_is_resumed() {
    let Server { api, sandbox, .. } = &Server::start();
    let gate = sandbox.gate("gate");
    let id = api.launch(with_on_failure("pause"));
    gate.open();
    assert_contains!(api.watch_until(id, |run| run.state == "paused").task("risky").reason(), "resume");

    sandbox.write("mended", "");
    api.control(id, "resume");
    let run = api.wait(id);
    assert_eq!(run.outline(), "succeeded: risky succeeded, next succeeded, beside succeeded");
    assert_eq!(run.task("risky").attempt_states(), ["failed", "succeeded"]);
}
