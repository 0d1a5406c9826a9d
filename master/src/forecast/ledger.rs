//! Stands where the store would: it takes the engine's changes, and notes when each came.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use iruka_model::changes::{Changes, Snapshot};
use iruka_model::event::{PageOfEvents, TopicEvent};
use iruka_model::run::{
    HistoryQuery, Mode, PastRun, Preset, Reason, RunRecord, StoredRun, TaskProgress, TaskState, Trigger,
};
use iruka_model::schedule::Span;
use iruka_model::workspace::Version;
use iruka_model::{Name, RunId, Time, TopicId, ValidWorkflow, Values, WorkflowId};
use iruka_store::LOOKED_BACK;
use rustc_hash::FxHashMap;

pub struct Ledger {
    /// The runs that are active in this span, or are made in it, are the ones to report.
    pub span: Span,
    /// How far the clock has been played.
    pub played_until: Time,
    pub runs: FxHashMap<RunId, PlayedRun>,
    /// Those to report that have not ended.
    pub open_runs: usize,
    pub tasks: usize,
    /// Any higher id in the store is of a run that was made after the snapshot.
    last_stored: RunId,
    by_planned_time: BTreeSet<(WorkflowId, Time, RunId)>,
    versions: FxHashMap<(WorkflowId, u32), Arc<ValidWorkflow>>,
    events: BTreeMap<(TopicId, i64), TopicEvent>,
}

pub struct PlayedRun {
    /// Without its parameters and its event.
    pub record: RunRecord,
    pub workflow: Arc<ValidWorkflow>,
    pub made_at: Time,
    /// The run that sent its event, and when.
    pub sender: Option<(RunId, Time)>,
    pub tasks: Vec<PlayedTask>,
}

/// One that had ended before the forecast has no times.
#[derive(Clone, Default)]
pub struct PlayedTask {
    pub state: TaskState,
    pub reason: Option<Reason>,
    preset: Option<Preset>,
    pub ready_at: Option<Time>,
    pub started_at: Option<Time>,
    pub ended_at: Option<Time>,
    /// The upstream run that it waited for last, with the task if only one mattered.
    pub awaited: Option<Box<(RunId, Option<Name>)>>,
    /// The child of which it heard last.
    pub child: Option<RunId>,
    pub lacks_history: bool,
}

impl PlayedTask {
    fn note(&mut self, progress: &TaskProgress, now: Time) {
        let TaskProgress { state, reason, steering, .. } = progress;
        (self.state, self.reason, self.preset) = (*state, reason.clone(), steering.preset);
        let has_started = match state {
            TaskState::Pending => return,
            TaskState::Waiting => {
                matches!(reason, Some(Reason::Awaiting(_) | Reason::Sleep(_) | Reason::Approval(_)))
            }
            TaskState::Running | TaskState::Succeeded | TaskState::Failed => true,
            TaskState::Skipped | TaskState::UpstreamFailed | TaskState::Stopped => false,
        };
        self.ready_at.get_or_insert(now);
        self.started_at = self.started_at.or(has_started.then_some(now));
        self.ended_at = state.is_final().then(|| self.ended_at.unwrap_or(now));
        if let Some(Reason::Awaiting(Some(awaited))) = reason {
            self.awaited = awaited.run.map(|run| Box::new((run, awaited.task.clone())));
        }
    }
}

impl PlayedRun {
    pub fn task_mut(&mut self, name: &str) -> Option<&mut PlayedTask> {
        self.tasks.get_mut(self.workflow.index_of(name)? as usize)
    }
}

impl Ledger {
    pub fn new(snapshot: &Snapshot, span: Span) -> Self {
        let mut ledger = Self {
            span,
            played_until: span.from,
            runs: FxHashMap::default(),
            open_runs: 0,
            tasks: 0,
            last_stored: snapshot.last_run,
            by_planned_time: BTreeSet::new(),
            versions: FxHashMap::default(),
            events: BTreeMap::new(),
        };
        snapshot.self_starting.iter().for_each(|version| ledger.remember(version));
        snapshot.active_runs.iter().for_each(|run| ledger.adopt(run));
        ledger
    }

    pub fn remember(&mut self, version: &Version) {
        self.versions.entry((version.workflow, version.number)).or_insert(Arc::clone(&version.definition));
    }

