//! Nights on which the clocks change.

use crate::{cron, listed};

const NEW_YORK: &str = "America/New_York";

#[test]
fn a_skipped_time_fires_once_at_the_end_of_the_gap() {
    let around = |expression| listed(&cron(expression), NEW_YORK, "2024-03-09", 3);
    assert_eq!(around("30 2 * * *"), "03-09 02:30-05, 03-10 03:00-04, 03-11 02:30-04");
    assert_eq!(around("30 1 * * *"), "03-09 01:30-05, 03-10 01:30-05, 03-11 01:30-04");
    assert_eq!(listed(&cron("0 2,3 * * *"), NEW_YORK, "2024-03-10", 2), "03-10 03:00-04, 03-11 02:00-04");
    assert_eq!(
        listed(&cron("@daily"), "America/Santiago", "2024-09-07 12:00", 2),
        "09-08 01:00-03, 09-09 00:00-03"
    );
}

#[test]
fn a_repeated_time_fires_at_its_first_pass() {
    let around = |expression| listed(&cron(expression), NEW_YORK, "2024-11-02", 3);
    assert_eq!(around("30 1 * * *"), "11-02 01:30-04, 11-03 01:30-04, 11-04 01:30-05");
    assert_eq!(around("30 2 * * *"), "11-02 02:30-04, 11-03 02:30-05, 11-04 02:30-05");
    assert_eq!(listed(&cron("30 1 * * *"), NEW_YORK, "2024-11-03T01:10-05:00", 1), "11-04 01:30-05");
}

#[test]
fn a_frequent_schedule_keeps_its_pace() {
    for expression in ["*/15 * * * *", "0 0/15 0-5 * * ?"] {
        let after = |time| listed(&cron(expression), NEW_YORK, time, 3);
        assert_eq!(after("2024-03-10 01:30"), "03-10 01:45-05, 03-10 03:00-04, 03-10 03:15-04");
        assert_eq!(after("2024-11-03T01:30-04:00"), "11-03 01:45-04, 11-03 01:00-05, 11-03 01:15-05");
    }
    let hourly = |time| listed(&cron("30 * * * *"), NEW_YORK, time, 3);
    assert_eq!(hourly("2024-03-10 01:00"), "03-10 01:30-05, 03-10 03:30-04, 03-10 04:30-04");
    assert_eq!(hourly("2024-11-03T01:00-04:00"), "11-03 01:30-04, 11-03 01:30-05, 11-03 02:30-05");
}

#[test]
fn a_schedule_whose_last_hour_repeats_ends_with_its_second_pass() {
    assert_eq!(
        listed(&cron("0 0/30 0-1 3 11 ? 2024"), NEW_YORK, "2020-01-01", 9),
        "11-03 00:00-04, 11-03 00:30-04, 11-03 01:00-04, 11-03 01:30-04, 11-03 01:00-05, 11-03 01:30-05"
    );
}
