//! `process-definition`: making, changing, releasing and deleting workflows.

use std::collections::BTreeSet;

use axum::extract::{FromRequest, Path, Request};
use axum::http::HeaderMap;
use axum::routing::{get, post, put};
use iruka_dolphin::import::{self, File};
use iruka_dolphin::{Dag, Finding};
use iruka_model::access::Role;
use iruka_model::spec::Workflow;
use iruka_model::{Name, limits};
use iruka_store::NumberedWorkflow;
use serde_json::{Value, json};

use super::dags::release_state;
use super::draft::{Draft, check_is_offline};
use super::names::{Names, Routes};
use super::parameters::{Parameters, Within};
use super::project::{Id, Project};
use super::reply::{Code, Created, Failure, Reply, created, or_code};
use super::{admission, definitions, references};
use crate::error::ApiError;

const RELEASE_STATES: &[&str] = &["ONLINE", "OFFLINE"];
const EXECUTION_TYPES: &[&str] = &["PARALLEL", "SERIAL_WAIT", "SERIAL_DISCARD", "SERIAL_PRIORITY"];

pub fn routes() -> Routes {
    Routes::default()
        .in_project("/process-definition", post(create))
        .in_project("/process-definition/import", post(import))
        .in_project("/process-definition/batch-delete", post(delete_several))
        .in_project("/process-definition/{id}", put(update).delete(delete))
        .in_project("/process-definition/{id}/release", post(release))
        .in_project("/process-definition/{id}/versions/{version}", get(switch_version))
}

/// A large body is read only for a caller who may save it.
async fn read_large<const LIMIT: usize>(project: &Project, request: Request) -> Result<Parameters, Failure> {
    project.require(Role::Developer)?;
    Ok(Within::<LIMIT>::from_request(request, &()).await?.0)
}

async fn create(project: Project, names: Names, request: Request) -> Created {
    let saved = or_code(Code::CreatingDefinitionFailed, async {
        let parameters = read_large::<{ limits::DEFINITION_BYTES }>(&project, request).await?;
        let mut draft = Draft::new(&project).await?;
        fill(&mut draft.dag, &parameters)?;
        draft.dag.definition.release_state = Some(release_state(false).to_owned());
        let code = draft.dag.definition.code;
        let findings = draft.save(names).await?;
        saved(&project, code, &findings).await
    });
    created(saved.await)
}

async fn update(project: Project, names: Names, Id(code): Id<i64>, request: Request) -> Reply {
    or_code(Code::UpdatingDefinitionFailed, async {
        let parameters = read_large::<{ limits::DEFINITION_BYTES }>(&project, request).await?;
        let workflow = project.workflow(code).await?;
        check_is_offline(&workflow, Code::EditingOnlineDefinition)?;
        let mut draft = Draft::of(&project, &workflow).await?;
        fill(&mut draft.dag, &parameters)?;
        let state = parameters.word("releaseState", RELEASE_STATES)?.unwrap_or("OFFLINE");
        draft.dag.definition.release_state = Some(state.to_owned());
        let findings = draft.save(names).await?;
        saved(&project, code, &findings).await
    })
    .await
}

fn fill(dag: &mut Dag, parameters: &Parameters) -> Result<(), Failure> {
    dag.tasks = parameters.required_json("taskDefinitionJson")?;
    dag.relations = parameters.required_json("taskRelationJson")?;
    if dag.tasks.is_empty() || dag.relations.is_empty() {
        return Err(Failure::because(Code::NoData, "a workflow needs a task, and a relation for each task"));
    }
    let definition = &mut dag.definition;
    definition.name = parameters.required("name")?.to_owned();
    definition.description = parameters.text("description").map(str::to_owned);
    definition.global_params = parameters.json::<Option<_>>("globalParams")?.flatten().unwrap_or_default();
    definition.timeout = parameters.number::<u32>("timeout")?.unwrap_or(0).into();
    definition.execution_type =
        Some(parameters.word("executionType", EXECUTION_TYPES)?.unwrap_or("PARALLEL").to_owned());
    if let Some(locations) = parameters.json::<Option<_>>("locations")?.flatten() {
        definition.locations = locations;
    }
    if let Some(tenant) = parameters.text("tenantCode") {
        definition.tenant_code = Some(tenant.to_owned());
    }
    Ok(())
}

async fn saved(project: &Project, code: i64, findings: &[Finding]) -> Result<Value, Failure> {
    let mut definition = definitions::dag_with_code(project, code).await?["processDefinition"].take();
    definition["findings"] = json!(findings);
    Ok(definition)
}

async fn release(project: Project, names: Names, Id(code): Id<i64>, parameters: Parameters) -> Reply {
    let Project { service, caller, workspace, .. } = &project;
    or_code(Code::ReleasingFailed, async {
        project.require(Role::Developer)?;
        parameters.required("releaseState")?;
        let online = parameters.word("releaseState", RELEASE_STATES)? == Some("ONLINE");
        let workflow = project.workflow(code).await?;
        if workflow.enabled != online {
            let mut draft = Draft::of(&project, &workflow).await?;
            draft.dag.definition.release_state = Some(release_state(online).to_owned());
            draft.save(names).await?;
        }
        if !online && workflow.schedule_enabled == Some(true) {
            service.switch_schedules(caller, &workspace.name, Some(&workflow.name), false).await?;
        }
        Ok(true.into())
    })
    .await
}

