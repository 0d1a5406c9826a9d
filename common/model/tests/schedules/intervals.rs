use iruka_model::schedule::Schedule;

use crate::{cron, every, listed, refusal};

fn from(start: &str, interval: &str) -> Schedule {
    Schedule { start: Some(start.into()), ..every(interval) }
}

#[test]
fn an_interval_is_counted_from_its_start() {
    assert_eq!(
        listed(&from("2024-03-01 00:10", "50m"), "Asia/Shanghai", "2020-01-01", 3),
        "03-01 00:10+08, 03-01 01:00+08, 03-01 01:50+08"
    );
}

#[test]
fn without_a_start_it_falls_on_round_times() {
    assert_eq!(listed(&every("6h"), "Asia/Kolkata", "2026-05-05 07:00", 1), "05-05 12:00+05:30");
    assert_eq!(listed(&every("7d"), "Asia/Shanghai", "2020-01-01", 1), "01-06 00:00+08");
}

#[test]
fn hours_keep_their_pace_and_whole_days_their_time() {
    let berlin = |schedule| listed(&schedule, "Europe/Berlin", "2024-01-01", 3);
    assert_eq!(berlin(from("2024-03-31 00:00", "90m")), "03-31 00:00+01, 03-31 01:30+01, 03-31 04:00+02");
    assert_eq!(berlin(from("2024-03-29 02:30", "2d")), "03-29 02:30+01, 03-31 03:00+02, 04-02 02:30+02");
}

#[test]
fn a_schedule_has_one_pattern_of_a_sane_pace() {
    assert_eq!(refusal(&every("0s")), "every: `0s` is shorter than the limit of 1s");
    assert_eq!(refusal(&Schedule::default()), "cron: a schedule needs `cron` or `every`");
    let both = Schedule { every: every("1h").every, ..cron("@daily") };
    assert_eq!(refusal(&both), "every: a schedule has `cron` or `every`, not both");
}
