//! Spells values for JSON, and for HOCON, which adds comments and long strings to it.

use serde_json::Value;

use crate::RenderError;
use crate::script::{Edit, HOLE, Hole, Problem, Script, is_number};

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Bare,
    /// After an odd number of `'` on the line. Lenient parsers take that for a string.
    SingleQuoted,
    Text,
    /// With so many bytes of the escape to come.
    Escape(usize),
    /// HOCON's `"""`.
    LongText,
    LineComment,
    BlockComment,
}

pub(crate) fn write(script: &Script<'_>) -> Result<String, RenderError> {
    let edits = script.holes.iter().zip(places(script.text.as_bytes())).map(|(hole, place)| {
        spell(&script.text, hole, place).map_err(|problem| script.refuse(hole, problem))
    });
    Ok(script.apply(edits.collect::<Result<_, _>>()?, String::new()))
}

/// One for each hole.
fn places(mut rest: &[u8]) -> Vec<Place> {
    let (mut places, mut place) = (Vec::new(), Place::Bare);
    while let Some(&byte) = rest.first() {
        if byte == HOLE {
            places.push(place);
        }
        let (next, length) = match (place, rest) {
            (Place::Bare, [b'"', b'"', b'"', ..]) => (Place::LongText, 3),
            (Place::Bare | Place::SingleQuoted, [b'"', ..]) => (Place::Text, 1),
            (Place::Bare, [b'\'', ..]) => (Place::SingleQuoted, 1),
            (Place::Bare, [b'#', ..] | [b'/', b'/', ..]) => (Place::LineComment, 1),
            (Place::Bare, [b'/', b'*', ..]) => (Place::BlockComment, 2),
            (Place::Text, [b'\\', b'u', ..]) => (Place::Escape(4), 2),
            (Place::Text, [b'\\', ..]) => (Place::Escape(1), 1),
            (Place::Escape(1), _) => (Place::Text, 1),
            (Place::Escape(left), _) => (Place::Escape(left - 1), 1),
            // Further quotes belong to the text.
            (Place::LongText, [b'"', b'"', b'"', b'"', ..]) => (place, 1),
            (Place::LongText, [b'"', b'"', b'"', ..]) => (Place::Bare, 3),
            (Place::BlockComment, [b'*', b'/', ..]) => (Place::Bare, 2),
            (Place::Text, [b'"', ..])
            | (Place::SingleQuoted, [b'\'' | b'\n', ..])
            | (Place::LineComment, [b'\n', ..]) => (Place::Bare, 1),
            _ => (place, 1),
        };
        (place, rest) = (next, &rest[length..]);
    }
    places
}

fn spell(text: &str, hole: &Hole<'_>, place: Place) -> Result<Edit, Problem> {
    let (before, after, value) = (&text[..hole.at], &text[hole.at + 1..], hole.value);
    let touches_quote = before.ends_with('"') || after.starts_with('"');
    let quoted = || Value::from(value).to_string();
    let written = match place {
        Place::LineComment | Place::BlockComment => return Ok(hole.restore()),
        Place::Escape(_) => return Err("is in an escape; write `\\\\` for a backslash"),
        Place::SingleQuoted => return Err("is between single quotes; a JSON string has double quotes"),
        Place::LongText if value.contains('"') || value.is_empty() && before.ends_with(['"', '\0']) => {
            return Err("is in a `\"\"\"` string, where a quote cannot be escaped; use a plain string");
        }
        Place::LongText => value.to_owned(),
        Place::Text => {
            let quoted = quoted();
            quoted[1..quoted.len() - 1].to_owned()
        }
        Place::Bare if touches_quote || after.starts_with('\0') => {
            return Err("touches a string or another value from outside; put both in one string");
        }
        Place::Bare => {
            let is_key = after.trim_start().starts_with(':');
            let is_scalar = is_number(value) || matches!(value, "true" | "false" | "null");
            if is_scalar && !is_key { value.to_owned() } else { quoted() }
        }
    };
    Ok(hole.fill(0, written))
}
