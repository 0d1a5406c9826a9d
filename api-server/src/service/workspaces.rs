use iruka_model::command::{Answer, Command, Refusal, Request};
use iruka_model::workspace::{Page, Pool, Workspace, WorkspaceUpdate};

use super::{PageQuery, Service, unexpected};
use crate::error::Result;

impl Service {
    pub async fn create_workspace(&self, name: &str) -> Result<Workspace> {
        workspace_in(self.command(Command::CreateWorkspace(name.into())).await?)
    }

    pub async fn update_workspace(&self, name: &str, update: WorkspaceUpdate) -> Result<Workspace> {
        workspace_in(self.command(Command::UpdateWorkspace(name.into(), update)).await?)
    }

    pub async fn workspace(&self, name: &str) -> Result<Workspace> {
        Ok(self.store.workspace(name).await?.ok_or_else(|| Refusal::no_workspace(name))?)
    }

    pub async fn workspaces(&self, page: &PageQuery) -> Result<Page<Workspace>> {
        Ok(self.store.workspaces(page.cursor(), page.limit()?).await?)
    }

    /// From the leader, who alone knows how much of each is in use.
    pub async fn pools(&self, workspace: &str) -> Result<Vec<Pool>> {
        pools_in(self.leader.ask_patiently(Request::Pools(workspace.into())).await?)
    }

    pub async fn put_pool(&self, workspace: &str, name: &str, slots: u32) -> Result<Pool> {
        let command = Command::SetPool { workspace: workspace.into(), pool: name.into(), slots: Some(slots) };
        pools_in(self.command(command).await?)?.pop().map_or_else(|| unexpected(Answer::Done), Ok)
    }

    pub async fn delete_pool(&self, workspace: &str, name: &str) -> Result<()> {
        self.command(Command::SetPool { workspace: workspace.into(), pool: name.into(), slots: None })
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
