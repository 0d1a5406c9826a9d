//! Tasks as DolphinScheduler lists them: a row for each attempt, and for each turn of a task that has none.

use std::collections::HashMap;

use iruka_model::spec::Task;
use iruka_model::{AttemptId, Epoch, Name, RunId, Time, Values, WorkflowId, WorkspaceId};

use crate::numbered::{Counted, NOT_A_RERUN, NumberedRun, RUN_COLUMNS, RUN_LABEL, Window, contains, run};
use crate::sql::{Arg, Row, Rows};
use crate::{Result, Store};

#[derive(Debug)]
pub struct TaskInstance {
    pub id: i64,
    pub run: NumberedRun,
    pub task: Name,
    /// Of its attempt, or of the one that it is waiting to make.
    pub number: u32,
    pub standing: Standing,
    /// No later one has taken its place.
    pub is_current: bool,
    pub attempt: Option<(AttemptId, Name)>,
    /// `None` while it waits for a worker.
    pub started_at: Option<Time>,
    pub ended_at: Option<Time>,
    pub retries_used: u32,
    pub outputs: Values,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Standing {
    Queued,
    Delayed,
    Paused,
    Running,
    Succeeded,
    Failed,
    Stopped,
    Lost,
    Marked,
}

impl Standing {
    pub fn is_final(self) -> bool {
        !matches!(self, Self::Queued | Self::Delayed | Self::Paused | Self::Running)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct TaskSearch<'a> {
    pub run: Option<RunId>,
    /// A part of the run's label.
    pub run_label: Option<&'a str>,
    pub workflow: Option<&'a str>,
    pub user: Option<&'a str>,
    pub task: Option<&'a str>,
    /// A part of the task's name.
    pub text: Option<&'a str>,
    pub code: Option<i64>,
    pub standing: Option<Standing>,
    /// A part of the worker's name.
    pub worker: Option<&'a str>,
    pub started_from: Option<Time>,
    pub started_before: Option<Time>,
    pub only_current: bool,
}

const IS_MARKED: &str = r#"t.state = 'succeeded' AND t.reason = '"marked"'"#;
const LAST_NUMBER: &str = "SELECT max(number) FROM attempt l WHERE l.run_id = t.run_id AND l.task = t.task";
const ORDER: &str = "i.run_id DESC, i.began_at IS NULL DESC, i.began_at DESC, i.number DESC, i.task";

/// Those of the runs `r` that meet `condition`, as `i`, each with its run.
fn instances_of(condition: &str) -> String {
    let in_runs = format!("t.run_id IN (SELECT r.id FROM run r WHERE {NOT_A_RERUN} AND {condition})");
    let is_current = format!(
        "t.state IN ('running', 'succeeded', 'failed', 'stopped') AND t.started_at IS NULL AND a.number = ({LAST_NUMBER})"
    );
    format!(
        r#"(SELECT t.run_id, t.task, a.number, a.epoch, a.serial, a.worker_name, a.started_at AS began_at,
                   a.ended_at AS finished_at, t.retries_used, t.outputs, ({is_current}) AS is_current,
                   CASE WHEN {IS_MARKED} AND {is_current} THEN 'marked'
                        WHEN a.state = 'timed_out' THEN 'failed' ELSE a.state END AS standing
            FROM run_task t JOIN attempt a ON a.run_id = t.run_id AND a.task = t.task WHERE {in_runs}
            UNION ALL
            SELECT t.run_id, t.task, coalesce(({LAST_NUMBER}), 0) + 1, NULL, NULL, NULL, t.started_at,
                   t.ended_at, t.retries_used, t.outputs, true,
                   CASE WHEN {IS_MARKED} THEN 'marked'
                        WHEN t.state <> 'waiting' THEN t.state
                        WHEN t.reason LIKE '{{"slot"%' OR t.reason LIKE '{{"pool_slot"%' THEN 'queued'
                        WHEN t.reason LIKE '{{"retry"%' OR t.reason LIKE '{{"delay"%' OR t.reason LIKE '{{"until"%'
                            THEN 'delayed'
                        WHEN t.reason IN ('"paused"', '"failed_and_paused"') THEN 'paused' ELSE 'running' END
            FROM run_task t
            WHERE {in_runs} AND (t.state = 'waiting' OR t.started_at IS NOT NULL AND t.state <> 'skipped')
           ) i JOIN run r ON r.id = i.run_id"#
    )
}

fn columns() -> String {
    format!(
        "{RUN_COLUMNS}, {RUN_LABEL} AS label, i.*,
         (SELECT id FROM task_instance n WHERE n.run_id = i.run_id AND n.task = i.task AND n.number = i.number) AS known_as"
    )
}

/// Its id is 0 if it has none yet.
fn instance(row: &Row) -> Result<TaskInstance> {
    let is_current = row.get("is_current")?;
    let attempt = match row.get::<Option<i64>>("epoch")? {
        Some(epoch) => {
            Some((AttemptId { epoch: Epoch(epoch), serial: row.get("serial")? }, row.name("worker_name")?))
        }
        None => None,
    };
    let number = row.number("number")?;
    Ok(TaskInstance {
        id: row.get::<Option<i64>>("known_as")?.unwrap_or(0),
        run: run(row)?,
        task: row.name("task")?,
        number,
        standing: row.word("standing")?,
        is_current,
        attempt,
        started_at: row.optional_time("began_at")?,
        ended_at: row.optional_time("finished_at")?,
        retries_used: if is_current { row.number("retries_used")? } else { number - 1 },
        outputs: if is_current { row.json_or_default("outputs")? } else { Values::new() },
    })
}

impl Store {
    pub async fn task_instance(&self, id: i64) -> Result<Option<TaskInstance>> {
        let rows = instances_of("r.id = (SELECT run_id FROM task_instance WHERE id = $1)");
        let sql = format!(
            "SELECT {} FROM {rows} WHERE (i.task, i.number) = (SELECT task, number FROM task_instance WHERE id = $1)",
            columns()
        );
        self.main.session().await?.one(&sql, &[Arg::Int(id)], instance).await
    }

