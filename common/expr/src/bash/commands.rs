//! Commands: which words are keywords, and which ones a builtin evaluates again.

use super::lexer::{Lexed, Lexer, Variable};
use super::place::{Need, Quoting};
use super::words::{Mode, Shape, Word, unquote};

/// What the next word is.
#[derive(Clone, Copy, PartialEq)]
enum Expect {
    Command,
    /// After `coproc`: a command, or a name before one.
    Coprocess,
    Argument,
    FunctionName,
    LoopVariable,
    LoopIn(Variable),
    LoopItem(Variable),
    CaseSubject,
    CaseIn,
    /// The first pattern of a branch, or `esac`.
    CaseBranch,
    CasePattern,
    /// An argument of `let`.
    Expression,
    /// An argument of `declare` or its kin, and what their options so far ask of a value.
    Declaration(Attributes),
    /// An argument of `unset`.
    Unset,
    /// An argument of `printf` or `test`, for which `-v` introduces a variable.
    MaybeVariable {
        is_next: bool,
    },
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Attributes {
    integer: bool,
    array: bool,
    reference: bool,
}

impl<'a> Lexer<'a> {
    pub fn script(&mut self) -> Lexed {
        while self.peek().is_some() {
            self.commands()?;
        }
        Ok(())
    }

    /// Takes commands up to and with a `)` that closes nothing among them.
    pub fn commands(&mut self) -> Lexed {
        let mut expect = Expect::Command;
        loop {
            self.blanks();
            let in_pattern = matches!(expect, Expect::CaseBranch | Expect::CasePattern);
            expect = if self.line_end()? {
                match expect {
                    Expect::CaseIn | Expect::CaseBranch | Expect::LoopIn(_) => expect,
                    _ => Expect::Command,
                }
            } else if self.at_word() {
                self.command_word(expect)?
            } else if in_pattern && (self.eat("(") || self.eat("|")) {
                Expect::CasePattern
            } else if in_pattern && self.eat(")") || self.double_parentheses()? {
                Expect::Command
            } else if self.peek().is_none() || self.eat(")") {
                return Ok(());
            } else if self.eat("(") {
                self.nested(Self::commands)?;
                Expect::Command
            } else if self.eat(";;&") || self.eat(";;") || self.eat(";&") {
                Expect::CaseBranch
            } else if self.redirection()? {
                expect
            } else {
                self.at += 1;
                Expect::Command
            };
        }
    }

    fn redirection(&mut self) -> Lexed<bool> {
        let operators = ["<<<", "<<", "<&", "<>", "<", "&>>", "&>", ">>", ">&", ">|", ">"];
        let Some(operator) = operators.into_iter().find(|operator| self.eat(operator)) else {
            return Ok(false);
        };
        if operator == "<<" {
            self.heredoc_opener()?;
            return Ok(true);
        }
        self.blanks();
        let target = self.word(Mode::Argument)?;
        match operator {
            // Bash expands this word a second time if it is not a number.
            ">&" | "<&" => self.require(target.places, Need::Plain),
            _ => self.treat_as_data(&target),
        }
        Ok(true)
    }

    fn command_word(&mut self, expect: Expect) -> Lexed<Expect> {
        let word = self.word(match expect {
            Expect::Command | Expect::Coprocess | Expect::Declaration(_) | Expect::Expression => {
                Mode::Assignable
            }
            _ => Mode::Argument,
        })?;
        Ok(match expect {
            _ if word.shape == Shape::Descriptor => expect,
            Expect::Command => self.first_word(&word)?,
            Expect::Coprocess => match self.first_word(&word)? {
                Expect::Argument => Expect::Command,
                other => other,
            },
            Expect::FunctionName => Expect::Command,
            Expect::LoopVariable => Expect::LoopIn(self.found.variable(word.text)),
            Expect::LoopIn(variable) if word.text == b"in" => Expect::LoopItem(variable),
            Expect::LoopIn(_) => Expect::Command,
            Expect::CaseSubject => Expect::CaseIn,
            Expect::CaseIn => Expect::CaseBranch,
            Expect::CaseBranch if word.text == b"esac" => Expect::Command,
            Expect::CaseBranch | Expect::CasePattern => Expect::CasePattern,
            _ => self.argument(&word, expect),
        })
    }

