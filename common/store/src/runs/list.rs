use iruka_model::run::{RunState, RunView};
use iruka_model::workspace::{Page, Workspace};
use iruka_model::{RunId, WorkflowId};

use super::read;
use crate::sql::{Arg, Row};
use crate::{Result, Store, page};

#[derive(Clone, Copy, Debug, Default)]
pub struct RunFilter {
    /// One of the workspace's workflows.
    pub workflow: Option<WorkflowId>,
    pub state: Option<RunState>,
    /// Only runs older than this one.
    pub before: Option<RunId>,
}

impl Store {
    /// Newest first, without their tasks.
    pub async fn runs(&self, workspace: &Workspace, filter: RunFilter, limit: u32) -> Result<Page<RunView>> {
        let mut args = vec![Arg::Int(filter.before.map_or(i64::MAX, |id| id.0)), Arg::Int(limit.into())];
        let mut conditions = String::new();
        let mut require = |column: &str, arg| {
            args.push(arg);
            conditions += &format!(" AND r.{column} = ${}", args.len());
        };
        // Each combination names the columns of the one index that serves it best.
        let rare_state = filter.state.is_some_and(|state| state != RunState::Succeeded);
        if filter.workflow.is_none() || rare_state {
            require("workspace_id", Arg::Int(workspace.id.0));
        }
        if let Some(workflow) = filter.workflow {
            require("workflow_id", Arg::Int(workflow.0));
        }
        if let Some(state) = filter.state {
            require("state", Arg::Text(state.into()));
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
