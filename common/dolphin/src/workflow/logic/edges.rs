//! What a CONDITIONS or SWITCH task does to its neighbours.

use std::collections::HashSet;

use iruka_model::Name;
use iruka_model::spec::{Condition, Edge, GuardedEdge, On, OnFailure, Task, TaskKind, Workflow};
use iruka_model::validate::quoted;

use crate::workflow::graph::Graph;
use crate::{Finding, Gravity, Release};

/// Gives the edges around a branching task the meaning that they have in DolphinScheduler.
pub fn guard_edges(
    tasks: &mut [Task],
    graph: &Graph,
    workflow: &Workflow,
    release: Release,
    findings: &mut Vec<Finding>,
) {
    for index in 0..tasks.len() {
        let Some(kind @ (TaskKind::Switch(_) | TaskKind::Condition(_))) = tasks[index].kind.clone() else {
            continue;
        };
        if let TaskKind::Condition(condition) = &kind
            && workflow.defaults.on_failure.is_none()
        {
            tolerate_unread(tasks, graph, index, condition, findings);
        }
        let targets: HashSet<_> = kind.branches().into_iter().flatten().collect();
        let unchosen = graph.successors[index].iter().filter(|&&next| !targets.contains(&graph.names[next]));
        for &next in unchosen.filter(|&&next| release < Release::V3_3 && graph.predecessors[next].len() == 1)
        {
            tasks[next].after = vec![guarded(&graph.names[index], None, Some("false"))];
            let message = format!("it is in no branch of {}, so it never runs", quoted(&graph.names[index]));
            let finding =
                Finding::new(Gravity::Changed, message).mended_by("remove `if: false` from its `after`");
            findings.push(finding.in_task(&graph.names[next]));
        }
    }
}

/// There a condition handles the failure of every task before it, also of one that it does not ask about.
fn tolerate_unread(
    tasks: &mut [Task],
    graph: &Graph,
    index: usize,
    condition: &Condition,
    findings: &mut Vec<Finding>,
) {
    let read: HashSet<_> = condition.when.tasks().into_iter().collect();
    for (place, &earlier) in graph.predecessors[index].iter().enumerate() {
        let name = &graph.names[earlier];
        if read.contains(name) {
            continue;
        }
        if graph.successors[earlier].len() == 1 {
            tasks[earlier].settings.on_failure = Some(OnFailure::Ignore);
        } else if tasks[earlier].kind.as_ref().is_none_or(|kind| kind.branches().is_empty()) {
            tasks[index].after[place] = guarded(name, Some(On::Done), None);
            let message = format!("it does not ask about {}, whose failure now fails the run", quoted(name));
            findings.push(Finding::new(Gravity::Changed, message).in_task(&graph.names[index]));
        }
    }
}

pub(super) fn guarded(task: &Name, on: Option<On>, condition: Option<&str>) -> Edge {
    Edge::new(GuardedEdge {
        task: task.clone(),
        on,
        condition: condition.map(str::to_owned),
        otherwise: None,
    })
}
