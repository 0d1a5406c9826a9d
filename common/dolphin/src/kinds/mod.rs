//! The tasks that workers run, each way.
#![allow(dead_code)]

use iruka_model::spec::{Task, Workflow};

use crate::dag::TaskDefinition;
use crate::{Context, Dag, Finding};

/// Gives `task` its kind, and all else that follows from `taskType` and `taskParams`. An error is why it cannot run.
pub fn read(
    _source: &TaskDefinition,
    _dag: &Dag,
    _context: Context,
    _task: &mut Task,
    _findings: &mut Vec<Finding>,
) -> Result<(), String> {
    unimplemented!()
}

/// Fills in `taskType` and `taskParams`. `None` if DolphinScheduler has no such kind.
pub fn write(
    _task: &Task,
    _workflow: &Workflow,
    _context: Context,
    _target: &mut TaskDefinition,
) -> Option<()> {
    unimplemented!()
}
