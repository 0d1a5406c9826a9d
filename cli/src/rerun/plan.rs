//! A plan as a person reads it before it runs.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use iruka_model::rerun::{Plan, PlannedRun};

use crate::output::{Table, cell, optional_cell, text};

/// A plan with more runs is listed by workflow, and no list is longer.
const ROWS: usize = 100;

/// Workflows of the workspace `home` go by their bare names.
pub fn describe(plan: &Plan, home: &str) -> String {
    let workflows = by_workflow(plan);
    let mut parts = Vec::new();
    match plan.runs.len() {
        0 => {}
        1..=ROWS => parts.push(each_run(plan, home).to_string()),
        _ => parts.push(each_workflow(&workflows, home).to_string() + &rest(workflows.len(), "workflow")),
    }
    if !plan.left_out.is_empty() {
        let mut table = Table::new(["LEFT OUT", "WHY"]);
        plan.left_out.iter().take(ROWS).for_each(|it| table.row([cell(&it.workflow), cell(&it.reason)]));
        parts.push(table.to_string() + &rest(plan.left_out.len(), "workflow"));
    }
    let dates: HashSet<_> = plan.runs.iter().map(|run| &run.date).collect();
    parts.push(match plan.runs.len() {
        0 => "There is nothing to run.".to_owned(),
        runs => format!(
            "{} of {} for {}, in {}.{}\n{}",
            text::count(runs, "run"),
            text::count(workflows.len(), "workflow"),
            text::count(dates.len(), "date"),
            text::count(plan.layers.len(), "layer"),
            if runs > ROWS { " --json lists every run." } else { "" },
            estimate(plan)
        ),
    });
    parts.join("\n\n")
}

/// Tells a run from the others of its plan.
pub fn title(run: &PlannedRun, home: &str) -> String {
    text::line(format!("{} for {} (planned {})", workflow(run, home), run.date, planned(run)))
}

fn workflow(run: &PlannedRun, home: &str) -> String {
    if &*run.workspace == home {
        run.workflow.to_string()
    } else {
        format!("{}/{}", run.workspace, run.workflow)
    }
}

fn planned(run: &PlannedRun) -> String {
    let time = iruka_model::zone(&run.timezone).to_datetime(run.planned_at.into());
    time.strftime(if time.second() == 0 { "%Y-%m-%d %H:%M" } else { "%Y-%m-%d %H:%M:%S" }).to_string()
}

fn each_run(plan: &Plan, home: &str) -> Table<6> {
    let mut table = Table::new(["DATE", "LAYER", "WORKFLOW", "PLANNED", "ZONE", "VALUE"]);
    for run in &plan.runs {
        table.row([
            cell(&run.date),
            cell(&run.layer),
            cell(workflow(run, home)),
            cell(planned(run)),
            cell(&run.timezone),
            optional_cell(run.value.as_ref()),
        ]);
    }
    table
}

/// The runs of one workflow.
struct Series<'a> {
    first: &'a PlannedRun,
    last: &'a PlannedRun,
    runs: usize,
}

/// In the order of their layers.
fn by_workflow(plan: &Plan) -> Vec<Series<'_>> {
    let (mut all, mut places) = (Vec::new(), HashMap::new());
    for run in &plan.runs {
        let place = *places.entry((&run.workspace, &run.workflow)).or_insert_with(|| {
            all.push(Series { first: run, last: run, runs: 0 });
            all.len() - 1
        });
        all[place].last = run;
        all[place].runs += 1;
    }
    let layers: HashMap<_, usize> = plan.layers.iter().zip(0..).collect();
    all.sort_by_key(|series| layers.get(&series.first.layer).copied());
    all
}

fn each_workflow(workflows: &[Series], home: &str) -> Table<6> {
    let span =
        |first: &str, last: &str| if first == last { first.into() } else { format!("{first}..{last}") };
    let mut table = Table::new(["LAYER", "WORKFLOW", "RUNS", "PLANNED", "ZONE", "VALUE"]);
    for Series { first, last, runs } in workflows.iter().take(ROWS) {
        let values = first.value.as_deref().zip(last.value.as_deref());
        table.row([
            cell(&first.layer),
            cell(workflow(first, home)),
            cell(runs),
            cell(span(&planned(first), &planned(last))),
            cell(&first.timezone),
            optional_cell(values.map(|(first, last)| span(first, last))),
        ]);
    }
    table
}

