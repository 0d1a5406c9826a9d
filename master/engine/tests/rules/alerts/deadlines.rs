use iruka_engine::Input;
use iruka_model::alert::AlertEvent::{self, DeadlineAtRisk, DeadlineMissed, Failure};
use iruka_model::command::{Command, Control};
use iruka_model::forecast::ForecastRun;
use iruka_model::run::RunState;

use super::mail;
use crate::driver::{Driver, time};

fn nightly(schedule: &str, more: &str) -> Driver {
    Driver::alerting(&format!(
        "{{name: w, schedule: {{cron: '0 2 * * *', {schedule}}}, deadline: '08:00', alerts: [ops], {more} \
         tasks: {{a: {{shell: x}}}}}}"
    ))
}

fn events(driver: &Driver) -> Vec<AlertEvent> {
    driver.alerts().iter().filter_map(|alert| alert.event).collect()
}

fn late(ends_at: Option<&str>) -> Input {
    Input::Forecast(vec![ForecastRun {
        workspace: "default".into(),
        workflow: "w".into(),
        id: None,
        planned_at: time("2026-01-15 02:00"),
        timezone: "UTC".into(),
        starts_at: None,
        ends_at: ends_at.map(time),
        state: RunState::Succeeded,
        deadline: Some(time("2026-01-15 08:00")),
        misses_deadline: true,
        problem: ends_at.is_none().then(|| "task `a` waits for approval".to_owned()),
        without_history: Vec::new(),
    }])
}

#[test]
fn a_failed_run_puts_its_deadline_at_risk_and_misses_it_once_across_restarts() {
    let mut driver = nightly("", "");
    driver.set_channel("sla", Some(mail(&[DeadlineAtRisk]))).unwrap();
    driver.pass_until("2026-01-15 02:00");
    driver.fail("a");
    assert_eq!(driver.told(), ["ops: default/w failed", "sla: default/w may miss its deadline"]);
    for now in ["2026-01-15 07:00", "2026-01-15 09:00", "2026-01-15 10:00"] {
        driver.fail_over_at(now);
    }
    assert_eq!(events(&driver), [Failure, DeadlineAtRisk, DeadlineMissed]);
    assert_eq!(driver.alerts()[2].reason, "run 1 failed: task `a` failed: exit code 3");
}

#[test]
fn a_retry_or_any_other_run_of_the_planned_time_can_still_meet_it() {
    let mend: [fn(&mut Driver); 2] =
        [|driver| _ = driver.retry().unwrap(), |driver| _ = driver.start_at("w", "2026-01-15 02:00")];
    for mend in mend {
        let mut driver = nightly("", "");
        driver.pass_until("2026-01-15 02:00");
        driver.fail("a");
        mend(&mut driver);
        driver.succeed("a");
        driver.pass_until("2026-01-15 23:00");
        assert_eq!(events(&driver), [Failure]);
    }
}

#[test]
fn a_queued_run_misses_it_and_a_run_for_a_day_gone_by_has_none() {
    let mut driver = nightly("", "overlap: wait,");
    driver.start_at("w", "2026-01-01 02:00");
    driver.pass_until("2026-01-15 08:00");
    assert_eq!((&*driver.runs(), events(&driver)), ("running queued", vec![DeadlineMissed]));
    assert_eq!(driver.alerts()[0].reason, "waiting for earlier runs of the workflow to end");
}

#[test]
fn ticks_that_an_outage_has_cost_their_runs_are_told_of() {
    let mut driver = nightly("missed: skip", "");
    driver.fail_over_at("2026-01-16 03:00");
    assert_eq!((&*driver.runs(), events(&driver)), ("", vec![DeadlineAtRisk, DeadlineMissed]));
    driver.pass_until("2026-01-16 08:00");
    assert_eq!(driver.alerts()[2].planned_at, Some(time("2026-01-16 02:00")));
    assert!(driver.alerts().iter().all(|alert| alert.reason.contains("gets no run")));
}

#[test]
fn a_stop_calls_off_the_deadline_unless_a_schedule_owes_it() {
    let mut driver = Driver::alerting(
        "{name: w, schedule: {cron: '0 2 * * *'}, deadline: '08:00', alerts: [ops], tasks: {a: {approval: ok}}}",
    );
    driver.go("w");
    driver.control(Control::Stop).unwrap();
    driver.pass_until("2026-01-15 02:00");
    driver.command(Command::Control(iruka_model::RunId(2), Control::Stop)).unwrap();
    driver.pass_until("2026-01-15 09:00");
    assert_eq!(events(&driver), [DeadlineAtRisk, DeadlineMissed]);
    assert!(driver.alerts().iter().all(|alert| alert.run == Some(iruka_model::RunId(2))));
}

#[test]
fn a_forecast_warns_once_even_before_the_run_exists_and_a_schedule_that_is_off_owes_nothing() {
    let mut driver = nightly("", "");
    driver.pass_until("2026-01-15 00:30");
    assert_eq!(driver.forecasts, 1, "none is asked for while one is being made");
    driver.send(late(Some("2026-01-15 09:00")));
    driver.fail_over_at("2026-01-15 01:00");
    driver.send(late(Some("2026-01-15 09:30")));
    assert_eq!(driver.alerts()[0].reason, "by the forecast it ends at 2026-01-15T09:00:00+00:00");

    let (workspace, workflow) = ("default".into(), None);
    driver.command(Command::SwitchSchedule { workspace, workflow, enabled: false }).unwrap();
    driver.pass_until("2026-01-16 09:00");
    assert_eq!((events(&driver), driver.forecasts), (vec![DeadlineAtRisk], 1));
}

#[test]
fn a_wait_of_unknown_length_is_a_risk_only_in_the_last_hour() {
    let mut driver = nightly("", "");
    driver.pass_until("2026-01-15 06:55");
    driver.send(late(None));
    assert!(driver.told().is_empty());
    driver.pass_until("2026-01-15 07:00");
    driver.send(late(None));
    assert_eq!(driver.alerts()[0].reason, "by the forecast, task `a` waits for approval");
}
