use std::collections::BTreeMap;
use std::time::Duration;

use iruka_model::Name;
use iruka_model::cluster::{Cluster, Worker, WorkerState};
use iruka_model::command::{Answer, Request};

use super::Service;
use crate::error::{ApiError, Result};

/// Reads stay useful while there is no leader, so they do not wait out a failover.
const GLANCE: Duration = Duration::from_secs(1);

impl Service {
    pub async fn cluster(&self) -> Cluster {
        let workers = self.workers().await;
        let leader = workers.is_some().then(|| "in-process".to_owned());
        Cluster { masters: leader.iter().cloned().collect(), leader, workers: workers.unwrap_or_default() }
    }

    /// Fails unless both reads and commands can be served.
    pub async fn check_ready(&self) -> Result<()> {
        if !self.leader.is_connected() {
            return Err(ApiError::Unavailable("there is no leader".to_owned()));
        }
        Ok(self.store.ping().await?)
    }

    pub(super) async fn slots_by_group(&self) -> Option<BTreeMap<Name, u64>> {
        let mut slots = BTreeMap::new();
        for worker in self.workers().await?.into_iter().filter(|worker| worker.state == WorkerState::Ready) {
            worker
                .groups
                .into_iter()
                .for_each(|group| *slots.entry(group).or_default() += u64::from(worker.slots));
        }
        Some(slots)
    }

    async fn workers(&self) -> Option<Vec<Worker>> {
        match tokio::time::timeout(GLANCE, self.leader.ask(Request::Workers)).await {
            Ok(Ok(Answer::Workers(workers))) => Some(workers),
            _ => None,
        }
    }
}
