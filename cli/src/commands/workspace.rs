use clap::Args;
use iruka_model::Name;
use iruka_model::workspace;

use super::{Context, arguments};
use crate::output::{Table, cell, text};

/// Manage workspaces
#[derive(Args)]
#[command(after_help = examples!["iruka workspace create sales", "iruka workspace list"])]
pub struct Workspace {
    #[command(subcommand)]
    action: Action,
}

commands! {
    enum Action {
        Create(Create),
        List(List),
        Show(Show),
    }
}

impl Workspace {
    pub async fn execute(self, context: &Context) -> anyhow::Result<()> {
        self.action.execute(context).await
    }
}

/// Make a workspace, unless it exists
#[derive(Args)]
#[command(after_help = examples!["iruka workspace create sales"])]
struct Create {
    /// Its name, in any language
    #[arg(value_parser = arguments::name)]
    name: Name,
}

impl Create {
    async fn execute(self, context: &Context) -> anyhow::Result<()> {
        context.print(&context.client()?.create_workspace(&self.name).await?, details)
    }
}

/// List the workspaces
#[derive(Args)]
#[command(after_help = examples!["iruka workspace list"])]
struct List {}

impl List {
    async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let workspaces = context.client()?.workspaces().await?;
        context.print_list(
            &workspaces,
            "There are no workspaces.",
            ["NAME", "CODE", "CREATED"],
            |workspace| [cell(&workspace.name), cell(workspace.code), cell(text::time(workspace.created_at))],
        )
    }
}

/// Show one workspace
#[derive(Args)]
#[command(after_help = examples!["iruka workspace show sales"])]
struct Show {
    /// The workspace [default: that of -w]
    #[arg(value_parser = arguments::name)]
    name: Option<Name>,
}

impl Show {
    async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let name = self.name.as_deref().unwrap_or(context.workspace());
        context.print(&context.client()?.workspace(name).await?, details)
    }
}

fn details(workspace: &workspace::Workspace) -> Table<2> {
    let mut table = Table::without_headings();
    table.row([cell("Workspace"), cell(&workspace.name)]);
    table.row([cell("Code"), cell(workspace.code)]);
    table.row([cell("Created"), cell(text::time(workspace.created_at))]);
    table
}
