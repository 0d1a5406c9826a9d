//! Runs that took place in another scheduler.

use std::collections::BTreeMap;
use std::time::Duration;

use iruka_model::Time;
use iruka_model::access::Role;
use iruka_model::command::{Answer, Command, ForeignRun, MarkedRun};
use iruka_model::run::{HistoryQuery, Mode, PastRun};
use iruka_model::schedule::Span;

use super::{Caller, Service, now, unexpected};
use crate::error::{ApiError, Result};

impl Service {
    /// Of several for one planned time, the last counts. Answers with those that were news.
    pub async fn record_history(
        &self,
        caller: &Caller,
        workspace: &str,
        workflow: &str,
        runs: Vec<ForeignRun>,
    ) -> Result<Vec<MarkedRun>> {
        let head = self.head(&self.workspace(caller, workspace).await?, workflow).await?;
        caller.require(workspace, Role::Operator)?;
        let mut runs = BTreeMap::from_iter(runs.into_iter().map(|run| (run.planned_at, run)));
        let Some((&from, &last)) = runs.keys().next().zip(runs.keys().next_back()) else {
            return Ok(Vec::new());
        };
        if from < Time::from_micros(0) || last > now() {
            return Err(ApiError::invalid("a past run is planned between 1970 and now"));
        }
        let span = Span { from, to: last + Duration::from_micros(1) };
        let query = HistoryQuery { workflow: head.id, task: None, span, looks_back: false };
        let whole = self.store.history(&query).await?.into_iter().filter(|past| past.mode != Mode::Partial);
        for (time, newest) in BTreeMap::from_iter(whole.map(|past| (past.planned_at, past))) {
            if let Some(run) = runs.get(&time)
                && !self.is_news(run, &newest).await?
            {
                runs.remove(&time);
            }
        }
        if runs.is_empty() {
            return Ok(Vec::new());
        }
        let (workspace, workflow, runs) = (workspace.into(), workflow.into(), runs.into_values().collect());
        match self.command(caller, Command::RecordHistory { workspace, workflow, runs }).await? {
            Answer::Marked(runs) => Ok(runs),
            other => unexpected(other),
        }
    }

    /// What was run or marked here is never overruled.
    async fn is_news(&self, run: &ForeignRun, newest: &PastRun) -> Result<bool> {
        if newest.mode != Mode::Imported || newest.state != run.state() {
            return Ok(newest.mode == Mode::Imported);
        }
        if run.tasks.is_empty() {
            return Ok(false);
        }
        Ok(self.store.stored_run(newest.id).await?.is_none_or(|stored| {
            let mut tasks = stored.version.definition.tasks.keys().zip(&stored.tasks);
            tasks.any(|(name, task)| task.progress.state != run.state_of(name))
        }))
    }
}
