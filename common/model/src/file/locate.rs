//! Puts the validator's mistakes at their places in the source.

use std::collections::HashMap;

use super::conform::Conformed;
use super::findings::Offset;
use super::tree::Node;
use crate::validate::{Mistake, Step};

/// Drops mistakes about stand-ins and left-out values, whose cause has been reported.
pub fn place(
    mistakes: Vec<Mistake>,
    document: Node,
    conformed: &Conformed,
    source: &[u8],
) -> Vec<(Offset, Mistake)> {
    let mut locator = Locator { conformed, source, placed: Vec::new() };
    locator.descend(mistakes, 0, document, document.at);
    locator.placed
}

struct Locator<'a> {
    conformed: &'a Conformed,
    source: &'a [u8],
    placed: Vec<(Offset, Mistake)>,
}

impl Locator<'_> {
    /// The first `depth` steps of every mistake lead to `node`. Taking them together reads each map once.
    fn descend(&mut self, mistakes: Vec<Mistake>, depth: usize, node: Node, at: Offset) {
        let faulty = &self.conformed.faulty;
        if faulty.contains(&node.id) {
            return;
        }
        let mut below: HashMap<Step, Vec<Mistake>> = HashMap::new();
        let mut within = Vec::new();
        for mistake in mistakes {
            match mistake.path.get(depth) {
                Some(&Step::Byte(byte)) => within.push((byte, mistake)),
                Some(step) => below.entry(step.clone()).or_default().push(mistake),
                None => self.placed.push((at, mistake)),
            }
        }
        if !within.is_empty() {
            self.enter_text(within, node);
        }
        if below.is_empty() {
            return;
        }

        let entries = node.entries();
        // An author's own names match exactly; the fixed keys may be written in any case.
        for spell in [str::to_owned, str::to_ascii_lowercase] {
            for entry in &entries {
                let step = Step::Key(spell(entry.key.text().unwrap_or_default()).into());
                if let Some(mistakes) = below.remove(&step) {
                    self.descend(mistakes, depth + 1, entry.value, entry.key.at);
                }
            }
        }
        for (index, item) in node.items().filter(|item| !faulty.contains(&item.id)).enumerate() {
            if let Some(mistakes) = below.remove(&Step::Index(index)) {
                self.descend(mistakes, depth + 1, item, item.at);
            }
        }
        if !self.conformed.mended.contains(&node.id) {
            self.placed.extend(below.into_values().flatten().map(|mistake| (at, mistake)));
        }
    }

    fn enter_text(&mut self, mut mistakes: Vec<(usize, Mistake)>, node: Node) {
        mistakes.sort_by_key(|&(byte, _)| byte);
        let (start, written) = node.written_in(self.source);
        let mut letters = align(node.text().unwrap_or_default(), written).peekable();
        let mut place = 0;
        for (byte, mistake) in mistakes {
            while let Some((_, passed)) = letters.next_if(|&(letter, _)| letter <= byte) {
                place = passed;
            }
            self.placed.push((start + place as Offset, mistake));
        }
    }
}

/// Pairs the offset of each letter of a scalar's `text` with its offset in the scalar as it is `written`.
///
/// The two differ by indentation, folding, quotes and escapes. After an escape that spells a letter otherwise,
/// the next opening of a template brings them together again.
fn align<'a>(text: &'a str, written: &'a str) -> impl Iterator<Item = (usize, usize)> {
    let mut cursor = 0;
    text.char_indices().filter(|(_, letter)| !letter.is_whitespace()).map(move |(offset, letter)| {
        let is_padding = |other: char| other.is_whitespace() || matches!(other, '"' | '\'' | '\\');
        let is_landmark = matches!(letter, '$' | '#' | '{' | '[');
        let rest = &written[cursor..];
        cursor +=
            rest.find(|other| other == letter || !is_landmark && !is_padding(other)).unwrap_or(rest.len());
        let place = cursor;
        if written[cursor..].starts_with(letter) {
            cursor += letter.len_utf8();
        }
        (offset, place)
    })
}
