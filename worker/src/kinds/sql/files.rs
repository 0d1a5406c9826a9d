//! The SQLite files that a workspace may open. The worker opens them with its own rights, whatever `run_as` says.
//!
//! Nothing here opens a file: closing it again would drop every lock that this process holds on it.

use std::fs::DirBuilder;
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Component, Path, PathBuf};

use crate::Allowed;

/// SQLite opens these beside a database.
const COMPANIONS: [&str; 4] = ["", "-wal", "-shm", "-journal"];
/// One of these is in the data folder of every worker, and of `iruka serve`.
const SIGNS_OF_DATA: [&str; 2] = ["worker-id", "worker/worker-id"];

pub struct SqliteFiles {
    /// Holds a folder for each workspace.
    pub own: PathBuf,
    /// Stands in for those folders, and opens every other too, where the user is the operator.
    pub users_folder: Option<PathBuf>,
    pub allowed: Vec<Allowed<PathBuf>>,
}

impl SqliteFiles {
    /// The whole path, with no link in it. This may block.
    pub fn find(&self, workspace: &str, written: &str) -> Result<PathBuf, String> {
        self.check(workspace, Path::new(written)).map_err(|why| format!("the file {written} {why}"))
    }

    fn check(&self, workspace: &str, written: &Path) -> Result<PathBuf, String> {
        let own = self.own.join(workspace);
        let mut roots: Vec<&Path> =
            self.allowed.iter().filter_map(|folder| folder.to(workspace)).map(AsRef::as_ref).collect();
        let path = match &self.users_folder {
            Some(folder) => {
                roots.push("/".as_ref());
                folder.join(written)
            }
            None => {
                // Decided from the name alone, so that the answer tells nothing of files that are not allowed.
                let is_under_root =
                    written.is_relative() || roots.iter().any(|root| written.starts_with(root));
                if !is_under_root || written.components().any(|part| part == Component::ParentDir) {
                    return Err(format!(
                        "is not open to workspace `{workspace}` on this worker; give a name with no folder or `..`, \
                         or have its operator allow the folder with --allow-sqlite"
                    ));
                }
                if written.is_relative() {
                    DirBuilder::new().recursive(true).mode(0o700).create(&own).map_err(unreachable)?;
                }
                own.join(written)
            }
        };
        let real = match (path.canonicalize(), path.parent(), path.file_name()) {
            (Err(error), Some(folder), Some(name)) if error.kind() == ErrorKind::NotFound => {
                folder.canonicalize().map_err(|error| format!("has no folder to be in: {error}"))?.join(name)
            }
            (real, ..) => real.map_err(unreachable)?,
        };

        let is_inside = |root: &Path| root.canonicalize().is_ok_and(|root| real.starts_with(root));
        // The workspace's folder is not followed if it is itself a link.
        if !self.own.canonicalize().is_ok_and(|all| real.starts_with(all.join(workspace))) {
            if !roots.into_iter().any(is_inside) {
                return Err("is a link to a place that is not open to this workspace".to_owned());
            }
            if real.ancestors().any(|folder| SIGNS_OF_DATA.iter().any(|sign| folder.join(sign).exists())) {
                return Err("is in a data folder of Iruka's, which no connection may use".to_owned());
            }
        }
        for suffix in COMPANIONS {
            let mut name = real.clone().into_os_string();
            name.push(suffix);
            if Path::new(&name).symlink_metadata().is_ok_and(|file| !file.is_file() || file.nlink() > 1) {
                return Err("is not a plain file with a single name, or its journal is not".to_owned());
            }
        }
        Ok(real)
    }
}

fn unreachable(error: std::io::Error) -> String {
    format!("cannot be reached on this worker: {error}")
}
