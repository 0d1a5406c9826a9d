//! Spells a value that stands by itself in code, by its declared type.

use serde_json::value::RawValue;

use super::place::{Membership, Operand};
use super::spelling::quote;
use super::{SqlDialect, SqlType};
use crate::script::{Edit, Hole, Problem, count_holes};

pub(super) fn write(
    text: &str,
    hole: &Hole<'_>,
    kind: SqlType,
    operand: &Operand,
    dialect: SqlDialect,
) -> Result<Edit, Problem> {
    let (before, after) = (&text[..hole.at], &text[hole.at + 1..]);
    let written = match (kind, hole.value) {
        (SqlType::List, value) => {
            let items = items(value)?;
            if items.is_empty() {
                return empty_list(text, hole, operand, dialect);
            }
            let list = list(&items, dialect, operand.is_in_body, true)?;
            let is_bare = operand.membership.as_ref().is_some_and(|within| !within.has_parentheses);
            if is_bare { format!("({list})") } else { list }
        }
        (SqlType::Number | SqlType::Boolean, "") => "NULL".to_owned(),
        (SqlType::Number, value) => number(value)?.to_owned(),
        (SqlType::Boolean, value @ ("true" | "false")) => value.to_uppercase(),
        (SqlType::Boolean, _) => return Err("is declared a boolean, but is neither `true` nor `false`"),
        (SqlType::Text, _) if operand.is_row_count && !takes_text_as_count(dialect) => {
            return Err(
                "counts rows, which a quoted literal cannot; declare the parameter with `type: integer`",
            );
        }
        (SqlType::Text, value) => quote(value, dialect, operand.is_in_body)?,
    };
    // A sign must not join the operator before it, as in `a--1`, nor apply after a cast.
    let joins = before.ends_with(|last: char| last.is_ascii_punctuation() && !"([,=".contains(last));
    let is_signed = written.starts_with('-');
    let written = if is_signed && (joins || operand.is_cast) { format!("({written})") } else { written };
    let is_after_operator = before.ends_with('&') || is_signed && before.ends_with('=');
    let lead = if before.ends_with('\'') || is_after_operator { " " } else { "" };
    let trail = if after.starts_with(['\'', '"']) { " " } else { "" };
    Ok(hole.fill(0, format!("{lead}{written}{trail}")))
}

fn takes_text_as_count(dialect: SqlDialect) -> bool {
    matches!(dialect, SqlDialect::Postgres | SqlDialect::Sqlite)
}

fn number(value: &str) -> Result<&str, Problem> {
    let is_number = value.parse().is_ok_and(f64::is_finite);
    is_number.then(|| value.trim_start_matches('+')).ok_or("is declared a number, but is none")
}

/// Raw, so that a number keeps all its digits.
fn items(list: &str) -> Result<Vec<&RawValue>, Problem> {
    if list.is_empty() {
        return Ok(Vec::new());
    }
    serde_json::from_str(list).map_err(|_| "is declared a list, but is no JSON array")
}

fn list(
    values: &[&RawValue],
    dialect: SqlDialect,
    is_in_body: bool,
    may_hold_rows: bool,
) -> Result<String, Problem> {
    const UNFIT: Problem =
        "is a list that holds something other than texts, numbers, booleans, nulls and rows of them";
    let write = |item: &&RawValue| match item.get().as_bytes()[0] {
        b'"' => quote(&serde_json::from_str::<String>(item.get()).map_err(|_| UNFIT)?, dialect, is_in_body),
        b'[' if may_hold_rows => Ok(format!("({})", list(&items(item.get())?, dialect, is_in_body, false)?)),
        b'[' | b'{' => Err(UNFIT),
        _ => Ok(item.get().to_uppercase()),
    };
    Ok(values.iter().map(write).collect::<Result<Vec<_>, _>>()?.join(", "))
}

/// `NOT IN` must match everything, and with a `NULL` in the list most servers match nothing.
fn empty_list(text: &str, hole: &Hole<'_>, operand: &Operand, dialect: SqlDialect) -> Result<Edit, Problem> {
    const NO_FORM: Problem =
        "is an empty list, which this SQL cannot hold here; skip the task when it is empty";
    let Some(Membership { range, is_negated, has_parentheses }) = &operand.membership else {
        return operand.is_whole_array.then(|| hole.fill(0, String::new())).ok_or(NO_FORM);
    };
    let nothing = match dialect {
        SqlDialect::Postgres => {
            let replaced = &text.as_bytes()[range.clone()];
            let test = if *is_negated { " <> ALL ('{}')" } else { " = ANY ('{}')" };
            // Line numbers are kept.
            let breaks: String = replaced.iter().filter(|byte| **byte == b'\n').map(|_| '\n').collect();
            let is_alone = count_holes(replaced) == 1;
            return is_alone.then(|| (range.clone(), format!("{test}{breaks}"))).ok_or(NO_FORM);
        }
        SqlDialect::Sqlite => "",
        SqlDialect::MySql => "SELECT NULL FROM DUAL WHERE 1 = 0",
        // It leaves a null out of the set.
        SqlDialect::ClickHouse => "NULL",
        SqlDialect::Trino | SqlDialect::Hive => "SELECT NULL WHERE 1 = 0",
        SqlDialect::Flink | SqlDialect::Standard => return Err(NO_FORM),
    };
    Ok(hole.fill(0, if *has_parentheses { nothing.to_owned() } else { format!("({nothing})") }))
}
