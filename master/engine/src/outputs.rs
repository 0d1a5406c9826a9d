//! Which upstream task's output a name refers to.
//!
//! Of the tasks upstream that set a name, the one with the highest rank in the graph wins. So a task beats its
//! own upstreams, a clash between branches goes by the order of the file, and timing plays no part.

use std::collections::BTreeMap;

use iruka_model::run::TaskRecord;
use iruka_model::{Graph, TaskIndex, ValidWorkflow, Values, limits};
use rustc_hash::FxHashMap;

use iruka_model::Ancestry;

/// Up to this many setters of a name are asked about one by one. With more, one walk finds the winner.
const FEW: usize = 16;

/// The tasks that have set a name, by rank.
type Setters = BTreeMap<u32, TaskIndex>;
/// For each task already searched, the winning setter upstream of it. All of those have ended, so this holds.
type Winners = FxHashMap<TaskIndex, Option<TaskIndex>>;

#[derive(Default)]
pub struct Outputs {
    setters: BTreeMap<String, Setters>,
    winners: BTreeMap<String, Winners>,
    ancestry: Ancestry,
    bytes: usize,
}

impl Outputs {
    pub fn new(workflow: &ValidWorkflow, tasks: &[TaskRecord]) -> Self {
        let mut outputs = Self::default();
        for (task, record) in workflow.indexes().zip(tasks) {
            outputs.add(workflow, task, &record.progress.outputs);
        }
        outputs
    }

    pub fn add(&mut self, workflow: &ValidWorkflow, task: TaskIndex, values: &Values) {
        self.bytes += size(values);
        for name in values.keys() {
            self.setters.entry(name.clone()).or_default().insert(workflow.graph().rank(task), task);
        }
    }

    pub fn has_room_for(&self, values: &Values) -> bool {
        self.bytes + size(values) <= limits::RUN_OUTPUT_BYTES
    }

    /// `name` is an output's own name, or `task.output`.
    pub fn visible_to<'a>(
        &mut self,
        workflow: &ValidWorkflow,
        tasks: &'a [TaskRecord],
        reader: TaskIndex,
        name: &str,
    ) -> Option<&'a String> {
        let graph = workflow.graph();
        let output = |task: TaskIndex, name: &str| tasks[task as usize].progress.outputs.get(name);
        let mut is_upstream =
            |task| graph.rank(task) < graph.rank(reader) && self.ancestry.is_upstream(graph, task, reader);
        let qualified = name.match_indices('.').find_map(|(dot, _)| {
            let task = workflow.index_of(&name[..dot])?;
            output(task, &name[dot + 1..]).filter(|_| is_upstream(task))
        });
        qualified.or_else(|| {
            let winner = match self.setters.get(name)? {
                few if few.len() <= FEW => few.values().rev().copied().find(|&setter| is_upstream(setter)),
                many => search(graph, many, self.winners.entry(name.to_owned()).or_default(), reader),
            };
            output(winner?, name)
        })
    }
}

fn size(values: &Values) -> usize {
    values.iter().map(|(name, value)| name.len() + value.len()).sum()
}

/// Walks back from `reader`, visiting each task once for each name however many tasks read it.
fn search(graph: &Graph, setters: &Setters, winners: &mut Winners, reader: TaskIndex) -> Option<TaskIndex> {
    let mut unsearched = vec![reader];
    while let Some(&task) = unsearched.last() {
        if winners.contains_key(&task) {
            unsearched.pop();
            continue;
        }
        let predecessors = graph.predecessors(task);
        let best_possible = setters.range(..graph.rank(task)).next_back().map(|(_, &setter)| setter);
        if best_possible.is_none_or(|setter| predecessors.binary_search(&setter).is_ok()) {
            winners.insert(task, best_possible);
            continue;
        }
        let depth = unsearched.len();
        let mut best = None;
        for &before in predecessors {
            let candidate = match winners.get(&before) {
                _ if setters.contains_key(&graph.rank(before)) => Some(before),
                Some(&winner) => winner,
                None => {
                    unsearched.push(before);
                    continue;
                }
            };
            best = best.max(candidate.map(|setter| (graph.rank(setter), setter)));
        }
        if unsearched.len() == depth {
            winners.insert(task, best.map(|(_, setter)| setter));
        }
    }
    winners[&reader]
}
