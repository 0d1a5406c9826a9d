//! The mistakes of one source, and their lines and columns.

use std::collections::BTreeSet;

use super::Diagnostic;
use crate::limits;

/// Counts bytes from the start of a source.
pub type Offset = u32;

/// Keeps the first mistakes in file order, and counts the rest.
pub struct Findings<'a> {
    pub lines: Lines<'a>,
    /// A set, because a mistake under an anchor is met again at every alias.
    kept: BTreeSet<(Offset, String)>,
    more: usize,
}

impl<'a> Findings<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { lines: Lines::new(bytes), kept: BTreeSet::new(), more: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.kept.is_empty()
    }

    pub fn kept(&self) -> impl Iterator<Item = &(Offset, String)> {
        self.kept.iter()
    }

    /// Spends nothing on the wording of a mistake that will not be shown.
    pub fn add(&mut self, at: Offset, message: impl FnOnce(&Lines) -> String) {
        if self.kept.len() == limits::DIAGNOSTICS && self.kept.last().is_some_and(|last| last.0 < at) {
            self.more += 1;
            return;
        }
        self.kept.insert((at, message(&self.lines)));
        if self.kept.len() > limits::DIAGNOSTICS {
            self.kept.pop_last();
            self.more += 1;
        }
    }

    /// Also gives the number of mistakes left out.
    pub fn finish(self, path: &str) -> (Vec<Diagnostic>, usize) {
        let diagnostics = self.kept.into_iter().map(|(at, message)| self.lines.diagnostic(path, at, message));
        (diagnostics.collect(), self.more)
    }
}

#[derive(Clone, Copy)]
struct Position {
    line: u32,
    column: u32,
}

/// Finds any position in constant time, however long the lines are.
pub struct Lines<'a> {
    pub bytes: &'a [u8],
    /// The position at each multiple of `STRIDE`.
    milestones: Vec<Position>,
}

impl<'a> Lines<'a> {
    const STRIDE: usize = 256;

    fn new(bytes: &'a [u8]) -> Self {
        let mut milestones = vec![Position { line: 1, column: 1 }];
        for stretch in bytes.chunks_exact(Self::STRIDE) {
            milestones.push(advance(milestones[milestones.len() - 1], stretch));
        }
        Self { bytes, milestones }
    }

    pub fn line(&self, at: Offset) -> u32 {
        self.position(at).line
    }

    pub fn diagnostic(&self, path: &str, at: Offset, message: String) -> Diagnostic {
        let Position { line, column } = self.position(at);
        Diagnostic { path: path.into(), line, column, message }
    }

    fn position(&self, at: Offset) -> Position {
        let at = self.bytes.len().min(at as usize);
        advance(self.milestones[at / Self::STRIDE], &self.bytes[at - at % Self::STRIDE..at])
    }
}

fn advance(mut position: Position, bytes: &[u8]) -> Position {
    for byte in bytes {
        match byte {
            b'\n' => position = Position { line: position.line + 1, column: 1 },
            // The later bytes of a character.
            0x80..=0xbf => {}
            _ => position.column += 1,
        }
    }
    position
}
