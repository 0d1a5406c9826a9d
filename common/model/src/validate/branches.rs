//! The rules of `switch` and `condition`.

use std::collections::BTreeMap;

use super::{Place, Review, quoted};
use crate::spec::{Check, Condition, On, Switch, TaskKind};
use crate::{Graph, Name, TaskIndex, limits};

impl Review<'_> {
    pub(super) fn switch(&mut self, switch: &Switch, place: &Place) {
        let cases = place.key("cases");
        if switch.cases.is_empty() {
            self.refuse(&cases.index(0), "`cases` needs at least one `{if, then}`".into());
        }
        self.operands(&cases, "cases", switch.cases.len());
        let targets: usize = switch.cases.iter().map(|case| case.then.len()).sum();
        self.operands(place, "tasks to choose from", targets + switch.default.len());
    }

    pub(super) fn condition(&mut self, condition: &Condition, place: &Place) {
        self.operands(place, "tasks to choose from", condition.then.len() + condition.otherwise.len());
        let when = place.key("when");
        let leaves = self.check_group(&condition.when, &when, 0);
        self.operands(&when, "tasks to read", leaves);
    }

    /// Gives the number of its leaves.
    fn check_group(&mut self, check: &Check, place: &Place, depth: usize) -> usize {
        let group = Group { leaf: ("task", check.task.is_some()), all: &check.all, any: &check.any };
        self.group(&group, &[("is", check.is.is_some())], place, depth, Self::check_group)
    }

    /// What `when` and `depends` share: a leaf with its `extras`, or else one list of their own kind.
    pub(super) fn group<T>(
        &mut self,
        &Group { leaf: (leaf, is_leaf), all, any }: &Group<T>,
        extras: &[(&str, bool)],
        place: &Place,
        depth: usize,
        inner: fn(&mut Self, &T, &Place, usize) -> usize,
    ) -> usize {
        if depth > limits::GROUP_DEPTH {
            let limit = limits::GROUP_DEPTH;
            self.refuse(place, format!("`all` and `any` are nested deeper than the limit of {limit} levels"));
            return 0;
        }
        let forms = [(leaf, is_leaf), ("all", !all.is_empty()), ("any", !any.is_empty())];
        let mut given = forms.into_iter().filter(|&(_, is_given)| is_given).map(|(key, _)| key);
        match (given.next(), given.next()) {
            (None, _) => {
                self.refuse(&place.key(leaf), format!("this needs `{leaf}`, or a list under `all` or `any`"))
            }
            (Some(first), Some(second)) => self.refuse(
                &place.key(second),
                format!(
                    "this has both `{first}` and `{second}`; make one of them an entry of the other's list"
                ),
            ),
            (Some(list), None) => {
                for (key, _) in extras.iter().filter(|&&(_, is_given)| is_given && !is_leaf) {
                    let message = format!("`{key}` goes with `{leaf}`; put it in each entry of `{list}`");
                    self.refuse(&place.key(key), message);
                }
            }
        }
        let mut leaves = usize::from(is_leaf);
        for (key, members) in [("all", all), ("any", any)] {
            for (index, member) in members.iter().enumerate() {
                leaves += inner(self, member, &place.key(key).index(index), depth + 1);
            }
        }
        leaves
    }

    pub(super) fn operands(&mut self, place: &Place, what: &str, count: usize) {
        if count > limits::OPERANDS {
            self.refuse(place, format!("there are {count} {what}; the limit is {}", limits::OPERANDS));
        }
    }

    /// From each branching task to its targets, and to a `condition` from each task that it reads.
    pub(super) fn implied_edges(&mut self, tasks: &Place) -> Vec<(TaskIndex, TaskIndex)> {
        let mut pairs = Vec::new();
        for ((name, task), own) in self.spec.tasks.iter().zip(0..) {
            let place = tasks.key(name);
            let mut lead_to = |targets: &[Name], place: &Place| {
                for (index, target) in targets.iter().enumerate() {
                    let target = self.find_task(name, "leads to", target, &place.index(index));
                    pairs.extend(target.map(|target| (own, target)));
                }
            };
            match &task.kind {
                Some(TaskKind::Switch(switch)) => {
                    let place = place.key("switch");
                    for (index, case) in switch.cases.iter().enumerate() {
                        lead_to(&case.then, &place.key("cases").index(index).key("then"));
                    }
                    lead_to(&switch.default, &place.key("default"));
                }
                Some(TaskKind::Condition(condition)) => {
                    let place = place.key("condition");
                    lead_to(&condition.then, &place.key("then"));
                    lead_to(&condition.otherwise, &place.key("else"));
                    self.find_read(name, &condition.when, &place.key("when"), &mut |read| {
                        pairs.push((read, own))
                    });
                }
                _ => {}
            }
        }
        pairs
    }

    fn find_read(&mut self, reader: &str, check: &Check, place: &Place, found: &mut dyn FnMut(TaskIndex)) {
        if let Some(read) =
            check.task.as_ref().and_then(|task| self.find_task(reader, "reads", task, &place.key("task")))
        {
            found(read);
        }
        for (key, members) in [("all", &check.all), ("any", &check.any)] {
            for (index, member) in members.iter().enumerate() {
                self.find_read(reader, member, &place.key(key).index(index), found);
            }
        }
    }

    /// Finds the entries of `after` that would make a task run whichever branch is taken.
    pub(super) fn branch_targets(&mut self, graph: &Graph, place: &Place) {
        let tasks = &self.spec.tasks;
        let mut choosers = BTreeMap::<usize, Vec<usize>>::new();
        for (chooser, task) in tasks.values().enumerate() {
            let branches = task.kind.as_ref().map(TaskKind::branches).unwrap_or_default();
            for target in branches.into_iter().flatten().filter_map(|target| tasks.get_index_of(target)) {
                choosers.entry(target).or_default().push(chooser);
            }
        }
        let name = |task| tasks.get_index(task).expect("an index of this workflow").0;
        for (target, choosers) in choosers {
            let task_place = place.key(name(target));
            let after = task_place.key("after");
            for (index, edge) in tasks[target].after.iter().enumerate() {
                let Some(earlier) = tasks.get_index_of(edge.task()) else { continue };
                let is_a_branch =
                    |of| format!("task {} is a branch of {}", quoted(name(target)), quoted(name(of)));
                if choosers.binary_search(&earlier).is_ok() {
                    if edge.on() != On::Success {
                        let message =
                            format!("{}, whose choice `on` would override; drop `on`", is_a_branch(earlier));
                        self.refuse(&after.index(index).key("on"), message);
                    }
                } else if edge.condition().is_none()
                    && edge.on() != On::Failure
                    && self.is_upstream(graph, earlier as TaskIndex, choosers[0] as TaskIndex) == Some(true)
                {
                    self.warnings.push(after.index(index).mistake(format!(
                        "{}, but being after {} makes it run even when that branch is not taken; drop this entry",
                        is_a_branch(choosers[0]),
                        quoted(edge.task())
                    )));
                }
            }
        }
    }
}

pub(super) struct Group<'a, T> {
    /// The key that makes it a leaf, and whether it has that.
    pub leaf: (&'static str, bool),
    pub all: &'a [T],
    pub any: &'a [T],
}
