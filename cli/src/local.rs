//! What `iruka run` does in place of an operator: it sets its own server up, and notices when a run waits for
//! something that only an operator could bring about.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use iruka_model::file::Document;
use iruka_model::run::{RunState, RunView, TaskState, TaskView, WaitKind};
use iruka_model::spec::{OnFailure, TaskKind, Workflow, locate};
use iruka_model::{Name, ValidWorkflow};

use crate::client::{ApplyOptions, Client, RunFilter};
use crate::output::{self, text};

/// A standstill counts once two looks this far apart find the same, since one look is not of one instant.
const LOOK_EVERY: Duration = Duration::from_millis(500);
/// A file does not say how large its pools are, and no real one that works is smaller.
const POOL_SLOTS: u32 = 1;

/// A workspace and a workflow.
pub type Key<'a> = (&'a str, &'a str);

pub fn key(document: &Document) -> Key<'_> {
    (&document.workspace, &document.workflow.name)
}

pub fn callees(document: &Document) -> impl Iterator<Item = Key<'_>> {
    let callees = document.workflow.tasks.values().filter_map(|task| task.kind.as_ref()?.callee());
    callees.map(|callee| locate(callee.workflow, &document.workspace))
}

/// All the workflows of the files.
pub struct Project<'a> {
    workflows: BTreeMap<Key<'a>, &'a Document>,
}

impl<'a> Project<'a> {
    pub fn new(documents: &'a [Document]) -> Self {
        Self { workflows: documents.iter().map(|document| (key(document), document)).collect() }
    }

    pub fn worker_groups(&self) -> Vec<Name> {
        let groups = self.workflows.values().flat_map(|Document { workflow, .. }| {
            workflow.indexes().map(|task| workflow.policy(task).worker_group)
        });
        groups.collect::<BTreeSet<_>>().into_iter().map(Name::from).collect()
    }

    /// Saves them without their schedules, so that none can fire.
    pub async fn install(&self, client: &Client) -> anyhow::Result<()> {
        let pools = self.workflows.values().flat_map(|Document { workspace, workflow, .. }| {
            workflow.indexes().filter_map(move |task| Some((workspace, workflow.policy(task).pool?)))
        });
        for (workspace, pool) in pools.collect::<BTreeSet<_>>() {
            client.create_workspace(workspace).await?;
            client.put_pool(workspace, pool, POOL_SLOTS).await?;
        }
        let unscheduled = |document: &&Document| Workflow {
            workspace: Some(document.workspace.clone()),
            schedule: None,
            ..Workflow::clone(&document.workflow)
        };
        let workflows: Vec<_> = self.workflows.values().map(unscheduled).collect();
        client.apply(&workflows, &ApplyOptions::default()).await.map(drop)
    }

    /// Says beforehand what a run of `root` needs that only a server has.
    pub fn warn(&self, root: &'a Document) {
        let running = self.called_from(root);
        for document in running.iter().filter_map(|key| self.workflows.get(key)) {
            let workflow = &document.workflow;
            if let Some(calendar) = workflow.schedule.as_ref().and_then(|schedule| schedule.calendar.as_ref())
            {
                output::warning(format!(
                    "calendar `{calendar}` is only on a server; here working days are Monday to Friday"
                ));
            }
            for (name, task) in workflow.tasks.iter().filter(|(_, task)| task.is_enabled()) {
                let subject = || format!("task `{name}` of `{}`", workflow.name);
                match &task.kind {
                    Some(TaskKind::Approval(_)) => {
                        output::warning(format!(
                            "{} needs an approval, which nobody can give without a server",
                            subject()
                        ));
                    }
                    Some(TaskKind::Depends(depends)) => {
                        let upstreams =
                            depends.leaves().into_iter().filter_map(|leaf| leaf.workflow.as_deref());
                        let mut absent = upstreams
                            .filter(|name| !running.contains(&locate(name, &document.workspace)))
                            .peekable();
                        if absent.peek().is_some() {
                            output::warning(format!(
                                "{} depends on {}, which will not run here",
                                subject(),
                                text::some_of(absent)
                            ));
                        }
                    }
                    _ => {}
                }
            }
        }
    }

    fn called_from(&self, root: &'a Document) -> BTreeSet<Key<'a>> {
        let (mut found, mut open) = (BTreeSet::from([key(root)]), vec![root]);
        while let Some(document) = open.pop() {
            open.extend(
                callees(document)
                    .filter(|&key| found.insert(key))
                    .filter_map(|key| self.workflows.get(&key).copied()),
            );
        }
        found
    }

    /// Resolves, with what is waited for, once nothing is left that would end by itself.
    pub async fn standstill(&self, client: &Client) -> anyhow::Result<String> {
        if !self.workflows.values().any(|document| may_need_someone(&document.workflow)) {
            return std::future::pending().await;
        }
        let mut before = Vec::new();
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            let runs = self.runs_if_all_stuck(client).await?;
            if let Some(wait) = runs.iter().find_map(first_wait).filter(|_| runs == before) {
                return Ok(wait);
            }
            before = runs;
        }
    }

    /// Empty while anything can still move.
    async fn runs_if_all_stuck(&self, client: &Client) -> anyhow::Result<Vec<RunView>> {
        let mut runs = Vec::new();
        if client.cluster().await?.workers.iter().any(|worker| worker.running > 0) {
            return Ok(runs);
        }
        for workspace in self.workflows.keys().map(|key| key.0).collect::<BTreeSet<_>>() {
            for state in [RunState::Running, RunState::Paused] {
                let filter = RunFilter { workflow: None, state: Some(state) };
                for listed in client.runs(workspace, &filter, None, usize::MAX).await?.items {
                    let run = client.run(listed.id).await?;
                    if !is_stuck(&run, &self.workflows[&(workspace, &*run.workflow)].workflow) {
                        return Ok(Vec::new());
                    }
                    runs.push(run);
                }
            }
        }
        Ok(runs)
    }
}

fn may_need_someone(workflow: &ValidWorkflow) -> bool {
    workflow.indexes().any(|task| {
        workflow.policy(task).on_failure == OnFailure::Pause
            || matches!(workflow.task(task).kind, Some(TaskKind::Approval(_) | TaskKind::Depends(_)))
    })
}

/// Whether it has no timeout ahead, and only waits for people and for other runs.
fn is_stuck(run: &RunView, workflow: &ValidWorkflow) -> bool {
    let mut tasks = workflow.indexes().zip(&run.tasks);
    let is_held = |(index, task): (_, &TaskView)| match (task.state, &workflow.task(index).kind) {
        (state, _) if state == TaskState::Pending || state.is_final() => true,
        (TaskState::Waiting, _) if run.state == RunState::Paused => true,
        _ if workflow.policy(index).timeout.is_some() => false,
        (TaskState::Running, Some(kind)) => kind.callee().is_some(),
        _ => matches!(task.waits_for, Some(WaitKind::Approval | WaitKind::Dependency)),
    };
    workflow.timeout.is_none_or(|timeout| timeout.millis() == 0) && tasks.all(is_held)
}

fn first_wait(run: &RunView) -> Option<String> {
    if run.state == RunState::Paused {
        return Some(format!("`{}` has paused", run.workflow));
    }
    let task = run.tasks.iter().find(|task| task.state == TaskState::Waiting)?;
    Some(format!("task `{}` of `{}` is {}", task.name, run.workflow, task.reason.as_ref()?))
}
