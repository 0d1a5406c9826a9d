//! Cuts SQL into tokens, in one pass. A hole is a character of whatever it stands in.

use std::ops::Range;

use memchr::memmem;

use super::dialect::Reading;
use super::dialect::SqlDialect::{ClickHouse, Flink, Hive, MySql, Postgres, Sqlite, Standard};
use crate::RenderError;
use crate::script::{HOLE, is_identifier_byte, line_at};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Hive and Spark take the rest of such a statement as plain text.
const HIVE_COMMANDS: [&str; 6] = ["set", "reset", "add", "list", "dfs", "source"];
/// After `SET`, these make it SQL again.
const SQL_AFTER_SET: [&str; 3] = ["time", "var", "variable"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Space,
    Comment,
    /// `/*+ */`
    Hint,
    /// MySQL's `/*! */`.
    Executable,
    /// A keyword, a name or a number.
    Word,
    Symbol,
    Text(Escapes),
    QuotedName,
    /// A string in which nothing can be escaped.
    Verbatim,
    /// With the length of its tag.
    DollarQuoted(usize),
    /// `;`, or what `DELIMITER` has put in its place.
    Terminator,
    /// A `DELIMITER` line.
    Directive,
    /// A line such as beeline's `!sh ls`.
    ClientCommand,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Escapes {
    None,
    Backslash,
    /// PostgreSQL's `E''`.
    Prefixed,
}

#[derive(Clone)]
pub(super) struct Token {
    pub kind: Kind,
    /// Without a string's prefix, which is a word.
    pub range: Range<usize>,
    pub is_sound: bool,
    /// Whether it is in a statement such as Hive's `SET`.
    pub is_in_command: bool,
}

impl Token {
    pub fn is_blank(&self) -> bool {
        matches!(self.kind, Kind::Space | Kind::Comment | Kind::Hint)
    }

    pub fn check(&self, text: &str) -> Result<(), RenderError> {
        let problem = match self.kind {
            _ if self.is_sound => return Ok(()),
            Kind::Comment | Kind::Hint | Kind::Executable => "a comment that is never closed",
            Kind::QuotedName => "a quoted name that is never closed",
            Kind::DollarQuoted(_) => "a dollar quote that is never closed",
            Kind::Directive => "a DELIMITER that is not a run of symbols, such as `$$` or `//`",
            _ => "a quote that is never closed",
        };
        Err(RenderError::Unreadable { line: line_at(text, self.range.start), problem })
    }
}

pub(super) struct Lexer<'a> {
    text: &'a str,
    at: usize,
    reading: Reading,
    delimiter: &'a str,
    /// The last token that was not blank, unless it ended a statement.
    previous: Option<Token>,
    is_in_command: bool,
}

impl Iterator for Lexer<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        let start = self.at;
        let (kind, length) = self.measure(*self.rest().first()?);
        self.at = length.map_or(self.text.len(), |length| start + length);
        let token = Token {
            kind,
            range: start..self.at,
            is_sound: length.is_some(),
            is_in_command: self.is_in_command,
        };
        match kind {
            Kind::Terminator | Kind::Directive | Kind::ClientCommand => {
                (self.previous, self.is_in_command) = (None, false);
            }
            _ if token.is_blank() => {}
            _ => self.note(&token),
        }
        Some(token)
    }
}

