//! A start with `execType=COMPLEMENT_DATA`.

use std::sync::Arc;

use iruka_model::rerun::BackfillRequest;
use iruka_model::run::Manner;
use iruka_model::schedule::{Span, Timetable};
use iruka_model::workspace::Version;
use iruka_model::{RunId, Time, Values, limits, schedule, zone};
use iruka_planner::Tailoring;
use iruka_store::NumberedWorkflow;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use serde::Deserialize;

use crate::dolphinscheduler::parameters::Parameters;
use crate::dolphinscheduler::project::{Project, read_time_in};
use crate::dolphinscheduler::reply::{Code, Failure};
use crate::error::ApiError;

const MOST_DATES: usize = schedule::DAYS_AT_ONCE as usize;

#[derive(Default, Deserialize)]
struct Asked {
    #[serde(rename = "complementStartDate")]
    from: Option<String>,
    #[serde(rename = "complementEndDate")]
    to: Option<String>,
    #[serde(rename = "complementScheduleDateList")]
    list: Option<String>,
}

#[derive(Debug, PartialEq)]
enum Dates {
    Exactly(Vec<Time>),
    /// Both ends are included.
    Ticks(Time, Time),
}

/// Gives the run that holds it.
pub async fn start(
    project: &Project,
    parameters: &Parameters,
    (workflow, version): (&NumberedWorkflow, &Version),
    params: Values,
    manner: Manner,
) -> Result<RunId, Failure> {
    if !workflow.enabled {
        return Err(Failure::because(
            Code::DefinitionOffline,
            format!("workflow `{}` is disabled", workflow.name),
        ));
    }
    version.definition.check_supported().map_err(ApiError::invalid)?;
    let zone = version.definition.zone().cloned().unwrap_or_else(|| zone(&project.workspace.timezone));
    let text = parameters.text("scheduleTime").unwrap_or_default();
    let (times, span) = match dates(text, &zone, workflow.schedule_enabled == Some(true))? {
        Dates::Exactly(times) => (times, None),
        Dates::Ticks(from, to) => match bounded_cron(version) {
            Some(cron) => (ticks(cron, from, to, &zone)?, None),
            None => (Vec::new(), Some([from, to].map(|time| Timestamp::from(time).to_string()))),
        },
    };
    let (from, to) = span.map(|[from, to]| (from, to)).unzip();
    let request = BackfillRequest {
        workflow: workflow.name.clone(),
        from,
        to,
        params,
        downstream: parameters.word("complementDependentMode", &["OFF_MODE", "ALL_DEPENDENT"])?
            == Some("ALL_DEPENDENT"),
        parallel: Some(chains(parameters)?),
        reverse: parameters.word("executionOrder", &["DESC_ORDER", "ASC_ORDER"])? != Some("ASC_ORDER"),
        // There, a backfill competes by its priority like any other run.
        urgent: true,
        ..BackfillRequest::default()
    };
    let tailoring = Tailoring {
        times,
        chained: true,
        nearest_only: parameters
            .word("allLevelDependent", &["true", "false", "True", "False"])?
            .is_none_or(|word| word.eq_ignore_ascii_case("false")),
        manner: (manner != Manner::default()).then(|| Arc::new(manner)),
    };
    let Project { service, caller, workspace, .. } = project;
    let plan = service.start_tailored_backfill(caller, &workspace.name, request, tailoring).await?;
    Ok(plan.run.expect("only a plan that was asked for alone has no run"))
}

fn chains(parameters: &Parameters) -> Result<u32, Failure> {
    const MOST: u32 = limits::PLANNED_RUNS as u32;
    if parameters.word("runMode", &["RUN_MODE_SERIAL", "RUN_MODE_PARALLEL"])? != Some("RUN_MODE_PARALLEL") {
        return Ok(1);
    }
    let wanted = parameters.number::<u32>("expectedParallelismNumber");
    let wanted = wanted.map_err(|error| Failure::new(Code::BadParallelism, error))?;
    Ok(wanted.filter(|count| *count > 0).map_or(MOST, |count| count.min(MOST)))
}

