use std::time::Duration;

use iruka_engine::{Delivery, DeliveryFailure};
use iruka_model::alert::AlertState::{GivenUp, Sent, Waiting};
use iruka_model::command::Command;
use iruka_model::limits;

use super::mail;
use crate::driver::Driver;

/// Each run fails as it starts.
const DOOMED: &str = "{name: w, alerts: [ops], tasks: {a: {workflow: absent}}}";

fn down(seconds: Option<u64>) -> Result<(), DeliveryFailure> {
    Err(DeliveryFailure { message: "it is down".to_owned(), retry_after: seconds.map(Duration::from_secs) })
}

fn ids(delivery: &Delivery) -> Vec<i64> {
    delivery.alerts.iter().map(|record| record.alert.id).collect()
}

fn quiet(workflows: &str) -> Driver {
    let mut driver = Driver::alerting(workflows);
    driver.pass_until("2026-01-15 01:00");
    driver
}

#[test]
fn the_first_of_a_burst_goes_at_once_and_the_rest_as_one_when_the_window_ends() {
    let mut driver = quiet(DOOMED);
    (0..2).for_each(|_| driver.go("w"));
    assert_eq!(ids(&driver.answer(Ok(()))), [1]);
    (0..2).for_each(|_| driver.go("w"));
    assert!(driver.deliveries.is_empty());
    assert_eq!((driver.wait(), ids(&driver.answer(Ok(())))), (60, vec![2, 3, 4]));
    assert!(driver.alerts().iter().all(|alert| alert.state == Sent));

    driver.wait();
    assert!(driver.is_idle());
    driver.go("w");
    assert_eq!(ids(&driver.deliveries[0]), [5]);
}

#[test]
fn a_flood_is_counted_in_bounded_rows() {
    let mut driver = quiet(DOOMED);
    (0..limits::ALERTS_A_MESSAGE + 31).for_each(|_| driver.go("w"));
    let alerts = driver.alerts();
    assert_eq!((alerts.len(), alerts.last().unwrap().unlisted), (limits::ALERTS_A_MESSAGE + 1, 30));
}

#[test]
fn a_dead_channel_is_tried_ever_less_often_for_a_day_and_holds_up_no_other() {
    let mut driver = quiet(&DOOMED.replace("[ops]", "[ops, well]"));
    driver.set_channel("well", Some(mail(&[]))).unwrap();
    driver.pass_until("2026-01-15 02:00");
    driver.go("w");
    assert_eq!(driver.deliveries.len(), 2);
    driver.deliveries.pop();
    driver.answer(down(Some(45)));
    assert_eq!(
        (driver.alerts()[0].state, driver.alerts()[0].error.as_deref()),
        (Waiting, Some("it is down"))
    );

    let mut pauses = Vec::new();
    while driver.alerts()[0].state == Waiting {
        pauses.push(driver.wait());
        driver.answer(down(Some(0)));
    }
    assert_eq!(pauses[..10], [45, 4, 8, 16, 32, 64, 128, 256, 300, 300]);
    assert!((86_400..86_700).contains(&pauses.iter().sum::<u64>()));
    assert_eq!((driver.alerts()[0].state, driver.alerts()[0].tries as usize), (GivenUp, pauses.len() + 1));
}

#[test]
fn a_refusal_and_a_test_are_not_tried_again_and_a_mended_channel_is_tried_at_once() {
    let mut driver = quiet(DOOMED);
    driver.go("w");
    driver.answer(down(Some(600)));
    driver.command(Command::TestAlertChannel { workspace: "default".into(), name: "ops".into() }).unwrap();
    assert_eq!(ids(&driver.answer(down(Some(0)))), [2]);
    driver.set_channel("ops", Some(mail(&[]))).unwrap();
    assert_eq!(ids(&driver.answer(down(None))), [1]);
    assert!(driver.alerts().iter().all(|alert| alert.state == GivenUp));
}

#[test]
fn a_new_leader_sends_the_same_message_again_and_then_what_waited_behind_it() {
    let mut driver = quiet(DOOMED);
    (0..3).for_each(|_| driver.go("w"));
    driver.answer(Ok(()));
    driver.wait();
    driver.go("w");
    assert_eq!(ids(&driver.deliveries.remove(0)), [2, 3]);

    driver.fail_over_at("2026-01-15 02:00");
    driver.go("w");
    assert_eq!(ids(&driver.answer(Ok(()))), [2, 3]);
    driver.pass_until("2026-01-15 02:01");
    assert_eq!(ids(&driver.answer(Ok(()))), [4, 5]);
}

#[test]
fn no_message_shows_a_workflow_to_the_recipients_of_another() {
    let private = DOOMED.replace("name: w", "name: v").replace("[ops]", "[{channel: ops, cc: [x@y.z]}]");
    let mut driver = quiet(&format!("{DOOMED}\n---\n{private}"));
    ["w", "w", "v"].into_iter().for_each(|workflow| driver.go(workflow));
    let sent = driver.deliveries.iter().map(|delivery| (ids(delivery), delivery.recipients.cc.len()));
    assert_eq!(sent.collect::<Vec<_>>(), [(vec![1], 0), (vec![3], 1)]);
}