/// The earlier version is saved as a new one. The release state and the schedule belong to no version there.
async fn switch_version(
    project: Project,
    names: Names,
    Id(code): Id<i64>,
    Path((_, _, version)): Path<(String, String, String)>,
    headers: HeaderMap,
) -> Reply {
    or_code(Code::SwitchingVersionFailed, async {
        admission::refuse_cookie(&headers)?;
        project.require(Role::Developer)?;
        let number =
            version.parse().map_err(|_| ApiError::invalid("the version in the path must be a number"))?;
        let workflow = project.workflow(code).await?;
        let earlier = project
            .service
            .whole_version(&workflow, number)
            .await
            .map_err(Failure::if_missing(Code::NoVersion))?;
        let Workflow { enabled, schedule, timezone, code, share, share_read_only, .. } =
            workflow.outline.clone();
        let spec = Workflow {
            enabled,
            schedule,
            timezone,
            code,
            share,
            share_read_only,
            ..Workflow::clone(&earlier.definition)
        };
        let mut draft = Draft::from_spec(&project, &workflow, spec).await?;
        draft.dag.schedule = Draft::of(&project, &workflow).await?.dag.schedule;
        draft.save(names).await.map(|_| Value::Null)
    })
    .await
}

async fn delete(project: Project, Id(code): Id<i64>) -> Reply {
    or_code(Code::DeletingDefinitionFailed, delete_all(&project, &[code])).await
}

async fn delete_several(project: Project, parameters: Parameters) -> Reply {
    or_code(Code::DeletingDefinitionFailed, async {
        delete_all(&project, &parameters.required_numbers("codes")?).await
    })
    .await
}

async fn delete_all(project: &Project, codes: &[i64]) -> Result<Value, Failure> {
    let Project { service, caller, workspace, .. } = project;
    for workflow in leaving(project, codes).await? {
        let deleted = service.delete_workflow(caller, &workspace.name, &workflow.name).await;
        deleted.map_err(Failure::if_conflict(Code::DefinitionRunning))?;
    }
    Ok(Value::Null)
}

/// These workflows, if all of them can leave the project together.
pub async fn leaving(project: &Project, codes: &[i64]) -> Result<Vec<NumberedWorkflow>, Failure> {
    project.require(Role::Developer)?;
    let workflows = several(project, codes).await?;
    for workflow in &workflows {
        check_is_offline(workflow, Code::DeletingOnlineDefinition)?;
        if workflow.schedule_enabled == Some(true) {
            return Err(Failure::because(
                Code::DeletingOnlineSchedule,
                format!("the schedule of `{}` is ONLINE", workflow.name),
            ));
        }
        let stays = |(home, name): &&(Name, Name)| {
            *home != project.workspace.name || workflows.iter().all(|other| other.name != *name)
        };
        let referrers = references::referrers(project, workflow).await?;
        if let Some(other) = referrers.iter().find(stays) {
            let why = format!("{} refers to `{}`", references::describe(other), workflow.name);
            return Err(Failure::because(Code::DefinitionInUse, why));
        }
    }
    Ok(workflows)
}

/// Each once.
pub async fn several(project: &Project, codes: &[i64]) -> Result<Vec<NumberedWorkflow>, Failure> {
    let mut workflows = Vec::new();
    for code in codes.iter().copied().collect::<BTreeSet<_>>() {
        workflows.push(project.workflow(code).await?);
    }
    Ok(workflows)
}

async fn import(project: Project, request: Request) -> Reply {
    let Project { service, caller, workspace, .. } = &project;
    or_code(Code::ImportFailed, async {
        let file = read_large::<{ limits::IMPORT_BYTES }>(&project, request).await?.file;
        let (name, content) =
            file.ok_or_else(|| ApiError::invalid("the call needs a multipart body with the part `file`"))?;
        let request =
            import::Request { files: vec![File::new(name, Vec::from(content))], ..Default::default() };
        let options = import::Options { workspace: Some(workspace.name.clone()), ..Default::default() };
        let report = service.import(caller, request, options).await?;
        if !report.refused.is_empty() {
            let reasons: Vec<_> = report.refused.iter().map(ToString::to_string).collect();
            let why =
                format!("{}; {} other workflows were imported", reasons.join("; "), report.workflows.len());
            return Err(ApiError::invalid(why).into());
        }
        let last = report
            .workflows
            .last()
            .ok_or_else(|| Failure::because(Code::NoData, "the file holds no workflow"))?;
        let mut definition = definitions::named(&project, &last.name).await?["processDefinition"].take();
        definition["report"] = json!(report);
        Ok(definition)
    })
    .await
}
