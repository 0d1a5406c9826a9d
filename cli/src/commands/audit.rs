use clap::Args;
use iruka_model::Name;

use super::Context;
use super::arguments::{self, Paging};
use crate::client::AuditFilter;
use crate::output::{cell, optional_cell, text};

/// List who changed or controlled what, newest first
#[derive(Args)]
#[command(after_help = examples!["iruka audit -w sales --action run.stop", "iruka audit --all --user ann"])]
pub struct Audit {
    /// Of every workspace, and of what is in none, such as users. It takes a system administrator
    #[arg(long, conflicts_with = "workspace")]
    all: bool,
    /// Only what this user did
    #[arg(long, value_name = "NAME", value_parser = arguments::name)]
    user: Option<Name>,
    /// Only this action, such as `run.stop`
    #[arg(long)]
    action: Option<Name>,
    #[command(flatten)]
    paging: Paging,
}

impl Audit {
    pub async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let Self { all, user, action, paging } = self;
        let filter = AuditFilter { workspace: (!all).then(|| context.workspace()), user, action };
        let entries = context.client()?.audit(&filter, paging.cursor, paging.limit.get()).await?;
        let if_empty = match filter.workspace {
            Some(workspace) => format!("Found no entries in workspace `{workspace}`."),
            None => "Found no entries.".to_owned(),
        };
        let headings = ["TIME", "USER", "WORKSPACE", "ACTION", "TARGET", "DETAIL"];
        context.print_list(&entries, &if_empty, headings, |entry| {
            [
                cell(text::time(entry.at)),
                cell(&entry.user),
                optional_cell(entry.workspace.as_ref()),
                cell(&entry.action),
                cell(&entry.target),
                cell(&entry.detail),
            ]
        })?;
        context.point_to_older(&entries, "entries");
        Ok(())
    }
}
