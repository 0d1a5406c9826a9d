use std::collections::HashSet;

use indexmap::IndexMap;

use super::{Mistake, Place, cycles, did_you_mean, nearest, quoted};
use crate::spec::Task;
use crate::{Name, TaskIndex};

type Tasks = IndexMap<Name, Task>;
type Edge = (TaskIndex, TaskIndex);

/// The pairs of letters that one workflow's suggestions may compare, a fraction of a second's work.
const SUGGESTION_BUDGET: usize = 50_000_000;

/// Gives each edge once, from the earlier task to the later, ordered by the later.
pub(super) fn resolve(tasks: &Tasks, place: &Place, mistakes: &mut Vec<Mistake>) -> Vec<Edge> {
    let mut edges = Vec::new();
    let mut last_successor = vec![None; tasks.len()];
    let mut suggestions = Suggestions::new(tasks);
    for ((name, task), to) in tasks.iter().zip(0..) {
        for (index, earlier) in task.after.iter().map(|edge| edge.task()).enumerate() {
            let Some(from) = tasks.get_index_of(earlier) else {
                let fix = suggestions.fix(name, earlier).unwrap_or_default();
                let message =
                    format!("task {} is after {}, which does not exist{fix}", quoted(name), quoted(earlier));
                mistakes.push(place.key(name).key("after").index(index).mistake(message));
                continue;
            };
            if last_successor[from].replace(to) != Some(to) {
                edges.push((from as TaskIndex, to));
            }
        }
    }

    let name = |task: TaskIndex| &**tasks.get_index(task as usize).expect("an index of this workflow").0;
    for cycle in cycles::find(tasks.len(), &edges) {
        let (first, last) = (name(cycle[0]), name(cycle[cycle.len() - 1]));
        let index = tasks[first]
            .after
            .iter()
            .position(|earlier| &**earlier.task() == last)
            .expect("the closing edge");
        let message = format!("tasks wait for each other in a cycle: {}", cycles::describe(&cycle, name));
        mistakes.push(place.key(first).key("after").index(index).mistake(message));
    }
    edges
}

pub(super) fn drop_repeats(tasks: &mut Tasks, edges: &[Edge]) {
    for incoming in edges.chunk_by(|one, other| one.1 == other.1) {
        let after = &mut tasks[incoming[0].1 as usize].after;
        if after.len() > incoming.len() {
            let mut seen = HashSet::new();
            after.retain(|edge| seen.insert(edge.task().clone()));
        }
    }
}

/// Each suggestion reads every name, so a huge workflow gets them only for its first mistakes.
struct Suggestions<'a> {
    tasks: &'a Tasks,
    name_bytes: usize,
    budget: usize,
}

impl<'a> Suggestions<'a> {
    fn new(tasks: &'a Tasks) -> Self {
        Self { tasks, name_bytes: tasks.keys().map(|name| name.len()).sum(), budget: SUGGESTION_BUDGET }
    }

    fn fix(&mut self, task: &str, unknown: &str) -> Option<String> {
        if unknown.split([',', ' ']).filter(|part| self.tasks.contains_key(*part)).nth(1).is_some() {
            return Some("; write several names as a list, such as `[a, b]`".into());
        }
        // Even the shortest name costs an allocation for each comparison.
        self.budget = self.budget.checked_sub(self.name_bytes.saturating_mul(unknown.len().max(10)))?;
        nearest(unknown, self.tasks.keys().map(|name| &**name).filter(|name| *name != task)).map(did_you_mean)
    }
}
