//! What the planner reads from the store.

use std::collections::{BTreeMap, BTreeSet};

use crate::event::TopicRecord;
use crate::reference::Reference;
use crate::workspace::{WorkflowHead, Workspace};
use crate::{Time, WorkflowId};

/// Every workflow and what it refers to, without its tasks.
#[derive(Default)]
pub struct Inventory {
    pub workspaces: Vec<Workspace>,
    pub heads: Vec<WorkflowHead>,
    pub references: BTreeMap<WorkflowId, BTreeSet<Reference>>,
    pub topics: Vec<TopicRecord>,
}

/// A planned time that a workflow has run for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PastTime {
    pub at: Time,
    /// Whether each of those runs was started by another run.
    pub was_called: bool,
}
