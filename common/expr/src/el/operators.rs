//! The operators: how they are spelled, and what they do.

use std::cmp::Ordering;

use super::value::{Value, check_length};

#[derive(Clone, Copy)]
pub(crate) enum Unary {
    Negate,
    Not,
    Empty,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Binary {
    Or,
    And,
    Equal,
    Unequal,
    AtMost,
    AtLeast,
    Less,
    Greater,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

use Binary::*;

pub(super) const UNARY: &[(&str, Unary)] =
    &[("-", Unary::Negate), ("!", Unary::Not), ("not", Unary::Not), ("empty", Unary::Empty)];

/// Loosest first. A spelling comes before those that it starts with.
#[rustfmt::skip]
pub(super) const BINARY: &[&[(&str, Binary)]] = &[
    &[("||", Or), ("or", Or)],
    &[("&&", And), ("and", And)],
    &[("==", Equal), ("eq", Equal), ("!=", Unequal), ("ne", Unequal)],
    &[("<=", AtMost), ("le", AtMost), (">=", AtLeast), ("ge", AtLeast), ("<", Less), ("lt", Less), (">", Greater), ("gt", Greater)],
    &[("+", Add), ("-", Subtract)],
    &[("*", Multiply), ("/", Divide), ("div", Divide), ("%", Remainder), ("mod", Remainder)],
];

impl Unary {
    pub fn apply(self, operand: Value) -> Result<Value, String> {
        match self {
            Self::Negate => Subtract.apply(Value::Integer(0), operand),
            Self::Not => Ok((!operand.to_bool()?).into()),
            Self::Empty => Ok(operand.is_empty().into()),
        }
    }
}

impl Binary {
    /// The result, if the left operand alone settles it.
    pub fn settled_by(self, left: &Value) -> Result<Option<bool>, String> {
        Ok(match self {
            Or | And => Some(left.to_bool()?).filter(|truth| *truth == (self == Or)),
            _ => None,
        })
    }

    /// For operands that [`Self::settled_by`] has left open.
    pub fn apply(self, left: Value, right: Value) -> Result<Value, String> {
        let is_ordered = |test: fn(Ordering) -> bool| Ok(order(&left, &right)?.is_some_and(test).into());
        match self {
            Or | And => Ok(right.to_bool()?.into()),
            Equal => Ok(are_equal(&left, &right).into()),
            Unequal => Ok((!are_equal(&left, &right)).into()),
            AtMost => is_ordered(Ordering::is_le),
            AtLeast => is_ordered(Ordering::is_ge),
            Less => is_ordered(Ordering::is_lt),
            Greater => is_ordered(Ordering::is_gt),
            Add if stays_text(&left) || stays_text(&right) => concatenate(left, right),
            Add => calculate(&left, &right, i64::checked_add, |a, b| a + b),
            Subtract => calculate(&left, &right, i64::checked_sub, |a, b| a - b),
            Multiply => calculate(&left, &right, i64::checked_mul, |a, b| a * b),
            Divide | Remainder if right.to_float() == Some(0.0) => Err("division by zero".to_owned()),
            Divide => calculate(&left, &right, i64::checked_div, |a, b| a / b),
            Remainder => calculate(&left, &right, i64::checked_rem, |a, b| a % b),
        }
    }
}

pub(super) fn concatenate(left: Value, right: Value) -> Result<Value, String> {
    let (left, right) = (left.into_text(), right.into_text());
    check_length(left.len() + right.len())?;
    Ok((left + &right).into())
}

fn stays_text(value: &Value) -> bool {
    matches!(value, Value::Text(_)) || value.as_str().is_some() && value.to_number().is_none()
}

fn calculate(
    left: &Value,
    right: &Value,
    of_integers: fn(i64, i64) -> Option<i64>,
    of_floats: fn(f64, f64) -> f64,
) -> Result<Value, String> {
    let float =
        |value: &Value| value.to_float().ok_or_else(|| format!("expected a number, not {}", value.kind()));
    let result = match left.to_integer().zip(right.to_integer()) {
        Some((left, right)) => of_integers(left, right).map(Value::Integer),
        None => {
            Some(of_floats(float(left)?, float(right)?)).filter(|float| float.is_finite()).map(Value::Float)
        }
    };
    result.ok_or_else(|| "the result is too large for a number".to_owned())
}

fn order_of_numbers(left: &Value, right: &Value) -> Option<Ordering> {
    match left.to_integer().zip(right.to_integer()) {
        Some((left, right)) => Some(left.cmp(&right)),
        None => left.to_float()?.partial_cmp(&right.to_float()?),
    }
}

fn are_equal(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Text(text), other) | (other, Value::Text(text)) if other.as_str().is_some() => {
            other.as_str() == Some(text)
        }
        (Value::Bool(truth), other) | (other, Value::Bool(truth)) => other.to_bool() == Ok(*truth),
        _ => order_of_numbers(left, right).map_or_else(|| left == right, Ordering::is_eq),
    }
}

/// Null is neither less nor greater than anything.
fn order(left: &Value, right: &Value) -> Result<Option<Ordering>, String> {
    let of_texts = || Some(left.as_str()?.cmp(right.as_str()?));
    let order = match (left, right) {
        (Value::Null, _) | (_, Value::Null) => return Ok(None),
        (Value::Date(left), Value::Date(right)) => Some(left.cmp(right)),
        (Value::Text(_), Value::Text(_)) => of_texts(),
        _ => order_of_numbers(left, right).or_else(of_texts),
    };
    order.map(Some).ok_or_else(|| format!("cannot compare {} with {}", left.kind(), right.kind()))
}
