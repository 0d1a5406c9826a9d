use iruka_model::command::{Answer, Command, Refusal};
use iruka_model::workspace::{Page, Workspace};

use super::{PageQuery, Service, unexpected};
use crate::error::Result;

impl Service {
    pub async fn create_workspace(&self, name: &str) -> Result<Workspace> {
        match self.command(Command::CreateWorkspace(name.into())).await? {
            Answer::Workspace(workspace) => Ok(workspace),
            other => unexpected(other),
        }
    }

    pub async fn workspace(&self, name: &str) -> Result<Workspace> {
        Ok(self.store.workspace(name).await?.ok_or_else(|| Refusal::no_workspace(name))?)
    }

    pub async fn workspaces(&self, page: &PageQuery) -> Result<Page<Workspace>> {
        Ok(self.store.workspaces(page.cursor(), page.limit()?).await?)
    }
}
