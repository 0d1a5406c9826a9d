//! Spells values for SQL, and cuts scripts into statements. Both read the text with the same lexer.

mod blocks;
mod client;
mod dialect;
mod lexer;
mod literal;
mod operand;
mod place;
mod spelling;
mod split;

pub use client::for_client;
pub use dialect::SqlDialect;
pub use split::{SqlStatement, split_sql};

use crate::RenderError;
use crate::script::{Edit, Hole, Problem, Script};
use place::Place;

/// What a value becomes where it stands by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SqlType {
    Text,
    Number,
    Boolean,
    /// A JSON array.
    List,
}

pub(crate) fn write(
    script: &Script<'_>,
    types: &dyn Fn(&str) -> SqlType,
    dialect: SqlDialect,
) -> Result<String, RenderError> {
    let text = script.text.as_str();
    let (places, verdict) = place::find(text, dialect.reading());
    verdict?;
    for reading in dialect.other_readings() {
        let others = place::find(text, reading).0;
        let is_unsafe = |(hole, (place, other)): &(&Hole<'_>, (&Place, &Place))| {
            matches!(place, Place::Operand(_) | Place::Text(_) | Place::Command)
                && place != other
                && !is_inert(hole.value)
        };
        if let Some((hole, _)) = script.holes.iter().zip(places.iter().zip(&others)).find(is_unsafe) {
            return Err(script.refuse(hole, AMBIGUOUS));
        }
    }
    let (mut edits, mut holes) = (Vec::with_capacity(places.len()), &script.holes[..]);
    for run in places.chunk_by(|one, next| matches!(one, Place::Text(_)) && one == next) {
        let (own, rest) = holes.split_at(run.len());
        let hole = &own[0];
        let edit = match &run[0] {
            Place::Comment => Ok(hole.restore()),
            Place::Operand(operand) => operand::write(text, hole, types(hole.name), operand, dialect),
            Place::Text(literal) => {
                let edit = literal::write(text, literal, own, dialect);
                Ok(edit.map_err(|(hole, problem)| script.refuse(hole, problem))?)
            }
            Place::Name { may_be_empty } => in_name(hole, *may_be_empty),
            Place::Command => in_command(text, hole),
            Place::Refused(problem) => Err(*problem),
        };
        edits.push(edit.map_err(|problem| script.refuse(hole, problem))?);
        holes = rest;
    }
    Ok(script.apply(edits, String::new()))
}

const AMBIGUOUS: Problem = "is in a place that depends on the server's settings; before it, write `''` for `\\'`, \
     end no string in a backslash, nest no comments and put a space after `--`";

/// Whether the value can do no harm if the server takes its quotes for something else: one word, or a time.
fn is_inert(value: &str) -> bool {
    let is_time = value.bytes().all(|byte| byte.is_ascii_digit() || b"-:. ".contains(&byte));
    !value.is_empty() && (is_word(value) || is_time && !value.contains("--"))
}

fn is_word(value: &str) -> bool {
    value.chars().all(|character| character.is_alphanumeric() || character == '_')
}

fn in_name(hole: &Hole<'_>, may_be_empty: bool) -> Result<Edit, Problem> {
    if hole.value.is_empty() && !may_be_empty {
        Err("is empty, which a name, a hint or a raw string cannot take here")
    } else if is_word(hole.value) {
        Ok(hole.fill(0, hole.value.to_owned()))
    } else {
        Err("is part of a name, a hint or a raw string, where a value may have only letters, digits and `_`")
    }
}

fn in_command(text: &str, hole: &Hole<'_>) -> Result<Edit, Problem> {
    let value = hole.value;
    let is_plain = value.split(['-', '.', ',', ':', '/', '@', '+', '=', ' ']).all(is_word);
    let (before, after) = (&text[..hole.at], &text[hole.at + 1..]);
    let could_open_comment = value.contains("--")
        || before.ends_with('-') && value.starts_with('-')
        || value.ends_with('-') && after.starts_with(['-', '\0']);
    if is_plain && !could_open_comment {
        Ok(hole.fill(0, value.to_owned()))
    } else {
        Err(
            "is in a command such as SET, where a value may have only letters, digits, spaces and `_-.,:/@+=`",
        )
    }
}
