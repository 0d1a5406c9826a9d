//! Prints an expression as JavaScript, in which a parameter may be text whatever it looks like.

use super::Type::{Boolean, ByLooks, Number, Text};
use super::parser::Node;
use super::{Code, escaped};

/// The text `true` counts as a boolean in an expression.
pub fn truth(node: &Node) -> Option<Code> {
    let code = value(node)?;
    Some(if code.kind == Boolean { code } else { text(code).binary("==", &string("true"), Boolean) })
}

fn string(text: &str) -> Code {
    Code::atom(format!("\"{}\"", escaped(text)), Text)
}

fn text(code: Code) -> Code {
    if code.kind == Text { code } else { Code::atom(format!("String({})", code.text), Text) }
}

fn number(code: Code) -> Code {
    if code.kind == Number { code } else { Code::atom(format!("Number({})", code.text), Number) }
}

fn value(node: &Node) -> Option<Code> {
    Some(match node {
        Node::Number(digits) if digits.starts_with('0') => {
            Code::atom(digits.parse::<f64>().ok()?.to_string(), Number)
        }
        Node::Number(digits) => Code::atom(digits, Number),
        Node::Text(text) => string(text),
        Node::Boolean(truth) => Code::atom(truth.to_string(), Boolean),
        Node::Parameter(name) => Code::atom(format!("${{{name}}}"), ByLooks),
        Node::Joined(parts) => {
            let filled = parts.iter().filter(|part| !matches!(part, Node::Text(text) if text.is_empty()));
            let parts = filled.map(|part| value(part).map(text)).collect::<Option<Vec<_>>>()?;
            parts.into_iter().reduce(|left, right| left.binary("+", &right, Text))?
        }
        Node::Unary("!", operand) => truth(operand)?.unary("!", Boolean),
        Node::Unary("empty", operand) => text(value(operand)?).binary("==", &string(""), Boolean),
        Node::Unary(operator, operand) => value(operand)?.unary(operator, Number),
        Node::Binary(operator, left, right) => binary(operator, left, right)?,
        Node::Choice(parts) => match &**parts {
            // JavaScript takes empty text for 0 by itself.
            [Node::Unary("empty", tested), Node::Number(zero), other]
                if zero == "0" && **tested == *other =>
            {
                value(other)?
            }
            [test, then, otherwise] => truth(test)?.choice(&value(then)?, &value(otherwise)?),
        },
        Node::Call(name, arguments) => {
            let receiver = text(value(arguments.first()?)?);
            match (&**name, &arguments[1..]) {
                ("length", []) => Code::atom(format!("{}.length", receiver.within(super::ATOM)), Number),
                ("trim" | "toUpperCase" | "toLowerCase", []) => receiver.call(name, None, Text),
                ("isEmpty", []) => receiver.call(name, None, Boolean),
                ("indexOf" | "lastIndexOf", [part]) => receiver.call(name, Some(&value(part)?), Number),
                ("contains" | "startsWith" | "endsWith" | "equals" | "equalsIgnoreCase", [part]) => {
                    receiver.call(name, Some(&text(value(part)?)), Boolean)
                }
                _ => return None,
            }
        }
        Node::Null | Node::List(_) => return None,
    })
}

fn binary(operator: &str, left: &Node, right: &Node) -> Option<Code> {
    if matches!(operator, "&&" | "||") {
        return Some(truth(left)?.binary(operator, &truth(right)?, Boolean));
    }
    let (one, other) = (value(left)?, value(right)?);
    Some(match (operator, one.kind, other.kind) {
        ("==" | "!=", Boolean, ByLooks | Text) | ("==" | "!=", ByLooks | Text, Boolean) => {
            text(one).binary(operator, &text(other), Boolean)
        }
        ("<" | "<=" | ">" | ">=", ByLooks, ByLooks) => number(one).binary(operator, &number(other), Boolean),
        ("==" | "!=" | "<" | "<=" | ">" | ">=", ..) => one.binary(operator, &other, Boolean),
        ("+", Text, _) | ("+", _, Text) => one.binary("+", &other, Text),
        ("+", ..) => number(one).binary("+", &number(other), Number),
        // Whole numbers divide without a fraction here, and with one there.
        ("/", ..) if !has_fraction(left) && !has_fraction(right) => return None,
        _ => one.binary(operator, &other, Number),
    })
}

fn has_fraction(node: &Node) -> bool {
    match node {
        Node::Number(digits) => digits.contains('.'),
        Node::Binary("*" | "/", left, right) => has_fraction(left) || has_fraction(right),
        _ => false,
    }
}
