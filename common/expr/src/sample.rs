//! A made-up run, for trying a template without a server.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use jiff::civil::{Date, Weekday};
use jiff::tz::TimeZone;
use serde::Deserialize;
use serde_json::Value;

use crate::Context;
use crate::context::BUILT_INS;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sample {
    #[serde(rename = "Job.planTime")]
    pub planned_at: Option<Timestamp>,
    /// An IANA name; UTC if there is none. A file that names none is read in DataArts' home zone.
    #[serde(default = "home_zone")]
    pub zone: Option<String>,
    pub params: BTreeMap<String, String>,
    #[serde(rename = "Job.startTime")]
    started_at: Option<Timestamp>,
    now: Option<Timestamp>,
    #[serde(rename = "Job.eventData")]
    pub event_data: Option<String>,
    #[serde(rename = "Job.name")]
    workflow: Option<String>,
    #[serde(rename = "Job.projectId")]
    pub workspace: Option<String>,
    pub env: BTreeMap<String, String>,
    nodes: BTreeMap<String, Task>,
    #[serde(rename = "Loop.dataArray")]
    items: Vec<Value>,
    #[serde(rename = "Loop.offset")]
    index: usize,
    calendars: BTreeMap<String, Calendar>,
    /// Takes the place of `calendars`.
    #[serde(skip)]
    pub real_calendars: Option<Box<IsWorkday>>,
}

/// By the calendar of this name.
type IsWorkday = dyn Fn(&str, Date) -> Result<bool, String>;

fn home_zone() -> Option<String> {
    Some("Asia/Shanghai".to_owned())
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Task {
    status: Option<String>,
    output: Option<String>,
}

/// The exceptions to Monday to Friday.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Calendar {
    holidays: BTreeSet<Date>,
    workdays: BTreeSet<Date>,
}

struct SampleRun {
    sample: Sample,
    zone: TimeZone,
    now: Timestamp,
    built_ins: BTreeMap<&'static str, String>,
}

impl Sample {
    /// `now` stands in for each instant that the sample leaves out.
    pub fn context(self, now: Timestamp) -> Result<impl Context, String> {
        let zone = match &self.zone {
            Some(name) => TimeZone::get(name)
                .map_err(|_| format!("there is no time zone `{name}`; use a name like `Asia/Shanghai`"))?,
            None => TimeZone::UTC,
        };
        if self.index > 0 && self.index >= self.items.len() {
            return Err("`Loop.offset` is past the end of `Loop.dataArray`".to_owned());
        }
        let now = self.now.unwrap_or(now);
        let mut run = SampleRun { sample: self, zone, now, built_ins: BTreeMap::new() };
        run.built_ins = BUILT_INS.iter().filter_map(|(name, value)| Some((*name, value(&run)?))).collect();
        Ok(run)
    }
}

impl SampleRun {
    fn task(&self, name: &str) -> Result<&Task, String> {
        self.sample.nodes.get(name).ok_or_else(|| format!("there is no task `{name}` in `nodes`"))
    }
}

impl Context for SampleRun {
    fn zone(&self) -> &TimeZone {
        &self.zone
    }

    fn planned_at(&self) -> Timestamp {
        self.sample.planned_at.or(self.sample.started_at).unwrap_or(self.now)
    }

    fn started_at(&self) -> Timestamp {
        self.sample.started_at.unwrap_or_else(|| self.planned_at())
    }

    fn now(&self) -> Timestamp {
        self.now
    }

    fn workflow(&self) -> &str {
        self.sample.workflow.as_deref().unwrap_or("sample")
    }

    fn workspace(&self) -> &str {
        self.sample.workspace.as_deref().unwrap_or("default")
    }

    fn event_data(&self) -> Option<&str> {
        self.sample.event_data.as_deref()
    }

    fn value(&self, name: &str) -> Option<&str> {
        let built_in = || self.built_ins.get(name).map(String::as_str);
        self.own_param(name).or_else(|| self.variable(name)).or_else(built_in)
    }

    fn own_param(&self, name: &str) -> Option<&str> {
        self.sample.params.get(name).map(String::as_str)
    }

    fn variable(&self, name: &str) -> Option<&str> {
        self.sample.env.get(name).map(String::as_str)
    }

    fn task_status(&self, task: &str) -> Result<&str, String> {
        Ok(self.task(task)?.status.as_deref().unwrap_or("success"))
    }

    fn task_output(&self, task: &str) -> Result<Option<String>, String> {
        Ok(self.task(task)?.output.clone())
    }

    fn loop_position(&self) -> Option<(usize, usize)> {
        (!self.sample.items.is_empty()).then_some((self.sample.index, self.sample.items.len()))
    }

    fn loop_item(&self, index: usize) -> Option<Value> {
        self.sample.items.get(index).cloned()
    }

    fn is_workday(&self, calendar: Option<&str>, date: Date) -> Result<bool, String> {
        let is_weekday = !matches!(date.weekday(), Weekday::Saturday | Weekday::Sunday);
        let Some(name) = calendar else { return Ok(is_weekday) };
        if let Some(is_workday) = &self.sample.real_calendars {
            return is_workday(name, date);
        }
        let calendar = self
            .sample
            .calendars
            .get(name)
            .ok_or_else(|| format!("there is no calendar `{name}` in `calendars`"))?;
        Ok(calendar.workdays.contains(&date) || is_weekday && !calendar.holidays.contains(&date))
    }
}
