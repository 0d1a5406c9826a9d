use iruka_model::cluster::{Cluster, Worker, WorkerState};

use super::{strings, timestamp};
use crate::v1;

same_variants!(WorkerState: Ready, Draining, Drained, LowMemory, LowDisk, Unreachable);
lists!(Worker => Workers);

impl From<Cluster> for v1::Cluster {
    fn from(cluster: Cluster) -> Self {
        Self {
            leader: cluster.leader,
            masters: cluster.masters,
            workers: cluster.workers.into_iter().map(Into::into).collect(),
        }
    }
}

impl From<Worker> for v1::Worker {
    fn from(worker: Worker) -> Self {
        Self {
            id: worker.id.0,
            name: worker.name.to_string(),
            state: v1::WorkerState::from(worker.state).into(),
            groups: strings(&worker.groups),
            slots: worker.slots,
            running: worker.running,
            since: Some(timestamp(worker.since)),
        }
    }
}
