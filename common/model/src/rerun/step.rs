//! A rerun as the engine sees it: a generated workflow, each of whose tasks runs one workflow for one planned time.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::run::Manner;
use crate::{Name, RunId, Time, Values};

/// Parts `rerun` or `backfill` from the run's id in the name of a generated workflow.
const MARK: char = '#';

pub fn generated_name(kind: &str, run: RunId) -> Name {
    format!("{kind}{MARK}{run}").into()
}

pub fn is_generated_name(name: &str) -> bool {
    name.split_once(MARK)
        .is_some_and(|(kind, run)| matches!(kind, "rerun" | "backfill") && run.parse::<RunId>().is_ok())
}

/// Starts a run with the rights of whoever asked for the rerun, so no file may hold one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub workspace: Name,
    pub workflow: Name,
    pub planned_at: Time,
    /// The zone that its planned time is shown in.
    pub timezone: Name,
    /// Start parameters. These are data, never templates.
    #[serde(default, skip_serializing_if = "Values::is_empty")]
    pub params: Values,
    /// The business date that it is run for, as `2026-01-15`.
    pub date: Name,
    pub layer: Name,
    /// What the date parameter is in this run, whether it is passed or comes from the workflow's own macro.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// How many steps of this workflow may run at once. The same in all of them.
    pub parallel: u32,
    /// Earlier steps. It makes one run for each event that they publish to its workflow's topic.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub events_from: Vec<Name>,
    /// If they publish none, it makes no run. Otherwise it then makes one, with no event.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub needs_event: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub manner: Option<Arc<Manner>>,
}

/// Marks every run that is part of a rerun, down to sub-workflows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Membership {
    pub rerun: RunId,
    /// Whether all other work goes first.
    pub yields: bool,
}

/// What started the run that holds a rerun.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    pub yields: bool,
    /// The workspaces of its steps, but for its own. Seeing or steering it takes the same role in each.
    pub others: Vec<Name>,
}