    /// The latest run's first, and within a run the latest started.
    pub async fn search_task_instances(
        &self,
        workspace: WorkspaceId,
        search: TaskSearch<'_>,
        window: Window,
    ) -> Result<Counted<TaskInstance>> {
        let coded = match search.code {
            Some(code) => Rows::new(self.tasks_with_code(workspace, search.run, code).await?),
            None => None,
        };
        if search.code.is_some() && coded.is_none() {
            return Ok(Counted { items: Vec::new(), total: 0 });
        }
        let mut args = vec![Arg::Int(workspace.0)];
        let mut bind = |arg| {
            args.push(arg);
            format!("${}", args.len())
        };
        let of_runs = [
            Some("r.workspace_id = $1".to_owned()),
            search.run.map(|id| format!("r.id = {}", bind(Arg::Int(id.0)))),
            search.run_label.map(|text| contains(RUN_LABEL, &bind(Arg::Text(text)))),
            search.user.map(|user| format!("r.user_name = {}", bind(Arg::Text(user)))),
            search.workflow.map(|name| {
                let name = bind(Arg::Text(name));
                format!("r.workflow_id = (SELECT id FROM workflow WHERE workspace_id = $1 AND name = {name})")
            }),
        ];
        let of_tasks = [
            Some(if search.only_current { "i.is_current" } else { "true" }.to_owned()),
            search.task.map(|name| format!("i.task = {}", bind(Arg::Text(name)))),
            search.text.map(|text| contains("i.task", &bind(Arg::Text(text)))),
            search.standing.map(|standing| format!("i.standing = {}", bind(Arg::Text(standing.into())))),
            search.worker.map(|text| contains("i.worker_name", &bind(Arg::Text(text)))),
            search.started_from.map(|time| format!("i.began_at >= {}", bind(Arg::Int(time.micros())))),
            search.started_before.map(|time| format!("i.began_at < {}", bind(Arg::Int(time.micros())))),
            coded.as_ref().map(|tasks| {
                let tasks = bind(Arg::Rows(tasks));
                format!("(r.workflow_id, i.task) IN (SELECT CAST(value->>0 AS BIGINT), value->>1 FROM jsonb_each({tasks}))")
            }),
        ];
        let all = |conditions: &[Option<String>]| {
            conditions.iter().flatten().cloned().collect::<Vec<_>>().join(" AND ")
        };
        let rows = format!("{} WHERE {}", instances_of(&all(&of_runs)), all(&of_tasks));
        let mut found = self.counted(&columns(), &rows, ORDER, &args, window, instance).await?;
        self.give_ids(&mut found.items).await?;
        Ok(found)
    }

