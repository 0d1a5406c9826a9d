use clap::Args;
use iruka_model::RunId;

use super::{Context, wait};
use crate::client::Control;
use crate::follow::verdict;
use crate::output::text::{self, Toned};

/// Let a run's running tasks end, and start no more
#[derive(Args)]
#[command(after_help = examples!["iruka pause 42"])]
pub struct Pause {
    /// The run's id
    run: RunId,
}

impl Pause {
    pub async fn execute(self, context: &Context) -> anyhow::Result<()> {
        control(context, self.run, Control::Pause, false).await
    }
}

/// Let a paused run go on
#[derive(Args)]
#[command(after_help = examples!["iruka resume 42 --wait"])]
pub struct Resume {
    /// The run's id
    run: RunId,
    /// Show the run's progress until it ends, and fail unless it succeeds
    #[arg(long)]
    wait: bool,
}

impl Resume {
    pub async fn execute(self, context: &Context) -> anyhow::Result<()> {
        control(context, self.run, Control::Resume, self.wait).await
    }
}

/// End a run and every process that it started
#[derive(Args)]
#[command(after_help = examples!["iruka stop 42 --wait"])]
pub struct Stop {
    /// The run's id
    run: RunId,
    /// Return only once the run has ended
    #[arg(long)]
    wait: bool,
}

impl Stop {
    pub async fn execute(self, context: &Context) -> anyhow::Result<()> {
        control(context, self.run, Control::Stop, self.wait).await
    }
}

/// Redo the tasks of an ended run that did not succeed
#[derive(Args)]
#[command(after_help = examples!["iruka retry 42 --wait"])]
pub struct Retry {
    /// The run's id
    run: RunId,
    /// Show the run's progress until it ends, and fail unless it succeeds
    #[arg(long)]
    wait: bool,
}

impl Retry {
    pub async fn execute(self, context: &Context) -> anyhow::Result<()> {
        control(context, self.run, Control::Retry, self.wait).await
    }
}

async fn control(context: &Context, run: RunId, control: Control, wait: bool) -> anyhow::Result<()> {
    let client = context.client()?;
    let run = client.control(run, control).await?;
    if wait {
        let state = wait::until_ended(context, client, run.id).await?;
        return if control == Control::Stop { Ok(()) } else { verdict(state) };
    }
    context.print(&run, |run| {
        let state = run.state.tone().style().apply_to(run.state);
        format!("Run {} of {}: {state}", run.id, text::one_line(&run.workflow))
    })
}
