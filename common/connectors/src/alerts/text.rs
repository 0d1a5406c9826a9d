//! Fits a notice into a service's limit, and keeps users' text from acting as anything else.

use super::Notice;

const TITLE_BYTES: usize = 250;
const CUT: &str = "…";
const INVISIBLE: char = '\u{200b}';

/// A notice's own text, without its link.
pub struct Text {
    pub title: String,
    /// A line for each label.
    pub details: String,
    pub log: String,
}

impl Text {
    /// No longer than `bytes` when joined. The details keep their start, and the log its end.
    pub fn of(notice: &Notice, bytes: usize, disarm: fn(String) -> String) -> Self {
        let title = start_of(disarm(one_line(&notice.title)), TITLE_BYTES.min(bytes));
        let lines = notice.lines.iter().map(|(label, text)| one_line(&format!("{label}: {text}")));
        let details = disarm(lines.collect::<Vec<_>>().join("\n"));
        let is_shown = |character: &char| !character.is_control() || matches!(character, '\n' | '\t');
        let log = disarm(notice.log.trim_end().chars().filter(is_shown).collect());
        let room = bytes.saturating_sub(title.len() + "\n\n\n".len());
        let details = start_of(details, room - log.len().min(room / 2));
        let log = end_of(log, room - details.len());
        Self { title, details, log }
    }

    pub fn joined(&self) -> String {
        let parts = [("", &self.title), ("\n", &self.details), ("\n\n", &self.log)];
        parts.iter().filter(|(_, part)| !part.is_empty()).map(|(gap, part)| format!("{gap}{part}")).collect()
    }
}

/// The whole notice, for a service that takes plain text but finds tags, mentions and links in it.
pub fn for_chat(notice: &Notice, bytes: usize) -> String {
    let link = link_line(notice);
    Text::of(notice, bytes.saturating_sub(link.len()), disarmed).joined() + &link
}

pub fn link_line(notice: &Notice) -> String {
    notice.link.as_ref().map(|link| format!("\n\n{link}")).unwrap_or_default()
}

/// For a place that gives text no meaning.
pub fn as_it_is(text: String) -> String {
    text
}

/// Breaks tags, mentions and URLs with a space that has no width.
pub fn disarmed(text: String) -> String {
    let mut disarmed = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        disarmed.push(character);
        let rest = &text[at + character.len_utf8()..];
        let opens = match character {
            '<' | '@' => rest.starts_with(|next: char| !next.is_whitespace()),
            ':' => rest.starts_with("//"),
            _ => false,
        };
        disarmed.extend(opens.then_some(INVISIBLE));
    }
    disarmed
}

pub fn one_line(text: &str) -> String {
    text.replace(
        |character: char| character.is_control() || matches!(character, '\u{2028}' | '\u{2029}'),
        " ",
    )
}

fn start_of(text: String, bytes: usize) -> String {
    match bytes.checked_sub(CUT.len()) {
        _ if text.len() <= bytes => text,
        Some(kept) => format!("{}{CUT}", &text[..text.floor_char_boundary(kept)]),
        None => String::new(),
    }
}

fn end_of(text: String, bytes: usize) -> String {
    match bytes.checked_sub(CUT.len()) {
        _ if text.len() <= bytes => text,
        Some(kept) => format!("{CUT}{}", &text[text.ceil_char_boundary(text.len() - kept)..]),
        None => String::new(),
    }
}
