use iruka_model::forecast::{Forecast, ForecastRun, ForecastStep};

use super::{string, strings, timestamp};
use crate::v1;

impl From<Forecast> for v1::Forecast {
    fn from(forecast: Forecast) -> Self {
        Self {
            from: Some(timestamp(forecast.from)),
            until: Some(timestamp(forecast.until)),
            assumed: forecast.assumed.to_string(),
            runs: forecast.runs.into_iter().map(Into::into).collect(),
            critical_path: forecast.critical_path.into_iter().map(Into::into).collect(),
        }
    }
}

impl From<ForecastRun> for v1::ForecastRun {
    fn from(run: ForecastRun) -> Self {
        Self {
            workspace: string(run.workspace),
            workflow: string(run.workflow),
            id: run.id.map(|id| id.0),
            planned_at: Some(timestamp(run.planned_at)),
            timezone: string(run.timezone),
            starts_at: run.starts_at.map(timestamp),
            ends_at: run.ends_at.map(timestamp),
            state: v1::RunState::from(run.state).into(),
            deadline: run.deadline.map(timestamp),
            misses_deadline: run.misses_deadline,
            problem: run.problem,
            without_history: strings(&run.without_history),
        }
    }
}

impl From<ForecastStep> for v1::ForecastStep {
    fn from(step: ForecastStep) -> Self {
        Self {
            workspace: string(step.workspace),
            workflow: string(step.workflow),
            planned_at: Some(timestamp(step.planned_at)),
            task: string(step.task),
            ready_at: Some(timestamp(step.ready_at)),
            starts_at: step.starts_at.map(timestamp),
            ends_at: step.ends_at.map(timestamp),
        }
    }
}
