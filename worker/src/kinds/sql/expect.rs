//! Holds a value against what a task expects of it.

use std::cmp::Ordering;
use std::fmt;

use iruka_model::spec::{ExpectedValue, ValueBounds};

pub type Render<'a> = &'a dyn Fn(&str) -> Result<String, String>;

pub struct Expectation {
    conditions: Vec<Condition>,
    is_nullable: bool,
}

struct Condition {
    relation: Relation,
    operands: Vec<String>,
}

#[derive(Clone, Copy)]
enum Relation {
    OneOf,
    NoneOf,
    Min,
    Max,
    Above,
    Below,
}

impl Expectation {
    pub fn new(expected: &ExpectedValue, render: Render<'_>) -> Result<Self, String> {
        let bounds = match expected {
            ExpectedValue::Equal(value) => {
                &ValueBounds { one_of: vec![value.clone()], ..ValueBounds::default() }
            }
            ExpectedValue::Within(bounds) => &**bounds,
        };
        let given = [
            (Relation::OneOf, &bounds.one_of[..]),
            (Relation::Min, bounds.min.as_slice()),
            (Relation::Above, bounds.above.as_slice()),
            (Relation::Max, bounds.max.as_slice()),
            (Relation::Below, bounds.below.as_slice()),
            (Relation::NoneOf, &bounds.none_of[..]),
        ];
        let mut conditions = Vec::new();
        for (relation, templates) in given.into_iter().filter(|(_, templates)| !templates.is_empty()) {
            let operands = templates.iter().map(|template| render(template)).collect::<Result<_, _>>()?;
            conditions.push(Condition { relation, operands });
        }
        Ok(Self { conditions, is_nullable: bounds.nullable == Some(true) })
    }

    pub fn holds(&self, value: Option<&str>) -> bool {
        let Some(value) = value else { return self.is_nullable };
        self.conditions.iter().all(|Condition { relation, operands }| {
            let is_ever = |test: fn(Ordering) -> bool| {
                operands.iter().any(|operand| compare(value, operand).is_some_and(test))
            };
            match relation {
                Relation::OneOf => is_ever(Ordering::is_eq),
                Relation::NoneOf => !is_ever(Ordering::is_eq),
                Relation::Min => is_ever(Ordering::is_ge),
                Relation::Max => is_ever(Ordering::is_le),
                Relation::Above => is_ever(Ordering::is_gt),
                Relation::Below => is_ever(Ordering::is_lt),
            }
        })
    }
}

impl fmt::Display for Expectation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let describe = |Condition { relation, operands }: &Condition| {
            let words = match (relation, operands.len()) {
                (Relation::OneOf, 1) => "",
                (Relation::OneOf, _) => "one of ",
                (Relation::NoneOf, 1) => "other than ",
                (Relation::NoneOf, _) => "none of ",
                (Relation::Min, _) => "at least ",
                (Relation::Max, _) => "at most ",
                (Relation::Above, _) => "above ",
                (Relation::Below, _) => "below ",
            };
            words.to_owned() + &Vec::from_iter(operands.iter().map(|operand| shown(operand))).join(", ")
        };
        match Vec::from_iter(self.conditions.iter().map(describe)).join(" and ") {
            none if none.is_empty() => formatter.write_str("other than NULL"),
            conditions => formatter.write_str(&conditions),
        }
    }
}

pub fn shown(value: &str) -> String {
    if number(value).is_some() { value.to_owned() } else { format!("'{value}'") }
}

/// A number and a text have no order, so that a bound which is empty by mistake lets nothing pass.
fn compare(left: &str, right: &str) -> Option<Ordering> {
    match (number(left), number(right)) {
        (None, None) => Some(left.cmp(right)),
        (Some(first), Some(second)) if first != second => first.partial_cmp(&second),
        // A database's decimals have more digits than a float tells apart.
        (Some(both), Some(_)) => Some(match (digits(left), digits(right)) {
            (Some(left), Some(right)) if both < 0.0 => right.cmp(&left),
            (Some(left), Some(right)) => left.cmp(&right),
            _ => Ordering::Equal,
        }),
        _ => None,
    }
}

fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

/// Of a number without an exponent, in a form that sorts by size.
fn digits(number: &str) -> Option<(usize, &str, &str)> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let whole = whole.trim_start_matches(['+', '-', '0']);
    (!number.contains(['e', 'E'])).then(|| (whole.len(), whole, fraction.trim_end_matches('0')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_compare_exactly_and_never_with_text() {
        for (left, right, expected) in [
            ("10", "9", Some(Ordering::Greater)),
            ("1.50", "1.5", Some(Ordering::Equal)),
            ("1e3", "1000", Some(Ordering::Equal)),
            ("-0.0", "0", Some(Ordering::Equal)),
            ("9007199254740993", "9007199254740992", Some(Ordering::Greater)),
            ("-9007199254740993", "-9007199254740992", Some(Ordering::Less)),
            ("2026-01-09", "2026-01-10", Some(Ordering::Less)),
            ("5", "", None),
            ("NaN", "0", None),
        ] {
            assert_eq!(compare(left, right), expected, "{left} and {right}");
        }
    }
}
