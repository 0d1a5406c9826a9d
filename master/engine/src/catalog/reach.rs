//! What one workspace may reach in another. What is not shared reads the same as what does not exist.

use std::collections::BTreeSet;

use iruka_model::command::Refusal;
use iruka_model::event::{Reach, TopicRecord};
use iruka_model::reference::{Reference, ReferenceKind};
use iruka_model::spec::locate;
use iruka_model::workspace::WorkflowHead;

use super::Catalog;

/// How far a workflow with these references lets another workspace reach it.
pub(super) fn reach_of(references: &BTreeSet<Reference>, other: &str) -> Option<Reach> {
    let has = |kind| references.contains(&Reference { kind, name: other.into() });
    has(ReferenceKind::SharedWith)
        .then_some(Reach::Use)
        .or_else(|| has(ReferenceKind::ShownTo).then_some(Reach::Read))
}

pub(super) fn check_reach(
    (what, reference): (&str, &str),
    home: &str,
    given: Option<Reach>,
    needed: Reach,
) -> Result<(), Refusal> {
    match given {
        None => Err(Refusal::NotFound(format!(
            "{what} `{reference}` does not exist, or is not shared with workspace `{home}`"
        ))),
        Some(given) if given < needed => Err(Refusal::Forbidden(format!(
            "{what} `{reference}` is shared with workspace `{home}` only to be read"
        ))),
        Some(_) => Ok(()),
    }
}

impl Catalog {
    /// `reference` is as a workflow of `home` writes it.
    pub fn reach_workflow(
        &self,
        home: &str,
        reference: &str,
        needed: Reach,
    ) -> Result<&WorkflowHead, Refusal> {
        let (workspace, name) = locate(reference, home);
        if workspace != home {
            let entry = self.find(workspace, name).filter(|entry| !entry.head.deleted);
            check_reach(
                ("workflow", reference),
                home,
                entry.and_then(|entry| reach_of(&entry.references, home)),
                needed,
            )?;
        }
        self.live(workspace, name)
    }

    /// `reference` is as a workflow of `home` writes it.
    pub fn reach_topic(&self, home: &str, reference: &str, needed: Reach) -> Result<&TopicRecord, Refusal> {
        let (workspace, name) = locate(reference, home);
        let topic = self.live_topic(workspace, name);
        if workspace != home {
            check_reach(
                ("topic", reference),
                home,
                topic.as_ref().ok().and_then(|topic| topic.reach(home)),
                needed,
            )?;
        }
        topic
    }
}
