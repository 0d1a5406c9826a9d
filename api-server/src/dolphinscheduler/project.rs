//! What every call below `/projects/{project}` starts from.

use std::collections::HashMap;
use std::str::FromStr;
use std::sync::Arc;

use axum::extract::{FromRequestParts, Path};
use axum::http::request::Parts;
use iruka_model::workspace::Workspace;
use iruka_model::{Time, zone};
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

impl Project {
    pub fn show_time(&self, time: Time) -> String {
        self.zone.to_datetime(Timestamp::from(time)).strftime(TIME_FORMAT).to_string()
    }

    pub fn read_time(&self, text: &str) -> Option<Time> {
        self.zone.to_timestamp(DateTime::strptime(TIME_FORMAT, text).ok()?).ok().map(Time::from)
    }
}

impl FromRequestParts<Arc<Service>> for Project {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, service: &Arc<Service>) -> Result<Self, Failure> {
        let caller = gate::caller(&mut parts.extensions)?;
        let code = number_in_path(parts, "project").await?;
        let workspace =
            service.workspace_with_code(&caller, code).await.map_err(Failure::if_missing(Code::NoProject))?;
        Ok(Self { service: Arc::clone(service), caller, zone: zone(&workspace.timezone), workspace })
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

async fn number_in_path<T: FromStr>(parts: &mut Parts, name: &str) -> Result<T, Failure> {
    let path = Path::<HashMap<String, String>>::from_request_parts(parts, &()).await.ok();
    path.and_then(|path| path.get(name)?.parse().ok()).ok_or_else(|| {
        Failure::new(
            Code::InvalidParameter,
            ApiError::invalid(format!("the {name} in the path must be a number")),
        )
    })
}
