//! An API server and its users, who edit workflows and start, watch and control runs.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use iruka_engine::{Caller, ConnectionId, Input};
use iruka_model::command::{
    Answer, Apply, Command, CommandId, Control, Definition, Refusal, Reply, Request, Start,
};
use iruka_model::run::{RunState, RunView};
use iruka_model::{RunId, Time, Values};
use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use crate::disk::Disk;
use crate::promises;
use crate::scenario::{self, TAG};

const WORKFLOWS: [&str; 2] = ["a", "b"];

#[derive(Default)]
pub struct Client {
    pub connection: Option<ConnectionId>,
    /// The runs that were acknowledged, by tag.
    pub started: BTreeMap<String, RunId>,
    /// The runs that an operator has had a hand in.
    pub controlled: BTreeSet<RunId>,
    /// What is yet to be asked, last first.
    script: Vec<(Time, Request)>,
    calls: BTreeMap<u64, Request>,
    last_call: u64,
    /// Each watched run, put together from its updates.
    views: BTreeMap<u64, RunView>,
}

impl Client {
    pub fn new(rng: &mut StdRng, now: Time) -> Self {
        let save = |rng: &mut StdRng, names: &[&str]| {
            let definition = |name: &&str| Definition::new("default".into(), scenario::workflow(rng, name));
            Command::Apply(Apply {
                definitions: names.iter().map(definition).collect(),
                prune: None,
                dry_run: false,
            })
        };
        let start = |rng: &mut StdRng, tag: usize| {
            let params = Values::from([(TAG.to_owned(), tag.to_string())]);
            let workflow = (*WORKFLOWS.choose(rng).unwrap()).into();
            Command::Start(Start { workspace: "default".into(), workflow, params, at: None })
        };
        let controls = [Control::Pause, Control::Resume, Control::Stop, Control::Retry, Control::Retry];
        let mut script = Vec::new();
        let mut at = now;
        for step in 0..rng.random_range(3..14) {
            let command = match (step, rng.random_range(0..10)) {
                (0, _) => save(rng, &WORKFLOWS),
                (1, _) | (_, 0..4) => start(rng, step),
                (_, 4) => save(rng, &WORKFLOWS[..1]),
                (_, 5) => Command::Drain {
                    worker: "w0".into(),
                    drained: rng.random_bool(0.7),
                    is_registered: false,
                },
                _ => Command::Control(RunId(rng.random_range(1..4)), *controls.choose(rng).unwrap()),
            };
            // A user's own key may be sent twice at once; an API server's only after a reconnect.
            let is_users = matches!(command, Command::Start(_)) && rng.random_bool(0.3);
            let id = CommandId {
                key: format!("c{step}").into(),
                digest: is_users.then(String::new),
                maybe_seen: is_users,
            };
            script
                .extend(std::iter::repeat_n((at, Request::Command(id, command)), 1 + usize::from(is_users)));
            at = at + Duration::from_millis(*[0, 0, 300, 2000, 9000].choose(rng).unwrap());
        }
        script.reverse();
        Self { script, ..Self::default() }
    }

    /// The users wait for the first save, and for nothing after it.
    pub fn next_step_at(&self) -> Option<Time> {
        let is_saving = self.last_call == 1 && !self.calls.is_empty();
        self.script.last().filter(|_| !is_saving).map(|&(at, _)| at)
    }

    pub fn step(&mut self) -> Option<Input> {
        let (_, request) = self.script.pop().unwrap();
        self.ask(request)
    }

    /// Deals with a run or a worker that would otherwise stay paused or drained for ever.
    pub fn release_held_up(&mut self, disk: &Disk, rng: &mut StdRng, now: Time) -> bool {
        let control = if rng.random_bool(0.8) { Control::Resume } else { Control::Stop };
        let paused = disk.runs.values().find(|run| run.record.state == RunState::Paused);
        let resume_worker = disk.drained.first().map(|worker| Command::Drain {
            worker: worker.clone(),
            drained: false,
            is_registered: false,
        });
        let Some(command) = paused.map(|run| Command::Control(run.record.id, control)).or(resume_worker)
        else {
            return false;
        };
        let id = CommandId { key: format!("r{}", self.last_call).into(), digest: None, maybe_seen: false };
        self.script.push((now, Request::Command(id, command)));
        true
    }

    fn ask(&mut self, request: Request) -> Option<Input> {
        if let Request::Command(_, Command::Control(run, _)) = request {
            self.controlled.insert(run);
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
                Request::Command(_, Command::Control(..) | Command::Drain { .. }),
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
        if let Some(earlier) = self.views.remove(&call) {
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
