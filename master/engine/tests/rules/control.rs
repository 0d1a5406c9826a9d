use iruka_model::RunId;
use iruka_model::command::{Command, Control, Decision, Reply, Retry, Start};
use iruka_model::run::WhyStep;

use crate::driver::{Driver, values};

const NOW: &str = "2027-03-10T12:00:00Z";
const CHAIN: &str = "{name: w, tasks: {a: {echo: x}, b: {after: [a], echo: x}, c: {after: [b], echo: x}}}";

fn three_runs(keys: &str) -> Driver {
    let mut driver = Driver::with(NOW, &format!("{{name: w, {keys}, tasks: {{a: {{echo: x}}}}}}"));
    (0..3).for_each(|_| _ = driver.start_at("w", NOW));
    driver
}

fn decide(driver: &mut Driver, task: &str, decision: Decision) -> Reply {
    driver.command(Command::Decide { run: RunId(1), task: task.into(), decision, comment: "fine".into() })
}

#[test]
fn each_overlap_policy_does_as_it_says() {
    assert_eq!(three_runs("overlap: parallel").runs(), "running running running");
    assert_eq!(three_runs("max_active_runs: 2").runs(), "running running queued");
    assert_eq!(three_runs("overlap: wait").runs(), "running queued queued");
    assert_eq!(three_runs("overlap: discard").runs(), "running stopped stopped");
    assert_eq!(three_runs("overlap: replace").runs(), "stopping stopped queued");
}

#[test]
fn a_queued_run_that_is_stopped_ends_at_once_and_the_rest_keep_their_order() {
    let mut driver = three_runs("overlap: wait");
    driver.start_at("w", NOW);
    driver.command(Command::Control(RunId(3), Control::Stop)).unwrap();
    assert_eq!(driver.runs(), "running queued stopped queued");
    driver.fail("a");
    assert_eq!(driver.runs(), "failed running stopped queued");
}

#[test]
fn a_retry_that_ends_at_once_gives_its_place_back() {
    let mut driver = Driver::with(NOW, "{name: w, overlap: wait, tasks: {a: {}}}");
    driver.start_at("w", NOW);
    driver.command(Command::Retry(RunId(1), Retry { all: true, ..Retry::default() })).unwrap();
    driver.start_at("w", NOW);
    assert_eq!(driver.runs(), "succeeded succeeded");
}

#[test]
fn a_pool_limits_its_tasks_and_holds_up_no_others() {
    let mut driver = Driver::new();
    let set = |slots| Command::SetPool { workspace: "default".into(), pool: "db".into(), slots: Some(slots) };
    driver.join(1, &["default"], 9);
    driver.command(set(1)).unwrap();
    driver.start("{name: w, tasks: {a: {echo: x, pool: db}, b: {echo: x, pool: db}, c: {echo: x, pool: db}, d: {echo: x}}}", &[]);
    assert_eq!(driver.launched_names(), ["a", "d"]);
    driver.succeed("a");
    assert_eq!(driver.launched_names(), ["d", "b"]);
    driver.command(set(2)).unwrap();
    assert_eq!(driver.launched_names(), ["d", "b", "c"]);
}

#[test]
fn only_chosen_exit_codes_are_retried() {
    for (codes, states) in [("[3]", "running: a running"), ("[4]", "failed: a failed")] {
        let mut driver =
            Driver::running(&format!("{{a: {{shell: x, retries: 1, retry_delay: 0s, retry_on: {codes}}}}}"));
        driver.fail("a");
        assert_eq!(driver.states(), states);
    }
}

#[test]
fn a_run_can_be_of_some_tasks_only() {
    let b = || vec!["b".into()];
    let cases = [
        (Start { only: b(), ..Start::default() }, "a skipped, b succeeded, c skipped"),
        (Start { from: b(), ..Start::default() }, "a skipped, b succeeded, c succeeded"),
        (Start { to: b(), ..Start::default() }, "a succeeded, b succeeded, c skipped"),
    ];
    for (start, tasks) in cases {
        let mut driver = Driver::with(NOW, CHAIN);
        driver.start_with("w", start).unwrap();
        while let Some(task) = driver.launched_names().pop().map(str::to_owned) {
            driver.succeed(&task);
        }
        assert_eq!(driver.states(), format!("succeeded: {tasks}"));
    }
}

