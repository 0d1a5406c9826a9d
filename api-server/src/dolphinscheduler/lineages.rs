//! `lineages`: which workflows depend on which. Only those that the caller sees are shown.

use std::collections::{BTreeMap, BTreeSet};

use axum::routing::get;
use iruka_model::Name;
use iruka_model::reference::ReferenceKind;
use iruka_model::spec::{TaskKind, locate};
use iruka_store::NumberedWorkflow;
use serde_json::{Value, json};

use super::names::Routes;
use super::parameters::Parameters;
use super::project::{Id, Project};
use super::references;
use super::reply::{Code, Failure, Reply, or_code};

pub fn routes() -> Routes {
    Routes::default()
        .in_project("/lineages/list", get(of_project))
        .in_project("/lineages/query-dependent-tasks", get(dependent_tasks))
        .in_project("/lineages/{id}", get(of_workflow))
}

async fn of_project(project: Project) -> Reply {
    or_code(Code::LineageFailed, graph(&project, None)).await
}

async fn of_workflow(project: Project, Id(code): Id<i64>) -> Reply {
    or_code(Code::LineageFailed, async { graph(&project, Some(&project.workflow(code).await?)).await }).await
}

async fn graph(project: &Project, around: Option<&NumberedWorkflow>) -> Result<Value, Failure> {
    let Project { service, caller, workspace, .. } = project;
    let links = service.links(caller, workspace, around).await?;
    let edges: BTreeSet<[(Name, Name); 2]> = links
        .into_iter()
        .filter(|link| link.kind != ReferenceKind::Calls)
        .map(|link| {
            let (home, name) = locate(&link.target, &link.workspace);
            [(home.into(), name.into()), (link.workspace.clone(), link.workflow)]
        })
        .collect();
    let centre = around.map(|workflow| (workspace.name.clone(), workflow.name.clone()));
    let names: BTreeSet<_> = edges.iter().flatten().cloned().chain(centre).collect();
    let found = service.workflows_named(caller, names.into_iter().collect()).await?.into_iter();
    let nodes: BTreeMap<_, _> =
        found.map(|(home, workflow)| ((home, workflow.name.clone()), workflow)).collect();
    let relation = |[source, target]: &[(Name, Name); 2]| {
        Some(
            json!({"sourceWorkFlowCode": nodes.get(source)?.code, "targetWorkFlowCode": nodes.get(target)?.code}),
        )
    };
    let relations: Value = edges.iter().filter_map(relation).collect();
    let details: Value = nodes.values().map(detail).collect();
    // The path is the same in both releases, and 3.3 has the graph one level down.
    Ok(json!({
        "workFlowList": details,
        "workFlowRelationList": relations,
        "data": {"workFlowRelationDetailList": details, "workFlowRelationList": relations},
    }))
}

fn detail(workflow: &NumberedWorkflow) -> Value {
    let schedule = workflow.outline.schedule.as_ref();
    json!({
        "workFlowCode": workflow.code,
        "workFlowName": workflow.name,
        "workFlowPublishStatus": u8::from(workflow.enabled).to_string(),
        "scheduleStartTime": schedule.map(|schedule| &schedule.start),
        "scheduleEndTime": schedule.map(|schedule| &schedule.end),
        "crontab": schedule.map(|schedule| &schedule.cron),
        "schedulePublishStatus": u8::from(workflow.schedule_enabled == Some(true)),
        "sourceWorkFlowCode": null,
    })
}

/// The tasks that wait for a workflow, or for one task of it.
async fn dependent_tasks(project: Project, parameters: Parameters) -> Reply {
    let Project { service, caller, workspace, .. } = &project;
    or_code(Code::LineageFailed, async {
        let upstream = project.workflow(parameters.required_number("workFlowCode")?).await?;
        let own = service.whole_version(&upstream, upstream.version).await?.definition;
        let only = parameters.number::<i64>("taskCode")?.filter(|code| *code != 0);
        let is_meant = |task: Option<&Name>| {
            let code = task.and_then(|name| Some(own.tasks.get(name)?.code_in(upstream.code, name)));
            only.is_none() || only == code
        };
        let referrers = references::referrers(&project, &upstream).await?.into_iter().collect();
        let mut found = Vec::new();
        for (home, workflow) in service.workflows_named(caller, referrers).await? {
            let project_code = service.workspace(caller, &home).await?.code;
            for (name, task) in &service.whole_version(&workflow, workflow.version).await?.definition.tasks {
                let Some(TaskKind::Depends(depends)) = &task.kind else { continue };
                let waits = depends.leaves().into_iter().any(|leaf| {
                    let named = leaf.workflow.as_ref().map(|target| locate(target, &home));
                    named == Some((&*workspace.name, &*upstream.name)) && is_meant(leaf.task.as_ref())
                });
                let code = task.code_in(workflow.code, name);
                found.extend(waits.then(|| {
                    json!({
                        "projectCode": project_code,
                        "processDefinitionCode": workflow.code,
                        "processDefinitionName": workflow.name,
                        "processDefinitionVersion": workflow.version,
                        "taskType": "DEPENDENT",
                        "taskVersion": workflow.version,
                        "taskCode": code,
                        "taskName": name,
                        "taskDefinitionCode": code,
                        "taskDefinitionName": name,
                    })
                }));
            }
        }
        Ok(found.into())
    })
    .await
}
