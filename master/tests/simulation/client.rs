//! An API server and its users, who edit workflows and start, watch and control runs.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use iruka_engine::{Caller, ConnectionId, Input};
use iruka_model::command::{
    Answer, Apply, Command, CommandId, Control, Decision, Definition, Refusal, Reply, Request, Retry, Start,
};
use iruka_model::run::{Reason, RunState, RunView};
use iruka_model::schedule::CalendarDays;
use iruka_model::{RunId, Time, Values};
use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use crate::disk::Disk;
use crate::promises;
use crate::scenario::{self, CALENDAR, POOL, POOL_SLOTS, SCHEDULED, TAG, WORKFLOWS};

#[derive(Default)]
pub struct Client {
    pub connection: Option<ConnectionId>,
    /// The runs that were acknowledged, by tag.
    pub started: BTreeMap<String, RunId>,
    /// The runs that an operator has had a hand in.
    pub controlled: BTreeSet<RunId>,
    /// Those in which an operator has overridden what the graph says.
    pub overruled: BTreeSet<RunId>,
    /// What is yet to be asked, last first.
    script: Vec<(Time, Request)>,
    calls: BTreeMap<u64, Request>,
    last_call: u64,
    /// Each watched run, put together from its updates.
    views: BTreeMap<u64, RunView>,
}

impl Client {
    pub fn new(seed: u64, rng: &mut StdRng, now: Time) -> Self {
        let workspace = || "default".into();
        let save = |rng: &mut StdRng, count: usize| {
            let definition = |index| Definition::new(workspace(), scenario::workflow(seed, rng, index));
            let definitions = (0..count).map(definition).collect();
            Command::Apply(Apply { definitions, prune: None, dry_run: false })
        };
        let start = |rng: &mut StdRng, tag: usize| {
            Command::Start(Start {
                workspace: workspace(),
                workflow: (*WORKFLOWS[..2].choose(rng).unwrap()).into(),
                params: Values::from([(TAG.to_owned(), tag.to_string())]),
                dry_run: rng.random_bool(0.05),
                test: rng.random_bool(0.05),
                from: Vec::from_iter(rng.random_bool(0.1).then(|| "t0".into())),
                ..Start::default()
            })
        };
        let mut script = Vec::new();
        let mut at = now;
        for step in 0..rng.random_range(5..19) {
            let run = RunId(rng.random_range(1..6));
            let task = format!("t{}", rng.random_range(0..3)).into();
            let command = match (step, rng.random_range(0..17)) {
                (0, _) => {
                    Command::SetPool { workspace: workspace(), pool: POOL.into(), slots: Some(POOL_SLOTS) }
                }
                (1, _) => {
                    let holidays =
                        Vec::from_iter(scenario::is_holiday(seed).then(|| "2027-01-15".to_owned()));
                    let days = CalendarDays { holidays, ..CalendarDays::default() }.try_into().unwrap();
                    Command::SetCalendar {
                        workspace: workspace(),
                        calendar: CALENDAR.into(),
                        days: Some(days),
                    }
                }
                (2, _) => save(rng, WORKFLOWS.len()),
                (4.., 3) => {
                    let definition = Definition::new(workspace(), scenario::rerun(rng, at));
                    Command::Rerun { definition, yields: rng.random_bool(0.7) }
                }
                (3, _) | (_, 0..4) => start(rng, step),
                (_, 4) => save(rng, 1),
                (_, 5) => Command::Drain {
                    worker: "w0".into(),
                    drained: rng.random_bool(0.7),
                    is_registered: false,
                },
                (_, 6) => Command::SwitchSchedule {
                    workspace: workspace(),
                    workflow: Some(SCHEDULED.into()),
                    enabled: rng.random_bool(0.6),
                },
                (_, 7) => {
                    let decision = *[Decision::Succeed, Decision::Skip].choose(rng).unwrap();
                    Command::Decide { run, task, decision, comment: String::new() }
                }
                (_, 12) => Command::Mark {
                    workspace: workspace(),
                    workflow: WORKFLOWS[1].into(),
                    days: "2027-01-15".into(),
                },
                (_, 8 | 9) => Command::Retry(run, Retry::default()),
                (_, 10 | 11) => {
                    let from = Vec::from_iter(rng.random_bool(0.3).then_some(task));
                    let (all, latest) = (rng.random_bool(0.3), rng.random_bool(0.6));
                    Command::Retry(run, Retry { all, from, latest, ..Retry::default() })
                }
                _ => Command::Control(
                    run,
                    *[Control::Pause, Control::Resume, Control::Stop].choose(rng).unwrap(),
                ),
            };
            // A user's own key may be sent twice at once; an API server's only after a reconnect.
            let is_users = matches!(command, Command::Start(_)) && rng.random_bool(0.3);
            let id = CommandId {
                user: "ann".into(),
                key: format!("c{step}").into(),
                digest: is_users.then(String::new),
                maybe_seen: is_users,
            };
            script
                .extend(std::iter::repeat_n((at, Request::Command(id, command)), 1 + usize::from(is_users)));
            at = at
                + Duration::from_millis(*[0, 0, 300, 2000, 9000].choose(rng).unwrap() * u64::from(step > 1));
        }
        script.reverse();
        Self { script, ..Self::default() }
    }

