//! What an import did, and all that did not carry over.

use std::fmt;

use iruka_model::Name;
use iruka_model::workspace::Change;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Key, Map};
use crate::{Finding, Gravity};

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[schema(as = ImportReport)]
pub struct Report {
    pub dry_run: bool,
    pub projects: Vec<Placed>,
    /// By workspace and name.
    pub workflows: Vec<Imported>,
    pub refused: Vec<Refused>,
    /// The gravest first.
    pub findings: Vec<Group>,
    /// The numbers that nobody has named, with the names that stand in for them, in the form of `map`.
    #[schema(value_type = std::collections::BTreeMap<String, std::collections::BTreeMap<String, String>>)]
    pub unnamed: Map,
}

/// Where a project has gone.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = ImportProject)]
pub struct Placed {
    pub code: i64,
    /// Empty if the files do not say.
    pub name: String,
    pub workspace: Name,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Imported {
    pub workspace: Name,
    pub name: Name,
    pub code: Option<i64>,
    pub version: u32,
    pub change: Change,
    /// Null for one that was there already, and whose references or shares were mended.
    pub file: Option<String>,
    pub tasks: u32,
    pub edges: u32,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = ImportRefusal)]
pub struct Refused {
    pub file: String,
    /// Null if the whole file is refused.
    pub workflow: Option<Name>,
    pub reason: String,
}

/// One finding, with every place where it was made.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = ImportFinding)]
pub struct Group {
    pub gravity: Gravity,
    pub message: String,
    /// The commands, one a line, or the edit that mends it.
    pub mend: Option<String>,
    pub missing: Option<Missing>,
    pub places: Vec<Place>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = ImportMissing)]
pub struct Missing {
    pub kind: Needed,
    pub workspace: Name,
    pub name: Name,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display, ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = ImportNeed)]
pub enum Needed {
    Connection,
    Secret,
    Environment,
    Resource,
    Channel,
    Pool,
    Calendar,
    Workflow,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[schema(as = ImportPlace)]
pub struct Place {
    pub workspace: Name,
    pub workflow: Option<Name>,
    pub task: Option<Name>,
}

impl Place {
    pub(super) fn workspace(workspace: &Name) -> Self {
        Self { workspace: workspace.clone(), workflow: None, task: None }
    }

    pub(super) fn workflow((workspace, workflow): &Key) -> Self {
        Self { workflow: Some(workflow.clone()), ..Self::workspace(workspace) }
    }
}

impl Group {
    pub(super) fn new(place: Place, Finding { gravity, task, message, mend }: Finding) -> Self {
        Self {
            gravity,
            message,
            mend,
            missing: None,
            places: vec![Place { task: task.or(place.task), ..place }],
        }
    }

    fn identity(&self) -> (Gravity, &str, Option<&str>) {
        (self.gravity, &self.message, self.mend.as_deref())
    }
}

impl Report {
    pub fn add(&mut self, place: Place, finding: Finding) {
        self.join(Group::new(place, finding));
    }

    /// Strikes off something that is no longer missing.
    pub fn supplied(&mut self, kind: Needed, workspace: &str, name: &str) {
        let is_it = |missing: &Missing| {
            (missing.kind, &*missing.workspace, &*missing.name) == (kind, workspace, name)
        };
        self.findings.retain(|group| !group.missing.as_ref().is_some_and(is_it));
    }

    pub(super) fn add_all(&mut self, mut groups: Vec<Group>) {
        // In this order each goes to the end.
        groups.sort_by(|one, other| (one.identity(), &one.places).cmp(&(other.identity(), &other.places)));
        groups.into_iter().for_each(|group| self.join(group));
    }

    fn join(&mut self, group: Group) {
        match self.findings.binary_search_by(|other| other.identity().cmp(&group.identity())) {
            Ok(found) if self.findings[found].places.ends_with(&group.places) => {}
            Ok(found) => self.findings[found].places.extend(group.places),
            Err(place) => self.findings.insert(place, group),
        }
    }
}

impl fmt::Display for Refused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.workflow {
            Some(workflow) => write!(f, "{}: workflow `{workflow}`: {}", self.file, self.reason),
            None => write!(f, "{}: {}", self.file, self.reason),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.workspace)?;
        self.workflow.iter().try_for_each(|workflow| write!(f, "/{workflow}"))?;
        self.task.iter().try_for_each(|task| write!(f, " (task {task})"))
    }
}