    /// The runs that a run has started, or just that task of it.
    pub async fn children_of(&self, run: RunId, task: Option<&str>) -> Result<Vec<RunId>> {
        let sql = "SELECT child_id FROM run_child
                   WHERE run_id = $1 AND ($2 = '' OR task = $2) AND child_id IS NOT NULL ORDER BY child_id";
        let read = |row: &Row| row.get("child_id").map(RunId);
        self.main
            .session()
            .await?
            .all(sql, &[Arg::Int(run.0), Arg::Text(task.unwrap_or_default())], read)
            .await
    }

    /// A code that is drawn from a name is not stored, so SQL cannot find it.
    async fn tasks_with_code(
        &self,
        workspace: WorkspaceId,
        run: Option<RunId>,
        code: i64,
    ) -> Result<Vec<(WorkflowId, Name)>> {
        let sql = "SELECT DISTINCT w.id, w.code AS workflow_code, t.name, t.code
                   FROM workflow w JOIN task t ON t.workflow_id = w.id
                   WHERE w.workspace_id = $1 AND (t.code IS NULL OR t.code = $2)
                     AND ($3 = 0 OR w.id = (SELECT workflow_id FROM run WHERE id = $3))";
        let mut found = Vec::new();
        let take = |row: &Row| {
            let (task, name) = (Task { code: row.get("code")?, ..Task::default() }, row.get("name")?);
            if task.code_in(row.get("workflow_code")?, name) == code {
                found.push((WorkflowId(row.get("id")?), Name::from(name)));
            }
            Ok(())
        };
        let args = [workspace.0, code, run.unwrap_or_default().0].map(Arg::Int);
        self.main.session().await?.each(sql, &args, take).await?;
        Ok(found)
    }

    /// Another server may take the same numbers at the same moment. Whoever loses one tries the next.
    async fn give_ids(&self, instances: &mut [TaskInstance]) -> Result<()> {
        const INSERT: &str = "
            INSERT INTO task_instance (id, run_id, task, number)
            SELECT (SELECT coalesce(max(id), 0) FROM task_instance) + CAST(key AS BIGINT) + 1,
                   CAST(value->>0 AS BIGINT), value->>1, CAST(value->>2 AS BIGINT)
            FROM jsonb_each($1) WHERE true ORDER BY 1 ON CONFLICT DO NOTHING";
        const READ: &str = "
            SELECT * FROM task_instance WHERE (run_id, task, number) IN
                (SELECT CAST(value->>0 AS BIGINT), value->>1, CAST(value->>2 AS BIGINT) FROM jsonb_each($1))";
        let key = |instance: &TaskInstance| (instance.run.record.id, instance.task.clone(), instance.number);
        let read = |row: &Row| {
            Ok(((RunId(row.get("run_id")?), row.name("task")?, row.number("number")?), row.get::<i64>("id")?))
        };
        loop {
            let new = Rows::new(instances.iter().rev().filter(|instance| instance.id == 0).map(key));
            let Some(new) = new else { return Ok(()) };
            let mut session = self.main.transaction().await?;
            session.execute(INSERT, &[Arg::Rows(&new)]).await?;
            let ids: HashMap<_, _> = session.all(READ, &[Arg::Rows(&new)], read).await?.into_iter().collect();
            session.commit().await?;
            for instance in instances.iter_mut() {
                instance.id = ids.get(&key(instance)).copied().unwrap_or(instance.id);
            }
        }
    }
}
