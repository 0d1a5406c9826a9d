//! Workflows and runs for clients that know them by number, and that count pages.

use iruka_model::run::{RunRecord, RunState};
use iruka_model::{Name, RunId, Time, WorkflowId, WorkspaceId};

use crate::sql::{Arg, Row};
use crate::{Result, Store, runs};

/// A stretch of a list.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub offset: i64,
    pub limit: u32,
}

/// What a [`Window`] shows, and the length of the whole list.
#[derive(Debug)]
pub struct Counted<T> {
    pub items: Vec<T>,
    pub total: i64,
}

#[derive(Debug)]
pub struct NumberedWorkflow {
    pub id: WorkflowId,
    pub code: i64,
    pub name: Name,
    pub version: u32,
    pub description: Option<String>,
    pub enabled: bool,
    /// `None` if it has no schedule.
    pub schedule_enabled: Option<bool>,
    pub created_at: Time,
    pub updated_at: Time,
}

#[derive(Debug)]
pub struct NumberedRun {
    /// `WORKFLOW-VERSION-ID`.
    pub label: String,
    pub record: RunRecord,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct RunSearch<'a> {
    pub workflow: Option<WorkflowId>,
    pub state: Option<RunState>,
    /// A part of the label.
    pub text: Option<&'a str>,
    pub started_from: Option<Time>,
    pub started_before: Option<Time>,
}

const WORKFLOW_COLUMNS: &str = "
    w.id, w.code, w.name, w.version, w.schedule_enabled, v.enabled, v.description, v.created_at AS updated_at,
    (SELECT created_at FROM workflow_version WHERE workflow_id = w.id AND version = 1) AS created_at";
const LIVE_WORKFLOWS: &str = "
    workflow w JOIN workflow_version v ON v.workflow_id = w.id AND v.version = w.version
    WHERE w.workspace_id = $1 AND NOT w.deleted";
const RUN_LABEL: &str =
    "((SELECT name FROM workflow WHERE id = r.workflow_id) || '-' || r.version || '-' || r.id)";

/// `LIKE` would read `_` and `%` as patterns, and minds case in only one of the two databases.
fn contains(column: &str, part: &str) -> String {
    format!("replace({column}, {part}, '') <> {column}")
}

fn workflow(row: &Row) -> Result<NumberedWorkflow> {
    Ok(NumberedWorkflow {
        id: WorkflowId(row.get("id")?),
        code: row.get("code")?,
        name: row.name("name")?,
        version: row.number("version")?,
        description: row.get("description")?,
        enabled: row.get::<Option<bool>>("enabled")?.unwrap_or(true),
        schedule_enabled: row.get("schedule_enabled")?,
        created_at: row.time("created_at")?,
        updated_at: row.time("updated_at")?,
    })
}

fn run(row: &Row) -> Result<NumberedRun> {
    Ok(NumberedRun { label: row.get("label")?, record: runs::record(row)? })
}

impl Store {
    pub async fn numbered_workflow(
        &self,
        workspace: WorkspaceId,
        code: i64,
    ) -> Result<Option<NumberedWorkflow>> {
        let sql = format!("SELECT {WORKFLOW_COLUMNS} FROM {LIVE_WORKFLOWS} AND w.code = $2");
        self.main.session().await?.one(&sql, &[workspace.0, code].map(Arg::Int), workflow).await
    }

    /// Those with `text` in their name or description. One of just that name is first, then the latest saved.
    pub async fn search_workflows(
        &self,
        workspace: WorkspaceId,
        text: &str,
        window: Window,
    ) -> Result<Counted<NumberedWorkflow>> {
        let [name, description] = ["w.name", "v.description"].map(|column| contains(column, "$2"));
        let rows = format!("{LIVE_WORKFLOWS} AND ($2 = '' OR {name} OR {description})");
        let order = "w.name = $2 DESC, v.created_at DESC, w.id DESC";
        let args = [Arg::Int(workspace.0), Arg::Text(text)];
        self.counted(WORKFLOW_COLUMNS, &rows, order, &args, window, workflow).await
    }

    pub async fn numbered_run(&self, workspace: WorkspaceId, id: RunId) -> Result<Option<NumberedRun>> {
        let sql =
            format!("SELECT r.*, {RUN_LABEL} AS label FROM run r WHERE r.workspace_id = $1 AND r.id = $2");
        self.main.session().await?.one(&sql, &[workspace.0, id.0].map(Arg::Int), run).await
    }

    /// Those that are no run's child, the latest made first.
    pub async fn search_runs(
        &self,
        workspace: WorkspaceId,
        search: RunSearch<'_>,
        window: Window,
    ) -> Result<Counted<NumberedRun>> {
        let mut args = vec![Arg::Int(workspace.0)];
        let mut bind = |arg| {
            args.push(arg);
            format!("${}", args.len())
        };
        // With both columns named, the planner might walk all the runs of the workspace.
        let owner = search.workflow.map_or("r.workspace_id = $1".to_owned(), |id| {
            let id = bind(Arg::Int(id.0));
            format!("r.workflow_id = (SELECT id FROM workflow WHERE id = {id} AND workspace_id = $1)")
        });
        let conditions = [
            Some(owner),
            Some(r#"coalesce(r.started_by, '') NOT LIKE '{"parent"%'"#.to_owned()),
            search.state.map(|state| format!("r.state = {}", bind(Arg::Text(state.into())))),
            search.text.map(|text| contains(RUN_LABEL, &bind(Arg::Text(text)))),
            search.started_from.map(|time| format!("r.started_at >= {}", bind(Arg::Int(time.micros())))),
            search.started_before.map(|time| format!("r.started_at < {}", bind(Arg::Int(time.micros())))),
        ];
        let rows =
            format!("run r WHERE {}", conditions.into_iter().flatten().collect::<Vec<_>>().join(" AND "));
        self.counted(&format!("r.*, {RUN_LABEL} AS label"), &rows, "r.id DESC", &args, window, run).await
    }

    async fn counted<T>(
        &self,
        columns: &str,
        rows: &str,
        order: &str,
        args: &[Arg<'_>],
        window: Window,
        read: fn(&Row) -> Result<T>,
    ) -> Result<Counted<T>> {
        let mut session = self.main.snapshot().await?;
        let total = session
            .one(&format!("SELECT count(*) AS total FROM {rows}"), args, |row| row.get("total"))
            .await?;
        let (limit, offset) = (args.len() + 1, args.len() + 2);
        let sql = format!("SELECT {columns} FROM {rows} ORDER BY {order} LIMIT ${limit} OFFSET ${offset}");
        let args = [args, &[window.limit.into(), window.offset].map(Arg::Int)].concat();
        Ok(Counted { items: session.all(&sql, &args, read).await?, total: total.unwrap_or(0) })
    }
}
