//! What a text, a template, a schedule or a plan file would come to. None of it changes anything.

use std::time::Duration;

use bytes::Bytes;
use iruka_model::access::Role;
use iruka_model::command::Definition;
use iruka_model::file::{self, Check, Source};
use iruka_model::preview::{Evaluation, EvaluationRequest, Surroundings, Ticks, TicksRequest};
use iruka_model::rerun::{LayerChoice, PlanFile};
use tokio::task::spawn_blocking;
use utoipa::IntoParams;

use super::{Caller, Service, given, now};
use crate::error::{ApiError, Result};

/// Someone is typing, so a check does not wait out a failover. Saving asks the leader again.
const LEADER_PATIENCE: Duration = Duration::from_secs(3);

#[derive(Debug, Default, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LayerQuery {
    /// The domains to rerun.
    #[param(required = false)]
    pub domain: Vec<String>,
    /// Only these layers, in this order.
    #[param(required = false)]
    pub layer: Vec<String>,
    /// Leave out the layers before this one.
    pub from_layer: Option<String>,
}

impl Service {
    pub async fn check_workflow(&self, caller: &Caller, workspace: &str, text: Bytes) -> Result<Check> {
        let home = self.workspace(caller, workspace).await?.name;
        let (read, into) = (text.clone(), home.clone());
        let (mut check, definition) = self
            .read_in_turn(move || {
                let (check, valid) = file::check(&read, &into);
                (check, valid.map(|workflow| Definition::new(into, workflow)))
            })
            .await?;
        let may_ask = caller.role(workspace) >= Some(Role::Developer) && self.leader.is_connected();
        let Some(definition) = definition.filter(|_| may_ask) else { return Ok(check) };

        let name = definition.workflow.name.clone();
        let trial = self.save_definitions(caller, vec![definition], true);
        let (messages, remarks) = match tokio::time::timeout(LEADER_PATIENCE, trial).await {
            Ok(Ok(saved)) => {
                (saved.into_iter().flat_map(|saved| saved.warnings).collect(), &mut check.warnings)
            }
            Ok(Err(ApiError::Refused(refusal))) => (vec![refusal.to_string()], &mut check.errors),
            Ok(Err(error)) => return Err(error),
            Err(_) => return Ok(check),
        };
        if !messages.is_empty() {
            remarks
                .extend(self.read_in_turn(move || file::remarks_on(&text, messages, &[&name, &home])).await?);
        }
        Ok(check)
    }

    pub async fn evaluate(
        &self,
        caller: &Caller,
        workspace: &str,
        request: EvaluationRequest,
    ) -> Result<Evaluation> {
        let surroundings = self.surroundings(caller, workspace).await?;
        Ok(spawn_blocking(move || request.evaluate(surroundings, now())).await?)
    }

    pub async fn ticks(&self, caller: &Caller, workspace: &str, request: TicksRequest) -> Result<Ticks> {
        let surroundings = self.surroundings(caller, workspace).await?;
        spawn_blocking(move || request.ticks(&surroundings, now())).await?.map_err(ApiError::invalid)
    }

    pub async fn read_plan_file(
        &self,
        caller: &Caller,
        workspace: &str,
        bytes: Bytes,
        query: LayerQuery,
    ) -> Result<PlanFile> {
        self.workspace(caller, workspace).await?;
        let read = move || {
            let domains =
                file::read_plan(Source { path: "body", bytes: &bytes }).map_err(ApiError::BadDefinition)?;
            let (mut layers, mut warnings) = (Vec::new(), Vec::new());
            if !query.domain.is_empty() {
                let choice = LayerChoice {
                    domains: &query.domain,
                    layers: &query.layer,
                    from_layer: given(&query.from_layer),
                };
                layers =
                    choice.layers(&domains, |warning| warnings.push(warning)).map_err(ApiError::invalid)?;
            }
            Ok(PlanFile { domains, layers, warnings })
        };
        self.read_in_turn(read).await?
    }

    async fn surroundings(&self, caller: &Caller, workspace: &str) -> Result<Surroundings> {
        let workspace = self.workspace(caller, workspace).await?;
        Ok(Surroundings {
            calendars: self.store.calendars(workspace.id).await?.into_iter().collect(),
            workspace,
        })
    }
}
