use std::time::Duration;

use iruka_model::access::Role;
use iruka_model::command::{self, Apply, Command, Definition};
use iruka_model::file;
use iruka_model::workspace::{Page, Saved, VersionDiff, VersionSummary};

use super::{Caller, PageQuery, Service};
use crate::error::Result;

/// After this the diff is still right, but may not be the shortest.
const DIFF_FOR: Duration = Duration::from_secs(2);

impl Service {
    pub async fn versions(
        &self,
        caller: &Caller,
        workspace: &str,
        name: &str,
        page: &PageQuery,
    ) -> Result<Page<VersionSummary>> {
        let head = self.head(&self.workspace(caller, workspace).await?, name).await?;
        Ok(self.store.versions(head.id, page.numbered_cursor()?, page.limit()?).await?)
    }

    /// By default `to` is the current version, and `from` the one before it.
    pub async fn diff(
        &self,
        caller: &Caller,
        workspace: &str,
        name: &str,
        from: Option<u32>,
        to: Option<u32>,
    ) -> Result<VersionDiff> {
        caller.require(workspace, Role::Viewer)?;
        let _turn = self.definition_readers.acquire().await;
        let new = self.workflow(caller, workspace, name, to).await?;
        let old = self.workflow(caller, workspace, name, from.or(Some((new.number - 1).max(1)))).await?;
        let compare = move || {
            let [before, after] = [&old, &new].map(|version| file::to_yaml(&version.definition));
            let [left, right] = [&old, &new].map(|version| format!("version {}", version.number));
            let diff = similar::TextDiff::configure().timeout(DIFF_FOR).diff_lines(&before, &after);
            VersionDiff {
                from: old.number,
                to: new.number,
                text: diff.unified_diff().header(&left, &right).to_string(),
            }
        };
        Ok(tokio::task::spawn_blocking(compare).await?)
    }

    /// Saves what an earlier version said as a new one, so the history only grows.
    pub async fn roll_back(
        &self,
        caller: &Caller,
        workspace: &str,
        name: &str,
        version: u32,
    ) -> Result<Saved> {
        caller.require(workspace, Role::Developer)?;
        let workflow = self.workflow(caller, workspace, name, Some(version)).await?.definition;
        let definition = Definition {
            workspace: workspace.into(),
            digest: command::digest(&**workflow),
            workflow,
            if_version: None,
            renames: None,
        };
        self.save_one(
            caller,
            Command::Apply(Apply { definitions: vec![definition], prune: None, dry_run: false }),
        )
        .await
    }
}
