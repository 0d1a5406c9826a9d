//! Notices when a local run waits for something that only an operator could bring about.

use std::time::Duration;

use iruka_model::ValidWorkflow;
use iruka_model::run::{RunState, RunView, TaskState, TaskView, WaitKind};
use iruka_model::spec::{OnFailure, TaskKind};

use super::Project;
use crate::client::{Client, RunFilter};

/// A standstill counts once two looks this far apart find the same, since one look is not of one instant.
const LOOK_EVERY: Duration = Duration::from_millis(500);

impl Project<'_> {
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
        for workspace in self.workspaces() {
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
