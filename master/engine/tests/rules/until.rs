use iruka_model::attempt::Ending;
use iruka_model::command::{Control, Start};
use iruka_model::limits;

use crate::driver::Driver;

fn waiting(settings: &str) -> Driver {
    Driver::running(&format!("{{a: {{shell: x, {settings}}}, b: {{shell: '${{rows}}', after: [a]}}}}"))
}

fn find(driver: &mut Driver, rows: &str) {
    driver.finish("a", Ending::Succeeded, &[("rows", rows)]);
}

#[test]
fn a_task_repeats_until_its_own_outputs_meet_the_condition_and_holds_no_slot_meanwhile() {
    let mut driver = Driver::new();
    driver.join(1, &["default"], 1);
    let tasks = "{a: {shell: x, until: '#{rows > 0}'}, side: {shell: x}, b: {shell: x, after: [a]}}";
    driver.start(&format!("name: w\ntasks: {tasks}"), &[]);
    find(&mut driver, "0");
    assert_eq!(driver.states(), "running: a waiting, side running, b pending");
    assert_eq!(
        driver.task("a").reason.unwrap(),
        "waiting for its `until`: `#{rows > 0}` is false; the next try is at 1970-01-01T00:01:00+00:00"
    );
    assert!(driver.task("a").outputs.is_empty());
    driver.succeed("side");
    assert_eq!(driver.wait(), 60);
    driver.succeed("a");
    assert!(driver.task("a").reason.unwrap().contains("no parameter or output is named `rows`"));
    driver.wait();
    find(&mut driver, "7");
    assert_eq!(driver.states(), "running: a succeeded, side succeeded, b running");
    assert_eq!(driver.task("a").outputs["rows"], "7");
}

#[test]
fn its_own_output_outranks_a_parameter_of_the_start() {
    let mut driver = Driver::new();
    driver.join(1, &["default"], 1);
    driver.start(
        "{name: w, tasks: {a: {shell: x, until: '#{rows > least}'}}}",
        &[("rows", "9"), ("least", "2")],
    );
    find(&mut driver, "2");
    driver.wait();
    find(&mut driver, "3");
    assert_eq!((&*driver.states(), driver.task("a").attempts_made()), ("succeeded: a succeeded", 2));
}

#[test]
fn without_a_condition_any_failure_is_too_early_and_the_last_try_is_at_the_timeout() {
    let mut driver = waiting("until: {every: 40s, timeout: 100s}, retries: 5");
    let waits = [Ending::Failed, Ending::Cancelled, Ending::Failed].map(|ending| {
        driver.finish("a", ending, &[]);
        driver.wait()
    });
    assert_eq!(waits, [40, 40, 20]);
    driver.fail("a");
    assert_eq!(driver.states(), "failed: a failed, b upstream_failed");
    assert_eq!(driver.task("a").reason.unwrap(), "its `until` timed out: exit code 3");

    driver.retry().unwrap();
    driver.fail("a");
    assert_eq!(driver.wait(), 40);
    find(&mut driver, "1");
    assert_eq!(driver.launched[0].1.values["rows"], "1");
}

#[test]
fn with_a_condition_only_failures_in_a_row_use_up_the_retries() {
    let mut driver = waiting("until: '#{rows > 0}', retries: 1, retry_delay: 5s");
    for _ in 0..3 {
        driver.fail("a");
        assert_eq!(driver.wait(), 5);
        find(&mut driver, "0");
        assert_eq!(driver.wait(), 60);
    }
    driver.fail("a");
    driver.wait();
    driver.fail("a");
    assert_eq!(driver.states(), "failed: a failed, b upstream_failed");
}

#[test]
fn a_pause_holds_the_next_try_and_a_stop_ends_the_wait() {
    let mut driver = waiting("until: {timeout: 90s}, on_failure: pause");
    driver.fail("a");
    driver.control(Control::Pause).unwrap();
    driver.wait();
    assert_eq!((&*driver.states(), driver.launched.len()), ("paused: a waiting, b pending", 0));
    driver.fail_over_at("1970-01-01T01:00");
    driver.control(Control::Resume).unwrap();
    driver.fail("a");
    assert_eq!(driver.states(), "paused: a waiting, b pending");
    driver.control(Control::Resume).unwrap();
    driver.fail("a");
    assert_eq!(driver.states(), "running: a waiting, b pending");
    driver.control(Control::Stop).unwrap();
    assert_eq!(driver.states(), "stopped: a stopped, b stopped");
    assert!(driver.is_idle());

    let mut driver = waiting("until: '#{rows > 0}'");
    driver.control(Control::Stop).unwrap();
    find(&mut driver, "0");
    assert_eq!(driver.states(), "stopped: a stopped, b stopped");
}

#[test]
fn a_day_of_tries_keeps_only_the_latest_and_survives_failovers() {
    let mut driver = waiting("until: {}");
    for number in 1..=1441 {
        assert_eq!(driver.launched[0].1.number, number);
        driver.fail("a");
        assert_eq!(driver.task("a").attempts.len(), limits::TRIES_KEPT.min(number as usize));
        if number % 100 == 0 {
            driver.fail_over_at(&driver.now.to_string());
        }
        if number < 1441 {
            assert_eq!(driver.wait(), 60);
        }
    }
    assert_eq!(driver.states(), "failed: a failed, b upstream_failed");
    driver.retry().unwrap();
    assert_eq!((driver.launched[0].1.number, driver.task("a").attempts[0].number), (1442, 1423));
}

#[test]
fn a_dry_run_makes_no_try() {
    let mut driver = Driver::with("2026-01-15", "{name: w, tasks: {a: {shell: x, until: '#{false}'}}}");
    driver.start_with("w", Start { dry_run: true, ..Start::default() }).unwrap();
    assert_eq!(driver.states(), "succeeded: a succeeded");
}
