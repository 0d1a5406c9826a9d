//! `projects`: workspaces, and the defaults that clients keep with one.

use std::sync::Arc;

use axum::routing::get;
use iruka_model::access::Role;
use iruka_model::command::Refusal;
use iruka_model::workspace::{NewWorkspace, Workspace};
use iruka_store::Counted;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::dags::with;
use super::names::Routes;
use super::paging::{Paging, is_sought};
use super::parameters::Parameters;
use super::project::{Project, show_time_in};
use super::reply::{Code, Created, Failure, Reply, created, or_code};
use super::visitor::Visitor;
use crate::error::ApiError;
use crate::service::{Caller, Service};

/// The subjects of notes.
const DESCRIPTION: &str = "description";
const PREFERENCE: &str = "preference";
const DESCRIPTION_CHARS: usize = 255;

pub fn routes() -> Routes {
    Routes::default()
        .route("/projects", get(page).post(create))
        .route("/projects/list", get(list))
        .route("/projects/created-and-authed", get(async |visitor: Visitor| created(list(visitor).await)))
        .in_project("", get(show).put(update).delete(delete))
        .in_project("/project-preference", get(preference).put(set_preference).post(switch_preference))
}

async fn shown(service: &Service, caller: &Caller, workspaces: &[Workspace]) -> Result<Vec<Value>, Failure> {
    let mut summaries = service.workspace_summaries(caller, workspaces, DESCRIPTION).await?;
    let show = |workspace: &Workspace| {
        let summary = summaries.remove(&workspace.id).unwrap_or_default();
        let created_at = show_time_in(&iruka_model::zone(&workspace.timezone), workspace.created_at);
        let may_write = service.check_role(caller, &workspace.name, Role::Developer).is_ok();
        json!({
            "id": workspace.id,
            "code": workspace.code,
            "name": workspace.name,
            "description": summary.note,
            "userId": 0,
            "userName": null,
            "createTime": created_at,
            "updateTime": created_at,
            "perm": if may_write { 7 } else { 2 },
            "defCount": summary.workflows,
            "instRunningCount": summary.active_runs,
        })
    };
    Ok(workspaces.iter().map(show).collect())
}

async fn one(Project { service, caller, workspace, .. }: &Project) -> Result<Value, Failure> {
    Ok(shown(service, caller, std::slice::from_ref(workspace)).await?.remove(0))
}

async fn page(Visitor { service, caller }: Visitor, parameters: Parameters) -> Reply {
    or_code(Code::ListingProjectsFailed, async {
        let (paging, mut all) = (Paging::of(&parameters)?, service.all_workspaces(&caller).await?);
        all.retain(|workspace| is_sought(&parameters, &workspace.name));
        let Counted { items, total } = paging.cut(all);
        Ok(paging.page(&Counted { items: shown(&service, &caller, &items).await?, total }, Value::clone))
    })
    .await
}

async fn list(Visitor { service, caller }: Visitor) -> Reply {
    let all = async { Ok(shown(&service, &caller, &service.all_workspaces(&caller).await?).await?.into()) };
    or_code(Code::ListingProjectsFailed, all).await
}

async fn show(project: Project) -> Reply {
    or_code(Code::ListingProjectsFailed, one(&project)).await
}

fn description(parameters: &Parameters) -> Result<Option<&str>, ApiError> {
    match parameters.text("description") {
        Some(text) if text.chars().nth(DESCRIPTION_CHARS).is_some() => {
            Err(ApiError::invalid(format!("`description` is longer than {DESCRIPTION_CHARS} characters")))
        }
        text => Ok(text),
    }
}

async fn create(Visitor { service, caller }: Visitor, parameters: Parameters) -> Created {
    let project = or_code(Code::CreatingProjectFailed, async {
        let (name, description) = (parameters.required("projectName")?, description(&parameters)?);
        // Making one that exists with another code is refused, so of two calls at once only one succeeds.
        let new = NewWorkspace { code: Some(iruka_runtime::random_id()) };
        service.create_workspace(&caller, name, new).await.map_err(|error| match error {
            ApiError::Refused(Refusal::Conflict(_)) => {
                Failure::because(Code::ProjectExists, format!("there is already a project `{name}`"))
            }
            other => other.into(),
        })?;
        // What the leader answers with has no id.
        let workspace = service.workspace(&caller, name).await?;
        if description.is_some() {
            service.set_note(&caller, &workspace, DESCRIPTION, description).await?;
        }
        one(&Project::new(Arc::clone(&service), caller.clone(), workspace)).await
    });
    created(project.await)
}

async fn update(project: Project, parameters: Parameters) -> Reply {
    let Project { service, caller, workspace, .. } = &project;
    or_code(Code::UpdatingProjectFailed, async {
        project.require(Role::Admin)?;
        if parameters.required("projectName")? != &*workspace.name {
            return Err(ApiError::invalid(
                "a project cannot be renamed, since shares, roles and tokens have its name",
            )
            .into());
        }
        service.set_note(caller, workspace, DESCRIPTION, description(&parameters)?).await?;
        one(&project).await
    })
    .await
}

async fn delete(Project { service, caller, workspace, .. }: Project) -> Reply {
    or_code(Code::DeletingProjectFailed, async {
        let deleted = service.delete_workspace(&caller, &workspace.name).await;
        deleted.map(|()| Value::Null).map_err(Failure::if_conflict(Code::ProjectHasDefinitions))
    })
    .await
}

/// Clients fill their forms from it. No run reads it.
#[derive(Serialize, Deserialize)]
struct Preference {
    preferences: String,
    /// 1 if it is in use.
    state: u8,
}

impl Preference {
    async fn of(Project { service, caller, workspace, .. }: &Project) -> Result<Option<Self>, ApiError> {
        Ok(service
            .notes(caller, workspace)
            .await?
            .get(PREFERENCE)
            .and_then(|note| serde_json::from_str(note).ok()))
    }

    async fn save(&self, Project { service, caller, workspace, .. }: &Project) -> Result<(), ApiError> {
        service.set_note(caller, workspace, PREFERENCE, Some(&json!(self).to_string())).await
    }

    fn shown(&self, Project { workspace, .. }: &Project) -> Value {
        with(self, json!({"id": workspace.id, "code": workspace.code, "projectCode": workspace.code}))
    }
}

async fn preference(project: Project) -> Reply {
    let shown =
        async { Ok(Preference::of(&project).await?.map(|preference| preference.shown(&project)).into()) };
    or_code(Code::Internal, shown).await
}

async fn set_preference(project: Project, parameters: Parameters) -> Reply {
    or_code(Code::UpdatingPreferenceFailed, async {
        let state = Preference::of(&project).await?.map_or(1, |present| present.state);
        let preference =
            Preference { preferences: parameters.required("projectPreferences")?.to_owned(), state };
        preference.save(&project).await?;
        Ok(preference.shown(&project))
    })
    .await
}

async fn switch_preference(project: Project, parameters: Parameters) -> Reply {
    or_code(Code::UpdatingPreferenceFailed, async {
        project.require(Role::Developer)?;
        parameters.required("state")?;
        let state = u8::from(parameters.word("state", &["0", "1"])? == Some("1"));
        let present = Preference::of(&project)
            .await?
            .ok_or_else(|| ApiError::invalid("this project has no preference"))?;
        Preference { state, ..present }.save(&project).await?;
        Ok(Value::Null)
    })
    .await
}
