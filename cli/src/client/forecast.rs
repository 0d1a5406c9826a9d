use iruka_model::forecast::Forecast;

use super::{ApiError, Client};

impl Client {
    /// The query's keys may repeat.
    pub async fn forecast(&self, query: &[(&str, String)]) -> Result<Forecast, ApiError> {
        self.call(self.get(&["forecast"]).query(query)).await
    }
}
