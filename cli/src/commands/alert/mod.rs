mod settings;

use std::str::FromStr;

use anyhow::bail;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use iruka_model::Name;
use iruka_model::alert::{self, AlertChannel, AlertState, NamedChannel};
use strum::VariantNames;

use super::Context;
use super::arguments::{self, Paging};
use crate::client::AlertFilter;
use crate::failure::Explained;
use crate::output::text::{self, Tone, Toned};
use crate::output::{self, Table, cell, optional_cell, state_cell};
use settings::Settings;

/// Manage alert channels, and see what they have sent
#[derive(Args)]
#[command(after_help = examples![
    "iruka alert create oncall --url https://hooks.slack.com/services/T0/B0/XYZ",
    "iruka alert test oncall",
    "iruka alert history",
])]
pub struct Alert {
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
        Test(Test),
        History(History),
    }
}

impl Alert {
    pub async fn execute(self, context: &Context) -> anyhow::Result<()> {
        self.action.execute(context).await
    }
}

/// Make an alert channel, which workflows then name in `alerts`
#[derive(Args)]
#[command(after_help = examples![
    "iruka alert create oncall --url https://hooks.slack.com/services/T0/B0/XYZ --all",
    "iruka alert create mail --url smtp://bot@mail.example.com --option from=bot@example.com --password-stdin --to ops@example.com",
    "iruka alert create tickets --workflow open-ticket",
])]
#[command(group = clap::ArgGroup::new("way").args(["url", "connection", "workflow"]).required(true))]
struct Create {
    /// Its name
    #[arg(value_parser = arguments::name)]
    name: Name,
    #[command(flatten)]
    settings: Settings,
}

impl Create {
    async fn execute(self, context: &Context) -> anyhow::Result<()> {
        match context.client()?.alert_channel(context.workspace(), &self.name).await {
            Ok(_) => bail!("alert channel `{}` exists; `iruka alert update` changes it", self.name),
            Err(error) if error.is_not_found() => {}
            Err(error) => return Err(error.into()),
        }
        context.print(&self.settings.save(context, &self.name, AlertChannel::default()).await?, details)
    }
}

/// Change an alert channel. What is left out stays as it is, and an empty value takes a recipient away
#[derive(Args)]
#[command(after_help = examples![
    "iruka alert update mail --to ops@example.com,ann@example.com --cc ''",
    "iruka alert update oncall --on failure,worker_lost --window 5m",
])]
struct Update {
    /// The channel
    #[arg(value_parser = arguments::name)]
    name: Name,
    #[command(flatten)]
    settings: Settings,
}

impl Update {
    async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let present = context.client()?.alert_channel(context.workspace(), &self.name).await?.channel;
        context.print(&self.settings.save(context, &self.name, present).await?, details)
    }
}

/// List a workspace's alert channels
#[derive(Args)]
#[command(after_help = examples!["iruka alert list -w sales"])]
struct List {}

impl List {
    async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let workspace = context.workspace();
        let channels = context.client()?.alert_channels(workspace).await?;
        let if_empty =
            format!("Workspace `{workspace}` has no alert channels; `iruka alert create` makes one.");
        let headings = ["NAME", "KIND", "THROUGH", "OF ALL WORKFLOWS"];
        context.print_list(&channels, &if_empty, headings, |NamedChannel { name, channel }| {
            let through = channel.connection.as_ref().or(channel.workflow.as_ref());
            [cell(name), cell(kind(channel)), optional_cell(through), optional_cell(events(channel))]
        })
    }
}

/// Show one alert channel
#[derive(Args)]
#[command(after_help = examples!["iruka alert show oncall"])]
struct Show {
    /// The channel
    #[arg(value_parser = arguments::name)]
    name: Name,
}

impl Show {
    async fn execute(self, context: &Context) -> anyhow::Result<()> {
        context.print(&context.client()?.alert_channel(context.workspace(), &self.name).await?, details)
    }
}

/// Delete an alert channel that no workflow names. What waits for it is given up
#[derive(Args)]
#[command(after_help = examples!["iruka alert delete oncall"])]
struct Delete {
    /// The channel
    #[arg(value_parser = arguments::name)]
    name: Name,
}

impl Delete {
    async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let (client, workspace) = (context.client()?, context.workspace());
        let named = client.alert_channel(workspace, &self.name).await?;
        client.delete_alert_channel(workspace, &self.name).await?;
        context.print(&named, |_| text::line(format!("Deleted alert channel `{}`.", self.name)))?;
        if let Some(connection) = named.channel.connection.filter(|_| !context.json) {
            output::note(format!(
                "Its connection stays; `iruka connection delete {connection}` deletes that."
            ));
        }
        Ok(())
    }
}

