//! The first task of a branch. DolphinScheduler runs it only if it is chosen. Here any plain edge from a task that
//! ran would let it run.

use std::collections::HashSet;

use iruka_model::Name;
use iruka_model::spec::{Join, Task};
use iruka_model::validate::quoted;

use super::edges::guarded;
use crate::workflow::graph::Graph;
use crate::{Finding, Gravity};

/// Makes an edge from outside the branches hold such a task back, and no more.
pub fn close_bypasses(tasks: &mut [Task], graph: &mut Graph, findings: &mut Vec<Finding>) {
    let mut chosen = HashSet::new();
    for (index, task) in tasks.iter().enumerate() {
        let heads = task.kind.iter().flat_map(|kind| kind.branches()).flatten();
        chosen.extend(heads.map(|head| (index, head.clone())));
    }
    for (head, task) in tasks.iter_mut().enumerate().filter(|_| !chosen.is_empty()) {
        let name = graph.names[head].clone();
        let (choosers, mut outside): (Vec<usize>, Vec<usize>) =
            graph.predecessors[head].iter().partition(|&&earlier| chosen.contains(&(earlier, name.clone())));
        if choosers.is_empty() {
            continue;
        }
        // Where another branch leads to it, it is a join there too.
        let choosing: HashSet<_> = choosers.iter().collect();
        outside.retain(|&other| {
            !graph.upstream(other).unwrap_or_default().iter().any(|earlier| choosing.contains(earlier))
        });
        if outside.is_empty() {
            continue;
        }
        let outside: HashSet<_> = outside.into_iter().map(|other| &graph.names[other]).collect();
        let no_choice = all_skipped(choosers.iter().map(|&chooser| &graph.names[chooser]));
        for edge in &mut task.after {
            let condition = if outside.contains(edge.task()) { no_choice.as_str() } else { "true" };
            *edge = guarded(edge.task(), edge.guard().and_then(|guard| guard.on), Some(condition));
        }
        task.join = Some(Join::Any);
        let chooser = quoted(&graph.names[choosers[0]]);
        let message =
            format!("its edges have conditions, so that it does not run if {chooser} takes another branch");
        findings.push(Finding::new(Gravity::Changed, message).in_task(&name));
    }
}

/// One that is skipped, or left out of the run, holds nothing back.
fn all_skipped<'a>(choosers: impl Iterator<Item = &'a Name>) -> String {
    let is_skipped = |name: &Name| {
        let is_plain = !name.contains(['\'', '\\', '$', '{', '}']);
        if is_plain { format!("Job.getNodeStatus('{name}') == 'skip'") } else { "false".to_owned() }
    };
    format!("#{{{}}}", Vec::from_iter(choosers.map(is_skipped)).join(" && "))
}
