//! What a template is evaluated against.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

use crate::time::{Unit, add};

/// All that macros and expressions can ask about.
pub trait Context {
    fn zone(&self) -> &TimeZone;
    fn planned_at(&self) -> Timestamp;
    fn started_at(&self) -> Timestamp;
    fn now(&self) -> Timestamp;
    fn workflow(&self) -> &str;
    fn workspace(&self) -> &str;
    fn event_data(&self) -> Option<&str>;
    /// What `${name}`, or that bare name in an expression, stands for. Only for names that [`references`](crate::references) gave.
    fn value(&self, name: &str) -> Option<&str>;
    /// One of the run's own parameters.
    fn own_param(&self, name: &str) -> Option<&str>;
    /// One of the workspace's variables.
    fn variable(&self, name: &str) -> Option<&str>;
    /// `success`, `fail` or `skip`.
    fn task_status(&self, task: &str) -> Result<&str, String>;
    fn task_output(&self, task: &str) -> Result<Option<String>, String>;
    /// In a `foreach`, the index of the current item and the number of items.
    fn loop_position(&self) -> Option<(usize, usize)>;
    fn loop_item(&self, index: usize) -> Option<serde_json::Value>;
    /// Without a name, by the calendar of the workflow's schedule, or Monday to Friday.
    fn is_workday(&self, calendar: Option<&str>, date: Date) -> Result<bool, String>;
}

impl dyn Context + '_ {
    pub(crate) fn local(&self, instant: Timestamp) -> ZonedDateTime {
        ZonedDateTime::new(instant, self.zone().clone())
    }

    pub(crate) fn planned_time(&self) -> ZonedDateTime {
        self.local(self.planned_at())
    }
}

type BuiltIn = fn(&dyn Context) -> Option<String>;

pub(crate) const BUILT_INS: [(&str, BuiltIn); 5] = [
    ("system.biz.date", |run| {
        Some(add(&run.planned_time(), -1, Unit::Days).ok()?.strftime("%Y%m%d").to_string())
    }),
    ("system.biz.curdate", |run| Some(run.planned_time().strftime("%Y%m%d").to_string())),
    ("system.datetime", |run| Some(run.planned_time().strftime("%Y%m%d%H%M%S").to_string())),
    ("system.workflow.definition.name", |run| Some(run.workflow().to_owned())),
    ("system.project.name", |run| Some(run.workspace().to_owned())),
];

/// The built-in parameters that follow from the context alone.
pub fn built_in(name: &str, context: &dyn Context) -> Option<String> {
    BUILT_INS.iter().find(|(known, _)| *known == name).and_then(|(_, value)| value(context))
}
