//! What the schedules will do, as the engine plays it on a virtual clock.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::cluster::Worker;
use crate::run::RunState;
use crate::{Duration, Name, RunId, Time};

pub const USUAL_SPAN: Duration = Duration::from_secs(86_400);
pub const LONGEST_SPAN: Duration = Duration::from_secs(31 * 86_400);
/// For a task that has no history.
pub const USUAL_ASSUMPTION: Duration = Duration::from_secs(60);
/// The slots, pools and delays of one forecast.
pub const SUPPOSITIONS: usize = 1000;

/// What an API server asks the leader to play, once it has checked the caller's rights.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scenario {
    pub span: Duration,
    pub assumed: Duration,
    /// The workspaces that the caller sees, unless that is all of them.
    pub visible: Option<BTreeSet<Name>>,
    /// Only the runs of this workspace are listed.
    pub workspace: Option<Name>,
    pub workers: Vec<Worker>,
    /// By worker group.
    pub slots: BTreeMap<Name, u32>,
    pub pools: Vec<Supposed<u32>>,
    pub delays: Vec<Supposed<Duration>>,
}

impl Scenario {
    pub fn shows(&self, workspace: &str) -> bool {
        self.visible.as_ref().is_none_or(|visible| visible.contains(workspace))
    }
}

/// A value for the pool or the workflow of this name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Supposed<T> {
    pub workspace: Name,
    pub name: Name,
    pub value: T,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Forecast {
    pub from: Time,
    pub until: Time,
    /// How long a task with no history is taken to run.
    #[schema(value_type = String, example = "1m")]
    pub assumed: Duration,
    /// The runs that are active now or are made before `until`, in the order of their starts.
    pub runs: Vec<ForecastRun>,
    /// What holds up the run that misses its deadline by most, else the one that ends last. Earliest first.
    pub critical_path: Vec<ForecastStep>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ForecastRun {
    pub workspace: Name,
    pub workflow: Name,
    /// Null unless the run exists already.
    pub id: Option<RunId>,
    pub planned_at: Time,
    /// The IANA zone of its workflow.
    pub timezone: Name,
    /// Null if it never leaves its workflow's queue.
    pub starts_at: Option<Time>,
    /// Null if it has not ended a day after `until`.
    pub ends_at: Option<Time>,
    /// The state that it ends in, or is left in.
    pub state: RunState,
    pub deadline: Option<Time>,
    /// Whether it has not succeeded by its deadline.
    pub misses_deadline: bool,
    /// Why it does not succeed.
    pub problem: Option<String>,
    /// Its tasks whose duration is assumed.
    pub without_history: Vec<Name>,
}

/// One task on the critical path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ForecastStep {
    pub workspace: Name,
    pub workflow: Name,
    pub planned_at: Time,
    pub task: Name,
    /// When the tasks before it have ended. From then until it starts it waits for its `delay`, or for a slot.
    pub ready_at: Time,
    pub starts_at: Option<Time>,
    pub ends_at: Option<Time>,
}
