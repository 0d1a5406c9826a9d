use indexmap::IndexMap;

use super::{did_you_mean, nearest, quoted};
use crate::Name;
use crate::spec::Task;

/// The pairs of letters that one workflow's suggestions may compare, a fraction of a second's work.
const BUDGET: usize = 50_000_000;

/// Each suggestion reads every name, so a huge workflow gets them only for its first mistakes.
pub(super) struct Suggestions<'a> {
    tasks: &'a IndexMap<Name, Task>,
    name_bytes: usize,
    budget: usize,
}

impl<'a> Suggestions<'a> {
    pub fn new(tasks: &'a IndexMap<Name, Task>) -> Self {
        Self { tasks, name_bytes: tasks.keys().map(|name| name.len()).sum(), budget: BUDGET }
    }

    /// The message for a `task` that stands in some `relation`, such as "is after", to an unknown one.
    pub fn no_such_task(&mut self, task: &str, relation: &str, unknown: &str) -> String {
        let fix = self.fix(task, unknown).unwrap_or_default();
        format!("task {} {relation} {}, which does not exist{fix}", quoted(task), quoted(unknown))
    }

    pub fn fix(&mut self, task: &str, unknown: &str) -> Option<String> {
        if unknown.split([',', ' ']).filter(|part| self.tasks.contains_key(*part)).nth(1).is_some() {
            return Some("; write several names as a list, such as `[a, b]`".into());
        }
        // Even the shortest name costs an allocation for each comparison.
        self.budget = self.budget.checked_sub(self.name_bytes.saturating_mul(unknown.len().max(10)))?;
        nearest(unknown, self.tasks.keys().map(|name| &**name).filter(|name| *name != task)).map(did_you_mean)
    }
}
