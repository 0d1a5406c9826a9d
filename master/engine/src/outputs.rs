//! Which upstream task's output a name refers to.
//!
//! Of the tasks upstream that set a name, the one with the highest rank in the graph wins. So a task beats its
//! own upstreams, a clash between branches goes by the order of the file, and timing plays no part.

use std::collections::BTreeMap;

use iruka_model::run::TaskRecord;
use iruka_model::{Graph, TaskIndex, ValidWorkflow, Values};
use rustc_hash::FxHashMap;

/// The tasks that have set a name, by rank.
type Setters = BTreeMap<u32, TaskIndex>;
/// For each task already searched, the winning setter upstream of it. All of those have ended, so this holds.
type Winners = FxHashMap<TaskIndex, Option<TaskIndex>>;

#[derive(Default)]
pub struct Outputs {
    setters: BTreeMap<String, Setters>,
    winners: BTreeMap<String, Winners>,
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
        for name in values.keys() {
            self.setters.entry(name.clone()).or_default().insert(workflow.graph().rank(task), task);
        }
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
        let qualified = name.match_indices('.').filter_map(|(dot, _)| {
            let task = workflow.index_of(&name[..dot])?;
            Some((task, output(task, &name[dot + 1..])?))
        });
        let qualified: BTreeMap<_, _> = qualified.collect();
        let with_qualified: Setters;
        let setters = if qualified.is_empty() {
            self.setters.get(name)?
        } else {
            let plain = self.setters.get(name).into_iter().flat_map(Setters::values);
            with_qualified = plain.chain(qualified.keys()).map(|&task| (graph.rank(task), task)).collect();
            &with_qualified
        };
        let winner = search(graph, setters, self.winners.entry(name.to_owned()).or_default(), reader)?;
        qualified.get(&winner).copied().or_else(|| output(winner, name))
    }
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
