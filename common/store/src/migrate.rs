use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::{AssertSqlSafe, SqlSafeStr};

use crate::Result;
use crate::database::Database;
use crate::sql::Session;

pub struct Schema {
    /// The table that records which steps have been applied.
    history: &'static str,
    steps: &'static [(&'static str, &'static str)],
}

pub const MAIN: Schema = Schema {
    history: "migration",
    steps: &[("initial", include_str!("../../../migrations/main/0001_initial.sql"))],
};

pub const LOGS: Schema = Schema {
    history: "log_migration",
    steps: &[("initial", include_str!("../../../migrations/logs/0001_initial.sql"))],
};

pub const RESOURCES: Schema = Schema {
    history: "resource_migration",
    steps: &[("initial", include_str!("../../../migrations/resources/0001_initial.sql"))],
};

impl Schema {
    /// On PostgreSQL an advisory lock makes servers that start together take turns.
    pub async fn apply(&self, database: &Database) -> Result<()> {
        match database.connection().await? {
            Session::Sqlite(mut held) => {
                self.without(&[" COLLATE \"C\""]).run_direct(None, &mut **held, false).await?
            }
            Session::Postgres(mut held) => {
                self.without(&[" WITHOUT ROWID", "-- On PostgreSQL: "])
                    .run_direct(None, &mut **held, false)
                    .await?
            }
        }
        Ok(())
    }

    fn without(&self, foreign: &[&str]) -> Migrator {
        let steps = (1..).zip(self.steps).map(|(version, &(name, sql))| {
            let sql = foreign.iter().fold(sql.to_owned(), |sql, text| sql.replace(text, ""));
            let sql = AssertSqlSafe(sql).into_sql_str();
            Migration::new(version, name.into(), MigrationType::Simple, sql, false)
        });
        let mut migrator = Migrator::with_migrations(steps.collect());
        migrator.dangerous_set_table_name(self.history);
        migrator
    }
}
