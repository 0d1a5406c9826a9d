use clap::Args;
use iruka_model::Name;
use iruka_runtime::transport::{Keys, LimitedCredential, Role};
use serde_json::json;

use super::{Context, arguments};
use crate::failure::usage;
use crate::output;

/// Make a credential for workers of some groups only, with no server
///
/// It is made from the cluster's IRUKA_WORKER_SECRET, and a worker takes it as IRUKA_WORKER_SECRET in place of that.
#[derive(Args)]
#[command(after_help = examples!["IRUKA_WORKER_SECRET=... iruka worker-credential --groups etl,spark > etl.credential"])]
pub struct WorkerCredential {
    /// The worker groups that it is good for
    #[arg(long, required = true, value_name = "A,B", value_delimiter = ',')]
    #[arg(value_parser = |group: &str| arguments::name(group.trim()))]
    groups: Vec<Name>,
}

impl WorkerCredential {
    pub async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let variable = Role::Worker.variable();
        let secret = std::env::var(variable).ok().and_then(|text| text.parse().ok());
        let secret = secret.ok_or_else(|| usage!("set {variable} to the secret that the masters have"))?;
        let keys = Keys::derive(Role::Worker, &secret).map_err(|why| usage!("{why}"))?;
        let groups = self.groups.iter().map(ToString::to_string).collect();
        let credential = LimitedCredential::issue(&keys, groups).map_err(|why| usage!("{why}"))?;
        let (id, text) = (&credential.limit.id, credential.to_string());
        if !context.json {
            output::note(format!("To withdraw it, give the masters --withdrawn-credentials {id}."));
        }
        context.print(&json!({"id": id, "groups": credential.limit.groups, "credential": text}), |_| &text)
    }
}
