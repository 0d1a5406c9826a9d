use anyhow::{Context as _, bail};
use clap::Args;
use iruka_model::Name;
use iruka_model::workspace;

use super::{Context, arguments};
use crate::client::Client;
use crate::output::{Cell, Table, cell, text};

const HEADINGS: [&str; 4] = ["NAME", "SLOTS", "RUNNING", "WAITING"];

/// Manage pools, which limit how many tasks run at once
#[derive(Args)]
#[command(after_help = examples!["iruka pool create warehouse --slots 4", "iruka pool list"])]
pub struct Pool {
    #[command(subcommand)]
    action: Action,
}

commands! {
    enum Action {
        Create(Create),
        List(List),
        Show(Show),
        Update(Update),
        Delete(Delete),
    }
}

impl Pool {
    pub async fn execute(self, context: &Context) -> anyhow::Result<()> {
        self.action.execute(context).await
    }
}

/// Make a pool
#[derive(Args)]
#[command(after_help = examples!["iruka pool create warehouse --slots 4"])]
struct Create {
    /// Its name
    #[arg(value_parser = arguments::name)]
    name: Name,
    /// How many of its tasks may run at once
    #[arg(long, value_name = "N")]
    slots: u32,
}

impl Create {
    async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let client = context.client()?;
        if let Some(pool) = find(&client, context, &self.name).await?.filter(|pool| pool.slots != self.slots)
        {
            let slots = text::count(pool.slots as usize, "slot");
            bail!("pool `{}` exists, with {slots}; `iruka pool update` changes it", pool.name);
        }
        context.print(&client.put_pool(context.workspace(), &self.name, self.slots).await?, details)
    }
}

/// List a workspace's pools, and how full they are
#[derive(Args)]
#[command(after_help = examples!["iruka pool list -w sales"])]
struct List {}

impl List {
    async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let workspace = context.workspace();
        let pools = context.client()?.pools(workspace).await?;
        context.print_list(&pools, &format!("Workspace `{workspace}` has no pools."), HEADINGS, row)
    }
}

/// Show one pool
#[derive(Args)]
#[command(after_help = examples!["iruka pool show warehouse"])]
struct Show {
    /// The pool
    #[arg(value_parser = arguments::name)]
    name: Name,
}

impl Show {
    async fn execute(self, context: &Context) -> anyhow::Result<()> {
        context.print(&existing(&context.client()?, context, &self.name).await?, details)
    }
}

/// Resize a pool. Running tasks go on
#[derive(Args)]
#[command(after_help = examples!["iruka pool update warehouse --slots 8"])]
struct Update {
    /// The pool
    #[arg(value_parser = arguments::name)]
    name: Name,
    /// How many of its tasks may run at once. With 0, none starts
    #[arg(long, value_name = "N")]
    slots: u32,
}

impl Update {
    async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let client = context.client()?;
        existing(&client, context, &self.name).await?;
        context.print(&client.put_pool(context.workspace(), &self.name, self.slots).await?, details)
    }
}

/// Delete a pool that nothing uses
#[derive(Args)]
#[command(after_help = examples!["iruka pool delete warehouse"])]
struct Delete {
    /// The pool
    #[arg(value_parser = arguments::name)]
    name: Name,
}

impl Delete {
    async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let client = context.client()?;
        let pool = existing(&client, context, &self.name).await?;
        client.delete_pool(context.workspace(), &self.name).await?;
        context.print(&pool, |pool| format!("Deleted pool `{}`.", text::one_line(&pool.name)))
    }
}

async fn find(client: &Client, context: &Context, name: &Name) -> anyhow::Result<Option<workspace::Pool>> {
    Ok(client.pools(context.workspace()).await?.items.into_iter().find(|pool| pool.name == *name))
}

async fn existing(client: &Client, context: &Context, name: &Name) -> anyhow::Result<workspace::Pool> {
    let found = find(client, context, name).await?;
    found.with_context(|| format!("workspace `{}` has no pool `{name}`", context.workspace()))
}

fn row(pool: &workspace::Pool) -> [Cell; 4] {
    [cell(&pool.name), cell(pool.slots), cell(pool.running), cell(pool.waiting)]
}

fn details(pool: &workspace::Pool) -> Table<4> {
    let mut table = Table::new(HEADINGS);
    table.row(row(pool));
    table
}
