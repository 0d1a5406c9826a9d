//! The runs that a dependency could be about.

use iruka_model::RunId;
use iruka_model::run::{HistoryQuery, Parent, PastRun, Steering, Trigger};

use crate::sql::{Arg, Row};
use crate::{Result, Store};

const RUNS: &str = "
    SELECT r.id, r.planned_at, r.state, r.mode, r.reason, r.started_by, t.state AS task_state, t.steering
    FROM run r LEFT JOIN run_task t ON t.run_id = r.id AND t.task = $2
    WHERE r.workflow_id = $1 AND r.mode NOT IN ('dry', 'test') AND r.planned_at < $3";

/// The engine looks among these for the last that counts.
pub const LOOKED_BACK: usize = 100;

impl Store {
    pub async fn history(&self, query: &HistoryQuery) -> Result<Vec<PastRun>> {
        // No task has an empty name.
        let (workflow, task) =
            (Arg::Int(query.workflow.0), Arg::Text(query.task.as_deref().unwrap_or_default()));
        let (from, to) = (Arg::Int(query.span.from.micros()), Arg::Int(query.span.to.micros()));
        let mut session = self.main.session().await?;
        let mut runs = session
            .all(&format!("{RUNS} AND r.planned_at >= $4"), &[workflow, task, to, from], past_run)
            .await?;
        if query.looks_back {
            let sql = format!("{RUNS} ORDER BY r.planned_at DESC, r.id DESC LIMIT {LOOKED_BACK}");
            runs.extend(session.all(&sql, &[workflow, task, from], past_run).await?);
        }
        runs.sort_by_key(|run| (run.planned_at, run.id));
        Ok(runs)
    }
}

pub fn past_run(row: &Row) -> Result<PastRun> {
    let preset = row.json_or_default::<Steering>("steering")?.preset;
    Ok(PastRun {
        id: RunId(row.get("id")?),
        planned_at: row.time("planned_at")?,
        state: row.word("state")?,
        mode: row.word("mode")?,
        reason: row.json_or_default("reason")?,
        is_in_rerun: matches!(
            row.json_or_default("started_by")?,
            Trigger::Parent(Parent { rerun: Some(_), .. })
        ),
        task: row.optional_word("task_state")?.map(|state| (state, preset)),
    })
}
