//! Users, and their roles in the workspaces that their projects have become.

use std::collections::{BTreeMap, BTreeSet};

use iruka_dolphin::import::command;
use iruka_dolphin::{Finding, Gravity, Release};
use iruka_model::Name;
use iruka_model::access::{NewUser, Role, UserUpdate};
use serde_json::Value;

use super::projects::Project;
use super::source::{items, text_of};
use super::{Pulled, Target};
use crate::output::text;

/// Both systems have one, and they are not the same person.
const BUILT_IN: &str = "admin";

impl Pulled {
    /// A role that an operator has taken away is not given again: only a new user or a workspace with no members
    /// gets any.
    pub(super) async fn add_members(
        &self,
        placed: &[(&Project, Name)],
        target: Target<'_>,
    ) -> anyhow::Result<()> {
        let Some(client) = target.client else { return Ok(()) };
        let mut roles = BTreeMap::new();
        for (project, workspace) in placed {
            for (user, role) in self.roles_in(project).await? {
                let highest = roles.entry((workspace, user)).or_insert(role);
                *highest = role.max(*highest);
            }
        }
        if roles.is_empty() {
            return Ok(());
        }
        let present = client.users().await?.items;
        let staffed = BTreeSet::from_iter(present.iter().flat_map(|user| user.roles.keys()));
        let known = BTreeSet::from_iter(present.iter().map(|user| &*user.name));
        roles.retain(|(workspace, user), _| !known.contains(&**user) || !staffed.contains(workspace));

        let rows = BTreeMap::from_iter(self.users.iter().map(|row| (text_of(&row["userName"]), row)));
        let new =
            BTreeSet::from_iter(roles.keys().map(|(_, user)| &**user).filter(|user| !known.contains(user)));
        for &name in &new {
            if let Some(client) = target.writer() {
                client.create_user(&NewUser { name: name.into(), ..NewUser::default() }).await?;
                if rows.get(name).is_some_and(|row| row["state"] == 0) {
                    client
                        .update_user(name, &UserUpdate { disabled: Some(true), ..UserUpdate::default() })
                        .await?;
                }
            }
            target.tell(format!("user {name}"));
        }
        for ((workspace, user), &role) in &roles {
            if let Some(client) = target.writer() {
                client.put_member(workspace, user, role).await?;
            }
            target.tell(format!("member {workspace}/{user} as {role}"));
            if role == Role::Viewer {
                let message = format!("`{user}` is a viewer, since the API does not say who may only read");
                self.note(
                    workspace,
                    Gravity::Changed,
                    message,
                    Some(command("member add", user, "--role developer", workspace)),
                );
            }
        }
        if !new.is_empty() {
            let message = format!("these users have no password yet: {}", text::some_of(new));
            self.notes.add(
                None,
                Finding::new(Gravity::Missing, message).mended_by("iruka user update NAME --password"),
            );
        }
        let is_admin = |(name, row): &(&String, &&Value)| {
            row["userType"] == "ADMIN_USER" && !known.contains(name.as_str()) && *name != BUILT_IN
        };
        for (name, _) in rows.iter().filter(is_admin) {
            let message = format!("`{name}` was an administrator, and is not made one here");
            self.notes.add(None, Finding::new(Gravity::Changed, message));
        }
        Ok(())
    }

    async fn roles_in(&self, project: &Project) -> anyhow::Result<Vec<(String, Role)>> {
        let source = &self.source;
        let mut granted = Vec::new();
        if source.release == Release::V1_3 {
            for user in &self.users {
                let projects =
                    source.get(&["projects", "authed-project"], &[("userId", text_of(&user["id"]))]).await?;
                if items(projects).iter().any(|row| row["name"] == *project.name) {
                    granted.push(user.clone());
                }
            }
        } else {
            let users =
                source.get(&["projects", "authed-user"], &[("projectCode", project.key.clone())]).await;
            let users =
                self.notes.unless_refused(format!("the members of project `{}`", project.name), users)?;
            granted = items(users.unwrap_or_default());
        }
        // From 3.2 on a grant may be to read only, and it is listed like any other.
        let role = if source.release >= Release::V3_2_0 { Role::Viewer } else { Role::Developer };
        let roles = granted.iter().map(|user| (text_of(&user["userName"]), role));
        let roles = roles.chain([(project.owner.clone(), Role::Admin)]);
        Ok(roles.filter(|(name, _)| !name.is_empty() && name != BUILT_IN).collect())
    }
}
