use iruka_model::RunId;
use iruka_model::command::{Answer, Command, Retry, Start};

use crate::driver::Driver;

const NOW: &str = "2027-03-10T12:00:00Z";
const WAITING: &str = "running: wait waiting";
const PASSED: &str = "succeeded: wait succeeded";

fn waiting_for(depends: &str, upstream_keys: &str) -> Driver {
    let tasks = "{a: {echo: x}, b: {after: [a], echo: x}}";
    let workflows = format!(
        "{{name: down, tasks: {{wait: {{depends: {depends}}}}}}}\n---\n{{name: up, {upstream_keys} tasks: {tasks}}}\n---\n{{name: other, tasks: {{a: {{}}}}}}"
    );
    let mut driver = Driver::with(NOW, &workflows);
    driver.start_at("down", NOW);
    driver
}

fn run_upstream(driver: &mut Driver, at: &str) {
    driver.start_at("up", at);
    driver.succeed("a");
    driver.succeed("b");
}

#[test]
fn it_waits_with_no_timer_and_matches_by_planned_time() {
    let mut driver = waiting_for("{workflow: up}", "");
    assert!(driver.is_idle());
    run_upstream(&mut driver, "2027-03-09T23:59:59Z");
    assert_eq!(driver.states(), WAITING);
    driver.fail_over_at("2027-03-11T00:30:00Z");
    run_upstream(&mut driver, "2027-03-10T02:00:00Z");
    assert_eq!(driver.states(), PASSED);
}

#[test]
fn it_can_wait_for_one_task() {
    let mut driver = waiting_for("{workflow: up, task: a}", "");
    driver.start_at("up", NOW);
    driver.succeed("a");
    assert_eq!(driver.runs(), "succeeded running");
}

#[test]
fn mending_a_failed_upstream_releases_it_unless_it_gives_up() {
    for (policy, states) in [("wait", PASSED), ("fail", "failed: wait failed")] {
        let mut driver = waiting_for(&format!("{{workflow: up, on_upstream_failure: {policy}}}"), "");
        driver.start_at("up", NOW);
        driver.fail("a");
        assert!(driver.task("wait").reason.unwrap().ends_with("which failed in run 2"));
        driver.command(Command::Retry(RunId(2), Retry::default())).unwrap();
        driver.succeed("a");
        driver.succeed("b");
        assert_eq!(driver.states(), states);
    }
}

#[test]
fn dry_test_and_partial_runs_do_not_count_but_a_mark_does() {
    let mut driver = waiting_for("{workflow: up}", "");
    driver.start_with("up", Start { dry_run: true, ..Start::default() }).unwrap();
    driver.start_with("up", Start { test: true, only: vec!["a".into()], ..Start::default() }).unwrap();
    driver.start_with("up", Start { only: vec!["b".into()], ..Start::default() }).unwrap();
    driver.succeed("a");
    driver.succeed("b");
    assert_eq!(driver.runs(), "running succeeded succeeded succeeded");
    let mark =
        Command::Mark { workspace: "default".into(), workflow: "up".into(), days: "2027-03-10".into() };
    driver.command(mark).unwrap();
    assert_eq!(driver.states(), PASSED);
}

#[test]
fn every_tick_of_the_period_is_needed() {
    let mut driver = waiting_for("{workflow: up}", "schedule: {cron: '0 14,16 * * *'},");
    for states in [WAITING, PASSED] {
        assert_eq!(driver.wait(), 7200);
        driver.succeed("a");
        driver.succeed("b");
        assert_eq!(driver.states(), states);
    }
}

#[test]
fn all_needs_each_and_any_needs_one() {
    for (group, states) in [("all", WAITING), ("any", PASSED)] {
        let mut driver = waiting_for(&format!("{{{group}: [{{workflow: up}}, {{workflow: other}}]}}"), "");
        driver.start_at("other", NOW);
        assert_eq!(driver.states(), states);
        run_upstream(&mut driver, NOW);
        assert_eq!(driver.states(), PASSED);
    }
}

#[test]
fn a_workflow_can_wait_for_its_own_previous_run_and_the_first_waits_for_nothing() {
    let mut driver = Driver::with(
        NOW,
        "{name: w, schedule: {cron: '0 2 * * *'}, tasks: {wait: {depends: {workflow: w}}, a: {after: [wait], echo: x}}}",
    );
    driver.wait();
    driver.wait();
    assert_eq!((&*driver.runs(), driver.launched.len()), ("running running", 1));
    driver.succeed("a");
    assert_eq!(driver.launched[0].1.run, RunId(2));
}

