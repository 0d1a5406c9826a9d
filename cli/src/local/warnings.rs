//! Where a local run differs from one on a server.

use std::collections::BTreeSet;

use iruka_model::file::Document;
use iruka_model::spec::{TaskKind, locate};

use super::{Project, callees};
use crate::client::StartRequest;
use crate::output::{self, text};

impl Project<'_> {
    pub(super) fn warn(&self, start: &StartRequest) {
        if self.root.workflow.on_event.is_some() && start.event.is_none() {
            output::note("No trigger listens here, so this run has no event; --event TEXT gives it one.");
        }
        for document in self.running() {
            let workflow = &document.workflow;
            if let Some(calendar) = workflow.schedule.as_ref().and_then(|schedule| schedule.calendar.as_ref())
            {
                output::warning(format!(
                    "calendar `{calendar}` is only on a server; here working days are Monday to Friday"
                ));
            }
            if let Some(user) = &workflow.run_as {
                let note =
                    format!("`run_as: {user}` of `{}` is ignored here: its tasks run as you.", workflow.name);
                output::note(text::line(note));
            }
            if !workflow.alerts.is_empty() {
                output::note(text::line(format!(
                    "The alerts of `{}` are not sent from here.",
                    workflow.name
                )));
            }
            self.warn_of_unshared_calls(document);
            self.warn_of_waits(document);
        }
    }

    fn warn_of_unshared_calls(&self, caller: &Document) {
        let home = &caller.workspace;
        for key @ (workspace, name) in callees(caller).filter(|key| key.0 != &**home).collect::<BTreeSet<_>>()
        {
            if self.workflows.get(&key).is_some_and(|callee| !callee.workflow.share.contains(home)) {
                output::warning(format!(
                    "on a server `{}` could call `{workspace}/{name}` only if that had `share: [{home}]`",
                    caller.workflow.name
                ));
            }
        }
    }

    fn warn_of_waits(&self, Document { workspace, workflow, .. }: &Document) {
        for (name, task) in workflow.tasks.iter().filter(|(_, task)| task.is_enabled()) {
            let subject = || format!("task `{name}` of `{}`", workflow.name);
            match &task.kind {
                Some(TaskKind::Approval(_)) => output::warning(format!(
                    "{} needs an approval, which nobody can give without a server",
                    subject()
                )),
                Some(TaskKind::Depends(_)) if self.supplies.skip_depends => {
                    output::note(text::line(format!("Passing over {}: it counts as met.", subject())))
                }
                Some(TaskKind::Depends(depends)) => {
                    let upstreams = depends.leaves().into_iter().filter_map(|leaf| leaf.workflow.as_deref());
                    let mut absent =
                        upstreams.filter(|name| !self.running.contains(&locate(name, workspace))).peekable();
                    if absent.peek().is_some() {
                        output::warning(format!(
                            "{} depends on {}, which will not run here; --skip-depends passes over it",
                            subject(),
                            text::some_of(absent)
                        ));
                    }
                }
                _ => {}
            }
        }
    }
}
