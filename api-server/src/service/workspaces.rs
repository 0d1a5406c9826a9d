use iruka_model::access::Role;
use iruka_model::command::{Answer, Command, Refusal, Request};
use iruka_model::workspace::{Grants, NewWorkspace, Page, Pool, Workspace, WorkspaceUpdate};

use super::{Caller, PageQuery, Service, unexpected};
use crate::error::Result;

impl Service {
    pub async fn create_workspace(
        &self,
        caller: &Caller,
        name: &str,
        new: NewWorkspace,
    ) -> Result<Workspace> {
        workspace_in(self.command(caller, Command::CreateWorkspace(name.into(), new)).await?)
    }

    pub async fn delete_workspace(&self, caller: &Caller, name: &str) -> Result<()> {
        self.command(caller, Command::DeleteWorkspace(name.into())).await.map(drop)
    }

    pub async fn update_workspace(
        &self,
        caller: &Caller,
        name: &str,
        update: WorkspaceUpdate,
    ) -> Result<Workspace> {
        workspace_in(self.command(caller, Command::UpdateWorkspace(name.into(), update)).await?)
    }

    pub async fn update_grants(&self, caller: &Caller, name: &str, grants: Grants) -> Result<Workspace> {
        workspace_in(self.command(caller, Command::Grant(name.into(), grants)).await?)
    }

    pub async fn workspace(&self, caller: &Caller, name: &str) -> Result<Workspace> {
        self.workspace_for(caller, name, Role::Viewer).await
    }

    pub(super) async fn workspace_for(&self, caller: &Caller, name: &str, role: Role) -> Result<Workspace> {
        caller.require(name, role)?;
        Ok(self.store.workspace(name).await?.ok_or_else(|| Refusal::no_workspace(name))?)
    }

    /// The caller's.
    pub async fn workspaces(&self, caller: &Caller, page: &PageQuery) -> Result<Page<Workspace>> {
        let limit = page.limit()?;
        if caller.is_admin() {
            return Ok(self.store.workspaces(page.cursor(), limit).await?);
        }
        let later: Vec<_> =
            caller.roles().map(|(name, _)| name).filter(|name| ***name > *page.cursor()).collect();
        let (names, rest) = later.split_at(later.len().min(limit as usize));
        let next = names.last().filter(|_| !rest.is_empty()).map(ToString::to_string);
        Ok(Page { items: self.store.workspaces_named(names).await?, next })
    }

    /// From the leader, who alone knows how much of each is in use.
    pub async fn pools(&self, caller: &Caller, workspace: &str) -> Result<Vec<Pool>> {
        caller.require(workspace, Role::Viewer)?;
        pools_in(self.leader.ask_patiently(Request::Pools(workspace.into())).await?)
    }

    pub async fn put_pool(&self, caller: &Caller, workspace: &str, name: &str, slots: u32) -> Result<Pool> {
        let command = Command::SetPool { workspace: workspace.into(), pool: name.into(), slots: Some(slots) };
        pools_in(self.command(caller, command).await?)?.pop().map_or_else(|| unexpected(Answer::Done), Ok)
    }

    pub async fn delete_pool(&self, caller: &Caller, workspace: &str, name: &str) -> Result<()> {
        self.command(caller, Command::SetPool { workspace: workspace.into(), pool: name.into(), slots: None })
            .await
            .map(drop)
    }
}

fn workspace_in(answer: Answer) -> Result<Workspace> {
    match answer {
        Answer::Workspace(workspace) => Ok(workspace),
        other => unexpected(other),
    }
}

fn pools_in(answer: Answer) -> Result<Vec<Pool>> {
    match answer {
        Answer::Pools(pools) => Ok(pools),
        other => unexpected(other),
    }
}
