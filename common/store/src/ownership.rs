//! What it takes to tell whether a run or a workspace is a caller's to see.

use iruka_model::event::Sender;
use iruka_model::run::Trigger;
use iruka_model::workspace::Workspace;
use iruka_model::{Name, RunId, Time};

use crate::sql::{Arg, Row, Rows};
use crate::{Result, Store, catalog};

/// What never changes about a run.
#[derive(Clone, Debug, PartialEq)]
pub struct RunHome {
    pub run: RunId,
    pub workspace: Name,
    pub workflow: Name,
    pub planned_at: Time,
    /// The other workspaces that it reaches into, if it holds a rerun.
    pub others: Vec<Name>,
}

impl RunHome {
    pub fn sender(&self) -> Sender<'_> {
        Sender {
            run: self.run,
            workspace: &self.workspace,
            workflow: &self.workflow,
            planned_at: self.planned_at,
        }
    }
}

impl Store {
    /// Of those that exist.
    pub async fn homes(&self, runs: &[RunId]) -> Result<Vec<RunHome>> {
        let Some(ids) = Rows::new(runs.iter().map(|run| [run])) else { return Ok(Vec::new()) };
        let sql = "
            SELECT r.id, r.planned_at, r.started_by,
                   (SELECT name FROM workspace WHERE id = r.workspace_id) AS workspace,
                   (SELECT name FROM workflow WHERE id = r.workflow_id) AS workflow
            FROM run r WHERE r.id IN (SELECT CAST(value->>0 AS BIGINT) FROM jsonb_each($1))";
        let read = |row: &Row| {
            Ok(RunHome {
                run: RunId(row.get("id")?),
                workspace: row.name("workspace")?,
                workflow: row.name("workflow")?,
                planned_at: row.time("planned_at")?,
                others: match row.json_or_default("started_by")? {
                    Trigger::Rerun(launch) => launch.others,
                    _ => Vec::new(),
                },
            })
        };
        self.main.session().await?.all(sql, &[Arg::Rows(&ids)], read).await
    }

    /// By name.
    pub async fn workspaces_named(&self, names: &[&Name]) -> Result<Vec<Workspace>> {
        let Some(names) = Rows::new(names.iter().map(|name| [name])) else { return Ok(Vec::new()) };
        let sql =
            "SELECT * FROM workspace WHERE name IN (SELECT value->>0 FROM jsonb_each($1)) ORDER BY name";
        self.main.session().await?.all(sql, &[Arg::Rows(&names)], catalog::workspace).await
    }
}
