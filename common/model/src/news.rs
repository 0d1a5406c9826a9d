//! What has changed, told without saying how, so that a listener knows what to read again.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::VariantArray;
use utoipa::ToSchema;

use crate::Name;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, VariantArray,
)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// With their tasks, and the use of pools.
    Runs,
    /// With their versions and schedules.
    Workflows,
    /// Workspaces and what they own beside workflows and topics, and users, members and tokens.
    Settings,
    /// With topics and triggers.
    Events,
    Alerts,
    Cluster,
    Audit,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct News {
    /// Null if it may concern any workspace, or none.
    #[schema(required)]
    pub workspace: Option<Name>,
    pub subjects: BTreeSet<Subject>,
}

/// The news of one commit, or of several.
pub type Bulletin = Arc<[News]>;

impl News {
    /// For a listener who may have missed anything.
    pub fn everything() -> Self {
        Self { workspace: None, subjects: Subject::VARIANTS.iter().copied().collect() }
    }

    pub fn is_everything(&self) -> bool {
        self.workspace.is_none() && self.subjects.len() == Subject::VARIANTS.len()
    }

    /// One for each workspace.
    pub fn gather<'a>(facts: impl IntoIterator<Item = (Option<&'a Name>, Subject)>) -> Vec<Self> {
        let mut by_workspace = BTreeMap::<_, BTreeSet<_>>::new();
        for (workspace, subject) in facts {
            by_workspace.entry(workspace).or_default().insert(subject);
        }
        let all = by_workspace.into_iter();
        all.map(|(workspace, subjects)| Self { workspace: workspace.cloned(), subjects }).collect()
    }

    /// `None` stands for bulletins that were missed.
    pub fn merge(bulletins: Option<Vec<Bulletin>>) -> Vec<Self> {
        let all = || bulletins.iter().flatten().flat_map(|bulletin| bulletin.iter());
        if bulletins.is_none() || all().any(Self::is_everything) {
            return vec![Self::everything()];
        }
        Self::gather(
            all().flat_map(|news| news.subjects.iter().map(|&subject| (news.workspace.as_ref(), subject))),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bulletins_merge_by_workspace_unless_some_were_missed() {
        let news = |workspace: &str, subjects: &[Subject]| News {
            workspace: Some(workspace.into()),
            subjects: subjects.iter().copied().collect(),
        };
        let first = Bulletin::from([news("a", &[Subject::Runs]), news("b", &[Subject::Runs])]);
        let second = Bulletin::from([news("a", &[Subject::Audit])]);
        assert_eq!(
            News::merge(Some(vec![first.clone(), second])),
            [news("a", &[Subject::Runs, Subject::Audit]), news("b", &[Subject::Runs])]
        );
        assert_eq!(News::merge(Some(vec![first, [News::everything()].into()])), [News::everything()]);
        assert_eq!(News::merge(None), [News::everything()]);
    }
}
