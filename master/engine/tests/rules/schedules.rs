use iruka_model::command::Command;

use crate::driver::{Driver, time};

const NOW: &str = "2027-03-10T00:30:00Z";

fn hourly(keys: &str) -> String {
    format!("{{name: w, schedule: {{cron: '0 * * * *', start: 2020-01-01, {keys}}}, tasks: {{a: {{}}}}}}")
}

/// The hour of the day for which each run is planned.
fn hours(driver: &Driver) -> Vec<u64> {
    let planned = driver.store.runs.values().map(|run| run.record.planned_at);
    planned.map(|planned| planned.since(time("2027-03-10")).as_secs() / 3600).collect()
}

fn switch(driver: &mut Driver, enabled: bool) {
    driver.command(Command::SwitchSchedule { workspace: "default".into(), workflow: None, enabled }).unwrap();
}

#[test]
fn ticks_of_an_outage_follow_the_policy_and_its_window() {
    let cases: [(_, &[u64]); 4] = [
        ("", &[1, 2, 3, 4]),
        ("missed: latest", &[4]),
        ("missed: skip", &[]),
        ("missed_window: 2h", &[3, 4]),
    ];
    for (keys, fired) in cases {
        let mut driver = Driver::with(NOW, &hourly(keys));
        driver.fail_over_at("2027-03-10T04:20:00Z");
        assert_eq!(hours(&driver), fired, "{keys}");
        assert_eq!((driver.wait(), hours(&driver).pop()), (40 * 60, Some(5)));
    }
}

#[test]
fn a_tick_in_a_failover_is_late_and_not_missed_and_has_one_run() {
    let mut driver = Driver::with(NOW, &hourly("missed: skip"));
    driver.fail_over_at("2027-03-10T01:00:03Z");
    driver.fail_over_at("2027-03-10T01:00:06Z");
    assert_eq!(hours(&driver), [1]);
}

#[test]
fn switching_off_and_on_owes_no_ticks_and_saving_leaves_the_switch_alone() {
    let mut driver = Driver::with(NOW, &hourly(""));
    switch(&mut driver, false);
    driver.apply(&hourly("missed: all")).unwrap();
    assert!(driver.is_idle());
    driver.fail_over_at("2027-03-10T04:20:00Z");
    switch(&mut driver, true);
    driver.wait();
    assert_eq!(hours(&driver), [5]);
}

#[test]
fn a_calendar_moves_the_next_tick_past_holidays_and_onto_make_up_days() {
    let mut driver = Driver::with(NOW, "{name: other, tasks: {a: {}}}");
    let days = r#"{"holidays": ["2027-03-10..2027-03-12"], "workdays": ["2027-03-14"]}"#;
    let days = Some(serde_json::from_str(days).unwrap());
    driver
        .command(Command::SetCalendar { workspace: "default".into(), calendar: "cn".into(), days })
        .unwrap();
    driver.apply(&hourly("calendar: cn")).unwrap();
    driver.fail_over_at(NOW);
    driver.wait();
    assert_eq!(driver.now, time("2027-03-14"));
}
