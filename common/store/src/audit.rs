//! The audit log. An entry is written in the transaction of the change that it tells of.

use iruka_model::Name;
use iruka_model::audit::{AuditEntry, AuditRecord};
use iruka_model::workspace::Page;
use serde::Serialize;

use crate::commit::Statements;
use crate::sql::{Arg, Row, Rows, Session};
use crate::{Result, Store, page};

const INSERT: &str = "
    INSERT INTO audit (done_at, serial, user_name, workspace, action, target, detail)
    SELECT CAST(value->>0 AS BIGINT), CAST(value->>1 AS BIGINT), value->>2, value->>3, value->>4, value->>5, value->>6
    FROM jsonb_each($rows)";

fn row(AuditRecord { serial, entry }: &AuditRecord) -> impl Serialize {
    (entry.at.micros(), serial, &entry.user, &entry.workspace, &entry.action, &entry.target, &entry.detail)
}

pub(crate) fn write(records: &[AuditRecord], statements: &mut Statements) {
    statements.add(INSERT, records.iter().map(row));
}

/// For a transaction that is not the leader's.
pub(crate) async fn add(session: &mut Session, record: &AuditRecord) -> Result<()> {
    session.execute(&INSERT.replace("$rows", "$1"), &[Arg::Rows(&Rows::one(row(record)))]).await
}

#[derive(Clone, Copy, Debug, Default)]
pub struct AuditFilter<'a> {
    pub workspace: Option<&'a str>,
    pub user: Option<&'a str>,
    /// A whole action such as `run.stop`, or a thing such as `run`.
    pub action: Option<&'a str>,
    /// Only entries before this time in microseconds and serial, which a cursor writes with `_` between.
    pub before: Option<(i64, i64)>,
}

impl Store {
    /// Newest first.
    pub async fn audit(&self, filter: AuditFilter<'_>, limit: u32) -> Result<Page<AuditEntry>> {
        let (at, serial) = filter.before.unwrap_or((i64::MAX, 0));
        let mut args = vec![Arg::Int(at), Arg::Int(serial), Arg::Int(limit.into())];
        let mut conditions = String::new();
        for (condition, value) in [
            ("workspace = ?", filter.workspace),
            ("user_name = ?", filter.user),
            ("substr(action || '.', 1, length(?) + 1) = ? || '.'", filter.action),
        ] {
            if let Some(value) = value {
                args.push(Arg::Text(value));
                conditions += &format!(" AND {}", condition.replace('?', &format!("${}", args.len())));
            }
        }
        let sql = format!(
            "SELECT * FROM audit WHERE (done_at, serial) < ($1, $2) {conditions}
             ORDER BY done_at DESC, serial DESC LIMIT $3 + 1"
        );
        let read = |row: &Row| {
            let entry = AuditEntry {
                at: row.time("done_at")?,
                user: row.name("user_name")?,
                workspace: row.get::<Option<&str>>("workspace")?.map(Name::from),
                action: row.name("action")?,
                target: row.get("target")?,
                detail: row.get("detail")?,
            };
            Ok(AuditRecord { serial: row.get("serial")?, entry })
        };
        let records = self.main.session().await?.all(&sql, &args, read).await?;
        let Page { items, next } =
            page(records, limit, |last| format!("{}_{}", last.entry.at.micros(), last.serial));
        Ok(Page { items: items.into_iter().map(|record| record.entry).collect(), next })
    }
}
