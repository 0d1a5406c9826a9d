//! Runs for clients that know them by number, and that count pages.

use iruka_model::run::{Overrides, RunRecord, RunState};
use iruka_model::spec::TaskSettings;
use iruka_model::{Name, RunId, Time, WorkspaceId};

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
pub struct NumberedRun {
    /// `WORKFLOW-VERSION-ID`.
    pub label: String,
    pub workspace: Name,
    pub workflow: Name,
    /// The workflow's.
    pub code: i64,
    /// Its own, and where it has none its workflow's.
    pub settings: Overrides,
    pub record: RunRecord,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct RunSearch<'a> {
    pub workflow_code: Option<i64>,
    /// The rerun or backfill that started it.
    pub rerun: Option<RunId>,
    pub user: Option<&'a str>,
    /// A part of the name of a worker that has made one of its attempts.
    pub worker: Option<&'a str>,
    pub state: Option<RunState>,
    /// A part of the label.
    pub text: Option<&'a str>,
    pub started_from: Option<Time>,
    pub started_before: Option<Time>,
}

pub(crate) const RUN_COLUMNS: &str = "
    r.*, (SELECT name FROM workspace WHERE id = r.workspace_id) AS workspace,
    (SELECT name FROM workflow WHERE id = r.workflow_id) AS workflow,
    (SELECT code FROM workflow WHERE id = r.workflow_id) AS code,
    (SELECT priority FROM workflow_version WHERE workflow_id = r.workflow_id AND version = r.version) AS priority,
    (SELECT run_as FROM workflow_version WHERE workflow_id = r.workflow_id AND version = r.version) AS run_as,
    (SELECT defaults FROM workflow_version WHERE workflow_id = r.workflow_id AND version = r.version) AS defaults";
pub(crate) const NOT_A_RERUN: &str = r#"coalesce(r.started_by, '') NOT LIKE '{"rerun"%'"#;
const NOT_A_SUB_WORKFLOW: &str =
    r#"(coalesce(r.started_by, '') NOT LIKE '{"parent"%' OR r.started_by LIKE '%,"depth":0,%')"#;
pub(crate) const RUN_LABEL: &str =
    "((SELECT name FROM workflow WHERE id = r.workflow_id) || '-' || r.version || '-' || r.id)";

/// `LIKE` would read `_` and `%` as patterns, and minds case in only one of the two databases.
pub(crate) fn contains(column: &str, part: &str) -> String {
    format!("replace({column}, {part}, '') <> {column}")
}

pub(crate) fn run(row: &Row) -> Result<NumberedRun> {
    let (record, defaults) = (runs::record(row)?, row.json::<TaskSettings>("defaults")?);
    let own = record.overrides.as_deref().cloned().unwrap_or_default();
    let settings = Overrides {
        on_failure: own.on_failure.or(defaults.on_failure),
        priority: own.priority.or(row.optional_word("priority")?),
        worker_group: own.worker_group.or(defaults.worker_group),
        run_as: own.run_as.or(row.get::<Option<&str>>("run_as")?.map(Name::from)),
        environment: own.environment.or(defaults.environment),
        alert: own.alert,
    };
    Ok(NumberedRun {
        label: row.get("label")?,
        workspace: row.name("workspace")?,
        workflow: row.name("workflow")?,
        code: row.get("code")?,
        settings,
        record,
    })
}

impl Store {
    pub async fn numbered_run(&self, workspace: WorkspaceId, id: RunId) -> Result<Option<NumberedRun>> {
        let sql = format!(
            "SELECT {RUN_COLUMNS}, {RUN_LABEL} AS label FROM run r WHERE r.workspace_id = $1 AND r.id = $2"
        );
        self.main.session().await?.one(&sql, &[workspace.0, id.0].map(Arg::Int), run).await
    }

    /// Those that are neither a sub-workflow nor the holder of a rerun, the latest made first.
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
        let owner = search.workflow_code.map_or("r.workspace_id = $1".to_owned(), |code| {
            let code = bind(Arg::Int(code));
            format!(
                "r.workflow_id = (SELECT id FROM workflow WHERE code = {code} AND workspace_id = $1 ORDER BY deleted LIMIT 1)"
            )
        });
        let conditions = [
            Some(format!("{owner} AND {NOT_A_RERUN} AND {NOT_A_SUB_WORKFLOW}")),
            search.rerun.map(|id| {
                format!("r.id IN (SELECT child_id FROM run_child WHERE run_id = {})", bind(Arg::Int(id.0)))
            }),
            search.user.map(|user| format!("r.user_name = {}", bind(Arg::Text(user)))),
            search.worker.map(|text| {
                let is_there = contains("a.worker_name", &bind(Arg::Text(text)));
                format!("EXISTS (SELECT 1 FROM attempt a WHERE a.run_id = r.id AND {is_there})")
            }),
            search.state.map(|state| format!("r.state = {}", bind(Arg::Text(state.into())))),
            search.text.map(|text| contains(RUN_LABEL, &bind(Arg::Text(text)))),
            search.started_from.map(|time| format!("r.started_at >= {}", bind(Arg::Int(time.micros())))),
            search.started_before.map(|time| format!("r.started_at < {}", bind(Arg::Int(time.micros())))),
        ];
        let rows =
            format!("run r WHERE {}", conditions.into_iter().flatten().collect::<Vec<_>>().join(" AND "));
        self.counted(&format!("{RUN_COLUMNS}, {RUN_LABEL} AS label"), &rows, "r.id DESC", &args, window, run)
            .await
    }

    pub(crate) async fn counted<T>(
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
