//! The layers that a plan file on disk has for a rerun.

use std::path::Path;

use iruka_model::file::{self, Source};
use iruka_model::rerun::{Layer, LayerChoice};

use crate::failure::usage;
use crate::files::{self, Mistakes};
use crate::output;

pub fn read(path: &Path, choice: &LayerChoice) -> anyhow::Result<Vec<Layer>> {
    let (bytes, path) = (files::bytes(path)?, path.display().to_string());
    let source = Source { path: &path, bytes: &bytes };
    let domains = file::read_plan(source).map_err(|diagnostics| Mistakes::new(diagnostics, &[]))?;
    choice.layers(&domains, output::warning).map_err(|message| usage!("{path}: {message}"))
}
