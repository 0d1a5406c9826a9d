//! Copies resources from the worker's cache into a working folder.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use anyhow::{Context, bail};

use super::lent;
use super::protocol::{Account, Placed};

/// Nobody else can enter `work` yet, so no link can lead out of it.
pub fn place(resources: &[Placed], work: &Path, owner: Option<&Account>) -> anyhow::Result<()> {
    for resource in resources {
        let path = &resource.path;
        match copy(resource, work, owner) {
            Err(error) if matches!(error.kind(), ErrorKind::AlreadyExists | ErrorKind::NotADirectory) => {
                bail!("the resource `{path}` is in the way of another file of the task; rename it")
            }
            copied => copied.with_context(|| format!("cannot place the resource `{path}`"))?,
        }
    }
    Ok(())
}

/// A link would let the task change the cache.
fn copy(resource: &Placed, work: &Path, owner: Option<&Account>) -> io::Result<()> {
    let mut path = work.to_owned();
    for folder in Path::new(&resource.path).parent().into_iter().flatten() {
        path.push(folder);
        if !path.is_dir() {
            fs::create_dir(&path)?;
            lent::give(&path, owner)?;
        }
    }
    let (path, mode) = (work.join(&resource.path), if resource.is_executable { 0o700 } else { 0o600 });
    let mut copy = File::options().write(true).create_new(true).mode(mode).open(&path)?;
    lent::give(&path, owner)?;
    io::copy(&mut File::open(OsStr::from_bytes(&resource.cached))?, &mut copy).map(drop)
}
