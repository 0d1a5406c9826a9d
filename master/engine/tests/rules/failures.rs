use iruka_model::attempt::Ending;
use iruka_model::command::{Control, Refusal};

use crate::driver::Driver;

fn failing(policy: &str) -> Driver {
    let mut driver = Driver::running(&format!(
        "{{a: {{shell: x, on_failure: {policy}}}, b: {{shell: x, after: [a]}}, c: {{after: [b]}}, \
          side: {{shell: x}}, late: {{shell: x, after: [side]}}}}"
    ));
    driver.fail("a");
    driver
}

#[test]
fn a_failure_blocks_its_descendants_and_no_others() {
    let mut driver = failing("block");
    driver.succeed("side");
    driver.succeed("late");
    assert_eq!(
        driver.states(),
        "failed: a failed, b upstream_failed, c upstream_failed, side succeeded, late succeeded"
    );
    assert_eq!(driver.task("a").reason.unwrap(), "exit code 3");
    assert_eq!(driver.task("c").reason.unwrap(), "`a` failed");
}

#[test]
fn a_failure_can_stop_the_run_which_then_fails() {
    let mut driver = failing("stop_run");
    assert_eq!(driver.cancelled, [driver.launched[0].1.id]);
    driver.finish("side", Ending::Cancelled, &[]);
    assert_eq!(
        driver.states(),
        "failed: a failed, b upstream_failed, c upstream_failed, side stopped, late stopped"
    );
}

#[test]
fn an_ignored_failure_lets_the_run_succeed() {
    let mut driver = failing("ignore");
    ["b", "side", "late"].into_iter().for_each(|task| driver.succeed(task));
    assert_eq!(
        driver.states(),
        "succeeded: a failed, b succeeded, c succeeded, side succeeded, late succeeded"
    );
}

#[test]
fn a_failure_can_pause_the_run_and_resuming_tries_again() {
    let mut driver = failing("pause");
    driver.succeed("side");
    assert_eq!(driver.states(), "paused: a waiting, b pending, c pending, side succeeded, late waiting");
    assert_eq!(driver.task("a").reason.unwrap(), "exit code 3; resume the run to try again");
    driver.control(Control::Resume).unwrap();
    assert_eq!(driver.launched_names(), ["a", "late"]);
}

#[test]
fn retry_delays_back_off_up_to_a_day() {
    let mut driver = Driver::running("{a: {shell: x, retries: 4, retry_delay: 1h, retry_backoff: 4}}");
    let hours = [(); 4].map(|()| {
        driver.fail("a");
        driver.wait() / 3600
    });
    assert_eq!(hours, [1, 4, 16, 24]);
    driver.fail("a");
    assert_eq!((driver.states(), driver.task("a").attempts.len()), ("failed: a failed".into(), 5));
}

#[test]
fn a_timeout_is_a_failure_that_is_retried_once_the_process_is_gone() {
    let mut driver = Driver::running("{a: {shell: x, timeout: 90s, retries: 1}}");
    assert_eq!(driver.wait(), 90);
    assert_eq!((driver.cancelled.len(), driver.launched.len()), (1, 1));
    driver.finish("a", Ending::Cancelled, &[]);
    assert_eq!(driver.task("a").attempts[0].reason.as_deref(), Some("timed out after 1m30s"));
    driver.succeed("a");
    assert!(driver.is_idle());
    assert_eq!(driver.states(), "succeeded: a succeeded");
}

#[test]
fn a_disabled_task_is_skipped_but_keeps_the_order_and_passes_on_a_failure() {
    let tasks = "{a: {shell: x}, off: {shell: x, enabled: false, after: [a]}, b: {shell: x, after: [off]}}";
    let mut driver = Driver::running(tasks);
    assert_eq!(driver.launched_names(), ["a"]);
    driver.fail("a");
    assert_eq!(driver.states(), "failed: a failed, off upstream_failed, b upstream_failed");
    driver.retry().unwrap();
    driver.succeed("a");
    driver.succeed("b");
    assert_eq!(driver.states(), "succeeded: a succeeded, off skipped, b succeeded");
}

#[test]
fn a_stop_ends_waits_at_once_and_retry_redoes_only_what_did_not_succeed() {
    let tasks = "{done: {shell: x}, waits: {shell: x, retries: 1, retry_delay: 1h}, runs: {shell: x}}";
    let mut driver = Driver::running(tasks);
    driver.succeed("done");
    driver.fail("waits");
    driver.control(Control::Stop).unwrap();
    assert_eq!(driver.states(), "stopping: done succeeded, waits stopped, runs running");
    assert!(driver.is_idle());
    assert_eq!(driver.retry(), Err(Refusal::Conflict("cannot retry run 1: it is still stopping".into())));

    driver.finish("runs", Ending::Cancelled, &[]);
    assert_eq!(driver.states(), "stopped: done succeeded, waits stopped, runs stopped");
    driver.retry().unwrap();
    driver.fail("waits");
    assert_eq!(driver.states(), "running: done succeeded, waits waiting, runs running");
}

#[test]
fn a_failure_cascades_down_a_very_long_chain() {
    let chain: String = (1..30_000).map(|n| format!(", t{n}: {{after: [t{}]}}", n - 1)).collect();
    let mut driver = Driver::running(&format!("{{t0: {{shell: x}}{chain}}}"));
    driver.fail("t0");
    assert_eq!(driver.task("t29999").reason.unwrap(), "`t0` failed");
}
