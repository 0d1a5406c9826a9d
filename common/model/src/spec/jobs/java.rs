use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Args, only_with};
use crate::spec::{Survey, WorkerKind};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Java {
    /// The program's jar: a resource or a whole path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub jar: Option<String>,
    /// The text of one source file, which is compiled first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// A resource that holds the source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_file: Option<String>,
    /// The main class. Default: the one in the jar's manifest, or the source's public class.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub class: Option<String>,
    /// The program's arguments.
    #[serde(default, skip_serializing_if = "Args::is_empty")]
    pub args: Args,
    /// Options for the JVM, such as `-Xmx2g`.
    #[serde(default, skip_serializing_if = "Args::is_empty")]
    pub jvm: Args,
    /// More jars for the class path.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub classpath: Vec<String>,
    /// Jars for the module path.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub modules: Vec<String>,
}

impl WorkerKind for Java {
    fn survey<'a>(&'a self, survey: &mut Survey<'a, '_>) {
        survey.one_of(&[
            ("jar", self.jar.is_some()),
            ("source", self.source.is_some()),
            ("source_file", self.source_file.is_some()),
        ]);
        survey.file("jar", &self.jar);
        survey.text("source", &self.source);
        survey.template_file("source_file", &self.source_file);
        survey.text("class", &self.class);
        self.args.survey("args", survey);
        self.jvm.survey("jvm", survey);
        survey.files("classpath", &self.classpath);
        survey.files("modules", &self.modules);
        only_with(
            "a `class`, since `java -jar` ignores it",
            self.jar.is_none() || self.class.is_some(),
            &[("classpath", !self.classpath.is_empty())],
            survey,
        );
    }

    fn works_elsewhere(&self) -> bool {
        false
    }
}
