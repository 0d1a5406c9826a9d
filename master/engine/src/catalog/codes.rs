//! Keeping the codes of a workspace's workflows apart.

use std::collections::BTreeMap;

use iruka_model::command::{Definition, Refusal};
use iruka_model::{Name, WorkflowId};

use super::Catalog;
use super::links::Planned;

/// Which workflow asks for each code, by workspace.
pub type Claims<'a> = BTreeMap<(&'a str, i64), &'a Name>;

impl Catalog {
    pub(super) fn claim_codes<'a>(
        &self,
        definitions: &'a [Definition],
        planned: &Planned,
    ) -> Result<Claims<'a>, Refusal> {
        let mut claims = Claims::new();
        for Definition { workspace, workflow, .. } in definitions {
            let Some(code) = workflow.code else { continue };
            // One that is being saved or deleted too gives its code up, unless it asks for it.
            let holder = self
                .holder_of(workspace, code)
                .map(|id| &self.head(id).name)
                .filter(|&holder| !planned.contains_key(&(workspace.clone(), holder.clone())));
            if let Some(other) = claims.insert((workspace, code), &workflow.name).or(holder) {
                return Err(Refusal::Conflict(format!(
                    "workflow `{}` has the code {code}, as `{other}` does; a copy needs no `code`",
                    workflow.name
                )));
            }
        }
        Ok(claims)
    }

    /// The one that it asks for, else the one that it has, else the first free one from its id on.
    pub(super) fn code_for(&self, id: WorkflowId, definition: &Definition, claims: &Claims) -> i64 {
        let workspace = &*definition.workspace;
        let is_free = |&code: &i64| {
            !claims.contains_key(&(workspace, code))
                && self.holder_of(workspace, code).is_none_or(|holder| holder == id)
        };
        let present = self.workflows.get(&id).map(|entry| entry.head.code);
        let free = || present.into_iter().chain(id.0..).find(is_free);
        definition.workflow.code.or_else(free).expect("there are more codes than workflows")
    }

    pub(super) fn free_code(&mut self, id: WorkflowId) {
        let held = self.workflows.get(&id).map(|entry| (entry.head.workspace, entry.head.code));
        if let Some(key) = held.filter(|key| self.workflow_codes.get(key) == Some(&id)) {
            self.workflow_codes.remove(&key);
        }
    }

    fn holder_of(&self, workspace: &str, code: i64) -> Option<WorkflowId> {
        self.workflow_codes.get(&(*self.workspace_ids.get(workspace)?, code)).copied()
    }
}
