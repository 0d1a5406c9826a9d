//! Workspaces and runs by their numbers. None of this waits for a leader.

use iruka_model::RunId;
use iruka_model::access::Role;
use iruka_model::command::Refusal;
use iruka_model::workspace::Workspace;
use iruka_store::{Counted, NumberedRun, RunSearch, Window};

use super::{Caller, Service};
use crate::error::Result;

impl Service {
    pub async fn workspace_with_code(&self, caller: &Caller, code: i64) -> Result<Workspace> {
        let absent = || Refusal::NotFound(format!("no workspace has the project code {code}"));
        let workspace = self.store.workspace_with_code(code).await?.ok_or_else(absent)?;
        caller.require_or(&workspace.name, Role::Viewer, absent)?;
        Ok(workspace)
    }

    pub async fn numbered_run(
        &self,
        caller: &Caller,
        workspace: &Workspace,
        id: RunId,
    ) -> Result<NumberedRun> {
        caller.require(&workspace.name, Role::Viewer)?;
        Ok(self.store.numbered_run(workspace.id, id).await?.ok_or_else(|| Refusal::no_run(id))?)
    }

    pub async fn search_runs(
        &self,
        caller: &Caller,
        workspace: &Workspace,
        search: RunSearch<'_>,
        window: Window,
    ) -> Result<Counted<NumberedRun>> {
        caller.require(&workspace.name, Role::Viewer)?;
        Ok(self.store.search_runs(workspace.id, search, window).await?)
    }
}
