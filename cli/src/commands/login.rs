use std::io::{self, IsTerminal};

use anyhow::Context as _;
use clap::Args;
use console::Term;
use iruka_runtime::secret::Secret;
use serde_json::json;

use super::Context;
use crate::client::{Client, ServerUrl};
use crate::failure::usage;
use crate::output;
use crate::servers::{self, Access, UserFolders};

/// Remember a server and its token
#[derive(Args)]
#[command(after_help = examples![
    "iruka login https://iruka.example.com",
    "iruka login http://127.0.0.1:12345 < token",
])]
pub struct Login {
    /// The server
    #[arg(value_name = "URL")]
    server: String,
    /// The token. Other users can see a command line [default: IRUKA_TOKEN, else a prompt or standard input]
    #[arg(long)]
    token: Option<String>,
}

impl Login {
    pub async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let url: ServerUrl = self.server.parse()?;
        let token = match self.token.or_else(|| servers::variable("IRUKA_TOKEN")) {
            Some(token) => token,
            None => ask_for_token(&url).context("cannot read the token")?,
        };
        let token = token.trim();
        if token.is_empty() {
            return Err(usage!("no token was given; type it at the prompt, pipe it in, or set IRUKA_TOKEN"));
        }
        Client::new(url.clone(), &Secret::new(token))?.workspaces().await?;

        let folders = UserFolders::find()?;
        folders.remember_login(&Access { url: url.clone(), token: token.into() })?;
        if servers::variable("IRUKA_URL").is_some_and(|set| set.parse().ok().as_ref() != Some(&url)) {
            output::note("IRUKA_URL names another server, and outranks this login while it is set.");
        }
        context.print(&json!({ "url": url }), |_| {
            format!("Logged in to {url}. The token is in {}.", folders.login_file.display())
        })
    }
}

fn ask_for_token(url: &ServerUrl) -> io::Result<String> {
    let terminal = Term::stderr();
    if io::stdin().is_terminal() && terminal.is_term() {
        terminal.write_str(&format!("Token for {url}: "))?;
        return terminal.read_secure_line();
    }
    io::stdin().lines().next().unwrap_or(Ok(String::new()))
}

/// Forget the server and token that `login` remembered
#[derive(Args)]
#[command(after_help = examples!["iruka logout"])]
pub struct Logout {}

impl Logout {
    pub async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let forgotten = UserFolders::find()?.forget_login()?;
        let message = if forgotten { "Logged out." } else { "There was no login to forget." };
        context.print(&json!({ "forgotten": forgotten }), |_| message)
    }
}
