//! Spells the values that stand in one of the author's string literals.

use super::SqlDialect;
use super::lexer::is_word_byte;
use super::place::Literal;
use super::spelling::{escape, needs_more, quote};
use crate::script::{Edit, Hole, Problem};

/// Writes the literal anew. An error comes with the hole to blame.
pub(super) fn write<'h>(
    text: &str,
    literal: &Literal,
    holes: &'h [Hole<'h>],
    dialect: SqlDialect,
) -> Result<Edit, (&'h Hole<'h>, Problem)> {
    let Literal { range, is_prefixed_for_escapes, is_in_body } = literal;
    let mut mark = &text[range.start..=range.start];
    let mut own = text[range.start + 1..range.end - 1].to_owned();
    if dialect == SqlDialect::MySql && mark == "\"" {
        // With ANSI_QUOTES, the value would otherwise name a column.
        if own.contains("\\'") || own.contains("\\\"") {
            return Err((
                &holes[0],
                "is in a `\"...\"` string with escaped quotes; write it in single quotes",
            ));
        }
        (mark, own) = ("'", own.replace("\"\"", "\"").replace('\'', "''"));
    }
    let is_unfit = |hole: &Hole<'_>| !is_prefixed_for_escapes && needs_more(hole.value, dialect, *is_in_body);
    let unfit = holes.iter().find(|hole| is_unfit(hole));
    let (before, after) = (&text[..range.start], &text[range.end..]);
    if let Some(hole) = unfit.filter(|_| before.bytes().next_back().is_some_and(is_word_byte) && !is_in_body)
    {
        return Err((hole, "holds a backslash, which a string with a prefix cannot take; remove the prefix"));
    }
    // An `E` would change what the author's own backslashes mean.
    let is_sum = unfit.is_some() && dialect == SqlDialect::Postgres && own.contains('\\');
    let (opening, closing) = match dialect {
        _ if unfit.is_none() => ("", ""),
        _ if is_sum => (" (", ")"),
        SqlDialect::Postgres => (" E", ""),
        _ => (" CONCAT(", ")"),
    };
    let mut parts = own.split('\0');
    let lead = if before.ends_with('\'') { " " } else { "" };
    let mut written = format!("{lead}{opening}{mark}{}", parts.next().unwrap_or_default());
    for (hole, part) in holes.iter().zip(parts) {
        let value = if is_sum && is_unfit(hole) {
            quote(hole.value, dialect, *is_in_body).map(|quoted| format!("' || {quoted} || '"))
        } else {
            escape(hole.value, dialect, *is_in_body)
        };
        written.push_str(&value.map_err(|problem| (hole, problem))?);
        written.push_str(part);
    }
    let trail = if after.starts_with('\'') { " " } else { "" };
    Ok((range.clone(), format!("{written}{mark}{closing}{trail}")))
}
