use iruka_engine::{ConnectionId, Input};
use iruka_model::attempt::{Ending, Hello};
use iruka_model::command::{Answer, Command, Control, Request};
use iruka_model::run::AttemptState;
use iruka_model::{AttemptId, Epoch};

use crate::driver::{Driver, hello};

fn returns(driver: &mut Driver, incarnation: i64, inventory: &[AttemptId]) {
    let hello = Hello { incarnation, inventory: inventory.to_vec(), ..hello(1, &["default"], 9) };
    driver.send(Input::Hello(ConnectionId(2), hello));
}

fn disconnected(tasks: &str) -> (Driver, AttemptId) {
    let mut driver = Driver::running(tasks);
    let (connection, assignment) = driver.launched.remove(0);
    driver.send(Input::Closed(connection));
    (driver, assignment.id)
}

#[test]
fn a_worker_that_returns_with_its_attempt_keeps_it() {
    let (mut driver, id) = disconnected("{a: {shell: x}}");
    returns(&mut driver, 2, &[id]);
    assert!(driver.launched.is_empty() && driver.cancelled.is_empty() && driver.is_idle());
    assert_eq!(driver.states(), "running: a running");
}

#[test]
fn an_attempt_is_sent_again_only_to_the_incarnation_that_never_got_it() {
    let (mut driver, id) = disconnected("{a: {shell: x}}");
    returns(&mut driver, 1, &[]);
    assert_eq!(driver.launched[0].1.id, id);

    let (mut driver, _) = disconnected("{a: {shell: x}}");
    returns(&mut driver, 2, &[]);
    assert_eq!((driver.task("a").attempts[0].state, driver.launched[0].1.number), (AttemptState::Lost, 2));
}

#[test]
fn an_attempt_that_the_leader_does_not_know_is_ended() {
    let (mut driver, id) = disconnected("{a: {shell: x}}");
    let unknown = AttemptId { epoch: Epoch(0), serial: 7 };
    returns(&mut driver, 1, &[id, unknown]);
    assert_eq!(driver.cancelled, [unknown]);
}

#[test]
fn a_second_worker_with_the_same_identity_is_turned_away() {
    let mut driver = Driver::running("{a: {shell: x}}");
    returns(&mut driver, 2, &[]);
    assert_eq!(driver.dismissed, [ConnectionId(2)]);
    assert_eq!(driver.task("a").attempts.len(), 1);
}

#[test]
fn three_losses_are_forgiven_unless_the_task_says_otherwise() {
    let mut driver = Driver::running("{a: {shell: x}, b: {shell: x, on_lost: fail}}");
    (0..4).for_each(|_| driver.finish("a", Ending::Lost, &[]));
    driver.finish("b", Ending::Lost, &[]);
    assert_eq!(driver.states(), "failed: a failed, b failed");
}

#[test]
fn a_stop_with_nobody_to_answer_ends_in_bounded_time_and_frees_everything() {
    let (mut driver, _) = disconnected("{a: {shell: x}}");
    driver.control(Control::Stop).unwrap();
    let delete = || Command::DeleteWorkflow { workspace: "default".into(), workflow: "w".into() };
    assert!(driver.command(delete()).is_err());

    assert_eq!(driver.wait(), 60);
    assert_eq!(driver.states(), "stopped: a stopped");
    assert_eq!(driver.ask(Request::Workers), Ok(Answer::Workers(Vec::new())));
    driver.command(delete()).unwrap();
}
