//! `project-parameter`: a workspace's variables.

use std::collections::BTreeMap;

use axum::routing::{get, post};
use iruka_model::access::Role;
use iruka_model::spec::Task;
use iruka_model::workspace::WorkspaceUpdate;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::names::Routes;
use super::paging::{Paging, is_sought};
use super::parameters::Parameters;
use super::project::{Id, Project};
use super::reply::{Code, Created, Failure, Reply, created, or_code};

const USUAL_TYPE: &str = "VARCHAR";

pub fn routes() -> Routes {
    Routes::default()
        .in_project("/project-parameter", get(page).post(create))
        .in_project("/project-parameter/delete", post(delete))
        .in_project("/project-parameter/{id}", get(show).put(update))
}

struct Variable {
    name: String,
    value: String,
    note: Note,
}

/// What a variable does not have in Iruka.
#[derive(Serialize, Deserialize)]
struct Note {
    code: i64,
    data_type: String,
}

fn subject(name: &str) -> String {
    format!("parameter {name}")
}

impl Variable {
    async fn all(Project { service, caller, workspace, .. }: &Project) -> Result<Vec<Self>, Failure> {
        let notes = service.notes(caller, workspace).await?;
        let variable = |(name, value): (&String, &String)| {
            let drawn = || Note {
                code: Task::default().code_in(workspace.code, name),
                data_type: USUAL_TYPE.to_owned(),
            };
            let note = notes.get(&subject(name)).and_then(|note| serde_json::from_str(note).ok());
            Self { name: name.clone(), value: value.clone(), note: note.unwrap_or_else(drawn) }
        };
        Ok(workspace.variables.iter().map(variable).collect())
    }

    async fn with_code(project: &Project, code: i64) -> Result<Self, Failure> {
        let absent = || {
            Failure::because(Code::NoParameter, format!("this project has no parameter with the code {code}"))
        };
        Self::all(project).await?.into_iter().find(|variable| variable.note.code == code).ok_or_else(absent)
    }

    fn shown(&self, project: &Project) -> Value {
        json!({
            "id": self.note.code & i64::from(i32::MAX),
            "code": self.note.code,
            "projectCode": project.workspace.code,
            "paramName": self.name,
            "paramValue": self.value,
            "paramDataType": self.note.data_type,
        })
    }
}

async fn page(project: Project, parameters: Parameters) -> Reply {
    or_code(Code::ReadingParameterFailed, async {
        let (paging, data_type) = (Paging::of(&parameters)?, parameters.text("projectParameterDataType"));
        let mut all = Variable::all(&project).await?;
        all.retain(|one| {
            is_sought(&parameters, &one.name) && data_type.is_none_or(|wanted| wanted == one.note.data_type)
        });
        Ok(paging.page(&paging.cut(all), |variable| variable.shown(&project)))
    })
    .await
}

async fn show(project: Project, Id(code): Id<i64>) -> Reply {
    or_code(Code::ReadingParameterFailed, async {
        Ok(Variable::with_code(&project, code).await?.shown(&project))
    })
    .await
}

async fn create(project: Project, parameters: Parameters) -> Created {
    created(or_code(Code::CreatingParameterFailed, save(&project, None, &parameters)).await)
}

async fn update(project: Project, Id(code): Id<i64>, parameters: Parameters) -> Reply {
    or_code(Code::UpdatingParameterFailed, save(&project, Some(code), &parameters)).await
}

async fn save(project: &Project, code: Option<i64>, parameters: &Parameters) -> Result<Value, Failure> {
    project.require(Role::Developer)?;
    let present = match code {
        Some(code) => Some(Variable::with_code(project, code).await?),
        None => None,
    };
    let (name, old_name) =
        (parameters.required("projectParameterName")?, present.as_ref().map(|present| &*present.name));
    if old_name != Some(name) && project.workspace.variables.contains_key(name) {
        return Err(Failure::because(
            Code::ParameterExists,
            format!("there is already a parameter `{name}`"),
        ));
    }
    let data_type = parameters
        .text("projectParameterDataType")
        .or(present.as_ref().map(|present| &*present.note.data_type));
    let variable = Variable {
        name: name.to_owned(),
        value: parameters.text("projectParameterValue").unwrap_or_default().to_owned(),
        note: Note {
            code: code.unwrap_or_else(iruka_runtime::random_id),
            data_type: data_type.unwrap_or(USUAL_TYPE).to_owned(),
        },
    };
    let mut changes = BTreeMap::from_iter(old_name.map(|old| (old, None)));
    changes.insert(name, Some(&variable));
    write(project, changes).await.map(|()| variable.shown(project))
}

async fn delete(project: Project, parameters: Parameters) -> Reply {
    or_code(Code::DeletingParameterFailed, async {
        project.require(Role::Developer)?;
        let variable = Variable::with_code(&project, parameters.required_number("code")?).await?;
        write(&project, [(&*variable.name, None)].into()).await.map(|()| Value::Null)
    })
    .await
}

/// `None` deletes one.
async fn write(project: &Project, changes: BTreeMap<&str, Option<&Variable>>) -> Result<(), Failure> {
    let Project { service, caller, workspace, .. } = project;
    let variables = changes
        .iter()
        .map(|(&name, variable)| (name.to_owned(), variable.map(|variable| variable.value.clone())));
    let update = WorkspaceUpdate { variables: variables.collect(), ..WorkspaceUpdate::default() };
    service.update_workspace(caller, &workspace.name, update).await?;
    for (name, variable) in changes {
        let note = variable.map(|variable| json!(variable.note).to_string());
        service.set_note(caller, workspace, &subject(name), note.as_deref()).await?;
    }
    Ok(())
}
