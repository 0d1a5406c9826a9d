use crate::script::MAX_NESTING;

/// Why a template was not rendered. No message shows a value, which may be a secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum RenderError {
    #[error("`${{{name}}}` on line {line} {problem}")]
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
}
