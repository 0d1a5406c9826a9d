use iruka_model::schedule::{Period, Schedule, Windows};

use crate::{at, cron, shown, timetable, zone};

/// The number of windows, and where the first begins and the last ends. `+` is a moment later.
fn windows(period: &str, planned: &str, own: Option<Schedule>, upstream: Option<Schedule>) -> String {
    let zone = zone("Asia/Shanghai");
    let [own, upstream] =
        [own, upstream].map(|schedule| schedule.map(|schedule| timetable(&schedule, &zone)));
    let show = |time| shown(time, &zone, "%m-%d %H:%M") + if time.micros() % 2 == 1 { "+" } else { "" };
    match period.parse::<Period>().unwrap().windows(
        at(planned, &zone),
        &zone,
        own.as_ref(),
        upstream.as_ref(),
    ) {
        Windows::LatestBefore(time) => format!("latest before {}", show(time)),
        Windows::Spans { spans, .. } if spans.is_empty() => "none".into(),
        Windows::Spans { spans, idle_passes } => {
            assert_eq!(idle_passes, period.contains("cycle"));
            format!("{}: {} to {}", spans.len(), show(spans[0].from), show(spans[spans.len() - 1].to))
        }
    }
}

#[test]
fn every_dolphinscheduler_period_has_two_spellings() {
    for (snake, camel, expected) in [
        ("current_hour", "currentHour", "1: 03-15 10:00 to 03-15 11:00"),
        ("last_hour", "last1Hour", "1: 03-15 09:00 to 03-15 10:00"),
        ("last_2_hours", "last2Hours", "2: 03-15 08:00 to 03-15 10:00"),
        ("last_3_hours", "last3Hours", "3: 03-15 07:00 to 03-15 10:00"),
        ("last_24_hours", "last24Hours", "24: 03-14 01:00 to 03-15 01:00"),
        ("today", "today", "1: 03-15 00:00 to 03-16 00:00"),
        ("yesterday", "last1Days", "1: 03-14 00:00 to 03-15 00:00"),
        ("last_2_days", "last2Days", "2: 03-13 00:00 to 03-15 00:00"),
        ("last_3_days", "last3Days", "3: 03-12 00:00 to 03-15 00:00"),
        ("last_7_days", "last7Days", "7: 03-08 00:00 to 03-15 00:00"),
        ("this_week", "thisWeek", "5: 03-11 00:00 to 03-16 00:00"),
        ("last_week", "lastWeek", "7: 03-04 00:00 to 03-11 00:00"),
        ("last_monday", "lastMonday", "1: 03-04 00:00 to 03-05 00:00"),
        ("last_thursday", "lastThursday", "1: 03-07 00:00 to 03-08 00:00"),
        ("last_sunday", "lastSunday", "1: 03-10 00:00 to 03-11 00:00"),
        ("this_month", "thisMonth", "15: 03-01 00:00 to 03-16 00:00"),
        ("this_month_begin", "thisMonthBegin", "1: 03-01 00:00 to 03-02 00:00"),
        ("this_month_end", "thisMonthEnd", "1: 03-31 00:00 to 04-01 00:00"),
        ("last_month", "lastMonth", "29: 02-01 00:00 to 03-01 00:00"),
        ("last_month_begin", "lastMonthBegin", "1: 02-01 00:00 to 02-02 00:00"),
        ("last_month_end", "lastMonthEnd", "1: 02-29 00:00 to 03-01 00:00"),
    ] {
        assert_eq!(snake.parse::<Period>(), camel.parse());
        assert_eq!(windows(snake, "2024-03-15 10:30", None, None), expected, "{snake}");
    }
}

const MINUTES: &str = "*/10 * * * *";
const HOURS: &str = "20 * * * *";
const DAYS: &str = "0 22 * * *";
const WEEKS: &str = "0 22 * * MON";

fn between(period: &str, own: &str, upstream: &str) -> String {
    windows(period, "2024-03-15 10:20", Some(cron(own)), Some(cron(upstream)))
}

#[test]
fn a_natural_cycle_follows_from_both_schedules() {
    let today = "1: 03-15 00:00 to 03-16 00:00";
    for (own, upstream, expected) in [
        (MINUTES, "*/5 * * * *", "1: 03-15 10:10+ to 03-15 10:20+"),
        (MINUTES, HOURS, "1: 03-15 09:20 to 03-15 09:20+"),
        (HOURS, MINUTES, "1: 03-15 09:20+ to 03-15 10:20+"),
        (HOURS, "50 * * * *", "1: 03-15 10:00 to 03-15 11:00"),
        (MINUTES, DAYS, today),
        (DAYS, HOURS, today),
        (DAYS, DAYS, today),
        (DAYS, WEEKS, today),
    ] {
        assert_eq!(between("cycle", own, upstream), expected, "{own} on {upstream}");
    }
    assert_eq!(windows("cycle", "2024-03-15 10:20", None, None), today);
}

#[test]
fn previous_cycles_lie_before_the_present_one() {
    assert_eq!(between("previous_cycle", DAYS, "0 1 * * *"), "1: 03-14 00:00 to 03-15 00:00");
    assert_eq!(between("previous_2_cycles", DAYS, WEEKS), "2: 03-04 00:00 to 03-12 00:00");
    assert_eq!(between("previous_3_cycles", HOURS, HOURS), "3: 03-15 07:00 to 03-15 10:00");
    assert_eq!(between("previous_2_cycles", MINUTES, MINUTES), "2: 03-15 09:50+ to 03-15 10:10+");
    assert_eq!(between("previous_2_cycles", MINUTES, HOURS), "2: 03-15 07:20 to 03-15 08:20+");
}

#[test]
fn single_ticks_are_found_in_the_upstreams_schedule() {
    assert_eq!(between("previous", HOURS, HOURS), "1: 03-15 09:20 to 03-15 10:20");
    assert_eq!(between("nearest", DAYS, MINUTES), "1: 03-15 10:10 to 03-15 10:10+");
    assert_eq!(between("same_time", HOURS, MINUTES), "1: 03-15 10:20 to 03-15 10:20+");
    let new = Schedule { start: Some("2024-03-15 10:00".into()), ..cron(HOURS) };
    assert_eq!(windows("previous", "2024-03-15 10:20", Some(new.clone()), Some(new)), "none");
}

#[test]
fn without_a_tick_to_go_by_the_latest_run_counts() {
    let latest = "latest before 03-15 10:20";
    assert_eq!(between("latest", HOURS, HOURS), latest);
    assert_eq!(between("previous", DAYS, DAYS), latest);
    assert_eq!(windows("previous", "2024-03-15 10:20", None, None), latest);
    assert_eq!(windows("nearest", "2024-03-15 10:20", Some(cron(HOURS)), None), latest);
}

#[test]
fn an_unknown_period_is_answered_with_known_ones() {
    let why = |text: &str| text.parse::<Period>().unwrap_err();
    assert_eq!(why("yesterdy"), "`yesterdy` is not a period; did you mean `yesterday`?");
    assert!(why("soon").contains("the periods are current_hour, last_hour,"));
    assert_eq!(why("last_0_days"), "in `last_N_days`, N is from 1 to 366");
    assert_eq!(why("previous_101_cycles"), "in `previous_N_cycles`, N is from 1 to 100");
}
