//! The tasks of runs, for clients that know each attempt by a number. None of this waits for a leader.

use iruka_model::RunId;
use iruka_model::access::Role;
use iruka_model::command::Refusal;
use iruka_model::run::RunRecord;
use iruka_model::workspace::{Version, Workspace};
use iruka_store::{Counted, TaskInstance, TaskSearch, Window};

use super::{Caller, Service};
use crate::error::Result;

impl Service {
    /// With `workspace`, it must be there.
    pub async fn task_instance(
        &self,
        caller: &Caller,
        workspace: Option<&Workspace>,
        id: i64,
    ) -> Result<TaskInstance> {
        caller.require_more_than_a_topic()?;
        let is_seen = |found: &TaskInstance| {
            caller.sees(&found.run.workspace)
                && workspace.is_none_or(|only| only.id == found.run.record.workspace)
        };
        let absent = || Refusal::NotFound(format!("there is no task instance {id}"));
        Ok(self.store.task_instance(id).await?.filter(is_seen).ok_or_else(absent)?)
    }

    pub async fn search_task_instances(
        &self,
        caller: &Caller,
        workspace: &Workspace,
        search: TaskSearch<'_>,
        window: Window,
    ) -> Result<Counted<TaskInstance>> {
        caller.require(&workspace.name, Role::Viewer)?;
        Ok(self.store.search_task_instances(workspace.id, search, window).await?)
    }

    pub async fn version_of_run(&self, caller: &Caller, run: &RunRecord) -> Result<Version> {
        self.require_on_run(caller, run.id, Role::Viewer).await?;
        Ok(self.store.version(run.workflow, run.version).await?.ok_or_else(|| Refusal::no_run(run.id))?)
    }

    /// The runs that it has started, or just that task of it, oldest first.
    pub async fn children_of(&self, caller: &Caller, run: RunId, task: Option<&str>) -> Result<Vec<RunId>> {
        self.require_on_run(caller, run, Role::Viewer).await?;
        let children = self.store.children_of(run, task).await?;
        self.seen_runs(caller, children).await
    }

    /// Those of these that are in a workspace of the caller's.
    pub async fn seen_runs(&self, caller: &Caller, mut runs: Vec<RunId>) -> Result<Vec<RunId>> {
        if !caller.is_admin() {
            let homes = self.homes.of(&self.store, runs.clone()).await?;
            runs.retain(|run| homes.get(run).is_some_and(|home| caller.sees(&home.workspace)));
        }
        Ok(runs)
    }
}
