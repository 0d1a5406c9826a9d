//! What the three drivers of sqlx have in common. A statement without arguments is never prepared on a server.

use std::borrow::Cow;

use futures::TryStreamExt;
use sqlx::{AssertSqlSafe, Column, Either, Executor, Row};

use super::{Answer, Fault, Sink};

pub trait Driver: sqlx::Database {
    fn cell(row: &Self::Row, column: usize) -> Option<Cow<'_, str>>;
    fn changed(result: &Self::QueryResult) -> u64;
}

/// Answers with the number of rows that the last part of the statement changed.
pub async fn run<D: Driver>(
    connection: &mut D::Connection,
    sql: &str,
    sink: &mut dyn Sink,
) -> sqlx::Result<u64>
where
    for<'c> &'c mut D::Connection: Executor<'c, Database = D>,
{
    let mut items = connection.fetch_many(AssertSqlSafe(sql.to_owned()));
    let (mut changed, mut is_in_result) = (0, false);
    while let Some(item) = items.try_next().await? {
        match item {
            Either::Left(result) => (changed, is_in_result) = (D::changed(&result), false),
            Either::Right(row) => {
                if !std::mem::replace(&mut is_in_result, true) {
                    sink.columns(row.columns().iter().map(|column| column.name().to_owned()).collect());
                }
                sink.row(&|column| D::cell(&row, column));
            }
        }
        // Rows that are always ready must not keep a stop, or another task, waiting.
        tokio::task::coop::consume_budget().await;
    }
    Ok(changed)
}

pub async fn ask<D: Driver>(connection: &mut D::Connection, sql: &str) -> sqlx::Result<Answer>
where
    for<'c> &'c mut D::Connection: Executor<'c, Database = D>,
{
    let mut answer = Answer::default();
    run::<D>(connection, sql, &mut answer).await.map(|_| answer)
}

impl From<sqlx::Error> for Fault {
    fn from(error: sqlx::Error) -> Self {
        match error {
            sqlx::Error::Database(error) => Self::refused(error.message()),
            sqlx::Error::Io(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => {
                Self::Broken("the server closed the connection".to_owned())
            }
            sqlx::Error::Io(error) => Self::Broken(error.to_string()),
            error => Self::Broken(error.to_string()),
        }
    }
}

/// Whether it is the standard's error for what cannot be done inside a transaction.
pub fn is_in_transaction(error: &sqlx::Error) -> bool {
    error.as_database_error().and_then(|error| error.code()).is_some_and(|code| code == "25001")
}
