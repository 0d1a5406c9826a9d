//! Environments, task groups, alert groups and tenants, which can only be listed here.
//!
//! Each belongs to a workspace, so a list has those of all the caller's projects, or of the one in `projectCode`.

use std::sync::Arc;

use axum::routing::{MethodRouter, get};
use iruka_dolphin::Numbered;
use iruka_model::Name;
use iruka_model::environment::NamedEnvironment;
use iruka_model::workspace::Pool;
use serde_json::{Value, json};

use super::dags::with;
use super::names::Routes;
use super::paging::{Paging, is_sought};
use super::parameters::Parameters;
use super::project::Project;
use super::reply::{Failure, Reply, Success};
use super::visitor::Visitor;
use crate::error::ApiError;
use crate::service::Service;

#[derive(Clone, Copy)]
enum Setting {
    Environment,
    TaskGroup,
    AlertGroup,
    Tenant,
}

pub fn routes() -> Routes {
    Routes::default()
        .route("/environment/list-paging", page(Setting::Environment))
        .route("/environment/query-environment-list", list(Setting::Environment))
        .route("/task-group/list-paging", page(Setting::TaskGroup))
        .route("/task-group/query-list-by-projectCode", page(Setting::TaskGroup))
        .route("/alert-groups", page(Setting::AlertGroup))
        .route("/alert-groups/list", list(Setting::AlertGroup))
        .route("/tenants", page(Setting::Tenant))
        .route("/tenants/list", list(Setting::Tenant))
}

fn page(setting: Setting) -> MethodRouter<Arc<Service>> {
    get(move |visitor: Visitor, parameters: Parameters| async move {
        let paging = Paging::of(&parameters)?;
        Reply::Ok(Success(paging.page_of(setting.sought(&visitor, &parameters).await?)))
    })
}

fn list(setting: Setting) -> MethodRouter<Arc<Service>> {
    get(move |visitor: Visitor, parameters: Parameters| async move {
        Reply::Ok(Success(setting.sought(&visitor, &parameters).await?.into()))
    })
}

impl Setting {
    async fn sought(self, visitor: &Visitor, parameters: &Parameters) -> Result<Vec<Value>, Failure> {
        let mut all = Vec::new();
        for project in visitor.projects(parameters).await? {
            let (kind, mut found) = self.of(&project).await?;
            found.retain(|(name, _)| {
                is_sought(parameters, name) && parameters.text("name").is_none_or(|part| name.contains(part))
            });
            if !found.is_empty() {
                let directory = project.directory().await?;
                all.extend(found.into_iter().map(|(name, fields)| {
                    let id = directory.number(kind, &name);
                    with(fields, json!({"id": id, "code": id, "projectCode": project.workspace.code}))
                }));
            }
        }
        Ok(all)
    }

    async fn of(
        self,
        Project { service, caller, workspace, .. }: &Project,
    ) -> Result<(Numbered, Vec<(Name, Value)>), ApiError> {
        let home = &workspace.name;
        Ok(match self {
            Self::Environment => {
                let show = |NamedEnvironment { name, content }| {
                    let exports =
                        content.variables.iter().map(|(name, value)| format!("export {name}={value}\n"));
                    let config = exports.chain([content.setup.clone()]).collect::<String>();
                    (
                        name.clone(),
                        json!({"name": name, "config": config, "description": content.description}),
                    )
                };
                (
                    Numbered::Environment,
                    service.environments(caller, home).await?.into_iter().map(show).collect(),
                )
            }
            Self::TaskGroup => {
                let show = |Pool { name, slots, running, .. }| {
                    (
                        name.clone(),
                        json!({"name": name, "groupSize": slots, "useSize": running, "status": "YES"}),
                    )
                };
                (Numbered::TaskGroup, service.pools(caller, home).await?.into_iter().map(show).collect())
            }
            Self::AlertGroup => {
                let names =
                    service.alert_channels(caller, home).await?.into_iter().map(|channel| channel.name);
                (Numbered::AlertGroup, names.map(|name| (name.clone(), json!({"groupName": name}))).collect())
            }
            Self::Tenant => (
                Numbered::Tenant,
                workspace.run_as.iter().map(|name| (name.clone(), json!({"tenantCode": name}))).collect(),
            ),
        })
    }
}
