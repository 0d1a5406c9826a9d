//! DATAX.

use iruka_expr::{SqlDialect, split_sql};
use iruka_model::spec::TaskKind;
use iruka_model::spec::jobs::{Args, DataX};
use serde_json::json;

use super::language::{Language, is_word};
use super::reader::Reader;
use super::statements::{dialect, split_outside};
use super::writer::{Writer, Written, line, source, sources};
use crate::Gravity;

pub fn read(reader: &mut Reader) -> Result<TaskKind, String> {
    let jvm = match (reader.positive("xms")?.unwrap_or(1), reader.positive("xmx")?.unwrap_or(1)) {
        // As DataX starts by itself.
        (1, 1) => Args::default(),
        (least, most) => Args::Line(format!("-Xms{least}G -Xmx{most}G")),
    };
    let datax = if reader.flag("customConfig") {
        reader.pass_over(&["dsType", "dtType", "jobSpeedByte", "jobSpeedRecord"]);
        let job = reader.template("json", Language::Json);
        let job_file = job.is_none().then(|| reader.text_file()).transpose()?;
        DataX { job, job_file, ..DataX::default() }
    } else {
        generated(reader)?
    };
    Ok(TaskKind::DataX(Box::new(DataX { jvm, ..datax })))
}

fn generated(reader: &mut Reader) -> Result<DataX, String> {
    let (from, to) = (reader.connection("dataSource")?, reader.connection("dataTarget")?);
    let (reading, target_type) =
        (dialect(&reader.database_type("dsType", &from)), reader.database_type("dtType", &to));
    let writing = Language::Sql(dialect(&target_type));
    let query = reader.required("sql", Language::Sql(reading))?;
    let quote = match &*target_type {
        "MYSQL" | "CLICKHOUSE" | "DATABEND" => "`",
        "POSTGRESQL" | "ORACLE" | "SQLSERVER" => "\"",
        _ => "",
    };
    let columns = selected_columns(&query, reading, quote).unwrap_or_else(|| {
        reader.report(
            Gravity::Changed,
            "the query does not name its columns, so they fill the table's in order, and no longer by name",
            "list them in `columns`, in the query's order",
        );
        vec!["*".to_owned()]
    });
    let mut speed =
        |key| Ok::<_, String>(reader.positive(key)?.map(|speed| speed.min(i32::MAX.into()) as u32));
    Ok(DataX {
        bytes_per_second: speed("jobSpeedByte")?,
        rows_per_second: speed("jobSpeedRecord")?,
        table: Some(reader.required("targetTable", Language::Name)?.trim().to_owned()),
        pre: reader.statements("preStatements", writing)?,
        post: reader.statements("postStatements", writing)?,
        from: Some(from),
        query: Some(query),
        to: Some(to),
        columns,
        ..DataX::default()
    })
}

/// The names or aliases of the select list, if each item has one.
fn selected_columns(query: &str, dialect: SqlDialect, quote: &str) -> Option<Vec<String>> {
    let statement = split_sql(query, dialect).ok()?.into_iter().next()?.text;
    let code = statement.lines().map(|line| line.split_once("-- ").map_or(line, |(code, _)| code));
    let code = Vec::from_iter(code).join(" ");
    let is = |word: &str, keyword: &str| word.eq_ignore_ascii_case(keyword);
    let words = split_outside(&code, char::is_whitespace).into_iter();
    let list = words.skip_while(|word| !is(word, "select")).skip(1).take_while(|word| !is(word, "from"));
    let list = Vec::from_iter(list).join(" ");
    let name = |item: &str| {
        let words = split_outside(item, char::is_whitespace);
        let (last, before) = words.split_last()?;
        let is_operand = before.last().is_some_and(|word| word.ends_with(['+', '-', '*', '/', '|']));
        let name = last.rsplit('.').next()?.trim_matches(['`', '"', '\'', '[', ']']);
        let is_name =
            !name.is_empty() && is_word(name) && !name.starts_with(|first: char| first.is_ascii_digit());
        (is_name && !is_operand && !is(last, "end")).then(|| format!("{quote}{name}{quote}"))
    };
    let columns: Vec<_> =
        split_outside(&list, |part| part == ',').into_iter().map(name).collect::<Option<_>>()?;
    Some(columns).filter(|columns| !columns.is_empty())
}

pub fn write<'a>(datax: &'a DataX, writer: &mut Writer<'a>) -> Written {
    let jvm = line(&datax.jvm).to_ascii_uppercase();
    let gigabytes = |flag: &str| {
        let size = |word: &str| word.strip_prefix(flag)?.strip_suffix('G')?.parse::<u32>().ok();
        jvm.split_whitespace().find_map(size).unwrap_or(1)
    };
    let mut fields = match datax.from.as_ref().zip(datax.to.as_ref()) {
        Some((from, to)) => json!({
            "customConfig": 0,
            "dsType": writer.database_type(from),
            "dataSource": writer.datasource(from),
            "dtType": writer.database_type(to),
            "dataTarget": writer.datasource(to),
            "sql": source(&datax.query),
            "targetTable": source(&datax.table),
            "preStatements": sources(&datax.pre),
            "postStatements": sources(&datax.post),
            "jobSpeedByte": datax.bytes_per_second.unwrap_or(0),
            "jobSpeedRecord": datax.rows_per_second.unwrap_or(0),
        }),
        None => json!({"customConfig": 1, "json": source(&datax.job)}),
    };
    writer.text_file(&datax.job_file);
    fields["xms"] = gigabytes("-XMS").into();
    fields["xmx"] = gigabytes("-XMX").into();
    ("DATAX", fields)
}
