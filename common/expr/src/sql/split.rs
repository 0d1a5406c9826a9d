//! Cuts a script into statements.

use super::SqlDialect;
use super::blocks::Blocks;
use super::lexer::{Kind, Lexer};
use crate::RenderError;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SqlStatement {
    /// Without its `;`, and without the comments before and after it. Hints are kept.
    pub text: String,
    /// Where it starts in the script, from 1.
    pub line: usize,
}

/// A statement that has not ended yet.
#[derive(Default)]
struct Draft<'a> {
    text: String,
    line: usize,
    /// Of the text without the blanks at its end.
    length: usize,
    has_code: bool,
    blocks: Blocks<'a>,
}

impl Draft<'_> {
    fn push(&mut self, text: &str, line: usize) {
        if self.text.is_empty() {
            self.line = line;
        }
        self.text.push_str(text);
        self.length = self.text.len();
    }

    fn push_blank(&mut self, text: &str) {
        if !self.text.is_empty() {
            self.text.push_str(text);
        }
    }

    fn finish(&mut self) -> Option<SqlStatement> {
        let Self { mut text, line, length, has_code, .. } = std::mem::take(self);
        text.truncate(length);
        has_code.then_some(SqlStatement { text, line })
    }
}

/// The statements of a script, none of them empty.
pub fn split_sql(script: &str, dialect: SqlDialect) -> Result<Vec<SqlStatement>, RenderError> {
    if script.contains('\0') {
        return Err(RenderError::NulInScript);
    }
    let (mut statements, mut draft, mut line) = (Vec::new(), Draft::default(), 1);
    for token in Lexer::new(script, 0, dialect.reading()) {
        token.check(script)?;
        let text = &script[token.range];
        let breaks = text.bytes().filter(|byte| *byte == b'\n').count();
        match token.kind {
            // A client would take a `;` or a quote in a comment for a real one.
            Kind::Comment if dialect.goes_through_a_client() => {
                draft.push_blank(&format!(" {}", "\n".repeat(breaks)));
            }
            Kind::Space | Kind::Comment => draft.push_blank(text),
            Kind::Hint => draft.push(text, line),
            Kind::Directive => draft = Draft::default(),
            Kind::Terminator if text != ";" || draft.blocks.ends_at_semicolon(dialect) => {
                statements.extend(draft.finish());
            }
            Kind::Terminator => draft.push_blank(text),
            // With another delimiter in force.
            Kind::Symbol if text == ";" => {
                draft.blocks.ends_at_semicolon(dialect);
                draft.push_blank(text);
            }
            kind => {
                draft.push(text, line);
                draft.has_code = true;
                draft.blocks.take(text, dialect);
                if kind == Kind::ClientCommand {
                    statements.extend(draft.finish());
                }
            }
        }
        line += breaks;
    }
    if draft.blocks.is_in_block() {
        return Err(RenderError::Unreadable {
            line: draft.line,
            problem: "a statement whose block has no END",
        });
    }
    statements.extend(draft.finish());
    Ok(statements)
}
