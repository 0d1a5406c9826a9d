//! The conditions of a switch: JavaScript there, `#{...}` here.
//!
//! One parser reads both languages. Each printer then spells out the coercions in which the two differ.

mod expression;
mod javascript;
mod parser;

/// What a value is to JavaScript.
#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Number,
    Text,
    Boolean,
    /// A number if it looks like one, else text, as parameters were in early releases.
    ByLooks,
}

#[derive(Clone, Copy)]
pub struct Operand {
    pub kind: Type,
    pub may_be_empty: bool,
}

/// `operand` describes a parameter.
pub fn to_expression(javascript: &str, operand: &dyn Fn(&str) -> Operand) -> Result<String, String> {
    // DolphinScheduler does this first, also inside strings.
    let source = javascript.replace('\'', "\"");
    let tree = parser::parse(source.trim().trim_end_matches(';'), parser::Language::JavaScript)?;
    Ok(format!("#{{{}}}", expression::Printer { operand }.holds(&tree)?.text))
}

/// `None` if JavaScript cannot say it.
pub fn to_javascript(condition: &str) -> Option<String> {
    let condition = condition.trim();
    let source = condition.strip_prefix("#{").and_then(|rest| rest.strip_suffix('}')).unwrap_or(condition);
    Some(javascript::truth(&parser::parse(source, parser::Language::Expression).ok()?)?.text)
}

/// Binary operators, loosest first. Both languages rank them alike.
const LEVELS: [&[&str]; 6] =
    [&["||"], &["&&"], &["===", "!==", "==", "!="], &["<=", ">=", "<", ">"], &["+", "-"], &["*", "/", "%"]];
const UNARY: usize = LEVELS.len() + 1;
const ATOM: usize = UNARY + 1;

/// Printed source, with what is needed to make it part of more.
#[derive(Clone)]
struct Code {
    text: String,
    /// How tightly it holds together, from 0 for `?:` to [`ATOM`].
    level: usize,
    kind: Type,
}

impl Code {
    fn atom(text: impl Into<String>, kind: Type) -> Self {
        Self { text: text.into(), level: ATOM, kind }
    }

    fn within(&self, level: usize) -> String {
        if self.level < level { format!("({})", self.text) } else { self.text.clone() }
    }

    fn unary(&self, operator: &str, kind: Type) -> Self {
        Self { text: format!("{operator}{}", self.within(ATOM)), level: UNARY, kind }
    }

    fn binary(&self, operator: &str, right: &Self, kind: Type) -> Self {
        let level = LEVELS.iter().position(|level| level.contains(&operator)).expect("an operator") + 1;
        Self { text: format!("{} {operator} {}", self.within(level), right.within(level + 1)), level, kind }
    }

    fn choice(&self, then: &Self, otherwise: &Self) -> Self {
        let text = format!("{} ? {} : {}", self.within(1), then.within(1), otherwise.text);
        Self { text, level: 0, kind: then.kind }
    }

    fn call(&self, method: &str, argument: Option<&Self>, kind: Type) -> Self {
        let argument = argument.map_or("", |argument| &argument.text);
        Self::atom(format!("{}.{method}({argument})", self.within(ATOM)), kind)
    }
}

/// As the inside of a string, in escapes that both languages have.
fn escaped(text: &str) -> String {
    let escape = |letter: char| match letter {
        '\\' => "\\\\".into(),
        _ if letter.is_control() || "'\"$".contains(letter) => format!("\\u{:04x}", u32::from(letter)),
        _ => letter.to_string(),
    };
    text.chars().map(escape).collect()
}
