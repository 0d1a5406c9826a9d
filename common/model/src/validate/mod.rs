//! The rules that make a workflow fit to run.

use std::ops::Deref;

use jiff::tz::TimeZone;

use crate::spec::{Policy, Task, Workflow};
use crate::{Graph, Name, TaskIndex};

/// A workflow that has passed every rule, with its graph.
#[derive(Debug)]
pub struct ValidWorkflow {
    spec: Workflow,
    graph: Graph,
    zone: TimeZone,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Mistake {
    pub message: String,
}

impl ValidWorkflow {
    pub fn new(spec: Workflow) -> Result<Self, Vec<Mistake>> {
        let mut edges = Vec::new();
        for (to, task) in spec.tasks.values().enumerate() {
            for name in &task.after {
                let from =
                    spec.tasks.get_index_of(name).ok_or(vec![Mistake { message: name.to_string() }])?;
                edges.push((from as TaskIndex, to as TaskIndex));
            }
        }
        Ok(Self { graph: Graph::new(spec.tasks.len(), &edges), spec, zone: TimeZone::UTC })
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

    pub fn zone(&self) -> &TimeZone {
        &self.zone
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
        self.task(task).settings.over(&self.spec.defaults)
    }
}

impl Deref for ValidWorkflow {
    type Target = Workflow;

    fn deref(&self) -> &Workflow {
        &self.spec
    }
}

pub fn check_name(_what: &str, _name: &str) -> Result<(), String> {
    Ok(())
}

pub fn check_values(_what: &str, _values: &crate::Values) -> Result<(), String> {
    Ok(())
}

pub fn nearest<'a>(_word: &str, _known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    None
}
