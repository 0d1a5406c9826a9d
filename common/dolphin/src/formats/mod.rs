//! The files that each release exports.

use crate::{Dag, Finding, Numbered, Release};

/// One workflow of a file, in the shape of release 3.
pub struct Export {
    pub dag: Dag,
    pub release: Release,
    /// What the file says of its own numbers, as 1.3 does of data sources.
    pub names: Vec<(Numbered, i64, iruka_model::Name)>,
    pub findings: Vec<Finding>,
}

/// `name` is for a bare definition, which has none. An error is why the file is refused.
pub fn read(_bytes: &[u8], _name: &str) -> Result<Vec<Export>, String> {
    unimplemented!()
}
