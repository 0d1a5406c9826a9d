//! Schedules, dependencies between workflows and loops, at the size of a large data warehouse.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use iruka_tests::Api;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::{Map, json};
use tokio::runtime::Runtime;
use tokio::time::sleep;

use crate::client::Client;
use crate::deployment::Shape;
use crate::figures::{median, millis, print, rate, seconds};
use crate::runs::{Page, READ_CLOCK, RUNS, Run, Task, read_until, succeeded, succeeded_runs};
use crate::{graphs, machine};

const UPSTREAMS: usize = 100;
const WAITING_RUNS: usize = 100;
const WAITING_TASKS_EACH: usize = 1000;

impl Run {
    fn count(&self, state: &str) -> usize {
        self.tasks.iter().filter(|task| task.state == state).count()
    }

    /// A task names its upstream once that one's history has been read.
    fn count_waiting_for(&self, upstream: &str) -> usize {
        let names_it = |task: &&Task| task.reason.as_ref().is_some_and(|reason| reason.contains(upstream));
        self.tasks.iter().filter(|task| task.state == "waiting").filter(names_it).count()
    }
}

pub async fn schedules(api: &Api) -> Result<()> {
    const COUNT: usize = 10_000;
    const SECONDS_TO_SAVE: i64 = 10;

    let mut client = Client::connect(api).await?;
    let due = Timestamp::from_second(Timestamp::now().as_second() + SECONDS_TO_SAVE)?;
    let cron = TimeZone::UTC.to_datetime(due).strftime("%-S %-M %-H * * ?").to_string();
    let tasks = graphs::chain("echo", 1);
    let workflow = |index| json!({"name": format!("s{index}"), "schedule": {"cron": cron}, "tasks": tasks});
    client.apply((0..COUNT).map(workflow)).await?;
    sleep(due.duration_since(Timestamp::now()).try_into().context("saving lasted past the tick")?).await;

    // A new installation numbers its runs from 1, and lists the newest first.
    let has_all = |page: &Page| page.items.first().is_some_and(|newest| newest.id >= COUNT as u64);
    read_until(&mut client, &format!("{RUNS}?limit=1"), has_all).await?;
    let took: Duration = Timestamp::now().duration_since(due).try_into()?;

    let runs = succeeded_runs(&mut client).await?;
    let on_time: BTreeSet<_> =
        runs.iter().filter(|run| run.planned_at == due).map(|run| &run.workflow).collect();
    ensure!(
        runs.len() == COUNT && on_time.len() == COUNT,
        "{} runs of {} schedules",
        runs.len(),
        on_time.len()
    );
    print("cron", "10,000 schedules due at once have their run", &millis(took), "");
    Ok(())
}

pub fn dependencies(runtime: &Runtime, shape: Shape) -> Result<()> {
    const IDLE: Duration = Duration::from_secs(10);

    let deployment = shape.start()?;
    let mut client = runtime.block_on(Client::connect(deployment.api()))?;
    let first = runtime.block_on(start_waiting(&mut client))?;

    let processes = deployment.processes();
    let used = || processes.iter().map(machine::processor_time_of).sum::<Result<Duration>>();
    let before = used()?;
    std::thread::sleep(IDLE);
    let figure = format!("{} ms", (used()? - before).as_millis());
    print("deps", "processor time while 100,000 tasks wait", &figure, &format!("in {} s", IDLE.as_secs()));

    let samples = runtime.block_on(async {
        // They were really waiting: one upstream's run for one day releases its share.
        let upstream = client.start_with("upstream0", on_day(0)).await?;
        succeeded(&mut client, upstream).await?;
        let is_released = |run: &Run| run.count("succeeded") == WAITING_TASKS_EACH / UPSTREAMS;
        read_until(&mut client, &format!("/api/v1/runs/{first}"), is_released).await?;
        time_releases(&mut client).await
    })?;
    let worst = format!("worst {}", millis(samples.iter().copied().max().unwrap_or_default()));
    print("deps", "an upstream's end to its dependent's start", &millis(median(samples)), &worst);
    Ok(())
}

/// Gives the first run, once every task of every run is waiting.
async fn start_waiting(client: &mut Client) -> Result<u64> {
    let upstream = |index| json!({"name": format!("upstream{index}"), "tasks": graphs::chain("echo", 1)});
    client.apply((0..UPSTREAMS).map(upstream)).await?;
    let task = |index| {
        (format!("t{index}"), json!({"depends": {"workflow": format!("upstream{}", index % UPSTREAMS)}}))
    };
    client.save("waiting", &(0..WAITING_TASKS_EACH).map(task).collect::<Map<_, _>>().into()).await?;
    let mut runs = Vec::new();
    for day in 0..WAITING_RUNS {
        runs.push(client.start_with("waiting", on_day(day)).await?);
    }
    for id in &runs {
        let all_wait = |run: &Run| run.count_waiting_for("upstream") == WAITING_TASKS_EACH;
        read_until(client, &format!("/api/v1/runs/{id}"), all_wait).await?;
    }
    Ok(runs[0])
}

/// Each of the two scripts reads the clock itself, so the time includes starting bash.
async fn time_releases(client: &mut Client) -> Result<Vec<Duration>> {
    client.save("producer", &json!({"work": {"shell": READ_CLOCK}})).await?;
    let tasks = json!({"wait": {"depends": {"workflow": "producer"}}, "work": {"after": ["wait"], "shell": READ_CLOCK}});
    client.save("consumer", &tasks).await?;
    let mut samples = Vec::new();
    for day in 0..50 {
        let consumer = client.start_with("consumer", on_day(day)).await?;
        let waits = |run: &Run| run.count_waiting_for("producer") == 1;
        read_until(client, &format!("/api/v1/runs/{consumer}"), waits).await?;
        let producer = client.start_with("producer", on_day(day)).await?;
        let started = succeeded(client, consumer).await?.clock()?;
        let ended = succeeded(client, producer).await?.clock()?;
        samples.push(started.duration_since(ended).try_into().context("the dependent started first")?);
    }
    Ok(samples)
}

pub async fn foreach(api: &Api) -> Result<()> {
    const ITEMS: usize = 10_000;

    let mut client = Client::connect(api).await?;
    client.save("item", &json!({"work": {"echo": "${item}"}})).await?;
    let items: Vec<_> = (0..ITEMS).map(|item| item.to_string()).collect();
    client.save("loop", &json!({"each": {"foreach": {"items": items, "workflow": "item"}}})).await?;
    let started = Instant::now();
    client.run("loop").await?;
    let took = started.elapsed();
    let ran = succeeded_runs(&mut client).await?.iter().filter(|run| run.workflow == "item").count();
    ensure!(ran == ITEMS, "{ran} runs for {ITEMS} items");
    let beside = format!("{:.0} items/s", rate(ITEMS, took));
    print("loop", "a foreach of 10,000 items", &seconds(took), &beside);
    Ok(())
}

/// A request to start a run whose planned day is its own.
fn on_day(day: usize) -> String {
    let planned = Timestamp::UNIX_EPOCH + Duration::from_secs(86_400 * (20_000 + day as u64));
    json!({"at": planned}).to_string()
}
