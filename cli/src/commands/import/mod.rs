//! `iruka import`.

mod dataarts;
mod exports;
mod live;
mod report;
mod yaml;

use std::path::{Path, PathBuf};

use clap::Args;
use iruka_dolphin::import::{self, Map, Options, Report, Request};
use iruka_model::file::Source;
use iruka_model::validate;

use super::Context;
use crate::failure::usage;
use crate::files::{self, Mistakes};
use crate::output::{self, text};

/// Bring workflows from DolphinScheduler or DataArts, and report all that does not carry over
#[derive(Args)]
#[command(after_help = examples![
    "iruka import exports/ --dry-run",
    "iruka import exports/ --print-map > map.yaml",
    "iruka import exports/ --map map.yaml --timezone Asia/Shanghai",
    "iruka import orders.json -w sales",
    "iruka import exports/ --to-yaml workflows/",
])]
pub struct Import {
    /// Export files, or folders of them
    #[arg(required_unless_present = "from", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Show the report, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Write a file for each workflow below this folder, with no server
    #[arg(long, value_name = "DIR")]
    to_yaml: Option<PathBuf>,
    /// YAML that names the projects, data sources and whatever else the files give only as numbers
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    /// Print a map to start from in the place of the report, and change nothing
    #[arg(long)]
    print_map: bool,
    /// The zone of times that come without one, such as Asia/Shanghai
    #[arg(long, value_name = "ZONE", value_parser = zone)]
    timezone: Option<String>,
    /// The release that wrote the files, such as 3.1.9 [default: a guess from each file]
    #[arg(long, value_name = "VERSION", value_parser = release)]
    release: Option<String>,
    /// Shorten no list in the report
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    live: live::Live,
}

impl Import {
    pub async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let map = self.map.as_deref().map(read_map).transpose()?.unwrap_or_default();
        let mut request =
            Request { map: map.clone(), files: exports::read(&self.paths)?, ..Request::default() };
        let (timezone, release, dry_run) = (self.timezone, self.release, self.dry_run || self.print_map);
        let mut options = Options { workspace: context.workspace.clone(), timezone, release, dry_run };
        let client = self.to_yaml.is_none().then(|| context.client()).transpose()?;
        let pulled = self.live.pull(&mut request, &mut options).await?;
        let mut report = match &client {
            Some(client) => client.import(request, &options).await?,
            None => {
                let plan = import::plan_offline(request, options).map_err(|why| usage!("{why}"))?;
                yaml::write(plan, self.to_yaml.as_deref().unwrap_or(Path::new(".")))?
            }
        };
        if let Some(pulled) = pulled {
            pulled.finish(client.as_ref(), self.to_yaml.as_deref(), &mut report).await?;
        }
        if self.print_map {
            context.print(&report.unnamed, |unnamed| report::starter_map(&map, unnamed))?;
        } else {
            context.print(&report, |report| report::for_people(report, self.to_yaml.as_deref(), self.all))?;
        }
        conclude(&report)
    }
}

fn conclude(Report { dry_run, refused, workflows, .. }: &Report) -> anyhow::Result<()> {
    if *dry_run {
        output::note("This was a dry run: nothing has changed.");
    }
    refused.iter().for_each(|refusal| output::note(text::line(format!("refused: {refusal}"))));
    if refused.is_empty() {
        return Ok(());
    }
    let whole = refused.iter().filter(|refusal| refusal.workflow.is_none()).count();
    let counts =
        [(whole, "file"), (refused.len() - whole, "workflow")].into_iter().filter(|(count, _)| *count > 0);
    let counts = Vec::from_iter(counts.map(|(count, noun)| text::count(count, noun))).join(" and ");
    let rest = if workflows.is_empty() || *dry_run { "" } else { "; the rest is imported" };
    Err(usage!("refused {counts}{rest}"))
}

fn read_map(path: &Path) -> anyhow::Result<Map> {
    let (label, bytes) = (path.display().to_string(), files::bytes(path)?);
    let source = Source { path: &label, bytes: &bytes };
    Ok(Map::read(source).map_err(|mistakes| Mistakes::new(mistakes, &[source]))?)
}

fn zone(name: &str) -> Result<String, String> {
    validate::find_zone(name).map(|_| name.to_owned())
}

fn release(version: &str) -> Result<String, String> {
    import::release_named(version).map(|_| version.to_owned())
}
