use iruka_proto::v1;

use crate::error::Result;
use crate::service::{Caller, ForecastQuery, Service};

pub async fn get_forecast(
    service: &Service,
    caller: &Caller,
    request: v1::GetForecastRequest,
) -> Result<v1::Forecast> {
    let v1::GetForecastRequest { span, workspace, slots, pool, delay, assume } = request;
    let query = ForecastQuery { span, workspace, slots, pool, delay, assume };
    service.forecast(caller, &query).await.map(Into::into)
}
