use iruka_model::RunId;
use iruka_model::alert::{AlertChannel, AlertEvent, AlertState};
use iruka_model::command::Command;

use crate::driver::Driver;

/// The channel `fix` hears of every failure, and starts `h`.
fn handling(workflows: &str) -> Driver {
    let mut driver = Driver::alerting(workflows);
    let channel =
        AlertChannel { workflow: Some("h".into()), on: vec![AlertEvent::Failure], ..Default::default() };
    driver.set_channel("fix", Some(channel)).unwrap();
    driver
}

#[test]
fn each_alert_starts_one_run_with_its_facts_though_the_workflow_has_to_be_read_and_discards_overlaps() {
    let mut driver = handling(
        "{name: w, tasks: {a: {shell: x}}}\n---\n{name: h, overlap: discard, tasks: {b: {sleep: 1h}}}",
    );
    driver.fail_over_at("2026-01-15 01:00");
    for _ in 0..2 {
        driver.go("w");
        driver.fail("a");
    }
    driver.fail_over_at("2026-01-15 01:01");
    assert_eq!(driver.runs(), "failed running failed queued");
    assert_eq!(
        (driver.alerts()[1].state, driver.alerts()[1].started_run),
        (AlertState::Sent, Some(RunId(4)))
    );
    let params = &driver.store.runs[&RunId(4)].record.start_params;
    let facts = ["event", "workflow", "run", "task"].map(|name| &*params[&format!("alert_{name}")]);
    assert_eq!(facts, ["failure", "w", "3", "a"]);

    driver.pass_until("2026-01-15 04:00");
    let refusal =
        driver.command(Command::DeleteWorkflow { workspace: "default".into(), workflow: "h".into() });
    assert!(refusal.unwrap_err().to_string().contains("alert channel `fix` uses it"));
}

#[test]
fn a_run_that_an_alert_started_starts_no_other_and_nor_do_its_children() {
    let mut driver = handling(
        "{name: w, alerts: [fix], tasks: {a: {shell: x}}}\n---\n{name: h, tasks: {b: {workflow: w}}}",
    );
    driver.go("w");
    driver.fail("a");
    driver.fail("a");
    assert_eq!(driver.runs(), "failed failed failed");
    let states: Vec<_> = driver.alerts().iter().map(|alert| alert.state).collect();
    assert_eq!(states, [AlertState::Sent, AlertState::GivenUp, AlertState::GivenUp]);
}

#[test]
fn a_circle_through_a_topic_ends() {
    let mut driver = handling(
        "{name: w, on_event: {topic: t}, tasks: {a: {workflow: absent}}}\n---\n\
         {name: h, tasks: {b: {publish: {topic: t, data: again}}}}",
    );
    driver.go("w");
    let last = *driver.alerts().last().unwrap();
    assert_eq!(last.id, 13);
    assert!(last.error.as_ref().unwrap().contains("circle"));
}