/// `text` is JSON, or as up to 3.0 two times with a comma between them.
fn dates(text: &str, zone: &TimeZone, is_scheduled: bool) -> Result<Dates, Failure> {
    let time = |text: &str| {
        let time = read_time_in(zone, text.trim()).filter(|time| *time >= Time::default());
        time.ok_or_else(|| refuse("must hold times from 1970 on, such as 2026-01-15 02:00:00"))
    };
    let asked = match text.split_once(',') {
        Some((from, to)) if !text.contains('{') => {
            Asked { from: Some(from.into()), to: Some(to.into()), list: None }
        }
        _ => serde_json::from_str(text).unwrap_or_default(),
    };
    let times: Vec<_> = match (asked.list.filter(|list| !list.trim().is_empty()), asked.from.zip(asked.to)) {
        (Some(list), _) => list.split(',').take(MOST_DATES + 1).map(time).collect::<Result<_, _>>()?,
        (None, Some((from, to))) => match (time(&from)?, time(&to)?) {
            (from, to) if from > to => return Err(refuse("ends before it starts")),
            (from, to) if from == to => vec![from],
            (from, to) if is_scheduled => return Ok(Dates::Ticks(from, to)),
            (from, to) => midnights(from, zone).take_while(|time| *time <= to).take(MOST_DATES + 1).collect(),
        },
        (None, None) => {
            return Err(refuse(
                "needs `complementStartDate` and `complementEndDate`, or `complementScheduleDateList`",
            ));
        }
    };
    counted(times, "takes in no midnight, and the workflow has no schedule that is online")
        .map(Dates::Exactly)
}

/// A backfill there ignores the schedule's start and end, and the start is mostly the day on which it was made.
fn bounded_cron(version: &Version) -> Option<&str> {
    let schedule = version.definition.schedule.as_ref()?;
    let is_bounded = schedule.start.is_some() || schedule.end.is_some();
    schedule.cron.as_deref().filter(|_| is_bounded && schedule.calendar.is_none())
}

fn ticks(cron: &str, from: Time, to: Time, zone: &TimeZone) -> Result<Vec<Time>, Failure> {
    let timetable = Timetable::preview(cron, zone).map_err(ApiError::invalid)?;
    let span = Span { from, to: Time::from_micros(to.micros() + 1) };
    counted(timetable.within(span).take(MOST_DATES + 1).collect(), "takes in no tick of the schedule")
}

fn counted(times: Vec<Time>, if_none: &str) -> Result<Vec<Time>, Failure> {
    match times.len() {
        0 => Err(refuse(if_none)),
        count if count > MOST_DATES => Err(refuse(&format!("has more than {MOST_DATES} dates"))),
        _ => Ok(times),
    }
}

fn refuse(why: &str) -> Failure {
    Failure::because(Code::NoBackfillDates, format!("`scheduleTime` {why}"))
}

fn midnights(from: Time, zone: &TimeZone) -> impl Iterator<Item = Time> {
    let days = zone.to_datetime(Timestamp::from(from)).date().series(1.day());
    days.map_while(|day| zone.to_timestamp(day.into()).ok()).map(Time::from).filter(move |time| *time >= from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_a_list_or_the_ticks_or_midnights_of_a_range() {
        let zone = zone("Europe/Berlin");
        let at = |text: &str| read_time_in(&zone, &format!("2026-03-{text}:00:00")).unwrap();
        let range =
            r#"{"complementStartDate": "2026-03-28 01:00:00", "complementEndDate": "2026-03-30 00:00:00"}"#;
        let list = range
            .replace('}', r#", "complementScheduleDateList": "2026-03-01 05:00:00, 2026-03-09 06:00:00"}"#);
        for (text, is_scheduled, expected) in [
            (range, false, Some(Dates::Exactly(vec![at("29 00"), at("30 00")]))),
            (range, true, Some(Dates::Ticks(at("28 01"), at("30 00")))),
            (&list, true, Some(Dates::Exactly(vec![at("01 05"), at("09 06")]))),
            ("2026-03-01 05:00:00,2026-03-01 05:00:00", true, Some(Dates::Exactly(vec![at("01 05")]))),
            ("2026-03-02 00:00:00,2026-03-01 00:00:00", true, None),
            ("2026-03-01 01:00:00,2026-03-01 02:00:00", false, None),
            ("1970-02-01 00:00:00,9000-01-01 00:00:00", false, None),
            ("", false, None),
        ] {
            assert_eq!(dates(text, &zone, is_scheduled).ok(), expected, "{text}");
        }
    }
}
