//! Reruns and the forecast, on warehouses of four layers.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use hyper::Method;
use iruka_tests::Api;
use jiff::civil::{Date, date};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::client::Client;
use crate::deployment::Shape;
use crate::figures::{median, millis, print, rate, seconds};
use crate::graphs;
use crate::runs::{Run, succeeded_runs};

const LAYERS: [&str; 4] = ["ODS", "DWD", "DIM", "ADS"];
const FIRST_DAY: Date = date(2025, 1, 1);

#[derive(Deserialize)]
struct Plan {
    run: Option<u64>,
    runs: Vec<IgnoredAny>,
}

#[derive(Deserialize)]
struct Forecast {
    runs: Vec<ForecastRun>,
}

#[derive(Deserialize)]
struct ForecastRun {
    state: String,
    without_history: Vec<IgnoredAny>,
}

/// How many workflows each of the [`LAYERS`] has.
#[derive(Clone, Copy)]
struct Warehouse([usize; 4]);

impl Warehouse {
    fn of(workflows: usize) -> Self {
        Self([workflows / LAYERS.len(); 4])
    }

    fn size(self) -> usize {
        self.0.iter().sum()
    }

    fn name(self, layer: usize, index: usize) -> String {
        format!("{}_{}", LAYERS[layer], index % self.0[layer])
    }

    fn names(self, layer: usize) -> Vec<String> {
        (0..self.0[layer]).map(|index| self.name(layer, index)).collect()
    }

    /// Daily workflows of one task, each of which first waits for one of the layer before. `hours` says how long from
    /// now each workflow of a layer is next due, which keeps ticks out of the measurement.
    async fn apply(self, client: &mut Client, kind: &str, hours: impl Fn(usize) -> usize) -> Result<()> {
        let now = TimeZone::UTC.to_datetime(Timestamp::now());
        let workflow = |(layer, index): (usize, usize)| {
            let mut tasks = graphs::chain(kind, 1);
            if let Some(before) = layer.checked_sub(1) {
                tasks["wait"] =
                    json!({"depends": {"workflow": self.name(before, index), "period": "same_time"}});
                tasks["t0"]["after"] = json!(["wait"]);
            }
            let cron = format!("{} {} * * *", now.minute(), (now.hour() as usize + hours(index)) % 24);
            json!({"name": self.name(layer, index), "schedule": {"cron": cron}, "tasks": tasks})
        };
        let places = (0..LAYERS.len()).flat_map(|layer| (0..self.0[layer]).map(move |index| (layer, index)));
        client.apply(places.map(workflow)).await
    }

    fn by_layers(self, days: usize) -> Value {
        let layer = |layer| json!({"name": LAYERS[layer], "workflows": self.names(layer)});
        json!({"dates": dates(days), "layers": (0..LAYERS.len()).map(layer).collect::<Value>()})
    }

    fn by_lineage(self, days: usize) -> Value {
        json!({"dates": dates(days), "workflows": self.names(0), "downstream": true})
    }

    fn plan_file(self) -> String {
        let layer = |layer| format!("    {}: [{}]\n", LAYERS[layer], self.names(layer).join(", "));
        format!("domains:\n  SALES:\n{}", (0..LAYERS.len()).map(layer).collect::<String>())
    }
}

fn dates(days: usize) -> [String; 1] {
    [format!("{FIRST_DAY}..{}", FIRST_DAY + (days as i64 - 1).days())]
}

async fn ask(client: &mut Client, request: &Value) -> Result<Plan> {
    let plan = client.call(Method::POST, "/api/v1/workspaces/default/reruns", request.to_string()).await?;
    Ok(serde_json::from_slice(&plan)?)
}

/// From the request until the rerun is read back as succeeded.
async fn time_rerun(client: &mut Client, request: &Value) -> Result<Duration> {
    let started = Instant::now();
    let id = ask(client, request).await?.run.context("nothing was started")?;
    client.wait(id).await?;
    Ok(started.elapsed())
}

/// The runs that reruns have made, all of which have succeeded.
async fn children(client: &mut Client) -> Result<Vec<Run>> {
    let runs = succeeded_runs(client).await?;
    Ok(runs.into_iter().filter(|run| !run.workflow.starts_with("rerun#")).collect())
}

