//! SQLite, in this process. Opening a file costs so little that no session is used twice.

mod fence;

use std::borrow::Cow;

use futures::future::BoxFuture;
use sqlx::sqlite::{SqliteConnectOptions, SqliteQueryResult, SqliteRow};
use sqlx::{ConnectOptions, Connection, Row, Sqlite, SqliteConnection};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::client::{Canceller, Client, Left, Pending};
use super::driver::{self, Driver};
use super::settings::Zone;
use super::{Database, Fault, Notices, Sink};

struct File {
    connection: SqliteConnection,
    stop: CancellationToken,
    /// A statement runs on a thread of its own, and must not outlast whoever waits for it.
    _stop_when_dropped: DropGuard,
    total_changes: String,
}

pub async fn open(database: &Database) -> Result<Box<dyn Client>, Fault> {
    let options = SqliteConnectOptions::new().row_buffer_size(16).disable_statement_logging();
    // A whole path is never read as a URI, so none of SQLite's own options can be smuggled in.
    let options = match &database.file {
        Some(file) => options.filename(file),
        None => options.in_memory(true),
    };
    let options = match database.endpoint.option("mode") {
        None | Some("rwc") => options.create_if_missing(true),
        Some("rw") => options,
        Some("ro") => options.read_only(true),
        Some(_) => return Err(Fault::refused("the option `mode` is ro, rw or rwc")),
    };
    let mut connection = options.connect().await?;
    let stop = CancellationToken::new();
    fence::put_up(&mut connection.lock_handle().await?, &stop, database.file.as_deref())
        .map_err(Fault::refused)?;
    Ok(Box::new(File {
        connection,
        _stop_when_dropped: stop.clone().drop_guard(),
        stop,
        total_changes: "0".into(),
    }))
}

impl Client for File {
    fn ready<'a>(&'a mut self, _: &'a Zone, _: &'a Notices) -> Pending<'a, ()> {
        Box::pin(async { Ok(()) })
    }

    fn execute<'a>(
        &'a mut self,
        sql: &'a str,
        sink: &'a mut dyn Sink,
        _: &'a Notices,
    ) -> Pending<'a, Option<u64>> {
        Box::pin(async move {
            let changed = driver::run::<Sqlite>(&mut self.connection, sql, sink).await.map_err(explain)?;
            if changed == 0 {
                return Ok(Some(0));
            }
            // SQLite's count is that of the last statement that wrote, which may be an earlier one.
            let total = driver::ask::<Sqlite>(&mut self.connection, "SELECT total_changes()").await?;
            let earlier = std::mem::replace(&mut self.total_changes, total.cell(0).to_owned());
            Ok(Some(if earlier == self.total_changes { 0 } else { changed }))
        })
    }

    fn canceller(&self) -> Canceller {
        let stop = self.stop.clone();
        Box::new(move |_| {
            stop.cancel();
            Box::pin(async { Ok(()) })
        })
    }

    fn reset(&mut self) -> Pending<'_, Left> {
        Box::pin(async move {
            let is_open = fence::is_in_transaction(&mut self.connection.lock_handle().await?);
            Ok(if is_open { Left::InTransaction } else { Left::Spent })
        })
    }

    fn close(self: Box<Self>) -> BoxFuture<'static, ()> {
        Box::pin(async move { self.connection.close().await.unwrap_or_default() })
    }
}

fn explain(error: sqlx::Error) -> Fault {
    match error.into() {
        Fault::Refused { message, .. }
            if message.starts_with("not authorized") || message == "authorization denied" =>
        {
            Fault::refused(format!(
                "{message}: a task can reach no file but its connection's, and cannot change SQLite itself"
            ))
        }
        fault => fault,
    }
}

impl Driver for Sqlite {
    fn cell(row: &SqliteRow, column: usize) -> Option<Cow<'_, str>> {
        row.try_get_unchecked::<Option<&[u8]>, _>(column).ok()?.map(super::text_of)
    }

    fn changed(result: &SqliteQueryResult) -> u64 {
        result.rows_affected()
    }
}
