use iruka_model::preview::{EvaluationRequest, TicksRequest};
use iruka_model::schedule::Schedule;
use iruka_proto::v1;

use crate::error::{ApiError, Result};
use crate::service::{Caller, LayerQuery, Service};

pub async fn check_workflow(
    service: &Service,
    caller: &Caller,
    request: v1::CheckWorkflowRequest,
) -> Result<v1::Check> {
    service.check_workflow(caller, &request.workspace, request.text.into()).await.map(Into::into)
}

pub async fn evaluate_template(
    service: &Service,
    caller: &Caller,
    request: v1::EvaluateTemplateRequest,
) -> Result<v1::Evaluation> {
    let v1::EvaluateTemplateRequest { workspace, template, condition, event, params, at, timezone } = request;
    let request =
        EvaluationRequest { template, condition, event, params: params.into_iter().collect(), at, timezone };
    service.evaluate(caller, &workspace, request).await.map(Into::into)
}

pub async fn list_ticks(
    service: &Service,
    caller: &Caller,
    request: v1::ListTicksRequest,
) -> Result<v1::Ticks> {
    let v1::ListTicksRequest { workspace, cron, every, start, end, calendar, timezone, count, after } =
        request;
    let every = every.as_deref().map(str::parse).transpose();
    let every = every.map_err(|why| ApiError::invalid(format!("`every`: {why}")))?;
    let schedule =
        Schedule { cron, every, start, end, calendar: calendar.map(Into::into), ..Schedule::default() };
    service.ticks(caller, &workspace, TicksRequest { schedule, timezone, count, after }).await.map(Into::into)
}

pub async fn read_plan_file(
    service: &Service,
    caller: &Caller,
    request: v1::ReadPlanFileRequest,
) -> Result<v1::PlanFile> {
    let v1::ReadPlanFileRequest { workspace, content, domain, layer, from_layer } = request;
    let query = LayerQuery { domain, layer, from_layer };
    service.read_plan_file(caller, &workspace, content.into(), query).await.map(Into::into)
}
