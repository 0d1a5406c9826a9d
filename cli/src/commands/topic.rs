use clap::{ArgGroup, Args};
use iruka_model::Name;
use iruka_model::event::{self, TopicUpdate};

use super::Context;
use super::arguments::{self, Paging, TopicName};
use crate::output::{Table, cell, optional_cell, text};

/// Manage built-in topics, which carry events between workflows and workspaces
#[derive(Args)]
#[command(after_help = examples!["iruka topic create jobs --share reports", "iruka topic events jobs"])]
pub struct Topic {
    #[command(subcommand)]
    action: Action,
}

commands! {
    enum Action {
        Create(Create),
        List(List),
        Show(Show),
        Events(Events),
        Update(Update),
        Delete(Delete),
    }
}

impl Topic {
    pub async fn execute(self, context: &Context) -> anyhow::Result<()> {
        self.action.execute(context).await
    }
}

#[derive(Args)]
struct Settings {
    /// Let this workspace read it and publish to it; repeat it for more
    #[arg(long, value_name = "WORKSPACE", value_parser = arguments::name)]
    share: Vec<Name>,
    /// Let this workspace only read it; repeat it for more
    #[arg(long, value_name = "WORKSPACE", value_parser = arguments::name)]
    share_read_only: Vec<Name>,
    /// How long an event is kept. At first 7d
    #[arg(long, value_name = "DURATION")]
    retention: Option<String>,
}

impl From<Settings> for TopicUpdate {
    fn from(Settings { share, share_read_only, retention }: Settings) -> Self {
        Self { retention, share, share_read_only, unshare: Vec::new() }
    }
}

/// Make a topic, unless it exists, and share it
#[derive(Args)]
#[command(after_help = examples![
    "iruka topic create jobs",
    "iruka topic create jobs -w sales --share-read-only reports --retention 30d",
])]
struct Create {
    #[command(flatten)]
    topic: TopicName,
    #[command(flatten)]
    settings: Settings,
}

impl Create {
    async fn execute(self, context: &Context) -> anyhow::Result<()> {
        context.print(
            &context.client()?.put_topic(self.topic.key(context), &self.settings.into()).await?,
            details,
        )
    }
}

/// List a workspace's topics, and those shared with it
#[derive(Args)]
#[command(after_help = examples!["iruka topic list -w sales"])]
struct List {}

impl List {
    async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let workspace = context.workspace();
        let topics = context.client()?.topics(workspace).await?;
        let if_empty = format!("Workspace `{workspace}` has no topics; `iruka topic create` makes one.");
        context.print_list(&topics, &if_empty, ["NAME", "EVENTS", "RETENTION", "SHARED WITH"], |topic| {
            [
                if *topic.workspace == *workspace { cell(&topic.name) } else { cell(full_name(topic)) },
                cell(topic.events),
                cell(&topic.retention),
                cell(shares(topic).collect::<Vec<_>>().join(", ")),
            ]
        })
    }
}

/// Show one topic
#[derive(Args)]
#[command(after_help = examples!["iruka topic show jobs", "iruka topic show sales/jobs"])]
struct Show {
    #[command(flatten)]
    topic: TopicName,
}

impl Show {
    async fn execute(self, context: &Context) -> anyhow::Result<()> {
        context.print(&context.client()?.topic(self.topic.key(context)).await?, details)
    }
}

/// List a topic's events, newest first
#[derive(Args)]
#[command(after_help = examples!["iruka topic events jobs", "iruka topic events sales/jobs -n 1 --json"])]
struct Events {
    #[command(flatten)]
    topic: TopicName,
    #[command(flatten)]
    paging: Paging,
}

impl Events {
    async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let key @ (workspace, name) = self.topic.key(context);
        let events = context.client()?.events(key, self.paging.cursor, self.paging.limit.get()).await?;
        let if_empty = format!("Topic `{workspace}/{name}` holds no events.");
        context.print_list(&events, &if_empty, ["SEQUENCE", "PUBLISHED", "SENT BY", "DATA"], |event| {
            [
                cell(event.sequence),
                cell(text::time(event.published_at)),
                optional_cell(event.sent_by.map(|run| format!("run {run}"))),
                cell(&event.data),
            ]
        })?;
        context.point_to_older(&events, "events");
        Ok(())
    }
}

/// Share a topic, take a share back, or change how long it keeps events
#[derive(Args)]
#[command(after_help = examples!["iruka topic update jobs --share finance --unshare reports"])]
#[command(group = ArgGroup::new("changes").required(true).multiple(true)
    .args(["share", "share_read_only", "retention", "unshare"]))]
struct Update {
    #[command(flatten)]
    topic: TopicName,
    #[command(flatten)]
    settings: Settings,
    /// Take it back from this workspace, at once; repeat it for more
    #[arg(long, value_name = "WORKSPACE", value_parser = arguments::name)]
    unshare: Vec<Name>,
}

impl Update {
    async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let (client, key) = (context.client()?, self.topic.key(context));
        client.topic(key).await?;
        let update = TopicUpdate { unshare: self.unshare, ..self.settings.into() };
        context.print(&client.put_topic(key, &update).await?, details)
    }
}

/// Delete a topic with its events, unless a workflow of its workspace uses it
#[derive(Args)]
#[command(after_help = examples!["iruka topic delete jobs"])]
struct Delete {
    #[command(flatten)]
    topic: TopicName,
}

impl Delete {
    async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let (client, key) = (context.client()?, self.topic.key(context));
        let topic = client.topic(key).await?;
        client.delete_topic(key).await?;
        context.print(&topic, |topic| {
            let events = text::count(topic.events as usize, "event");
            text::line(format!("Deleted topic `{}`, with {events}.", full_name(topic)))
        })
    }
}

fn full_name(topic: &event::Topic) -> String {
    format!("{}/{}", topic.workspace, topic.name)
}

fn shares(topic: &event::Topic) -> impl Iterator<Item = String> {
    let read_only = topic.share_read_only.iter().map(|workspace| format!("{workspace} (read only)"));
    topic.share.iter().map(Name::to_string).chain(read_only)
}

fn details(topic: &event::Topic) -> Table<2> {
    let mut table = Table::without_headings();
    table.row([cell("Topic"), cell(full_name(topic))]);
    table.row([cell("Retention"), cell(&topic.retention)]);
    table.row([cell("Events"), cell(topic.events)]);
    table.list("Last sequence", Some(topic.last_sequence).filter(|&last| last > 0));
    table.list("Shared with", shares(topic));
    table
}
