//! What a call outside any project starts from.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use iruka_dolphin::{Directory, Numbered};
use iruka_model::Time;
use jiff::tz::TimeZone;

use super::parameters::Parameters;
use super::project::{Project, show_time_in};
use super::reply::Failure;
use crate::gate;
use crate::service::{Caller, Service};

pub struct Visitor {
    pub service: Arc<Service>,
    pub caller: Caller,
}

impl Visitor {
    /// The one that `projectCode` names, or else all that the caller sees.
    pub async fn projects(&self, parameters: &Parameters) -> Result<Vec<Project>, Failure> {
        let Self { service, caller } = self;
        if let Some(code) = parameters.number("projectCode")?.filter(|code| *code != 0) {
            return Ok(vec![Project::with_code(service, caller.clone(), code).await?]);
        }
        let workspaces = service.all_workspaces(caller).await?.into_iter();
        Ok(workspaces.map(|workspace| Project::new(Arc::clone(service), caller.clone(), workspace)).collect())
    }
}

/// The id of something that only has a name.
pub fn drawn_id(kind: Numbered, name: &str) -> i64 {
    Directory::default().number(kind, name)
}

pub fn show_utc(time: Time) -> String {
    show_time_in(&TimeZone::UTC, time)
}

impl FromRequestParts<Arc<Service>> for Visitor {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, service: &Arc<Service>) -> Result<Self, Failure> {
        Ok(Self { service: Arc::clone(service), caller: gate::caller(&mut parts.extensions)? })
    }
}
