//! Templates, and how a value is written into a script without becoming syntax.
//!
//! `template` cuts a template into pieces, and `script` joins them into source text with a hole for each
//! value. A language's lexer says what kind of place each hole is in, and never sees a value. Its writer
//! then spells each value for its place.
//!
//! `macros` and `el` are the two languages that compute a value, `$[...]` and `#{...}`, and `computed` runs them
//! over a template against a [`Context`].

mod bash;
mod computed;
mod context;
mod el;
mod error;
mod items;
mod macros;
mod python;
mod sample;
mod script;
mod template;
mod time;

pub use computed::{Finding, check, evaluate_parts, holds, references, render, tasks_read};
pub use context::{Context, built_in};
pub use error::{RenderError, nearest};
pub use items::items;
pub use sample::Sample;
pub use template::is_name;

use script::Script;
use template::Resolved;

/// Gives the value of a name, or of a macro or an expression as it is written, if it has one.
pub type Lookup<'a> = &'a dyn Fn(&str) -> Option<&'a str>;

/// Renders plain text. Fails once the result would be longer than `max_bytes`.
pub fn render_text(template: &str, values: Lookup<'_>, max_bytes: usize) -> Result<String, RenderError> {
    let mut text = String::with_capacity(template.len().min(max_bytes));
    for piece in template::resolve(template, values, max_bytes) {
        text.push_str(piece?.text());
    }
    Ok(text)
}

/// Renders a bash script, in which each value is one word of its exact text. Line numbers are kept.
pub fn render_bash(template: &str, values: Lookup<'_>, max_bytes: usize) -> Result<String, RenderError> {
    render_script(template, values, max_bytes, bash::write)
}

/// Renders a Python script, in which each value is a literal or part of one. Line numbers are kept.
pub fn render_python(template: &str, values: Lookup<'_>, max_bytes: usize) -> Result<String, RenderError> {
    render_script(template, values, max_bytes, python::write)
}

fn render_script(
    template: &str,
    values: Lookup<'_>,
    max_bytes: usize,
    write: fn(&Script<'_>) -> Result<String, RenderError>,
) -> Result<String, RenderError> {
    let mut script = Script::with_capacity(template.len().min(max_bytes));
    for piece in template::resolve(template, values, max_bytes) {
        match piece? {
            Resolved::Source(source) => script.text.push_str(source),
            Resolved::Value { name, value } => script.push_hole(name, value),
        }
    }
    if script.holes.is_empty() {
        return Ok(script.text);
    }
    script.check_holes()?;
    let rendered = write(&script)?;
    if rendered.len() > max_bytes {
        return Err(RenderError::TooLong { max_bytes });
    }
    Ok(rendered)
}
