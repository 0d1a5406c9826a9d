use std::collections::BTreeMap;
use std::time::Duration;

use iruka_engine::{Caller, ConnectionId, Effect, Engine, Input, Settings};
use iruka_model::attempt::{Assignment, Ending, Hello, Order, Report};
use iruka_model::changes::Snapshot;
use iruka_model::command::{Answer, Apply, Command, CommandId, Control, Definition, Reply, Request, Start};
use iruka_model::file::{self, Source};
use iruka_model::run::{RunView, StoredRun, TaskRecord, TaskView};
use iruka_model::workspace::Version;
use iruka_model::{AttemptId, Epoch, RunId, Time, Values, WorkerId};

const API: ConnectionId = ConnectionId(0);

pub struct Driver {
    engine: Engine,
    pub now: Time,
    calls: u64,
    versions: Vec<Version>,
    runs: BTreeMap<RunId, StoredRun>,
    /// What workers have been given and have not reported, oldest first.
    pub launched: Vec<(ConnectionId, Assignment)>,
    pub cancelled: Vec<AttemptId>,
    pub dismissed: Vec<ConnectionId>,
    pub bars: Vec<iruka_engine::Bar>,
}

pub fn values(pairs: &[(&str, &str)]) -> Values {
    pairs.iter().map(|&(name, value)| (name.into(), value.into())).collect()
}

pub fn definitions(text: &str) -> Vec<Definition> {
    let documents = file::read(&[Source { path: "test", bytes: text.as_bytes() }], None).unwrap();
    documents.into_iter().map(|document| Definition::new(document.workspace, document.workflow)).collect()
}

pub fn hello(worker: u64, groups: &[&str], slots: u32) -> Hello {
    Hello {
        worker: WorkerId(worker as i64),
        incarnation: 1,
        name: format!("w{worker}").into(),
        groups: groups.iter().map(|&group| group.into()).collect(),
        slots,
        availability: Default::default(),
        inventory: Vec::new(),
    }
}

impl Driver {
    pub fn new() -> Self {
        let (settings, now) =
            (Settings { lost_after: iruka_model::Duration::from_secs(60) }, Time::default());
        Self {
            engine: Engine::new(settings, Epoch(1), now, Snapshot::default()),
            now,
            calls: 0,
            versions: Vec::new(),
            runs: BTreeMap::new(),
            launched: Vec::new(),
            cancelled: Vec::new(),
            dismissed: Vec::new(),
            bars: Vec::new(),
        }
    }

    /// One roomy worker, and run 1 of a workflow with these tasks.
    pub fn running(tasks: &str) -> Self {
        let mut driver = Self::new();
        driver.join(1, &["default"], 1_000_000);
        driver.start(&format!("name: w\ntasks: {tasks}"), &[]);
        driver
    }

    pub fn join(&mut self, worker: u64, groups: &[&str], slots: u32) {
        self.send(Input::Hello(ConnectionId(worker), hello(worker, groups, slots)));
    }

    pub fn start(&mut self, text: &str, params: &[(&str, &str)]) -> RunView {
        match self.try_start(text, params).unwrap() {
            Answer::Run(run) => *run,
            other => panic!("{other:?}"),
        }
    }

    pub fn try_start(&mut self, text: &str, params: &[(&str, &str)]) -> Reply {
        let definitions = definitions(text);
        let workflow = definitions[0].workflow.name.clone();
        self.command(Command::Apply(Apply { definitions, prune: None, dry_run: false })).unwrap();
        self.command(Command::Start(Start {
            workspace: "default".into(),
            workflow,
            params: values(params),
            at: None,
        }))
    }

    pub fn control(&mut self, control: Control) -> Reply {
        self.command(Command::Control(RunId(1), control))
    }

    pub fn command(&mut self, command: Command) -> Reply {
        let id = CommandId { key: self.calls.to_string().into(), digest: None, maybe_seen: false };
        self.ask(Request::Command(id, command))
    }

    pub fn ask(&mut self, request: Request) -> Reply {
        self.calls += 1;
        let caller = Caller { connection: API, call: self.calls };
        let reply = self.send(Input::Request(caller, request));
        self.send(Input::CallDropped(caller));
        reply.expect("an answer")
    }

