use std::collections::BTreeSet;

use bytes::Bytes;
use iruka_model::access::Role;
use iruka_model::command::{Answer, Apply, Command, Definition, Refusal};
use iruka_model::file::{self, Source};
use iruka_model::workspace::{Page, Saved, Version, WorkflowHead, WorkflowSummary, Workspace};
use iruka_model::{limits, validate};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{Caller, PageQuery, Service, unexpected};
use crate::error::{ApiError, Result};

#[derive(Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ApplyOptions {
    /// For workflows that name none. One that names another is an error.
    pub workspace: Option<String>,
    /// Also delete the workspace's other workflows.
    #[serde(default)]
    pub prune: bool,
    /// Only say what would change.
    #[serde(default)]
    pub dry_run: bool,
}

impl Service {
    pub async fn apply(&self, caller: &Caller, text: Bytes, options: ApplyOptions) -> Result<Vec<Saved>> {
        // Reading is costly, so it is spared where the answer is known.
        match &options.workspace {
            Some(workspace) => caller.require(workspace, Role::Developer)?,
            None => caller.require_more_than_a_topic()?,
        }
        let definitions = self.read_definitions(text, options.workspace).await?;
        let mut workspaces: BTreeSet<_> =
            definitions.iter().map(|definition| &definition.workspace).collect();
        if options.prune && workspaces.len() > 1 {
            return Err(ApiError::invalid(
                "pruning keeps to one workspace, and these workflows are in several",
            ));
        }
        let prune = workspaces.pop_first().filter(|_| options.prune).cloned();
        self.save(caller, Command::Apply(Apply { definitions, prune, dry_run: options.dry_run })).await
    }

    pub async fn put_workflow(
        &self,
        caller: &Caller,
        workspace: &str,
        name: &str,
        text: Bytes,
        if_version: Option<u32>,
    ) -> Result<Saved> {
        caller.require(workspace, Role::Developer)?;
        let definitions = self.read_definitions(text, Some(workspace.to_owned())).await?;
        let Ok([definition]) = <[_; 1]>::try_from(definitions) else {
            return Err(ApiError::invalid("the text holds several workflows; save those with `apply`"));
        };
        let named = &*definition.workflow.name;
        if named != name {
            return Err(ApiError::invalid(format!("the text names the workflow `{named}`, not `{name}`")));
        }
        let definitions = vec![Definition { if_version, ..definition }];
        self.save_one(caller, Command::Apply(Apply { definitions, prune: None, dry_run: false })).await
    }

    /// All of them or none.
    pub async fn save_definitions(
        &self,
        caller: &Caller,
        definitions: Vec<Definition>,
        dry_run: bool,
    ) -> Result<Vec<Saved>> {
        self.save(caller, Command::Apply(Apply { definitions, prune: None, dry_run })).await
    }

    pub async fn delete_workflow(&self, caller: &Caller, workspace: &str, name: &str) -> Result<Saved> {
        self.save_one(caller, Command::DeleteWorkflow { workspace: workspace.into(), workflow: name.into() })
            .await
    }

    /// The current version, or an earlier one, which stays readable after the workflow is deleted.
    pub async fn workflow(
        &self,
        caller: &Caller,
        workspace: &str,
        name: &str,
        version: Option<u32>,
    ) -> Result<Version> {
        let workspace = self.workspace(caller, workspace).await?;
        let head = self.head(&workspace, name).await?;
        // A rerun's plan may name other workspaces, so it is read only through its run.
        if head.deleted && version.is_none() || iruka_model::rerun::is_generated_name(name) {
            return Err(Refusal::no_workflow(&workspace.name, name, None).into());
        }
        let number = version.unwrap_or(head.version);
        let missing = || Refusal::NotFound(format!("workflow `{name}` has versions 1 to {}", head.version));
        Ok(self.store.version(head.id, number).await?.ok_or_else(missing)?)
    }

    pub async fn workflows(
        &self,
        caller: &Caller,
        workspace: &str,
        page: &PageQuery,
    ) -> Result<Page<WorkflowSummary>> {
        Ok(self
            .store
            .workflows(&self.workspace(caller, workspace).await?, page.cursor(), page.limit()?)
            .await?)
    }

    pub(super) async fn head(&self, workspace: &Workspace, name: &str) -> Result<WorkflowHead> {
        if let Some(head) = self.store.workflow(workspace.id, name).await? {
            return Ok(head);
        }
        let others = self.store.workflows(workspace, "", limits::PAGE).await?.items;
        let nearest = validate::nearest(name, others.iter().map(|other| &*other.name));
        Err(Refusal::no_workflow(&workspace.name, name, nearest).into())
    }

    async fn read_definitions(&self, text: Bytes, workspace: Option<String>) -> Result<Vec<Definition>> {
        let read = move || {
            let documents = file::read(&[Source { path: "body", bytes: &text }], workspace.as_deref());
            let documents = documents.map_err(ApiError::BadDefinition)?.into_iter();
            Ok(documents.map(|document| Definition::new(document.workspace, document.workflow)).collect())
        };
        self.read_in_turn(read).await?
    }

    pub(super) async fn read_in_turn<T: Send + 'static>(
        &self,
        read: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        let _turn = self.definition_readers.acquire().await;
        Ok(tokio::task::spawn_blocking(read).await?)
    }

    async fn save(&self, caller: &Caller, command: Command) -> Result<Vec<Saved>> {
        match self.command(caller, command).await? {
            Answer::Saved(saved) => Ok(saved),
            other => unexpected(other),
        }
    }

    pub(super) async fn save_one(&self, caller: &Caller, command: Command) -> Result<Saved> {
        self.save(caller, command).await?.pop().map_or_else(|| unexpected(Answer::Saved(Vec::new())), Ok)
    }
}