/// Send a test alert, and fail unless it goes out
#[derive(Args)]
#[command(after_help = examples!["iruka alert test oncall"])]
struct Test {
    /// The channel
    #[arg(value_parser = arguments::name)]
    name: Name,
}

impl Test {
    async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let alert = context.client()?.test_alert_channel(context.workspace(), &self.name).await?;
        context.print(&alert, |alert| {
            let verdict = match (alert.state, alert.started_run) {
                (AlertState::Sent, Some(run)) => format!("has started run {run}"),
                (AlertState::Sent, None) => "has taken the test alert".to_owned(),
                _ => format!("fails: {}", alert.error.as_deref().unwrap_or("it has not answered yet")),
            };
            format!("{} {}", alert.state.tone().mark(), text::line(format!("`{}` {verdict}", self.name)))
        })?;
        if alert.state == AlertState::Sent { Ok(()) } else { Err(Explained.into()) }
    }
}

/// List the alerts that were sent, are waiting or were given up, newest first
#[derive(Args)]
#[command(after_help = examples!["iruka alert history", "iruka alert history oncall --state given_up"])]
struct History {
    /// Only those of this channel
    #[arg(value_parser = arguments::name)]
    channel: Option<Name>,
    /// Only those in this state
    #[arg(long, value_parser = word::<AlertState>())]
    state: Option<AlertState>,
    #[command(flatten)]
    paging: Paging,
}

impl History {
    async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let (Self { channel, state, paging }, workspace) = (self, context.workspace());
        let filter = AlertFilter { channel, state };
        let alerts = context.client()?.alerts(workspace, &filter, paging.cursor, paging.limit.get()).await?;
        let if_empty = format!("Found no alerts in workspace `{workspace}`.");
        let headings = ["ID", "RAISED", "CHANNEL", "STATE", "TRIES", "RUN", "ALERT"];
        context.print_list(&alerts, &if_empty, headings, |alert| {
            [
                cell(alert.id),
                cell(text::time(alert.raised_at)),
                cell(&alert.channel),
                state_cell(alert.state),
                cell(alert.tries),
                optional_cell(alert.run),
                cell(story(alert)),
            ]
        })?;
        context.point_to_older(&alerts, "alerts");
        Ok(())
    }
}

impl Toned for AlertState {
    fn tone(self) -> Tone {
        match self {
            Self::Sent => Tone::Good,
            Self::GivenUp => Tone::Bad,
            Self::Waiting => Tone::Held,
        }
    }
}

/// Takes one of an enum's words.
fn word<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|word| word.parse::<T>())
}

fn story(alert: &alert::Alert) -> String {
    let more = (alert.unlisted > 0).then(|| format!("and {} more", alert.unlisted));
    let started = alert.started_run.map(|run| format!("started run {run}"));
    let error = alert.error.clone().filter(|_| alert.state != AlertState::Sent);
    [Some(alert.title.clone()), more, started, error].into_iter().flatten().collect::<Vec<_>>().join("; ")
}

fn kind(channel: &AlertChannel) -> &'static str {
    channel.kind.map_or("workflow", Into::into)
}

fn events(channel: &AlertChannel) -> Option<String> {
    let events: Vec<&str> = channel.on.iter().map(Into::into).collect();
    (!events.is_empty()).then(|| events.join(", "))
}

fn details(NamedChannel { name, channel }: &NamedChannel) -> Table<2> {
    let mut table = Table::without_headings();
    table.row([cell("Channel"), cell(name)]);
    table.row([cell("Kind"), cell(kind(channel))]);
    channel.workflow.iter().for_each(|workflow| table.row([cell("Starts"), cell(workflow)]));
    if let Some(connection) = &channel.connection {
        table.row([cell("Connection"), cell(connection)]);
        table.row([cell("Window"), cell(channel.window())]);
    }
    for (label, values) in channel.recipients.given() {
        table.row([cell(label[..1].to_uppercase() + &label[1..]), cell(values.join(", "))]);
    }
    let hears = events(channel).map(|events| format!("{events} of the whole workspace"));
    table.row([cell("Hears of"), cell(hears.as_deref().unwrap_or("the workflows that name it in `alerts`"))]);
    table
}
