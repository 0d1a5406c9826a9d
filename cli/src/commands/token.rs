use anyhow::{Context as _, bail};
use clap::Args;
use iruka_model::Name;
use iruka_model::access::{self, NewToken, Role};
use serde_json::json;

use super::{Context, arguments};
use crate::client::Client;
use crate::output::{self, Table, cell, text};

/// Manage tokens, with which scripts and webhooks call the API
#[derive(Args)]
#[command(after_help = examples!["iruka token create deploy --expires 30d", "iruka token list"])]
pub struct Token {
    #[command(subcommand)]
    action: Action,
}

commands! {
    enum Action {
        Create(Create),
        List(List),
        Show(Show),
        #[command(visible_alias = "revoke")]
        Delete(Delete),
    }
}

impl Token {
    pub async fn execute(self, context: &Context) -> anyhow::Result<()> {
        self.action.execute(context).await
    }
}

/// Make a token and print it. It cannot be shown again
#[derive(Args)]
#[command(after_help = examples![
    "iruka token create deploy --only-in sales --role developer > token",
    "iruka token create webhook --only-in sales --topic orders --expires never",
])]
struct Create {
    /// What it is for
    #[arg(value_parser = arguments::name)]
    name: Name,
    /// Whose rights it carries. Only a system administrator may name another user [default: you]
    #[arg(long, value_name = "NAME", value_parser = arguments::name)]
    user: Option<Name>,
    /// How long it lasts, or `never` [default: 90d]
    #[arg(long, value_name = "DURATION")]
    expires: Option<String>,
    /// Limit it to this workspace
    #[arg(long, value_name = "WORKSPACE", value_parser = arguments::name)]
    only_in: Option<Name>,
    /// Limit it to this role at most
    #[arg(long, value_parser = arguments::role())]
    role: Option<Role>,
    /// Limit it to publishing to this topic of that workspace, else of -w
    #[arg(long, value_name = "NAME", value_parser = arguments::name)]
    topic: Option<Name>,
}

impl Create {
    async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let Self { name, user, expires: expires_in, only_in, role, topic } = self;
        let workspace = only_in.or_else(|| topic.is_some().then(|| context.workspace().into()));
        if workspace.is_none() && context.workspace.is_some() {
            output::warning("-w does not limit a token to a workspace; --only-in does");
        }
        let new = NewToken { name, user, expires_in, workspace, role, topic };
        let token = context.client()?.create_token(&new).await?;
        let secret = token.token.as_ref().context("the server answered with no token")?;
        output::note(text::line(format!(
            "Token {} of `{}` (limits: {}; expires: {}) is shown only now.",
            token.id,
            token.user,
            limits(&token),
            text::expiry(token.expires_at)
        )));
        context.print(&token, |_| text::one_line(&secret.0))
    }
}

/// List tokens and sessions
#[derive(Args)]
#[command(after_help = examples!["iruka token list", "iruka token list --user ann"])]
struct List {
    /// Whose. Only a system administrator may name another user [default: yours]
    #[arg(long, value_name = "NAME", value_parser = arguments::name)]
    user: Option<Name>,
}

impl List {
    async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let tokens = context.client()?.tokens(self.user.as_deref()).await?;
        let headings = ["ID", "NAME", "USER", "KIND", "CREATED", "EXPIRES", "LIMITS"];
        context.print_list(
            &tokens,
            "There are no tokens; `iruka token create` makes one.",
            headings,
            |token| {
                [
                    cell(token.id),
                    cell(&token.name),
                    cell(&token.user),
                    cell(kind(token)),
                    cell(text::time(token.created_at)),
                    cell(text::expiry(token.expires_at)),
                    cell(limits(token)),
                ]
            },
        )
    }
}

/// Show what a token may do, and until when
#[derive(Args)]
#[command(after_help = examples!["iruka token show deploy"])]
struct Show {
    #[command(flatten)]
    which: Which,
}

impl Show {
    async fn execute(self, context: &Context) -> anyhow::Result<()> {
        context.print(&self.which.find(&context.client()?).await?, |token| {
            let mut table = Table::without_headings();
            table.row([cell("Id"), cell(token.id)]);
            table.row([cell("Name"), cell(&token.name)]);
            table.row([cell("User"), cell(&token.user)]);
            table.row([cell("Kind"), cell(kind(token))]);
            table.row([cell("Limits"), cell(limits(token))]);
            table.row([cell("Created"), cell(text::time(token.created_at))]);
            table.row([cell("Expires"), cell(text::expiry(token.expires_at))]);
            table
        })
    }
}

/// Revoke a token, or end a session
#[derive(Args)]
#[command(after_help = examples!["iruka token delete deploy", "iruka token revoke 7"])]
struct Delete {
    #[command(flatten)]
    which: Which,
}

impl Delete {
    async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let client = context.client()?;
        // An id needs no list, so a system administrator need not know whose it is.
        let id = match self.which.token.parse() {
            Ok(id) => id,
            Err(_) => self.which.find(&client).await?.id,
        };
        client.delete_token(id).await?;
        context.print(&json!({ "id": id }), |_| format!("Revoked token {id}."))
    }
}

#[derive(Args)]
struct Which {
    /// Its id or its name
    #[arg(value_name = "ID_OR_NAME")]
    token: String,
    /// Whose. Only a system administrator may name another user [default: yours]
    #[arg(long, value_name = "NAME", value_parser = arguments::name)]
    user: Option<Name>,
}

impl Which {
    /// No error repeats what was asked for, which by mistake may be the token itself.
    async fn find(&self, client: &Client) -> anyhow::Result<access::Token> {
        let mut tokens = client.tokens(self.user.as_deref()).await?.items;
        tokens
            .retain(|token| self.token.parse().map_or(*token.name == *self.token, |id: i64| id == token.id));
        if tokens.len() > 1 {
            let ids: Vec<_> = tokens.iter().map(|token| token.id.to_string()).collect();
            bail!("several tokens have that name; give one of their ids: {}", ids.join(", "));
        }
        tokens.pop().context("no token has that id or name; `iruka token list` shows them")
    }
}

fn kind(token: &access::Token) -> &'static str {
    if token.session { "session" } else { "token" }
}

fn limits(token: &access::Token) -> String {
    let limits = [
        token.workspace.as_ref().map(|workspace| format!("only in {workspace}")),
        token.role.map(|role| format!("at most {role}")),
        token.topic.as_ref().map(|topic| format!("only publishes to {topic}")),
    ];
    let limits: Vec<_> = limits.into_iter().flatten().collect();
    if limits.is_empty() { "none".to_owned() } else { limits.join(", ") }
}
