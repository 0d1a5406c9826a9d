//! `executors`: starting runs.

use std::collections::BTreeMap;

use iruka_model::Values;
use iruka_model::command::{Refusal, Start};
use serde_json::json;
use serde_json::value::RawValue;

use super::parameters::{Parameters, Unsupported};
use super::project::Project;
use super::reply::{Code, Failure, Reply, or_code};
use crate::error::ApiError;

const fn only(name: &'static str, neutral: &'static str, advice: &'static str) -> Unsupported {
    Unsupported { name, neutral: Some(neutral), advice }
}

const BACKFILL: &str = "`iruka backfill` runs a range of dates";
const UNSUPPORTED: &[Unsupported] = &[
    only("execType", "START_PROCESS", BACKFILL),
    only("commandType", "START_PROCESS", BACKFILL),
    only("failureStrategy", "CONTINUE", "set `on_failure: stop_run` in the workflow"),
    only("warningType", "NONE", "no alert would be sent"),
    only("processInstancePriority", "MEDIUM", "set `priority` in the workflow"),
    only("workerGroup", "default", "set `worker_group` in the workflow"),
    only("tenantCode", "default", "set `run_as` in the workflow"),
    only("environmentCode", "-1", "set `env` in the workflow"),
    only("testFlag", "0", "the run would use the real connections"),
    Unsupported { name: "startNodeList", neutral: None, advice: "`iruka start` selects tasks by name" },
];

/// The run is committed before the answer, so the caller's next list has it.
pub async fn start(Project { service, caller, workspace, .. }: Project, parameters: Parameters) -> Reply {
    or_code(Code::StartFailed, async {
        parameters.refuse(UNSUPPORTED)?;
        let code = parameters.required_number("processDefinitionCode")?;
        let params =
            parameters.parsed("startParams", "a JSON object of strings, numbers or booleans", values)?;
        let dry_run =
            parameters.parsed("dryRun", "0 or 1", |flag| matches!(flag, "0" | "1").then(|| flag == "1"))?;
        let no_definition = Failure::if_missing(Code::NoDefinition);
        let workflow = service.numbered_workflow(&caller, &workspace, code).await.map_err(&no_definition)?;
        if parameters.number::<u32>("version")?.is_some_and(|version| version != workflow.version) {
            let why = format!("`version` can only be {}; a run takes the current one", workflow.version);
            return Err(ApiError::invalid(why).into());
        }
        let start = Start {
            workspace: workspace.name.clone(),
            workflow: workflow.name,
            params: params.unwrap_or_default(),
            dry_run: dry_run.unwrap_or(false),
            ..Start::default()
        };
        match service.start_run(&caller, start, None).await {
            Ok(run) => Ok(json!(run.id)),
            Err(error @ ApiError::Refused(Refusal::Conflict(_))) if !workflow.enabled => {
                Err(Failure::new(Code::DefinitionOffline, error))
            }
            Err(error) => Err(no_definition(error)),
        }
    })
    .await
}

/// A number keeps the digits that it was written with.
fn values(json: &str) -> Option<Values> {
    let text = |value: &str| match value.as_bytes().first()? {
        b'"' => serde_json::from_str(value).ok(),
        b'{' | b'[' | b'n' => None,
        _ => Some(value.to_owned()),
    };
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(json).ok()?;
    members.into_iter().map(|(name, value)| Some((name, text(value.get())?))).collect()
}
