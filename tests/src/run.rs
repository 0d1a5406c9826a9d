//! A run as the API shows it. These are not the product's types, so that a change to those cannot go unnoticed.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Run {
    pub id: i64,
    pub workspace: String,
    pub workflow: String,
    pub version: u32,
    pub state: String,
    pub reason: Option<String>,
    pub mode: String,
    pub trigger: String,
    pub parent: Option<i64>,
    pub timezone: String,
    pub planned_at: Timestamp,
    pub started_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    pub params: BTreeMap<String, String>,
    pub event: Option<Event>,
    #[serde(default)]
    pub tasks: Vec<Task>,
}

/// What started a run.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Event {
    pub source: Option<String>,
    pub partition: u32,
    pub sequence: i64,
    pub published_at: Timestamp,
    pub data: String,
    pub sent_by: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Task {
    pub name: String,
    pub state: String,
    pub reason: Option<String>,
    /// The runs that it has started as sub-workflows.
    #[serde(default)]
    pub runs: Vec<i64>,
    pub cause: Option<i64>,
    pub outputs: BTreeMap<String, String>,
    pub attempts: Vec<Attempt>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Attempt {
    pub number: u32,
    pub state: String,
    pub worker: String,
    pub exit_code: Option<i32>,
    pub started_at: Timestamp,
    pub ended_at: Option<Timestamp>,
}

impl Run {
    #[track_caller]
    pub fn task(&self, name: &str) -> &Task {
        self.tasks.iter().find(|task| task.name == name).expect(name)
    }

    #[track_caller]
    pub fn event(&self) -> &Event {
        self.event.as_ref().expect("an event started the run")
    }

    /// Such as `failed: extract succeeded, load failed`.
    pub fn outline(&self) -> String {
        let tasks: Vec<_> = self.tasks.iter().map(|task| format!("{} {}", task.name, task.state)).collect();
        format!("{}: {}", self.state, tasks.join(", "))
    }

    /// Takes in an update that holds only the tasks that changed.
    pub(crate) fn update(&mut self, mut update: Run) {
        let changed = std::mem::replace(&mut update.tasks, std::mem::take(&mut self.tasks));
        let mut changed: BTreeMap<_, _> = changed.into_iter().map(|task| (task.name.clone(), task)).collect();
        for task in &mut update.tasks {
            if let Some(new) = changed.remove(&task.name) {
                *task = new;
            }
        }
        *self = update;
    }
}

impl Task {
    pub fn attempt_states(&self) -> Vec<&str> {
        self.attempts.iter().map(|attempt| attempt.state.as_str()).collect()
    }

    /// Empty if there is none.
    pub fn reason(&self) -> &str {
        self.reason.as_deref().unwrap_or_default()
    }
}
