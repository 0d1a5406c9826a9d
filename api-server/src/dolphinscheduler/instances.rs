//! `process-instances`: runs.

use std::collections::BTreeSet;
use std::time::Duration;

use iruka_model::run::{Mode, RunState, Trigger};
use iruka_model::{RunId, WorkflowId};
use iruka_store::{NumberedRun, RunSearch};
use serde_json::{Value, json};

use super::paging::Paging;
use super::parameters::{Parameters, Unsupported};
use super::project::{Id, Project};
use super::reply::{Code, Failure, Reply, Success, or_code};
use crate::error::{ApiError, Result};

const UNSUPPORTED: &[Unsupported] = &[
    Unsupported { name: "executorName", neutral: None, advice: "`iruka audit` shows who started a run" },
    Unsupported { name: "host", neutral: None, advice: "a run belongs to no one host" },
];

/// The first is this call's own. To pass over another would answer with the runs of other workflows.
const WORKFLOW_FILTERS: [&str; 3] = ["processDefineCode", "processDefinitionCode", "workflowDefinitionCode"];

const STATES: [RunState; 8] = {
    use RunState::*;
    [Queued, Running, Pausing, Paused, Stopping, Stopped, Failed, Succeeded]
};

fn state_name(state: RunState) -> &'static str {
    match state {
        RunState::Queued => "SERIAL_WAIT",
        RunState::Running => "RUNNING_EXECUTION",
        RunState::Pausing => "READY_PAUSE",
        RunState::Paused => "PAUSE",
        RunState::Stopping => "READY_STOP",
        RunState::Stopped => "STOP",
        RunState::Failed => "FAILURE",
        RunState::Succeeded => "SUCCESS",
    }
}

pub async fn list(project: Project, parameters: Parameters) -> Reply {
    let Project { service, caller, workspace, .. } = &project;
    or_code(Code::ListingInstancesFailed, async {
        parameters.refuse(UNSUPPORTED)?;
        let (paging, search) = (Paging::of(&parameters)?, search(&project, &parameters)?);
        let found = service.search_runs(caller, workspace, search, paging.window()).await?;
        Ok(paging.page(&found, |run| instance(&project, run)))
    })
    .await
}

pub async fn show(project: Project, Id(id): Id<RunId>) -> Reply {
    let Project { service, caller, workspace, .. } = &project;
    let run =
        service.numbered_run(caller, workspace, id).await.map_err(Failure::if_missing(Code::NoInstance))?;
    Ok(Success(instance(&project, &run)))
}

fn search<'a>(project: &Project, parameters: &'a Parameters) -> Result<RunSearch<'a>> {
    let time =
        |name| parameters.parsed(name, "a time such as 2026-01-15 02:00:00", |text| project.read_time(text));
    let states = format!("one of {}", STATES.map(state_name).join(", "));
    let state = |name: &str| STATES.into_iter().find(|state| state_name(*state) == name);
    Ok(RunSearch {
        workflow: workflow_filter(parameters)?,
        state: parameters.parsed("stateType", &states, state)?,
        text: parameters.text("searchVal"),
        started_from: time("startDate")?,
        // The bound takes in the whole of its second.
        started_before: time("endDate")?.map(|end| end + Duration::from_secs(1)),
    })
}

fn workflow_filter(parameters: &Parameters) -> Result<Option<WorkflowId>> {
    let mut codes = BTreeSet::new();
    for name in WORKFLOW_FILTERS {
        codes.extend(parameters.number::<WorkflowId>(name)?.filter(|code| *code != WorkflowId(0)));
    }
    if codes.len() > 1 {
        return Err(ApiError::invalid("the parameters name more than one workflow"));
    }
    Ok(codes.pop_first())
}

fn instance(project: &Project, NumberedRun { label, record }: &NumberedRun) -> Value {
    json!({
        "id": record.id,
        "name": label,
        "processDefinitionCode": record.workflow,
        "processDefinitionVersion": record.version,
        "projectCode": project.workspace.code,
        "state": state_name(record.state),
        "commandType": if record.trigger == Trigger::Schedule { "SCHEDULER" } else { "START_PROCESS" },
        "scheduleTime": project.show_time(record.planned_at),
        "startTime": project.show_time(record.started_at),
        "endTime": record.ended_at.map(|end| project.show_time(end)),
        "duration": record.ended_at.map(|end| duration(end.since(record.started_at))),
        "isSubProcess": if matches!(record.trigger, Trigger::Parent(_)) { "YES" } else { "NO" },
        "dryRun": u8::from(record.mode == Mode::Dry),
    })
}

fn duration(length: Duration) -> String {
    let seconds = length.as_secs().max(1);
    let parts =
        [(seconds / 86_400, 'd'), (seconds / 3600 % 24, 'h'), (seconds / 60 % 60, 'm'), (seconds % 60, 's')];
    let shown =
        parts.into_iter().filter(|(count, _)| *count > 0).map(|(count, unit)| format!("{count}{unit}"));
    shown.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_has_no_zero_parts_and_is_at_least_a_second() {
        for (seconds, text) in [(0, "1s"), (60, "1m"), (3605, "1h 5s"), (93_784, "1d 2h 3m 4s")] {
            assert_eq!(duration(Duration::from_secs(seconds)), text);
        }
    }
}