#[test]
fn a_tick_that_its_own_schedule_left_out_does_not_hold_a_workflow_up_for_ever() {
    let mut driver = Driver::with(
        NOW,
        "{name: w, schedule: {cron: '0 2 * * *', missed: skip}, tasks: {wait: {depends: {workflow: w}}}}",
    );
    driver.wait();
    driver.fail_over_at("2027-03-13T12:00:00Z");
    driver.wait();
    assert_eq!(driver.runs(), "succeeded succeeded");
}

#[test]
fn a_cycle_among_workflows_is_reported_on_saving() {
    let mut driver = waiting_for("{workflow: up}", "");
    let refusal = driver.apply("{name: up, tasks: {wait: {depends: {workflow: down}}}}").unwrap_err();
    assert!(refusal.to_string().contains("down"), "{refusal}");
    driver.apply("{name: up, tasks: {wait: {depends: {workflow: down, period: yesterday}}}}").unwrap();
}

const ONE_DAY_AT_A_TIME: &str = "{name: w, overlap: wait, schedule: {cron: '0 2 * * *'},
  tasks: {wait: {depends: {workflow: w}}, a: {after: [wait], echo: x}}}";

#[test]
fn a_run_lends_its_place_to_the_retry_that_it_waits_for() {
    let mut driver = Driver::with(NOW, ONE_DAY_AT_A_TIME);
    driver.wait();
    driver.fail("a");
    driver.wait();
    driver.wait();
    assert_eq!(driver.runs(), "failed running queued");
    driver.fail_over_at("2027-03-13T12:00:00Z");
    driver.retry().unwrap();
    assert_eq!(driver.runs(), "running running queued");
    driver.succeed("a");
    assert_eq!(driver.runs(), "succeeded running queued");
    driver.succeed("a");
    driver.succeed("a");
    assert_eq!(driver.runs(), "succeeded succeeded succeeded");
}

#[test]
fn a_run_lends_its_place_only_once_it_runs_nothing_itself() {
    let mut driver = Driver::with(NOW, &ONE_DAY_AT_A_TIME.replace("tasks: {", "tasks: {aside: {echo: x}, "));
    driver.wait();
    driver.succeed("aside");
    driver.fail("a");
    driver.wait();
    driver.wait();
    driver.start_at("w", "2027-03-11T02:00:00Z");
    assert_eq!(driver.runs(), "failed running queued queued");
    driver.succeed("aside");
    assert_eq!(driver.runs(), "failed running queued running");
}

#[test]
fn saving_warns_of_a_task_that_the_upstream_lacks() {
    let mut driver = Driver::with(NOW, "{name: up, tasks: {load: {}}}");
    let mut warnings = |task: &str, beside: &str| {
        let down =
            format!("{{name: down, tasks: {{wait: {{depends: {{workflow: up, task: {task}}}}}}}}}{beside}");
        let Ok(Answer::Saved(saved)) = driver.apply(&down) else { panic!("not saved") };
        saved[0].warnings.concat()
    };
    assert_eq!(warnings("load", ""), "");
    assert_eq!(warnings("loads", ""), "workflow `up` has no task `loads`; did you mean `load`?");
    assert_eq!(warnings("loads", "\n---\n{name: up, tasks: {loads: {}}}"), "");
}

#[test]
fn a_run_lends_its_place_only_once_nothing_else_of_it_can_start() {
    let tasks = "{wait: {depends: {workflow: w}}, a: {after: [wait], echo: x}, b: {echo: x}, c: {after: [b], echo: x}}";
    let mut driver = Driver::with(NOW, &format!("{{name: w, overlap: wait, tasks: {tasks}}}"));
    driver.start_at("w", "2027-03-08");
    driver.fail("a");
    driver.succeed("b");
    driver.succeed("c");
    driver.start_at("w", "2027-03-09");
    driver.retry().unwrap();
    driver.succeed("b");
    assert_eq!(driver.runs(), "queued running");
    driver.succeed("c");
    assert_eq!(driver.launched_names(), ["a"]);
}
