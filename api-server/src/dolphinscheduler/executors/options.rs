//! What the parameters of a start say about its runs.

use std::collections::BTreeMap;

use iruka_dolphin::Numbered;
use iruka_model::alert::AlertEvent;
use iruka_model::run::{Choice, Overrides};
use iruka_model::spec::{AlertRule, ChosenAlerts, OnFailure, Priority, Workflow};
use iruka_model::{Name, Values};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::dolphinscheduler::parameters::Parameters;
use crate::dolphinscheduler::project::Project;
use crate::dolphinscheduler::reply::{Code, Failure};
use crate::error::{ApiError, Result};

/// Clients send a value for each of these, so the usual one leaves the workflow's own setting as it is.
pub async fn overrides(project: &Project, parameters: &Parameters) -> Result<Overrides> {
    let name = |parameter| parameters.text(parameter).filter(|name| *name != "default").map(Name::from);
    let number =
        |parameter| parameters.number::<i64>(parameter).map(|number| number.filter(|number| *number > 0));
    let priority =
        parameters.word("processInstancePriority", &["HIGHEST", "HIGH", "MEDIUM", "LOW", "LOWEST"])?;
    let ends = parameters.word("failureStrategy", &["CONTINUE", "END"])? == Some("END");
    let on = match parameters.word("warningType", &["NONE", "SUCCESS", "FAILURE", "ALL"])? {
        Some("SUCCESS") => Some(vec![AlertEvent::Success]),
        Some("FAILURE") => Some(vec![AlertEvent::Failure]),
        Some("ALL") => Some(vec![AlertEvent::Success, AlertEvent::Failure]),
        _ => None,
    };
    let mut overrides = Overrides {
        on_failure: ends.then_some(OnFailure::StopRun),
        priority: priority
            .and_then(|word| word.to_lowercase().parse().ok())
            .filter(|own| *own != Priority::Medium),
        worker_group: name("workerGroup"),
        run_as: name("tenantCode"),
        ..Overrides::default()
    };
    let environment = number("environmentCode")?;
    if environment.is_none() && on.is_none() {
        return Ok(overrides);
    }
    let directory = project.service.directory(&project.caller, &project.workspace).await?;
    overrides.environment = environment.map(|code| directory.name(Numbered::Environment, code));
    if on.is_some() {
        let unheard =
            || ApiError::invalid("`warningType` needs a `warningGroupId`, or no alert would be sent");
        let channel = directory.name(Numbered::AlertGroup, number("warningGroupId")?.ok_or_else(unheard)?);
        let rule = ChosenAlerts { channel, on, to: Vec::new(), cc: Vec::new() };
        overrides.alert = Some(AlertRule::Chosen(Box::new(rule)));
    }
    Ok(overrides)
}

/// The tasks that `startNodeList` and `taskDependType` select of the workflow that has this code.
pub fn choice(
    parameters: &Parameters,
    workflow: &Workflow,
    code: i64,
) -> std::result::Result<Choice, Failure> {
    let wanted = parameters.numbers::<i64>("startNodeList")?;
    if wanted.is_empty() {
        return Ok(Choice::default());
    }
    let tasks: BTreeMap<_, _> =
        workflow.tasks.iter().map(|(name, task)| (task.code_in(code, name), name)).collect();
    let find = |code| {
        let why = || format!("`startNodeList` has {code}, which is no task of workflow `{}`", workflow.name);
        tasks.get(code).map(|&name| name.clone()).ok_or_else(|| Failure::because(Code::NoStartNode, why()))
    };
    let names = wanted.iter().map(find).collect::<std::result::Result<_, _>>()?;
    Ok(match parameters.word("taskDependType", &["TASK_ONLY", "TASK_PRE", "TASK_POST"])? {
        Some("TASK_ONLY") => Choice { only: names, ..Choice::default() },
        Some("TASK_PRE") => Choice { to: names, ..Choice::default() },
        _ => Choice { from: names, ..Choice::default() },
    })
}

pub fn start_params(parameters: &Parameters) -> Result<Values> {
    let expected = "a JSON object of strings, numbers or booleans, or an array of `prop` and `value`";
    parameters.parsed("startParams", expected, values).map(Option::unwrap_or_default)
}

/// A number keeps the digits that it was written with.
fn values(json: &str) -> Option<Values> {
    #[derive(Deserialize)]
    struct Typed<'a> {
        prop: String,
        #[serde(borrow)]
        value: Option<&'a RawValue>,
    }
    let text = |value: &RawValue| match value.get().as_bytes().first()? {
        b'"' => serde_json::from_str(value.get()).ok(),
        b'{' | b'[' | b'n' => None,
        _ => Some(value.get().to_owned()),
    };
    if let Ok(typed) = serde_json::from_str::<Vec<Typed<'_>>>(json) {
        return typed
            .into_iter()
            .map(|one| Some((one.prop, one.value.map_or(Some(String::new()), text)?)))
            .collect();
    }
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(json).ok()?;
    members.into_iter().map(|(name, value)| Some((name, text(value)?))).collect()
}
