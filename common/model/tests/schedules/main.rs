//! Schedules, calendars and the periods of dependencies.

mod calendars;
mod clocks;
mod cron;
mod intervals;
mod periods;
mod properties;

use std::iter::successors;

use iruka_model::Time;
use iruka_model::schedule::{Schedule, Span, Timetable};
use jiff::tz::TimeZone;

fn zone(name: &str) -> TimeZone {
    TimeZone::get(name).unwrap()
}

fn at(text: &str, zone: &TimeZone) -> Time {
    Time::parse_in(text, zone).unwrap()
}

fn shown(time: Time, zone: &TimeZone, format: &str) -> String {
    zone.to_datetime(time.into()).strftime(format).to_string()
}

fn cron(expression: &str) -> Schedule {
    Schedule { cron: Some(expression.into()), ..Schedule::default() }
}

fn every(interval: &str) -> Schedule {
    Schedule { every: Some(interval.parse().unwrap()), ..Schedule::default() }
}

fn timetable(schedule: &Schedule, zone: &TimeZone) -> Timetable {
    Timetable::new(schedule, zone, None).unwrap()
}

fn refusal(schedule: &Schedule) -> String {
    let (key, why) = Timetable::new(schedule, &TimeZone::UTC, None).unwrap_err();
    format!("{key}: {why}")
}

/// Up to `count` ticks after a time, once the three ways to ask for them have been seen to agree.
fn ticks(timetable: &Timetable, after: Time, count: usize) -> Vec<Time> {
    let ticks: Vec<_> =
        successors(timetable.next_after(after), |&tick| timetable.next_after(tick)).take(count).collect();
    let just_after = |time: Time| Time::from_micros(time.micros() + 1);
    let end = if ticks.len() == count { just_after(ticks[count - 1]) } else { Time::from_micros(i64::MAX) };
    assert_eq!(timetable.within(Span { from: just_after(after), to: end }).collect::<Vec<_>>(), ticks);
    let back = successors(timetable.last_before(end), |&tick| timetable.last_before(tick));
    let mut back: Vec<_> = back.take_while(|&tick| tick > after).collect();
    back.reverse();
    assert_eq!(back, ticks);
    ticks
}

/// The next ticks as wall-clock times with their offsets.
fn listed(schedule: &Schedule, zone_name: &str, after: &str, count: usize) -> String {
    let zone = zone(zone_name);
    let ticks = ticks(&timetable(schedule, &zone), at(after, &zone), count);
    let show = |tick: Time| format!("{}{}", shown(tick, &zone, "%m-%d %H:%M"), zone.to_offset(tick.into()));
    ticks.into_iter().map(show).collect::<Vec<_>>().join(", ")
}
