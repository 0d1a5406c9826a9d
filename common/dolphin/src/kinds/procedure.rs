//! PROCEDURE.

use iruka_model::spec::{OutParameter, Procedure, ProcedureArgument, TaskKind};
use iruka_model::validate::quoted;
use serde_json::json;

use super::language::Language;
use super::reader::Reader;
use super::statements::{dialect, split_outside};
use super::writer::{Writer, Written};
use crate::{Release, text};

pub fn read(reader: &mut Reader) -> Result<TaskKind, String> {
    let connection = reader.connection("datasource")?;
    let language = Language::BoundSql(dialect(&reader.database_type("type", &connection)));
    let method = reader.text("method").ok_or("its `method` is empty")?;
    reader.pass_over(&["outProperty"]);
    let (name, written) = parse(&method).ok_or_else(|| {
        format!("{} is not of the form `call name(arguments)`; write it as a `sql` task", quoted(&method))
    })?;
    // Early releases bind the local parameters in order: to each `?`, or all of them to a bare name.
    let implied = if reader.context.release <= Release::V2_0 { reader.locals.len() } else { 0 };
    let mut in_order = reader.locals.iter().map(|local| format!("${{{}}}", local.prop));
    let mut args = Vec::new();
    for argument in written.unwrap_or_else(|| vec!["?"; implied]) {
        let argument = if argument == "?" { in_order.next() } else { Some(argument.to_owned()) };
        let argument = argument.ok_or("its `method` has more `?` than it has local parameters")?;
        let bare =
            argument.trim_matches(['\'', '"']).strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
        args.push(match bare.filter(|name| reader.outputs.contains_key(*name)) {
            Some(name) => ProcedureArgument::Out(OutParameter { out: name.to_owned(), initial: None }),
            None => ProcedureArgument::In(reader.translate(&argument, language)),
        });
    }
    let procedure = Procedure { connection, name: reader.translate(name, Language::Name), args };
    if procedure.out_parameters().count() == reader.outputs.len() {
        reader.outputs.clear();
    }
    Ok(TaskKind::Procedure(Box::new(procedure)))
}

/// The name, and the arguments if it has parentheses.
fn parse(method: &str) -> Option<(&str, Option<Vec<&str>>)> {
    let call = method.trim().trim_end_matches(';').trim_end();
    let call = call.strip_prefix('{').and_then(|call| call.strip_suffix('}')).unwrap_or(call).trim();
    let is_verb = |word: &str| ["call", "exec", "execute"].iter().any(|verb| word.eq_ignore_ascii_case(verb));
    let call = call
        .split_once(char::is_whitespace)
        .filter(|(first, _)| is_verb(first))
        .map_or(call, |(_, rest)| rest);
    let [call] = split_outside(call, |part| part == ';')[..] else { return None };
    let (name, arguments) = match call.split_once('(') {
        Some((name, rest)) => (name.trim(), Some(split_outside(rest.strip_suffix(')')?, |part| part == ','))),
        None => (call, None),
    };
    (split_outside(name, |part| part.is_whitespace() || part == '=').len() == 1).then_some((name, arguments))
}

pub fn write(procedure: &Procedure, writer: &mut Writer) -> Written {
    let arguments = procedure.args.iter().map(|argument| match argument {
        ProcedureArgument::In(sql) => text::sql_source(sql),
        ProcedureArgument::Out(parameter) => format!("${{{}}}", writer.output(&parameter.out).prop),
    });
    let method = format!("call {}({})", text::source(&procedure.name), Vec::from_iter(arguments).join(", "));
    let fields = json!({
        "type": writer.database_type(&procedure.connection),
        "datasource": writer.datasource(&procedure.connection),
        "method": method,
    });
    ("PROCEDURE", fields)
}
