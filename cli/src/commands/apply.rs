use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use iruka_model::Name;
use iruka_model::file::{self, Document};
use iruka_model::spec::{Call, Depends, TaskKind, TaskSettings, Workflow};
use iruka_model::workspace::{Change, Page, Saved};
use similar::TextDiff;

use super::{Context, arguments};
use crate::client::{ApplyOptions, Client};
use crate::failure::usage;
use crate::files;
use crate::output::{self, Table, cell, state_cell, text};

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
    /// Rename a workspace, worker group, pool or calendar on the way; repeat it for more
    #[arg(long, value_name = "OLD=NEW", value_parser = rename)]
    map: Vec<(Name, Name)>,
}

impl Apply {
    pub async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let mut renames = Renames::new(self.map)?;
        let documents = files::read(&self.paths, context.workspace.as_deref())?;
        let mut workflows: Vec<_> = documents.into_iter().map(addressed).collect();
        workflows.iter_mut().for_each(|workflow| renames.apply_to(workflow));
        let mut workspace = context.workspace.clone();
        renames.rename(&mut workspace);
        for old in &renames.unused {
            output::note(format!(
                "--map: these files name no workspace, worker group, pool or calendar `{old}`"
            ));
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
fn addressed(document: Document) -> Workflow {
    Workflow { workspace: Some(document.workspace), ..document.workflow.into_spec() }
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

struct Renames {
    new_names: BTreeMap<Name, Name>,
    unused: BTreeSet<Name>,
}

impl Renames {
    fn new(pairs: Vec<(Name, Name)>) -> anyhow::Result<Self> {
        let mut new_names = BTreeMap::new();
        for (old, new) in pairs {
            if new_names.insert(old.clone(), new.clone()).is_some_and(|other| other != new) {
                return Err(usage!("--map gives `{old}` two different names"));
            }
        }
        Ok(Self { unused: new_names.keys().cloned().collect(), new_names })
    }

    fn apply_to(&mut self, workflow: &mut Workflow) {
        self.rename(&mut workflow.workspace);
        workflow.schedule.iter_mut().for_each(|schedule| self.rename(&mut schedule.calendar));
        self.rename_in_settings(&mut workflow.defaults);
        for task in workflow.tasks.values_mut() {
            self.rename_in_settings(&mut task.settings);
            match &mut task.kind {
                Some(TaskKind::Workflow(Call::Plain(callee))) => self.rename_workspace_of(callee),
                Some(TaskKind::Workflow(Call::WithParams(call))) => self.rename_workspace_of(&mut call.name),
                Some(TaskKind::Foreach(foreach)) => self.rename_workspace_of(&mut foreach.workflow),
                Some(TaskKind::Depends(depends)) => self.rename_in_depends(depends),
                _ => {}
            }
        }
    }

    fn rename_in_settings(&mut self, settings: &mut TaskSettings) {
        self.rename(&mut settings.worker_group);
        self.rename(&mut settings.pool);
    }

    fn rename_in_depends(&mut self, depends: &mut Depends) {
        depends.workflow.iter_mut().for_each(|upstream| self.rename_workspace_of(upstream));
        depends.all.iter_mut().chain(&mut depends.any).for_each(|inner| self.rename_in_depends(inner));
    }

    fn rename_workspace_of(&mut self, workflow: &mut Name) {
        let Some((workspace, name)) = workflow.split_once('/') else { return };
        let mut workspace = Some(workspace.into());
        self.rename(&mut workspace);
        *workflow = format!("{}/{name}", workspace.unwrap_or_default()).as_str().into();
    }

    fn rename(&mut self, name: &mut Option<Name>) {
        if let Some((old, new)) = name.as_ref().and_then(|name| self.new_names.get_key_value(name)) {
            self.unused.remove(old);
            *name = Some(new.clone());
        }
    }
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
    use serde_json::json;

    use super::*;

    #[test]
    fn each_reference_is_renamed_once_and_nothing_else_is() {
        let workflow = |workspace, first, second| {
            let other = format!("{workspace}/a");
            let tasks = json!({ "a": { "worker_group": second, "pool": first, "echo": "a" }, "b": { "workflow": other }, "c": { "depends": { "any": [{ "workflow": other }, { "workflow": "a" }] } } });
            let json = json!({ "name": "a", "workspace": workspace, "defaults": { "worker_group": first }, "tasks": tasks });
            serde_json::from_value::<Workflow>(json).unwrap()
        };
        let pairs = ["a=b", "b=a", "test=prod", "typo=x"].map(|pair| rename(pair).unwrap());
        let mut renames = Renames::new(pairs.to_vec()).unwrap();
        let mut renamed = workflow("test", "a", "b");
        renames.apply_to(&mut renamed);
        assert_eq!(renamed, workflow("prod", "b", "a"));
        assert_eq!(Vec::from_iter(renames.unused), [Name::from("typo")]);
    }

    #[test]
    fn a_diff_is_unified() {
        let printed = diff("sales/a", "one\ntwo\n", "one\n2\n");
        let expected = "--- saved/sales/a\n+++ local/sales/a\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n";
        assert_eq!(console::strip_ansi_codes(&printed), expected);
    }
}
