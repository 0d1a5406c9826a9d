//! MR and HIVECLI, and what Spark and Flink share with them.

use iruka_expr::SqlDialect;
use iruka_model::spec::TaskKind;
use iruka_model::spec::jobs::{Hive, MapReduce, Program, Submission};
use serde_json::json;

use super::language::Language;
use super::reader::Reader;
use super::writer::{Writer, Written, file, line, options, source};

pub fn submission(reader: &mut Reader) -> Submission {
    reader.alias("queue", "yarnQueue");
    Submission {
        name: reader.setting("appName"),
        queue: reader.setting("yarnQueue"),
        options: reader.args("others"),
        ..Submission::default()
    }
}

pub fn program(dialect: SqlDialect, reader: &mut Reader) -> Result<Program, String> {
    let is_in_file = reader.word("sqlExecutionType") == "FILE";
    let program = match &*reader.word("programType") {
        "SQL" if is_in_file => Program { sql_file: Some(reader.text_file()?), ..Program::default() },
        "SQL" => {
            Program { sql: Some(reader.required("rawScript", Language::Sql(dialect))?), ..Program::default() }
        }
        "PYTHON" => {
            Program { python: Some(reader.main_file()?), args: reader.args("mainArgs"), ..Program::default() }
        }
        _ => Program {
            jar: Some(reader.main_file()?),
            class: reader.setting("mainClass"),
            args: reader.args("mainArgs"),
            ..Program::default()
        },
    };
    Ok(program)
}

pub fn program_type(program: &Program) -> &'static str {
    match () {
        () if program.is_sql() => "SQL",
        () if program.python.is_some() => "PYTHON",
        () => "JAVA",
    }
}

pub fn read_mapreduce(reader: &mut Reader) -> Result<TaskKind, String> {
    let has_class = reader.word("programType") != "PYTHON";
    Ok(TaskKind::MapReduce(Box::new(MapReduce {
        jar: reader.main_file()?,
        class: has_class.then(|| reader.setting("mainClass")).flatten(),
        args: reader.args("mainArgs"),
        submission: submission(reader),
    })))
}

pub fn read_hive(reader: &mut Reader) -> Result<TaskKind, String> {
    let mut hive = Hive::default();
    if reader.word("hiveCliTaskExecutionType") == "FILE" {
        hive.sql_file = Some(reader.text_file()?);
    } else {
        hive.sql = Some(reader.required("hiveSqlScript", Language::Sql(SqlDialect::Hive))?);
    }
    hive.submission.options = reader.args("hiveCliOptions");
    Ok(TaskKind::Hive(Box::new(hive)))
}

pub fn write_mapreduce(job: &MapReduce) -> Written {
    let fields = json!({
        "programType": "JAVA",
        "mainJar": file(Some(&job.jar)),
        "mainClass": source(&job.class),
        "mainArgs": line(&job.args),
        "appName": source(&job.submission.name),
        "yarnQueue": source(&job.submission.queue),
        "others": options("-D", &job.submission.conf, &job.submission.options),
    });
    ("MR", fields)
}

pub fn write_hive<'a>(hive: &'a Hive, writer: &mut Writer<'a>) -> Written {
    let fields = json!({
        "hiveCliTaskExecutionType": writer.text_file(&hive.sql_file),
        "hiveSqlScript": source(&hive.sql),
        "hiveCliOptions": options("--hiveconf ", &hive.submission.conf, &hive.submission.options),
    });
    ("HIVECLI", fields)
}
