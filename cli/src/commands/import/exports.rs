//! Finds and reads the files that the command line names.

use std::collections::HashSet;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use iruka_dolphin::import::File;
use iruka_model::limits;

use super::dataarts;
use crate::client::too_much_to_import;
use crate::failure::usage;
use crate::files;

pub fn read(paths: &[PathBuf]) -> anyhow::Result<Vec<File>> {
    let (mut found, mut seen, mut room) = (Vec::new(), HashSet::new(), limits::IMPORT_BYTES);
    for path in paths {
        if let Some(jobs) = dataarts::export(path)? {
            found.push(File::new(path.display().to_string(), jobs));
            continue;
        }
        for path in if path.is_dir() { exports_below(path)? } else { vec![path.clone()] } {
            if seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())) {
                let bytes = at_most(&path, room)?;
                room -= bytes.len();
                found.push(File::new(path.display().to_string(), bytes));
            }
        }
    }
    Ok(found)
}

/// A map, or what `--to-yaml` wrote, may lie beside the exports.
fn exports_below(folder: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let mut found = files::files_below(folder)?;
    found.retain(|path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json")));
    if found.is_empty() { Err(usage!("found no .json file in {}", folder.display())) } else { Ok(found) }
}

fn at_most(path: &Path, room: usize) -> anyhow::Result<Vec<u8>> {
    let unreadable = |error| usage!("cannot read {}: {error}", path.display());
    let file = fs::File::open(path).map_err(unreadable)?;
    let length = file.metadata().map_err(unreadable)?.len();
    if length > room as u64 {
        return Err(too_much_to_import());
    }
    // A pipe does not tell its length.
    let mut bytes = Vec::with_capacity(length as usize);
    let read = file.take(room as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if read > room { Err(too_much_to_import()) } else { Ok(bytes) }
}
