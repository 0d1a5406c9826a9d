//! Connections and secrets. The engine holds them sealed, and has no key.

use std::sync::Arc;

use iruka_model::changes::Changes;
use iruka_model::command::Refusal;
use iruka_model::credential::{Credential, CredentialKind, Outline, Parcel};
use iruka_model::event::Channel;
use iruka_model::reference::Reference;
use iruka_model::{Name, WorkspaceId, validate};

use super::Catalog;

impl Catalog {
    pub fn credential(
        &self,
        workspace: WorkspaceId,
        kind: CredentialKind,
        name: &str,
    ) -> Result<&Credential, Refusal> {
        let missing = || Refusal::no_credential(&self.settings(workspace).name, kind, name);
        self.credentials.get(&(workspace, kind, name.into())).ok_or_else(missing)
    }

    pub fn parcel(
        &self,
        workspace: WorkspaceId,
        kind: CredentialKind,
        name: &str,
    ) -> Result<Parcel, Refusal> {
        Ok(Parcel::Sealed(kind, name.into(), Arc::clone(&self.credential(workspace, kind, name)?.sealed)))
    }

    /// The connection of a stream in Kafka or DIS.
    pub fn connection_of(&self, workspace: WorkspaceId, channel: &Channel) -> Result<Parcel, Refusal> {
        let (name, wanted): (_, &str) =
            (channel.connection.as_deref().unwrap_or_default(), channel.kind.into());
        match &self.credential(workspace, CredentialKind::Connection, name)?.outline {
            Outline::Connection(view) if view.kind != wanted => Err(Refusal::Invalid(format!(
                "connection `{name}` is of kind `{}`, not `{wanted}`",
                view.kind
            ))),
            _ => self.parcel(workspace, CredentialKind::Connection, name),
        }
    }

    pub fn set_credential(
        &mut self,
        workspace: &str,
        (kind, name): (CredentialKind, &Name),
        credential: Option<&Credential>,
        changes: &mut Changes,
    ) -> Result<(), Refusal> {
        validate::check_credential_name(kind, name).map_err(Refusal::Invalid)?;
        let key = (self.workspace(workspace)?.id, kind, name.clone());
        match credential {
            Some(credential) => self.credentials.insert(key.clone(), credential.clone()),
            None => {
                self.credential(key.0, kind, name)?;
                self.check_unused(workspace, &Reference { kind: kind.into(), name: name.clone() })?;
                self.check_no_environment_uses(&key)?;
                if kind == CredentialKind::Connection {
                    self.check_no_channel_uses(key.0, name, |channel| &channel.connection)?;
                }
                self.credentials.remove(&key)
            }
        };
        changes.credentials.insert(key, credential.cloned());
        Ok(())
    }
}
