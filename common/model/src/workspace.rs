//! Workspaces and the workflows saved in them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Name, Time, ValidWorkflow, WorkflowId, WorkspaceId};

/// The workspace that always exists.
pub const DEFAULT_WORKSPACE: &str = "default";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Workspace {
    pub name: Name,
    /// The number that identifies it for good.
    pub code: WorkspaceId,
    pub created_at: Time,
}

/// What is known of a workflow without reading its tasks.
#[derive(Clone, Debug, PartialEq)]
pub struct WorkflowHead {
    pub id: WorkflowId,
    pub workspace: WorkspaceId,
    pub name: Name,
    pub version: u32,
    /// Tells whether a definition differs from the current version.
    pub digest: String,
    /// A deleted workflow keeps its versions, so that its runs stay readable.
    pub deleted: bool,
}

/// One saved version, which never changes.
#[derive(Clone, Debug)]
pub struct Version {
    pub workflow: WorkflowId,
    pub number: u32,
    pub definition: Arc<ValidWorkflow>,
}

/// A line of a list of workflows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct WorkflowSummary {
    pub workspace: Name,
    pub name: Name,
    pub version: u32,
    pub description: Option<String>,
    /// How many tasks it has.
    pub tasks: u32,
    pub updated_at: Time,
}

/// What saving did, or in a dry run would do, to one workflow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Saved {
    pub workspace: Name,
    pub name: Name,
    pub version: u32,
    pub change: Change,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Change {
    Created,
    Updated,
    Unchanged,
    Deleted,
}

/// One page of a list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Pass this as `cursor` to get the next page. Null on the last one.
    pub next: Option<String>,
}
