use anyhow::Context as _;
use clap::Args;
use iruka_model::Name;
use iruka_model::access::{Identity, PasswordChange, SignIn};
use iruka_model::credential::Hidden;
use serde_json::json;

use super::{Context, arguments, user};
use crate::client::{ApiError, Client, ServerUrl};
use crate::failure::usage;
use crate::input;
use crate::output::{self, Table, cell, text};
use crate::servers::{self, Access, UserFolders};

/// Sign in to a server, with a password or a token, and remember it
#[derive(Args)]
#[command(after_help = examples![
    "iruka login https://iruka.example.com --user ann",
    "iruka login http://127.0.0.1:12345 < token",
])]
pub struct Login {
    /// The server
    #[arg(value_name = "URL")]
    server: String,
    /// Sign in as this user, with a password [default: use a token]
    #[arg(short, long, value_name = "NAME", value_parser = arguments::name)]
    user: Option<Name>,
    /// Read the password from standard input, rather than ask for it
    #[arg(long, requires = "user")]
    password_stdin: bool,
    /// The token. Other users can see a command line [default: IRUKA_TOKEN, else a prompt or standard input]
    #[arg(long, conflicts_with = "user")]
    token: Option<String>,
}

impl Login {
    pub async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let url: ServerUrl = self.server.parse()?;
        let folders = UserFolders::find()?;
        let access = match self.user {
            Some(user) => {
                if servers::variable("IRUKA_TOKEN").is_some() {
                    output::note("IRUKA_TOKEN is set, and outranks this login while it is.");
                }
                let password = input::password(&format!("Password of {user}"), self.password_stdin)?;
                open_session(&url, user, password).await?
            }
            None => Access::new(url.clone(), token(self.token, &url)?),
        };
        let me = access.client()?.me().await?;
        let home = only_workspace(&me);
        folders.remember_login(&Access { home: home.clone(), ..access })?;
        if servers::variable("IRUKA_URL").is_some_and(|set| set.parse().ok().as_ref() != Some(&url)) {
            output::note("IRUKA_URL names another server, and outranks this login while it is set.");
        }
        context.print(&json!({ "url": url, "user": me.user, "workspace": home }), |_| {
            let home = home.map(|home| format!(", in workspace `{home}`")).unwrap_or_default();
            let place = folders.login_file.display();
            text::line(format!("Logged in to {url} as `{}`{home}. The token is in {place}.", me.user))
        })
    }
}

fn token(given: Option<String>, url: &ServerUrl) -> anyhow::Result<String> {
    let token = match given.or_else(|| servers::variable("IRUKA_TOKEN")) {
        Some(token) => token,
        None => input::hidden_line(&format!("Token for {url} (for a password, use --user)"))?.0,
    };
    match token.trim() {
        "" => Err(usage!(
            "no token was given; type it at the prompt, pipe it in or set IRUKA_TOKEN, or sign in with --user"
        )),
        token => Ok(token.into()),
    }
}

async fn open_session(url: &ServerUrl, user: Name, password: Hidden) -> anyhow::Result<Access> {
    let session = Client::anonymous(url.clone())?.sign_in(&SignIn { user, password }).await?;
    let token = session.token.context("the server answered with no token")?;
    Ok(Access { is_session: true, ..Access::new(url.clone(), token.0) })
}

fn only_workspace(me: &Identity) -> Option<Name> {
    me.roles.keys().next().filter(|_| !me.admin && me.roles.len() == 1).cloned()
}

/// Forget what `login` remembered, and end its session
#[derive(Args)]
#[command(after_help = examples!["iruka logout"])]
pub struct Logout {}

impl Logout {
    pub async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let folders = UserFolders::find()?;
        // A file that cannot be read is to be removed all the same.
        let session = folders.login().ok().flatten().filter(|login| login.is_session);
        let forgotten = folders.forget_login()?;
        if let Some(session) = session {
            match session.client()?.sign_out().await {
                Ok(()) | Err(ApiError::BadToken { .. }) => {}
                Err(error) => output::warning(format!("the session lasts until it expires: {error}")),
            }
        }
        let message = if forgotten { "Logged out." } else { "There was no login to forget." };
        context.print(&json!({ "forgotten": forgotten }), |_| message)
    }
}

/// Show who you are to the server, and your roles
#[derive(Args)]
#[command(after_help = examples!["iruka whoami"])]
pub struct Whoami {}

impl Whoami {
    pub async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let access = context.access()?;
        context.print(&access.client()?.me().await?, |me| {
            let mut table = Table::without_headings();
            table.row([cell("User"), cell(&me.user)]);
            table.row([cell("Server"), cell(&access.url)]);
            table.list("Rights", user::rights(me.admin, &me.roles));
            table.row([cell("Workspace"), cell(context.workspace())]);
            table.row([cell("Expires"), cell(text::expiry(me.expires_at))]);
            table
        })
    }
}

/// Change your password, which ends your other sessions
#[derive(Args)]
#[command(after_help = examples![
    "iruka password",
    r#"printf '%s\n' "$OLD" "$NEW" | iruka password --password-stdin"#,
])]
pub struct Password {
    /// Read the current and the new password from standard input, a line each
    #[arg(long)]
    password_stdin: bool,
}

impl Password {
    pub async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let access = context.access()?;
        let client = access.client()?;
        let user = client.me().await?.user;
        let change = PasswordChange {
            current: input::password(&format!("Current password of {user}"), self.password_stdin)?,
            new: input::new_password("New password", self.password_stdin)?,
        };
        client.change_password(&change).await?;
        if access.is_session {
            let session = open_session(&access.url, user.clone(), change.new).await;
            let session = session.context("the password has changed, but `iruka login` is needed again")?;
            UserFolders::find()?.remember_login(&Access { home: access.home, ..session })?;
        }
        context.print(&json!({ "user": user }), |_| text::line(format!("Changed the password of `{user}`.")))
    }
}
