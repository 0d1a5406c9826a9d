use clap::Args;
use iruka_model::Name;
use iruka_model::cluster::{self, Cluster};
use iruka_model::workspace::Page;

use super::{Context, arguments};
use crate::output::{self, cell, state_cell, text};

/// List the workers and how busy they are, and the masters
#[derive(Args)]
#[command(after_help = examples!["iruka workers"])]
pub struct Workers {}

impl Workers {
    pub async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let cluster = context.client()?.cluster().await?;
        if context.json {
            return output::json(&cluster);
        }
        let masters = masters(&cluster);
        print(context, &Page { items: cluster.workers, next: None })?;
        output::note(text::one_line(&masters));
        Ok(())
    }
}

fn masters(cluster: &Cluster) -> String {
    let standbys = cluster.masters.iter().filter(|&master| Some(master) != cluster.leader.as_ref());
    let standbys = standbys.map(String::as_str).collect::<Vec<_>>().join(", ");
    let standbys = if standbys.is_empty() { standbys } else { format!(" Standing by: {standbys}.") };
    format!("Leader: {}.{standbys}", cluster.leader.as_deref().unwrap_or("none"))
}

fn print(context: &Context, workers: &Page<cluster::Worker>) -> anyhow::Result<()> {
    let headings = ["NAME", "STATE", "RUNNING", "SLOTS", "GROUPS", "SINCE"];
    context.print_list(workers, "No worker is connected.", headings, |worker| {
        [
            cell(&worker.name),
            state_cell(worker.state),
            cell(worker.running),
            cell(worker.slots),
            cell(worker.groups.join(",")),
            cell(text::time(worker.since)),
        ]
    })
}

/// Manage one worker
#[derive(Args)]
#[command(after_help = examples!["iruka worker drain etl-1 --wait"])]
pub struct Worker {
    #[command(subcommand)]
    action: Action,
}

commands! {
    enum Action {
        Drain(Drain),
        Resume(Resume),
    }
}

impl Worker {
    pub async fn execute(self, context: &Context) -> anyhow::Result<()> {
        self.action.execute(context).await
    }
}

/// Let a worker finish its tasks, and give it no more until it is resumed
#[derive(Args)]
#[command(after_help = examples!["iruka worker drain etl-1 --wait"])]
struct Drain {
    /// The worker
    #[arg(value_parser = arguments::name)]
    name: Name,
    /// Return only once it runs nothing
    #[arg(long)]
    wait: bool,
}

impl Drain {
    async fn execute(self, context: &Context) -> anyhow::Result<()> {
        print(context, &context.client()?.drain_worker(&self.name, self.wait).await?)
    }
}

/// Give a drained worker tasks again
#[derive(Args)]
#[command(after_help = examples!["iruka worker resume etl-1"])]
struct Resume {
    /// The worker
    #[arg(value_parser = arguments::name)]
    name: Name,
}

impl Resume {
    async fn execute(self, context: &Context) -> anyhow::Result<()> {
        print(context, &context.client()?.resume_worker(&self.name).await?)
    }
}
