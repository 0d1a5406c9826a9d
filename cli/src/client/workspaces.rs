//! A workspace's settings, pools, calendars and schedules, and its workflows' histories.

use iruka_model::command::{ForeignRun, MarkedRun};
use iruka_model::schedule::{CalendarDays, NamedCalendar};
use iruka_model::workspace::{
    Grants, Page, Pool, Saved, ScheduleView, VersionDiff, VersionSummary, Workspace, WorkspaceUpdate,
};
use reqwest::Method;
use serde_json::json;

use super::{ApiError, Client};

impl Client {
    pub async fn update_workspace(
        &self,
        name: &str,
        update: &WorkspaceUpdate,
    ) -> Result<Workspace, ApiError> {
        self.call(self.request(Method::PATCH, &["workspaces", name]).json(update)).await
    }

    pub async fn delete_workspace(&self, name: &str) -> Result<(), ApiError> {
        self.delete(&["workspaces", name]).await
    }

    pub async fn grant(&self, workspace: &str, grants: &Grants) -> Result<Workspace, ApiError> {
        self.call(self.request(Method::PATCH, &["workspaces", workspace, "grants"]).json(grants)).await
    }

    pub async fn pools(&self, workspace: &str) -> Result<Page<Pool>, ApiError> {
        self.call(self.get(&["workspaces", workspace, "pools"])).await
    }

    pub async fn put_pool(&self, workspace: &str, name: &str, slots: u32) -> Result<Pool, ApiError> {
        let request = self.request(Method::PUT, &["workspaces", workspace, "pools", name]);
        self.call(request.json(&json!({ "slots": slots }))).await
    }

    pub async fn delete_pool(&self, workspace: &str, name: &str) -> Result<(), ApiError> {
        self.delete(&["workspaces", workspace, "pools", name]).await
    }

    pub async fn calendars(&self, workspace: &str) -> Result<Page<NamedCalendar>, ApiError> {
        self.call(self.get(&["workspaces", workspace, "calendars"])).await
    }

    pub async fn calendar(&self, workspace: &str, name: &str) -> Result<NamedCalendar, ApiError> {
        self.call(self.get(&["workspaces", workspace, "calendars", name])).await
    }

    pub async fn put_calendar(
        &self,
        workspace: &str,
        name: &str,
        days: &CalendarDays,
    ) -> Result<NamedCalendar, ApiError> {
        self.call(self.request(Method::PUT, &["workspaces", workspace, "calendars", name]).json(days)).await
    }

    pub async fn delete_calendar(&self, workspace: &str, name: &str) -> Result<(), ApiError> {
        self.delete(&["workspaces", workspace, "calendars", name]).await
    }

    /// Without `workflow`, all of the workspace's.
    pub async fn switch_schedules(
        &self,
        workspace: &str,
        workflow: Option<&str>,
        enabled: bool,
    ) -> Result<Page<ScheduleView>, ApiError> {
        let request = self.request(Method::PATCH, &["workspaces", workspace, "schedules"]);
        self.call(request.json(&json!({ "enabled": enabled, "workflow": workflow }))).await
    }

    pub async fn mark(&self, workspace: &str, name: &str, days: &str) -> Result<Page<MarkedRun>, ApiError> {
        let request = self.request(Method::POST, &["workspaces", workspace, "workflows", name, "marks"]);
        self.call(request.json(&json!({ "date": days }))).await
    }

    pub async fn record_history(
        &self,
        workspace: &str,
        name: &str,
        runs: &[ForeignRun],
    ) -> Result<Page<MarkedRun>, ApiError> {
        let request = self.request(Method::POST, &["workspaces", workspace, "workflows", name, "history"]);
        self.call(request.json(&json!({ "runs": runs }))).await
    }

    /// Newest first.
    pub async fn versions(
        &self,
        workspace: &str,
        name: &str,
        limit: usize,
    ) -> Result<Page<VersionSummary>, ApiError> {
        self.list(|| self.get(&["workspaces", workspace, "workflows", name, "versions"]), None, limit).await
    }

    pub async fn diff(
        &self,
        workspace: &str,
        name: &str,
        from: Option<u32>,
        to: Option<u32>,
    ) -> Result<VersionDiff, ApiError> {
        let request = self.get(&["workspaces", workspace, "workflows", name, "diff"]);
        self.call(request.query(&[("from", from), ("to", to)])).await
    }

    pub async fn roll_back(&self, workspace: &str, name: &str, version: u32) -> Result<Saved, ApiError> {
        let request = self.request(Method::POST, &["workspaces", workspace, "workflows", name, "rollback"]);
        self.call(request.json(&json!({ "version": version }))).await
    }
}
