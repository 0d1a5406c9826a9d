//! The one alert group of a workflow, and the receivers of 1.x.

use iruka_model::alert::AlertEvent::{self, Failure, Slow, Success};
use iruka_model::spec::{AlertRule, ChosenAlerts, Workflow};
use serde_json::Value;

use crate::{Context, Dag, Finding, Gravity, Numbered};

/// For receivers that no alert group goes with.
const MAIL_CHANNEL: &str = "mail";

const WARNING_TYPES: [(&str, &[AlertEvent]); 4] =
    [("NONE", &[]), ("SUCCESS", &[Success]), ("FAILURE", &[Failure]), ("ALL", &[Failure, Success])];

/// `workflow` has its tasks already.
pub fn read(dag: &Dag, workflow: &Workflow, context: Context, findings: &mut Vec<Finding>) -> Vec<AlertRule> {
    let schedule = dag.schedule.as_ref();
    let addresses = |key| -> Vec<String> {
        let text = dag.definition.rest.get(key).and_then(Value::as_str).unwrap_or_default();
        text.split([',', ';', '，']).flat_map(str::split_whitespace).map(str::to_owned).collect()
    };
    let (to, cc) = (addresses("receivers"), addresses("receiversCc"));
    let has_receivers = !(to.is_empty() && cc.is_empty());
    let word = schedule.and_then(|schedule| schedule.warning_type.as_deref()).unwrap_or("NONE");
    let mut on = match WARNING_TYPES.iter().find(|(known, _)| *known == word) {
        Some((_, events)) => events.to_vec(),
        None => {
            findings.push(Finding::new(Gravity::Unsupported, format!("`warningType: {word}` is not known")));
            Vec::new()
        }
    };
    if has_receivers && schedule.is_none() {
        let message = "each start chose what its receivers heard of; now they hear of every failure";
        findings.push(Finding::new(Gravity::Changed, message));
        on.push(Failure);
    }
    let is_timed = workflow.tasks.values().any(|task| task.settings.warn_after.is_some());
    if is_timed || workflow.warn_after.is_some() || (has_receivers && on.is_empty()) {
        on.push(Slow);
    }
    let groups = [schedule.and_then(|schedule| schedule.warning_group_id), dag.definition.warning_group_id];
    let channel = match groups.into_iter().flatten().find(|&id| id > 0) {
        _ if on.is_empty() => return Vec::new(),
        Some(id) => context.directory.name(Numbered::AlertGroup, id),
        None if has_receivers => MAIL_CHANNEL.into(),
        None => return Vec::new(),
    };
    vec![AlertRule::Chosen(Box::new(ChosenAlerts { channel, on: Some(on), to, cc }))]
}

pub fn group(workflow: &Workflow, context: Context) -> Option<i64> {
    workflow.alerts.first().map(|rule| context.directory.number(Numbered::AlertGroup, rule.channel()))
}

pub fn warning_type(workflow: &Workflow) -> Option<String> {
    let is_heard = |event: &AlertEvent| workflow.alerts.first().is_some_and(|rule| rule.hears(*event));
    let heard: Vec<_> = [Failure, Success].into_iter().filter(is_heard).collect();
    WARNING_TYPES.iter().find(|(_, events)| **events == *heard).map(|(word, _)| (*word).to_owned())
}
