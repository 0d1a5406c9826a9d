//! SQL.

use indexmap::IndexMap;
use iruka_expr::{SqlDialect, split_sql};
use iruka_model::spec::{Sql, SqlOutput, SqlOutputs, TaskKind};
use serde_json::json;

use super::language::Language;
use super::reader::Reader;
use super::statements::dialect;
use super::writer::{Writer, Written};
use crate::{Gravity, Numbered, Release, text};

const USUAL_LIMIT: u32 = 10_000;
const USUAL_PREVIEW: u32 = 10;
/// The output that holds what DolphinScheduler would have mailed.
const MAILED_ROWS: &str = "mailed_rows";

pub fn read(reader: &mut Reader) -> Result<TaskKind, String> {
    let connection = reader.connection("datasource")?;
    let dialect = dialect(&reader.database_type("type", &connection));
    let language = Language::BoundSql(dialect);
    let is_query = !matches!(&*reader.word("sqlType"), "1" | "NON_QUERY");
    let mut script = reader.text("sql").ok_or("its `sql` is empty")?;
    let separator = reader.text("segmentSeparator");
    if let Some(separator) = &separator {
        script = with_semicolons(&script, separator.trim());
    }
    let mut query = reader.translate(&script, language);
    if is_query && (separator.is_some() || reader.context.release >= Release::V3_2_0) {
        query = first_statement(query, dialect, reader);
    }
    let mut sql = Sql {
        query: Some(query),
        pre: reader.statements("preStatements", language)?,
        post: reader.statements("postStatements", language)?,
        preview: rows("displayRows", USUAL_PREVIEW, reader)?.map(|rows| rows.min(Sql::MOST_PREVIEWED)),
        connection,
        ..Sql::default()
    };
    let mut outputs = outputs(is_query, reader);
    if report_mail(is_query, reader)? {
        outputs.insert(MAILED_ROWS.to_owned(), SqlOutput::Table);
    }
    // The list of what is passed on is needed only for a parameter that the result does not fill.
    if reader.outputs.keys().all(|name| outputs.contains_key(name)) {
        reader.outputs.clear();
    }
    sql.limit = rows("limit", USUAL_LIMIT, reader)?.filter(|_| is_query);
    if sql.limit.take_if(|_| !outputs.values().any(|form| form.takes_many_rows())).is_some() {
        let message = "`limit` has no effect: the query's rows are all read, and counted";
        reader.report(Gravity::Unsupported, message, "write LIMIT in the query");
    }
    sql.outputs = match outputs.values().all(|form| *form == SqlOutput::First) {
        _ if outputs.is_empty() => None,
        true => Some(SqlOutputs::Columns(outputs.into_keys().collect())),
        false => Some(SqlOutputs::Forms(outputs)),
    };
    report_session(&sql.connection, reader);
    Ok(TaskKind::Sql(Box::new(sql)))
}

fn rows(key: &str, usual: u32, reader: &mut Reader) -> Result<Option<u32>, String> {
    Ok(reader
        .positive(key)?
        .map(|rows| u32::try_from(rows).unwrap_or(u32::MAX))
        .filter(|rows| *rows != usual))
}

/// A separator counts only at the end of a line.
fn with_semicolons(script: &str, separator: &str) -> String {
    let lines = script.split('\n').map(|line| match line.trim_end().strip_suffix(separator) {
        Some(statement) if separator != ";" && !line.trim_start().starts_with("--") => {
            format!("{statement};")
        }
        _ => line.to_owned(),
    });
    Vec::from_iter(lines).join("\n")
}

/// The others never ran, and are kept as comments.
fn first_statement(query: String, dialect: SqlDialect, reader: &mut Reader) -> String {
    let statements = split_sql(&query, dialect).unwrap_or_default();
    let [first, others @ ..] = &statements[..] else { return query };
    // Another database's block, such as `BEGIN ... END`, is not known to be one statement.
    if others.is_empty() || dialect == SqlDialect::Standard && !selects(&first.text) {
        return query;
    }
    reader.report(
        Gravity::Changed,
        "DolphinScheduler runs only the first statement of a query, so the others are now comments",
        "to run them too, remove the `--` before them",
    );
    let comments = others.iter().map(|other| format!("-- {};\n", other.text.replace(['\n', '\r'], "\n-- ")));
    format!("{};\n{}", first.text, String::from_iter(comments))
}

