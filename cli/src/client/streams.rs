//! The operations that keep answering, and how they get through a server's restart.

use std::io;
use std::time::{Duration, Instant};

use anyhow::anyhow;
use bytes::Bytes;
use futures::{Stream, StreamExt, TryStreamExt};
use iruka_model::run::RunView;
use iruka_model::{Name, RunId, limits};
use iruka_runtime::backoff::Backoff;
use serde::Serialize;
use tokio_util::codec::{FramedRead, LinesCodec};
use tokio_util::io::StreamReader;

use super::{ApiError, Client};

/// How long a stream waits for its server to come back.
const STREAM_PATIENCE: Duration = Duration::from_secs(300);
/// The server sends comments far more often than this, so a longer silence means a dead connection.
const LONGEST_SILENCE: Duration = Duration::from_secs(90);

pub enum Watched {
    /// The first update holds every task. A later one holds at least those that changed.
    Update(RunView),
    /// The server has gone, and is being waited for.
    Disconnected,
}

#[derive(Serialize)]
pub struct LogQuery {
    pub task: Name,
    pub attempt: u32,
    /// In bytes.
    pub offset: Option<u64>,
    /// In lines.
    pub tail: Option<u32>,
    pub follow: bool,
}

impl Client {
    /// Ends after the run's final state. A server that is absent from the start is an error at once.
    pub fn watch(&self, run: RunId) -> impl Stream<Item = Result<Watched, ApiError>> + use<> {
        let client = self.clone();
        async_stream::try_stream! {
            let mut outage: Option<Outage> = None;
            loop {
                let mut updates = std::pin::pin!(client.watch_once(run));
                let error = loop {
                    match updates.next().await {
                        Some(Ok(update)) => {
                            outage = Some(Outage::default());
                            let ended = update.state.is_final();
                            yield Watched::Update(update);
                            if ended {
                                return;
                            }
                        }
                        Some(Err(error)) => break error,
                        None => break client.unreachable(anyhow!("it closed the connection")),
                    }
                };
                let Some(outage) = &mut outage else { return Err(error)? };
                if error.may_pass() && !outage.has_begun() {
                    yield Watched::Disconnected;
                }
                outage.sit_out(error).await?;
            }
        }
    }

    fn watch_once(&self, run: RunId) -> impl Stream<Item = Result<RunView, ApiError>> {
        async_stream::try_stream! {
            let response = self.send(self.get(&["runs", &run.to_string(), "watch"])).await?;
            let body = StreamReader::new(response.bytes_stream().map_err(io::Error::other));
            let mut lines = FramedRead::new(body, LinesCodec::new_with_max_length(limits::MESSAGE_BYTES));
            loop {
                let next = tokio::time::timeout(LONGEST_SILENCE, lines.try_next()).await;
                let next = next.map_err(|_| self.unreachable(anyhow!("it has gone silent")))?;
                let Some(line) = next.map_err(|error| self.unreachable(error))? else { break };
                if let Some(json) = line.strip_prefix("data:") {
                    yield self.parse(json.as_bytes())?;
                }
            }
        }
    }

    /// One attempt's log, over one connection, and the byte at which it begins.
    pub async fn log(
        &self,
        run: RunId,
        query: &LogQuery,
    ) -> Result<(u64, impl Stream<Item = Result<Bytes, ApiError>> + use<'_>), ApiError> {
        let response = self.send(self.get(&["runs", &run.to_string(), "log"]).query(query)).await?;
        let start = response.headers().get(iruka_model::log::OFFSET_HEADER);
        let start = start.and_then(|start| start.to_str().ok()?.parse().ok()).or(query.offset);
        Ok((start.unwrap_or(0), response.bytes_stream().map_err(|error| self.unreachable(error))))
    }
}

/// A stretch of failures that may pass.
pub struct Outage {
    patience: Duration,
    since: Option<Instant>,
    backoff: Backoff,
}

impl Default for Outage {
    fn default() -> Self {
        Self::new(STREAM_PATIENCE)
    }
}

impl Outage {
    pub fn new(patience: Duration) -> Self {
        Self { patience, since: None, backoff: Backoff::default() }
    }

    pub fn has_begun(&self) -> bool {
        self.since.is_some()
    }

    /// Waits until the next try is due, or hands the error back if no try is worth making.
    pub async fn sit_out(&mut self, error: ApiError) -> Result<(), ApiError> {
        if !error.may_pass() || self.since.get_or_insert_with(Instant::now).elapsed() > self.patience {
            return Err(error);
        }
        self.backoff.wait().await;
        Ok(())
    }
}
