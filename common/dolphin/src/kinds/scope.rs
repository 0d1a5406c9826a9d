//! What is known, before any run, of the values that one task sees.

use std::collections::HashMap;
use std::rc::Rc;

use iruka_expr::{Sample, SqlType};
use jiff::Timestamp;

use super::{Declared, locals};
use crate::dag::Property;
use crate::text::{self, Piece};

/// The start of a value says enough about it.
const SAMPLE_BYTES: usize = 4096;
const DEEPEST_DEFINITION: usize = 16;
/// A time at which no field needs a leading zero.
const SAMPLE_TIME: Timestamp = Timestamp::constant(1_731_669_071, 0);

#[derive(Clone, Debug, PartialEq)]
pub enum Known {
    /// It may be a variable of the script's own, or come from the project or the start.
    Undeclared,
    /// An upstream task sets it.
    Later,
    /// Its value, or one like it.
    Like(Rc<str>),
}

pub struct Scope<'a> {
    pub declared: &'a Declared<'a>,
    inputs: HashMap<&'a str, &'a Property>,
    known: HashMap<String, Known>,
}

impl<'a> Scope<'a> {
    pub fn new(declared: &'a Declared<'a>, locals: &'a [Property]) -> Self {
        let inputs = locals.iter().filter(|local| !locals::is_output(local));
        Self { declared, inputs: inputs.map(|local| (&*local.prop, local)).collect(), known: HashMap::new() }
    }

    pub fn known(&mut self, name: &str) -> Known {
        self.known_below(name, 0)
    }

    /// The type that Iruka writes it with, which only a workflow's parameter has.
    pub fn sql_type(&mut self, name: &str) -> SqlType {
        let Some(global) = self.declared.globals.get(name) else {
            return Some(self.bound_type(name))
                .filter(|kind| *kind == SqlType::List)
                .unwrap_or(SqlType::Text);
        };
        let (kind, value) = (type_of(global), &*global.value);
        let fits = match kind {
            SqlType::Number
                if global.kind.as_deref().is_some_and(|kind| matches!(kind, "INTEGER" | "LONG")) =>
            {
                value.parse::<i64>().is_ok()
            }
            SqlType::Number => value.parse::<f64>().is_ok(),
            SqlType::Boolean => matches!(value, "true" | "false"),
            SqlType::List | SqlType::Text => value.starts_with('['),
        };
        if fits || value.is_empty() || value.contains('$') { kind } else { SqlType::Text }
    }

    /// The type that DolphinScheduler binds a task's parameter or an output with.
    pub fn bound_type(&self, name: &str) -> SqlType {
        self.inputs.get(name).copied().or(self.declared.outputs.get(name)).map_or(SqlType::Text, type_of)
    }

    fn known_below(&mut self, name: &str, depth: usize) -> Known {
        if let Some(known) = self.known.get(name) {
            return known.clone();
        }
        let (local, is_output) = (self.inputs.get(name).copied(), self.declared.outputs.contains_key(name));
        let own = local.filter(|local| !local.value.is_empty() && local.value != format!("${{{name}}}"));
        let global = self.declared.globals.get(name).copied();
        let is_response = name.strip_suffix(".response").is_some();
        let known = match own.or(global.filter(|_| !is_output)).or(local.filter(|_| !is_output)) {
            Some(_) if depth > DEEPEST_DEFINITION => Known::Later,
            Some(property) => {
                self.known.insert(name.to_owned(), Known::Later);
                Known::Like(self.sample(&property.value, depth).into())
            }
            None if is_output || is_response => Known::Later,
            None if name.starts_with("system.") && name.ends_with(".name") => Known::Like("name".into()),
            None if name.starts_with("system.") => Known::Like("20241115".into()),
            None => Known::Undeclared,
        };
        self.known.insert(name.to_owned(), known.clone());
        known
    }

    fn sample(&mut self, definition: &str, depth: usize) -> String {
        let mut sample = String::new();
        for piece in text::pieces(definition, false) {
            match piece {
                _ if sample.len() > SAMPLE_BYTES => break,
                Piece::Text(text) | Piece::FaultyMacro(text) => sample.push_str(text),
                Piece::Macro(written) => sample.push_str(&sample_time(written).unwrap_or_else(|| "1".into())),
                Piece::Parameter(name) | Piece::Raw(name) => match self.known_below(name, depth + 1) {
                    Known::Like(value) => sample.push_str(&value),
                    Known::Undeclared if is_variable(name) => sample.push_str(&format!("${{{name}}}")),
                    Known::Later | Known::Undeclared => sample.push('1'),
                },
            }
        }
        sample
    }
}

/// Whether it is named as environment variables are.
pub fn is_variable(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
}

fn sample_time(written: &str) -> Option<String> {
    iruka_expr::render(written, &Sample::default().context(SAMPLE_TIME).ok()?, SAMPLE_BYTES).ok()
}

fn type_of(property: &Property) -> SqlType {
    match property.kind.as_deref() {
        Some("INTEGER" | "LONG" | "FLOAT" | "DOUBLE") => SqlType::Number,
        Some("BOOLEAN") => SqlType::Boolean,
        Some("LIST") => SqlType::List,
        _ => SqlType::Text,
    }
}
