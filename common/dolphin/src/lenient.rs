//! Reading JSON as DolphinScheduler does: a number may be text, text a number, and JSON may be inside a string.

use iruka_model::limits;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

/// Null and empty text are `None`.
pub fn number_in(value: &Value) -> Result<Option<i64>, String> {
    let number = match value {
        Value::Null => return Ok(None),
        Value::String(text) if text.trim().is_empty() => return Ok(None),
        Value::String(text) => text.trim().parse().ok(),
        // A spreadsheet or a script may have written 3 as 3.0.
        Value::Number(number) => number.as_i64().or_else(|| {
            let is_whole = |float: &f64| float.fract() == 0.0 && float.abs() <= limits::CODE as f64;
            number.as_f64().filter(is_whole).map(|float| float as i64)
        }),
        _ => None,
    };
    number.map(Some).ok_or_else(|| format!("`{:.60}` is not a whole number", value.to_string()))
}

/// Whatever is not text is written as JSON.
pub fn text_in(value: Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text),
        other => Some(other.to_string()),
    }
}

/// Null and empty text give the default.
pub fn embedded_in<T: DeserializeOwned + Default>(value: Value) -> serde_json::Result<T> {
    let read: Option<T> = match value {
        Value::String(text) if text.trim().is_empty() => None,
        Value::String(text) => serde_json::from_str(&text)?,
        other => serde_json::from_value(other)?,
    };
    Ok(read.unwrap_or_default())
}

pub fn optional_number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<i64>, D::Error> {
    number_in(&Value::deserialize(deserializer)?).map_err(Error::custom)
}

pub fn number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<i64, D::Error> {
    optional_number(deserializer).map(Option::unwrap_or_default)
}

pub fn optional_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Value::deserialize(deserializer).map(text_in)
}

pub fn text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    optional_text(deserializer).map(Option::unwrap_or_default)
}

/// One of a fixed set, in capitals. An empty one is `None`.
pub fn word<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Ok(Some(text(deserializer)?.trim().to_ascii_uppercase()).filter(|word| !word.is_empty()))
}

pub fn embedded<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    embedded_in(Value::deserialize(deserializer)?).map_err(Error::custom)
}

/// Writes JSON inside a string.
pub fn embed<S: Serializer>(value: &impl Serialize, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&serde_json::to_string(value).map_err(serde::ser::Error::custom)?)
}
