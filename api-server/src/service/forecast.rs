//! Forecasts. The leader plays them; here the question is checked, and held to the caller's workspaces.

use std::str::FromStr;

use iruka_model::access::Role;
use iruka_model::command::{Answer, Request};
use iruka_model::forecast::{self, Forecast, Scenario, Supposed};
use iruka_model::spec::{TaskSettings, locate};
use iruka_model::workspace::DEFAULT_WORKSPACE;
use iruka_model::{Duration, Name};
use utoipa::IntoParams;

use super::{Caller, Service, given, unexpected};
use crate::error::{ApiError, Result};

#[derive(Debug, Default, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ForecastQuery {
    /// How far to look ahead. Default: `24h`. At most `31d`.
    pub span: Option<String>,
    /// List only this workspace's runs. It is also the home of bare names in `pool` and `delay`.
    pub workspace: Option<String>,
    /// What if a worker group had so many slots: `GROUP=N`, or `N` for the group `default`.
    #[param(required = false)]
    pub slots: Vec<String>,
    /// What if a pool had so many slots: `POOL=N`.
    #[param(required = false)]
    pub pool: Vec<String>,
    /// What if a workflow were so late: `WORKFLOW=2h`.
    #[param(required = false)]
    pub delay: Vec<String>,
    /// How long a task with no history is taken to run. Default: `1m`.
    pub assume: Option<String>,
}

impl Service {
    pub async fn forecast(&self, caller: &Caller, query: &ForecastQuery) -> Result<Forecast> {
        caller.require_more_than_a_topic()?;
        let mut scenario = query.scenario()?;
        let pools = scenario.pools.iter().map(|pool| &pool.workspace);
        let delayed = scenario.delays.iter().map(|delay| &delay.workspace);
        for workspace in scenario.workspace.iter().chain(pools).chain(delayed) {
            caller.require(workspace, Role::Viewer)?;
        }
        scenario.visible =
            (!caller.is_admin()).then(|| caller.roles().map(|(name, _)| name.clone()).collect());
        scenario.workers = match self.leader.ask_patiently(Request::Workers).await? {
            Answer::Workers(workers) => workers,
            other => return unexpected(other),
        };
        self.leader.forecast(&scenario).await
    }
}

impl ForecastQuery {
    /// As yet with no workers, and showing every workspace.
    fn scenario(&self) -> Result<Scenario> {
        let span = duration("span", &self.span)?.unwrap_or(forecast::USUAL_SPAN);
        if span.millis() == 0 || span > forecast::LONGEST_SPAN {
            let longest = forecast::LONGEST_SPAN;
            return Err(ApiError::invalid(format!("a forecast spans more than 0s and at most {longest}")));
        }
        if self.slots.len() + self.pool.len() + self.delay.len() > forecast::SUPPOSITIONS {
            let most = forecast::SUPPOSITIONS;
            return Err(ApiError::invalid(format!(
                "a forecast takes at most {most} slots, pools and delays"
            )));
        }
        let slots = self.slots.iter().map(|text| {
            let (group, slots) = text.rsplit_once('=').unwrap_or((TaskSettings::DEFAULT_GROUP, text));
            let misread = |_| ApiError::invalid(format!("`slots` is `N` or `GROUP=N`, not `{text}`"));
            Ok((Name::from(group), slots.parse().map_err(misread)?))
        });
        Ok(Scenario {
            span,
            assumed: duration("assume", &self.assume)?.unwrap_or(forecast::USUAL_ASSUMPTION),
            visible: None,
            workspace: given(&self.workspace).map(Name::from),
            workers: Vec::new(),
            slots: slots.collect::<Result<_>>()?,
            pools: self.supposed(&self.pool, "`pool` is `POOL=N`")?,
            delays: self.supposed(&self.delay, "`delay` is `WORKFLOW=DURATION`, such as `orders=2h`")?,
        })
    }

    fn supposed<T: FromStr>(&self, texts: &[String], form: &str) -> Result<Vec<Supposed<T>>> {
        let home = given(&self.workspace).unwrap_or(DEFAULT_WORKSPACE);
        let read = |text: &str| {
            let (name, value) = text.rsplit_once('=')?;
            let (workspace, name) = locate(name, home);
            Some(Supposed { workspace: workspace.into(), name: name.into(), value: value.parse().ok()? })
        };
        let misread = |text| ApiError::invalid(format!("{form}, not `{text}`"));
        texts.iter().map(|text| read(text).ok_or_else(|| misread(text))).collect()
    }
}

fn duration(key: &str, text: &Option<String>) -> Result<Option<Duration>> {
    given(text).map(str::parse).transpose().map_err(|why| ApiError::invalid(format!("`{key}`: {why}")))
}