    fn first_word(&mut self, word: &Word<'a>) -> Lexed<Expect> {
        if word.shape != Shape::Text {
            self.treat_as_data(word);
            let variable = self.found.variable(word.variable());
            self.assign(variable, word.places.clone(), false);
            return Ok(Expect::Command);
        }
        Ok(match word.text {
            b"!" | b"{" | b"}" | b"if" | b"then" | b"elif" | b"else" | b"fi" | b"while" | b"until"
            | b"do" | b"done" | b"esac" | b"time" => Expect::Command,
            b"coproc" => Expect::Coprocess,
            b"function" => Expect::FunctionName,
            b"for" | b"select" => Expect::LoopVariable,
            b"case" => Expect::CaseSubject,
            b"[[" => {
                self.conditional()?;
                Expect::Command
            }
            // Unlike a keyword, a builtin is still itself in quotes.
            text => match unquote(text).as_slice() {
                b"command" | b"builtin" | b"-p" | b"--" => Expect::Command,
                b"let" => Expect::Expression,
                b"declare" | b"typeset" | b"local" | b"export" | b"readonly" => {
                    Expect::Declaration(Attributes::default())
                }
                b"unset" => Expect::Unset,
                b"printf" | b"test" | b"[" => Expect::MaybeVariable { is_next: false },
                _ => Expect::Argument,
            },
        })
    }

    fn argument(&mut self, word: &Word<'a>, expect: Expect) -> Expect {
        self.treat_as_data(word);
        match expect {
            Expect::LoopItem(variable) => self.assign(variable, word.places.clone(), false),
            Expect::Expression => self.require(word.places.clone(), Need::Integer),
            Expect::Declaration(attributes) => {
                return Expect::Declaration(self.declaration(word, attributes));
            }
            Expect::Unset => self.names_variable(word, word.text.len()),
            Expect::MaybeVariable { is_next } => {
                if is_next {
                    self.names_variable(word, word.text.len());
                }
                return Expect::MaybeVariable { is_next: word.text == b"-v" };
            }
            _ => {}
        }
        expect
    }

    fn declaration(&mut self, word: &Word<'a>, mut attributes: Attributes) -> Attributes {
        if let [b'-', options @ ..] = word.text {
            attributes.integer |= options.contains(&b'i');
            attributes.array |= options.contains(&b'a') || options.contains(&b'A');
            attributes.reference |= options.contains(&b'n');
        }
        self.names_variable(word, end_of_variable(word.text));
        let may_be_parsed = word.shape != Shape::ListAssignment;
        let variable = self.found.variable(word.variable());
        if attributes.integer {
            self.found.integers.insert(variable);
            self.require(word.places.clone(), Need::Integer);
        }
        if attributes.array {
            self.found.arrays.insert(variable);
        }
        if attributes.reference || attributes.array && may_be_parsed {
            self.require(word.places.clone(), Need::Plain);
        }
        self.assign(variable, word.places.clone(), may_be_parsed);
        attributes
    }

    /// The word names a variable up to offset `end`. Bash evaluates a subscript there, quoted or not.
    fn names_variable(&mut self, word: &Word<'a>, end: usize) {
        let subscript = memchr::memchr(b'[', &word.text[..end]).unwrap_or(end);
        self.require(word.places.start..word.place_at(end), Need::Plain);
        self.require(word.place_at(subscript)..word.place_at(end), Need::Integer);
    }

    /// After `[[`.
    fn conditional(&mut self) -> Lexed {
        let mut previous: Option<Word<'a>> = None;
        loop {
            self.blanks();
            if self.line_end()? {
                continue;
            }
            let operator = previous.as_ref().map_or(&b""[..], |word| word.text);
            let is_regex = operator == b"=~";
            match self.peek() {
                None => return Ok(()),
                Some(b'(' | b'|') if is_regex => {}
                _ if self.at_word() => {}
                _ => {
                    self.step(Quoting::Delicate);
                    continue;
                }
            }
            let word = self.word(if is_regex { Mode::Regex } else { Mode::Argument })?;
            if word.text == b"]]" {
                return Ok(());
            }
            if operator == b"-v" {
                self.names_variable(&word, word.text.len());
            } else if compares_numbers(operator) {
                self.require(word.places.clone(), Need::Integer);
            } else if let Some(left) = previous.filter(|_| compares_numbers(word.text)) {
                self.require(left.places, Need::Integer);
            }
            previous = Some(word);
        }
    }
}

fn compares_numbers(operator: &[u8]) -> bool {
    matches!(operator, b"-eq" | b"-ne" | b"-lt" | b"-le" | b"-gt" | b"-ge")
}

/// The offset of the `=` in `name=value` or `name[subscript]=value`, or else of the end.
fn end_of_variable(text: &[u8]) -> usize {
    let mut brackets = 0_usize;
    let end = text.iter().position(|byte| {
        brackets = (brackets + usize::from(*byte == b'[')).saturating_sub(usize::from(*byte == b']'));
        brackets == 0 && *byte == b'='
    });
    end.unwrap_or(text.len())
}
