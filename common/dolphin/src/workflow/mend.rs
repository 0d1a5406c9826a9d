//! Takes out of a translated workflow whatever validation refuses, and says so.

use std::collections::{HashMap, HashSet};

use iruka_model::ValidWorkflow;
use iruka_model::spec::{AlertRule, TaskKind, Workflow};
use iruka_model::validate::{Mistake, Step, quoted};

use super::graph::Graph;
use super::tasks;
use crate::{Finding, Gravity};

/// Taking out one thing seldom brings another to light, and never again and again.
const ROUNDS: usize = 4;

pub fn until_valid(
    mut workflow: Workflow,
    graph: &Graph,
    findings: &mut Vec<Finding>,
) -> Result<Workflow, String> {
    let mut last = String::new();
    for _ in 0..ROUNDS {
        let mistakes = match ValidWorkflow::new(workflow.clone()) {
            Ok(valid) => return Ok(valid.into_spec()),
            Err(mistakes) => mistakes,
        };
        let sources: HashMap<_, _> = graph.names.iter().zip(&graph.sources).collect();
        let mut refused = HashSet::new();
        for Mistake { path, message } in &mistakes {
            match &path[..] {
                [Step::Key(top), Step::Key(name), ..] if **top == *"tasks" => {
                    if !refused.insert(name) {
                        continue;
                    }
                    let task = &mut workflow.tasks[name];
                    if let Some(TaskKind::Unsupported(unsupported)) = &mut task.kind {
                        (unsupported.settings, task.description) = (None, None);
                        (task.settings.cpu, task.settings.memory) = (None, None);
                        let message = format!("its settings could not be kept: {message}");
                        findings.push(Finding::new(Gravity::Unsupported, message).in_task(name));
                    } else {
                        findings.push(tasks::refuse(task, sources[name], message).in_task(name));
                    }
                }
                [Step::Key(key), rest @ ..] => {
                    let what = take_out(&mut workflow, key, rest);
                    let report =
                        |what| Finding::new(Gravity::Unsupported, format!("{what} is left out: {message}"));
                    findings.extend(what.map(report));
                }
                _ => {}
            }
        }
        last.clone_from(&mistakes[0].message);
    }
    Err(last)
}

/// Says what it took, with its value where that would otherwise be lost.
fn take_out(workflow: &mut Workflow, key: &str, within: &[Step]) -> Option<String> {
    match (key, within) {
        ("params", [Step::Key(name), ..]) => {
            let param = workflow.params.shift_remove(&**name)?;
            Some(format!("the parameter {}, which was {},", quoted(name), quoted(param.template())))
        }
        ("schedule", _) => {
            let schedule = workflow.schedule.take()?;
            Some(format!("the schedule {}", quoted(&schedule.cron.unwrap_or_default())))
        }
        ("alerts", [_, Step::Key(list), Step::Index(_)]) if matches!(&**list, "to" | "cc") => {
            let AlertRule::Chosen(rule) = workflow.alerts.first_mut()? else { return None };
            let addresses = std::mem::take(if **list == *"to" { &mut rule.to } else { &mut rule.cc });
            (!addresses.is_empty()).then(|| format!("the list of receivers {}", addresses.join(", ")))
        }
        ("alerts", _) => workflow.alerts.pop().map(|_| "the alert group".into()),
        ("timezone", _) => workflow.timezone.take().map(|_| "the zone".into()),
        ("description", _) => workflow.description.take().map(|_| "the description".into()),
        _ => None,
    }
}