pub fn domain(runtime: &Runtime, shape: Shape) -> Result<()> {
    const ROUNDS: usize = 11;
    let warehouse = Warehouse([1, 1, 2, 2]);

    let deployment = shape.start()?;
    let mut client = runtime.block_on(Client::connect(deployment.api()))?;
    runtime.block_on(warehouse.apply(&mut client, "shell", |_| 12))?;
    let through_rest =
        (0..ROUNDS).map(|_| runtime.block_on(time_rerun(&mut client, &warehouse.by_layers(1))));
    let through_rest = median(through_rest.collect::<Result<_>>()?);

    deployment.sandbox().write("plan.yaml", warehouse.plan_file());
    let time_command = |_| {
        let command =
            deployment.iruka(format!("rerun --plan plan.yaml --domain SALES --date {FIRST_DAY} --wait"));
        let started = Instant::now();
        command.succeeds();
        started.elapsed()
    };
    let through_cli = median((0..ROUNDS).map(time_command).collect());

    let ran = runtime.block_on(children(&mut client))?.len();
    ensure!(ran == 2 * ROUNDS * warehouse.size(), "{ran} runs in {} reruns", 2 * ROUNDS);
    print("rerun", "six workflows in four layers, through REST", &millis(through_rest), "");
    print("rerun", "the same, as `iruka rerun --plan --wait`", &millis(through_cli), "");
    Ok(())
}

pub fn year(runtime: &Runtime, shape: Shape, days: usize, workflows: usize) -> Result<()> {
    let warehouse = Warehouse::of(workflows);
    let wanted = days * warehouse.size();
    for (order, request) in [("layers", warehouse.by_layers(days)), ("lineage", warehouse.by_lineage(days))] {
        let deployment = shape.start()?;
        let (planning, running) = runtime.block_on(async {
            let mut client = Client::connect(deployment.api()).await?;
            warehouse.apply(&mut client, "echo", |_| 12).await?;
            let mut dry = request.clone();
            dry["dry_run"] = true.into();
            let started = Instant::now();
            let planned = ask(&mut client, &dry).await?.runs.len();
            let planning = started.elapsed();
            let running = time_rerun(&mut client, &request).await?;

            let runs = children(&mut client).await?;
            let distinct: BTreeSet<_> = runs.iter().map(|run| (&run.workflow, run.planned_at)).collect();
            let counts = [planned, runs.len(), distinct.len()];
            ensure!(counts == [wanted; 3], "planned, succeeded and distinct are {counts:?}, not {wanted}");
            Ok((planning, running))
        })?;
        let what = format!("{days} dates of {workflows} workflows, by {order}");
        let beside =
            format!("{:.0} runs/s; the plan alone takes {}", rate(wanted, running), seconds(planning));
        print("rerun", &what, &seconds(running), &beside);
    }
    Ok(())
}

pub async fn forecast(api: &Api, workflows: usize) -> Result<()> {
    let warehouse = Warehouse::of(workflows);
    let mut client = Client::connect(api).await?;
    warehouse.apply(&mut client, "echo", |index| 1 + index % 22).await?;
    // Gives every task a history, since reading that is part of a forecast.
    time_rerun(&mut client, &warehouse.by_layers(1)).await?;

    let mut samples = Vec::new();
    for _ in 0..5 {
        let started = Instant::now();
        let forecast: Forecast = client.get("/api/v1/forecast?span=24h").await?;
        samples.push(started.elapsed());
        let is_complete = |run: &&ForecastRun| run.state == "succeeded" && run.without_history.is_empty();
        let complete = forecast.runs.iter().filter(is_complete).count();
        ensure!(
            complete == warehouse.size(),
            "{complete} of {} runs end by their history",
            forecast.runs.len()
        );
    }
    let worst = format!("worst {}", seconds(samples.iter().copied().max().unwrap_or_default()));
    print("ahead", &format!("a day's forecast of {workflows} workflows"), &seconds(median(samples)), &worst);
    Ok(())
}
