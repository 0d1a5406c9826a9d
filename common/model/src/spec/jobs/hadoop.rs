use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Args, Submission};
use crate::spec::{Survey, WorkerKind};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Hive {
    /// HiveQL statements.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sql: Option<String>,
    /// A resource that holds HiveQL statements.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sql_file: Option<String>,
    /// Whether its YARN applications get a tag for a stop to find them by. Some servers forbid that. Default: true.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tag: Option<bool>,
    #[serde(flatten)]
    pub submission: Submission,
}

impl WorkerKind for Hive {
    fn survey<'a>(&'a self, survey: &mut Survey<'a, '_>) {
        survey.one_of(&[("sql", self.sql.is_some()), ("sql_file", self.sql_file.is_some())]);
        survey.text("sql", &self.sql);
        survey.template_file("sql_file", &self.sql_file);
        self.submission.survey(survey);
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MapReduce {
    /// The program's jar: a resource or a whole path.
    pub jar: String,
    /// The main class, if the jar's manifest names none, or else the program to choose among the jar's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub class: Option<String>,
    /// The program's arguments.
    #[serde(default, skip_serializing_if = "Args::is_empty")]
    pub args: Args,
    #[serde(flatten)]
    pub submission: Submission,
}

impl WorkerKind for MapReduce {
    fn survey<'a>(&'a self, survey: &mut Survey<'a, '_>) {
        survey.file("jar", &self.jar);
        survey.text("class", &self.class);
        self.args.survey("args", survey);
        self.submission.survey(survey);
    }
}
