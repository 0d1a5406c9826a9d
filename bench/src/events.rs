//! Events that start runs, from a built-in topic and from Kafka.

use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures::future::try_join_all;
use hyper::Method;
use iruka_tests::Api;
use iruka_tests::Kafka;
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use tokio::time::sleep;

use crate::client::Client;
use crate::deployment::{Shape, plan};
use crate::figures::{median, millis, print, rate};
use crate::runs::{READ_CLOCK, Run, read_until, succeeded, succeeded_runs};

const PUBLISHERS: usize = 32;
const PARTITIONS: i32 = 4;
const TRIGGER: &str = "/api/v1/workspaces/default/triggers";

/// Each event is its own number.
enum Stream<'a> {
    Topic,
    Kafka(&'a Kafka, String),
}

impl<'a> Stream<'a> {
    /// A new and empty one of each kind.
    fn each(kafka: &'a Kafka) -> [Self; 2] {
        [Self::Topic, Self::Kafka(kafka, kafka.topic(PARTITIONS))]
    }

    fn title(&self) -> &'static str {
        match self {
            Self::Topic => "topic",
            Self::Kafka(..) => "Kafka",
        }
    }

    /// Makes what a new installation needs to reach it.
    fn prepare(&self, api: &Api) {
        match self {
            Self::Topic => api.workspace("default").put("/topics/events", json!({})),
            Self::Kafka(kafka, _) => {
                api.workspace("default").put("/connections/bus", json!({"url": kafka.url()}))
            }
        }
    }

    /// Saves the workflow that takes the stream from its beginning.
    async fn listen(&self, client: &mut Client, concurrency: usize, task: Value) -> Result<()> {
        let mut on_event = match self {
            Self::Topic => json!({"topic": "events"}),
            Self::Kafka(_, topic) => json!({"kafka": "bus", "topic": topic}),
        };
        (on_event["from"], on_event["concurrency"]) = ("earliest".into(), concurrency.into());
        client
            .apply([json!({"name": "take", "on_event": on_event, "tasks": {"work": task}})].into_iter())
            .await
    }

    /// Returns once they are durable. A topic gets one call for each, shared out among the clients.
    async fn publish(&self, clients: &mut [Client], numbers: Range<usize>) -> Result<()> {
        if let Self::Kafka(kafka, topic) = self {
            kafka.send(topic, numbers.map(|number| number.to_string()));
            return Ok(());
        }
        let step = clients.len();
        let publish_share = async |(first, client): (usize, &mut Client)| {
            for number in numbers.clone().skip(first).step_by(step) {
                client
                    .call(Method::POST, "/api/v1/workspaces/default/topics/events/events", number.to_string())
                    .await?;
            }
            anyhow::Ok(())
        };
        try_join_all(clients.iter_mut().enumerate().map(publish_share)).await.map(drop)
    }
}

pub fn speed(runtime: &Runtime, shape: Shape, count: usize) -> Result<()> {
    let kafka = find_kafka()?;
    let install = |stream: &Stream| shape.start().inspect(|deployment| stream.prepare(deployment.api()));
    for stream in Stream::each(&kafka) {
        runtime.block_on(latency(install(&stream)?.api(), &stream))?;
    }
    for stream in Stream::each(&kafka) {
        runtime.block_on(backlog(install(&stream)?.api(), &stream, count))?;
    }
    runtime.block_on(live(install(&Stream::Topic)?.api(), count))
}

/// The script reads the clock itself, so the time includes starting bash.
async fn latency(api: &Api, stream: &Stream<'_>) -> Result<()> {
    const SAMPLES: usize = 100;
    /// Nothing asks the server anything while an event is on its way, and the next finds it idle.
    const PAUSE: Duration = Duration::from_millis(50);

    let mut client = Client::connect(api).await?;
    stream.listen(&mut client, 1, json!({"shell": READ_CLOCK})).await?;
    let mut samples = Vec::new();
    for number in 0..=SAMPLES {
        let sent_at = Timestamp::now();
        stream.publish(std::slice::from_mut(&mut client), number..number + 1).await?;
        sleep(PAUSE).await;
        await_ended(&mut client, number + 1).await?;
        // A new installation numbers its runs from 1.
        let run = succeeded(&mut client, number as u64 + 1).await?;
        ensure!(number_of(&run)? == number, "run {} is not that of event {number}", run.id);
        samples.push(Duration::try_from(run.clock()?.duration_since(sent_at))?);
    }
    // The first one waited for connections to be made.
    samples.remove(0);
    let worst = format!("worst {}", millis(samples.iter().copied().max().unwrap_or_default()));
    print(
        "event",
        &format!("{}: publish to the first task's start", stream.title()),
        &millis(median(samples)),
        &worst,
    );
    Ok(())
}

