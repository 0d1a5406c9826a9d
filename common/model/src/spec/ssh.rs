//! A task that runs a script on another machine.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Survey, WorkerKind};
use crate::Name;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ssh {
    /// An `ssh` connection, which gives the host, its key and the login.
    pub connection: Name,
    /// A bash script.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub script: Option<String>,
    /// A resource that holds the script.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The folder of the host that it runs in. Default: the user's home.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// Whether processes that outlast the script, such as a daemon, are left running. Default: false.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub leave_running: bool,
}

impl WorkerKind for Ssh {
    fn survey<'a>(&'a self, survey: &mut Survey<'a, '_>) {
        survey.connection("connection", &self.connection);
        survey.one_of(&[("script", self.script.is_some()), ("file", self.file.is_some())]);
        survey.text("script", &self.script);
        survey.template_file("file", &self.file);
        survey.text("folder", &self.folder);
    }
}
