use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use iruka_model::access::Role;
use iruka_model::command::{Definition, Refusal};
use iruka_model::event::TopicRecord;
use iruka_model::file::{self, Source};
use iruka_model::reference::references;
use iruka_model::rerun::{Inventory, PastTime, Plan, Step};
use iruka_model::spec::TaskKind;
use iruka_model::workspace::{ScheduleState, Version, WorkflowHead, Workspace};
use iruka_model::{Name, Time, TopicId, WorkflowId, WorkspaceId, zone};
use iruka_planner::{Ask, Atlas, Records};
use serde_json::Value;

pub const HOME: &str = "default";
/// With the caller's role in each.
const WORKSPACES: [(&str, Option<Role>); 4] = [
    (HOME, Some(Role::Operator)),
    ("ours", Some(Role::Operator)),
    ("seen", Some(Role::Viewer)),
    ("hidden", None),
];
/// Of the home workspace.
const TOPICS: [&str; 2] = ["loaded", "checked"];
const NOW: &str = "2026-03-10 12:00";

pub fn time(text: &str) -> Time {
    Time::parse_in(text, &zone("UTC")).unwrap()
}

/// A workflow that ticks daily at this hour, with these tasks.
pub fn daily(name: &str, hour: u8, tasks: &str) -> String {
    format!("{{name: {name}, schedule: {{cron: '0 {hour} * * *'}}, tasks: {{work: {{}}, {tasks}}}}}")
}

pub fn waits(upstream: &str, period: &str) -> String {
    format!(
        "{}_{period}: {{depends: {{workflow: {upstream}, period: {period}}}}}",
        upstream.replace('/', "_")
    )
}

pub struct World {
    pub versions: Vec<Version>,
    homes: Vec<Name>,
    past: BTreeMap<WorkflowId, Vec<PastTime>>,
    durations: BTreeMap<WorkflowId, Vec<Duration>>,
}

impl World {
    pub fn of<T: AsRef<str>>(workflows: impl IntoIterator<Item = T>) -> Self {
        let mut world =
            Self { versions: Vec::new(), homes: Vec::new(), past: [].into(), durations: [].into() };
        for (text, id) in workflows.into_iter().zip(0..) {
            let source = Source { path: "test.yaml", bytes: text.as_ref().as_bytes() };
            let document = file::read(&[source], None).unwrap().remove(0);
            world.homes.push(document.workspace);
            world.versions.push(Version {
                workflow: WorkflowId(id),
                number: 1,
                definition: Arc::new(document.workflow),
            });
        }
        world
    }

    fn id(&self, name: &str) -> WorkflowId {
        self.versions.iter().find(|version| *version.definition.name == *name).unwrap().workflow
    }

    pub fn with_past(mut self, name: &str, times: &[&str]) -> Self {
        self.past.insert(
            self.id(name),
            times.iter().map(|at| PastTime { at: time(at), was_called: false }).collect(),
        );
        self
    }

    pub fn taking(mut self, name: &str, seconds: &[u64]) -> Self {
        self.durations.insert(self.id(name), seconds.iter().copied().map(Duration::from_secs).collect());
        self
    }

    pub fn atlas(&self) -> Atlas {
        let place = |name: &str| WORKSPACES.iter().position(|(known, _)| *known == name).unwrap();
        let workspace = |(name, _): (&str, _)| Workspace {
            id: WorkspaceId(place(name) as i64),
            name: name.into(),
            code: place(name) as i64,
            created_at: Time::default(),
            timezone: "UTC".into(),
            join: Default::default(),
            variables: [("lag".to_owned(), "3".to_owned())].into(),
            worker_groups: Vec::new(),
            run_as: Vec::new(),
            deleted: false,
        };
        let topic = |(name, id): (&str, i64)| TopicRecord {
            id: TopicId(id),
            workspace: WorkspaceId(0),
            name: name.into(),
            deleted: false,
            retention: Default::default(),
            share: BTreeSet::new(),
            share_read_only: BTreeSet::new(),
            swept: 0,
            first: 0,
            next: 0,
        };
        let mut inventory = Inventory {
            workspaces: WORKSPACES.map(workspace).into(),
            topics: TOPICS.into_iter().zip(0..).map(topic).collect(),
            ..Inventory::default()
        };
        let state = ScheduleState { enabled: true, since: time(NOW), done_until: time(NOW), next: None };
        for (Version { workflow, definition, .. }, home) in self.versions.iter().zip(&self.homes) {
            inventory.references.insert(*workflow, references(definition, home));
            inventory.heads.push(WorkflowHead {
                id: *workflow,
                workspace: WorkspaceId(place(home) as i64),
                name: definition.name.clone(),
                code: workflow.0,
                version: 1,
                digest: String::new(),
                deleted: false,
                schedule: definition.schedule.as_ref().map(|_| state),
            });
        }
        Atlas::new(inventory, |name| WORKSPACES[place(name)].1)
    }

