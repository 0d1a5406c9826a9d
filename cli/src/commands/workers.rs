use clap::Args;
use iruka_model::workspace::Page;

use super::Context;
use crate::output::{self, cell, state_cell, text};

/// List the workers and how busy they are
#[derive(Args)]
#[command(after_help = examples!["iruka workers"])]
pub struct Workers {}

impl Workers {
    pub async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let cluster = context.client()?.cluster().await?;
        if context.json {
            return output::json(&cluster);
        }
        let workers = Page { items: cluster.workers, next: None };
        let headings = ["NAME", "STATE", "RUNNING", "SLOTS", "GROUPS", "SINCE"];
        context.print_list(&workers, "No worker is connected.", headings, |worker| {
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
}
