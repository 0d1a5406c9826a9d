//! An object whose fields are taken one by one, so that what is left is what nobody understood.

use serde_json::Value;

use crate::dag::Object;
use crate::lenient::{number_in, text_in};
use crate::{Finding, Gravity};

pub struct Fields {
    /// Such as `schedule.cron.`, for messages.
    prefix: String,
    object: Object,
}

impl Fields {
    pub fn new(prefix: &str, value: Value) -> Result<Self, String> {
        let object = match value {
            Value::Object(object) => object,
            Value::Null => Object::new(),
            _ => return Err(format!("`{}` is not an object", prefix.trim_end_matches('.'))),
        };
        Ok(Self { prefix: prefix.to_owned(), object })
    }

    pub fn take(&mut self, key: &str) -> Value {
        self.object.get_mut(key).map(Value::take).unwrap_or_default()
    }

    /// For what has no bearing on a run.
    pub fn pass_over(&mut self, keys: &[&str]) {
        keys.iter().for_each(|key| _ = self.take(key));
    }

    pub fn inner(&mut self, key: &str) -> Result<Self, String> {
        Self::new(&format!("{}{key}.", self.prefix), self.take(key))
    }

    pub fn list(&mut self, key: &str) -> Vec<Value> {
        match self.take(key) {
            Value::Array(items) => items,
            single => Vec::from_iter(Some(single).filter(says_something)),
        }
    }

    pub fn objects(&mut self, key: &str) -> Result<Vec<Self>, String> {
        let prefix = format!("{}{key}.", self.prefix);
        self.list(key).into_iter().map(|item| Self::new(&prefix, item)).collect()
    }

    pub fn text(&mut self, key: &str) -> Option<String> {
        text_in(self.take(key)).filter(|text| !text.trim().is_empty())
    }

    /// A value that `read` turns down is left, and so reported.
    pub fn take_if<T>(&mut self, key: &str, read: impl FnOnce(&Value) -> Option<T>) -> Option<T> {
        let found = read(self.object.get(key)?)?;
        self.take(key);
        Some(found)
    }

    pub fn count(&mut self, key: &str) -> Option<u32> {
        self.take_if(key, |value| number_in(value).ok()??.try_into().ok())
    }

    pub fn word<T: Copy>(&mut self, key: &str, meanings: &[(&str, T)]) -> Option<T> {
        self.take_if(key, |value| {
            let given = text_in(value.clone())?;
            meanings.iter().find(|(word, _)| word.eq_ignore_ascii_case(given.trim())).map(|found| found.1)
        })
    }

    pub fn is_set(&mut self, key: &str) -> bool {
        self.word(key, &[("true", true), ("1", true), ("false", false), ("0", false)]) == Some(true)
    }

    pub fn report_rest(self, findings: &mut Vec<Finding>) {
        findings.extend(self.object.iter().filter(|(_, value)| says_something(value)).map(|(key, value)| {
            // A text could be a password.
            let is_word =
                |text: &str| text.len() <= 24 && text.chars().all(|c| c.is_ascii_uppercase() || c == '_');
            let shown = value.as_str().filter(|text| is_word(text)).map(|text| format!(" ({text})"));
            let message = format!(
                "`{}{key}`{} was not understood, and has no effect",
                self.prefix,
                shown.unwrap_or_default()
            );
            Finding::new(Gravity::Unsupported, message)
        }));
    }
}

/// Exports spell out every setting that is not in use.
fn says_something(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(is_set) => *is_set,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !matches!(text.trim(), "" | "false"),
        Value::Array(items) => items.iter().any(says_something),
        Value::Object(fields) => fields.values().any(says_something),
    }
}
