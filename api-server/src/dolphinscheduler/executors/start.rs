//! Starting a run. It is committed before the answer, so the caller's next list has it.

use std::collections::BTreeSet;

use iruka_model::RunId;
use iruka_model::command::{Refusal, Start};
use iruka_model::run::{Choice, Manner};
use iruka_model::spec::{TaskKind, locate};
use iruka_model::workspace::Version;
use iruka_store::NumberedWorkflow;
use serde_json::{Value, json};

use super::{backfill, options, sum_up};
use crate::dolphinscheduler::names::Names;
use crate::dolphinscheduler::parameters::{Parameters, Unsupported};
use crate::dolphinscheduler::project::Project;
use crate::dolphinscheduler::reply::{Code, Failure, Reply, or_code};
use crate::error::ApiError;

const UNSUPPORTED: &[Unsupported] =
    &[Unsupported { name: "testFlag", neutral: Some("0"), advice: "the run would use the real connections" }];

struct Started {
    trigger_code: RunId,
    /// Of a backfill, those that have been made so far.
    instances: Vec<RunId>,
}

pub async fn start(project: Project, names: Names, parameters: Parameters) -> Reply {
    or_code(Code::StartFailed, async {
        let started =
            start_one(&project, &parameters, parameters.required_number("processDefinitionCode")?).await?;
        Ok(if names == Names::Newer { json!(started.instances) } else { json!(started.trigger_code) })
    })
    .await
}

pub async fn start_batch(project: Project, parameters: Parameters) -> Reply {
    or_code(Code::StartFailed, async {
        let (mut outcomes, mut seen) = (Vec::new(), BTreeSet::new());
        for code in parameters.required_numbers("processDefinitionCodes")? {
            if seen.insert(code) {
                outcomes.push((code, start_one(&project, &parameters, code).await));
            }
        }
        let started = sum_up(Code::StartFailed, outcomes)?;
        Ok(started.into_iter().flat_map(|started| started.instances).map(|id| id.0).collect())
    })
    .await
}

/// Whether the workflow and all that it calls in its own workspace could start.
pub async fn check(project: Project, parameters: Parameters) -> Reply {
    let Project { service, caller, workspace, .. } = &project;
    or_code(Code::StartFailed, async {
        let first = find(&project, parameters.required_number("processDefinitionCode")?).await?.name;
        let (mut seen, mut open) = (BTreeSet::from([first.to_string()]), vec![first.to_string()]);
        while let Some(name) = open.pop() {
            let version = service.workflow(caller, &workspace.name, &name, None).await;
            let workflow = version.map_err(Failure::if_missing(Code::NoDefinition))?.definition;
            // A workflow is checked before it is released, so its own state does not count.
            if *name != *first && !workflow.is_enabled() {
                return Err(Failure::because(
                    Code::DefinitionOffline,
                    format!("sub-workflow `{name}` is disabled"),
                ));
            }
            workflow.check_supported().map_err(ApiError::invalid)?;
            for task in workflow.tasks.values().filter(|task| task.is_enabled()) {
                let Some(callee) = task.kind.as_ref().and_then(TaskKind::callee) else { continue };
                let (home, called) = locate(callee.workflow, &workspace.name);
                if *home == *workspace.name && seen.insert(called.to_owned()) {
                    open.push(called.to_owned());
                }
            }
        }
        Ok(Value::Null)
    })
    .await
}

async fn find(project: &Project, code: i64) -> Result<NumberedWorkflow, Failure> {
    let found = project.service.numbered_workflow(&project.caller, &project.workspace, code).await;
    found.map_err(Failure::if_missing(Code::NoDefinition))
}

async fn current(project: &Project, workflow: &NumberedWorkflow) -> Result<Version, ApiError> {
    project.service.workflow(&project.caller, &project.workspace.name, &workflow.name, None).await
}

fn is_backfill(parameters: &Parameters) -> Result<bool, ApiError> {
    let kind = |name| parameters.word(name, &["START_PROCESS", "COMPLEMENT_DATA"]);
    Ok(kind("execType")?.or(kind("commandType")?) == Some("COMPLEMENT_DATA"))
}

async fn start_one(project: &Project, parameters: &Parameters, code: i64) -> Result<Started, Failure> {
    let Project { service, caller, workspace, .. } = project;
    parameters.refuse(UNSUPPORTED)?;
    let (workflow, params) = (find(project, code).await?, options::start_params(parameters)?);
    if parameters.number::<u32>("version")?.is_some_and(|version| version != workflow.version) {
        let why = format!("`version` can only be {}; a run takes the current one", workflow.version);
        return Err(ApiError::invalid(why).into());
    }
    let manner = Manner {
        dry_run: parameters.word("dryRun", &["0", "1"])? == Some("1"),
        overrides: options::overrides(project, parameters).await?.shared(),
        choice: match parameters.text("startNodeList") {
            Some(_) => options::choice(parameters, &current(project, &workflow).await?.definition, code)?,
            None => Choice::default(),
        },
    };
    if is_backfill(parameters)? {
        let version = current(project, &workflow).await?;
        let holder = backfill::start(project, parameters, (&workflow, &version), params, manner).await?;
        return Ok(Started {
            trigger_code: holder,
            instances: service.children_of(caller, holder, None).await?,
        });
    }
    let Manner { dry_run, choice: Choice { only, from, to }, overrides } = manner;
    let start = Start {
        workspace: workspace.name.clone(),
        workflow: workflow.name.clone(),
        params,
        dry_run,
        only,
        from,
        to,
        overrides,
        ..Start::default()
    };
    match service.start_run(caller, start, None).await {
        Ok(run) => Ok(Started { trigger_code: run.id, instances: vec![run.id] }),
        Err(error @ ApiError::Refused(Refusal::Conflict(_))) if !workflow.enabled => {
            Err(Failure::new(Code::DefinitionOffline, error))
        }
        Err(error) => Err(Failure::if_missing(Code::NoDefinition)(error)),
    }
}
