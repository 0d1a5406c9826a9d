use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use iruka_model::Name;
use iruka_model::file::{self, Document};
use iruka_model::spec::Workflow;
use iruka_model::workspace::{Change, Page, Saved};
use similar::TextDiff;

use super::{Context, arguments};
use crate::client::{ApplyOptions, Client};
use crate::files;
use crate::output::{self, Table, cell, state_cell, text};
use crate::renames::Renames;

/// After this, a diff settles for being right rather than shortest.
const DIFF_EFFORT: Duration = Duration::from_secs(2);

/// Save workflows on the server: all of them, or none
#[derive(Args)]
#[command(after_help = examples![
    "iruka apply hello.yaml",
    "iruka apply workflows/ --prune --dry-run",
    "iruka apply workflows/ --map sales_test=sales --map small=large",
])]
pub struct Apply {
    /// Files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Show what would change, as a diff, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Delete the workspace's workflows that are not in these files
    #[arg(long)]
    prune: bool,
    /// Rename a workspace, connection, secret, topic, stream, worker group, pool or calendar on the way; repeat it for more
    #[arg(long, value_name = "OLD=NEW", value_parser = rename)]
    map: Vec<(Name, Name)>,
}

impl Apply {
    pub async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let mut renames = Renames::new(self.map)?;
        let documents = files::read(&self.paths, context.workspace.as_deref())?;
        let mut workflows: Vec<_> =
            documents.into_iter().map(|document| addressed(document, context)).collect();
        workflows.iter_mut().for_each(|workflow| renames.apply_to(workflow));
        let mut workspace = context.workspace.clone();
        renames.rename(&mut workspace);
        for old in &renames.unused {
            output::note(text::line(format!("--map: these files refer to nothing named `{old}`")));
        }

        let client = context.client()?;
        let options = ApplyOptions { dry_run: self.dry_run, prune: self.prune, workspace };
        let saved = client.apply(&workflows, &options).await?;
        if self.dry_run && !context.json {
            show_diffs(&client, &saved, workflows).await?;
        }
        saved.items.iter().for_each(warn);
        context.print(&saved, |saved| changes(&saved.items))?;
        if self.dry_run {
            output::note("This was a dry run: nothing has changed.");
        }
        Ok(())
    }
}

/// The workflow as the API takes it, naming its own workspace.
fn addressed(document: Document, context: &Context) -> Workflow {
    let mut workflow = document.workflow.into_spec();
    workflow.workspace.get_or_insert_with(|| context.workspace().into());
    workflow
}

pub fn print_one(context: &Context, saved: &Saved) -> anyhow::Result<()> {
    warn(saved);
    context.print(saved, |saved| changes(std::slice::from_ref(saved)))
}

fn warn(Saved { workspace, name, warnings, .. }: &Saved) {
    warnings.iter().for_each(|warning| output::warning(format!("{workspace}/{name}: {warning}")));
}

fn changes(saved: &[Saved]) -> Table<3> {
    let mut table = Table::without_headings();
    for Saved { workspace, name, version, change, .. } in saved {
        table.row([
            state_cell(*change),
            cell(format!("{workspace}/{name}")),
            cell(format!("version {version}")),
        ]);
    }
    table
}

fn rename(text: &str) -> Result<(Name, Name), String> {
    let (old, new) = text.split_once('=').ok_or("write it as OLD=NEW")?;
    Ok((arguments::name(old)?, arguments::name(new)?))
}

async fn show_diffs(client: &Client, saved: &Page<Saved>, workflows: Vec<Workflow>) -> anyhow::Result<()> {
    let local: HashMap<_, _> = workflows
        .into_iter()
        .map(|mut workflow| {
            ((workflow.workspace.take().unwrap_or_default(), workflow.name.clone()), workflow)
        })
        .collect();
    for Saved { workspace, name, change, .. } in &saved.items {
        let old = match change {
            Change::Unchanged => continue,
            Change::Created => String::new(),
            Change::Updated | Change::Deleted => {
                file::to_yaml(&client.workflow(workspace, name, None).await?)
            }
        };
        let new = local.get(&(workspace.clone(), name.clone())).map(file::to_yaml).unwrap_or_default();
        output::line(diff(&format!("{workspace}/{name}"), &old, &new))?;
    }
    Ok(())
}

fn diff(name: &str, old: &str, new: &str) -> String {
    let lines = TextDiff::configure().timeout(DIFF_EFFORT).diff_lines(old, new);
    let unified = lines.unified_diff().header(&format!("saved/{name}"), &format!("local/{name}")).to_string();
    text::diff(&unified)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_diff_is_unified() {
        let printed = diff("sales/a", "one\ntwo\n", "one\n2\n");
        let expected = "--- saved/sales/a\n+++ local/sales/a\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n";
        assert_eq!(console::strip_ansi_codes(&printed), expected);
    }
}
