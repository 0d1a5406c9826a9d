//! What every call below `/projects/{project}` starts from.

use std::collections::HashMap;
use std::str::FromStr;
use std::sync::Arc;

use axum::extract::{FromRequestParts, Path};
use axum::http::request::Parts;
use iruka_dolphin::Directory;
use iruka_model::access::Role;
use iruka_model::workspace::Workspace;
use iruka_model::{Time, zone};
use iruka_store::NumberedWorkflow;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::reply::{Code, Failure};
use crate::error::ApiError;
use crate::gate;
use crate::service::{Caller, Service};

const TIME_FORMAT: &str = "%Y-%m-%d %H:%M:%S";

/// A workspace that the caller can see.
pub struct Project {
    pub service: Arc<Service>,
    pub caller: Caller,
    pub workspace: Workspace,
    zone: TimeZone,
}

pub fn show_time_in(zone: &TimeZone, time: Time) -> String {
    zone.to_datetime(Timestamp::from(time)).strftime(TIME_FORMAT).to_string()
}

pub fn read_time_in(zone: &TimeZone, text: &str) -> Option<Time> {
    zone.to_timestamp(DateTime::strptime(TIME_FORMAT, text).ok()?).ok().map(Time::from)
}

impl Project {
    pub fn new(service: Arc<Service>, caller: Caller, workspace: Workspace) -> Self {
        Self { service, caller, zone: zone(&workspace.timezone), workspace }
    }

    pub async fn with_code(service: &Arc<Service>, caller: Caller, code: i64) -> Result<Self, Failure> {
        let workspace =
            service.workspace_with_code(&caller, code).await.map_err(Failure::if_missing(Code::NoProject))?;
        Ok(Self::new(Arc::clone(service), caller, workspace))
    }

    pub fn require(&self, role: Role) -> Result<(), ApiError> {
        self.service.check_role(&self.caller, &self.workspace.name, role)
    }

    pub async fn workflow(&self, code: i64) -> Result<NumberedWorkflow, Failure> {
        let found = self.service.numbered_workflow(&self.caller, &self.workspace, code).await;
        found.map_err(Failure::if_missing(Code::NoDefinition))
    }

    pub async fn directory(&self) -> Result<Directory, ApiError> {
        self.service.directory(&self.caller, &self.workspace).await
    }

    pub fn show_time(&self, time: Time) -> String {
        show_time_in(&self.zone, time)
    }

    pub fn read_time(&self, text: &str) -> Option<Time> {
        read_time_in(&self.zone, text)
    }
}

impl FromRequestParts<Arc<Service>> for Project {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, service: &Arc<Service>) -> Result<Self, Failure> {
        let caller = gate::caller(&mut parts.extensions)?;
        Self::with_code(service, caller, number_in_path(parts, "project").await?).await
    }
}

/// The `{id}` of a path.
pub struct Id<T>(pub T);

impl<S: Sync, T: FromStr> FromRequestParts<S> for Id<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Failure> {
        number_in_path(parts, "id").await.map(Self)
    }
}

pub async fn number_in_path<T: FromStr>(parts: &mut Parts, name: &str) -> Result<T, Failure> {
    let path = Path::<HashMap<String, String>>::from_request_parts(parts, &()).await.ok();
    path.and_then(|path| path.get(name)?.parse().ok()).ok_or_else(|| {
        Failure::new(
            Code::InvalidParameter,
            ApiError::invalid(format!("the {name} in the path must be a number")),
        )
    })
}
