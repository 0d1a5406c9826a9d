use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Program, Submission, count, memory, only_with};
use crate::keyword::keyword;
use crate::spec::{Survey, WorkerKind};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Flink {
    #[serde(flatten)]
    pub program: Program,
    /// SQL statements to run before `sql` or `sql_file`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub init: Option<String>,
    /// Where the job runs. Default: the installation's `execution.target`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<FlinkMode>,
    /// The job's parallelism.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parallelism: Option<String>,
    /// Each task manager's slots.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slots: Option<String>,
    /// The job manager's memory, such as `1g`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub job_manager_memory: Option<String>,
    /// Each task manager's memory, such as `2g`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task_manager_memory: Option<String>,
    #[serde(flatten)]
    pub submission: Submission,
}

keyword! {
    pub enum FlinkMode {
        /// In the client's own process.
        Local,
        /// On the running cluster at `rest.address`.
        #[default]
        Remote,
        /// On the running YARN session `yarn.application.id`.
        YarnSession,
        /// In a YARN application of its own.
        YarnPerJob,
        /// In a YARN application that also runs its `main`. The task ends once that has started.
        YarnApplication,
        /// With `-m yarn-cluster` and the `-y` options, for Flink before 1.12.
        YarnCluster,
    }
}

/// A stop has to find the cluster again, so these may not choose it.
const CLUSTER_OPTIONS: [&str; 6] = ["-m", "--jobmanager", "-t", "--target", "-yid", "--yarnapplicationId"];

impl WorkerKind for Flink {
    fn survey<'a>(&'a self, survey: &mut Survey<'a, '_>) {
        self.program.survey(survey);
        self.submission.survey(survey);
        survey.text("init", &self.init);
        count("parallelism", &self.parallelism, survey);
        count("slots", &self.slots, survey);
        memory("job_manager_memory", &self.job_manager_memory, survey);
        memory("task_manager_memory", &self.task_manager_memory, survey);
        only_with("`sql` or `sql_file`", self.program.is_sql(), &[("init", self.init.is_some())], survey);
        if self.program.is_sql()
            && matches!(self.mode, Some(FlinkMode::YarnApplication | FlinkMode::YarnCluster))
        {
            survey.refuse("mode", "Flink's SQL client lacks this mode; use `yarn_per_job` or `yarn_session`");
        }
        let options = self.submission.options.written().unwrap_or_default();
        if let Some(option) = options.iter().find(|word| CLUSTER_OPTIONS.contains(&word.as_str())) {
            let fix = "set `mode`, and in `conf` `rest.address` and `rest.port`, or `yarn.application.id`";
            survey.refuse("options", format!("with `{option}` a stop could not find the job; {fix}"));
        }
    }
}
