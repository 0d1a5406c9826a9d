//! Who changed or controlled what. An entry names things, and never holds their values.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Name, Time};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AuditEntry {
    pub at: Time,
    pub user: Name,
    /// Null for what belongs to no workspace, such as a user or a worker.
    pub workspace: Option<Name>,
    /// A thing and a verb, such as `run.stop`.
    pub action: Name,
    /// The thing's name or id.
    pub target: String,
    pub detail: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AuditRecord {
    /// Orders the entries of one moment, and differs between writers.
    pub serial: i64,
    pub entry: AuditEntry,
}
