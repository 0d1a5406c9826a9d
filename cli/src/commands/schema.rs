use clap::Args;

use super::Context;
use crate::output;

/// Print the JSON Schema of a workflow file, for editors
#[derive(Args)]
#[command(after_help = examples!["iruka schema > iruka.schema.json"])]
pub struct Schema {}

impl Schema {
    pub async fn execute(self, _: &Context) -> anyhow::Result<()> {
        output::line(serde_json::to_string_pretty(&iruka_model::file::json_schema())?)
    }
}
