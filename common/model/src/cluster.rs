//! The servers of an installation, as users see them.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Name, Time, WorkerId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Cluster {
    /// The address of the master that schedules.
    pub leader: Option<String>,
    /// The addresses of all masters, the leader included.
    pub masters: Vec<String>,
    pub workers: Vec<Worker>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Worker {
    /// Stays the same for as long as its data folder does.
    pub id: WorkerId,
    pub name: Name,
    pub state: WorkerState,
    pub groups: Vec<Name>,
    /// How many attempts it runs at once, at most.
    pub slots: u32,
    pub running: u32,
    /// When it last connected or disconnected.
    pub since: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum WorkerState {
    Ready,
    /// It takes no new work, and has some left.
    Draining,
    Drained,
    /// It takes no new work until it has more memory free.
    LowMemory,
    /// It takes no new work until it has more disk space free.
    LowDisk,
    /// It is not connected to the leader. Any attempts that it holds are lost unless it returns in time.
    Unreachable,
}

/// What is known of the workers now. It changes too often to be stored with each task that it affects.
pub trait Presence {
    /// Whether some worker of the group takes new work, if that is known.
    fn has_ready_worker(&self, _group: &str) -> Option<bool> {
        None
    }

    fn is_unreachable(&self, _worker: WorkerId) -> bool {
        false
    }
}

/// Nothing is known.
impl Presence for () {}
