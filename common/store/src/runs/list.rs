use std::collections::BTreeSet;

use iruka_model::run::{RunState, RunView, TriggerKind};
use iruka_model::workspace::{Page, Workspace};
use iruka_model::{RunId, Time, WorkflowId};

use super::read;
use crate::sql::{Arg, Row};
use crate::{Result, Store, page};

#[derive(Clone, Copy, Debug, Default)]
pub struct RunFilter<'a> {
    /// One of the workspace's workflows.
    pub workflow: Option<WorkflowId>,
    /// Any of these. If there are none, any state.
    pub states: &'a [RunState],
    pub trigger: Option<TriggerKind>,
    /// Planned at this time or later.
    pub from: Option<Time>,
    /// Planned before this time.
    pub to: Option<Time>,
    /// Only runs older than this one.
    pub before: Option<RunId>,
}

impl Store {
    /// Newest first, without their tasks.
    pub async fn runs(
        &self,
        workspace: &Workspace,
        filter: RunFilter<'_>,
        limit: u32,
    ) -> Result<Page<RunView>> {
        let mut args = vec![Arg::Int(filter.before.map_or(i64::MAX, |id| id.0)), Arg::Int(limit.into())];
        let mut conditions = String::new();
        let mut require = |comparison: &str, arg| {
            args.push(arg);
            conditions += &format!(" AND r.{comparison} ${}", args.len());
        };
        // Each combination names the columns of the one index that serves it best.
        let rare_state = !filter.states.is_empty() && !filter.states.contains(&RunState::Succeeded);
        if filter.workflow.is_none() || rare_state {
            require("workspace_id =", Arg::Int(workspace.id.0));
        }
        if let Some(workflow) = filter.workflow {
            require("workflow_id =", Arg::Int(workflow.0));
        }
        if let Some(from) = filter.from {
            require("planned_at >=", Arg::Int(from.micros()));
        }
        if let Some(to) = filter.to {
            require("planned_at <", Arg::Int(to.micros()));
        }
        if !filter.states.is_empty() {
            let states: BTreeSet<_> = filter.states.iter().map(|state| format!("'{state}'")).collect();
            conditions += &format!(" AND r.state IN ({})", Vec::from_iter(states).join(", "));
        }
        match filter.trigger {
            None => {}
            Some(TriggerKind::Manual) => conditions += " AND r.started_by IS NULL",
            // It is the kind as a JSON string, or an object with the kind as its one key.
            Some(kind) => conditions += &format!(r#" AND ltrim(r.started_by, '{{"') LIKE '{kind}"%'"#),
        }
        if rare_state {
            conditions += " AND r.state <> 'succeeded'";
        }
        let sql = format!(
            "SELECT r.*, (SELECT name FROM workflow WHERE id = r.workflow_id) AS workflow FROM run r
             WHERE r.id < $1 {conditions} ORDER BY r.id DESC LIMIT $2 + 1"
        );
        let view = |row: &Row| {
            Ok(RunView::new(&read::run(row)?, workspace.name.clone(), row.name("workflow")?, Vec::new()))
        };
        let items = self.main.session().await?.all(&sql, &args, view).await?;
        Ok(page(items, limit, |run| run.id.to_string()))
    }
}
