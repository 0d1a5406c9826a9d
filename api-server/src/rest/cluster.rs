use axum::Json;
use axum::extract::State;
use iruka_model::cluster::Cluster;

use super::Api;

/// Show the masters and workers
#[utoipa::path(get, path = "/api/v1/cluster", responses((status = OK, description = "The servers.", body = Cluster)))]
pub async fn get_cluster(State(service): Api) -> Json<Cluster> {
    Json(service.cluster().await)
}
