use iruka_model::Name;
use serde::{Deserialize, Serialize};

/// Something that did not carry over as it was.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Finding {
    pub gravity: Gravity,
    /// `None` if it is about the whole workflow.
    pub task: Option<Name>,
    pub message: String,
    /// The command or the edit that mends it.
    pub mend: Option<String>,
}

/// The gravest first.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    utoipa::ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Gravity {
    /// The workflow refuses to start.
    Blocking,
    /// It names something that is not there.
    Missing,
    /// A setting has no effect.
    Unsupported,
    /// It was rewritten or guessed, and deserves a look.
    Changed,
}

impl Finding {
    pub fn new(gravity: Gravity, message: impl Into<String>) -> Self {
        Self { gravity, task: None, message: message.into(), mend: None }
    }

    pub fn mended_by(self, mend: impl Into<String>) -> Self {
        Self { mend: Some(mend.into()), ..self }
    }

    pub fn in_task(self, task: &Name) -> Self {
        Self { task: Some(task.clone()), ..self }
    }
}
