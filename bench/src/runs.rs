//! Reading runs back.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use iruka_tests::Event;
use jiff::Timestamp;
use serde::Deserialize;
use tokio::time::sleep;

use crate::client::Client;

pub const RUNS: &str = "/api/v1/workspaces/default/runs";
/// A script that gives the time as its output.
pub const READ_CLOCK: &str = r#"echo "clock=$EPOCHREALTIME" >> "$IRUKA_OUTPUT""#;

#[derive(Deserialize)]
pub struct Page {
    pub items: Vec<Run>,
    pub next: Option<String>,
}

#[derive(Deserialize)]
pub struct Run {
    pub id: u64,
    pub workflow: String,
    pub state: String,
    pub planned_at: Timestamp,
    pub started_at: Timestamp,
    pub event: Option<Event>,
    #[serde(default)]
    pub tasks: Vec<Task>,
}

#[derive(Deserialize)]
pub struct Task {
    pub state: String,
    pub reason: Option<String>,
    pub outputs: BTreeMap<String, String>,
}

impl Run {
    /// What its last task read with [`READ_CLOCK`].
    pub fn clock(&self) -> Result<Timestamp> {
        let seconds = self.tasks.last().and_then(|task| task.outputs.get("clock")).context("no output")?;
        Ok(Timestamp::UNIX_EPOCH + Duration::try_from_secs_f64(seconds.parse()?)?)
    }
}

pub async fn read_until<T: serde::de::DeserializeOwned>(
    client: &mut Client,
    path: &str,
    is_ready: impl Fn(&T) -> bool,
) -> Result<()> {
    let started = Instant::now();
    while !is_ready(&client.get(path).await?) {
        ensure!(started.elapsed() < Duration::from_secs(60), "{path} is not as expected after a minute");
        sleep(Duration::from_millis(5)).await;
    }
    Ok(())
}

pub async fn succeeded(client: &mut Client, id: u64) -> Result<Run> {
    let run: Run = client.get(&format!("/api/v1/runs/{id}?wait=1m")).await?;
    ensure!(run.state == "succeeded", "run {id} of `{}` is {}", run.workflow, run.state);
    Ok(run)
}

/// Every run, once it has succeeded.
pub async fn succeeded_runs(client: &mut Client) -> Result<Vec<Run>> {
    let (mut runs, mut next) = (Vec::new(), Some(String::new()));
    while let Some(cursor) = next {
        let page: Page = client.get(&format!("{RUNS}?limit=1000&cursor={cursor}")).await?;
        for run in page.items {
            runs.push(if run.state == "succeeded" { run } else { succeeded(client, run.id).await? });
        }
        next = page.next;
    }
    Ok(runs)
}