impl<'a> Lexer<'a> {
    /// Reads `text` from `start` to its end.
    pub fn new(text: &'a str, start: usize, reading: Reading) -> Self {
        Self { text, at: start, reading, delimiter: ";", previous: None, is_in_command: false }
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn note(&mut self, token: &Token) {
        if self.reading.dialect == Hive {
            let word = &self.text[token.range.clone()];
            self.is_in_command = match &self.previous {
                None => is_one_of(word, &HIVE_COMMANDS),
                Some(first) if !first.is_in_command && is_one_of(word, &SQL_AFTER_SET) => {
                    self.is_in_command && self.rest().starts_with(b".")
                }
                Some(_) => self.is_in_command,
            };
        }
        self.previous = Some(token.clone());
    }

    /// The next token's kind, and its length unless it is unsound.
    fn measure(&mut self, first: u8) -> (Kind, Option<usize>) {
        let (rest, dialect) = (self.rest(), self.reading.dialect);
        if rest.starts_with(self.delimiter.as_bytes()) {
            return (Kind::Terminator, Some(self.delimiter.len()));
        }
        if rest.starts_with(BYTE_ORDER_MARK) {
            return (Kind::Space, Some(BYTE_ORDER_MARK.len()));
        }
        if self.opens_line_comment() {
            let ends_at_return = !matches!(dialect, MySql | Sqlite | ClickHouse);
            return (
                Kind::Comment,
                Some(run(rest, |byte| byte != b'\n' && (byte != b'\r' || !ends_at_return))),
            );
        }
        match first {
            _ if first.is_ascii_whitespace() => {
                (Kind::Space, Some(run(rest, |byte| byte.is_ascii_whitespace())))
            }
            b'/' if rest.starts_with(b"/*") && !self.is_in_command => self.block_comment(),
            b'\'' => self.string(first),
            b'"' if matches!(dialect, MySql | Hive) => self.string(first),
            b'`' if dialect == Postgres => (Kind::Symbol, Some(1)),
            b'"' | b'`' => (Kind::QuotedName, quoted(rest, self.reading.backslash_in.contains(&first))),
            b'[' if dialect == Sqlite || dialect == Standard && !self.follows_an_operand() => {
                (Kind::QuotedName, up_to(rest, 1, b"]"))
            }
            b'!' if self.previous.is_none() && matches!(dialect, Hive | Standard) => {
                let line = &rest[..run(rest, |byte| byte != b'\n' && byte != b'\r')];
                let end = line.iter().rposition(|byte| !b"; \t".contains(byte));
                (Kind::ClientCommand, end.map(|last| last + 1))
            }
            b'$' if matches!(dialect, Postgres | ClickHouse) => self.dollar(),
            _ if dialect == ClickHouse && rest.starts_with("‘".as_bytes()) => {
                (Kind::Verbatim, up_to(rest, 1, "’".as_bytes()))
            }
            _ if dialect == ClickHouse && rest.starts_with("“".as_bytes()) => {
                (Kind::QuotedName, up_to(rest, 1, "”".as_bytes()))
            }
            _ if is_word_byte(first) => self.word(),
            _ => (Kind::Symbol, Some(1)),
        }
    }

    fn opens_line_comment(&self) -> bool {
        match (self.rest(), self.reading.dialect) {
            ([b'-', b'-', next, ..], _) if self.reading.dashes_need_space => *next != HOLE && *next <= b' ',
            ([b'-', b'-', ..], _) | ([b'#', ..], MySql) | ([b'#', b' ' | b'!', ..], ClickHouse) => true,
            ([b'/', b'/', ..], ClickHouse | Flink) => true,
            ([b'#', ..], Hive) => self.previous.is_none(),
            _ => false,
        }
    }

    fn block_comment(&self) -> (Kind, Option<usize>) {
        let rest = self.rest();
        let kind = match (&rest[2..], self.reading.dialect) {
            ([b'!', ..] | [b'M' | b'T', b'!', ..], MySql) if self.reading.runs_comments => {
                return (Kind::Symbol, Some(2));
            }
            ([b'!', ..] | [b'M' | b'T', b'!', ..], MySql) => Kind::Executable,
            ([b'+', ..], _) => Kind::Hint,
            _ => Kind::Comment,
        };
        let (mut at, mut depth) = (2, 1);
        while depth > 0 {
            match rest[at..] {
                [] => return (kind, None),
                [b'*', b'/', ..] => (at, depth) = (at + 2, depth - 1),
                [b'/', b'*', ..] if self.reading.nests_comments => (at, depth) = (at + 2, depth + 1),
                _ => at += 1,
            }
        }
        (kind, Some(at))
    }

    /// The word that ends just here.
    fn prefix(&self) -> &'a str {
        let word =
            self.previous.as_ref().filter(|token| token.kind == Kind::Word && token.range.end == self.at);
        word.map_or("", |token| &self.text[token.range.clone()])
    }

    fn follows_an_operand(&self) -> bool {
        !self.prefix().is_empty() || self.text[..self.at].ends_with([']', ')'])
    }

