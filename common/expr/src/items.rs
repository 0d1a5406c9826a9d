//! The list that a `foreach` goes over.

use serde_json::Value;

/// Reads a JSON array, JSON objects one after another, lines, or one line with commas.
pub fn items(text: &str) -> Result<Vec<Value>, String> {
    let text = text.trim();
    let not_json = |error| format!("the items start like JSON, but are not: {error}");
    if text.starts_with('[') {
        serde_json::from_str(text)
            .or_else(|error| serde_json::from_str(&with_double_quotes(text)).map_err(|_| not_json(error)))
    } else if text.starts_with('{') {
        serde_json::Deserializer::from_str(text).into_iter().collect::<Result<_, _>>().map_err(not_json)
    } else {
        let separator = if text.contains('\n') { '\n' } else { ',' };
        Ok(text.split(separator).map(str::trim).filter(|item| !item.is_empty()).map(Value::from).collect())
    }
}

/// DataArts' data sets and Python's printed lists have strings in single quotes.
fn with_double_quotes(text: &str) -> String {
    let (mut json, mut quote) = (String::with_capacity(text.len()), None);
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => match characters.next() {
                Some('\'') => json.push('\''),
                escaped => json.extend(['\\'].into_iter().chain(escaped)),
            },
            '\'' | '"' if quote.is_none_or(|open| open == character) => {
                quote = quote.xor(Some(character));
                json.push('"');
            }
            '"' => json.push_str("\\\""),
            _ => json.push(character),
        }
    }
    json
}
