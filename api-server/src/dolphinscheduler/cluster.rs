//! `monitor`, `worker-groups`, the health check and the version.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::get;
use iruka_dolphin::Numbered;
use iruka_model::cluster::{Worker, WorkerState};
use iruka_model::spec::TaskSettings;
use iruka_model::workspace::{Grants, Workspace};
use iruka_model::{Name, Time};
use serde_json::{Value, json};

use super::names::Routes;
use super::paging::{Paging, is_sought};
use super::parameters::Parameters;
use super::project::Project;
use super::reply::{Code, Failure, Reply, Success, or_code};
use super::visitor::{Visitor, drawn_id, show_utc};
use crate::service::Service;

/// Clients choose their names by it. This is the last release that has all the routes served here.
const RELEASE: &str = "3.4.1";

pub fn routes() -> Routes {
    Routes::default()
        .route("/ui-plugins/query-product-info", get(async || Success(json!({"version": RELEASE}))))
        .route("/monitor/MASTER", get(masters))
        .route("/monitor/masters", get(masters))
        .route("/monitor/WORKER", get(workers))
        .route("/monitor/workers", get(workers))
        .route("/monitor/databases", get(databases))
        .route("/worker-groups", get(page_groups))
        .route("/worker-groups/all", get(group_names))
        .route("/worker-groups/worker-address-list", get(worker_names))
        .in_project("/worker-group", get(granted_groups).post(grant_groups))
}

/// It has no envelope, and needs no credential.
pub async fn health(State(service): State<Arc<Service>>) -> (StatusCode, Json<Value>) {
    let (code, status) = match service.check_ready().await {
        Ok(()) => (StatusCode::OK, "UP"),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "DOWN"),
    };
    (code, Json(json!({"status": status, "components": {"api": {"status": status}}})))
}

fn server(id: usize, host: &str, port: u16, since: Option<Time>, figures: &Value) -> Value {
    let figures = figures.to_string();
    json!({"id": id, "host": host, "port": port, "createTime": since.map(show_utc), "resInfo": figures, "heartBeatInfo": figures})
}

async fn masters(Visitor { service, caller }: Visitor) -> Reply {
    let cluster = service.cluster(&caller).await?;
    let master = |(id, address): (usize, &String)| {
        let (host, port) = address.rsplit_once(':').unwrap_or((address, ""));
        server(
            id,
            host,
            port.parse().unwrap_or(0),
            None,
            &json!({"isLeader": cluster.leader.as_ref() == Some(address)}),
        )
    };
    Ok(Success((1..).zip(&cluster.masters).map(master).collect()))
}

async fn connected(Visitor { service, caller }: &Visitor) -> Result<Vec<Worker>, Failure> {
    let workers = service.cluster(caller).await?.workers.into_iter();
    Ok(workers.filter(|worker| worker.state != WorkerState::Unreachable).collect())
}

/// A worker listens on no port, so it goes by its name.
async fn workers(visitor: Visitor) -> Reply {
    let worker = |(id, worker): (usize, Worker)| {
        let status = if worker.state == WorkerState::Ready { "NORMAL" } else { "BUSY" };
        let figures =
            json!({"serverStatus": status, "slots": worker.slots, "threadPoolUsage": worker.running});
        server(id, &worker.name, 0, Some(worker.since), &figures)
    };
    Ok(Success((1..).zip(connected(&visitor).await?).map(worker).collect()))
}

async fn databases(Visitor { service, caller }: Visitor) -> Reply {
    service.check_database(&caller).await?;
    Ok(Success(json!([{"state": "YES", "date": show_utc(jiff::Timestamp::now().into())}])))
}

async fn worker_names(visitor: Visitor) -> Reply {
    Ok(Success(connected(&visitor).await?.iter().map(|worker| &*worker.name).collect()))
}

fn granted(workspace: &Workspace) -> impl Iterator<Item = &Name> {
    workspace.worker_groups.iter().filter(|group| ***group != *Workspace::EVERY_GROUP)
}

/// Each with its workers. A group exists once a worker serves it or a workspace is granted it.
async fn groups(visitor: &Visitor) -> Result<BTreeMap<Name, Vec<Name>>, Failure> {
    let (workers, workspaces) =
        (connected(visitor).await?, visitor.service.all_workspaces(&visitor.caller).await?);
    let named = workspaces.iter().flat_map(granted).cloned().chain([TaskSettings::DEFAULT_GROUP.into()]);
    let mut groups: BTreeMap<_, _> = named.map(|group| (group, Vec::new())).collect();
    for Worker { name, groups: served, .. } in workers {
        served.into_iter().for_each(|group| groups.entry(group).or_default().push(name.clone()));
    }
    Ok(groups)
}

async fn page_groups(visitor: Visitor, parameters: Parameters) -> Reply {
    or_code(Code::ListingWorkerGroupsFailed, async {
        let found = groups(&visitor).await?.into_iter().filter(|(name, _)| is_sought(&parameters, name));
        Ok(Paging::of(&parameters)?.page_of(found.map(|(name, workers)| {
            json!({
                "id": drawn_id(Numbered::WorkerGroup, &name),
                "name": name,
                "addrList": workers.iter().map(|worker| &**worker).collect::<Vec<_>>().join(","),
                "systemDefault": *name == *TaskSettings::DEFAULT_GROUP,
                "source": "CONFIG",
            })
        })))
    })
    .await
}

async fn group_names(visitor: Visitor) -> Reply {
    or_code(Code::ListingWorkerGroupsFailed, async {
        Ok(groups(&visitor).await?.keys().map(|name| &**name).collect())
    })
    .await
}

async fn granted_groups(Project { workspace, .. }: Project) -> Success {
    let group = |name: &Name| json!({"id": drawn_id(Numbered::WorkerGroup, name), "projectCode": workspace.code, "workerGroup": name});
    Success(granted(&workspace).map(group).collect())
}

async fn grant_groups(Project { service, caller, workspace, .. }: Project, parameters: Parameters) -> Reply {
    or_code(Code::AssigningWorkerGroupsFailed, async {
        let wanted: BTreeSet<Name> =
            parameters.required("workerGroups")?.split(',').map(|name| name.trim().into()).collect();
        let revoke_worker_groups =
            workspace.worker_groups.iter().filter(|group| !wanted.contains(*group)).cloned().collect();
        let grants = Grants {
            grant_worker_groups: wanted.into_iter().collect(),
            revoke_worker_groups,
            ..Grants::default()
        };
        service.update_grants(&caller, &workspace.name, grants).await?;
        Ok(Value::Null)
    })
    .await
}
