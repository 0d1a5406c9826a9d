//! Spells values for Python.

mod lexer;

use std::collections::BTreeMap;

use crate::RenderError;
use crate::script::{Edit, HOLE, Hole, Problem, Script, is_number};
use lexer::{Enclosure, Lead, Literal, Place, is_word_byte};

const QUOTES: [char; 2] = ['"', '\''];

pub(crate) fn write(script: &Script<'_>) -> Result<String, RenderError> {
    let found = lexer::lex(&script.text)?;
    let text = script.text.as_str();
    let mut edits = Vec::with_capacity(script.holes.len());
    // The literals that hold values, and whether each has become a sum.
    let mut changed = BTreeMap::new();
    for (hole, place) in script.holes.iter().zip(found.places) {
        let edit = match place {
            Place::Comment => Ok(hole.restore()),
            Place::Code(enclosure) => in_code(text, hole, enclosure),
            Place::Text { literal, lead } => {
                let (edit, is_sum) = in_literal(text, hole, &found.literals[literal], lead);
                *changed.entry(literal).or_default() |= is_sum;
                Ok(edit)
            }
            Place::FormatSpec => in_format_spec(text, hole),
            Place::CharacterName => Err("is in a `\\N{...}` escape; call `unicodedata.lookup` instead"),
        };
        edits.push(edit.map_err(|problem| script.refuse(hole, problem))?);
    }
    let mut openings = Vec::new();
    for (index, is_sum) in changed {
        let range = &found.literals[index].range;
        if is_sum {
            openings.push((range.start..range.start, "(".to_owned()));
            edits.push((range.end..range.end, ")".to_owned()));
        } else if text[range.end..].starts_with(QUOTES) {
            // A literal that now ends in `""` must not run into the next one's quote.
            edits.push((range.end..range.end, " ".to_owned()));
        }
    }
    edits.append(&mut openings);
    Ok(script.apply(edits, String::new()))
}

fn in_code(text: &str, hole: &Hole<'_>, enclosure: Enclosure) -> Result<Edit, Problem> {
    let (before, after) = (&text[..hole.at], &text[hole.at + 1..]);
    let mut neighbours = before.bytes().next_back().into_iter().chain(after.bytes().next());
    if neighbours.any(|byte| is_word_byte(byte) || byte == HOLE) || before.ends_with('.') {
        return Err("would be part of a Python name or number; put it in a string, or use the raw `!{...}`");
    }
    let value = hole.value;
    if is_number(value) {
        let needs_parentheses = value.starts_with('-') || after.starts_with('.');
        return Ok(hole.fill(0, if needs_parentheses { format!("({value})") } else { value.to_owned() }));
    }
    let quote = enclosure
        .free_quote()
        .ok_or("is in f-strings that use up both kinds of quote; assign it to a variable first")?;
    let operand = if enclosure.depth > 0 && !is_tame(value) {
        decoded_from_hex(value, quote, false)
    } else {
        format!("{quote}{}{quote}", escape(value, false, false))
    };
    // Three quotes in a row would open a long literal.
    let space = if before.ends_with(QUOTES) || after.starts_with(QUOTES) { " " } else { "" };
    Ok(hole.fill(0, format!("{space}{operand}{space}")))
}

/// Also tells whether the literal is now a sum, and needs parentheses.
fn in_literal(text: &str, hole: &Hole<'_>, literal: &Literal<'_>, lead: Lead) -> (Edit, bool) {
    let escape = |value| escape(value, literal.is_bytes(), literal.has_fields());
    let escaped = escape(hole.value);
    let in_field = literal.enclosure.depth > 0;
    let fits = match lead {
        Lead::Backslash | Lead::OpenEscape => false,
        Lead::Quotes(_) if hole.value.is_empty() => false,
        _ => escaped == hole.value || !(literal.is_raw() || in_field),
    };
    if fits {
        return (hole.fill(0, escaped), false);
    }
    // The literal is closed and opened again around the value, which takes along whatever would spoil
    // the closing quote.
    let taken = match lead {
        Lead::Backslash => 1,
        Lead::Quotes(count) => count,
        Lead::None | Lead::OpenEscape => 0,
    };
    let value = format!("{}{}", &text[hole.at - taken..hole.at], hole.value);
    let Literal { prefix, quote, .. } = literal;
    let between = if in_field {
        format!("+{}+", decoded_from_hex(&value, &quote[..1], literal.is_bytes()))
    } else {
        format!(" {}\"{}\" ", prefix.replace(['r', 'R'], ""), escape(&value))
    };
    (hole.fill(taken, format!("{quote}{between}{prefix}{quote}")), in_field)
}

fn in_format_spec(text: &str, hole: &Hole<'_>) -> Result<Edit, Problem> {
    if is_tame(hole.value) && !text[..hole.at].ends_with(['\\', '"', '\'']) {
        Ok(hole.fill(0, hole.value.to_owned()))
    } else {
        Err("is in the format of an f-string's field, where nothing can be escaped; \
             assign it to a variable first")
    }
}

/// Whether every literal of text can hold the value as it is.
fn is_tame(value: &str) -> bool {
    escape(value, false, true) == value
}

/// A quote is spelled `\x22`, so it is harmless even if a declared encoding swallows the `\`.
fn escape(value: &str, is_bytes: bool, has_fields: bool) -> String {
    let mut escaped = String::with_capacity(value.len());
    for character in value.chars() {
        let is_special = match character {
            '\\' | '"' | '\'' => true,
            '{' | '}' => has_fields,
            _ => character.is_ascii_control() || is_bytes && !character.is_ascii(),
        };
        if is_special {
            escaped.extend(character.encode_utf8(&mut [0; 4]).bytes().map(|byte| format!("\\x{byte:02x}")));
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// An expression for the value without a backslash, which a field cannot hold before Python 3.12.
fn decoded_from_hex(value: &str, quote: &str, is_bytes: bool) -> String {
    let decode = if is_bytes { "" } else { ".decode()" };
    format!("b{quote}{quote}.fromhex({quote}{}{quote}){decode}", hex::encode(value))
}