    /// Hands over only what the planner asks for, as the store would.
    fn plan(&self, ask: impl FnOnce(&Atlas) -> Result<Ask, Refusal>) -> Result<Planned, Refusal> {
        let atlas = self.atlas();
        let ask = ask(&atlas)?;
        let versions: Vec<_> =
            ask.versions(&atlas).iter().map(|(id, _)| self.versions[id.0 as usize].clone()).collect();
        let (with_past, _) = ask.history(&atlas, &versions);
        let past = with_past.into_iter().filter_map(|id| Some((id, self.past.get(&id)?.clone()))).collect();
        let records = Records { versions, past, durations: self.durations.clone(), ..Records::default() };
        let (plan, definition) = iruka_planner::plan(&atlas, &ask, records, time(NOW))?;
        Ok(Planned { plan, definition: definition.unwrap() })
    }

    pub fn try_rerun(&self, request: Value) -> Result<Planned, Refusal> {
        self.plan(|atlas| Ask::rerun(atlas, HOME, &serde_json::from_value(request).unwrap()))
    }

    pub fn rerun(&self, request: Value) -> Planned {
        self.try_rerun(request).unwrap()
    }

    pub fn refusal(&self, request: Value) -> String {
        self.try_rerun(request).err().expect("a refusal").to_string()
    }

    pub fn backfill(&self, request: Value) -> Result<Planned, Refusal> {
        self.plan(|atlas| Ask::backfill(atlas, HOME, &serde_json::from_value(request).unwrap()))
    }
}

pub struct Planned {
    pub plan: Plan,
    pub definition: Definition,
}

impl Planned {
    pub fn step(&self, task: &str) -> &Step {
        match &self.definition.workflow.tasks[task].kind {
            Some(TaskKind::Step(step)) => step,
            other => panic!("`{task}` is {other:?}"),
        }
    }

    /// The steps that a task waits for, through barriers too.
    pub fn awaited(&self, task: &str) -> BTreeSet<&str> {
        let tasks = &self.definition.workflow.tasks;
        let earlier = tasks[task].after.iter().map(|edge| &**edge.task());
        earlier
            .flat_map(|name| if tasks[name].kind.is_some() { [name].into() } else { self.awaited(name) })
            .collect()
    }

    /// `task < awaited awaited`, without the year.
    pub fn order(&self) -> Vec<String> {
        let line = |task: &str| {
            let awaited = Vec::from_iter(self.awaited(task)).join(" ");
            format!("{task} < {awaited}").trim_end_matches([' ', '<']).replace("2026-", "")
        };
        self.plan.runs.iter().map(|run| line(&run.task)).collect()
    }

    /// `workflow planned-time value`, in UTC.
    pub fn times(&self) -> Vec<String> {
        let line = |run: &iruka_model::rerun::PlannedRun| {
            let (at, value) = (run.planned_at.to_string(), run.value.as_deref().unwrap_or("-"));
            format!("{} {} {value}", run.workflow, &at[5..16])
        };
        self.plan.runs.iter().map(line).collect()
    }

    pub fn left_out(&self) -> Vec<String> {
        self.plan.left_out.iter().map(|left| format!("{}: {}", left.workflow, left.reason)).collect()
    }
}