fn selects(statement: &str) -> bool {
    let first = statement.split_whitespace().next().unwrap_or_default();
    ["select", "show"].iter().any(|keyword| first.eq_ignore_ascii_case(keyword))
}

fn outputs(is_query: bool, reader: &Reader) -> IndexMap<String, SqlOutput> {
    let is_list = |name: &str| {
        reader.locals.iter().any(|local| local.prop == name && local.kind.as_deref() == Some("LIST"))
    };
    let form = |name: &str| match () {
        () if !is_query => SqlOutput::Count,
        () if is_list(name) => SqlOutput::List,
        () => SqlOutput::First,
    };
    let filled = reader.outputs.keys().take(if is_query { usize::MAX } else { 1 });
    filled.map(|name| (name.clone(), form(name))).collect()
}

/// Whether the rows were mailed. Before 3.0 they were unless `sendEmail` said no.
fn report_mail(is_query: bool, reader: &mut Reader) -> Result<bool, String> {
    let group = reader.positive("groupId")?.map(|id| reader.context.directory.name(Numbered::AlertGroup, id));
    let mut to = Vec::from_iter(["receivers", "receiversCc"].into_iter().filter_map(|key| reader.text(key)));
    to.extend(group.map(|group| format!("`{group}`")));
    let title = reader.text("title").map(|title| format!(" as \"{title}\"")).unwrap_or_default();
    reader.pass_over(&["showType"]);
    let is_mailed = match &*reader.word("sendEmail") {
        "" => reader.context.release < Release::V3_0 && !to.is_empty(),
        word => word == "TRUE",
    };
    if is_query && is_mailed {
        let to = if to.is_empty() { String::new() } else { format!(" to {}", to.join(", ")) };
        reader.report(
            Gravity::Unsupported,
            format!("the rows are no longer mailed{to}{title}; they are in the output `{MAILED_ROWS}`"),
            format!("send `${{{MAILED_ROWS}}}` from a later task, such as an `http` or a `shell` task"),
        );
    }
    Ok(is_query && is_mailed)
}

fn report_session(connection: &str, reader: &mut Reader) {
    if let Some(ids) = reader.text("udfs") {
        reader.report(
            Gravity::Unsupported,
            format!("the UDFs with the ids {ids} are not set up, since the task does not say what they are"),
            "in the task's `sql`, list their jars in `jars`, and their names and classes in `functions`",
        );
    }
    if reader.text("connParams").is_some() {
        reader.report(
            Gravity::Unsupported,
            "`connParams` has no effect",
            format!("add them to the URL of the connection `{connection}`, or as SET statements to `pre`"),
        );
    }
}

pub fn write(sql: &Sql, writer: &mut Writer) -> Option<Written> {
    let database_type = writer.database_type(&sql.connection);
    let (mut query, mut pre, outputs) = (sql.query.clone()?, sql.pre.clone(), sql.named_outputs());
    let mut statements = split_sql(&query, dialect(database_type)).unwrap_or_default();
    let is_query = match &statements[..] {
        _ if !outputs.is_empty() => outputs.iter().any(|(_, form)| *form != SqlOutput::Count),
        [only] => selects(&only.text),
        _ => false,
    };
    // A query is one statement there.
    if is_query && statements.len() > 1 {
        query = statements.pop()?.text;
        pre.extend(statements.into_iter().map(|statement| statement.text));
    }
    for (name, form) in &outputs {
        match form {
            SqlOutput::List => writer.output(name).kind = Some("LIST".to_owned()),
            SqlOutput::First => _ = writer.output(name),
            SqlOutput::Count if !is_query => _ = writer.output(name),
            _ => {}
        }
    }
    let sources =
        |templates: &[String]| Vec::from_iter(templates.iter().map(|template| text::sql_source(template)));
    let fields = json!({
        "type": database_type,
        "datasource": writer.datasource(&sql.connection),
        "sql": text::sql_source(&query),
        "sqlType": if is_query { "0" } else { "1" },
        "preStatements": sources(&pre),
        "postStatements": sources(&sql.post),
        "displayRows": sql.preview_rows(),
        "limit": sql.limit.unwrap_or(USUAL_LIMIT),
        "sendEmail": outputs.contains(&(MAILED_ROWS, SqlOutput::Table)),
    });
    Some(("SQL", fields))
}
