use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Submission, count, only_with, properties};
use crate::Name;
use crate::keyword::keyword;
use crate::spec::{Survey, Templates, WorkerKind};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sqoop {
    /// Which way the rows go.
    pub direction: Direction,
    /// The database's connection.
    pub connection: Name,
    /// The database's table.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub table: Option<String>,
    /// The query to import, in place of a table.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
    /// The table's columns. Default: all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
    /// How many map tasks copy at once. Default: Sqoop's 4, or 1 for a `query` without `split_by`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mappers: Option<String>,
    /// The column that divides an import among the mappers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub split_by: Option<String>,
    /// Java types, by column.
    #[serde(default, skip_serializing_if = "Templates::is_empty")]
    pub java_types: Templates,
    /// The HDFS folder to write or to read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub directory: Option<String>,
    /// Whether an import first deletes that folder.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub delete_directory: bool,
    /// The format of an import's files. Default: `text`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub format: Option<FileFormat>,
    /// The codec that compresses an import's files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compression: Option<String>,
    /// What ends a field in the files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field_separator: Option<String>,
    /// What ends a row in the files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line_separator: Option<String>,
    /// What stands for null in the files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub null_text: Option<String>,
    /// The Hive table to write or to read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hive: Option<HiveTable>,
    /// The columns by which an export finds the rows to update. Without them it inserts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub update_key: Vec<String>,
    /// Whether an export with `update_key` inserts the rows that it does not find.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub insert_missing: bool,
    #[serde(flatten)]
    pub submission: Submission,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HiveTable {
    /// The table's database.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub database: Option<String>,
    /// The table. An import's default is the name of the database's table.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub table: Option<String>,
    /// The partition's values, by key. An import takes one.
    #[serde(default, skip_serializing_if = "Templates::is_empty")]
    pub partition: Templates,
    /// Hive types for an import, by column.
    #[serde(default, skip_serializing_if = "Templates::is_empty")]
    pub types: Templates,
    /// Whether an import must create the table, and fails if it exists.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub create: bool,
    /// Whether an import replaces the rows that are there.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub overwrite: bool,
    /// What an import writes for Hive's delimiters inside a text. If it is empty, they are dropped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replace_delimiters: Option<String>,
}

keyword! {
    pub enum Direction {
        /// From the database to HDFS or Hive.
        #[default]
        Import,
        /// From HDFS or Hive to the database.
        Export,
    }
}

keyword! {
    pub enum FileFormat {
        #[default]
        Text,
        Sequence,
        Avro,
        Parquet,
    }
}

const IMPORT: &str = "`direction: import`";

impl WorkerKind for Sqoop {
    fn survey<'a>(&'a self, survey: &mut Survey<'a, '_>) {
        survey.connection("connection", &self.connection);
        for (key, template) in [
            ("table", &self.table),
            ("query", &self.query),
            ("split_by", &self.split_by),
            ("directory", &self.directory),
            ("compression", &self.compression),
            ("field_separator", &self.field_separator),
            ("line_separator", &self.line_separator),
            ("null_text", &self.null_text),
        ] {
            survey.text(key, template);
        }
        survey.texts("columns", &self.columns);
        survey.texts("update_key", &self.update_key);
        count("mappers", &self.mappers, survey);
        properties("java_types", &self.java_types, survey);
        self.submission.survey(survey);
        self.combinations(survey);
        if let Some(hive) = &self.hive {
            survey.inside("hive", |survey| hive.survey(self, survey));
        }
    }
}

impl Sqoop {
    fn combinations<'a>(&'a self, survey: &mut Survey<'a, '_>) {
        let (is_import, has_query) = (self.direction == Direction::Import, self.query.is_some());
        survey.one_of(&[("table", self.table.is_some()), ("query", has_query)]);
        let of_import = [
            ("query", has_query),
            ("split_by", self.split_by.is_some()),
            ("delete_directory", self.delete_directory),
            ("format", self.format.is_some()),
            ("compression", self.compression.is_some()),
        ];
        only_with(IMPORT, is_import, &of_import, survey);
        only_with("`direction: export`", !is_import, &[("update_key", !self.update_key.is_empty())], survey);
        only_with(
            "`update_key`",
            !self.update_key.is_empty(),
            &[("insert_missing", self.insert_missing)],
            survey,
        );
        only_with("`table`", !has_query, &[("columns", !self.columns.is_empty())], survey);
        if !is_import || self.hive.is_none() {
            survey.one_of(&[("directory", self.directory.is_some()), ("hive", self.hive.is_some())]);
        }
        let mappers = self.mappers.as_ref().and_then(|mappers| mappers.parse::<u32>().ok());
        if has_query && self.split_by.is_none() && mappers > Some(1) {
            survey.refuse("mappers", "several mappers need `split_by` to share a query");
        }
    }
}

impl HiveTable {
    fn survey<'a>(&'a self, sqoop: &Sqoop, survey: &mut Survey<'a, '_>) {
        survey.text("database", &self.database);
        survey.text("table", &self.table);
        survey.text("replace_delimiters", &self.replace_delimiters);
        properties("partition", &self.partition, survey);
        properties("types", &self.types, survey);
        let is_import = sqoop.direction == Direction::Import;
        let of_import = [
            ("types", !self.types.is_empty()),
            ("create", self.create),
            ("overwrite", self.overwrite),
            ("replace_delimiters", self.replace_delimiters.is_some()),
        ];
        only_with(IMPORT, is_import, &of_import, survey);
        if self.table.is_none() && (!is_import || sqoop.query.is_some()) {
            survey.refuse("table", "`hive` needs `table`");
        }
        if is_import && self.partition.len() > 1 {
            survey.refuse("partition", "Sqoop imports into a partition of one key; keep one");
        }
    }
}
