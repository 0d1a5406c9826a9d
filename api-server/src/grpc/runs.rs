use std::sync::Arc;

use futures::{StreamExt, TryStreamExt};
use iruka_model::RunId;
use iruka_model::command::{Control, Retry, Start};
use iruka_model::run::RunState;
use iruka_proto::v1;

use super::{Answers, duration, names, required, variant};
use crate::error::Result;
use crate::service::{Caller, LogQuery, PageQuery, RunQuery, Service};

pub async fn start_run(service: &Service, caller: &Caller, request: v1::StartRunRequest) -> Result<v1::Run> {
    let start = Start {
        workspace: request.workspace.into(),
        workflow: request.workflow.into(),
        params: request.params.into_iter().collect(),
        at: request.at,
        dry_run: request.dry_run,
        test: request.test,
        event: request.event,
        only: names(request.only),
        from: names(request.from),
        to: names(request.to),
        overrides: None,
    };
    service
        .start_run(caller, start, request.idempotency_key.as_deref().map(str::as_bytes))
        .await
        .map(Into::into)
}

pub async fn get_run(service: &Service, caller: &Caller, request: v1::GetRunRequest) -> Result<v1::Run> {
    service.run(caller, RunId(request.id), duration(request.wait)?).await.map(Into::into)
}

pub async fn list_runs(
    service: &Service,
    caller: &Caller,
    request: v1::ListRunsRequest,
) -> Result<v1::ListRunsResponse> {
    let v1::ListRunsRequest { workspace, workflow, state, limit, cursor, states: more, trigger, from, to } =
        request;
    let mut states = Vec::new();
    for state in more.into_iter().chain([state]) {
        states.extend(Option::<RunState>::from(variant::<v1::RunState>("state", state)?));
    }
    let trigger = variant::<v1::TriggerKind>("trigger", trigger)?.into();
    let query = RunQuery { workflow, states, trigger, from, to, page: PageQuery { limit, cursor } };
    service.runs(caller, &workspace, &query).await.map(Into::into)
}

pub async fn get_grid(service: &Service, caller: &Caller, request: v1::GetGridRequest) -> Result<v1::Grid> {
    let v1::GetGridRequest { workspace, workflow, limit, cursor } = request;
    service.grid(caller, &workspace, &workflow, PageQuery { limit, cursor }).await.map(Into::into)
}

pub async fn pause_run(service: &Service, caller: &Caller, request: v1::RunRequest) -> Result<v1::Run> {
    service.control_run(caller, RunId(request.id), Control::Pause).await.map(Into::into)
}

pub async fn resume_run(service: &Service, caller: &Caller, request: v1::RunRequest) -> Result<v1::Run> {
    service.control_run(caller, RunId(request.id), Control::Resume).await.map(Into::into)
}

pub async fn stop_run(service: &Service, caller: &Caller, request: v1::RunRequest) -> Result<v1::Run> {
    service.control_run(caller, RunId(request.id), Control::Stop).await.map(Into::into)
}

pub async fn retry_run(service: &Service, caller: &Caller, request: v1::RetryRunRequest) -> Result<v1::Run> {
    let v1::RetryRunRequest { id, all, from, latest, params } = request;
    let retry = Retry { all, from: names(from), latest, params: params.into_iter().collect(), just: None };
    service.retry_run(caller, RunId(id), retry).await.map(Into::into)
}

pub async fn decide_task(
    service: &Service,
    caller: &Caller,
    request: v1::DecideTaskRequest,
) -> Result<v1::Run> {
    let decision = required("decision", request.decision().into())?;
    service
        .decide_task(caller, RunId(request.run), &request.task, decision, request.comment)
        .await
        .map(Into::into)
}

pub async fn explain_run(service: &Service, caller: &Caller, request: v1::RunRequest) -> Result<v1::Why> {
    service.why(caller, RunId(request.id)).await.map(Into::into)
}

pub async fn watch_run(
    service: Arc<Service>,
    caller: Caller,
    request: v1::RunRequest,
) -> Result<Answers<v1::Run>> {
    Ok(service.watch_run(caller, RunId(request.id)).await?.map_ok(Into::into).err_into().boxed())
}

pub async fn read_log(
    service: Arc<Service>,
    caller: Caller,
    request: v1::ReadLogRequest,
) -> Result<Answers<v1::LogText>> {
    let v1::ReadLogRequest { run, task, attempt, offset, tail, follow, length } = request;
    let query = LogQuery { task, attempt, offset, tail, length, follow };
    let (mut next, text) = service.log(caller, RunId(run), query).await?;
    let piece = move |text: bytes::Bytes| {
        let offset = next;
        next += text.len() as u64;
        v1::LogText { text: text.into(), offset }
    };
    Ok(text.map_ok(piece).err_into().boxed())
}
