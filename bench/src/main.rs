//! Drives the built binaries through the public API, with authentication and durability on.

mod client;
mod figures;
mod graphs;
mod machine;
mod server;
mod workloads;

use clap::{Parser, ValueEnum};

use server::Server;

/// Measures the release build of Iruka beside this machine's own limits. `scripts/bench` builds and runs it.
#[derive(Parser)]
struct Arguments {
    /// What to measure. Default: everything.
    workloads: Vec<Workload>,
    /// Keep the store in this empty PostgreSQL database instead of SQLite.
    #[arg(long, value_name = "URL")]
    database_url: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Workload {
    /// A hop in a chain of shell tasks
    W1,
    /// A thousand shell tasks side by side
    W2,
    /// Many small runs
    W3,
    /// One task, from start to finished
    W4,
    /// Time to ready, and idle memory
    W5,
    /// Workflows of 10,000 and 100,000 tasks
    Large,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    anyhow::ensure!(!cfg!(debug_assertions), "figures of a debug build mean nothing; use scripts/bench");
    let arguments = Arguments::parse();
    let chosen =
        if arguments.workloads.is_empty() { Workload::value_variants() } else { &arguments.workloads };
    let launch = || Server::launch(arguments.database_url.as_deref());
    for workload in chosen {
        match workload {
            Workload::W1 => workloads::chain(&launch()?).await?,
            Workload::W2 => workloads::fan_out(&launch()?).await?,
            Workload::W3 => workloads::small_runs(&launch()?).await?,
            Workload::W4 => workloads::one_task(&launch()?).await?,
            Workload::W5 => workloads::footprint(launch).await?,
            Workload::Large => workloads::large_workflows(&launch()?).await?,
        }
    }
    Ok(())
}
