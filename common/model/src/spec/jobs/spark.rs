use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Program, Submission, count, memory};
use crate::keyword::keyword;
use crate::spec::{Survey, WorkerKind};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Spark {
    #[serde(flatten)]
    pub program: Program,
    /// Such as `yarn`, `local[4]`, `spark://host:7077` or `k8s://https://host`. Default: the installation's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub master: Option<String>,
    /// Where the driver runs. Default: the installation's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deploy_mode: Option<DeployMode>,
    /// The driver's cores.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub driver_cores: Option<String>,
    /// The driver's memory, such as `2g`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub driver_memory: Option<String>,
    /// How many executors it gets.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub executors: Option<String>,
    /// Each executor's cores.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub executor_cores: Option<String>,
    /// Each executor's memory, such as `4g`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub executor_memory: Option<String>,
    /// More jars for the driver and the executors.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub jars: Vec<String>,
    /// Files for each executor's working folder.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// Files and archives for `PYTHONPATH`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub py_files: Vec<String>,
    #[serde(flatten)]
    pub submission: Submission,
}

keyword! {
    pub enum DeployMode {
        /// On the worker.
        #[default]
        Client,
        /// On the cluster.
        Cluster,
    }
}

impl WorkerKind for Spark {
    fn survey<'a>(&'a self, survey: &mut Survey<'a, '_>) {
        self.program.survey(survey);
        self.submission.survey(survey);
        survey.text("master", &self.master);
        count("driver_cores", &self.driver_cores, survey);
        memory("driver_memory", &self.driver_memory, survey);
        // None at first is right under dynamic allocation.
        survey.text("executors", &self.executors);
        count("executor_cores", &self.executor_cores, survey);
        memory("executor_memory", &self.executor_memory, survey);
        survey.files("jars", &self.jars);
        survey.files("files", &self.files);
        survey.files("py_files", &self.py_files);
        if self.deploy_mode == Some(DeployMode::Cluster) {
            if self.program.is_sql() {
                survey.refuse("deploy_mode", "`spark-sql` runs its driver on the worker; use `client`");
            } else if self.master.as_ref().is_some_and(|master| master.starts_with("local")) {
                survey.refuse("deploy_mode", "a local master has no cluster; use `client`");
            }
        }
    }
}
