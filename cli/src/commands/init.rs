use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use anyhow::Context as _;
use clap::Args;
use serde_json::json;

use super::Context;
use crate::failure::usage;

const STARTER: &str = include_str!("../../../examples/hello.yaml");

/// Write a workflow to start from
#[derive(Args)]
#[command(after_help = examples!["iruka init", "iruka init workflows/first.yaml"])]
pub struct Init {
    /// The file to write, or a folder to write hello.yaml in. Nothing is overwritten
    #[arg(default_value = "hello.yaml")]
    path: PathBuf,
}

impl Init {
    pub async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let is_file = self.path.extension().is_some_and(|ending| ending == "yaml" || ending == "yml");
        let path = if is_file { self.path } else { self.path.join("hello.yaml") };
        let cannot = || format!("cannot write {}", path.display());
        path.parent().map(fs::create_dir_all).transpose().with_context(cannot)?;
        match File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                return Err(usage!(
                    "{} already exists; name another file: `iruka init FILE.yaml`",
                    path.display()
                ));
            }
            created => {
                created.and_then(|mut file| file.write_all(STARTER.as_bytes())).with_context(cannot)?
            }
        }
        let path = path.display().to_string();
        context.print(&json!({ "path": path }), |_| format!("Wrote {path}. Try it with `iruka run {path}`."))
    }
}
