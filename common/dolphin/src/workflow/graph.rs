//! The tasks of a [`Dag`] by their place in it, and the edges between them.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use iruka_model::validate::{find_cycles, quoted};
use iruka_model::{Name, limits};

use super::names;
use crate::dag::TaskDefinition;
use crate::{Dag, Finding, Gravity};

/// The steps that all searches for what is upstream may take together, which keeps translation linear.
const SEARCH_BUDGET: usize = 5_000_000;
const CYCLE_NAMES_SHOWN: usize = 20;

pub struct Graph<'a> {
    pub sources: Vec<&'a TaskDefinition>,
    pub names: Vec<Name>,
    pub predecessors: Vec<Vec<usize>>,
    pub successors: Vec<Vec<usize>>,
    /// No relation names these, so DolphinScheduler does not run them.
    pub strays: HashSet<usize>,
    by_code: HashMap<i64, usize>,
    edges: HashSet<(usize, usize)>,
    steps: usize,
}

/// A task that is listed twice, word for word, counts once.
pub fn distinct(dag: &Dag) -> Vec<&TaskDefinition> {
    let mut seen = HashMap::new();
    dag.tasks.iter().filter(|task| seen.insert(task.code, *task) != Some(*task)).collect()
}

impl<'a> Graph<'a> {
    pub fn new(dag: &'a Dag, findings: &mut Vec<Finding>) -> Result<Self, String> {
        let sources = distinct(dag);
        let count = sources.len();
        if !(1..=limits::TASKS).contains(&count) {
            return Err(format!("the workflow has {count} tasks; it needs from 1 to {}", limits::TASKS));
        }
        let mut graph = Self {
            names: names::of_tasks(&sources),
            sources,
            predecessors: vec![Vec::new(); count],
            successors: vec![Vec::new(); count],
            strays: HashSet::new(),
            by_code: HashMap::new(),
            edges: HashSet::new(),
            steps: 0,
        };
        graph.index(findings)?;
        graph.relate(dag, findings)?;
        graph.refuse_cycles()?;
        Ok(graph)
    }

    fn index(&mut self, findings: &mut Vec<Finding>) -> Result<(), String> {
        for (index, (source, name)) in self.sources.iter().zip(&self.names).enumerate() {
            if source.code == 0 {
                return Err(format!("task {} has no code, so no relation can name it", quoted(name)));
            }
            if let Some(other) = self.by_code.insert(source.code, index) {
                let (other, name) = (quoted(&self.names[other]), quoted(name));
                return Err(format!("the tasks {other} and {name} both have the code {}", source.code));
            }
            if **name != *source.name {
                let message = format!("its name was {}, which is taken or not allowed", quoted(&source.name));
                findings.push(Finding::new(Gravity::Changed, message).in_task(name));
            }
        }
        Ok(())
    }

    fn relate(&mut self, dag: &Dag, findings: &mut Vec<Finding>) -> Result<(), String> {
        let count = self.sources.len();
        if dag.relations.is_empty() && count > 1 {
            return Err("the workflow has no relations, so the order of its tasks is not known".into());
        }
        let mut is_named = vec![count == 1; count];
        for relation in &dag.relations {
            let mut find = |code| {
                let unknown = || format!("a relation names the task {code}, which is not in the workflow");
                self.find(code).inspect(|&task| is_named[task] = true).ok_or_else(unknown)
            };
            let later = find(relation.post_task_code)?;
            if relation.pre_task_code != 0 {
                let earlier = find(relation.pre_task_code)?;
                self.add(earlier, later);
            }
        }
        for stray in (0..count).filter(|&task| !is_named[task]) {
            let message = "no relation names it, so it never ran; it arrives disabled";
            let finding = Finding::new(Gravity::Changed, message).mended_by("remove `enabled: false`");
            findings.push(finding.in_task(&self.names[stray]));
            self.strays.insert(stray);
        }
        Ok(())
    }

    fn add(&mut self, earlier: usize, later: usize) {
        if self.edges.insert((earlier, later)) {
            self.predecessors[later].push(earlier);
            self.successors[earlier].push(later);
        }
    }

    fn refuse_cycles(&self) -> Result<(), String> {
        if self.running_order().len() == self.sources.len() {
            return Ok(());
        }
        let mut edges: Vec<_> = self.edges.iter().map(|&(from, to)| (from as u32, to as u32)).collect();
        edges.sort_unstable();
        let cycle = find_cycles(self.sources.len(), &edges).swap_remove(0);
        let round = cycle.iter().chain(&cycle[..1]).take(CYCLE_NAMES_SHOWN);
        let names: Vec<_> = round.map(|&task| &*self.names[task as usize]).collect();
        Err(format!("tasks wait for each other in a cycle: {}", names.join(" -> ")))
    }

    pub fn find(&self, code: i64) -> Option<usize> {
        self.by_code.get(&code).copied()
    }

    /// Always the first ready task of the file. Those in or after a cycle are left out.
    pub fn running_order(&self) -> Vec<usize> {
        let mut waits: Vec<_> = self.predecessors.iter().map(Vec::len).collect();
        let mut ready: BinaryHeap<_> =
            (0..waits.len()).filter(|&task| waits[task] == 0).map(Reverse).collect();
        let mut order = Vec::with_capacity(waits.len());
        while let Some(Reverse(task)) = ready.pop() {
            order.push(task);
            for &next in &self.successors[task] {
                waits[next] -= 1;
                ready.extend((waits[next] == 0).then_some(Reverse(next)));
            }
        }
        order
    }

    /// The nearest first.
    pub fn upstream(&mut self, task: usize) -> Result<Vec<usize>, String> {
        let (mut found, mut seen, mut next) = (vec![task], HashSet::new(), 0);
        while let Some(&task) = found.get(next) {
            self.steps += self.predecessors[task].len();
            if self.steps > SEARCH_BUDGET {
                return Err("the workflow is too large to find all that comes before this task".into());
            }
            found.extend(self.predecessors[task].iter().filter(|&&earlier| seen.insert(earlier)));
            next += 1;
        }
        Ok(found.split_off(1))
    }

    /// Makes sure of an edge, and says whether it is new. An error is that it would close a cycle.
    pub fn require(&mut self, earlier: usize, later: usize) -> Result<bool, String> {
        if self.edges.contains(&(earlier, later)) {
            return Ok(false);
        }
        if earlier == later || self.upstream(earlier)?.contains(&later) {
            let (earlier, later) = (quoted(&self.names[earlier]), quoted(&self.names[later]));
            return Err(format!("it needs {earlier} to end before {later} starts, which cannot be"));
        }
        self.add(earlier, later);
        Ok(true)
    }
}
