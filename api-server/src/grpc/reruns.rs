use iruka_model::RunId;
use iruka_model::rerun::{BackfillRequest, Direction, Layer, RerunRequest};
use iruka_proto::v1;

use super::{names, required, variant};
use crate::error::Result;
use crate::service::{Caller, Service, given};

pub async fn start_rerun(
    service: &Service,
    caller: &Caller,
    request: v1::StartRerunRequest,
) -> Result<v1::Plan> {
    let asked = required("rerun", request.rerun)?;
    let layer = |layer: v1::Layer| Layer { name: layer.name.into(), workflows: names(layer.workflows) };
    let rerun = RerunRequest {
        dates: asked.dates,
        layers: asked.layers.into_iter().map(layer).collect(),
        workflows: names(asked.workflows),
        downstream: asked.downstream,
        upstream: asked.upstream,
        exclude: names(asked.exclude),
        param_name: asked.param_name,
        params: asked.params.into_iter().collect(),
        parallel: asked.parallel,
        reverse: asked.reverse,
        urgent: asked.urgent,
        dry_run: asked.dry_run,
    };
    let key = request.idempotency_key.as_deref().map(str::as_bytes);
    service.start_rerun(caller, &request.workspace, rerun, key).await.map(Into::into)
}

pub async fn start_backfill(
    service: &Service,
    caller: &Caller,
    request: v1::StartBackfillRequest,
) -> Result<v1::Plan> {
    let asked = required("backfill", request.backfill)?;
    let backfill = BackfillRequest {
        workflow: asked.workflow.into(),
        from: asked.from,
        to: asked.to,
        dates: asked.dates,
        downstream: asked.downstream,
        exclude: names(asked.exclude),
        params: asked.params.into_iter().collect(),
        parallel: asked.parallel,
        reverse: asked.reverse,
        urgent: asked.urgent,
        dry_run: asked.dry_run,
    };
    let key = request.idempotency_key.as_deref().map(str::as_bytes);
    service.start_backfill(caller, &request.workspace, backfill, key).await.map(Into::into)
}

pub async fn get_plan(service: &Service, caller: &Caller, request: v1::RunRequest) -> Result<v1::Plan> {
    service.run_plan(caller, RunId(request.id)).await.map(Into::into)
}

pub async fn get_lineage(
    service: &Service,
    caller: &Caller,
    request: v1::GetLineageRequest,
) -> Result<v1::Lineage> {
    let direction: Option<Direction> = variant::<v1::Direction>("direction", request.direction)?.into();
    let lineage =
        service.lineage(caller, &request.workspace, given(&request.workflow), direction.unwrap_or_default());
    lineage.await.map(Into::into)
}
