use iruka_model::Time;
use iruka_model::schedule::{Schedule, Timetable};
use jiff::tz::TimeZone;
use serde::Deserialize;

use crate::{at, cron, listed, refusal, shown, ticks, timetable, zone};

#[derive(Deserialize)]
struct Case {
    cron: String,
    zone: Option<String>,
    after: Option<Time>,
    next: Option<Vec<Time>>,
    dst: Option<String>,
}

/// Quartz refuses five fields and has other rules for changes of the clocks.
#[test]
fn expressions_fire_when_quartz_fires_them() {
    let cases = include_str!("cron.jsonl").lines().map(|line| serde_json::from_str::<Case>(line).unwrap());
    let cases: Vec<_> =
        cases.filter(|case| case.dst.is_none() && case.cron.split_whitespace().count() != 5).collect();
    assert_eq!(cases.len(), 77);
    for case in cases {
        let timetable = Timetable::preview(&case.cron, &zone(case.zone.as_deref().unwrap_or("UTC")));
        let next = timetable.ok().map(|timetable| ticks(&timetable, case.after.unwrap_or_default(), 5));
        assert_eq!(next, case.next, "{}", case.cron);
    }
}

/// From Monday 1 January 2024 on.
fn dates(expression: &str, count: usize) -> String {
    let utc = TimeZone::UTC;
    let ticks = ticks(&timetable(&cron(expression), &utc), at("2023-12-31 23:59:59", &utc), count);
    ticks.into_iter().map(|tick| shown(tick, &utc, "%a %-d %b")).collect::<Vec<_>>().join(", ")
}

#[test]
fn five_fields_number_weekdays_as_unix_does() {
    for sunday in ["0", "7", "sun", "7-7", "0-0"] {
        assert_eq!(dates(&format!("0 0 * * {sunday}"), 2), "Sun 7 Jan, Sun 14 Jan");
    }
    for weekend in ["6-7", "6,0", "SAT-SUN", "6-0"] {
        assert_eq!(dates(&format!("0 0 * * {weekend}"), 3), "Sat 6 Jan, Sun 7 Jan, Sat 13 Jan");
    }
    for whole_week in ["0-7", "1-7", "0-6", "?"] {
        assert_eq!(dates(&format!("0 0 * * {whole_week}"), 8), dates("0 0 * * *", 8));
    }
    assert_eq!(dates("0 0 * * */2", 4), "Tue 2 Jan, Thu 4 Jan, Sat 6 Jan, Sun 7 Jan");
    assert_eq!(dates("0 0 * * 1-7/3", 4), "Mon 1 Jan, Thu 4 Jan, Sun 7 Jan, Mon 8 Jan");
    assert_eq!(dates("0 0 * * 5L", 1), "Fri 26 Jan");
    assert_eq!(dates("0 0 * * 1#2", 1), "Mon 8 Jan");
}

#[test]
fn either_day_field_is_enough_unless_one_begins_with_a_star() {
    assert_eq!(dates("0 0 10 * 5", 3), "Fri 5 Jan, Wed 10 Jan, Fri 12 Jan");
    assert_eq!(dates("0 0 */2 * 5", 3), "Fri 5 Jan, Fri 19 Jan, Fri 9 Feb");
}

#[test]
fn shorthands_stand_for_expressions() {
    assert_eq!(dates("@daily", 2), "Mon 1 Jan, Tue 2 Jan");
    assert_eq!(dates("@weekly", 1), "Sun 7 Jan");
    assert_eq!(dates("@monthly", 2), "Mon 1 Jan, Thu 1 Feb");
    assert_eq!(dates("@yearly", 2), "Mon 1 Jan, Wed 1 Jan");
    assert_eq!(listed(&cron("@hourly"), "UTC", "2024-01-01 00:30", 2), "01-01 01:00+00, 01-01 02:00+00");
}

#[test]
fn a_month_that_lacks_the_day_is_left_out() {
    assert_eq!(dates("0 0 0 31W * ?", 3), "Wed 31 Jan, Fri 29 Mar, Fri 31 May");
    assert_eq!(dates("0 0 0 L-30 * ?", 3), "Mon 1 Jan, Fri 1 Mar, Wed 1 May");
}

#[test]
fn a_refusal_names_the_key_and_the_field() {
    for (expression, words) in [
        ("0 2 * *", "this has 4"),
        ("0 0 2 * * *", "must be `?`"),
        ("0 24 * * *", "`24` does not fit the hour field, which takes 0-23"),
        ("*/0 * * * *", "`*/0` does not fit the minute field"),
        ("50-10/0 * * * *", "`50-10/0` does not fit the minute field"),
        ("1,,2 * * * *", "`1,,2` does not fit the minute field"),
        ("0 0 * * 8", "0 and 7 are Sunday"),
        ("0 0 0 ? * 0", "1 is Sunday"),
        ("0 0 0 1,? * ?", "`?` does not fit the day-of-month field"),
        ("0 0 0 1 1 ? 2030-2020", "year field"),
        ("@reboot", "the shorthands are"),
        ("0 0 30 2 *", "never fires"),
        ("0 0 0 29 2 ? 2025", "never fires"),
        (&format!("{}0 * * * *", "0,".repeat(500)), "limited to 1000 bytes"),
    ] {
        let refusal = refusal(&cron(expression));
        assert!(refusal.starts_with("cron: ") && refusal.contains(words), "{expression}: {refusal}");
    }
}

#[test]
fn start_and_end_are_included_and_a_bare_end_is_a_whole_day() {
    let bounded = |start: &str, end: &str| Schedule {
        start: Some(start.into()),
        end: Some(end.into()),
        ..cron("0 2 * * *")
    };
    let all = |schedule| listed(&schedule, "Asia/Shanghai", "2020-01-01", 9);
    assert_eq!(all(bounded("2024-03-01", "2024-03-02")), "03-01 02:00+08, 03-02 02:00+08");
    assert_eq!(all(bounded("2024-03-01 02:00", "2024-03-02 02:00")), "03-01 02:00+08, 03-02 02:00+08");
    assert_eq!(all(bounded("2024-03-01 02:01", "2024-03-03 00:00")), "03-02 02:00+08");
    assert_eq!(all(bounded("2199-12-31", "9999-12-31")), "12-31 02:00+08, 01-01 02:00+08");
    assert_eq!(refusal(&bounded("2024-03-02", "2024-03-01")), "end: the schedule ends before its `start`");
    assert!(refusal(&bounded("soon", "2024-03-01")).starts_with("start: `soon` is not a time"));
}
