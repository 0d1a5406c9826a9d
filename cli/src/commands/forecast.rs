use std::collections::BTreeSet;

use clap::Args;
use iruka_model::forecast::{self, ForecastRun, ForecastStep};
use iruka_model::run::RunState;
use iruka_model::{Duration, Time};

use super::Context;
use crate::output::{self, Table, cell, optional_cell, text};

/// Show what will start and end when, the critical path, and which deadlines will be missed
///
/// The scheduler plays the schedules and the active runs on a virtual clock, with each task's usual duration and
/// today's slots and pools. Nothing is changed. Without --workspace it lists all of your workspaces.
#[derive(Args)]
#[command(after_help = examples![
    "iruka forecast",
    "iruka forecast --for 7d --slots 32",
    "iruka forecast --delay orders=2h --pool warehouse=8",
])]
pub struct Forecast {
    /// How far to look ahead
    #[arg(long = "for", value_name = "DURATION", default_value_t = forecast::USUAL_SPAN)]
    span: Duration,
    /// What if a worker group had N slots? Without GROUP it is `default`
    #[arg(long, value_name = "[GROUP=]N")]
    slots: Vec<String>,
    /// What if a pool had N slots?
    #[arg(long, value_name = "POOL=N")]
    pool: Vec<String>,
    /// What if each run of a workflow were this late?
    #[arg(long, value_name = "WORKFLOW=DURATION")]
    delay: Vec<String>,
    /// How long a task with no history is taken to run
    #[arg(long, value_name = "DURATION", default_value_t = forecast::USUAL_ASSUMPTION)]
    assume: Duration,
}

impl Forecast {
    pub async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let in_full = |text: String| match text.contains('/') {
            true => text,
            false => format!("{}/{text}", context.workspace()),
        };
        let mut query = vec![("span", self.span.to_string()), ("assume", self.assume.to_string())];
        query.extend(context.workspace.iter().map(|workspace| ("workspace", workspace.to_string())));
        query.extend(self.slots.into_iter().map(|slots| ("slots", slots)));
        query.extend(self.pool.into_iter().map(|pool| ("pool", in_full(pool))));
        query.extend(self.delay.into_iter().map(|delay| ("delay", in_full(delay))));
        let forecast = context.client()?.forecast(&query).await?;
        if forecast.runs.is_empty() && !context.json {
            output::note(format!(
                "Nothing is active, and nothing starts before {}.",
                text::time(forecast.until)
            ));
            return Ok(());
        }
        context
            .print(&forecast, |forecast| Page { forecast, home: context.workspace() }.sections().join("\n\n"))
    }
}

struct Page<'a> {
    forecast: &'a forecast::Forecast,
    home: &'a str,
}

impl Page<'_> {
    fn sections(&self) -> Vec<String> {
        let sections = [Some(self.runs()), self.critical_path(), self.assumptions(), Some(self.deadlines())];
        sections.into_iter().flatten().collect()
    }

    fn name(&self, workspace: &str, workflow: &str) -> String {
        if workspace == self.home { workflow.to_owned() } else { format!("{workspace}/{workflow}") }
    }

    fn runs(&self) -> String {
        let mut table = Table::new(["WORKFLOW", "RUN", "STARTS", "ENDS", "TAKES", "DEADLINE", "NOTE"]);
        for run in &self.forecast.runs {
            let assumed = (!run.without_history.is_empty()).then(|| {
                format!("no history for {}", text::some_of(run.without_history.iter().map(|task| &**task)))
            });
            let missed = run.misses_deadline.then(|| "misses its deadline".to_owned());
            let notes: Vec<_> = [missed, run.problem.clone(), assumed].into_iter().flatten().collect();
            table.row([
                cell(self.name(&run.workspace, &run.workflow)),
                optional_cell(run.id),
                optional_cell(run.starts_at.map(text::time)),
                optional_cell(run.ends_at.map(text::time)),
                optional_cell(between(run.starts_at, run.ends_at)),
                optional_cell(run.deadline.map(text::time)),
                cell(notes.join("; ")),
            ]);
        }
        table.to_string()
    }

    fn critical_path(&self) -> Option<String> {
        self.forecast.critical_path.first()?;
        let mut table = Table::new(["WORKFLOW", "TASK", "WAITS", "STARTS", "ENDS", "TAKES"]);
        for ForecastStep { workspace, workflow, task, ready_at, starts_at, ends_at, .. } in
            &self.forecast.critical_path
        {
            table.row([
                cell(self.name(workspace, workflow)),
                cell(task),
                optional_cell(between(Some(*ready_at), starts_at.filter(|start| start > ready_at))),
                optional_cell(starts_at.map(text::time)),
                optional_cell(ends_at.map(text::time)),
                optional_cell(between(*starts_at, *ends_at)),
            ]);
        }
        Some(format!("Critical path:\n{table}"))
    }

    fn assumptions(&self) -> Option<String> {
        let tasks = self.forecast.runs.iter().flat_map(|run| {
            run.without_history.iter().map(move |task| (&run.workspace, &run.workflow, task))
        });
        let count = Some(tasks.collect::<BTreeSet<_>>().len()).filter(|&count| count > 0)?;
        Some(format!(
            "No history for {}: each is taken to run for {}, which --assume changes.",
            text::count(count, "task"),
            self.forecast.assumed
        ))
    }

    fn deadlines(&self) -> String {
        let due: Vec<_> = self.forecast.runs.iter().filter_map(|run| Some((run, run.deadline?))).collect();
        let missed: Vec<_> = due.iter().filter(|(run, _)| run.misses_deadline).collect();
        if missed.is_empty() {
            return if due.is_empty() { "No run has a deadline." } else { "No deadline is missed." }
                .to_owned();
        }
        let mut table = Table::new(["WORKFLOW", "DEADLINE", "MISSED"]);
        for (run, deadline) in &missed {
            let name = self.name(&run.workspace, &run.workflow);
            table.row([cell(name), cell(text::time(*deadline)), cell(how_it_misses(run))]);
        }
        format!("Missed deadlines, {} of {}:\n{table}", missed.len(), due.len())
    }
}

fn how_it_misses(run: &ForecastRun) -> String {
    match between(run.deadline, run.ends_at).filter(|_| run.state == RunState::Succeeded) {
        Some(lateness) => format!("by {lateness}"),
        None => run.problem.clone().unwrap_or_else(|| run.state.to_string()),
    }
}

fn between(start: Option<Time>, end: Option<Time>) -> Option<String> {
    Some(text::duration(end?.since(start?)))
}