async fn backlog(api: &Api, stream: &Stream<'_>, count: usize) -> Result<()> {
    stream.publish(&mut publishers(api).await?, 0..count).await?;
    let (mut client, began) = (Client::connect(api).await?, Instant::now());
    stream.listen(&mut client, 256, echo()).await?;
    report_rate(&mut client, &format!("{}: a backlog turned into runs", stream.title()), count, began).await
}

async fn live(api: &Api, count: usize) -> Result<()> {
    let (mut client, mut publishers) = (Client::connect(api).await?, publishers(api).await?);
    Stream::Topic.listen(&mut client, 256, echo()).await?;
    let began = Instant::now();
    Stream::Topic.publish(&mut publishers, 0..count).await?;
    report_rate(&mut client, "topic: REST calls turned into runs", count, began).await
}

async fn report_rate(client: &mut Client, what: &str, count: usize, began: Instant) -> Result<()> {
    await_ended(client, count).await?;
    let figure = format!("{:.0} events/s", rate(count, began.elapsed()));
    let runs = one_run_each(client, count).await?;
    print("event", what, &figure, &format!("{} runs", runs.len()));
    Ok(())
}

pub fn failover(runtime: &Runtime, count: usize) -> Result<()> {
    const KILLS: usize = 5;

    let kafka = find_kafka()?;
    for stream in Stream::each(&kafka) {
        let mut cluster = plan()?.start();
        stream.prepare(&cluster.api);
        let mut client = runtime.block_on(async {
            stream.publish(&mut publishers(&cluster.api).await?, 0..count).await?;
            let mut client = Client::connect(&cluster.api).await?;
            stream.listen(&mut client, 32, echo()).await.map(|()| client)
        })?;
        let mut killed_at = Timestamp::now();
        for kill in 1..=KILLS {
            let is_due = |page: &Value| counts(page).0 >= count * kill / (KILLS + 2);
            runtime.block_on(read_until(&mut client, TRIGGER, is_due))?;
            let leader = cluster.leader();
            cluster.kill(leader);
            killed_at = Timestamp::now();
            cluster.start(leader);
        }
        runtime.block_on(await_ended(&mut client, count))?;
        let runs = runtime.block_on(one_run_each(&mut client, count))?;
        let later = runs.iter().filter(|run| run.started_at > killed_at).count();
        ensure!(later > 0, "all events had been taken before the last kill");
        let what = format!("{}: {count} events, {KILLS} kill -9", stream.title());
        print(
            "event",
            &what,
            &format!("{} runs", runs.len()),
            &format!("each event once; {later} after the last kill"),
        );
    }
    Ok(())
}

fn find_kafka() -> Result<Kafka> {
    Kafka::find(|name| std::env::var(name).ok()).context("Kafka was not found; use scripts/bench")
}

fn echo() -> Value {
    json!({"echo": "#{Job.eventData}"})
}

async fn publishers(api: &Api) -> Result<Vec<Client>> {
    try_join_all((0..PUBLISHERS).map(|_| Client::connect(api))).await
}

/// How many runs the only trigger has started, and how many of those are active.
fn counts(page: &Value) -> (usize, usize) {
    let count = |member: &str| page["items"][0][member].as_u64().unwrap_or_default() as usize;
    (count("started"), count("active"))
}

async fn await_ended(client: &mut Client, runs: usize) -> Result<()> {
    read_until(client, TRIGGER, |page| matches!(counts(page), (started, 0) if started >= runs)).await
}

fn number_of(run: &Run) -> Result<usize> {
    Ok(run.event.as_ref().with_context(|| format!("run {} has no event", run.id))?.data.parse()?)
}

/// Every run there is. They must have succeeded, and be one for each event.
async fn one_run_each(client: &mut Client, count: usize) -> Result<Vec<Run>> {
    let mut runs = Vec::new();
    for listed in succeeded_runs(client).await? {
        runs.push(succeeded(client, listed.id).await?);
    }
    let mut numbers = runs.iter().map(number_of).collect::<Result<Vec<_>>>()?;
    numbers.sort_unstable();
    ensure!(numbers.into_iter().eq(0..count), "{} runs are not one for each of {count} events", runs.len());
    Ok(runs)
}
