//! The edges that `after` states, and those that `switch` and `condition` imply.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::{Place, Review, cycles, quoted};
use crate::spec::{Edge, On, Task, TaskKind};
use crate::{Name, TaskIndex, limits};

/// From the earlier task to the later.
type Pair = (TaskIndex, TaskIndex);

pub(super) struct Edges {
    /// Each once: first the stated ones, ordered by the later task, and then the implied ones.
    pub all: Vec<Pair>,
    stated: usize,
}

pub(super) fn check_count(edges: usize) -> Result<(), String> {
    if edges > limits::EDGES {
        return Err(format!("the workflow has {edges} `after` entries; the limit is {}", limits::EDGES));
    }
    Ok(())
}

impl Review<'_> {
    pub(super) fn edges(&mut self, place: &Place) -> Edges {
        let mut all = self.stated_edges(place);
        let stated = all.len();
        let mut implied = self.implied_edges(place);
        if !implied.is_empty() {
            let mut known: HashSet<_> = all.iter().copied().collect();
            implied.retain(|&pair| known.insert(pair));
            all.extend(implied);
            let with_implied = |why| format!("with those that branches imply, {why}");
            self.check(place, check_count(all.len()).map_err(with_implied));
        }
        for cycle in cycles::find(self.spec.tasks.len(), &all) {
            self.refuse_cycle(&cycle, place);
        }
        Edges { all, stated }
    }

    fn stated_edges(&mut self, place: &Place) -> Vec<Pair> {
        let tasks = &self.spec.tasks;
        let mut pairs = Vec::new();
        let mut last_use: Vec<Option<(TaskIndex, &Edge)>> = vec![None; tasks.len()];
        for ((name, task), to) in tasks.iter().zip(0..) {
            let task_place = place.key(name);
            let after = task_place.key("after");
            for (index, edge) in task.after.iter().enumerate() {
                let place = after.index(index);
                let has_else = edge.guard().is_some_and(|guard| guard.otherwise.is_some());
                if has_else && edge.condition().is_none() && edge.on() != On::Failure {
                    self.refuse(&place.key("if"), "`else` needs an `if`, or `on: failure`, beside it".into());
                }
                let named = if edge.guard().is_some() { &place.key("task") } else { &place };
                let Some(from) = self.find_task(name, "is after", edge.task(), named) else { continue };
                match last_use[from as usize].filter(|&(user, _)| user == to) {
                    Some((_, first)) if first.means(edge) => {}
                    Some(_) => self.refuse(
                        &place,
                        format!(
                            "task {} is after {} twice, on different terms; keep one, with `on: done` or `||` \
                             in its `if` to cover both",
                            quoted(name),
                            quoted(edge.task())
                        ),
                    ),
                    None => {
                        last_use[from as usize] = Some((to, edge));
                        pairs.push((from, to));
                    }
                }
            }
        }
        pairs
    }

    pub(super) fn find_task(
        &mut self,
        task: &str,
        relation: &str,
        name: &str,
        place: &Place,
    ) -> Option<TaskIndex> {
        let found = self.spec.tasks.get_index_of(name);
        if found.is_none() {
            let message = self.suggestions.no_such_task(task, relation, name);
            self.refuse(place, message);
        }
        found.map(|index| index as TaskIndex)
    }

    /// Blames the edge that closes the cycle, where it is stated or implied.
    fn refuse_cycle(&mut self, cycle: &[TaskIndex], place: &Place) {
        let tasks = &self.spec.tasks;
        let name = |task: TaskIndex| tasks.get_index(task as usize).expect("an index of this workflow").0;
        let (first, last) = (name(cycle[0]), name(cycle[cycle.len() - 1]));
        let path = cycles::describe(cycle, |task| name(task));
        let message = format!("tasks wait for each other in a cycle: {path}");
        if let Some(index) = tasks[first].after.iter().position(|edge| edge.task() == last) {
            return self.refuse(&place.key(first).key("after").index(index), message);
        }
        let leads_to_first = |kind: &&TaskKind| kind.branches().iter().any(|branch| branch.contains(first));
        let (owner, key, relation) = match tasks[last].kind.as_ref().filter(leads_to_first) {
            Some(TaskKind::Switch(_)) => (last, "switch", "is a branch of"),
            Some(_) => (last, "condition", "is a branch of"),
            None => (first, "condition", "reads"),
        };
        let why = format!("{} {relation} {}, and so comes after it", quoted(first), quoted(last));
        self.refuse(&place.key(owner).key(key), format!("{message}; {why}"));
    }
}

impl Edges {
    /// Leaves one entry of `after` for each edge, in its shortest form.
    pub fn write_into(&self, tasks: &mut IndexMap<Name, Task>) {
        let (stated, implied) = self.all.split_at(self.stated);
        for incoming in stated.chunk_by(|one, other| one.1 == other.1) {
            let after = &mut tasks[incoming[0].1 as usize].after;
            if after.len() > incoming.len() {
                let mut seen = HashSet::new();
                after.retain(|edge| seen.insert(edge.task().clone()));
            }
            for edge in after {
                if let Some(guard) = edge.guard() {
                    *edge = Edge::new(guard.clone());
                }
            }
        }
        for &(from, to) in implied {
            let earlier = tasks.get_index(from as usize).expect("an index of this workflow").0.clone();
            tasks[to as usize].after.push(Edge::Plain(earlier));
        }
    }
}
