//! What an API server asks of the leader, and what comes back.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use sha2::{Digest, Sha256};

use crate::cluster::Worker;
use crate::run::RunView;
use crate::spec::Workflow;
use crate::workspace::{Saved, Workspace};
use crate::{Name, RunId, Time, ValidWorkflow, Values};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// Changes something, once, however often it is sent.
    Command(CommandId, Command),
    /// Answered when the run has ended.
    Wait(RunId),
    /// Answered with the whole run, then with what changed after each commit, until it has ended.
    Watch(RunId),
    Workers,
    /// Answered with the workers of this name, once none of them is running anything.
    Idle(Name),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CommandId {
    pub key: Name,
    /// Set where the key came from a user, who might reuse it for another request by mistake.
    pub digest: Option<String>,
    /// Whether the key may have been seen before. If not, the leader saves itself a read.
    pub maybe_seen: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    CreateWorkspace(Name),
    Apply(Apply),
    DeleteWorkflow {
        workspace: Name,
        workflow: Name,
    },
    Start(Start),
    Control(RunId, Control),
    /// Keeps new work from the workers of this name, or lets them have it again.
    Drain {
        worker: Name,
        drained: bool,
        /// Whether the registry has a worker of this name, which the leader may have yet to hear from.
        is_registered: bool,
    },
}

/// Saves all of these workflows, or none.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Apply {
    pub definitions: Vec<Definition>,
    /// Deletes every other workflow of this workspace.
    pub prune: Option<Name>,
    pub dry_run: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Definition {
    pub workspace: Name,
    #[serde(serialize_with = "write_spec", deserialize_with = "read_spec")]
    pub workflow: Arc<ValidWorkflow>,
    pub digest: String,
    /// Refuses the save unless this is still the current version.
    pub if_version: Option<u32>,
}

impl Definition {
    pub fn new(workspace: Name, workflow: ValidWorkflow) -> Self {
        // Where a workflow is kept is not part of what it says.
        let workflow = workflow.without_workspace();
        Self { workspace, digest: digest(&*workflow), workflow: Arc::new(workflow), if_version: None }
    }
}

pub fn digest(content: &impl Serialize) -> String {
    hex::encode(Sha256::digest(serde_json::to_vec(content).expect("plain data is always JSON")))
}

fn write_spec<S: Serializer>(workflow: &Arc<ValidWorkflow>, serializer: S) -> Result<S::Ok, S::Error> {
    Workflow::serialize(workflow, serializer)
}

fn read_spec<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<ValidWorkflow>, D::Error> {
    let checked = ValidWorkflow::new(Workflow::deserialize(deserializer)?);
    checked.map(Arc::new).map_err(|mistakes| de::Error::custom(&mistakes[0]))
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Start {
    pub workspace: Name,
    pub workflow: Name,
    pub params: Values,
    /// The planned time as the user wrote it; without an offset it is in the workflow's zone.
    pub at: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Control {
    Pause,
    Resume,
    Stop,
    /// Runs again what failed or was stopped, and keeps what succeeded.
    Retry,
}

pub type Reply = Result<Answer, Refusal>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Workspace(Workspace),
    Saved(Vec<Saved>),
    Run(Box<RunView>),
    /// The leader does not hold this run; the store has all there is to know.
    StoredRun(RunId),
    Workers(Vec<Worker>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Refusal {
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Invalid(String),
    /// The request is sound, but not in the present state.
    #[error("{0}")]
    Conflict(String),
    /// Someone else has saved a version since the caller read it.
    #[error("{0}")]
    Outdated(String),
    /// The fault is the server's.
    #[error("{0}")]
    Failed(String),
}

impl Refusal {
    pub fn no_workspace(name: &str) -> Self {
        Self::NotFound(format!("there is no workspace `{name}`"))
    }

    pub fn no_workflow(workspace: &str, name: &str, nearest: Option<&str>) -> Self {
        Self::NotFound(format!("workspace `{workspace}` has no workflow `{name}`{}", suggestion(nearest)))
    }

    pub fn no_run(id: RunId) -> Self {
        Self::NotFound(format!("there is no run {id}"))
    }
}

/// The end of a sentence about a name that does not exist.
pub fn suggestion(nearest: Option<&str>) -> String {
    nearest.map(|nearest| format!("; did you mean `{nearest}`?")).unwrap_or_default()
}

/// Proof that a command was carried out, committed with its changes.
#[derive(Clone, Debug, PartialEq)]
pub struct Receipt {
    pub key: Name,
    pub digest: Option<String>,
    pub answer: Answer,
    pub expires_at: Time,
}
