//! Workspaces, and workflows apart from their tasks.

use iruka_model::changes::Changes;
use iruka_model::workspace::{Page, WorkflowHead, WorkflowSummary, Workspace};
use iruka_model::{WorkflowId, WorkspaceId};

use crate::commit::Statements;
use crate::sql::{Arg, Row, Session};
use crate::{Result, Store, page};

const INSERT_WORKSPACES: &str = "
    INSERT INTO workspace (id, name, created_at)
    SELECT CAST(value->>0 AS BIGINT), value->>1, CAST(value->>2 AS BIGINT) FROM jsonb_each($rows)";

const UPSERT_WORKFLOWS: &str = "
    INSERT INTO workflow (id, workspace_id, name, version, digest, deleted)
    SELECT CAST(value->>0 AS BIGINT), CAST(value->>1 AS BIGINT), value->>2, CAST(value->>3 AS BIGINT), value->>4,
           CAST(value->>5 AS BOOLEAN)
    FROM jsonb_each($rows) WHERE true
    ON CONFLICT (id) DO UPDATE SET version = excluded.version, digest = excluded.digest, deleted = excluded.deleted";

pub(crate) fn write(changes: &Changes, statements: &mut Statements) {
    statements
        .add(INSERT_WORKSPACES, changes.workspaces.iter().map(|w| (w.code, &w.name, w.created_at.micros())));
    let heads = changes.workflows.iter();
    statements
        .add(UPSERT_WORKFLOWS, heads.map(|w| (w.id, w.workspace, &w.name, w.version, &w.digest, w.deleted)));
}

fn workspace(row: &Row) -> Result<Workspace> {
    Ok(Workspace {
        code: WorkspaceId(row.get("id")?),
        name: row.name("name")?,
        created_at: row.time("created_at")?,
    })
}

fn head(row: &Row) -> Result<WorkflowHead> {
    Ok(WorkflowHead {
        id: WorkflowId(row.get("id")?),
        workspace: WorkspaceId(row.get("workspace_id")?),
        name: row.name("name")?,
        version: row.number("version")?,
        digest: row.get("digest")?,
        deleted: row.get("deleted")?,
    })
}

pub(crate) async fn all_workspaces(session: &mut Session) -> Result<Vec<Workspace>> {
    session.all("SELECT * FROM workspace", &[], workspace).await
}

pub(crate) async fn all_heads(session: &mut Session) -> Result<Vec<WorkflowHead>> {
    session.all("SELECT * FROM workflow", &[], head).await
}

impl Store {
    pub async fn workspace(&self, name: &str) -> Result<Option<Workspace>> {
        self.main
            .session()
            .await?
            .one("SELECT * FROM workspace WHERE name = $1", &[Arg::Text(name)], workspace)
            .await
    }

    /// By name, from after `cursor`.
    pub async fn workspaces(&self, cursor: &str, limit: u32) -> Result<Page<Workspace>> {
        let sql = "SELECT * FROM workspace WHERE name > $1 ORDER BY name LIMIT $2 + 1";
        let args = [Arg::Text(cursor), Arg::Int(limit.into())];
        let items = self.main.session().await?.all(sql, &args, workspace).await?;
        Ok(page(items, limit, |workspace| workspace.name.to_string()))
    }

    /// Also finds one that has been deleted.
    pub async fn workflow(&self, workspace: WorkspaceId, name: &str) -> Result<Option<WorkflowHead>> {
        let sql = "SELECT * FROM workflow WHERE workspace_id = $1 AND name = $2";
        self.main.session().await?.one(sql, &[Arg::Int(workspace.0), Arg::Text(name)], head).await
    }

    /// By name, from after `cursor`.
    pub async fn workflows(
        &self,
        workspace: &Workspace,
        cursor: &str,
        limit: u32,
    ) -> Result<Page<WorkflowSummary>> {
        let sql = "
            SELECT w.name, w.version, v.description, v.task_count, v.created_at
            FROM workflow w JOIN workflow_version v ON v.workflow_id = w.id AND v.version = w.version
            WHERE w.workspace_id = $1 AND w.name > $2 AND NOT w.deleted
            ORDER BY w.name LIMIT $3 + 1";
        let summary = |row: &Row| {
            Ok(WorkflowSummary {
                workspace: workspace.name.clone(),
                name: row.name("name")?,
                version: row.number("version")?,
                description: row.get("description")?,
                tasks: row.number("task_count")?,
                updated_at: row.time("created_at")?,
            })
        };
        let args = [Arg::Int(workspace.code.0), Arg::Text(cursor), Arg::Int(limit.into())];
        let items = self.main.session().await?.all(sql, &args, summary).await?;
        Ok(page(items, limit, |summary| summary.name.to_string()))
    }
}
