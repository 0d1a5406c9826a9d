use iruka_model::environment::{Environment, NamedEnvironment};
use iruka_model::workspace::Page;
use reqwest::Method;

use super::{ApiError, Client};

impl Client {
    pub async fn environments(&self, workspace: &str) -> Result<Page<NamedEnvironment>, ApiError> {
        self.call(self.get(&["workspaces", workspace, "environments"])).await
    }

    pub async fn environment(&self, workspace: &str, name: &str) -> Result<NamedEnvironment, ApiError> {
        self.call(self.get(&["workspaces", workspace, "environments", name])).await
    }

    pub async fn put_environment(
        &self,
        workspace: &str,
        name: &str,
        content: &Environment,
    ) -> Result<NamedEnvironment, ApiError> {
        self.call(self.request(Method::PUT, &["workspaces", workspace, "environments", name]).json(content))
            .await
    }

    pub async fn delete_environment(&self, workspace: &str, name: &str) -> Result<(), ApiError> {
        self.delete(&["workspaces", workspace, "environments", name]).await
    }
}
