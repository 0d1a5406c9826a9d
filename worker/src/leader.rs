//! The connection to the leader.

use anyhow::{bail, ensure};
use iruka_model::attempt::Hello;
use iruka_model::{AttemptId, Epoch, limits};
use iruka_proto::internal::workers_client::WorkersClient;
use iruka_proto::internal::{self as wire, from_worker, to_worker};
use iruka_runtime::backoff::Backoff;
use iruka_runtime::transport::Dialer;
use tokio::sync::{mpsc, watch};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::Streaming;
use tonic::transport::Channel;

use crate::upload::Uploads;

pub struct Leader {
    dialer: Dialer,
    hello: Hello,
    newest: Epoch,
    backoff: Backoff,
    welcomed: watch::Sender<bool>,
}

/// One stream to one leader. Nothing of it has any effect once it is dropped.
pub struct Session {
    pub orders: Streaming<wire::ToWorker>,
    pub uploads: Uploads,
    /// Holds at most one report for each attempt.
    outgoing: mpsc::UnboundedSender<wire::FromWorker>,
}

impl Leader {
    /// The receiver turns true at the first welcome.
    pub fn new(dialer: Dialer, hello: Hello) -> (Self, watch::Receiver<bool>) {
        let (welcomed, receiver) = watch::channel(false);
        (Self { dialer, hello, newest: Epoch::default(), backoff: Backoff::default(), welcomed }, receiver)
    }

    /// Tries once, and waits before it tells of a failure.
    pub async fn connect(&mut self, inventory: Vec<AttemptId>) -> Option<Session> {
        match self.introduce(inventory).await {
            Ok(session) => {
                self.backoff.reset();
                self.welcomed.send_replace(true);
                Some(session)
            }
            Err(error) => {
                self.pause_after(error).await;
                None
            }
        }
    }

    pub async fn pause_after(&mut self, error: anyhow::Error) {
        if self.backoff.is_fresh() {
            tracing::info!("waiting for a leader: {error:#}");
        }
        self.backoff.wait().await;
    }

    async fn introduce(&mut self, inventory: Vec<AttemptId>) -> anyhow::Result<Session> {
        // Logs have a connection of their own, so that a report never queues behind a chunk.
        let (mut control, logs) = (self.dial().await?, self.dial().await?);
        let (outgoing, queued) = mpsc::unbounded_channel();
        let hello = Hello { inventory, ..self.hello.clone() };
        outgoing.send(wire::FromWorker { message: Some(from_worker::Message::Hello(hello.into())) })?;
        let mut orders = control.attach(UnboundedReceiverStream::new(queued)).await?.into_inner();

        let Some(to_worker::Message::Welcome(welcome)) =
            orders.message().await?.and_then(|first| first.message)
        else {
            bail!("the leader did not welcome this worker");
        };
        let epoch = Epoch(welcome.epoch);
        ensure!(
            epoch >= self.newest,
            "the leader of epoch {epoch} has been replaced by that of {}",
            self.newest
        );
        self.newest = epoch;
        Ok(Session { orders, uploads: Uploads::new(logs), outgoing })
    }

    async fn dial(&self) -> anyhow::Result<WorkersClient<Channel>> {
        Ok(WorkersClient::new(self.dialer.connect().await?)
            .max_decoding_message_size(limits::MESSAGE_BYTES)
            .max_encoding_message_size(limits::MESSAGE_BYTES))
    }
}

impl Session {
    pub fn report(&self, report: wire::Report) {
        // A broken stream shows in `orders` too, and the next session reports again.
        self.outgoing.send(wire::FromWorker { message: Some(from_worker::Message::Report(report)) }).ok();
    }
}
