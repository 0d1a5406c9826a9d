//! One word of a command.

use std::ops::Range;

use super::lexer::{Lexed, Lexer};
use super::place::Quoting;
use crate::script::{HOLE, count_holes, is_identifier_byte};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Argument,
    /// May be `name=value`, `name[subscript]=value` or `name=(list)`.
    Assignable,
    /// An element of such a list, which may be `[subscript]=value`.
    Element,
    /// After `=~`, where parentheses and `|` belong to the word.
    Regex,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Text,
    Assignment,
    ListAssignment,
    /// The `2` of `2>file`.
    Descriptor,
}

pub(super) struct Word<'a> {
    /// As written.
    pub text: &'a [u8],
    pub shape: Shape,
    pub places: Range<usize>,
    /// The unquoted holes that are delicate only if the word is a keyword, a command or a pattern.
    loose: Vec<usize>,
    has_braces: bool,
}

impl<'a> Word<'a> {
    /// The name of the variable that the word starts with.
    pub fn variable(&self) -> &'a [u8] {
        let text = self.text.strip_prefix(b"\"").or(self.text.strip_prefix(b"'")).unwrap_or(self.text);
        &text[..text.iter().take_while(|byte| is_identifier_byte(**byte)).count()]
    }

    /// The index of the first hole at or after this offset in the word.
    pub fn place_at(&self, offset: usize) -> usize {
        self.places.start + count_holes(&self.text[..offset])
    }
}

impl<'a> Lexer<'a> {
    pub fn blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
    }

    /// Takes a comment or the end of a line, if one is next.
    pub fn line_end(&mut self) -> Lexed<bool> {
        if self.peek() == Some(b'#') {
            self.skip_to(self.find(b'\n'), Quoting::Comment);
        } else if self.eat("\n") {
            self.heredoc_bodies()?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    pub fn at_word(&self) -> bool {
        match self.rest() {
            [] => false,
            [b'<' | b'>', b'(', ..] => true,
            [byte, ..] => !b" \t\n;&|<>()".contains(byte),
        }
    }

    pub fn word(&mut self, mode: Mode) -> Lexed<Word<'a>> {
        let (start, mark) = (self.at, self.mark());
        let mut shape = self.assignment_start(mode)?;
        let mut loose = Vec::new();
        let (mut has_braces, mut has_pattern, mut is_delicate) = (false, false, false);
        let mut parentheses = 0_usize;
        while let Some(byte) = self.peek() {
            let so_far = &self.text[start..self.at];
            let is_group = parentheses > 0 || mode == Mode::Regex;
            match byte {
                b'(' if is_group || opens_extended_glob(so_far, mode) => {
                    parentheses += 1;
                    has_pattern = true;
                }
                b')' if parentheses > 0 => parentheses -= 1,
                b'|' if is_group => {}
                _ if parentheses == 0 && !self.at_word() => break,
                b'{' => has_braces = true,
                b'[' => has_pattern = true,
                b'~' => is_delicate |= !(so_far.is_empty() && self.rest().starts_with(b"~/")),
                HOLE if !has_pattern => loose.push(self.mark()),
                _ => {}
            }
            self.unquoted_part()?;
            // Braces expand first, so `$a{b,c}` and `{b,$a}c` lengthen the variable's name.
            is_delicate |= byte == b'$'
                && is_identifier_byte(self.text[self.at - 1])
                && (self.peek() == Some(b'{') || has_braces && matches!(self.peek(), Some(b',' | b'}')));
        }
        let text = &self.text[start..self.at];
        if matches!(self.peek(), Some(b'<' | b'>')) {
            is_delicate |= is_descriptor(text, |byte| byte == HOLE);
            if is_descriptor(text, |_| false) {
                shape = Shape::Descriptor;
            }
        }
        if is_delicate || self.peek() == Some(b'(') {
            loose.clear();
        }
        Ok(Word { text, shape, places: mark..self.mark(), loose, has_braces })
    }

    /// Notes that the word is only data where it stands, so plain text in it needs no quotes.
    pub fn treat_as_data(&mut self, word: &Word<'_>) {
        for index in &word.loose {
            self.found.places[*index].quoting = if word.has_braces { Quoting::Braces } else { Quoting::Bare };
        }
    }

    /// Takes as much of `name[subscript]=(list)` as there is.
    fn assignment_start(&mut self, mode: Mode) -> Lexed<Shape> {
        let name = match mode {
            Mode::Assignable if !self.peek().is_some_and(|byte| byte.is_ascii_digit()) => {
                self.eat_while(is_identifier_byte)
            }
            Mode::Element if self.peek() == Some(b'[') => b"",
            _ => return Ok(Shape::Text),
        };
        if name.is_empty() && mode == Mode::Assignable {
            return Ok(Shape::Text);
        }
        if self.eat("[") {
            self.note_array(name);
            self.subscript()?;
        }
        if !self.eat("=") && !self.eat("+=") {
            return Ok(Shape::Text);
        }
        if !self.eat("(") {
            return Ok(Shape::Assignment);
        }
        self.note_array(name);
        self.nested(Self::elements)?;
        Ok(Shape::ListAssignment)
    }

    fn note_array(&mut self, name: &[u8]) {
        let variable = self.found.variable(name);
        self.found.arrays.insert(variable);
    }

    fn elements(&mut self) -> Lexed {
        loop {
            self.blanks();
            if self.line_end()? {
                continue;
            }
            if !self.at_word() {
                self.eat(")");
                return Ok(());
            }
            let element = self.word(Mode::Element)?;
            self.treat_as_data(&element);
        }
    }
}

/// Whether a `(` after this text starts a pattern such as `@(a|b)`. A command `!(` is a negated subshell.
fn opens_extended_glob(text: &[u8], mode: Mode) -> bool {
    matches!(text, [.., b'@' | b'?' | b'*' | b'+' | b'!']) && !(text == b"!" && mode == Mode::Assignable)
}

/// Whether the text is `2` or `{name}`, given bytes that could stand for any part of either.
fn is_descriptor(text: &[u8], is_wild: impl Fn(u8) -> bool) -> bool {
    match text {
        [b'{', name @ .., b'}'] => name.iter().all(|byte| is_identifier_byte(*byte) || is_wild(*byte)),
        _ => text.iter().all(|byte| byte.is_ascii_digit() || is_wild(*byte)),
    }
}

/// The word without its quotes, and with nothing expanded.
pub(super) fn unquote(mut word: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    let mut open = None;
    loop {
        let length = match (open, word) {
            (_, []) => return text,
            (None, [b'$', b'\'' | b'"', ..]) => 1,
            (None, [quote @ (b'\'' | b'"'), ..]) => {
                open = Some(*quote);
                1
            }
            (Some(quote), [byte, ..]) if quote == *byte => {
                open = None;
                1
            }
            (None | Some(b'"'), [b'\\', b'\n', ..]) => 2,
            (None, [b'\\', byte, ..]) | (Some(b'"'), [b'\\', byte @ (b'$' | b'`' | b'"' | b'\\'), ..]) => {
                text.push(*byte);
                2
            }
            (_, [byte, ..]) => {
                text.push(*byte);
                1
            }
        };
        word = &word[length..];
    }
}
