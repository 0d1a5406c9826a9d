//! Tells a `;` that ends a statement from one inside the body of a routine, a trigger or a statement set.

use super::SqlDialect;
use super::lexer::is_one_of;

const ROUTINES: [&str; 4] = ["procedure", "function", "trigger", "event"];
/// What may stand between `CREATE` and the kind of routine, apart from a definer.
const MODIFIERS: [&str; 5] = ["or", "replace", "temp", "temporary", "aggregate"];
const COMPOUNDS: [&str; 5] = ["if", "case", "loop", "while", "repeat"];
/// A routine or a handler whose body starts with one of these has no block.
const SIMPLE_BODIES: [&str; 14] = [
    "select", "insert", "update", "delete", "replace", "set", "call", "return", "create", "alter", "drop",
    "truncate", "signal", "resignal",
];
/// After one of these, such a word is still part of the header.
const IN_HEADER: [&str; 5] = ["before", "after", "or", "character", "char"];

#[derive(Clone, Copy, Default, PartialEq)]
enum Header {
    #[default]
    None,
    /// After `CREATE`, before it is known what.
    Creating,
    Definer,
    /// A body will follow.
    Routine,
}

/// Follows one statement. None of the keywords is reserved everywhere, so each counts only in its place.
#[derive(Default)]
pub(super) struct Blocks<'a> {
    first: &'a str,
    previous: &'a str,
    header: Header,
    depth: usize,
    parentheses: usize,
    /// Whether an inner statement has begun.
    is_under_way: bool,
    /// Open `CASE` expressions, whose `END` closes no block.
    cases: usize,
    is_after_until: bool,
}

impl<'a> Blocks<'a> {
    pub fn is_in_block(&self) -> bool {
        self.depth > 0
    }

    /// Takes a `;`, and says whether it ends the statement.
    pub fn ends_at_semicolon(&mut self, dialect: SqlDialect) -> bool {
        (self.is_under_way, self.cases, self.is_after_until) = (false, 0, false);
        (self.header, self.previous) = (Header::None, ";");
        // A PostgreSQL rule has its statements in parentheses.
        self.depth == 0 && (self.parentheses == 0 || dialect != SqlDialect::Postgres)
    }

    /// Takes any other token that is not blank.
    pub fn take(&mut self, token: &'a str, dialect: SqlDialect) {
        let is_first = self.first.is_empty();
        if is_first {
            self.first = token;
        }
        let is_at_start = !std::mem::replace(&mut self.is_under_way, true);
        match token {
            "(" => self.parentheses += 1,
            ")" => self.parentheses = self.parentheses.saturating_sub(1),
            _ if self.parentheses > 0 || matches!(self.previous, "." | "@") => {}
            _ if matches!(dialect, SqlDialect::MySql | SqlDialect::Trino) => {
                self.compound(token, is_at_start)
            }
            _ => self.simple(token, is_at_start, dialect),
        }
        self.follow_header(token, is_first);
        self.previous = token;
    }

    fn follow_header(&mut self, token: &str, is_first: bool) {
        let is = |keywords: &[&str]| is_one_of(token, keywords);
        self.header = match self.header {
            _ if is_first && is(&["create", "alter"]) => Header::Creating,
            // Trino's inline functions.
            _ if is(&["function"]) && is_one_of(self.first, &["with"]) => Header::Routine,
            Header::Creating | Header::Definer if is(&ROUTINES) => Header::Routine,
            Header::Creating if is(&["definer"]) => Header::Definer,
            Header::Creating if !is(&MODIFIERS) => Header::None,
            Header::Definer if is(&["view"]) => Header::None,
            unchanged => unchanged,
        };
    }

    fn open(&mut self, is_statement_next: bool) {
        self.depth += 1;
        self.header = Header::None;
        self.is_under_way = !is_statement_next;
    }

    /// For dialects whose only block is `BEGIN ...; END`.
    fn simple(&mut self, token: &str, is_at_start: bool, dialect: SqlDialect) {
        let is_pair = |first, second| is_one_of(self.previous, &[first]) && is_one_of(token, &[second]);
        let opens = match dialect {
            SqlDialect::Postgres => self.header == Header::Routine && is_pair("begin", "atomic"),
            SqlDialect::Sqlite => self.header == Header::Routine && is_one_of(token, &["begin"]),
            SqlDialect::Flink => is_pair("set", "begin"),
            _ => false,
        };
        if opens {
            self.open(true);
        } else if is_at_start && is_one_of(token, &["end"]) {
            self.depth = self.depth.saturating_sub(1);
        }
    }

    fn compound(&mut self, token: &str, is_at_start: bool) {
        let is = |keywords: &[&str]| is_one_of(token, keywords);
        let previous = self.previous;
        let follows = |keywords: &[&str]| is_one_of(previous, keywords);
        let is_body = self.header == Header::Routine && !follows(&ROUTINES);
        let is_inner_start = is_at_start && (self.depth > 0 || previous == ":");
        if is(&["begin"]) && (is_body || is_inner_start) {
            self.open(true);
        } else if is(&COMPOUNDS) && (is_body || is_at_start) || is(&["for"]) && is_at_start {
            self.open(is(&["loop", "repeat"]));
        } else if is(&["atomic"]) && follows(&["not"]) {
            // MariaDB's `BEGIN NOT ATOMIC`. Outside a block, `BEGIN` alone starts a transaction.
            (self.depth, self.is_under_way) = (self.depth.max(1), false);
        } else if is(&["end"]) && self.cases > 0 {
            self.cases -= 1;
        } else if is(&["end"]) && (is_at_start || self.is_after_until) {
            (self.depth, self.is_after_until) = (self.depth.saturating_sub(1), false);
        } else if is(&["case"]) && !follows(&["end"]) {
            self.cases += 1;
        } else if is(&["until"]) && is_at_start {
            self.is_after_until = true;
        } else if is(&["for"]) && follows(&["handler"]) {
            self.header = Header::Routine;
        } else if is_body && is(&SIMPLE_BODIES) && !follows(&IN_HEADER) {
            self.header = Header::None;
        } else if token == ":"
            || is(&["then", "else", "do"]) && !is_at_start && self.depth > 0 && self.cases == 0
        {
            self.is_under_way = false;
        }
    }
}
