use crate::script::MAX_NESTING;
use crate::template::as_written;

/// Why a template was not rendered. No message shows a value, which may be a secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum RenderError {
    #[error("`{}` on line {line} {problem}", as_written(name))]
    NoSafeForm { name: String, line: usize, problem: &'static str },
    #[error(
        "with its parameters the text is longer than {max_bytes} bytes; \
         put large values in a file and pass its path"
    )]
    TooLong { max_bytes: usize },
    #[error(
        "the script nests quotes, brackets or substitutions more than {MAX_NESTING} deep; \
         move the inner part into a variable"
    )]
    TooDeep,
    #[error("the script has too many `((` that are not arithmetic; write nested subshells as `( (`")]
    TooAmbiguous,
    #[error("the script, or a `!{{name}}` value in it, holds a NUL character; remove it")]
    NulInScript,
    #[error("line {line}, column {column}: {message}")]
    Expression { line: usize, column: usize, message: String },
    #[error("a condition must give true or false, but this gives {found}")]
    NotBoolean { found: &'static str },
}

/// What is wrong with a macro or an expression.
pub(crate) struct Fault {
    /// In bytes from the start of the template.
    pub at: usize,
    pub message: String,
}

impl Fault {
    pub fn new(at: usize, message: impl Into<String>) -> Self {
        Self { at, message: message.into() }
    }

    pub fn in_template(self, template: &str) -> RenderError {
        let before = &template[..self.at];
        let line = 1 + before.matches('\n').count();
        let column = 1 + before.chars().rev().take_while(|character| *character != '\n').count();
        RenderError::Expression { line, column, message: self.message }
    }
}

/// The known name that `word` is most likely a slip for.
pub(crate) fn nearest<'k>(word: &str, known: impl Iterator<Item = &'k str>) -> Option<&'k str> {
    let (word, most) = (word.to_lowercase(), word.len().div_ceil(3));
    known
        .filter(|name| name.len().abs_diff(word.len()) <= most)
        .map(|name| (strsim::osa_distance(&word, &name.to_lowercase()), name))
        .filter(|(distance, _)| *distance <= most)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}

/// Ends a message about an unknown name.
pub(crate) fn suggestion<'k>(word: &str, known: impl Iterator<Item = &'k str>) -> String {
    nearest(word, known).map(|name| format!("; did you mean `{name}`?")).unwrap_or_default()
}
