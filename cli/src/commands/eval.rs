use std::path::{Path, PathBuf};

use clap::Args;
use iruka_expr::{Finding, Sample};
use iruka_model::file::{Diagnostic, Source};
use iruka_model::{Time, Values, limits, validate};
use jiff::Timestamp;
use serde_json::json;

use super::Context;
use super::arguments::Params;
use crate::failure::usage;
use crate::files::{self, Mistakes};
use crate::output;

/// Render a template, with no server
#[derive(Args)]
#[command(after_help = examples![
    "iruka eval '$[yyyy-MM-dd-1]' --at 2026-03-01 --zone Asia/Shanghai",
    "iruka eval '#{rows > 0}' -p rows=42",
    "iruka eval '#{Job.eventData}' --context run.json",
])]
pub struct Eval {
    /// Text with ${parameters}, $[macros] and #{expressions}
    #[arg(allow_hyphen_values = true)]
    template: String,
    /// A JSON object that describes the run, with keys such as Job.planTime, params and nodes
    #[arg(long, value_name = "FILE")]
    context: Option<PathBuf>,
    /// The planned time, in the zone unless it has an offset [default: the file's, else now]
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
    /// The IANA zone [default: UTC; with a file, the one it names, else Asia/Shanghai]
    #[arg(long)]
    zone: Option<String>,
    #[command(flatten)]
    params: Params,
}

impl Eval {
    pub async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let mut sample = self.context.as_deref().map(read_sample).transpose()?.unwrap_or_default();
        sample.zone = self.zone.or(sample.zone);
        sample.params.extend(Values::from(self.params));
        if let Some(at) = &self.at {
            let zone = validate::find_zone(sample.zone.as_deref().unwrap_or("UTC"))
                .map_err(|why| usage!("{why}"))?;
            sample.planned_at = Some(Time::parse_in(at, &zone).map_err(|why| usage!("--at: {why}"))?.into());
        }
        let run = sample.context(Timestamp::now()).map_err(|why| usage!("{why}"))?;
        check(&self.template)?;
        let text = iruka_expr::render(&self.template, &run, limits::TEXT_BYTES)?;
        if context.json { output::json(&json!({ "text": text })) } else { output::line(text) }
    }
}

fn read_sample(path: &Path) -> anyhow::Result<Sample> {
    serde_json::from_slice(&files::bytes(path)?).map_err(|error| usage!("{}: {error}", path.display()))
}

fn check(template: &str) -> Result<(), Mistakes> {
    let mut mistakes = Vec::new();
    for Finding { offset, message, is_warning } in iruka_expr::check(template) {
        let lines_before = template[..offset].split('\n');
        let column = lines_before.clone().next_back().unwrap_or_default().chars().count() as u32 + 1;
        let diagnostic =
            Diagnostic { path: "template".into(), line: lines_before.count() as u32, column, message };
        if is_warning { output::warning(diagnostic) } else { mistakes.push(diagnostic) }
    }
    let source = Source { path: "template", bytes: template.as_bytes() };
    if mistakes.is_empty() { Ok(()) } else { Err(Mistakes::new(mistakes, &[source])) }
}
