//! The rules for every text of a workflow. Serializing it visits them all, whatever keys the spec gains.

use std::collections::HashSet;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{CharEscape, Formatter, Serializer};

use super::{Mistake, Step, quoted, size};
use crate::limits;
use crate::spec::Workflow;

/// Adds no mistake at a place that already has one.
pub(super) fn check(spec: &Workflow, mistakes: &mut Vec<Mistake>) {
    let mut inspector = Inspector::default();
    let mut serializer = Serializer::with_formatter(io::sink(), &mut inspector);
    spec.serialize(&mut serializer).expect("plain data is always JSON");
    if !inspector.found.is_empty() {
        let taken: HashSet<_> = mistakes.iter().map(|mistake| &mistake.path).collect();
        inspector.found.retain(|mistake| !taken.contains(&mistake.path));
        mistakes.append(&mut inspector.found);
    }
}

#[derive(Default)]
struct Inspector {
    levels: Vec<Level>,
    /// The keys of all levels, end to end.
    keys: String,
    in_key: bool,
    bytes: usize,
    has_nul: bool,
    found: Vec<Mistake>,
}

#[derive(Clone, Copy)]
enum Level {
    /// Where the key begins in `keys`.
    Key(usize),
    Index(usize),
}

impl Inspector {
    fn take(&mut self, text: &str) {
        self.bytes += text.len();
        if self.in_key {
            self.keys.push_str(text);
        }
    }

    fn report(&mut self, fault: &str) {
        let mut keys = self.keys.as_str();
        let mut innermost = None;
        let steps = self.levels.iter().rev().map(|&level| match level {
            Level::Index(index) => Step::Index(index),
            Level::Key(start) => {
                let key;
                (keys, key) = keys.split_at(start);
                innermost.get_or_insert(key);
                Step::Key(key.into())
            }
        });
        let mut path: Vec<_> = steps.collect();
        path.reverse();
        self.found
            .push(Mistake { path, message: format!("{} {fault}", quoted(innermost.unwrap_or_default())) });
    }
}

impl Formatter for &mut Inspector {
    fn begin_object_key<W: ?Sized + Write>(&mut self, _: &mut W, _first: bool) -> io::Result<()> {
        self.levels.push(Level::Key(self.keys.len()));
        self.in_key = true;
        Ok(())
    }

    fn end_object_key<W: ?Sized + Write>(&mut self, _: &mut W) -> io::Result<()> {
        self.in_key = false;
        Ok(())
    }

    fn end_object_value<W: ?Sized + Write>(&mut self, _: &mut W) -> io::Result<()> {
        if let Some(Level::Key(start)) = self.levels.pop() {
            self.keys.truncate(start);
        }
        Ok(())
    }

    fn begin_array<W: ?Sized + Write>(&mut self, _: &mut W) -> io::Result<()> {
        self.levels.push(Level::Index(0));
        Ok(())
    }

    fn end_array_value<W: ?Sized + Write>(&mut self, _: &mut W) -> io::Result<()> {
        if let Some(Level::Index(index)) = self.levels.last_mut() {
            *index += 1;
        }
        Ok(())
    }

    fn end_array<W: ?Sized + Write>(&mut self, _: &mut W) -> io::Result<()> {
        self.levels.pop();
        Ok(())
    }

    fn write_string_fragment<W: ?Sized + Write>(&mut self, _: &mut W, fragment: &str) -> io::Result<()> {
        self.take(fragment);
        Ok(())
    }

    fn write_char_escape<W: ?Sized + Write>(&mut self, _: &mut W, escape: CharEscape) -> io::Result<()> {
        let byte = match escape {
            CharEscape::Quote => b'"',
            CharEscape::ReverseSolidus => b'\\',
            CharEscape::Solidus => b'/',
            CharEscape::Backspace => 0x08,
            CharEscape::FormFeed => 0x0c,
            CharEscape::LineFeed => b'\n',
            CharEscape::CarriageReturn => b'\r',
            CharEscape::Tab => b'\t',
            CharEscape::AsciiControl(byte) => byte,
        };
        self.has_nul |= byte == 0;
        self.take(char::from(byte).encode_utf8(&mut [0; 4]));
        Ok(())
    }

    fn end_string<W: ?Sized + Write>(&mut self, _: &mut W) -> io::Result<()> {
        if self.bytes > limits::TEXT_BYTES {
            self.report(&format!("is larger than the limit of {}", size(limits::TEXT_BYTES)));
        } else if self.has_nul {
            // PostgreSQL cannot store one.
            self.report("cannot contain a NUL character");
        }
        (self.bytes, self.has_nul) = (0, false);
        Ok(())
    }
}
