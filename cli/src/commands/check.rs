use std::path::PathBuf;

use clap::Args;
use iruka_model::Name;
use iruka_model::file::Diagnostic;
use iruka_model::workspace::Page;
use serde::Serialize;

use super::Context;
use crate::files;
use crate::output::text::{self, Tone};

/// Find every mistake in workflow files, with no server
#[derive(Args)]
#[command(after_help = examples!["iruka check hello.yaml", "iruka check workflows/ --json"])]
pub struct Check {
    /// Files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

#[derive(Serialize)]
struct Checked {
    path: String,
    workspace: Name,
    name: Name,
    tasks: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<Diagnostic>,
}

impl Check {
    pub async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let documents = files::read(&self.paths, context.workspace.as_deref())?;
        let items = documents.into_iter().map(|document| Checked {
            path: document.path,
            workspace: document.workspace,
            name: document.workflow.name.clone(),
            tasks: document.workflow.tasks.len(),
            warnings: document.warnings,
        });
        context.print(&Page { items: items.collect(), next: None }, |checked| {
            let workflows = text::count(checked.items.len(), "workflow");
            let tasks = text::count(checked.items.iter().map(|workflow| workflow.tasks).sum(), "task");
            format!("{} No mistakes in {workflows} with {tasks}.", Tone::Good.mark())
        })
    }
}
