use iruka_engine::{ConnectionId, Input};
use iruka_model::attempt::{Availability, Ending, Heartbeat, Hello};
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

    assert_eq!(driver.wait(), 5);
    driver.send(Input::BarServed(driver.bars[0]));
    assert_eq!(driver.states(), "stopped: a stopped");
    assert_eq!(driver.ask(Request::Workers), Ok(Answer::Workers(Vec::new())));
    driver.command(delete()).unwrap();
}

#[test]
fn an_absent_workers_attempt_is_lost_only_once_its_bar_has_been_served() {
    let (mut driver, _) = disconnected("{a: {shell: x}}");
    driver.join(7, &["default"], 1);
    (0..50).for_each(|_| _ = driver.wait());
    assert_eq!(driver.states(), "running: a running");
    let [bar] = driver.bars[..] else { panic!("{:?}", driver.bars) };
    assert_eq!(bar.period.to_string(), "1m5s");

    driver.send(Input::BarServed(bar));
    assert_eq!(
        (driver.task("a").attempts[0].state, driver.launched[0].0),
        (AttemptState::Lost, ConnectionId(7))
    );
    assert!(driver.is_idle());
}

#[test]
fn the_bar_of_an_earlier_absence_loses_nothing() {
    let (mut driver, id) = disconnected("{a: {shell: x}}");
    driver.wait();
    returns(&mut driver, 1, &[id]);
    driver.send(Input::BarServed(driver.bars[0]));
    driver.send(Input::Closed(ConnectionId(2)));
    driver.send(Input::BarServed(driver.bars[0]));
    assert_eq!(driver.task("a").attempts[0].state, AttemptState::Running);
}

#[test]
fn a_stop_ends_even_if_the_worker_cannot_be_barred() {
    let (mut driver, _) = disconnected("{a: {shell: x}}");
    driver.control(Control::Stop).unwrap();
    assert_eq!(driver.wait() + driver.wait(), 135);
    assert_eq!(driver.states(), "stopped: a stopped");
}

fn state_of_the_worker(driver: &mut Driver) -> String {
    let Ok(Answer::Workers(workers)) = driver.ask(Request::Workers) else { panic!("no answer") };
    workers[0].state.to_string()
}

#[test]
fn a_drained_worker_finishes_its_tasks_and_gets_no_more_even_after_a_restart() {
    let mut driver = Driver::running("{a: {shell: x}, b: {shell: x, after: [a]}}");
    let drain = |drained| Command::Drain { worker: "w1".into(), drained, is_registered: false };
    driver.command(drain(true)).unwrap();
    assert_eq!(state_of_the_worker(&mut driver), "draining");
    driver.succeed("a");
    driver.send(Input::Closed(ConnectionId(1)));
    returns(&mut driver, 2, &[]);
    assert_eq!((state_of_the_worker(&mut driver), driver.launched.len()), ("drained".into(), 0));

    driver.command(drain(false)).unwrap();
    assert_eq!(driver.launched_names(), ["b"]);
    let misnamed = Command::Drain { worker: "w".into(), drained: true, is_registered: false };
    let refusal = driver.command(misnamed).unwrap_err();
    assert!(refusal.to_string().starts_with("no worker named `w` is connected"));
}

#[test]
fn a_worker_that_is_short_of_room_gets_no_work_until_it_has_some() {
    let mut driver = Driver::running("{a: {shell: x}, b: {shell: x, after: [a]}}");
    let says = |availability| Input::Heartbeat(ConnectionId(1), Heartbeat { sent: 0, availability });
    driver.send(says(Availability::LowDisk));
    driver.succeed("a");
    assert_eq!((state_of_the_worker(&mut driver), driver.launched.len()), ("low_disk".into(), 0));
    driver.send(says(Availability::Open));
    assert_eq!(driver.launched_names(), ["b"]);
}

#[test]
fn a_clock_that_is_set_back_delays_no_later_timer() {
    let mut driver = Driver::running("{a: {shell: x, retries: 1, retry_delay: 1h}}");
    driver.fail("a");
    driver.wait();
    driver.now = Default::default();
    driver.send(Input::Closed(ConnectionId(1)));
    assert_eq!((driver.wait(), driver.bars.len()), (5, 1));
}
