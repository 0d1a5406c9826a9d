//! Finds what kind of place each hole of an SQL script is in.

use std::ops::Range;

use super::dialect::{Reading, SqlDialect};
use super::lexer::{Escapes, Kind, Lexer, Token, is_one_of, is_word_byte};
use crate::RenderError;
use crate::script::{HOLE, Problem, count_holes};

const IN_DOLLAR_QUOTES: Problem = "is in a dollar-quoted string that is not a body of SQL or PL/pgSQL, \
     where nothing can be escaped; write that string in single quotes";
const NEAR_DOLLAR: Problem = "could become part of a dollar quote; keep it apart from `$`";
const IN_ESCAPE: Problem = "follows a backslash, which would act on it; write `\\\\` for a backslash";

#[derive(Clone, PartialEq)]
pub(super) enum Place {
    Comment,
    /// By itself in code.
    Operand(Operand),
    Text(Literal),
    /// `may_be_empty` if the author's own text keeps its neighbours apart.
    Name {
        may_be_empty: bool,
    },
    /// In a statement such as Hive's `SET`.
    Command,
    Refused(Problem),
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Operand {
    pub is_row_count: bool,
    pub is_cast: bool,
    pub is_in_body: bool,
    pub is_whole_array: bool,
    /// Set if it is all that an `IN` has.
    pub membership: Option<Membership>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Membership {
    /// From `NOT` or `IN` to the hole or the `)` after it.
    pub range: Range<usize>,
    pub is_negated: bool,
    pub has_parentheses: bool,
}

#[derive(Clone, PartialEq)]
pub(super) struct Literal {
    /// With its quotes.
    pub range: Range<usize>,
    pub is_prefixed_for_escapes: bool,
    pub is_in_body: bool,
}

/// One place for each hole, and the first token that is not closed, if any.
pub(super) fn find(text: &str, reading: Reading) -> (Vec<Place>, Result<(), RenderError>) {
    let mut finder = Finder { text, reading, places: Vec::new(), verdict: Ok(()) };
    finder.code(0..text.len(), false);
    (finder.places, finder.verdict)
}

struct Finder<'a> {
    text: &'a str,
    reading: Reading,
    places: Vec<Place>,
    verdict: Result<(), RenderError>,
}

impl<'a> Finder<'a> {
    fn code(&mut self, range: Range<usize>, is_in_body: bool) {
        let mut statement = Vec::new();
        for token in Lexer::new(&self.text[..range.end], range.start, self.reading) {
            if self.verdict.is_ok() {
                self.verdict = token.check(self.text);
            }
            match token.kind {
                Kind::Terminator => self.statement(&std::mem::take(&mut statement), is_in_body),
                Kind::Space => {}
                _ => statement.push(token),
            }
        }
        self.statement(&statement, is_in_body);
    }

    fn written(&self, token: &Token) -> &'a str {
        &self.text[token.range.clone()]
    }

    fn statement(&mut self, tokens: &[Token], is_in_body: bool) {
        if !tokens.iter().any(|token| self.written(token).contains('\0')) {
            return;
        }
        let code: Vec<_> = tokens.iter().filter(|token| !token.is_blank()).collect();
        let has_sql_body = self.reading.dialect == SqlDialect::Postgres && self.has_sql_body(&code);
        let mut index = 0;
        for token in tokens {
            let written = self.written(token);
            let holes = count_holes(written.as_bytes());
            let (before, after) = (&code[..index], code.get(index + 1..).unwrap_or_default());
            index += usize::from(!token.is_blank());
            let place = match token.kind {
                _ if holes == 0 => continue,
                Kind::Comment => Place::Comment,
                Kind::Hint | Kind::Verbatim => Place::Name { may_be_empty: false },
                Kind::QuotedName => {
                    Place::Name { may_be_empty: !written.contains('\\') && written.len() > holes + 2 }
                }
                Kind::DollarQuoted(tag) if has_sql_body && token.is_sound && !is_in_body => {
                    if self.opens_body(before) {
                        self.body(token.range.start + tag..token.range.end - tag);
                        continue;
                    }
                    Place::Refused(IN_DOLLAR_QUOTES)
                }
                Kind::DollarQuoted(_) => Place::Refused(IN_DOLLAR_QUOTES),
                Kind::Executable => Place::Refused("is in a `/*! */` comment; move it out"),
                Kind::ClientCommand | Kind::Directive => {
                    Place::Refused("is in a command of the client, where nothing can be escaped")
                }
                _ if token.is_in_command => Place::Command,
                Kind::Text(escapes) => {
                    self.literal(token, escapes, is_in_body);
                    continue;
                }
                _ => self.word(token, before, after, is_in_body),
            };
            self.places.extend(std::iter::repeat_n(place, holes));
        }
    }