#[test]
fn a_disabled_workflow_takes_only_test_and_dry_runs() {
    let mut driver = Driver::with(NOW, "{name: w, enabled: false, tasks: {a: {echo: x}}}");
    assert!(driver.start_with("w", Start::default()).is_err());
    driver.start_with("w", Start { dry_run: true, ..Start::default() }).unwrap();
    assert_eq!((&*driver.runs(), driver.launched.len()), ("succeeded", 0));
    driver.start_with("w", Start { test: true, ..Start::default() }).unwrap();
    assert_eq!(driver.launched_names(), ["a"]);
}

#[test]
fn a_retry_on_the_latest_version_keeps_what_succeeded_and_takes_new_parameters() {
    let mut driver = Driver::with(NOW, CHAIN);
    driver.start_at("w", NOW);
    driver.succeed("a");
    driver.fail("b");
    driver.apply("{name: w, tasks: {mended: {after: [a], echo: '${how}'}, a: {echo: x}}}").unwrap();
    let retry = Retry { latest: true, params: values(&[("how", "well")]), ..Retry::default() };
    driver.command(Command::Retry(RunId(1), retry)).unwrap();
    assert_eq!(driver.launched[0].1.values["how"], "well");
    driver.succeed("mended");
    assert_eq!(driver.states(), "succeeded: mended succeeded, a succeeded");
}

#[test]
fn marking_a_failed_task_lets_the_run_go_on() {
    let mut driver = Driver::with(NOW, CHAIN);
    driver.start_at("w", NOW);
    assert!(decide(&mut driver, "a", Decision::Succeed).is_err());
    driver.fail("a");
    decide(&mut driver, "a", Decision::Succeed).unwrap();
    decide(&mut driver, "c", Decision::Skip).unwrap();
    driver.succeed("b");
    assert_eq!(driver.states(), "succeeded: a succeeded, b succeeded, c skipped");
}

#[test]
fn delay_sleep_and_approval_wait_without_a_slot_and_across_a_failover() {
    let mut driver = Driver::with(
        NOW,
        "{name: w, tasks: {nap: {sleep: 10m}, ask: {after: [nap], approval: go?}, a: {after: [ask], delay: 90s, echo: x}}}",
    );
    driver.start_at("w", NOW);
    driver.fail_over_at("2027-03-10T12:04:00Z");
    assert_eq!(driver.wait(), 360);
    assert_eq!(driver.task("ask").reason.unwrap(), "waiting for approval: go?");
    decide(&mut driver, "ask", Decision::Approve).unwrap();
    assert!(driver.launched.is_empty());
    assert_eq!((driver.wait(), driver.launched_names()), (90, vec!["a"]));
}

#[test]
fn a_run_that_times_out_fails() {
    let mut driver = Driver::with(NOW, "{name: w, timeout: 1h, tasks: {ask: {approval: go?}}}");
    driver.start_at("w", NOW);
    assert_eq!((driver.wait(), &*driver.states()), (3600, "failed: ask stopped"));
    let why = WhyStep::of(&driver.store.runs[&RunId(1)], &());
    assert_eq!(why.text, "run 1 of `w` has failed: the run timed out, and its task `ask` was unfinished");
}

#[test]
fn a_task_of_an_old_version_fails_rather_than_wait_for_a_deleted_pool() {
    let mut driver = Driver::new();
    let set = |slots| Command::SetPool { workspace: "default".into(), pool: "db".into(), slots };
    driver.join(1, &["default"], 1);
    driver.command(set(Some(1))).unwrap();
    driver.start("{name: w, tasks: {a: {echo: x}, b: {after: [a], echo: x, pool: db}}}", &[]);
    driver.apply("{name: w, tasks: {a: {echo: x}}}").unwrap();
    driver.command(set(None)).unwrap();
    driver.succeed("a");
    assert_eq!(driver.states(), "failed: a succeeded, b failed");

    driver.command(set(Some(1))).unwrap();
    driver.retry().unwrap();
    assert_eq!(driver.launched_names(), ["b"]);
}

#[test]
fn a_mark_leaves_stopped_what_is_after_another_stopped_task() {
    let mut driver = Driver::running("{a: {sleep: 1h}, b: {sleep: 1h}, c: {after: [a, b]}, d: {after: [c]}}");
    driver.control(Control::Stop).unwrap();
    decide(&mut driver, "a", Decision::Skip).unwrap();
    assert_eq!(driver.states(), "stopped: a skipped, b stopped, c stopped, d stopped");
}
