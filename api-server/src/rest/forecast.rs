use axum::Json;
use axum::extract::{Query, State};
use iruka_model::forecast::Forecast;

use super::Api;
use crate::error::{ApiError, Result};
use crate::service::{Caller, ForecastQuery};

/// Forecast what will start and end when
///
/// Plays the schedules and the active runs on a virtual clock, and changes nothing. `slots`, `pool` and `delay`
/// may be repeated.
#[utoipa::path(
    get, path = "/api/v1/forecast", params(ForecastQuery),
    responses((status = OK, description = "The runs of the caller's workspaces.", body = Forecast))
)]
pub async fn get_forecast(
    State(service): Api,
    caller: Caller,
    // As pairs, since a struct cannot take a repeated key.
    Query(pairs): Query<Vec<(String, String)>>,
) -> Result<Json<Forecast>> {
    let mut query = ForecastQuery::default();
    for (key, value) in pairs {
        match &*key {
            "span" => query.span = Some(value),
            "workspace" => query.workspace = Some(value),
            "slots" => query.slots.push(value),
            "pool" => query.pool.push(value),
            "delay" => query.delay.push(value),
            "assume" => query.assume = Some(value),
            _ => return Err(ApiError::invalid(format!("a forecast takes no `{key}`"))),
        }
    }
    service.forecast(&caller, &query).await.map(Json)
}
