//! Quotes, and everything that starts with `$` or a backtick.

use super::lexer::{Lexed, Lexer};
use super::place::{Lead, Need, Quoting, Scope};
use crate::RenderError;
use crate::script::{HOLE, is_identifier_byte};

impl Lexer<'_> {
    /// Takes one byte, quotation or expansion of unquoted text.
    pub fn unquoted_part(&mut self) -> Lexed {
        if self.eat("'") {
            self.skip_to(self.find(b'\''), Quoting::Single);
            self.eat("'");
        } else if self.eat("$'") {
            self.ansi_c_quoted();
        } else if self.eat("\"") {
            self.double_quoted()?;
        } else if self.eat("<(") || self.eat(">(") {
            self.substitution()?;
        } else {
            self.part(Quoting::Delicate, false)?;
        }
        Ok(())
    }

    /// Takes text in which expansions count and quotes do not, to its end.
    pub fn expanding_text(&mut self) -> Lexed {
        while self.peek().is_some() {
            self.part(Quoting::Double, false)?;
        }
        Ok(())
    }

    /// Takes one byte, escape or expansion.
    fn part(&mut self, quoting: Quoting, in_double_quotes: bool) -> Lexed {
        if self.eat("\\") {
            self.escaped(quoting);
        } else if self.eat("`") {
            self.nested(|lexer| lexer.backticks(in_double_quotes))?;
        } else if self.eat("$") {
            self.dollar(quoting)?;
        } else {
            self.step(quoting);
        }
        Ok(())
    }

    fn escaped(&mut self, quoting: Quoting) {
        let lead = if quoting == Quoting::Delicate { Lead::Quote } else { Lead::Literal };
        if !self.hole(quoting, lead) {
            self.step(quoting);
        }
    }

    fn double_quoted(&mut self) -> Lexed {
        while self.peek().is_some() && !self.eat("\"") {
            self.part(Quoting::Double, true)?;
        }
        Ok(())
    }

    fn ansi_c_quoted(&mut self) {
        while self.peek().is_some() && !self.eat("'") {
            if self.eat("\\") {
                self.escaped(Quoting::AnsiC);
            } else {
                self.step(Quoting::AnsiC);
            }
        }
    }

    fn dollar(&mut self, quoting: Quoting) -> Lexed {
        while self.eat("\\\n") {}
        if self.double_parentheses()? || self.eat("$") {
            return Ok(());
        }
        if self.eat("(") {
            self.substitution()?;
        } else if self.eat("[") {
            self.subscript()?;
        } else if self.eat("{") {
            self.nested(|lexer| lexer.parameter(quoting))?;
        } else if self.text[self.at - 1] == b'$' && self.peek() == Some(HOLE) {
            self.hole(quoting, Lead::Literal);
        } else {
            while !self.eat_while(is_identifier_byte).is_empty() || self.eat("\\\n") {}
            self.hole(quoting, Lead::Variable);
        }
        Ok(())
    }

    /// After `$(`, `<(` or `>(`.
    fn substitution(&mut self) -> Lexed {
        let outer_pending = std::mem::take(&mut self.pending);
        let was_in_substitution = std::mem::replace(&mut self.in_substitution, true);
        self.scope.level += 1;
        self.nested(Self::commands)?;
        self.scope.level -= 1;
        self.in_substitution = was_in_substitution;
        let unread = std::mem::replace(&mut self.pending, outer_pending);
        self.pending.extend(unread);
        Ok(())
    }

    /// Bash removes one layer of backslashes and reads the rest as a script.
    fn backticks(&mut self, in_double_quotes: bool) -> Lexed {
        let mut script = Vec::new();
        loop {
            let (byte, length) = match *self.rest() {
                [] | [b'`', ..] => break,
                [b'\\', b'\n', ..] => (None, 2),
                [b'\\', byte @ (b'$' | b'`' | b'\\'), ..] => (Some(byte), 2),
                [b'\\', b'"', ..] if in_double_quotes => (Some(b'"'), 2),
                [byte, ..] => (Some(byte), 1),
            };
            script.extend(byte);
            self.at += length;
        }
        self.eat("`");
        let scope = Scope { level: self.scope.level + 1, in_backticks: true, ..self.scope };
        self.inner(&script, 0, scope).script()
    }

    /// Takes `((...))` if that is next. As in bash, only its end tells it from two subshells.
    pub fn double_parentheses(&mut self) -> Lexed<bool> {
        let (start, mark, pending) = (self.at, self.mark(), self.pending.len());
        let (verbatims, assignments) = (self.found.verbatims.len(), self.found.assignments.len());
        if !self.eat("((") {
            return Ok(false);
        }
        self.nested(|lexer| lexer.arithmetic(Some(b'('), b')'))?;
        if self.peek().is_none() || self.eat(")") {
            return Ok(true);
        }
        self.found.rereads =
            self.found.rereads.checked_sub(self.at - start).ok_or(RenderError::TooAmbiguous)?;
        self.at = start;
        self.pending.truncate(pending);
        self.found.places.truncate(mark);
        self.found.verbatims.truncate(verbatims);
        self.found.assignments.truncate(assignments);
        Ok(false)
    }

    /// After the `[` of a subscript or of `$[`.
    pub fn subscript(&mut self) -> Lexed {
        self.nested(|lexer| lexer.arithmetic(Some(b'['), b']'))
    }

    fn arithmetic(&mut self, open: Option<u8>, close: u8) -> Lexed {
        let mark = self.mark();
        self.expanding_until(open, close)?;
        self.require_since(mark, Need::Integer);
        Ok(())
    }

    /// Takes text up to and with `close`. Single quotes in it hide a `close`, but stop no expansion.
    fn expanding_until(&mut self, open: Option<u8>, close: u8) -> Lexed {
        let mut unclosed = 1_usize;
        while let Some(byte) = self.peek().filter(|_| unclosed > 0) {
            if self.eat("\"") {
                self.double_quoted()?;
            } else if self.eat("$'") {
                // Whether this is a quotation depends on what is around, and bash expands its result.
                let mark = self.mark();
                self.ansi_c_quoted();
                self.require_since(mark, Need::Refused(ANSI_C_IN_EXPANSION));
            } else if self.eat("'") {
                let (text, start, end, scope) = (self.text, self.at, self.find(b'\''), self.scope);
                self.inner(&text[..end], start, scope).expanding_text()?;
                self.at = end;
                self.eat("'");
            } else {
                unclosed = unclosed + usize::from(Some(byte) == open) - usize::from(byte == close);
                self.part(Quoting::Double, false)?;
            }
        }
        Ok(())
    }

    /// After `${`.
    fn parameter(&mut self, quoting: Quoting) -> Lexed {
        let start = self.at;
        self.parameter_name();
        let name = &self.text[start..self.at];
        if self.eat("[") {
            self.subscript()?;
        }
        let mark = self.mark();
        let assigns = matches!(self.rest(), [b'=', ..] | [b':', b'=', ..]);
        let (is_pattern, need) = match self.rest() {
            // `(` is no operator, but authors write `${setValue(name=value)}`.
            [b':', b'-' | b'=' | b'+' | b'?', ..] | [b'-' | b'=' | b'+' | b'?' | b'(', ..] => {
                (false, Need::Any)
            }
            [b':', ..] => return self.arithmetic(None, b'}'),
            [b'#' | b'%' | b'/' | b'^' | b',', ..] => (true, Need::Any),
            _ => (false, Need::Refused(IN_OPERATOR)),
        };
        // A pattern has quoting of its own, even between double quotes.
        if quoting == Quoting::Double && !is_pattern {
            self.expanding_until(None, b'}')?;
        } else {
            while self.peek().is_some() && !self.eat("}") {
                self.unquoted_part()?;
            }
        }
        self.require_since(mark, need);
        if assigns {
            let variable = self.found.variable(name);
            self.assign(variable, mark..self.mark(), false);
        }
        Ok(())
    }

    fn parameter_name(&mut self) {
        let is_name_byte = |byte| is_identifier_byte(byte) || byte == HOLE;
        match *self.rest() {
            [b'#' | b'!', next, ..] if is_name_byte(next) => self.at += 1,
            [b'#' | b'!', b'@' | b'*', ..] => return self.at += 2,
            [b'#' | b'!' | b'@' | b'*' | b'?' | b'-' | b'$', ..] => return self.at += 1,
            _ => {}
        }
        let mark = self.mark();
        while self.peek().is_some_and(is_name_byte) {
            self.step(Quoting::Double);
        }
        self.require_since(mark, Need::Identifier);
    }
}

const IN_OPERATOR: &str = "is where bash expects an operator of `${...}`; write the operator out";
const ANSI_C_IN_EXPANSION: &str =
    "is in `$'...'` inside another expansion, which bash reads twice; move it out of the `$'...'`";
