//! What `iruka run` does in place of an operator: it sets its own server up, and notices when a run waits for
//! something that only an operator could bring about.

mod setup;
mod standstill;
mod supplies;
mod warnings;

use std::collections::{BTreeMap, BTreeSet};

use iruka_model::Name;
use iruka_model::file::Document;
use iruka_model::spec::{Task, TaskKind, locate};

use crate::client::StartRequest;
use supplies::Needs;
pub use supplies::Supplies;

/// A workspace, and the name of something in it.
pub type Key<'a> = (&'a str, &'a str);

pub fn key(document: &Document) -> Key<'_> {
    (&document.workspace, &document.workflow.name)
}

pub fn callees(document: &Document) -> impl Iterator<Item = Key<'_>> {
    let callees = document.workflow.tasks.values().filter_map(|task| task.kind.as_ref()?.callee());
    callees.map(|callee| locate(callee.workflow, &document.workspace))
}

/// All the workflows of the files, and the one to run.
pub struct Project<'a> {
    workflows: BTreeMap<Key<'a>, &'a Document>,
    root: &'a Document,
    /// The root, and all that it calls.
    running: BTreeSet<Key<'a>>,
    supplies: Supplies,
}

impl<'a> Project<'a> {
    pub fn new(documents: &'a [Document], root: &'a Document, supplies: Supplies) -> Self {
        let workflows: BTreeMap<_, _> = documents.iter().map(|document| (key(document), document)).collect();
        let (mut running, mut open) = (BTreeSet::from([key(root)]), vec![root]);
        while let Some(document) = open.pop() {
            let found = callees(document).filter(|&key| running.insert(key));
            open.extend(found.filter_map(|key| workflows.get(&key).copied()));
        }
        Self { workflows, root, running, supplies }
    }

    /// Says beforehand what the run needs that only a server has, and refuses it if the command line could give that.
    pub fn check(&self, start: &StartRequest) -> anyhow::Result<()> {
        let is_partial = [&start.only, &start.from, &start.to].iter().any(|tasks| !tasks.is_empty());
        self.supplies.check(&self.needs(), is_partial || start.dry_run)?;
        self.warn(start);
        Ok(())
    }

    pub fn worker_groups(&self) -> Vec<Name> {
        let groups = self.workflows.values().flat_map(|Document { workflow, .. }| {
            workflow.indexes().map(|task| workflow.policy(task).worker_group)
        });
        groups.collect::<BTreeSet<_>>().into_iter().map(Name::from).collect()
    }

    fn workspaces(&self) -> BTreeSet<&'a str> {
        self.workflows.keys().map(|key| key.0).collect()
    }

    fn running(&self) -> impl Iterator<Item = &'a Document> {
        self.running.iter().filter_map(|key| self.workflows.get(key).copied())
    }

    /// The tasks that the run may come to, each with its workspace.
    fn tasks(&self) -> impl Iterator<Item = (&'a str, &'a Task)> {
        self.running().flat_map(|Document { workspace, workflow, .. }| {
            workflow.tasks.values().filter(|task| task.is_enabled()).map(|task| (&**workspace, task))
        })
    }

    fn needs(&self) -> Needs<'a> {
        let of_task = |(workspace, task): (_, &'a Task)| {
            task.credentials().into_iter().map(move |(kind, name)| (kind, (workspace, name)))
        };
        self.tasks().filter(|(_, task)| task.needs_worker()).flat_map(of_task).collect()
    }

    /// The built-in topics that the run may publish to.
    fn topics(&self) -> BTreeSet<Key<'a>> {
        let topic = |(workspace, task): (_, &'a Task)| match &task.kind {
            Some(TaskKind::Publish(publish)) if publish.connection().is_none() => {
                Some(locate(publish.topic.as_ref()?, workspace))
            }
            _ => None,
        };
        self.tasks().filter_map(topic).collect()
    }
}
