//! JSON to a tree. A YAML parser would be slower, and refuses characters that JSON allows.

use std::fmt;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::findings::Offset;
use super::tree::{Builder, Form, Halt, Style};

const SPACE: [char; 4] = [' ', '\t', '\n', '\r'];

/// JSON opens with a bracket and then a quoted string. Anything else is left to YAML.
pub fn is_json(text: &str) -> bool {
    let text = text.trim_start_matches(SPACE);
    text.starts_with(['{', '['])
        && text.trim_start_matches(|next| matches!(next, '{' | '[') || SPACE.contains(&next)).starts_with('"')
}

/// Documents follow each other directly, or with `---` between them.
pub fn parse(text: &str, builder: &mut Builder) -> Result<(), Halt> {
    let mut loader = Loader { text, builder, cursor: 0, halt: None };
    loop {
        let mut rest = text[loader.cursor..].trim_start_matches(SPACE);
        while let Some(next) = rest.strip_prefix("---") {
            rest = next.trim_start_matches(SPACE);
        }
        if rest.is_empty() {
            return Ok(());
        }
        let start = text.len() - rest.len();
        loader.cursor = start;
        if let Err(error) = (&mut loader).deserialize(&mut serde_json::Deserializer::from_str(rest)) {
            return Err(loader.halt.unwrap_or_else(|| {
                let line: usize =
                    rest.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
                explain(&error, text.floor_char_boundary(start + line + error.column().saturating_sub(1)))
            }));
        }
        loader.builder.end_document();
    }
}

fn explain(error: &serde_json::Error, at: usize) -> Halt {
    Halt { at: at as Offset, message: format!("not valid JSON: {}", cause(error)) }
}

/// An error's message without its position.
pub fn cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause).to_owned()
}

/// `serde_json` tells no positions, so this follows it through the text, one token at a time.
struct Loader<'a> {
    text: &'a str,
    builder: &'a mut Builder,
    /// Where the last token ended.
    cursor: usize,
    halt: Option<Halt>,
}

impl Loader<'_> {
    fn next_token(&self) -> usize {
        let rest = &self.text.as_bytes()[self.cursor..];
        self.cursor + rest.iter().take_while(|byte| matches!(byte, b',' | b':' | ..=b' ')).count()
    }

    fn scalar(&mut self, at: usize, raw: &str) -> Result<(), Halt> {
        self.cursor = at + raw.len();
        let mut add = |text: &str, style| self.builder.scalar(at as Offset, text, style).map(drop);
        match raw {
            "null" => add("", Style::Plain),
            _ if !raw.starts_with('"') => add(raw, Style::Plain),
            _ => {
                add(&serde_json::from_str::<String>(raw).map_err(|error| explain(&error, at))?, Style::Quoted)
            }
        }
    }

    fn close(&mut self) {
        self.cursor = self.next_token() + 1;
        self.builder.close();
    }

    fn pass_on<E: de::Error>(&mut self, outcome: Result<(), Halt>) -> Result<(), E> {
        outcome.map_err(|halt| E::custom(&self.halt.insert(halt).message))
    }
}

impl<'de> DeserializeSeed<'de> for &mut Loader<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        let at = self.next_token();
        let form = match self.text.as_bytes().get(at) {
            Some(b'{') => Form::Map,
            Some(b'[') => Form::List,
            _ => {
                // Raw, so that a number keeps its spelling.
                let added = self.scalar(at, <&RawValue>::deserialize(deserializer)?.get());
                return self.pass_on(added);
            }
        };
        self.cursor = at + 1;
        let opened = self.builder.open(at as Offset, form);
        self.pass_on(opened)?;
        deserializer.deserialize_any(&mut *self)?;
        self.close();
        Ok(())
    }
}

impl<'de> Visitor<'de> for &mut Loader<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a map or a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(&mut *self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while entries.next_key_seed(&mut *self)?.is_some() {
            entries.next_value_seed(&mut *self)?;
        }
        Ok(())
    }
}
