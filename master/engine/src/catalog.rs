//! Workspaces and the current version of each workflow.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::sync::Arc;

use iruka_model::changes::Changes;
use iruka_model::command::{Apply, Definition, Refusal};
use iruka_model::workspace::{Change, Saved, Version, WorkflowHead, Workspace};
use iruka_model::{Name, RunId, Time, ValidWorkflow, WorkflowId, WorkspaceId, validate};

use crate::Load;
use crate::commands::Obstacle;

/// One active run of each workflow that has any.
type ActiveRuns = BTreeMap<WorkflowId, RunId>;

struct Entry {
    head: WorkflowHead,
    /// Read from the store when it is first needed, so that a failover reads only what is running.
    definition: Option<Arc<ValidWorkflow>>,
}

#[derive(Default)]
pub struct Catalog {
    workspaces: BTreeMap<WorkspaceId, Workspace>,
    workspace_ids: BTreeMap<Name, WorkspaceId>,
    workflows: BTreeMap<WorkflowId, Entry>,
    workflow_ids: BTreeMap<WorkspaceId, BTreeMap<Name, WorkflowId>>,
    changed: BTreeSet<WorkflowId>,
}

impl Catalog {
    pub fn new(workspaces: Vec<Workspace>, workflows: Vec<WorkflowHead>) -> Self {
        let mut catalog = Self::default();
        workspaces.into_iter().for_each(|workspace| catalog.put_workspace(workspace));
        workflows.into_iter().for_each(|head| catalog.put_workflow(Entry { head, definition: None }));
        catalog
    }

    fn put_workspace(&mut self, workspace: Workspace) {
        self.workspace_ids.insert(workspace.name.clone(), workspace.code);
        self.workspaces.insert(workspace.code, workspace);
    }

    fn put_workflow(&mut self, entry: Entry) {
        let head = &entry.head;
        self.workflow_ids.entry(head.workspace).or_default().insert(head.name.clone(), head.id);
        self.workflows.insert(head.id, entry);
    }

    pub fn flush(&mut self, changes: &mut Changes) {
        changes
            .workflows
            .extend(mem::take(&mut self.changed).iter().map(|id| self.workflows[id].head.clone()));
    }

    pub fn workspace_name(&self, id: WorkspaceId) -> &Name {
        &self.workspaces[&id].name
    }

    pub fn is_deleted(&self, id: WorkflowId) -> bool {
        self.workflows[&id].head.deleted
    }

    /// Keeps a version that was read from the store, unless a newer one has been saved meanwhile.
    pub fn remember(&mut self, version: &Version) {
        if let Some(entry) = self.workflows.get_mut(&version.workflow)
            && entry.head.version == version.number
        {
            entry.definition.get_or_insert_with(|| Arc::clone(&version.definition));
        }
    }

    pub fn current(&self, workspace: &str, name: &str) -> Result<(&WorkflowHead, Version), Obstacle> {
        let Entry { head, definition } = self.live(workspace, name)?;
        let definition = definition.clone().ok_or(Obstacle::Needs(Load::Version(head.id, head.version)))?;
        Ok((head, Version { workflow: head.id, number: head.version, definition }))
    }

    fn find(&self, workspace: &str, name: &str) -> Option<&Entry> {
        let id = self.workflow_ids.get(self.workspace_ids.get(workspace)?)?.get(name)?;
        self.workflows.get(id)
    }

    fn live(&self, workspace: &str, name: &str) -> Result<&Entry, Refusal> {
        self.find(workspace, name).filter(|entry| !entry.head.deleted).ok_or_else(|| {
            if !self.workspace_ids.contains_key(workspace) {
                return Refusal::no_workspace(workspace);
            }
            let nearest = validate::nearest(name, self.live_in(workspace).map(|head| &*head.name));
            Refusal::no_workflow(workspace, name, nearest)
        })
    }

    fn live_in(&self, workspace: &str) -> impl Iterator<Item = &WorkflowHead> {
        let ids = self.workspace_ids.get(workspace).and_then(|id| self.workflow_ids.get(id));
        let heads = ids.into_iter().flat_map(BTreeMap::values).map(|id| &self.workflows[id].head);
        heads.filter(|head| !head.deleted)
    }

    pub fn create_workspace(
        &mut self,
        name: &Name,
        now: Time,
        changes: &mut Changes,
    ) -> Result<Workspace, Refusal> {
        validate::check_name("workspace", name).map_err(Refusal::Invalid)?;
        let id = self.ensure_workspace(name, now, changes);
        Ok(self.workspaces[&id].clone())
    }

