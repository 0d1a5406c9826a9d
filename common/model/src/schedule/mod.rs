//! When a workflow starts by itself, and which planned times a dependency means.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

use std::sync::Arc;

use jiff::civil::Date;
use jiff::tz::TimeZone;

use crate::{Duration, Name, Time};

/// Has exactly one of `cron` and `every`. Its times are in the workflow's zone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Schedule {
    /// Five fields as in Unix, or six or seven as in Quartz.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cron: Option<String>,
    /// A fixed interval, counted from `start`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub every: Option<Duration>,
    /// No tick is before this time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start: Option<String>,
    /// No tick is after this time. A bare date includes that whole day.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub end: Option<String>,
    /// A calendar of the workspace. There are ticks only on its working days.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calendar: Option<Name>,
    /// Which of the ticks that fell into an outage get their run afterwards. Default: `all`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub missed: Option<Missed>,
    /// A missed tick that is older than this gets no run. Default: no limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub missed_window: Option<Duration>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    EnumString,
    IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Missed {
    #[default]
    All,
    Latest,
    Skip,
}

/// Which days are working days. By default, Monday to Friday.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Calendar {}

/// A calendar as people write it. A date is `DAY` or `DAY..DAY`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CalendarDays {
    /// The usual working days, such as `mon`. Default: Monday to Friday.
    pub weekdays: Vec<String>,
    /// Dates that are not working days.
    pub holidays: Vec<String>,
    /// Make-up days: dates that are working days, though their weekday is not.
    pub workdays: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct NamedCalendar {
    pub name: Name,
    pub days: CalendarDays,
}

impl TryFrom<CalendarDays> for Calendar {
    type Error = String;

    fn try_from(_: CalendarDays) -> Result<Self, String> {
        Ok(Self {})
    }
}

impl From<Calendar> for CalendarDays {
    fn from(_: Calendar) -> Self {
        Self::default()
    }
}

impl Calendar {
    pub fn is_workday(&self, date: Date) -> bool {
        date.weekday().to_monday_one_offset() <= 5
    }
}

/// A schedule's ticks.
#[derive(Debug)]
pub struct Timetable {}

impl Timetable {
    /// An error names the key of the schedule that is wrong, and says why.
    pub fn new(_: &Schedule, _: &TimeZone, _: Option<Arc<Calendar>>) -> Result<Self, (&'static str, String)> {
        Ok(Self {})
    }

    /// The first tick strictly after `time`.
    pub fn next_after(&self, _time: Time) -> Option<Time> {
        None
    }

    /// The last tick strictly before `time`.
    pub fn last_before(&self, _time: Time) -> Option<Time> {
        None
    }

    /// In order.
    pub fn within(&self, _span: Span) -> impl Iterator<Item = Time> {
        std::iter::empty()
    }
}

/// From `from`, up to but without `to`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub from: Time,
    pub to: Time,
}

impl Span {
    pub fn contains(self, time: Time) -> bool {
        (self.from..self.to).contains(&time)
    }
}

/// Each whole day that `text` names, as `DAY` or `DAY..DAY`.
pub fn days(_text: &str, _zone: &TimeZone) -> Result<Vec<Span>, String> {
    Ok(Vec::new())
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Period {}

impl std::str::FromStr for Period {
    type Err = String;

    fn from_str(_: &str) -> Result<Self, String> {
        Ok(Self {})
    }
}

/// The upstream's planned times that a dependency is about.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Windows {
    /// In order, and not overlapping. Each needs a run, unless the upstream's schedule has no tick in it and
    /// either `idle_passes` or another span has one. With no span at all there is nothing to wait for.
    Spans { spans: Vec<Span>, idle_passes: bool },
    /// Whichever run was planned last before this time.
    LatestBefore(Time),
}

impl Period {
    /// Whether it can include the planned time that it is seen from.
    pub fn reaches_own_time(self) -> bool {
        true
    }

    pub fn windows(
        self,
        planned: Time,
        _zone: &TimeZone,
        _own: Option<&Timetable>,
        _upstream: Option<&Timetable>,
    ) -> Windows {
        Windows::LatestBefore(planned)
    }
}
