//! What DolphinScheduler's API was told and has only to say again.

use std::collections::BTreeMap;

use iruka_model::access::Role;
use iruka_model::workspace::Workspace;

use super::audit::deed;
use super::{Caller, Service};
use crate::error::{ApiError, Result};

const NOTE_BYTES: usize = 64 * 1024;

impl Service {
    /// By subject.
    pub async fn notes(&self, caller: &Caller, workspace: &Workspace) -> Result<BTreeMap<String, String>> {
        caller.require(&workspace.name, Role::Viewer)?;
        Ok(self.store.notes(workspace.id).await?)
    }

    /// `None` deletes it.
    pub async fn set_note(
        &self,
        caller: &Caller,
        workspace: &Workspace,
        subject: &str,
        content: Option<&str>,
    ) -> Result<()> {
        caller.require(&workspace.name, Role::Developer)?;
        if content.is_some_and(|content| content.len() > NOTE_BYTES) {
            return Err(ApiError::TooLarge(NOTE_BYTES));
        }
        let record = deed(caller.user(), Some(&workspace.name), "workspace.note", subject, String::new());
        self.store.set_note(workspace.id, subject, content, &record).await?;
        self.announce(&record);
        Ok(())
    }
}
