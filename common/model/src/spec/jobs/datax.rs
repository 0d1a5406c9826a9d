use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Args, only_with};
use crate::Name;
use crate::spec::{Survey, WorkerKind};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DataX {
    /// The connection to read from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<Name>,
    /// The query that gives the rows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
    /// The connection to write to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<Name>,
    /// The table to write to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub table: Option<String>,
    /// The table's columns, in the order of the query's. `*` is all of them, in the table's order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
    /// Statements to run on `to` before the copy.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pre: Vec<String>,
    /// Statements to run on `to` after the copy.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub post: Vec<String>,
    /// The most bytes to copy in a second.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bytes_per_second: Option<u32>,
    /// The most rows to copy in a second.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rows_per_second: Option<u32>,
    /// A whole DataX job in JSON, in place of the keys above.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub job: Option<String>,
    /// A resource that holds a whole job.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub job_file: Option<String>,
    /// Options for the JVM, such as `-Xmx2g`.
    #[serde(default, skip_serializing_if = "Args::is_empty")]
    pub jvm: Args,
}

impl WorkerKind for DataX {
    fn survey<'a>(&'a self, survey: &mut Survey<'a, '_>) {
        let is_generated = self.query.is_some();
        survey.one_of(&[
            ("query", is_generated),
            ("job", self.job.is_some()),
            ("job_file", self.job_file.is_some()),
        ]);
        let needed = [
            ("from", self.from.is_some()),
            ("to", self.to.is_some()),
            ("table", self.table.is_some()),
            ("columns", !self.columns.is_empty()),
        ];
        let optional = [
            ("pre", !self.pre.is_empty()),
            ("post", !self.post.is_empty()),
            ("bytes_per_second", self.bytes_per_second.is_some()),
            ("rows_per_second", self.rows_per_second.is_some()),
        ];
        for (key, _) in needed.iter().filter(|(_, is_set)| is_generated && !is_set) {
            survey.refuse(key, format!("a copy by `query` needs `{key}`"));
        }
        let is_whole = self.job.is_some() || self.job_file.is_some();
        only_with("`query`", is_generated || !is_whole, &[needed, optional].concat(), survey);
        survey.connection("from", &self.from);
        survey.text("query", &self.query);
        survey.connection("to", &self.to);
        survey.text("table", &self.table);
        survey.texts("columns", &self.columns);
        survey.texts("pre", &self.pre);
        survey.texts("post", &self.post);
        survey.range("bytes_per_second", self.bytes_per_second, 1..=i32::MAX as u32);
        survey.range("rows_per_second", self.rows_per_second, 1..=i32::MAX as u32);
        survey.text("job", &self.job);
        survey.template_file("job_file", &self.job_file);
        self.jvm.survey("jvm", survey);
    }
}
