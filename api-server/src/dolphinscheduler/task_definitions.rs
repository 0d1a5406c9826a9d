//! `task-definition`: one task of a workflow.

use axum::routing::{get, put};
use iruka_dolphin::dag::{Relation, TaskDefinition};
use iruka_model::access::Role;
use serde_json::Value;

use super::definitions::dag_with_code;
use super::draft::{Draft, check_is_offline};
use super::names::{Names, Routes};
use super::parameters::Parameters;
use super::project::{Id, Project};
use super::reply::{Code, Failure, Reply, or_code};
use crate::error::ApiError;

const CODES_AT_ONCE: u32 = 100;

pub fn routes() -> Routes {
    Routes::default()
        .in_project("/task-definition/gen-task-codes", get(new_codes))
        .in_project("/task-definition/{id}", get(show))
        .in_project("/task-definition/{id}/with-upstream", put(update))
}

async fn new_codes(_: Project, parameters: Parameters) -> Reply {
    or_code(Code::InvalidData, async {
        match parameters.required_number("genNum")? {
            count @ 1..=CODES_AT_ONCE => Ok((0..count).map(|_| iruka_runtime::random_id()).collect()),
            _ => Err(ApiError::invalid(format!("`genNum` must be from 1 to {CODES_AT_ONCE}")).into()),
        }
    })
    .await
}

fn no_task(code: i64) -> Failure {
    Failure::because(
        Code::NoTaskDefinition,
        format!("no workflow of this project has a task with the code {code}"),
    )
}

async fn show(project: Project, Id(code): Id<i64>) -> Reply {
    or_code(Code::ReadingTaskFailed, async {
        let homes = project.service.workflows_with_task(&project.caller, &project.workspace, code).await?;
        let mut dag = dag_with_code(&project, homes.into_iter().min().ok_or_else(|| no_task(code))?).await?;
        let mut having = |list: &str, key: &str| -> Vec<Value> {
            let entries = dag[list].as_array_mut().into_iter().flatten();
            entries.filter(|entry| entry[key] == code).map(Value::take).collect()
        };
        let mut task = having("taskDefinitionList", "code").pop().ok_or_else(|| no_task(code))?;
        task["processTaskRelationList"] = having("processTaskRelationList", "postTaskCode").into();
        Ok(task)
    })
    .await
}

async fn update(project: Project, names: Names, Id(code): Id<i64>, parameters: Parameters) -> Reply {
    or_code(Code::UpdatingTaskFailed, async {
        project.require(Role::Developer)?;
        let workflow =
            match project.service.workflows_with_task(&project.caller, &project.workspace, code).await?[..] {
                [] => return Err(no_task(code)),
                [home] => project.workflow(home).await?,
                _ => {
                    return Err(ApiError::invalid(
                        "several workflows have a task with this code; update the workflow",
                    )
                    .into());
                }
            };
        check_is_offline(&workflow, Code::EditingOnlineDefinition)?;
        let mut draft = Draft::of(&project, &workflow).await?;
        let task = draft.dag.tasks.iter_mut().find(|task| task.code == code).ok_or_else(|| no_task(code))?;
        *task = TaskDefinition { code, ..parameters.required_json("taskDefinitionJsonObj")? };
        let mut upstream = parameters.numbers("upstreamCodes")?;
        if upstream.is_empty() {
            upstream.push(0);
        }
        let relations = &mut draft.dag.relations;
        relations.retain(|relation| relation.post_task_code != code);
        relations.extend(upstream.into_iter().map(|pre_task_code| Relation {
            pre_task_code,
            post_task_code: code,
            ..Relation::default()
        }));
        draft.save(names).await.map(|_| code.into())
    })
    .await
}
