use super::LEVELS;

/// The depth of a tree, and so of every walk over it, is at most its number of operands.
const MOST_OPERANDS: usize = 256;
const MOST_NESTING: usize = 24;

const WORDS: [(&str, &str); 10] = [
    ("or", "||"),
    ("and", "&&"),
    ("eq", "=="),
    ("ne", "!="),
    ("le", "<="),
    ("ge", ">="),
    ("lt", "<"),
    ("gt", ">"),
    ("div", "/"),
    ("mod", "%"),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    JavaScript,
    Expression,
}

#[derive(Clone, PartialEq)]
pub enum Node {
    Number(String),
    Text(String),
    Boolean(bool),
    Null,
    Parameter(String),
    /// A string with parameters in it: `Text` and `Parameter` by turns.
    Joined(Vec<Node>),
    List(Vec<Node>),
    Unary(&'static str, Box<Node>),
    Binary(&'static str, Box<Node>, Box<Node>),
    Choice(Box<[Node; 3]>),
    /// A method or property, with its receiver as the first argument, or else a function.
    Call(String, Vec<Node>),
}

pub fn parse(source: &str, language: Language) -> Result<Node, String> {
    let mut parser = Parser { rest: source.trim_start(), language, operands: 0, depth: 0 };
    let node = parser.choice()?;
    if parser.rest.is_empty() { Ok(node) } else { Err(parser.unexpected()) }
}

struct Parser<'a> {
    rest: &'a str,
    language: Language,
    operands: usize,
    depth: usize,
}

type Parsed = Result<Node, String>;

impl<'a> Parser<'a> {
    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest.trim_start();
        taken
    }

    fn eat(&mut self, symbol: &str) -> bool {
        self.rest.starts_with(symbol) && !self.take(symbol.len()).is_empty()
    }

    fn expect(&mut self, symbol: &str) -> Result<(), String> {
        if self.eat(symbol) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn word(&self) -> &'a str {
        let end = self.rest.find(|letter: char| !letter.is_alphanumeric() && letter != '_');
        &self.rest[..end.unwrap_or(self.rest.len())]
    }

    /// Only expressions have words for operators.
    fn eat_word(&mut self, word: &str) -> bool {
        self.language == Language::Expression && self.word() == word && self.eat(word)
    }

    fn unexpected(&self) -> String {
        if self.rest.is_empty() {
            "it ends too soon".into()
        } else {
            format!("`{:.20}` is not understood", self.rest)
        }
    }

    fn count_operand(&mut self) -> Result<(), String> {
        self.operands += 1;
        if self.operands > MOST_OPERANDS {
            Err(format!("it has more than {MOST_OPERANDS} parts"))
        } else {
            Ok(())
        }
    }

    fn choice(&mut self) -> Parsed {
        self.depth += 1;
        if self.depth > MOST_NESTING {
            return Err(format!("it nests more than {MOST_NESTING} deep"));
        }
        let mut node = self.chain(0)?;
        if self.eat("?") {
            let then = self.choice()?;
            self.expect(":")?;
            node = Node::Choice(Box::new([node, then, self.choice()?]));
        }
        self.depth -= 1;
        Ok(node)
    }

    fn chain(&mut self, level: usize) -> Parsed {
        let Some(operators) = LEVELS.get(level) else { return self.unary() };
        let mut left = self.chain(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.eat_operator(operator)) {
            left = Node::Binary(operator, Box::new(left), Box::new(self.chain(level + 1)?));
        }
        Ok(left)
    }

    fn eat_operator(&mut self, operator: &str) -> bool {
        self.eat(operator) || WORDS.iter().any(|(word, means)| *means == operator && self.eat_word(word))
    }

    fn unary(&mut self) -> Parsed {
        self.count_operand()?;
        let symbol = ["!", "-", "+"].into_iter().find(|symbol| self.eat(symbol));
        match symbol.or_else(|| ["not", "empty"].into_iter().find(|word| self.eat_word(word))) {
            Some("not") => Ok(Node::Unary("!", Box::new(self.unary()?))),
            Some(operator) => Ok(Node::Unary(operator, Box::new(self.unary()?))),
            None => self.path(),
        }
    }

