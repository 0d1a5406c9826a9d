//! The parts that messages about mistakes are made of.

use crate::limits;

/// The known word that `word` is most likely a slip for, if any is close. The first wins a tie.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let length = word.chars().count();
    let tolerance = if length < 2 { 0 } else { (length / 3).max(1) };
    known
        .into_iter()
        .filter(|candidate| candidate.chars().count().abs_diff(length) <= tolerance)
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= tolerance)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

pub(crate) fn did_you_mean(word: &str) -> String {
    format!("; did you mean {}?", quoted(word))
}

/// A user's text, cut short and made harmless to a terminal.
pub(super) fn printable(text: &str) -> String {
    let mut shown = String::new();
    let mut letters = text.chars();
    for letter in letters.by_ref().take(limits::NAME_CHARS) {
        if letter.is_control() {
            shown.extend(letter.escape_debug());
        } else {
            shown.push(letter);
        }
    }
    shown.extend(letters.next().map(|_| "..."));
    shown
}

pub(crate) fn quoted(text: &str) -> String {
    format!("`{}`", printable(text))
}

pub(crate) fn listed<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    words.into_iter().map(quoted).collect::<Vec<_>>().join(", ")
}

/// One of the limits on bytes, which are all whole mebibytes.
pub(crate) fn size(limit: usize) -> String {
    format!("{} MiB", limit >> 20)
}
