//! What a workflow refers to outside itself. These are rows in the store, so "what uses this?" is a query.

use std::collections::BTreeSet;

use serde::Serialize;
use strum::{EnumString, IntoStaticStr};

use crate::Name;
use crate::spec::{Depends, TaskKind, Workflow, locate};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Reference {
    pub kind: ReferenceKind,
    /// As it is written, so a workflow's may be `workspace/name`.
    pub name: Name,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, EnumString, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ReferenceKind {
    /// As a sub-workflow.
    Calls,
    /// For a whole run of the same period, with no way round it.
    Awaits,
    /// For the same period, but only for one task or as one of several choices.
    AwaitsInPart,
    /// Only for earlier periods.
    AwaitsPast,
    Pool,
    Calendar,
}

impl ReferenceKind {
    pub fn is_to_workflow(self) -> bool {
        !matches!(self, Self::Pool | Self::Calendar)
    }
}

/// `workspace` is the one that the workflow is saved in.
pub fn references(workflow: &Workflow, workspace: &str) -> BTreeSet<Reference> {
    let mut found = BTreeSet::new();
    let mut note = |kind, name: &Name| _ = found.insert(Reference { kind, name: name.clone() });
    workflow
        .schedule
        .iter()
        .flat_map(|schedule| &schedule.calendar)
        .for_each(|name| note(ReferenceKind::Calendar, name));
    for task in workflow.tasks.values() {
        task.policy(&workflow.defaults).pool.into_iter().for_each(|pool| note(ReferenceKind::Pool, pool));
        match &task.kind {
            Some(TaskKind::Depends(depends)) if task.is_enabled() => {
                awaited(depends, (workspace, &workflow.name), true, &mut note);
            }
            Some(kind) => {
                kind.callee().into_iter().for_each(|callee| note(ReferenceKind::Calls, callee.workflow))
            }
            None => {}
        }
    }
    found
}

fn awaited(
    depends: &Depends,
    home: (&str, &str),
    is_needed: bool,
    note: &mut impl FnMut(ReferenceKind, &Name),
) {
    if let Some(workflow) = &depends.workflow {
        let is_current =
            depends.period(locate(workflow, home.0) == home).is_ok_and(|period| period.reaches_own_time());
        let kind = match (is_current, is_needed && depends.task.is_none()) {
            (false, _) => ReferenceKind::AwaitsPast,
            (true, true) => ReferenceKind::Awaits,
            (true, false) => ReferenceKind::AwaitsInPart,
        };
        note(kind, workflow);
    }
    depends.all.iter().for_each(|inner| awaited(inner, home, is_needed, note));
    depends.any.iter().for_each(|inner| awaited(inner, home, is_needed && depends.any.len() == 1, note));
}
