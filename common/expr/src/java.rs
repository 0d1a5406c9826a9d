//! Writes values into Java source.

use std::fmt::Write;

use crate::RenderError;
use crate::script::{HOLE, Script, is_identifier_byte};

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Code,
    /// With what closes it.
    Text(&'static str),
    Comment(&'static str),
}

/// A text block's opening comes before a string's, which it begins with.
const OPENINGS: [(&str, Place); 5] = [
    ("\"\"\"", Place::Text("\"\"\"")),
    ("\"", Place::Text("\"")),
    ("'", Place::Text("'")),
    ("//", Place::Comment("\n")),
    ("/*", Place::Comment("*/")),
];

pub(crate) fn write(script: &Script<'_>) -> Result<String, RenderError> {
    let text = script.text.as_bytes();
    let (mut place, mut at, mut edits) = (Place::Code, 0, Vec::new());
    while at < text.len() {
        let rest = &text[at..];
        let hole = script.holes.get(edits.len());
        let mut length = 1;
        match (place, rest, hole) {
            (Place::Comment(_), [HOLE, ..], Some(hole)) => edits.push(hole.restore()),
            (Place::Text(_), [b'\\', HOLE, ..], Some(hole)) => {
                return Err(script.refuse(hole, "follows a backslash; double the backslash"));
            }
            (Place::Text(end), [HOLE, ..], Some(hole)) => {
                edits.push(hole.fill(0, escaped(hole.value, end.len() > 1)))
            }
            (Place::Code, [HOLE, ..], Some(hole)) => {
                let neighbours = [text[..at].last(), rest.get(1)].into_iter().flatten();
                if neighbours.copied().any(|byte| is_identifier_byte(byte) || [HOLE, b'"'].contains(&byte)) {
                    return Err(script.refuse(hole, "is joined to other code; put it inside a string"));
                }
                edits.push(hole.fill(0, literal(hole.value)));
            }
            (Place::Text(_), [b'\\', ..], _) => length = 2,
            (Place::Text(end) | Place::Comment(end), ..) if rest.starts_with(end.as_bytes()) => {
                (place, length) = (Place::Code, end.len());
            }
            (Place::Code, ..) => {
                if let Some((start, next)) =
                    OPENINGS.iter().find(|(start, _)| rest.starts_with(start.as_bytes()))
                {
                    (place, length) = (*next, start.len());
                }
            }
            _ => {}
        }
        at += length;
    }
    Ok(script.apply(edits, String::new()))
}

fn literal(value: &str) -> String {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let unsigned = value.strip_prefix('-').unwrap_or(value);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, "0"));
    // Java reads a leading zero as octal.
    if !is_number(whole) || !is_number(fraction) || whole.len() > 1 && whole.starts_with('0') {
        return format!("\"{}\"", escaped(value, false));
    }
    let suffix = if whole == unsigned && value.parse::<i32>().is_err() { "L" } else { "" };
    if unsigned == value { format!("{value}{suffix}") } else { format!("({value}{suffix})") }
}

/// Octal, since the compiler reads `\u0022` as a quote before it looks for strings. A text block drops the blanks
/// at the ends of its lines.
fn escaped(value: &str, is_block: bool) -> String {
    let mut text = String::with_capacity(value.len());
    for character in value.chars() {
        if character.is_ascii_control() || "\"'\\".contains(character) || is_block && character == ' ' {
            write!(text, "\\{:03o}", character as u32).expect("a string takes any text");
        } else {
            text.push(character);
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use crate::render_java;

    fn render(template: &str, value: &'static str) -> String {
        render_java(template, &|_| Some(value), 1000).unwrap_or_else(|error| error.to_string())
    }

    #[test]
    fn a_value_is_a_literal_or_part_of_one() {
        assert_eq!(
            render(r#"f('"', ${x}, "a\"${x}")"#, "\"\\u\n"),
            r#"f('"', "\042\134u\012", "a\"\042\134u\012")"#
        );
        assert_eq!(render("/* \" ${x} */ // ${x}\n${x}", "*/"), "/* \" ${x} */ // ${x}\n\"*/\"");
        assert_eq!(render("\"\"\"\n\"${x}\"\"\"", "a "), "\"\"\"\n\"a\\040\"\"\"");
        for (value, written) in
            [("7", "7"), ("-1.5", "(-1.5)"), ("010", "\"010\""), ("4000000000", "4000000000L")]
        {
            assert_eq!(render("${x}", value), written);
        }
        assert!(render("a${x}", "b").contains("is joined to other code"));
        assert!(render("\"\\${x}\"", "n").contains("follows a backslash"));
    }
}
