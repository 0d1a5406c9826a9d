//! Topics, their events, and the triggers that read them.

use iruka_model::event::{PassedEvent, Published, Topic, TopicEvent, TopicUpdate, TriggerView};
use iruka_model::workspace::Page;
use reqwest::Method;
use serde_json::json;

use super::{ApiError, Client};

/// The workspace that owns a topic, and its name.
pub type TopicKey<'a> = (&'a str, &'a str);

impl Client {
    /// Its own, then those that are shared with it.
    pub async fn topics(&self, workspace: &str) -> Result<Page<Topic>, ApiError> {
        self.list(|| self.get(&["workspaces", workspace, "topics"]), None, usize::MAX).await
    }

    pub async fn topic(&self, (workspace, name): TopicKey<'_>) -> Result<Topic, ApiError> {
        self.call(self.get(&["workspaces", workspace, "topics", name])).await
    }

    /// Makes it if need be.
    pub async fn put_topic(
        &self,
        (workspace, name): TopicKey<'_>,
        update: &TopicUpdate,
    ) -> Result<Topic, ApiError> {
        self.call(self.request(Method::PUT, &["workspaces", workspace, "topics", name]).json(update)).await
    }

    pub async fn delete_topic(&self, (workspace, name): TopicKey<'_>) -> Result<(), ApiError> {
        self.delete(&["workspaces", workspace, "topics", name]).await
    }

    pub async fn publish(
        &self,
        (workspace, name): TopicKey<'_>,
        data: &str,
        key: Option<String>,
    ) -> Result<Published, ApiError> {
        let path = ["workspaces", workspace, "topics", name, "events"];
        self.call_once(|| self.request(Method::POST, &path).body(data.to_owned()), key).await
    }

    /// Newest first.
    pub async fn events(
        &self,
        (workspace, name): TopicKey<'_>,
        cursor: Option<String>,
        limit: usize,
    ) -> Result<Page<TopicEvent>, ApiError> {
        self.list(|| self.get(&["workspaces", workspace, "topics", name, "events"]), cursor, limit).await
    }

    /// Without `workflow`, all of the workspace's.
    pub async fn triggers(
        &self,
        workspace: &str,
        workflow: Option<&str>,
    ) -> Result<Page<TriggerView>, ApiError> {
        self.call(self.get(&["workspaces", workspace, "triggers"]).query(&[("workflow", workflow)])).await
    }

    /// The latest of the events that started no run.
    pub async fn passed_events(
        &self,
        workspace: &str,
        workflow: &str,
    ) -> Result<Page<PassedEvent>, ApiError> {
        self.call(self.get(&["workspaces", workspace, "triggers", workflow, "passed"])).await
    }

    /// Without `workflow`, all of the workspace's.
    pub async fn switch_triggers(
        &self,
        workspace: &str,
        workflow: Option<&str>,
        enabled: bool,
    ) -> Result<Page<TriggerView>, ApiError> {
        let request = self.request(Method::PATCH, &["workspaces", workspace, "triggers"]);
        self.call(request.json(&json!({ "enabled": enabled, "workflow": workflow }))).await
    }
}
