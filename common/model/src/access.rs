//! People, their credentials and their rights.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::credential::Hidden;
use crate::keyword::keyword;
use crate::{Name, Time};

// Each may do all that those before it may.
keyword! {
    #[derive(ToSchema)]
    pub enum Role {
        /// Sees workflows, runs, logs, events and settings.
        #[default]
        Viewer,
        /// Also starts and controls runs, switches schedules and triggers, and publishes events.
        Operator,
        /// Also saves and deletes workflows, topics, connections, secrets, variables, pools and calendars.
        Developer,
        /// Also manages the members, the zone and the multi-IF policy, and reads the audit log.
        Admin,
    }
}

impl std::fmt::Display for Role {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.into())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct User {
    pub name: Name,
    /// A system administrator may do everything, in every workspace.
    pub admin: bool,
    /// A disabled user's sessions and tokens open nothing.
    pub disabled: bool,
    /// One without a password uses tokens only.
    pub has_password: bool,
    /// By workspace.
    #[schema(value_type = BTreeMap<String, Role>)]
    pub roles: BTreeMap<Name, Role>,
    pub created_at: Time,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewUser {
    pub name: Name,
    pub password: Option<Hidden>,
    #[serde(default)]
    pub admin: bool,
}

/// What is left out stays as it is.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct UserUpdate {
    /// Ends the user's sessions.
    pub password: Option<Hidden>,
    pub admin: Option<bool>,
    pub disabled: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Member {
    pub user: Name,
    pub role: Role,
}

/// Who the caller is, and what the credential in use may do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Identity {
    pub user: Name,
    pub admin: bool,
    /// By workspace.
    #[schema(value_type = BTreeMap<String, Role>)]
    pub roles: BTreeMap<Name, Role>,
    pub expires_at: Option<Time>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SignIn {
    pub user: Name,
    pub password: Hidden,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PasswordChange {
    pub current: Hidden,
    pub new: Hidden,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    /// What it is for.
    pub name: Name,
    /// Whose rights it carries. Default: the caller's. Only a system administrator may name another user.
    pub user: Option<Name>,
    /// A duration such as `30d`, or `never`. Default: `90d`.
    pub expires_in: Option<String>,
    /// Limits it to this workspace.
    pub workspace: Option<Name>,
    /// Limits it to this role at most.
    pub role: Option<Role>,
    /// Limits it to publishing to this topic of `workspace`, which suits a webhook.
    pub topic: Option<Name>,
}

/// A token or a session. Only a hash of its secret is kept.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Token {
    pub id: i64,
    pub name: Name,
    pub user: Name,
    /// It comes from signing in, and ends when the password changes.
    pub session: bool,
    pub workspace: Option<Name>,
    pub role: Option<Role>,
    pub topic: Option<Name>,
    /// The token that made it, with which it is revoked.
    pub made_by: Option<i64>,
    pub created_at: Time,
    pub expires_at: Option<Time>,
    /// The secret itself, given only in the answer that makes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub token: Option<Hidden>,
}
