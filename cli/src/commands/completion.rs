use clap::{Args, CommandFactory};
use clap_complete::Shell;
use serde_json::json;

use super::{Cli, Context};

/// Print a completion script for a shell
#[derive(Args)]
#[command(after_help = examples![
    "source <(iruka completion bash)",
    "iruka completion fish > ~/.config/fish/completions/iruka.fish",
])]
pub struct Completion {
    /// The shell that will read it
    shell: Shell,
}

impl Completion {
    pub async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "iruka", &mut script);
        let script = String::from_utf8(script)?;
        context.print(&json!({ "shell": self.shell.to_string(), "script": script }), |_| script.trim_end())
    }
}
