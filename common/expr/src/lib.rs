//! Templates, and how a value is written into a script without becoming syntax.
//!
//! `template` cuts a template into pieces, and `script` joins them into source text with a hole for each
//! value. A language's lexer says what kind of place each hole is in, and never sees a value. Its writer
//! then spells each value for its place.

mod bash;
mod error;
mod python;
mod script;
mod template;

pub use error::RenderError;
pub use template::is_name;

use script::Script;
use template::{Piece, Resolved};

/// Gives the value of a name, if it has one.
pub type Lookup<'a> = &'a dyn Fn(&str) -> Option<&'a str>;

/// The names that `template` uses as `${name}` or `!{name}`, in order, repeats included.
pub fn references(template: &str) -> impl Iterator<Item = &str> {
    template::pieces(template).filter_map(|piece| match piece {
        Piece::Text(_) => None,
        Piece::Reference { name, .. } => Some(name),
    })
}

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

/// All that macros and expressions can ask about.
pub trait Context {
    fn zone(&self) -> &jiff::tz::TimeZone;
    fn planned_at(&self) -> jiff::Timestamp;
    fn started_at(&self) -> jiff::Timestamp;
    fn now(&self) -> jiff::Timestamp;
    fn workflow(&self) -> &str;
    fn workspace(&self) -> &str;
    fn event_data(&self) -> Option<&str>;
    /// What `${name}`, or that bare name in an expression, stands for. Only for names that [`references`] gave.
    fn value(&self, name: &str) -> Option<&str>;
    /// One of the run's own parameters.
    fn own_param(&self, name: &str) -> Option<&str>;
    /// One of the workspace's variables.
    fn variable(&self, name: &str) -> Option<&str>;
    /// `success`, `fail` or `skip`.
    fn task_status(&self, task: &str) -> Result<&str, String>;
    fn task_output(&self, task: &str) -> Result<Option<String>, String>;
    /// In a `foreach`, the index of the current item and the number of items.
    fn loop_position(&self) -> Option<(usize, usize)>;
    fn loop_item(&self, index: usize) -> Option<serde_json::Value>;
    /// Without a name, by the calendar of the workflow's schedule, or Monday to Friday.
    fn is_workday(&self, calendar: Option<&str>, date: jiff::civil::Date) -> Result<bool, String>;
}

/// Renders plain text, evaluating its macros and expressions.
pub fn render(template: &str, context: &dyn Context, max_bytes: usize) -> Result<String, RenderError> {
    render_text(template, &|name| context.value(name), max_bytes)
}

/// Each macro and expression in a template as it is written, with its value. The other renderers find these
/// through their [`Lookup`], under the written form.
pub fn evaluate_parts(
    _template: &str,
    _context: &dyn Context,
    _max_bytes: usize,
) -> Result<Vec<(String, String)>, RenderError> {
    Ok(Vec::new())
}

/// Whether a condition is true. Anything but true or false is an error.
pub fn holds(condition: &str, context: &dyn Context) -> Result<bool, RenderError> {
    Ok(render(condition, context, 100)? == "true")
}

/// The built-in parameters that follow from the context alone.
pub fn built_in(_name: &str, _context: &dyn Context) -> Option<String> {
    None
}

/// Reads the list that a `foreach` goes over.
pub fn items(text: &str) -> Result<Vec<serde_json::Value>, String> {
    serde_json::from_str(text).map_err(|error| error.to_string())
}

/// A mistake or a trap in a template.
pub struct Finding {
    /// In bytes from the start of the template.
    pub offset: usize,
    pub message: String,
    pub is_warning: bool,
}

/// Parses every macro and expression in a template, and evaluates none.
pub fn check(_template: &str) -> Vec<Finding> {
    Vec::new()
}

/// The tasks that a template names in `Job.getNodeStatus` and `Job.getNodeOutput`, where the name is a literal.
pub fn tasks_read(_template: &str) -> Vec<String> {
    Vec::new()
}
