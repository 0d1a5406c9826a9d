//! What the lexer tells the writer about each hole.

use std::ops::Range;

use crate::script::Problem;

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub quoting: Quoting,
    pub need: Need,
    pub lead: Lead,
    pub scope: Scope,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    /// Unquoted, where plain text means nothing to bash.
    Bare,
    /// Unquoted, in a word with braces, where `,` and `.` would make a list or a range.
    Braces,
    /// Unquoted, where even plain text could be a keyword, an operator or a pattern.
    Delicate,
    /// Where an expansion is neither split nor globbed: `"..."`, arithmetic, an unquoted here-document.
    Double,
    Single,
    /// `$'...'`
    AnsiC,
    /// The body of a here-document with a quoted delimiter, by its index. Inside backticks it has none,
    /// and cannot be rewritten.
    Verbatim(Option<usize>),
    Comment,
}

/// What a value must be, because bash evaluates it again here. Of two needs the later one holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    Any,
    Plain,
    Integer,
    /// Part of the name in `${name}`.
    Identifier,
    Refused(Problem),
}

/// What stands directly before a hole and would act on it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lead {
    None,
    /// `$name`, which the value would lengthen.
    Variable,
    /// A `\` or `$` that stands for itself.
    Literal,
    /// An unquoted `\`, which bash removes.
    Quote,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Scope {
    /// How many command substitutions are around. What their words must be is not the outer word's affair.
    pub level: usize,
    pub in_backticks: bool,
    pub delimiter_bytes: DelimiterBytes,
}

/// The ASCII bytes in the delimiters of all the here-documents around a place.
#[derive(Clone, Copy, Default)]
pub(super) struct DelimiterBytes(Option<u128>);

impl DelimiterBytes {
    pub fn with(self, delimiter: &[u8]) -> Self {
        Self(Some(delimiter.iter().fold(self.0.unwrap_or(0), |set, byte| set | Self::bit(*byte))))
    }

    /// Whether writing this ASCII text in could make a line start with a delimiter. That is enough to end
    /// a here-document inside `$(...)`.
    pub fn could_be_spelled_by(self, text: &str) -> bool {
        self.0.is_some_and(|set| text.bytes().next().is_none_or(|first| set & Self::bit(first) != 0))
    }

    fn bit(byte: u8) -> u128 {
        1_u128.checked_shl(byte.into()).unwrap_or(0)
    }
}

/// A here-document with a quoted delimiter.
pub(super) struct Verbatim {
    /// The word after `<<`.
    pub opener: Range<usize>,
    pub body: Range<usize>,
    /// The delimiter on the last line, unless the script ends first.
    pub closer: Option<Range<usize>>,
}
