//! Where runs belong. That never changes, so unlike rights it is remembered.

use std::sync::{Mutex, MutexGuard, PoisonError};

use iruka_model::RunId;
use iruka_model::run::{RunView, TriggerKind};
use iruka_store::{RunHome, Store};
use rustc_hash::FxHashMap;

use super::{Caller, Service};
use crate::error::Result;

/// Past this it starts afresh, which costs each run still in use one query.
const RUNS_REMEMBERED: usize = 65_536;

type ByRun = FxHashMap<RunId, RunHome>;

#[derive(Default)]
pub(super) struct Homes(Mutex<ByRun>);

impl Homes {
    fn known(&self) -> MutexGuard<'_, ByRun> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn remember(&self, home: RunHome) {
        let mut known = self.known();
        if known.len() >= RUNS_REMEMBERED {
            known.clear();
        }
        known.insert(home.run, home);
    }

    /// Saves the query of the wait that usually follows a start.
    pub fn note(&self, run: &RunView) {
        // Its view does not say which other workspaces a rerun reaches.
        if run.trigger != TriggerKind::Rerun {
            let (workspace, workflow, others) = (run.workspace.clone(), run.workflow.clone(), Vec::new());
            self.remember(RunHome { run: run.id, workspace, workflow, planned_at: run.planned_at, others });
        }
    }

    /// Of those that exist, with one query at most.
    pub async fn of(&self, store: &Store, runs: impl IntoIterator<Item = RunId>) -> Result<ByRun> {
        let (mut homes, mut unknown) = (ByRun::default(), Vec::new());
        for run in runs {
            match self.known().get(&run) {
                Some(home) => _ = homes.insert(run, home.clone()),
                None => unknown.push(run),
            }
        }
        for home in store.homes(&unknown).await? {
            self.remember(home.clone());
            homes.insert(home.run, home);
        }
        Ok(homes)
    }
}

/// An event's `sent_by`, with the id that it carried if it came through Kafka or DIS, where anyone can claim a run.
pub(super) type Claim<'a> = (&'a mut Option<RunId>, Option<&'a str>);

impl Service {
    /// Blanks each sender that the caller may not see, or that did not send the event.
    pub(super) async fn screen_senders(&self, caller: &Caller, mut claims: Vec<Claim<'_>>) -> Result<()> {
        claims.retain(|(_, id)| id.is_some() || !caller.is_admin());
        let claimed: Vec<_> = claims.iter().filter_map(|(sent_by, _)| **sent_by).collect();
        let homes = self.homes.of(&self.store, claimed).await?;
        for (sent_by, id) in claims {
            let holds = |home: &RunHome| {
                caller.sees(&home.workspace) && id.is_none_or(|id| home.sender().has_sent(id))
            };
            *sent_by = sent_by.filter(|run| homes.get(run).is_some_and(holds));
        }
        Ok(())
    }

    pub(super) async fn screen_runs(&self, caller: &Caller, runs: &mut [RunView]) -> Result<()> {
        let events = runs.iter_mut().filter_map(|run| run.event.as_deref_mut());
        let claims = events.map(|event| (&mut event.sent_by, event.id.as_deref())).collect();
        self.screen_senders(caller, claims).await
    }
}