fn rest(all: usize, noun: &str) -> String {
    match all.saturating_sub(ROWS) {
        0 => String::new(),
        more => format!("\nand {}", text::count(more, &format!("more {noun}"))),
    }
}

fn estimate(plan: &Plan) -> String {
    let Some(millis) = plan.estimate_ms else {
        return "No estimate: there are no earlier runs to go by.".to_owned();
    };
    let time = text::duration(Duration::from_millis(millis));
    if plan.without_history.is_empty() {
        return format!("Estimate: {time}, by earlier runs.");
    }
    let unknown = text::some_of(plan.without_history.iter().map(|name| &**name));
    text::line(format!("Estimate: {time}, by earlier runs, not counting {unknown}, which never succeeded."))
}

#[cfg(test)]
pub(super) mod tests {
    use iruka_model::rerun::LeftOut;
    use jiff::ToSpan;

    use super::*;

    /// From 2026-01-01, each date has `width` workflows in each layer. A task is `DAY-LAYER-NUMBER`, from 0.
    pub fn plan(dates: i32, layers: &[&str], width: usize) -> Plan {
        let mut runs = Vec::new();
        for day in 0..dates {
            let date = jiff::civil::date(2026, 1, 1) + day.days();
            for (layer, number) in layers.iter().flat_map(|layer| (0..width).map(move |it| (*layer, it))) {
                runs.push(PlannedRun {
                    task: format!("{day}-{layer}-{number}").into(),
                    workspace: "dw".into(),
                    workflow: format!("{layer}_{number}").into(),
                    date: date.to_string().into(),
                    layer: layer.into(),
                    planned_at: date.at(18, 0, 0, 0).in_tz("UTC").unwrap().timestamp().into(),
                    timezone: "Asia/Shanghai".into(),
                    value: Some(date.strftime("%Y%m%d").to_string()),
                });
            }
        }
        Plan { layers: layers.iter().map(|&layer| layer.into()).collect(), runs, ..Plan::default() }
    }

    fn shown(plan: &Plan, home: &str) -> String {
        console::strip_ansi_codes(&describe(plan, home)).into_owned()
    }

    #[test]
    fn a_plan_shows_each_planned_time_in_the_zone_of_its_workflow() {
        let plan = Plan {
            left_out: vec![LeftOut { workflow: "hr/pay".into(), reason: "it is\ndisabled".into() }],
            estimate_ms: Some(61_000),
            without_history: vec!["dw/ADS_0".into()],
            ..plan(1, &["ODS", "ADS"], 1)
        };
        let expected = r"DATE        LAYER  WORKFLOW  PLANNED           ZONE           VALUE
2026-01-01  ODS    ODS_0     2026-01-02 02:00  Asia/Shanghai  20260101
2026-01-01  ADS    ADS_0     2026-01-02 02:00  Asia/Shanghai  20260101

LEFT OUT  WHY
hr/pay    it is\ndisabled

2 runs of 2 workflows for 1 date, in 2 layers.
Estimate: 1m01s, by earlier runs, not counting `dw/ADS_0`, which never succeeded.";
        assert_eq!(shown(&plan, "dw"), expected);
        assert!(shown(&plan, "other").contains("dw/ODS_0"));
    }

    #[test]
    fn a_large_plan_is_summed_up_by_workflow() {
        let shown = shown(&plan(365, &["ODS", "ADS"], 51), "dw");
        assert_eq!(shown.lines().count(), 1 + ROWS + 4);
        let row =
            "ODS    ODS_0     365   2026-01-02 02:00..2027-01-01 02:00  Asia/Shanghai  20260101..20261231";
        assert_eq!(shown.lines().nth(1), Some(row));
        assert!(shown.contains("and 2 more workflows\n\n37230 runs of 102 workflows for 365 dates"));
    }
}
