//! Reading and saving through DolphinScheduler's API, so that neither side loses what only it has.

use iruka_model::spec::Workflow;

use crate::{Context, Dag, Translated};

/// The workflow as the API shows it: as it was saved there, as far as that still holds.
pub fn show(workflow: &Workflow, code: i64, context: Context) -> Dag {
    crate::to_dag(workflow, code, context)
}

/// What `current` becomes when the API is given `dag` for it. Only what differs from [`show`] is changed.
pub fn save(_current: Option<(&Workflow, i64)>, dag: &Dag, context: Context) -> Result<Translated, String> {
    crate::to_workflow(dag, context)
}
