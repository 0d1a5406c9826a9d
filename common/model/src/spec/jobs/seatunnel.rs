use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Args;
use crate::spec::{Survey, WorkerKind};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SeaTunnel {
    /// The job, in HOCON or JSON.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config: Option<String>,
    /// A resource that holds the job.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config_file: Option<String>,
    /// The script in SeaTunnel's `bin` that starts it, and so the engine. Default: `seatunnel.sh`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub script: Option<String>,
    /// Its `--master`, such as `local`, `cluster` or `yarn`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub master: Option<String>,
    /// Its `--deploy-mode`, such as `client`, `cluster` or `run-application`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deploy_mode: Option<String>,
    /// More options for the script.
    #[serde(default, skip_serializing_if = "Args::is_empty")]
    pub options: Args,
}

impl WorkerKind for SeaTunnel {
    fn survey<'a>(&'a self, survey: &mut Survey<'a, '_>) {
        survey.one_of(&[("config", self.config.is_some()), ("config_file", self.config_file.is_some())]);
        survey.text("config", &self.config);
        survey.template_file("config_file", &self.config_file);
        survey.text("master", &self.master);
        survey.text("deploy_mode", &self.deploy_mode);
        self.options.survey("options", survey);
        let is_part = |part: char| part.is_ascii_alphanumeric() || "._-".contains(part);
        if self.script.as_ref().is_some_and(|name| !name.ends_with(".sh") || !name.chars().all(is_part)) {
            survey.refuse(
                "script",
                "`script` is the name of a `.sh` file in SeaTunnel's `bin`, with no folder",
            );
        }
    }
}
