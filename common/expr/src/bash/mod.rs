//! Spells values for bash.
//!
//! Only plain text is ever written among the author's words. Any other value is expanded from a variable,
//! and bash does not parse what an expansion gives, except in the places that have a `Need`.

mod commands;
mod expansions;
mod heredocs;
mod lexer;
mod place;
mod words;

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use crate::RenderError;
use crate::script::{Edit, Hole, Problem, Script, is_identifier_byte};
use place::{Lead, Need, Place, Quoting, Verbatim};

/// Ends a rewritten here-document. No line of its body can start like this, as each `$` there is escaped.
const DELIMITER: &str = "$__iruka_end";

pub(crate) fn write(script: &Script<'_>) -> Result<String, RenderError> {
    let found = lexer::lex(&script.text)?;
    let mut writer = Writer { text: &script.text, ..Writer::default() };
    let mut edits = Vec::with_capacity(script.holes.len());
    for (hole, place) in script.holes.iter().zip(found.places) {
        edits.push(writer.spell(hole, place).map_err(|problem| script.refuse(hole, problem))?);
    }
    for index in writer.heredocs_to_expand {
        make_expanding(&script.text, &found.verbatims[index], &mut edits);
    }
    Ok(script.apply(edits, writer.definitions))
}

#[derive(Default)]
struct Writer<'a> {
    text: &'a str,
    /// Goes in front of the first line, so that no line's number changes.
    definitions: String,
    variables: HashMap<Cow<'a, str>, usize>,
    heredocs_to_expand: BTreeSet<usize>,
}

impl<'a> Writer<'a> {
    fn spell(&mut self, hole: &Hole<'a>, place: Place) -> Result<Edit, Problem> {
        if place.quoting == Quoting::Comment {
            return Ok(hole.restore());
        }
        let before = &self.text[..hole.at];
        let lead = usize::from(matches!(place.lead, Lead::Literal | Lead::Quote));
        if place.scope.in_backticks && (lead > 0 || before.ends_with('\\')) {
            return Err("follows a `\\` or `$` between backticks; use `$(...)` instead of the backticks");
        }
        let value = match place.lead {
            Lead::Literal => format!("{}{}", &before[hole.at - lead..], hole.value).into(),
            _ => hole.value.into(),
        };
        let value = meet(place.need, value, before)?;
        let is_written_in = is_plain(&value)
            && place.lead != Lead::Variable
            && (place.need == Need::Identifier || !place.scope.delimiter_bytes.could_be_spelled_by(&value));
        let (open, close) = match place.quoting {
            Quoting::Bare if is_written_in && !value.is_empty() => ("", ""),
            Quoting::Braces if is_written_in && !value.is_empty() && !value.contains([',', '.']) => ("", ""),
            Quoting::Bare | Quoting::Braces | Quoting::Delicate => ("\"", "\""),
            Quoting::Single if !is_written_in => ("'\"", "\"'"),
            // Even plain text could finish an escape such as `\x4`.
            Quoting::AnsiC => ("'\"", "\"$'"),
            Quoting::Verbatim(index) if !is_written_in => {
                self.heredocs_to_expand.insert(index.ok_or(VERBATIM_IN_BACKTICKS)?);
                ("", "")
            }
            _ => ("", ""),
        };
        let content = if is_written_in { value } else { self.expansion_of(value).into() };
        Ok(hole.fill(lead, format!("{open}{content}{close}")))
    }

    fn expansion_of(&mut self, value: Cow<'a, str>) -> String {
        let next = self.variables.len() + 1;
        let number = self.variables.entry(value).or_insert_with_key(|value| {
            self.definitions += &format!("declare +x __iruka_{next}={}; ", ansi_c_quote(value));
            next
        });
        // With `?`, an exported function fails in another shell instead of going on with an empty word.
        format!("${{__iruka_{number}?}}")
    }
}

const VERBATIM_IN_BACKTICKS: &str =
    "is in a quoted here-document between backticks; use `$(...)` instead of the backticks";

/// Only ASCII: in a locale such as GBK, the last byte of another letter can swallow the `\` after it.
fn is_plain(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.,:/@+=".contains(&byte))
}

/// The value as its place needs it, after the text `before`.
fn meet<'a>(need: Need, value: Cow<'a, str>, before: &str) -> Result<Cow<'a, str>, Problem> {
    match need {
        Need::Refused(problem) => Err(problem),
        _ if value.contains('\0') => Err("holds a NUL character, which bash cannot; remove or encode it"),
        Need::Plain if !is_plain(&value) => {
            Err("is where bash would evaluate it as a variable's name, a list or the target of `>&`; \
             give it only letters, digits and `_-.,:/@+=`")
        }
        Need::Identifier if value.is_empty() || !value.bytes().all(is_identifier_byte) => {
            Err("is part of a shell variable's name; give it only letters, digits and `_`")
        }
        Need::Integer => integer(value, before),
        _ => Ok(value),
    }
}

fn integer<'a>(value: Cow<'a, str>, before: &str) -> Result<Cow<'a, str>, Problem> {
    if value.starts_with('+') || value.parse::<i64>().is_err() {
        return Err("is in bash arithmetic, which would evaluate it; give it an integer, or use it as text");
    }
    // `n--1` would be a decrement, and `${text:-1}` a default.
    let would_join = value.starts_with('-') && before.trim_end_matches(['"', '\'']).ends_with(['-', ':']);
    Ok(if would_join { format!(" {value}").into() } else { value })
}

/// One line of `$'...'`. A quote is spelled `\x27`, so it is harmless even if a locale swallows the `\`.
fn ansi_c_quote(value: &str) -> String {
    let mut quoted = String::from("$'");
    for character in value.chars() {
        if character.is_ascii_control() || matches!(character, '\'' | '\\') {
            quoted += &format!("\\x{:02x}", u32::from(character));
        } else {
            quoted.push(character);
        }
    }
    quoted + "'"
}

/// Turns `<<'EOF'` into a here-document that expands our variables and nothing of the author's.
fn make_expanding(text: &str, heredoc: &Verbatim, edits: &mut Vec<Edit>) {
    let Verbatim { opener, body, closer } = heredoc;
    edits.push((opener.clone(), DELIMITER.to_owned()));
    let specials = memchr::memchr3_iter(b'\\', b'$', b'`', &text.as_bytes()[body.clone()]);
    edits.extend(specials.map(|offset| (body.start + offset..body.start + offset, "\\".to_owned())));
    edits.extend(closer.clone().map(|closer| (closer, DELIMITER.to_owned())));
}