    pub fn ensure_workspace(&mut self, name: &Name, now: Time, changes: &mut Changes) -> WorkspaceId {
        if let Some(&id) = self.workspace_ids.get(name) {
            return id;
        }
        let code = WorkspaceId(self.workspaces.last_key_value().map_or(0, |(id, _)| id.0) + 1);
        let workspace = Workspace { name: name.clone(), code, created_at: now };
        changes.workspaces.push(workspace.clone());
        self.put_workspace(workspace);
        code
    }

    /// Plans everything before it changes anything, so that a refusal leaves no trace.
    pub fn apply(
        &mut self,
        apply: &Apply,
        active_runs: impl FnOnce() -> ActiveRuns,
        now: Time,
        changes: &mut Changes,
    ) -> Result<Vec<Saved>, Refusal> {
        let saves = apply.definitions.iter().map(|definition| self.plan_save(definition));
        let mut plan = saves.collect::<Result<Vec<_>, _>>()?;
        let kept: BTreeSet<_> =
            plan.iter().map(|saved| (saved.workspace.clone(), saved.name.clone())).collect();
        if kept.len() < plan.len() {
            return Err(Refusal::Invalid("a workflow is defined twice".to_owned()));
        }
        if let Some(workspace) = &apply.prune {
            let active_runs = active_runs();
            for head in self.live_in(workspace) {
                if !kept.contains(&(workspace.clone(), head.name.clone())) {
                    plan.push(self.plan_deletion(head, &active_runs)?);
                }
            }
        }
        if !apply.dry_run {
            for (definition, saved) in apply.definitions.iter().zip(&plan) {
                if saved.change != Change::Unchanged {
                    self.save(definition, saved.version, now, changes);
                }
            }
            plan[apply.definitions.len()..].iter().for_each(|deleted| self.mark_deleted(deleted));
        }
        Ok(plan)
    }

    pub fn delete(
        &mut self,
        workspace: &str,
        name: &str,
        active_runs: &ActiveRuns,
    ) -> Result<Saved, Refusal> {
        let deleted = self.plan_deletion(&self.live(workspace, name)?.head, active_runs)?;
        self.mark_deleted(&deleted);
        Ok(deleted)
    }

    fn plan_save(&self, definition: &Definition) -> Result<Saved, Refusal> {
        let (workspace, name) = (definition.workspace.clone(), definition.workflow.name.clone());
        validate::check_name("workspace", &workspace).map_err(Refusal::Invalid)?;
        let head = self.find(&workspace, &name).map(|entry| &entry.head);
        let live = head.filter(|head| !head.deleted);
        if let Some(expected) = definition.if_version
            && live.is_none_or(|head| head.version != expected)
        {
            let now =
                live.map_or("does not exist".to_owned(), |head| format!("is at version {}", head.version));
            let why =
                format!("workflow `{name}` {now}, not at version {expected}; read it again before saving");
            return Err(Refusal::Outdated(why));
        }
        let version = head.map_or(0, |head| head.version);
        let (version, change) = match live {
            Some(head) if head.digest == definition.digest => (version, Change::Unchanged),
            Some(_) => (version + 1, Change::Updated),
            None => (version + 1, Change::Created),
        };
        Ok(Saved { workspace, name, version, change })
    }

    fn plan_deletion(&self, head: &WorkflowHead, active_runs: &ActiveRuns) -> Result<Saved, Refusal> {
        let name = head.name.clone();
        if let Some(run) = active_runs.get(&head.id) {
            return Err(Refusal::Conflict(format!(
                "cannot delete workflow `{name}` until its run {run} has ended"
            )));
        }
        let workspace = self.workspace_name(head.workspace).clone();
        Ok(Saved { workspace, name, version: head.version, change: Change::Deleted })
    }

    fn save(&mut self, definition: &Definition, version: u32, now: Time, changes: &mut Changes) {
        let name = definition.workflow.name.clone();
        let id = match self.find(&definition.workspace, &name) {
            Some(entry) => entry.head.id,
            None => WorkflowId(self.workflows.last_key_value().map_or(0, |(id, _)| id.0) + 1),
        };
        let workspace = self.ensure_workspace(&definition.workspace, now, changes);
        let head =
            WorkflowHead { id, workspace, name, version, digest: definition.digest.clone(), deleted: false };
        let definition = Arc::clone(&definition.workflow);
        self.put_workflow(Entry { head, definition: Some(Arc::clone(&definition)) });
        self.changed.insert(id);
        changes.versions.push((Version { workflow: id, number: version, definition }, now));
    }

    fn mark_deleted(&mut self, deleted: &Saved) {
        let head = self.find(&deleted.workspace, &deleted.name).expect("planned just now").head.clone();
        self.changed.insert(head.id);
        self.put_workflow(Entry { head: WorkflowHead { deleted: true, ..head }, definition: None });
    }
}
