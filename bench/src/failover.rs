//! How long a cluster starts no task when its leader goes.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures::future::try_join_all;
use iruka_tests::{Api, Cluster, Node, Role};
use serde_json::json;
use tokio::runtime::Runtime;

use crate::client::Client;
use crate::deployment::plan;
use crate::figures::{median, millis, print};
use crate::{graphs, workloads};

const ROUNDS: usize = 5;

pub fn of_the_leader(runtime: &Runtime) -> Result<()> {
    let mut cluster = plan()?.start();
    runtime.block_on(add_active_runs(&cluster.api, 1000))?;
    measure(runtime, &mut cluster, "hand-over with 1,000 active runs", |cluster, leader| {
        cluster.terminate(leader);
        // Until then the old leader might still start the task.
        cluster.await_exit(leader);
    })?;
    runtime.block_on(add_active_runs(&cluster.api, 9000))?;
    measure(runtime, &mut cluster, "kill -9 with 10,000 active runs", |cluster, leader| cluster.kill(leader))
}

pub fn with_many_workers(runtime: &Runtime) -> Result<()> {
    const WORKERS: usize = 500;

    let mut cluster = plan()?.workers(WORKERS).args(Role::Worker, "--slots 1").start();
    // Each task holds its slot for longer than it takes to hand them all out.
    let side_by_side = (0..WORKERS).map(|index| (format!("t{index}"), json!({"shell": "sleep 5"})));
    let workflow = json!({"name": "all", "tasks": side_by_side.collect::<serde_json::Map<_, _>>()});
    let run = cluster.api.wait(cluster.api.launch(workflow.to_string()));
    ensure!(run.state == "succeeded", "the run on all workers is {}", run.state);
    let used: std::collections::BTreeSet<_> = run.tasks.iter().map(|task| &task.attempts[0].worker).collect();
    print("fleet", "workers that each ran a task of one run", &used.len().to_string(), "");
    runtime.block_on(workloads::small_runs(&cluster.api))?;

    let (leader, killed) = (cluster.leader(), Instant::now());
    cluster.kill(leader);
    cluster.start(leader);
    cluster.await_whole();
    print("fleet", "kill -9 of the leader to all connected again", &millis(killed.elapsed()), "");
    Ok(())
}

/// Each has run one task of four, and waits for a worker group that has no worker.
async fn add_active_runs(api: &Api, count: usize) -> Result<()> {
    const CLIENTS: usize = 20;

    let mut tasks = graphs::chain("echo", 4);
    tasks["t1"]["worker_group"] = "absent".into();
    Client::connect(api).await?.save("active", &tasks).await?;
    let start_some = async |_| {
        let mut client = Client::connect(api).await?;
        for _ in 0..count / CLIENTS {
            client.start("active").await?;
        }
        anyhow::Ok(())
    };
    try_join_all((0..CLIENTS).map(start_some)).await.map(drop)
}

/// From the signal until a shell task that was asked for after it has run to its end.
fn measure(
    runtime: &Runtime,
    cluster: &mut Cluster,
    what: &str,
    depose: impl Fn(&mut Cluster, Node),
) -> Result<()> {
    let mut client = runtime.block_on(Client::connect(&cluster.api))?;
    runtime.block_on(client.save("probe", &graphs::chain("shell", 1)))?;
    let mut gaps: Vec<Duration> = Vec::new();
    for _ in 0..ROUNDS {
        runtime.block_on(client.run("probe"))?;
        let (leader, signalled) = (cluster.leader(), Instant::now());
        depose(cluster, leader);
        runtime.block_on(client.run("probe"))?;
        gaps.push(signalled.elapsed());
        cluster.start_all();
    }
    let worst = format!("the worst of {ROUNDS}: {}", millis(gaps.iter().copied().max().unwrap_or_default()));
    print("lead", what, &millis(median(gaps)), &worst);
    Ok(())
}
