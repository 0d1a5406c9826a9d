//! A workflow's versions, kept as task and edge rows that each span a range of versions.

mod read;
mod rows;
mod write;

pub(crate) use read::{current_references, outline, self_starting, versions};
pub(crate) use write::write;
