//! Calendar arithmetic, and Java's date patterns.

mod pattern;
mod reading;
mod traps;

use jiff::civil::{Date, Weekday};
use jiff::{Span, ZonedDateTime};

pub(crate) use pattern::{Dialect, Pattern};

#[derive(Clone, Copy)]
pub(crate) enum Unit {
    Months,
    Weeks,
    Days,
    Hours,
    Minutes,
    Seconds,
}

/// Days and larger units keep the time on the clock, and months stop at the month's end.
pub(crate) fn add(time: &ZonedDateTime, count: i64, unit: Unit) -> Result<ZonedDateTime, String> {
    let span = match unit {
        Unit::Months => Span::new().try_months(count),
        Unit::Weeks => Span::new().try_weeks(count),
        Unit::Days => Span::new().try_days(count),
        Unit::Hours => Span::new().try_hours(count),
        Unit::Minutes => Span::new().try_minutes(count),
        Unit::Seconds => Span::new().try_seconds(count),
    };
    span.and_then(|span| time.checked_add(span)).map_err(out_of_range)
}

pub(crate) fn out_of_range(_: jiff::Error) -> String {
    "the date is out of range".to_owned()
}

pub(crate) fn quarter(date: Date) -> i64 {
    i64::from(date.month() + 2) / 3
}

/// A way to number weeks.
#[derive(Clone, Copy)]
pub(crate) struct Weeks {
    pub first_day: Weekday,
    /// How many of its days the first week has in the new year or month, at least.
    pub least_days: i64,
}

impl Weeks {
    pub const ISO: Self = Self { first_day: Weekday::Monday, least_days: 4 };
    pub const US: Self = Self { first_day: Weekday::Sunday, least_days: 1 };

    pub fn days_into_week(self, date: Date) -> i64 {
        date.weekday().since(self.first_day).into()
    }

    /// The year that the date's week belongs to, and the week's number in it.
    pub fn of_year(self, date: Date) -> (i64, i64) {
        let deciding_day =
            date.saturating_add(Span::new().days(7 - self.least_days - self.days_into_week(date)));
        (deciding_day.year().into(), i64::from(deciding_day.day_of_year() - 1) / 7 + 1)
    }

    pub fn of_month(self, date: Date) -> i64 {
        let lead = self.days_into_week(date.first_of_month());
        (i64::from(date.day()) - 1 + lead) / 7 + i64::from(7 - lead >= self.least_days)
    }
}