    /// Takes a run of the store as it stands.
    pub fn adopt(&mut self, stored: &StoredRun) {
        self.remember(&stored.version);
        let now = self.played_until;
        let run = self.note_run(&stored.record, stored.record.started_at.min(now));
        for (task, record) in run.tasks.iter_mut().zip(&stored.tasks) {
            task.note(&record.progress, record.attempts.first().map_or(now, |first| first.started_at));
            if task.state.is_final() {
                (task.ready_at, task.started_at, task.ended_at) = (None, None, None);
            }
        }
    }

    pub fn commit(&mut self, changes: Changes, now: Time) {
        self.played_until = now;
        for record in &changes.runs {
            // The engine fails a run whose version cannot be read, and there is no more to say of it.
            if self.versions.contains_key(&(record.workflow, record.version)) {
                self.note_run(record, now);
            }
        }
        for change in &changes.tasks {
            if let Some(task) = self.task_mut(change.run, &change.task) {
                task.note(&change.progress, now);
            }
        }
        for record in &changes.runs {
            if let Trigger::Parent(parent) = &record.trigger
                && let Some(task) = self.task_mut(parent.run, &parent.task)
            {
                task.child = Some(record.id);
            }
        }
        self.events.extend(changes.events.into_iter().map(|(topic, event)| ((topic, event.sequence), event)));
    }

    fn task_mut(&mut self, run: RunId, task: &str) -> Option<&mut PlayedTask> {
        self.runs.get_mut(&run)?.task_mut(task)
    }

    fn note_run(&mut self, record: &RunRecord, now: Time) -> &mut PlayedRun {
        let workflow = &self.versions[&(record.workflow, record.version)];
        let [start_params, params, inherited_params] = <[Values; 3]>::default();
        let (trigger, reason, zone) = (record.trigger.clone(), record.reason.clone(), record.zone.clone());
        let bare = RunRecord {
            start_params,
            params,
            inherited_params,
            event: None,
            user: None,
            overrides: None,
            trigger,
            reason,
            zone,
            ..*record
        };
        let is_open =
            |run: &PlayedRun| usize::from(run.made_at < self.span.to && !run.record.state.is_final());
        self.open_runs -= self.runs.get(&record.id).map_or(0, is_open);
        let run = self.runs.entry(record.id).or_insert_with(|| {
            self.by_planned_time.insert((record.workflow, record.planned_at, record.id));
            PlayedRun {
                record: bare.clone(),
                workflow: Arc::clone(workflow),
                made_at: now,
                sender: record.event.as_ref().and_then(|event| Some((event.sent_by?, event.published_at))),
                tasks: Vec::new(),
            }
        });
        // A retry can move a run to another version.
        if run.tasks.is_empty() || run.record.version != record.version {
            let kept = |name: &Name| run.tasks.get(run.workflow.index_of(name)? as usize).cloned();
            run.tasks = workflow.tasks.keys().map(|name| kept(name).unwrap_or_default()).collect();
            run.workflow = Arc::clone(workflow);
            self.tasks += run.tasks.len();
        }
        run.record = bare;
        self.open_runs += is_open(run);
        run
    }

    pub fn exists_already(&self, run: RunId) -> bool {
        run <= self.last_stored
    }

    pub fn leaves_to_the_store(&self, run: RunId) -> bool {
        self.exists_already(run) && !self.runs.contains_key(&run)
    }

    pub fn events(&self, page: &PageOfEvents) -> impl Iterator<Item = &TopicEvent> {
        self.events.range((page.topic, page.from)..(page.topic, page.until)).map(|(_, event)| event)
    }

    pub fn history(&self, query: &HistoryQuery) -> Vec<PastRun> {
        let between = |from, to| {
            let found =
                self.by_planned_time.range((query.workflow, from, RunId(0))..(query.workflow, to, RunId(0)));
            let found = found.map(|(.., id)| &self.runs[id]);
            found.filter(|run| !matches!(run.record.mode, Mode::Dry | Mode::Test))
        };
        let looked_back = if query.looks_back { LOOKED_BACK } else { 0 };
        let earlier = between(Time::from_micros(i64::MIN), query.span.from).rev().take(looked_back);
        let past = |run: &PlayedRun| {
            let RunRecord { id, planned_at, state, mode, .. } = run.record;
            let task = query.task.as_ref().and_then(|name| run.workflow.index_of(name));
            let task = task.map(|task| &run.tasks[task as usize]).map(|task| (task.state, task.preset));
            let (reason, is_in_rerun) = (run.record.reason.clone(), run.record.membership().is_some());
            PastRun { id, planned_at, state, mode, reason, is_in_rerun, task }
        };
        earlier.chain(between(query.span.from, query.span.to)).map(past).collect()
    }
}
