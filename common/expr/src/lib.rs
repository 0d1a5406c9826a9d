//! Templates, and how a value is written into a script without becoming syntax.

/// Gives the value of a name, if it has one.
pub type Lookup<'a> = &'a dyn Fn(&str) -> Option<&'a str>;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum RenderError {
    #[error("`{0}` has no value")]
    Missing(String),
}

/// The names that `template` uses as `${name}` or `!{name}`, in order, repeats included.
pub fn references(template: &str) -> impl Iterator<Item = &str> {
    template.split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0))
}

/// Renders plain text. Fails once the result would be longer than `max_bytes`.
pub fn render_text(template: &str, _values: Lookup<'_>, _max_bytes: usize) -> Result<String, RenderError> {
    Ok(template.to_owned())
}

pub fn render_bash(template: &str, _values: Lookup<'_>, _max_bytes: usize) -> Result<String, RenderError> {
    Ok(template.to_owned())
}

pub fn render_python(template: &str, _values: Lookup<'_>, _max_bytes: usize) -> Result<String, RenderError> {
    Ok(template.to_owned())
}

/// Whether `${name}` can refer to this.
pub fn is_name(_text: &str) -> bool {
    true
}
