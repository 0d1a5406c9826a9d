//! What really happened before the forecast: how tasks have gone, and the runs that dependencies are about.

use std::collections::BTreeMap;
use std::time::Duration;

use iruka_model::changes::Snapshot;
use iruka_model::run::{HistoryQuery, Mode, PastRun, Preset};
use iruka_model::schedule::Windows;
use iruka_model::spec::{TaskKind, locate};
use iruka_model::workspace::Version;
use iruka_model::{Time, Values, WorkflowId};
use iruka_store::{LOOKED_BACK, Store, StoreError, TaskHistories, Upstream};
use jiff::tz::TimeZone;

use super::Names;
use super::ledger::Ledger;

/// Covers any zone, and a daily cycle. A question about earlier runs costs a read of its own.
const MARGIN: Duration = Duration::from_secs(2 * 86_400);

pub struct Past {
    pub store: Store,
    tasks: TaskHistories,
    /// From when on `runs` has all runs of each upstream.
    since: BTreeMap<Upstream, Time>,
    runs: BTreeMap<Upstream, Vec<PastRun>>,
}

impl Past {
    pub async fn read(
        store: Store,
        snapshot: &Snapshot,
        names: &Names,
        mut tasks: TaskHistories,
        now: Time,
    ) -> Result<Self, StoreError> {
        tasks.values_mut().flat_map(BTreeMap::values_mut).for_each(|task| task.durations.sort_unstable());
        let mut since = BTreeMap::new();
        for (upstream, from) in snapshot.self_starting.iter().flat_map(|version| needs(version, names, now)) {
            since.entry(upstream).and_modify(|since: &mut Time| *since = from.min(*since)).or_insert(from);
        }
        Ok(Self { runs: store.runs_since(&since).await?, store, tasks, since })
    }

    /// The median.
    pub fn usual_duration(&self, workflow: WorkflowId, task: &str) -> Option<Duration> {
        let durations = &self.tasks.get(&workflow)?.get(task)?.durations;
        Some(Duration::from_micros(durations.get(durations.len() / 2)?.unsigned_abs()))
    }

    pub fn last_outputs(&self, workflow: WorkflowId, task: &str) -> Values {
        let history = self.tasks.get(&workflow).and_then(|tasks| tasks.get(task));
        history.map(|history| history.outputs.clone()).unwrap_or_default()
    }

    /// What the store would answer if the ledger had been committed to it.
    pub async fn history(&self, query: &HistoryQuery, ledger: &Ledger) -> Result<Vec<PastRun>, StoreError> {
        let mut runs = ledger.history(query);
        let stored = match self.recall(query, &runs) {
            Some(recalled) => recalled.to_vec(),
            None => self.store.history(query).await?,
        };
        runs.extend(stored.into_iter().filter(|run| ledger.leaves_to_the_store(run.id)));
        runs.sort_by_key(|run| (run.planned_at, run.id));
        Ok(runs)
    }

    /// `None` if the answer may depend on runs that have not been read.
    fn recall(&self, query: &HistoryQuery, played: &[PastRun]) -> Option<&[PastRun]> {
        let upstream = (query.workflow, query.task.clone());
        let since = *self.since.get(&upstream).filter(|&&since| since <= query.span.from)?;
        let runs = self.runs.get(&upstream).map_or(&[][..], Vec::as_slice);
        let [first, end] =
            [query.span.from, query.span.to].map(|time| runs.partition_point(|run| run.planned_at < time));
        if !query.looks_back {
            return Some(&runs[first..end]);
        }
        let runs = &runs[first.saturating_sub(LOOKED_BACK)..end];
        let surely_counts = |run: &PastRun| {
            let has_the_task = run.task.is_some_and(|(_, preset)| preset != Some(Preset::NotSelected));
            run.mode == Mode::Normal && run.reason.is_none() && (query.task.is_none() || has_the_task)
        };
        let mut earlier =
            runs.iter().chain(played).filter(|run| (since..query.span.from).contains(&run.planned_at));
        earlier.any(surely_counts).then_some(runs)
    }
}

/// The upstreams of a workflow, each with about the earliest planned time that its next run will ask for.
fn needs<'a>(
    version: &'a Version,
    names: &'a Names,
    now: Time,
) -> impl Iterator<Item = (Upstream, Time)> + 'a {
    let leaves = version.definition.tasks.values().flat_map(|task| match &task.kind {
        Some(TaskKind::Depends(depends)) => depends.leaves(),
        _ => Vec::new(),
    });
    leaves.filter_map(move |leaf| {
        let (workspace, name) = locate(leaf.workflow.as_deref()?, &names.homes[&version.workflow]);
        let upstream = names.find(workspace, name)?;
        let from =
            match leaf.period(upstream == version.workflow).ok()?.windows(now, &TimeZone::UTC, None, None) {
                Windows::Spans { spans, .. } => spans.first().map_or(now, |span| span.from.min(now)),
                Windows::LatestBefore(_) => now,
            };
        Some(((upstream, leaf.task.clone()), from.minus(MARGIN)))
    })
}