    fn has_sql_body(&self, code: &[&Token]) -> bool {
        let is = |token: &Token, keyword| is_one_of(self.written(token), &[keyword]);
        let mut languages = code.windows(2).filter(|pair| is(pair[0], "language")).peekable();
        let is_named = languages.peek().is_some();
        let is_sql = |name: &str| is_one_of(name.trim_matches(['\'', '"']), &["sql", "plpgsql"]);
        code.first().is_some_and(|first| is(first, "do") || is(first, "create") && is_named)
            && languages.all(|pair| is_sql(self.written(pair[1])))
    }

    fn opens_body(&self, before: &[&Token]) -> bool {
        before.first().is_some_and(|first| is_one_of(self.written(first), &["do"]))
            || before.last().is_some_and(|last| is_one_of(self.written(last), &["as"]))
    }

    /// A value's own `$` is escaped, but between two of the author's it could still spell the closing tag.
    fn body(&mut self, range: Range<usize>) {
        let mut index = self.places.len();
        self.code(range.clone(), true);
        for (number, part) in self.text[range].split('$').enumerate() {
            let holes = count_holes(part.as_bytes());
            if number > 0 && part.bytes().all(is_word_byte) {
                self.places[index..index + holes].fill(Place::Refused(NEAR_DOLLAR));
            }
            index += holes;
        }
    }

    fn literal(&mut self, token: &Token, escapes: Escapes, is_in_body: bool) {
        let is_prefixed_for_escapes = escapes == Escapes::Prefixed;
        let literal = Literal { range: token.range.clone(), is_prefixed_for_escapes, is_in_body };
        let has_numeric_escapes = is_prefixed_for_escapes
            || matches!(self.reading.dialect, SqlDialect::Hive | SqlDialect::ClickHouse);
        // How many more bytes an open escape may take, and whether only digits.
        let (mut open, mut takes_digits) = (0, false);
        for byte in self.written(token).bytes() {
            if byte == HOLE {
                self.places.push(if open > 0 {
                    Place::Refused(IN_ESCAPE)
                } else {
                    Place::Text(literal.clone())
                });
            }
            (open, takes_digits) = match byte {
                b'0'..=b'7' | b'x' if open > 0 && !takes_digits && has_numeric_escapes => (2, true),
                b'u' if open > 0 && !takes_digits && has_numeric_escapes => (4, true),
                b'U' if open > 0 && !takes_digits && has_numeric_escapes => (8, true),
                _ if open > 0 && (!takes_digits || byte.is_ascii_hexdigit()) => (open - 1, takes_digits),
                b'\\' if escapes != Escapes::None => (1, false),
                _ => (0, false),
            };
        }
    }

    fn word(&self, token: &Token, before: &[&Token], after: &[&Token], is_in_body: bool) -> Place {
        let written = self.written(token);
        let (left, right) = (&self.text[..token.range.start], &self.text[token.range.end..]);
        // `}` ends a variable that the server substitutes.
        let touches = left.ends_with(['.', '@', '}']) && !left.ends_with("..")
            || right.starts_with('.') && !right.starts_with("..");
        if written == "\0" && !touches {
            return Place::Operand(Operand { is_in_body, ..self.operand(token, before, after) });
        }
        let has_dollar_quotes = matches!(self.reading.dialect, SqlDialect::Postgres | SqlDialect::ClickHouse);
        if has_dollar_quotes && (written.contains('$') || right.starts_with('$')) {
            Place::Refused(NEAR_DOLLAR)
        } else if right.starts_with(['\'', '"']) || right.starts_with("&'") {
            Place::Refused("would be the prefix of a string; put a space before the quote")
        } else {
            Place::Name { may_be_empty: written.bytes().any(|byte| byte != HOLE) }
        }
    }

    fn operand(&self, hole: &Token, before: &[&Token], after: &[&Token]) -> Operand {
        let back = |steps: usize| before.len().checked_sub(steps).map(|index| before[index]);
        let is = |token: Option<&Token>, keywords: &[&str]| {
            token.is_some_and(|token| is_one_of(self.written(token), keywords))
        };
        let next = after.first().copied();
        let has_parentheses = is(back(1), &["("]) && is(next, &[")"]);
        let steps_to_in = 1 + usize::from(has_parentheses);
        let is_negated = is(back(steps_to_in + 1), &["not"]);
        let first = back(steps_to_in + usize::from(is_negated)).filter(|_| is(back(steps_to_in), &["in"]));
        let last = next.filter(|_| has_parentheses).unwrap_or(hole);
        Operand {
            is_row_count: is(back(1), &["limit", "offset", "top"])
                || is(back(1), &["first", "next"]) && is(back(2), &["fetch"])
                || is(back(1), &[","]) && is(back(3), &["limit"]),
            is_cast: is(next, &[":"]) && is(after.get(1).copied(), &[":"]),
            is_in_body: false,
            is_whole_array: is(back(1), &["["]) && is(next, &["]"]),
            membership: first.map(|first| Membership {
                range: first.range.start..last.range.end,
                is_negated,
                has_parentheses,
            }),
        }
    }
}
