//! How text is written between single quotes, so that it means the same whatever the server's settings.

use std::fmt::Write;

use super::SqlDialect;
use crate::script::Problem;

/// One backslash, with and without NO_BACKSLASH_ESCAPES, as an argument of `CONCAT`.
const MYSQL_BACKSLASH: &str = r"', LEFT('\\', 1), '";

/// Whether a plain literal cannot hold the value. It then takes `E''` in PostgreSQL, and `CONCAT` in MySQL.
pub(super) fn needs_more(value: &str, dialect: SqlDialect, is_in_body: bool) -> bool {
    matches!(dialect, SqlDialect::Postgres | SqlDialect::MySql)
        && (value.contains('\\') || is_in_body && value.contains('$'))
}

/// A whole literal, or an expression where none will do.
pub(super) fn quote(value: &str, dialect: SqlDialect, is_in_body: bool) -> Result<String, Problem> {
    let escaped = escape(value, dialect, is_in_body)?;
    Ok(match dialect {
        _ if !needs_more(value, dialect, is_in_body) => format!("'{escaped}'"),
        SqlDialect::Postgres => format!("E'{escaped}'"),
        _ => format!("CONCAT('{escaped}')"),
    })
}

pub(super) fn escape(value: &str, dialect: SqlDialect, is_in_body: bool) -> Result<String, Problem> {
    check(value, dialect)?;
    let mut escaped = String::with_capacity(value.len());
    for (index, character) in value.char_indices() {
        let code = u32::from(character);
        let _ = match (dialect, character) {
            (SqlDialect::Hive, _) if is_special_in_hive(value, index) => write!(escaped, "\\{code:03o}"),
            (SqlDialect::ClickHouse, '\'' | '\\') => write!(escaped, "\\{character}"),
            (SqlDialect::ClickHouse, '\0'..' ') => write!(escaped, "\\x{code:02X}"),
            (SqlDialect::Postgres, '\\') => escaped.write_str(r"\\"),
            (SqlDialect::Postgres, '$') if is_in_body => escaped.write_str(r"\044"),
            (SqlDialect::MySql, '\\') => escaped.write_str(MYSQL_BACKSLASH),
            (_, '\'') => escaped.write_str("''"),
            _ => escaped.write_char(character),
        };
    }
    Ok(escaped)
}

/// Hive and Spark substitute `${...}` before they parse, and beeline looks for `;`, quotes, comments and
/// commands by itself. An octal escape hides a character from all of them.
fn is_special_in_hive(value: &str, index: usize) -> bool {
    match value.as_bytes()[index] {
        b'-' | b' ' if index == 0 => true,
        b'-' => value.as_bytes()[index - 1] == b'-',
        byte => byte.is_ascii_control() || b"'\"`\\;${}!#".contains(&byte),
    }
}

/// Refuses what the client on the way would take for its own, where there is no escape to hide it with.
fn check(value: &str, dialect: SqlDialect) -> Result<(), Problem> {
    let start = value.trim_start();
    match dialect {
        _ if value.contains('\0') => Err("holds a NUL character, which SQL text cannot"),
        SqlDialect::Flink | SqlDialect::Standard if value.contains(is_for_the_terminal) => {
            Err("holds a line break or another control character, which the SQL client would act on")
        }
        SqlDialect::Flink if value.split(';').skip(1).any(|rest| rest.trim_start().starts_with('-')) => {
            Err("holds `;` and then `-`, at which Flink's SQL client could end the statement")
        }
        SqlDialect::Standard if value.contains(['\\', ';']) || start.starts_with('!') => Err(
            "holds `\\` or `;`, or starts with `!`, and Iruka knows no safe form of those for this database",
        ),
        _ => Ok(()),
    }
}

/// Java ends a line at the last two as well.
fn is_for_the_terminal(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}' | '\u{2029}')
}
