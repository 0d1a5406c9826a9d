//! What a pull has to say, gathered from calls that run side by side.

use std::cell::RefCell;
use std::fmt::Display;

use iruka_dolphin::import::{Place, Report};
use iruka_dolphin::{Finding, Gravity};
use iruka_model::Name;

use super::source::{Answer, Failure};

#[derive(Default)]
pub struct Notes(RefCell<Vec<(Option<Name>, Finding)>>);

impl Notes {
    pub fn add(&self, workspace: Option<&Name>, finding: Finding) {
        self.0.borrow_mut().push((workspace.cloned(), finding));
    }

    /// A refusal is noted, and the pull goes on. Only a server that is down ends it.
    pub fn unless_refused<T>(&self, what: impl Display, answer: Answer<T>) -> Answer<Option<T>> {
        match answer {
            Err(down @ Failure::Down { .. }) => return Err(down),
            Err(ref refusal) => {
                self.add(None, Finding::new(Gravity::Missing, format!("cannot read {what}: {refusal}")));
            }
            Ok(_) => {}
        }
        Ok(answer.ok())
    }

    pub fn hand_to(&self, report: &mut Report) {
        for (workspace, finding) in self.0.take() {
            // What is about the whole installation is about each workspace.
            let all = || Vec::from_iter(report.projects.iter().map(|project| project.workspace.clone()));
            for workspace in workspace.map_or_else(all, |workspace| vec![workspace]) {
                report.add(Place { workspace, workflow: None, task: None }, finding.clone());
            }
        }
    }
}