    pub fn finish(&mut self, task: &str, ending: Ending, outputs: &[(&str, &str)]) {
        let index =
            self.launched.iter().position(|(_, launched)| *launched.task == *task).expect("a running task");
        let (connection, assignment) = self.launched.remove(index);
        let report = Report {
            id: assignment.id,
            ending,
            exit_code: Some(if ending == Ending::Succeeded { 0 } else { 3 }),
            message: None,
            outputs: values(outputs),
            log_bytes: 0,
            ended_ago: Duration::ZERO,
        };
        self.send(Input::Report(connection, report));
    }

    pub fn succeed(&mut self, task: &str) {
        self.finish(task, Ending::Succeeded, &[]);
    }

    pub fn fail(&mut self, task: &str) {
        self.finish(task, Ending::Failed, &[]);
    }

    /// Jumps to the engine's next deadline, and says how many seconds that was.
    pub fn wait(&mut self) -> u64 {
        let before = std::mem::replace(&mut self.now, self.engine.next_deadline().expect("a timer"));
        self.commit();
        self.now.since(before).as_secs()
    }

    pub fn is_idle(&self) -> bool {
        self.engine.next_deadline().is_none()
    }

    pub fn send(&mut self, input: Input) -> Option<Reply> {
        self.engine.handle(self.now, input);
        self.commit()
    }

    fn commit(&mut self) -> Option<Reply> {
        let batch = self.engine.seal(self.now);
        self.versions.extend(batch.changes.versions.into_iter().map(|(version, _)| version));
        for record in batch.changes.runs {
            let is_its =
                |version: &&Version| (version.workflow, version.number) == (record.workflow, record.version);
            let version = self.versions.iter().find(is_its).unwrap().clone();
            let tasks = vec![TaskRecord::default(); version.definition.tasks.len()];
            let run =
                self.runs.entry(record.id).or_insert(StoredRun { record: record.clone(), version, tasks });
            run.record = record;
        }
        for change in batch.changes.tasks {
            self.record(change.run, &change.task).progress = change.progress;
        }
        for change in batch.changes.attempts {
            let attempts = &mut self.record(change.run, &change.task).attempts;
            attempts.truncate(change.number as usize - 1);
            attempts.push(change.record);
        }
        let mut answer = None;
        for effect in batch.effects {
            match effect {
                Effect::Reply(_, reply) => answer = Some(reply),
                Effect::Order(connection, Order::Launch(assignment)) => {
                    self.launched.push((connection, *assignment))
                }
                Effect::Order(_, Order::Cancel(id)) => self.cancelled.push(id),
                Effect::Bar(bar) => self.bars.push(bar),
                Effect::Dismiss(connection, _) => self.dismissed.push(connection),
                Effect::Load(load @ iruka_engine::Load::Run(id)) => {
                    answer =
                        self.send(Input::Loaded(load, iruka_engine::Loaded::Run(self.runs[&id].clone())));
                }
                _ => {}
            }
        }
        answer
    }

    fn record(&mut self, run: RunId, task: &str) -> &mut TaskRecord {
        let run = self.runs.get_mut(&run).unwrap();
        &mut run.tasks[run.version.definition.index_of(task).unwrap() as usize]
    }

    /// A task of run 1, as committed.
    pub fn task(&mut self, name: &str) -> TaskView {
        TaskView::new(name.into(), self.record(RunId(1), name), &())
    }

    /// The state of run 1 and of each of its tasks, as committed.
    pub fn states(&self) -> String {
        let run = &self.runs[&RunId(1)];
        let tasks = run.version.definition.tasks.keys().zip(&run.tasks);
        let tasks: Vec<_> = tasks.map(|(name, task)| format!("{name} {}", task.progress.state)).collect();
        format!("{}: {}", run.record.state, tasks.join(", "))
    }

    pub fn launched_names(&self) -> Vec<&str> {
        self.launched.iter().map(|(_, assignment)| &*assignment.task).collect()
    }
}
