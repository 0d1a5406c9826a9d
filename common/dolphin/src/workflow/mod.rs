//! One whole workflow, each way.

use iruka_model::spec::Workflow;

use crate::{Dag, Directory, Finding, Release};

/// What a translation needs beside the workflow itself.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub release: Release,
    /// The workspace that the workflow is in.
    pub workspace: &'a str,
    pub directory: &'a Directory,
    /// For times that come without a zone.
    pub timezone: Option<&'a str>,
}

pub struct Translated {
    pub workflow: Workflow,
    pub findings: Vec<Finding>,
}

/// An error is why its graph cannot be known.
pub fn to_workflow(_dag: &Dag, _context: Context) -> Result<Translated, String> {
    unimplemented!()
}

/// `code` is the workflow's. Ids, versions, users and times are left for the caller to fill in.
pub fn to_dag(_workflow: &Workflow, _code: i64, _context: Context) -> Dag {
    unimplemented!()
}
