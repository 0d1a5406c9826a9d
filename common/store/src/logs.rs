//! Task logs. They are written outside the commit loop and under no epoch, since a chunk is the same
//! whoever stores it.

use iruka_model::AttemptId;
use iruka_model::log::LogChunk;

use crate::sql::{Arg, Row, Rows, Session};
use crate::{Result, Store};

/// The chunks' bytes travel end to end in `$2`, since JSON cannot hold them.
const INSERT: &str = "
    INSERT INTO log_chunk (epoch, serial, end_offset, length, lz4)
    SELECT CAST(value->>0 AS BIGINT), CAST(value->>1 AS BIGINT), CAST(value->>2 AS BIGINT),
           CAST(value->>3 AS BIGINT), substr($2, CAST(value->>4 AS INTEGER), CAST(value->>5 AS INTEGER))
    FROM jsonb_each($1) WHERE true
    ON CONFLICT DO NOTHING";

/// Bounds the memory of one read.
const CHUNKS_A_READ: i64 = 16;

/// After an error it is spent: drop it and make another.
pub struct LogWriter(Session);

impl LogWriter {
    /// Stores all the chunks durably, in one transaction.
    pub async fn append(&mut self, chunks: &[LogChunk]) -> Result<()> {
        let mut bytes = Vec::with_capacity(chunks.iter().map(|chunk| chunk.compressed.len()).sum());
        let rows = chunks.iter().map(|chunk| {
            let position = bytes.len() + 1;
            bytes.extend_from_slice(&chunk.compressed);
            (
                chunk.attempt.epoch,
                chunk.attempt.serial,
                chunk.end,
                chunk.length,
                position,
                chunk.compressed.len(),
            )
        });
        let Some(rows) = Rows::new(rows) else { return Ok(()) };
        self.0.execute(INSERT, &[Arg::Rows(&rows), Arg::Bytes(&bytes)]).await
    }
}

impl Store {
    pub async fn log_writer(&self) -> Result<LogWriter> {
        self.logs.connection().await.map(LogWriter)
    }

    pub async fn delete_log(&self, attempt: AttemptId) -> Result<()> {
        let sql = "DELETE FROM log_chunk WHERE epoch = $1 AND serial = $2";
        self.logs.session().await?.execute(sql, &[attempt.epoch.0, attempt.serial].map(Arg::Int)).await
    }

    /// The next few chunks that end after `offset`, in order. None starts past the end of the one before.
    pub async fn log_after(&self, attempt: AttemptId, offset: u64) -> Result<Vec<LogChunk>> {
        self.chunks(attempt, "end_offset > $3 ORDER BY end_offset", offset, CHUNKS_A_READ).await
    }

    /// The last chunk that ends at or before `offset`.
    pub async fn log_before(&self, attempt: AttemptId, offset: u64) -> Result<Option<LogChunk>> {
        Ok(self.chunks(attempt, "end_offset <= $3 ORDER BY end_offset DESC", offset, 1).await?.pop())
    }

    async fn chunks(
        &self,
        attempt: AttemptId,
        range: &str,
        offset: u64,
        limit: i64,
    ) -> Result<Vec<LogChunk>> {
        let sql =
            format!("SELECT * FROM log_chunk WHERE epoch = $1 AND serial = $2 AND {range} LIMIT {limit}");
        let args = [attempt.epoch.0, attempt.serial, offset.try_into().unwrap_or(i64::MAX)].map(Arg::Int);
        let chunk = |row: &Row| {
            let (end, length) = (row.number("end_offset")?, row.number("length")?);
            Ok(LogChunk { attempt, end, length, compressed: row.get("lz4")? })
        };
        self.logs.session().await?.all(&sql, &args, chunk).await
    }
}