    /// The users wait for the pool, the calendar and the first save, and for nothing after it.
    pub fn next_step_at(&self) -> Option<Time> {
        let is_saving = self.last_call <= 3 && !self.calls.is_empty();
        self.script.last().filter(|_| !is_saving).map(|&(at, _)| at)
    }

    pub fn step(&mut self) -> Option<Input> {
        let (_, request) = self.script.pop().unwrap();
        self.ask(request)
    }

    /// Deals with a run or a worker that would otherwise stay paused, drained or unapproved for ever.
    pub fn release_held_up(&mut self, disk: &Disk, rng: &mut StdRng, now: Time) -> bool {
        let control = if rng.random_bool(0.8) { Control::Resume } else { Control::Stop };
        let paused = disk.runs.values().find(|run| run.record.state == RunState::Paused);
        let resume_worker = disk.drained.first().map(|worker| Command::Drain {
            worker: worker.clone(),
            drained: false,
            is_registered: false,
        });
        let decision = if rng.random_bool(0.8) { Decision::Approve } else { Decision::Reject };
        let decide = disk.runs.values().find_map(|run| {
            let asking = run
                .tasks
                .iter()
                .position(|task| matches!(task.progress.reason, Some(Reason::Approval(_))))?;
            let task = run.version.definition.task_name(asking as u32).clone();
            Some(Command::Decide { run: run.record.id, task, decision, comment: String::new() })
        });
        let control = paused.map(|run| Command::Control(run.record.id, control));
        let Some(command) = resume_worker.or(decide).or(control) else {
            return false;
        };
        let id = CommandId {
            user: "ann".into(),
            key: format!("r{}", self.last_call).into(),
            digest: None,
            maybe_seen: false,
        };
        self.script.push((now, Request::Command(id, command)));
        true
    }

    fn ask(&mut self, request: Request) -> Option<Input> {
        if let Request::Command(_, command) = &request
            && let Command::Control(run, _) | Command::Retry(run, _) | Command::Decide { run, .. } = command
        {
            self.controlled.insert(*run);
            let overrules = match command {
                Command::Retry(_, retry) => retry.all || retry.latest || !retry.from.is_empty(),
                _ => matches!(command, Command::Decide { decision: Decision::Succeed | Decision::Skip, .. }),
            };
            self.overruled.extend(overrules.then_some(*run));
        }
        self.last_call += 1;
        self.calls.insert(self.last_call, request.clone());
        Some(Input::Request(Caller { connection: self.connection?, call: self.last_call }, request))
    }

    pub fn connect(&mut self, connection: ConnectionId) -> Vec<Input> {
        self.connection = Some(connection);
        self.views.clear();
        let again = self.calls.iter_mut().map(|(&call, request)| {
            if let Request::Command(id, _) = request {
                id.maybe_seen = true;
            }
            Input::Request(Caller { connection, call }, request.clone())
        });
        again.collect()
    }

    pub fn hear(&mut self, call: u64, reply: Reply, disk: &Disk) -> Option<Input> {
        let request = self.calls.remove(&call).expect("an answer to a call that is over");
        match (&request, reply) {
            (Request::Command(_, Command::Start(start)), reply) => {
                let run = match reply.unwrap() {
                    Answer::Run(run) => run.id,
                    Answer::StoredRun(run) => run,
                    other => panic!("{other:?}"),
                };
                assert_eq!(disk.runs[&run].record.start_params, start.params, "acknowledged, but not stored");
                let earlier = self.started.insert(start.params[TAG].clone(), run);
                assert!(earlier.is_none_or(|earlier| earlier == run), "one command made two runs");
                return self.ask(if call.is_multiple_of(2) {
                    Request::Watch(run)
                } else {
                    Request::Wait(run)
                });
            }
            (
                Request::Command(
                    _,
                    Command::Control(..)
                    | Command::Retry(..)
                    | Command::Decide { .. }
                    | Command::Drain { .. },
                ),
                Err(Refusal::Conflict(_) | Refusal::NotFound(_)),
            ) => {}
            (Request::Watch(_) | Request::Wait(_), Ok(Answer::Run(update))) => {
                let view = self.merge(call, *update);
                if !view.state.is_final() {
                    assert!(matches!(request, Request::Watch(_)), "a wait was answered early");
                    self.calls.insert(call, request);
                } else if !self.controlled.contains(&view.id) {
                    promises::view_matches_store(&view, disk);
                }
            }
            (_, reply) => _ = reply.unwrap(),
        }
        None
    }

    fn merge(&mut self, call: u64, mut update: RunView) -> RunView {
        if let Some(earlier) = self.views.remove(&call).filter(|earlier| earlier.version == update.version) {
            for changed in std::mem::replace(&mut update.tasks, earlier.tasks) {
                let task = update.tasks.iter_mut().find(|task| task.name == changed.name).unwrap();
                *task = changed;
            }
        }
        self.views.insert(call, update.clone());
        update
    }

    pub fn is_answered(&self) -> bool {
        self.calls.is_empty()
    }
}