    fn path(&mut self) -> Parsed {
        let mut node = self.operand()?;
        while self.eat(".") {
            self.count_operand()?;
            let name = self.take(self.word().len());
            node = match node {
                Node::Parameter(start)
                    if self.language == Language::Expression && !self.rest.starts_with('(') =>
                {
                    Node::Parameter(format!("{start}.{name}"))
                }
                receiver => {
                    let arguments = if self.eat("(") { self.list(")")? } else { Vec::new() };
                    Node::Call(name.into(), [receiver].into_iter().chain(arguments).collect())
                }
            };
        }
        Ok(node)
    }

    fn list(&mut self, closer: &str) -> Result<Vec<Node>, String> {
        let mut items = Vec::new();
        while !self.eat(closer) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(self.choice()?);
        }
        Ok(items)
    }

    fn operand(&mut self) -> Parsed {
        if self.eat("(") {
            let inner = self.choice()?;
            return self.expect(")").map(|()| inner);
        }
        if self.eat("[") {
            return self.list("]").map(Node::List);
        }
        if let Some(name) = self.parameter() {
            self.take(name.len() + 3);
            return Ok(Node::Parameter(name.into()));
        }
        match (self.rest.chars().next(), self.word()) {
            (Some(quote @ ('"' | '\'')), _) => self.string(quote),
            (Some('0'..='9'), _) => self.number(),
            (_, "") => Err(self.unexpected()),
            (_, word) => match self.take(word.len()) {
                "true" | "false" => Ok(Node::Boolean(word == "true")),
                "null" => Ok(Node::Null),
                "Job" | "Env" | "Loop" | "DateUtil" | "JSONUtil" | "StringUtil" => {
                    Err(format!("it uses `{word}`"))
                }
                _ if self.language == Language::Expression => Ok(Node::Parameter(word.into())),
                _ if self.eat("(") => Ok(Node::Call(word.into(), self.list(")")?)),
                _ => Err(format!("`{word:.40}` is neither a parameter nor a value")),
            },
        }
    }

    fn parameter(&self) -> Option<&'a str> {
        let (name, _) = self.rest.strip_prefix("${")?.split_once('}')?;
        iruka_expr::is_name(name).then_some(name)
    }

    fn number(&mut self) -> Parsed {
        let end = self.rest.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '.');
        let digits = self.take(end.unwrap_or(self.rest.len())).trim_end_matches('.');
        let is_octal =
            digits.len() > 1 && digits.starts_with('0') && digits.bytes().all(|digit| digit < b'8');
        match i64::from_str_radix(digits, 8) {
            Ok(number) if is_octal && self.language == Language::JavaScript => {
                Ok(Node::Number(number.to_string()))
            }
            _ if digits.parse::<f64>().is_ok() => Ok(Node::Number(digits.into())),
            _ => Err(format!("`{digits:.40}` is not a plain number")),
        }
    }

    fn string(&mut self, quote: char) -> Parsed {
        self.rest = &self.rest[1..];
        let (mut parts, mut text) = (Vec::new(), String::new());
        while !self.eat(quote.encode_utf8(&mut [0])) {
            if let Some(name) = self.parameter() {
                self.count_operand()?;
                parts.extend([Node::Text(std::mem::take(&mut text)), Node::Parameter(name.into())]);
                self.rest = &self.rest[name.len() + 3..];
            } else if self.rest.starts_with("$[") {
                return Err("it has a time macro; put that in a parameter".into());
            } else {
                text.push(self.letter().ok_or("a string is not closed, or has an unknown escape")?);
            }
        }
        if parts.is_empty() {
            return Ok(Node::Text(text));
        }
        parts.push(Node::Text(text));
        Ok(Node::Joined(parts))
    }

    fn letter(&mut self) -> Option<char> {
        let (letter, bytes) = match self.rest.as_bytes() {
            [b'\\', b'n', ..] => ('\n', 2),
            [b'\\', b'r', ..] => ('\r', 2),
            [b'\\', b't', ..] => ('\t', 2),
            [b'\\', plain @ (b'\\' | b'\'' | b'"' | b'$'), ..] => (char::from(*plain), 2),
            [b'\\', b'u', ..] => (char::from_u32(u32::from_str_radix(self.rest.get(2..6)?, 16).ok()?)?, 6),
            [b'\\', ..] => return None,
            _ => self.rest.chars().next().map(|letter| (letter, letter.len_utf8()))?,
        };
        self.rest = &self.rest[bytes..];
        Some(letter)
    }
}
