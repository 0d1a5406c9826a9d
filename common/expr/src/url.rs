//! Spells values for a URL, or for the path and query of one.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::RenderError;
use crate::script::{Hole, Problem, Script};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// Percent-escapes all that could mean something in any part of a URL.
pub fn url_escaped(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

pub(crate) fn write(script: &Script<'_>) -> Result<String, RenderError> {
    let text = script.text.as_str();
    let path_end = text.find(['?', '#']).unwrap_or(text.len());
    let authority_start =
        text[..path_end].find('/').filter(|at| text[*at..].starts_with("//")).map(|at| at + "//".len());
    let path_start =
        authority_start.map_or(0, |start| text[start..path_end].find('/').map_or(path_end, |at| start + at));
    let authority_start = authority_start.unwrap_or(0);
    let host_start = text[..path_start].rfind('@').map_or(authority_start, |at| at + 1);

    let mut edits = Vec::with_capacity(script.holes.len());
    for hole in &script.holes {
        let (before, after) = (&text[..hole.at], &text[hole.at + 1..]);
        let written = match hole.at {
            0 if is_web_address(hole.value) => start(hole.value, after),
            at if at < authority_start => scheme(hole.value),
            at if (host_start..path_start).contains(&at) => {
                host(hole.value, &text[host_start..at], &text[at + 1..path_start])
            }
            _ if is_in_escape(before) => Err("follows a `%`; write `%25` for a percent sign"),
            _ => Ok(url_escaped(hole.value)),
        };
        edits.push(hole.fill(0, written.map_err(|problem| script.refuse(hole, problem))?));
    }
    check_segments(script, path_start, path_end)?;
    Ok(script.apply(edits, String::new()))
}

fn is_web_address(value: &str) -> bool {
    value.starts_with("http://") || value.starts_with("https://")
}

/// The author has left the server to the value.
fn start(value: &str, after: &str) -> Result<String, Problem> {
    if value.contains(|character: char| character.is_whitespace() || character.is_control()) {
        Err("starts the URL, and holds a space or a control character")
    } else if after.is_empty() || after.starts_with(['/', '?']) && !value.contains(['?', '#']) {
        Ok(if after.starts_with('/') { value.trim_end_matches('/') } else { value }.to_owned())
    } else {
        Err("starts the URL, so it can have no `?` or `#`, and only a `/` or a `?` can follow it")
    }
}

fn scheme(value: &str) -> Result<String, Problem> {
    let is_scheme = value.bytes().all(|byte| byte.is_ascii_alphanumeric());
    is_scheme.then(|| value.to_owned()).ok_or("is the URL's scheme, which has only letters and digits")
}

/// `before` and `after` are the rest of the host and the port.
fn host(value: &str, before: &str, after: &str) -> Result<String, Problem> {
    let allowed = match (before, after.chars().next()) {
        ("", None | Some(':')) => "-_.:[]",
        (_, Some('.')) => "-_.",
        _ => "-_",
    };
    let is_fit = value.chars().all(|character| character.is_alphanumeric() || allowed.contains(character));
    if is_fit && !(value.is_empty() && before.is_empty()) {
        Ok(value.to_owned())
    } else {
        Err("is part of the URL's host or port, and does not fit there; a path starts with a `/` of your own")
    }
}

fn is_in_escape(before: &str) -> bool {
    before.bytes().rev().take(2).any(|byte| byte == b'%')
}

/// Clients resolve `.` and `..`, escaped or not, and an empty segment changes what a path names.
fn check_segments(script: &Script<'_>, path_start: usize, path_end: usize) -> Result<(), RenderError> {
    let mut holes = script.holes.iter().skip_while(|hole| hole.at < path_start);
    for segment in script.text[path_start..path_end].split('/') {
        let own: Vec<&Hole<'_>> = holes.by_ref().take(segment.matches('\0').count()).collect();
        let whole = own.iter().map(|hole| hole.value).chain(segment.split('\0')).collect::<String>();
        if let Some(hole) = own.first().filter(|_| matches!(&*whole, "" | "." | "..")) {
            return Err(script.refuse(hole, "would make a segment of the URL's path empty, `.` or `..`"));
        }
    }
    Ok(())
}
