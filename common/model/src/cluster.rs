//! The servers of an installation, as users see them.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Name, Time};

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
    pub name: Name,
    pub state: WorkerState,
    pub groups: Vec<Name>,
    /// How many attempts it runs at once, at most.
    pub slots: u32,
    pub running: u32,
    /// When it entered this state.
    pub since: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum WorkerState {
    Ready,
    /// It holds attempts but is not connected. They are lost unless it returns in time.
    Unreachable,
}