    fn string(&self, quote: u8) -> (Kind, Option<usize>) {
        let (rest, prefix) = (self.rest(), self.prefix());
        // In PostgreSQL, a string on the next line goes on in the manner of the one before.
        let continues =
            self.previous.as_ref().is_some_and(|token| token.kind == Kind::Text(Escapes::Prefixed));
        let escapes = match self.reading.dialect {
            Postgres if continues || is_one_of(prefix, &["e"]) => Escapes::Prefixed,
            Postgres if is_one_of(prefix, &["b", "x"]) || self.follows_unicode_prefix() => {
                return (Kind::Verbatim, quoted(rest, false));
            }
            Hive if self.reading.has_raw_strings && is_one_of(prefix, &["r"]) => {
                return (Kind::Verbatim, up_to(rest, 1, &[quote]));
            }
            Standard if is_one_of(prefix, &["q", "nq"]) => {
                let closer = rest.get(1).map(|opener| match opener {
                    b'(' => b')',
                    b'[' | b'{' | b'<' => opener + 2,
                    _ => *opener,
                });
                return (Kind::Verbatim, closer.and_then(|closer| up_to(rest, 2, &[closer, quote])));
            }
            _ if self.follows_unicode_prefix() => return (Kind::Verbatim, quoted(rest, false)),
            _ if self.reading.backslash_in.contains(&quote) => Escapes::Backslash,
            _ => Escapes::None,
        };
        (Kind::Text(escapes), quoted(rest, escapes != Escapes::None))
    }

    /// `U&'...'` has an escape character of its own.
    fn follows_unicode_prefix(&self) -> bool {
        let before = self.text[..self.at].strip_suffix('&').and_then(|text| text.strip_suffix(['u', 'U']));
        !matches!(self.reading.dialect, MySql | Hive | ClickHouse | Sqlite)
            && before.is_some_and(|text| !text.bytes().next_back().is_some_and(is_word_byte))
    }

    fn dollar(&self) -> (Kind, Option<usize>) {
        let rest = self.rest();
        let name = run(&rest[1..], |byte| is_identifier_byte(byte) || !byte.is_ascii());
        if rest.get(1 + name) != Some(&b'$') || rest[1].is_ascii_digit() {
            return (Kind::Word, Some(1 + run(&rest[1..], |byte| is_word_byte(byte) && byte != b'$')));
        }
        let tag = &rest[..name + 2];
        (Kind::DollarQuoted(tag.len()), up_to(rest, tag.len(), tag))
    }

    fn word(&mut self) -> (Kind, Option<usize>) {
        let rest = self.rest();
        let ends_at_dollar = rest[0].is_ascii_digit() && self.reading.dialect == Postgres;
        let goes_on = |at: &usize| match rest[*at] {
            b'$' => !ends_at_dollar && !rest[*at..].starts_with(self.delimiter.as_bytes()),
            byte => is_word_byte(byte),
        };
        let length = 1 + (1..rest.len()).take_while(goes_on).count();
        let is_directive = self.reading.dialect == MySql
            && self.previous.is_none()
            && rest[..length].eq_ignore_ascii_case(b"delimiter");
        if !is_directive {
            return (Kind::Word, Some(length));
        }
        let line = &self.text[self.at..self.at + run(rest, |byte| byte != b'\n')];
        let delimiter = line[length..].split_whitespace().next().filter(|delimiter| {
            delimiter.len() <= 16 && delimiter.bytes().all(|byte| b";$/|!@#%^&~?*+=".contains(&byte))
        });
        self.delimiter = delimiter.unwrap_or(";");
        (Kind::Directive, delimiter.map(|_| line.len()))
    }
}

pub(super) fn is_word_byte(byte: u8) -> bool {
    is_identifier_byte(byte) || !byte.is_ascii() || matches!(byte, b'$' | HOLE)
}

pub(super) fn is_one_of(word: &str, keywords: &[&str]) -> bool {
    keywords.iter().any(|keyword| word.eq_ignore_ascii_case(keyword))
}

fn run(text: &[u8], accept: impl Fn(u8) -> bool) -> usize {
    text.iter().take_while(|byte| accept(**byte)).count()
}

/// The length up to the end of the first `closer` that starts at `from` or later.
fn up_to(text: &[u8], from: usize, closer: &[u8]) -> Option<usize> {
    memmem::find(&text[from..], closer).map(|found| from + found + closer.len())
}

/// The length of what the first byte quotes, in which that quote is written twice.
fn quoted(text: &[u8], has_escapes: bool) -> Option<usize> {
    let (quote, mut at) = (text[0], 1);
    loop {
        at += memchr::memchr2(quote, if has_escapes { b'\\' } else { quote }, text.get(at..)?)?;
        if text[at] == quote && text.get(at + 1) != Some(&quote) {
            return Some(at + 1);
        }
        at += 2;
    }
}
