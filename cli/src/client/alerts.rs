//! Alert channels, and their history.

use iruka_model::Name;
use iruka_model::alert::{Alert, AlertChannel, AlertState, NamedChannel};
use iruka_model::workspace::Page;
use reqwest::Method;
use serde::Serialize;

use super::{ApiError, Client};

#[derive(Serialize)]
pub struct AlertFilter {
    pub channel: Option<Name>,
    pub state: Option<AlertState>,
}

fn path<'a>(workspace: &'a str, name: &'a str) -> [&'a str; 4] {
    ["workspaces", workspace, "alert-channels", name]
}

impl Client {
    pub async fn alert_channels(&self, workspace: &str) -> Result<Page<NamedChannel>, ApiError> {
        self.list(|| self.get(&["workspaces", workspace, "alert-channels"]), None, usize::MAX).await
    }

    pub async fn alert_channel(&self, workspace: &str, name: &str) -> Result<NamedChannel, ApiError> {
        self.call(self.get(&path(workspace, name))).await
    }

    pub async fn put_alert_channel(
        &self,
        workspace: &str,
        name: &str,
        channel: &AlertChannel,
    ) -> Result<NamedChannel, ApiError> {
        self.call(self.request(Method::PUT, &path(workspace, name)).json(channel)).await
    }

    pub async fn delete_alert_channel(&self, workspace: &str, name: &str) -> Result<(), ApiError> {
        self.delete(&path(workspace, name)).await
    }

    pub async fn test_alert_channel(&self, workspace: &str, name: &str) -> Result<Alert, ApiError> {
        self.call(self.request(Method::POST, &["workspaces", workspace, "alert-channels", name, "test"]))
            .await
    }

    /// Newest first.
    pub async fn alerts(
        &self,
        workspace: &str,
        filter: &AlertFilter,
        cursor: Option<String>,
        limit: usize,
    ) -> Result<Page<Alert>, ApiError> {
        self.list(|| self.get(&["workspaces", workspace, "alerts"]).query(filter), cursor, limit).await
    }
}
