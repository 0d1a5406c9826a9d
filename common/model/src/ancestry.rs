//! Whether one task is upstream of another, asked very many times of one graph.
//!
//! Two searches take turns, one edge each: back from the reader, and forward from the other task. Both are
//! kept for the next question. So one task that asks about thousands costs one walk, and so do thousands that
//! ask about one.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Graph, TaskIndex};

/// Past this many steps the forward searches are forgotten, which bounds their memory.
const STEPS_KEPT: usize = 2_000_000;

#[derive(Default)]
pub struct Ancestry {
    backward: Option<(TaskIndex, Search)>,
    forward: FxHashMap<TaskIndex, Search>,
    steps: usize,
    forgotten_steps: usize,
}

impl Ancestry {
    /// The steps that all questions so far have taken.
    pub(crate) fn work(&self) -> usize {
        self.forgotten_steps + self.steps
    }

    pub fn is_upstream(&mut self, graph: &Graph, task: TaskIndex, reader: TaskIndex) -> bool {
        if graph.predecessors(reader).binary_search(&task).is_ok() {
            return true;
        }
        if self.steps > STEPS_KEPT {
            *self = Self { forgotten_steps: self.work(), ..Self::default() };
        }
        self.backward.take_if(|(last_reader, _)| *last_reader != reader);
        let (_, backward) = self.backward.get_or_insert_with(|| (reader, Search::from(reader)));
        if backward.found.contains(&task) {
            return true;
        }
        let forward = self.forward.entry(task).or_insert_with(|| Search::from(task));
        while !backward.found.contains(&task) && !forward.found.contains(&reader) {
            self.steps += 1;
            if !backward.step(|task| graph.predecessors(task)) || !forward.step(|task| graph.successors(task))
            {
                return false;
            }
        }
        true
    }
}

struct Search {
    found: FxHashSet<TaskIndex>,
    /// Each with the number of its edges that have been followed.
    open: VecDeque<(TaskIndex, usize)>,
}

impl Search {
    fn from(start: TaskIndex) -> Self {
        Self { found: FxHashSet::default(), open: [(start, 0)].into() }
    }

    /// False once there is nothing left to find.
    fn step<'a>(&mut self, neighbours: impl Fn(TaskIndex) -> &'a [TaskIndex]) -> bool {
        let Some((task, followed)) = self.open.front_mut() else { return false };
        let next = neighbours(*task).get(*followed).copied();
        *followed += 1;
        match next {
            Some(next) => self.open.extend(self.found.insert(next).then_some((next, 0))),
            None => _ = self.open.pop_front(),
        }
        true
    }
}
