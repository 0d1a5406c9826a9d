//! Prints JavaScript as an expression that gives the same result.

use super::Type::{Boolean, ByLooks, Number, Text};
use super::parser::Node;
use super::{Code, Operand, escaped};

/// The most that an expression may have. Some operands are printed twice, so nesting could double it over and over.
const MOST_BYTES: usize = 64 << 10;

pub struct Printer<'a> {
    pub operand: &'a dyn Fn(&str) -> Operand,
}

type Printed = Result<Code, String>;

fn constant(truth: bool) -> Code {
    Code::atom(truth.to_string(), Boolean)
}

fn digit(digit: &str) -> Code {
    Code::atom(digit, Number)
}

impl Printer<'_> {
    /// A case is taken for `true` alone, not for any other value that `if` would accept.
    pub fn holds(&self, node: &Node) -> Printed {
        match node {
            Node::Binary("&&", left, right) => {
                Ok(self.truthy(left)?.binary("&&", &self.holds(right)?, Boolean))
            }
            Node::Binary("||", left, right) => {
                Ok(self.holds(left)?.binary("||", &self.holds(right)?, Boolean))
            }
            _ => self.boolean(node),
        }
    }

    fn boolean(&self, node: &Node) -> Printed {
        let code = self.value(node)?;
        if code.kind == Boolean {
            Ok(code)
        } else {
            Err("it gives neither true nor false, so it never held".into())
        }
    }

    fn truthy(&self, node: &Node) -> Printed {
        if let Node::Binary(operator @ ("&&" | "||"), left, right) = node {
            return Ok(self.truthy(left)?.binary(operator, &self.truthy(right)?, Boolean));
        }
        let code = self.value(node)?;
        let is_filled = code.binary("!=", &Code::atom("''", Text), Boolean);
        let is_not_zero = code.binary("!=", &digit("0"), Boolean);
        Ok(match code.kind {
            Boolean => code,
            Text => is_filled,
            Number => is_not_zero,
            ByLooks => is_filled.binary("&&", &is_not_zero, Boolean),
        })
    }

    fn value(&self, node: &Node) -> Printed {
        let code = match node {
            Node::Number(digits) => digit(digits),
            Node::Text(text) => Code::atom(format!("'{}'", escaped(text)), Text),
            Node::Boolean(truth) => constant(*truth),
            Node::Parameter(name) => Code::atom(reference(name), (self.operand)(name).kind),
            Node::Joined(parts) => self.joined(parts)?,
            Node::Unary("!", operand) => self.truthy(operand)?.unary("!", Boolean),
            Node::Unary("-", operand) => self.number(operand, self.value(operand)?).unary("-", Number),
            Node::Unary(_, operand) => self.converted(operand)?,
            Node::Binary(operator, left, right) => self.binary(operator, left, right)?,
            Node::Choice(parts) => {
                let (then, otherwise) = (self.value(&parts[1])?, self.value(&parts[2])?);
                if then.kind != otherwise.kind {
                    return Err("the two sides of its `?:` have different types".into());
                }
                self.truthy(&parts[0])?.choice(&then, &otherwise)
            }
            Node::Call(name, arguments) => self.call(name, arguments)?,
            Node::Null | Node::List(_) => return Err("it computes with null or with a list".into()),
        };
        if code.text.len() > MOST_BYTES { Err("it is too long".into()) } else { Ok(code) }
    }

    fn joined(&self, parts: &[Node]) -> Printed {
        let part = |part: &Node| match part {
            Node::Parameter(name) if (self.operand)(name).kind == Text => Err(format!(
                "`${{{name}}}` came with quotes of its own, so inside quotes it was an error and never held"
            )),
            Node::Parameter(name) => Ok(format!("${{{name}}}")),
            Node::Text(text) => Ok(escaped(text)),
            _ => unreachable!("a string has no other parts"),
        };
        Ok(Code::atom(format!("'{}'", parts.iter().map(part).collect::<Result<String, _>>()?), Text))
    }

    /// For where a number is computed with. Empty text is 0 to JavaScript.
    fn number(&self, node: &Node, code: Code) -> Code {
        let code = match (node, code.kind) {
            (_, Boolean) => code.choice(&digit("1"), &digit("0")),
            (Node::Text(text), _) if text.trim().is_empty() => digit("0"),
            (Node::Parameter(name), Text | ByLooks) if (self.operand)(name).may_be_empty => {
                code.unary("empty ", Boolean).choice(&digit("0"), &code)
            }
            _ => code,
        };
        Code { kind: Number, ..code }
    }

    /// `Number(x)`, which stays a number beside a string.
    fn converted(&self, node: &Node) -> Printed {
        let code = self.value(node)?;
        let is_number = matches!(code.kind, Number | Boolean) || matches!(node, Node::Parameter(_));
        let number = self.number(node, code);
        Ok(if is_number { number } else { number.binary("*", &digit("1"), Number) })
    }

    /// A parameter would otherwise act as a number wherever it looks like one.
    fn text(node: &Node, code: Code) -> Code {
        match (node, code.kind) {
            (Node::Parameter(name), _) => Code::atom(format!("'${{{name}}}'"), Text),
            (Node::Choice(_), _) | (_, Number | Boolean | ByLooks) => {
                Code::atom("''", Text).binary("+", &code, Text)
            }
            _ => code,
        }
    }

    fn binary(&self, operator: &str, left: &Node, right: &Node) -> Printed {
        match operator {
            "&&" | "||" => return Ok(self.boolean(left)?.binary(operator, &self.boolean(right)?, Boolean)),
            "==" | "===" | "!=" | "!==" => return self.equality(operator, left, right),
            _ => {}
        }
        let (one, other) = (self.value(left)?, self.value(right)?);
        let is_order = matches!(operator, "<" | "<=" | ">" | ">=");
        let result = if is_order { Boolean } else { Number };
        Ok(match (operator, one.kind, other.kind) {
            ("+", Text, _) => Self::text(left, one).binary("+", &other, Text),
            ("+", _, Text) => one.binary("+", &Self::text(right, other), Text),
            ("+", ByLooks, _) | ("+", _, ByLooks) => one.binary("+", &other, ByLooks),
            (_, Text, Text) if is_order => {
                Self::text(left, one).binary(operator, &Self::text(right, other), result)
            }
            (_, Text | ByLooks, Text | ByLooks) if is_order => one.binary(operator, &other, result),
            ("/", ..) => {
                let fraction = self.number(left, one).binary("*", &digit("1.0"), Number);
                fraction.binary("/", &self.number(right, other), Number)
            }
            _ => self.number(left, one).binary(operator, &self.number(right, other), result),
        })
    }

    fn equality(&self, operator: &str, left: &Node, right: &Node) -> Printed {
        let (is_strict, operator) = (operator.len() == 3, &operator[..2]);
        let unlike = constant(operator == "!=");
        if *left == Node::Null || *right == Node::Null {
            // A parameter that has no value is an error there, never null.
            return Ok(if left == right { constant(operator == "==") } else { unlike });
        }
        let (one, other) = (self.value(left)?, self.value(right)?);
        let is_numeric =
            |node: &Node| matches!(node, Node::Text(text) if text.parse::<f64>().is_ok_and(f64::is_finite));
        let as_number = |node: &Node, code| match node {
            Node::Text(digits) if is_numeric(node) => digit(digits.trim_start_matches('+')),
            _ => code,
        };
        // Empty text can be equal to no number but 0.
        let against = |node: &Node, code: Code, other: &Node| match other {
            Node::Number(digits) if code.kind != Boolean && digits.parse() != Ok(0.0) => code,
            _ => self.number(node, code),
        };
        let (one, other) = match (one.kind, other.kind) {
            (Text, Text) if matches!(left, Node::Text(_)) || matches!(right, Node::Text(_)) => (one, other),
            (Text, Text) => (Self::text(left, one), other),
            (Boolean, Boolean) | (Number, Number) | (ByLooks, ByLooks) => (one, other),
            (ByLooks, Text) | (Text, ByLooks) if is_strict && (is_numeric(left) || is_numeric(right)) => {
                return Ok(unlike);
            }
            (ByLooks, Text) | (Text, ByLooks) => (as_number(left, one), as_number(right, other)),
            (ByLooks, Number) | (Number, ByLooks) if is_strict => (one, other),
            _ if is_strict => return Ok(unlike),
            (Number, _) => (one, against(right, as_number(right, other), left)),
            (_, Number) => (against(left, as_number(left, one), right), other),
            _ => (self.number(left, one), self.number(right, other)),
        };
        Ok(one.binary(operator, &other, Boolean))
    }

    fn call(&self, name: &str, arguments: &[Node]) -> Printed {
        let text = |node| {
            let code = self.value(node)?;
            match (node, code.kind) {
                (Node::Parameter(_), _) | (_, Text) => Ok::<_, String>(code),
                _ => Ok(Self::text(node, code)),
            }
        };
        Ok(match (name, arguments) {
            ("includes", [Node::List(items), sought]) => {
                let mut tests = items.iter().map(|item| self.equality("===", sought, item));
                let first = tests.next().unwrap_or_else(|| Ok(constant(false)))?;
                tests.try_fold(first, |all, test| test.map(|test| all.binary("||", &test, Boolean)))?
            }
            ("Number" | "parseFloat", [value]) => self.converted(value)?,
            ("String" | "toString", [value]) => Self::text(value, self.value(value)?),
            ("length", [value]) => text(value)?.call(name, None, Number),
            ("trim" | "toUpperCase" | "toLowerCase", [value]) => text(value)?.call(name, None, Text),
            ("isEmpty", [value]) => text(value)?.call(name, None, Boolean),
            ("indexOf" | "lastIndexOf", [value, part]) => text(value)?.call(name, Some(&text(part)?), Number),
            ("includes", [value, part]) => text(value)?.call("contains", Some(&text(part)?), Boolean),
            ("contains" | "startsWith" | "endsWith" | "equals" | "equalsIgnoreCase", [value, part]) => {
                text(value)?.call(name, Some(&text(part)?), Boolean)
            }
            _ => return Err(format!("it calls `{name:.40}`")),
        })
    }
}

/// Bare where that cannot be taken for anything else.
fn reference(name: &str) -> String {
    const KEYWORDS: [&str; 15] = [
        "or", "and", "eq", "ne", "le", "ge", "lt", "gt", "div", "mod", "not", "empty", "true", "false",
        "null",
    ];
    let is_plain = name.starts_with(|first: char| first.is_ascii_lowercase())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if is_plain && !KEYWORDS.contains(&name) { name.to_owned() } else { format!("${{{name}}}") }
}
