use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::{Stream, StreamExt};
use iruka_model::RunId;
use iruka_model::command::{
    self, Answer, Command, CommandId, Control, Decision, Refusal, Request, Retry, Start,
};
use iruka_model::run::{RunState, RunView, TaskView};
use iruka_model::workspace::Page;
use iruka_store::RunFilter;

use super::{PageQuery, Service, unexpected};
use crate::error::{ApiError, Result};

#[derive(Debug)]
pub struct RunQuery {
    pub workflow: Option<String>,
    pub state: Option<RunState>,
    pub page: PageQuery,
}

impl Service {
    pub async fn start_run(&self, start: Start, idempotency_key: Option<&[u8]>) -> Result<RunView> {
        let id = match idempotency_key {
            Some([]) => return Err(ApiError::invalid("the idempotency key is empty")),
            Some(key) => CommandId {
                key: command::digest(&(&start.workspace, &start.workflow, key)).into(),
                digest: Some(command::digest(&start)),
                user: "admin".into(),
                maybe_seen: true,
            },
            None => self.leader.new_command_id(),
        };
        self.run_in(self.leader.command(id, Command::Start(start)).await?).await
    }

    pub async fn control_run(&self, id: RunId, control: Control) -> Result<RunView> {
        self.run_in(self.command(Command::Control(id, control)).await?).await
    }

    pub async fn retry_run(&self, id: RunId, retry: Retry) -> Result<RunView> {
        self.run_in(self.command(Command::Retry(id, retry)).await?).await
    }

    pub async fn decide_task(
        &self,
        run: RunId,
        task: &str,
        decision: Decision,
        comment: String,
    ) -> Result<RunView> {
        self.run_in(self.command(Command::Decide { run, task: task.into(), decision, comment }).await?).await
    }

    /// Answers as soon as the run has ended, or with the run as it is once `wait` has passed.
    pub async fn run(&self, id: RunId, wait: Duration) -> Result<RunView> {
        if !wait.is_zero()
            && let Ok(answer) = tokio::time::timeout(wait, self.leader.ask(Request::Wait(id))).await
        {
            return self.run_in(answer?).await;
        }
        self.stored_run(id).await
    }

    /// The whole run, then what changes, until it has ended. After a failover the whole run comes again.
    pub fn watch_run(self: Arc<Self>, id: RunId) -> impl Stream<Item = Result<RunView>> {
        async_stream::try_stream! {
            loop {
                let mut answers = pin!(self.leader.watch(id));
                while let Some(answer) = answers.next().await {
                    let answer = answer?;
                    let is_watched = matches!(answer, Answer::Run(_));
                    let run = self.run_in(answer).await?;
                    let has_ended = run.state.is_final();
                    yield run;
                    if has_ended {
                        return;
                    }
                    // It had ended when the leader was asked, and has been retried since.
                    if !is_watched {
                        break;
                    }
                }
            }
        }
    }

    pub async fn runs(&self, workspace: &str, query: &RunQuery) -> Result<Page<RunView>> {
        let workspace = self.workspace(workspace).await?;
        let workflow = match &query.workflow {
            Some(name) => Some(self.head(&workspace, name).await?.id),
            None => None,
        };
        let before = query.page.numbered_cursor()?;
        let filter = RunFilter { workflow, state: query.state, before };
        Ok(self.store.runs(&workspace, filter, query.page.limit()?).await?)
    }

    async fn run_in(&self, answer: Answer) -> Result<RunView> {
        match answer {
            Answer::Run(run) => Ok(*run),
            Answer::StoredRun(id) => self.stored_run(id).await,
            other => unexpected(other),
        }
    }

    pub(super) async fn stored_run(&self, id: RunId) -> Result<RunView> {
        let run = self.store.run(id).await?.ok_or_else(|| Refusal::no_run(id))?;
        let workers = if run.record.state.is_final() { Box::new(()) } else { self.presence().await };
        let tasks = run
            .tasks
            .into_iter()
            .map(|(name, task)| TaskView::new(name, &task, &run.record.zone, &*workers))
            .collect();
        Ok(RunView::new(&run.record, run.workspace, run.workflow, tasks))
    }
}
