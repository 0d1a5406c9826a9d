//! Every operation, once. Reads go to the store, and whatever scheduling depends on goes to the leader.

mod cluster;
mod logs;
mod runs;
mod schedules;
mod versions;
mod why;
mod workflows;
mod workspaces;

use iruka_model::command::{Answer, Command};
use iruka_model::limits;
use iruka_registry::Registry;
use iruka_runtime::transport::Dialer;
use iruka_store::Store;
use serde::Deserialize;
use tokio::sync::Semaphore;
use utoipa::IntoParams;

use crate::error::{ApiError, Result};
use crate::leader::Leader;
pub use logs::LogQuery;
pub use runs::RunQuery;
pub use workflows::ApplyOptions;

/// Reading or comparing large definitions takes many times their size in memory.
const DEFINITIONS_READ_AT_ONCE: usize = 2;

pub struct Service {
    store: Store,
    registry: Registry,
    leader: Leader,
    definition_readers: Semaphore,
}

impl Service {
    pub fn new(store: Store, registry: Registry, dialer: Dialer) -> Self {
        Self {
            store,
            registry,
            leader: Leader::new(dialer),
            definition_readers: Semaphore::new(DEFINITIONS_READ_AT_ONCE),
        }
    }

    async fn command(&self, command: Command) -> Result<Answer> {
        self.leader.command(self.leader.new_command_id(), command).await
    }
}

fn unexpected<T>(answer: Answer) -> Result<T> {
    Err(ApiError::Internal(format!("the leader gave an answer of the wrong kind: {answer:?}")))
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct PageQuery {
    /// How many items to give at most. Default: 100.
    #[param(minimum = 1, maximum = 1000)]
    pub limit: Option<u32>,
    /// The `next` of the page before.
    pub cursor: Option<String>,
}

impl PageQuery {
    fn limit(&self) -> Result<u32> {
        match self.limit.unwrap_or(100) {
            limit @ 1..=limits::PAGE => Ok(limit),
            _ => Err(ApiError::invalid(format!("`limit` must be from 1 to {}", limits::PAGE))),
        }
    }

    fn numbered_cursor<T: std::str::FromStr>(&self) -> Result<Option<T>> {
        let parsed = Some(self.cursor()).filter(|cursor| !cursor.is_empty()).map(str::parse).transpose();
        parsed.map_err(|_| ApiError::invalid("`cursor` is not the `next` of a page of this list"))
    }

    fn cursor(&self) -> &str {
        self.cursor.as_deref().unwrap_or_default()
    }
}
