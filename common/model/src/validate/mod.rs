//! The rules that make a workflow fit to run. They run on every save and load, so each is linear.

mod cycles;
mod edges;
mod mistake;
mod names;
mod params;
mod texts;
mod wording;

use std::fmt::Display;
use std::ops::Deref;

use jiff::tz::TimeZone;

use crate::spec::{Policy, Task, TaskSettings, Workflow};
use crate::{Graph, Name, TaskIndex, limits};
pub use cycles::find as find_cycles;
use mistake::Place;
pub use mistake::{Mistake, Step};
pub use names::check_name;
pub use params::check_values;
pub use wording::nearest;
pub(crate) use wording::{did_you_mean, listed, quoted, size};

/// A workflow that has passed every rule, with its graph.
#[derive(Debug)]
pub struct ValidWorkflow {
    spec: Workflow,
    graph: Graph,
    zone: TimeZone,
}

impl ValidWorkflow {
    /// Finds every mistake at once. Repeats in `after` are dropped, and the zone gets its proper spelling.
    pub fn new(mut spec: Workflow) -> Result<Self, Vec<Mistake>> {
        let mut mistakes = Vec::new();
        let top = Place::Top;
        mistakes.extend(top.key("name").check(check_name("workflow", &spec.name)));
        if let Some(workspace) = &spec.workspace {
            mistakes.extend(top.key("workspace").check(check_name("workspace", workspace)));
        }
        let zone = spec.timezone.as_deref().map_or(Ok(TimeZone::UTC), find_zone).unwrap_or_else(|message| {
            mistakes.push(top.key("timezone").mistake(message));
            TimeZone::UTC
        });
        let templates =
            spec.params.iter().map(|(name, param)| (name.clone(), param.template().to_owned())).collect();
        params::check_workflow(&templates, &top.key("params"), &mut mistakes);
        check_settings(&spec.defaults, &top.key("defaults"), &mut mistakes);

        let tasks = top.key("tasks");
        if let Some(mistake) = tasks.check(check_size(&spec)) {
            mistakes.push(mistake);
            return Err(mistakes);
        }
        for (name, task) in &spec.tasks {
            check_task(name, task, &tasks.key(name), &mut mistakes);
        }
        let edges = edges::resolve(&spec.tasks, &tasks, &mut mistakes);
        texts::check(&spec, &mut mistakes);
        if !mistakes.is_empty() {
            return Err(mistakes);
        }

        edges::drop_repeats(&mut spec.tasks, &edges);
        if let (Some(written), Some(proper)) = (&mut spec.timezone, zone.iana_name()) {
            proper.clone_into(written);
        }
        Ok(Self { graph: Graph::new(spec.tasks.len(), &edges), spec, zone })
    }

    pub fn into_spec(self) -> Workflow {
        self.spec
    }

    pub fn without_workspace(mut self) -> Self {
        self.spec.workspace = None;
        self
    }

    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// `None` leaves it to the workspace.
    pub fn zone(&self) -> Option<&TimeZone> {
        self.spec.timezone.as_ref().map(|_| &self.zone)
    }

    pub fn indexes(&self) -> std::ops::Range<TaskIndex> {
        0..self.spec.tasks.len() as TaskIndex
    }

    pub fn index_of(&self, task: &str) -> Option<TaskIndex> {
        self.spec.tasks.get_index_of(task).map(|index| index as TaskIndex)
    }

    pub fn task(&self, task: TaskIndex) -> &Task {
        &self.spec.tasks[task as usize]
    }

    pub fn task_name(&self, task: TaskIndex) -> &Name {
        self.spec.tasks.get_index(task as usize).expect("an index of this workflow").0
    }

    pub fn policy(&self, task: TaskIndex) -> Policy<'_> {
        self.task(task).policy(&self.spec.defaults)
    }
}

impl Deref for ValidWorkflow {
    type Target = Workflow;

    fn deref(&self) -> &Workflow {
        &self.spec
    }
}

fn check_size(spec: &Workflow) -> Result<(), String> {
    let tasks = spec.tasks.len();
    let edges: usize = spec.tasks.values().map(|task| task.after.len()).sum();
    if tasks == 0 {
        Err("a workflow needs at least one task".into())
    } else if tasks > limits::TASKS {
        Err(format!("the workflow has {tasks} tasks; the limit is {}", limits::TASKS))
    } else if edges > limits::EDGES {
        Err(format!("the workflow has {edges} `after` entries; the limit is {}", limits::EDGES))
    } else {
        Ok(())
    }
}

fn check_task(name: &str, task: &Task, place: &Place, mistakes: &mut Vec<Mistake>) {
    mistakes.extend(place.check(check_name("task", name)));
    params::check_task(&task.params, &place.key("params"), mistakes);
    for variable in task.env.keys() {
        mistakes.extend(place.key("env").key(variable).check(names::check_variable(variable)));
    }
    check_settings(&task.settings, place, mistakes);
}

fn check_settings(settings: &TaskSettings, place: &Place, mistakes: &mut Vec<Mistake>) {
    let mut out_of_range = |key, least: &dyn Display, most: &dyn Display| {
        mistakes.push(place.key(key).mistake(format!("`{key}` must be from {least} to {most}")));
    };
    if settings.retries > Some(limits::RETRIES) {
        out_of_range("retries", &0, &limits::RETRIES);
    }
    if settings.retry_backoff.is_some_and(|factor| !(1.0..=limits::BACKOFF.into()).contains(&factor)) {
        out_of_range("retry_backoff", &1, &limits::BACKOFF);
    }
    for (key, duration) in [("retry_delay", settings.retry_delay), ("timeout", settings.timeout)] {
        if duration > Some(limits::DURATION) {
            out_of_range(key, &"0s", &limits::DURATION);
        }
    }
    if let Some(group) = &settings.worker_group {
        mistakes.extend(place.key("worker_group").check(check_name("worker group", group)));
    }
}

pub fn find_zone(name: &str) -> Result<TimeZone, String> {
    TimeZone::get(name).ok().filter(|zone| !zone.is_unknown()).ok_or_else(|| {
        let known: Vec<String> = jiff::tz::db().available().map(|zone| zone.to_string()).collect();
        let known = || known.iter().map(String::as_str);
        let is_city =
            |zone: &&str| zone.rsplit_once('/').is_some_and(|(_, city)| city.eq_ignore_ascii_case(name));
        // One letter away from an abbreviation such as `CST` is another part of the world.
        let likely =
            known().find(is_city).or_else(|| nearest(name, known().filter(|zone| zone.contains('/'))));
        let fix = likely.map_or_else(|| "; use an IANA name such as `Asia/Shanghai`".into(), did_you_mean);
        format!("no time zone is named {}{fix}", quoted(name))
    })
}
