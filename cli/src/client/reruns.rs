//! Reruns, backfills and lineage.

use iruka_model::RunId;
use iruka_model::rerun::{BackfillRequest, Lineage, Plan, RerunRequest};
use reqwest::Method;

use super::{ApiError, Client, Outage};

impl Client {
    pub async fn rerun(&self, workspace: &str, rerun: &RerunRequest) -> Result<Plan, ApiError> {
        let path = ["workspaces", workspace, "reruns"];
        self.call_once(|| self.request(Method::POST, &path).json(rerun), None).await
    }

    pub async fn backfill(&self, workspace: &str, backfill: &BackfillRequest) -> Result<Plan, ApiError> {
        let path = ["workspaces", workspace, "backfills"];
        self.call_once(|| self.request(Method::POST, &path).json(backfill), None).await
    }

    /// Of the run that holds a rerun. Like a watch of that run, this waits for a server that restarts.
    pub async fn plan(&self, run: RunId) -> Result<Plan, ApiError> {
        let mut outage = Outage::default();
        loop {
            match self.call(self.get(&["runs", &run.to_string(), "plan"])).await {
                Err(error) => outage.sit_out(error).await?,
                plan => return plan,
            }
        }
    }

    /// Without a workflow, that of the whole workspace.
    pub async fn lineage(
        &self,
        workspace: &str,
        workflow: Option<&str>,
        direction: Option<&str>,
    ) -> Result<Lineage, ApiError> {
        let query = [("workflow", workflow), ("direction", direction)];
        self.call(self.get(&["workspaces", workspace, "lineage"]).query(&query)).await
    }
}
