//! The gRPC front, with reflection and health.

use std::sync::Arc;

use axum::Router;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use iruka_model::command::{Control, Retry, Start};
use iruka_model::schedule::CalendarDays;
use iruka_model::workspace::{Page, WorkspaceUpdate};
use iruka_model::{Name, RunId, file, limits};
use iruka_proto::v1;
use iruka_proto::v1::iruka_server::{Iruka, IrukaServer, SERVICE_NAME};
use tonic::server::NamedService;
use tonic::{Request, Response, Status};
use tonic_health::ServingStatus;
use tonic_health::pb::health_server::HealthServer;
use tonic_health::server::{HealthReporter, HealthService};

use crate::error::ApiError;
use crate::gate::Gate;
use crate::service::{ApplyOptions, LogQuery, PageQuery, RunQuery, Service};

pub async fn router(service: Arc<Service>, gate: &Gate) -> Router {
    fn path<S: NamedService>(_: &S) -> String {
        format!("/{}/{{method}}", S::NAME)
    }
    let reporter = HealthReporter::new();
    reporter.set_service_status(SERVICE_NAME, ServingStatus::Serving).await;
    let health = HealthServer::new(HealthService::from_health_reporter(reporter));
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(v1::DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let current = reflection().build_v1().expect("the descriptors were built with the services");
    let alpha = reflection().build_v1alpha().expect("the descriptors were built with the services");
    let iruka = IrukaServer::new(Front(service)).max_decoding_message_size(limits::DEFINITION_BYTES);
    Router::new()
        .route_service(&path(&iruka), iruka)
        .route_layer(gate.clone())
        // These describe the server, and hold nobody's data.
        .route_service(&path(&health), health)
        .route_service(&path(&current), current)
        .route_service(&path(&alpha), alpha)
}

struct Front(Arc<Service>);

type Answer<T> = Result<Response<T>, Status>;

fn answer<T, Wire: From<T>>(result: Result<T, ApiError>) -> Answer<Wire> {
    Ok(Response::new(result?.into()))
}

fn items<T, Wire: From<T>>(page: Page<T>) -> (Vec<Wire>, Option<String>) {
    (page.items.into_iter().map(Into::into).collect(), page.next)
}

fn duration(wait: Option<prost_types::Duration>) -> Result<std::time::Duration, ApiError> {
    wait.unwrap_or_default().try_into().map_err(|_| ApiError::invalid("`wait` is negative"))
}

/// Left out, such a field would read as zero or false, which is a choice of its own.
fn required<T>(name: &str, value: Option<T>) -> Result<T, ApiError> {
    value.ok_or_else(|| ApiError::invalid(format!("`{name}` is missing")))
}

fn names(names: Vec<String>) -> Vec<Name> {
    names.into_iter().map(Name::from).collect()
}

impl Front {
    async fn control(&self, request: Request<v1::RunRequest>, control: Control) -> Answer<v1::Run> {
        answer(self.0.control_run(RunId(request.into_inner().id), control).await)
    }
}

#[tonic::async_trait]
impl Iruka for Front {
    type WatchRunStream = BoxStream<'static, Result<v1::Run, Status>>;
    type ReadLogStream = BoxStream<'static, Result<v1::LogText, Status>>;

    async fn create_workspace(&self, request: Request<v1::WorkspaceRequest>) -> Answer<v1::Workspace> {
        answer(self.0.create_workspace(&request.into_inner().name).await)
    }

    async fn get_workspace(&self, request: Request<v1::WorkspaceRequest>) -> Answer<v1::Workspace> {
        answer(self.0.workspace(&request.into_inner().name).await)
    }

    async fn list_workspaces(
        &self,
        request: Request<v1::ListWorkspacesRequest>,
    ) -> Answer<v1::ListWorkspacesResponse> {
        let v1::ListWorkspacesRequest { limit, cursor } = request.into_inner();
        let (items, next) = items(self.0.workspaces(&PageQuery { limit, cursor }).await?);
        Ok(Response::new(v1::ListWorkspacesResponse { items, next }))
    }

    async fn apply(&self, request: Request<v1::ApplyRequest>) -> Answer<v1::ApplyResponse> {
        let v1::ApplyRequest { text, workspace, prune, dry_run } = request.into_inner();
        answer(self.0.apply(text.into(), ApplyOptions { workspace, prune, dry_run }).await)
    }

    async fn put_workflow(&self, request: Request<v1::PutWorkflowRequest>) -> Answer<v1::Saved> {
        let v1::PutWorkflowRequest { workspace, name, text, if_version } = request.into_inner();
        answer(self.0.put_workflow(&workspace, &name, text.into(), if_version).await)
    }

    async fn get_workflow(&self, request: Request<v1::GetWorkflowRequest>) -> Answer<v1::Workflow> {
        let v1::GetWorkflowRequest { workspace, name, version } = request.into_inner();
        let version = self.0.workflow(&workspace, &name, version).await?;
        let text = file::to_yaml(&version.definition);
        Ok(Response::new(v1::Workflow { workspace, name, version: version.number, text }))
    }

    async fn list_workflows(
        &self,
        request: Request<v1::ListWorkflowsRequest>,
    ) -> Answer<v1::ListWorkflowsResponse> {
        let v1::ListWorkflowsRequest { workspace, limit, cursor } = request.into_inner();
        let (items, next) = items(self.0.workflows(&workspace, &PageQuery { limit, cursor }).await?);
        Ok(Response::new(v1::ListWorkflowsResponse { items, next }))
    }

    async fn delete_workflow(&self, request: Request<v1::NamedRequest>) -> Answer<v1::Saved> {
        let v1::NamedRequest { workspace, name } = request.into_inner();
        answer(self.0.delete_workflow(&workspace, &name).await)
    }

    async fn start_run(&self, request: Request<v1::StartRunRequest>) -> Answer<v1::Run> {
        let v1::StartRunRequest {
            workspace,
            workflow,
            params,
            at,
            idempotency_key,
            dry_run,
            test,
            only,
            from,
            to,
        } = request.into_inner();
        let params = params.into_iter().collect();
        let start = Start {
            workspace: workspace.into(),
            workflow: workflow.into(),
            params,
            at,
            dry_run,
            test,
            event: None,
            only: names(only),
            from: names(from),
            to: names(to),
        };
        answer(self.0.start_run(start, idempotency_key.as_deref().map(str::as_bytes)).await)
    }

    async fn get_run(&self, request: Request<v1::GetRunRequest>) -> Answer<v1::Run> {
        let v1::GetRunRequest { id, wait } = request.into_inner();
        answer(self.0.run(RunId(id), duration(wait)?).await)
    }

    async fn list_runs(&self, request: Request<v1::ListRunsRequest>) -> Answer<v1::ListRunsResponse> {
        let v1::ListRunsRequest { workspace, workflow, state, limit, cursor } = request.into_inner();
        let state = v1::RunState::try_from(state)
            .map_err(|_| ApiError::invalid("`state` is not a state of a run"))?;
        let query = RunQuery { workflow, state: state.into(), page: PageQuery { limit, cursor } };
        let (items, next) = items(self.0.runs(&workspace, &query).await?);
        Ok(Response::new(v1::ListRunsResponse { items, next }))
    }

    async fn watch_run(&self, request: Request<v1::RunRequest>) -> Answer<Self::WatchRunStream> {
        let updates = Arc::clone(&self.0).watch_run(RunId(request.into_inner().id));
        Ok(Response::new(updates.map_ok(Into::into).err_into().boxed()))
    }

    async fn pause_run(&self, request: Request<v1::RunRequest>) -> Answer<v1::Run> {
        self.control(request, Control::Pause).await
    }

    async fn resume_run(&self, request: Request<v1::RunRequest>) -> Answer<v1::Run> {
        self.control(request, Control::Resume).await
    }

    async fn stop_run(&self, request: Request<v1::RunRequest>) -> Answer<v1::Run> {
        self.control(request, Control::Stop).await
    }

    async fn retry_run(&self, request: Request<v1::RetryRunRequest>) -> Answer<v1::Run> {
        let v1::RetryRunRequest { id, all, from, latest, params } = request.into_inner();
        answer(
            self.0
                .retry_run(
                    RunId(id),
                    Retry { all, from: names(from), latest, params: params.into_iter().collect() },
                )
                .await,
        )
    }

    async fn decide_task(&self, request: Request<v1::DecideTaskRequest>) -> Answer<v1::Run> {
        let request = request.into_inner();
        let decision = required("decision", request.decision().into())?;
        answer(self.0.decide_task(RunId(request.run), &request.task, decision, request.comment).await)
    }

    async fn explain_run(&self, request: Request<v1::RunRequest>) -> Answer<v1::Why> {
        answer(self.0.why(RunId(request.into_inner().id)).await)
    }

    async fn update_workspace(&self, request: Request<v1::UpdateWorkspaceRequest>) -> Answer<v1::Workspace> {
        let request = request.into_inner();
        let join = v1::Join::try_from(request.join)
            .map_err(|_| ApiError::invalid("`join` is neither any nor all"))?
            .into();
        let set = request.set_variables.into_iter().map(|(name, value)| (name, Some(value)));
        let variables = request.unset_variables.into_iter().map(|name| (name, None)).chain(set).collect();
        answer(
            self.0
                .update_workspace(
                    &request.name,
                    WorkspaceUpdate { timezone: request.timezone, join, variables },
                )
                .await,
        )
    }

    async fn list_pools(&self, request: Request<v1::WorkspaceRequest>) -> Answer<v1::Pools> {
        answer(self.0.pools(&request.into_inner().name).await)
    }

    async fn put_pool(&self, request: Request<v1::PutPoolRequest>) -> Answer<v1::Pool> {
        let v1::PutPoolRequest { workspace, name, slots } = request.into_inner();
        answer(self.0.put_pool(&workspace, &name, required("slots", slots)?).await)
    }

    async fn delete_pool(&self, request: Request<v1::NamedRequest>) -> Answer<()> {
        let v1::NamedRequest { workspace, name } = request.into_inner();
        answer(self.0.delete_pool(&workspace, &name).await)
    }

    async fn list_calendars(&self, request: Request<v1::WorkspaceRequest>) -> Answer<v1::Calendars> {
        answer(self.0.calendars(&request.into_inner().name).await)
    }

    async fn get_calendar(&self, request: Request<v1::NamedRequest>) -> Answer<v1::Calendar> {
        let v1::NamedRequest { workspace, name } = request.into_inner();
        answer(self.0.calendar(&workspace, &name).await)
    }

    async fn put_calendar(&self, request: Request<v1::PutCalendarRequest>) -> Answer<v1::Calendar> {
        let v1::PutCalendarRequest { workspace, calendar } = request.into_inner();
        let v1::Calendar { name, weekdays, holidays, workdays } = calendar.unwrap_or_default();
        answer(self.0.put_calendar(&workspace, &name, CalendarDays { weekdays, holidays, workdays }).await)
    }

    async fn delete_calendar(&self, request: Request<v1::NamedRequest>) -> Answer<()> {
        let v1::NamedRequest { workspace, name } = request.into_inner();
        answer(self.0.delete_calendar(&workspace, &name).await)
    }

    async fn list_versions(
        &self,
        request: Request<v1::ListVersionsRequest>,
    ) -> Answer<v1::ListVersionsResponse> {
        let v1::ListVersionsRequest { workspace, name, limit, cursor } = request.into_inner();
        let (items, next) = items(self.0.versions(&workspace, &name, &PageQuery { limit, cursor }).await?);
        Ok(Response::new(v1::ListVersionsResponse { items, next }))
    }

    async fn diff_versions(&self, request: Request<v1::DiffVersionsRequest>) -> Answer<v1::VersionDiff> {
        let v1::DiffVersionsRequest { workspace, name, from, to } = request.into_inner();
        answer(self.0.diff(&workspace, &name, from, to).await)
    }

    async fn roll_back(&self, request: Request<v1::RollBackRequest>) -> Answer<v1::Saved> {
        let v1::RollBackRequest { workspace, name, version } = request.into_inner();
        answer(self.0.roll_back(&workspace, &name, version).await)
    }

    async fn switch_schedules(&self, request: Request<v1::SwitchSchedulesRequest>) -> Answer<v1::Schedules> {
        let v1::SwitchSchedulesRequest { workspace, workflow, enabled } = request.into_inner();
        answer(self.0.switch_schedules(&workspace, workflow.as_deref(), required("enabled", enabled)?).await)
    }

    async fn mark_days(&self, request: Request<v1::MarkDaysRequest>) -> Answer<v1::MarkedRuns> {
        let v1::MarkDaysRequest { workspace, workflow, date } = request.into_inner();
        answer(self.0.mark_days(&workspace, &workflow, date).await)
    }

    async fn read_log(&self, request: Request<v1::ReadLogRequest>) -> Answer<Self::ReadLogStream> {
        let v1::ReadLogRequest { run, task, attempt, offset, tail, follow } = request.into_inner();
        let (mut next, text) =
            Arc::clone(&self.0).log(RunId(run), LogQuery { task, attempt, offset, tail, follow }).await?;
        let piece = move |text: bytes::Bytes| {
            let offset = next;
            next += text.len() as u64;
            v1::LogText { text: text.into(), offset }
        };
        Ok(Response::new(text.map_ok(piece).err_into().boxed()))
    }

    async fn get_cluster(&self, _: Request<v1::GetClusterRequest>) -> Answer<v1::Cluster> {
        Ok(Response::new(self.0.cluster().await.into()))
    }

    async fn drain_worker(&self, request: Request<v1::DrainWorkerRequest>) -> Answer<v1::Workers> {
        let v1::DrainWorkerRequest { name, wait } = request.into_inner();
        answer(self.0.drain_worker(&name, duration(wait)?).await)
    }

    async fn resume_worker(&self, request: Request<v1::ResumeWorkerRequest>) -> Answer<v1::Workers> {
        answer(self.0.resume_worker(&request.into_inner().name).await)
    }
}
