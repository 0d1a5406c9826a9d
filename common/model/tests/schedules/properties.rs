use std::sync::Arc;

use iruka_model::Time;
use iruka_model::schedule::{Calendar, Period, Schedule, Span, Timetable, Windows, days};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::{at, cron, every, ticks, timetable, zone};

const MINUTE: i64 = 60_000_000;

fn schedules() -> impl Strategy<Value = Schedule> {
    let expression = "(0|30|0/20) (0|30|\\*/15|50-10/7) (\\*|0|1|2|23|0-3|22-2|\\*/2) \
                      ((\\*|\\*|L|LW|1W|31|L-3) (\\*|\\*|2|3,10,11) \\?|\\? \\* (1|FRI-MON|1L|1#2|5#5))";
    let interval = select(&["7s", "50m", "5h", "1d", "3d", "36h"][..]);
    prop_oneof![3 => expression.prop_map(|text| cron(&text)), 1 => interval.prop_map(every)]
        .prop_filter("never fires", |schedule| Timetable::new(schedule, &TimeZone::UTC, None).is_ok())
}

/// A zone, and a time within five hours of a change of its clocks.
fn nights() -> impl Strategy<Value = (TimeZone, Time)> {
    let names = ["America/New_York", "America/Havana", "America/Nuuk", "Australia/Lord_Howe", "Pacific/Apia"];
    (select(names.to_vec()), 0..30_usize, -300 * MINUTE..300 * MINUTE).prop_map(|(name, nth, shift)| {
        let zone = zone(name);
        let changes = zone.following(at("2010-01-01", &zone).into()).take(nth + 1);
        let change = changes.last().unwrap().timestamp().as_microsecond();
        (zone, Time::from_micros(change + shift))
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        cases: 500,
        ..ProptestConfig::default()
    })]

    #[test]
    fn searches_agree_around_a_change_of_the_clocks(
        schedule in schedules(),
        (zone, time) in nights(),
        on_workdays: bool,
    ) {
        let calendar = on_workdays.then(|| Arc::new(Calendar::default()));
        let bounded = Schedule { end: Some("2040-01-01".into()), ..schedule };
        let timetable = Timetable::new(&bounded, &zone, calendar).unwrap();
        let ticks = ticks(&timetable, time, 12);
        prop_assert!(ticks.is_sorted_by(|earlier, later| earlier < later));
        if let Some(before) = timetable.last_before(time) {
            prop_assert_eq!(timetable.next_after(before), ticks.first().copied());
        }
    }

    #[test]
    fn a_frequent_schedule_fires_whenever_the_clocks_match((zone, from) in nights()) {
        let span = Span { from, to: Time::from_micros(from.micros() + 300 * MINUTE) };
        let minutes = (1..=300).map(|n| Time::from_micros((from.micros() / MINUTE + n) * MINUTE));
        let matching = minutes.filter(|&time| {
            let clock = zone.to_datetime(Timestamp::from(time));
            clock.minute() % 20 == 5 && clock.hour() != 3
        });
        let timetable = timetable(&cron("5/20 4-2 * * *"), &zone);
        prop_assert_eq!(timetable.within(span).collect::<Vec<_>>(), matching.collect::<Vec<_>>());
    }

    #[test]
    fn windows_are_in_order_and_keep_their_promise(
        period in "today|yesterday|current_hour|last_(3|24)_hours|(this|last)_(week|month)|cycle|previous\
                   |previous_5_cycles|nearest|same_time",
        own in schedules(),
        upstream in schedules(),
        (zone, planned) in nights(),
    ) {
        let period: Period = period.parse().unwrap();
        let (own, upstream) = (timetable(&own, &zone), timetable(&upstream, &zone));
        if let Windows::Spans { spans, .. } = period.windows(planned, &zone, Some(&own), Some(&upstream)) {
            prop_assert!(spans.iter().all(|span| span.from < span.to));
            prop_assert!(spans.is_sorted_by(|earlier, later| earlier.to <= later.from));
            prop_assert!(period.reaches_own_time() || spans.iter().all(|span| span.to <= planned));
        }
    }

    #[test]
    fn no_text_or_time_causes_a_panic(
        text in "((\\*|[0-9]{1,2}|\\?|[-0-9*/,LW#?]{1,4}|MON|é|99999999999) ){5,7}|\\PC{0,20}",
        micros: i64,
    ) {
        let zone = zone("America/New_York");
        if let Ok(timetable) = Timetable::preview(&text, &zone) {
            let time = Time::from_micros(micros);
            prop_assert!(timetable.next_after(time).is_none_or(|tick| tick > time));
            prop_assert!(timetable.last_before(time).is_none_or(|tick| tick < time));
        }
        prop_assert!(text.parse::<Period>().is_err() && days(&text, &zone).is_err());
    }
}
