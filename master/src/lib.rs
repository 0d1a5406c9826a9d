//! The leader: it commits the engine's decisions, and only then tells workers and API servers.

mod commit_loop;
mod connections;
mod leader_service;
mod loads;
mod log_sink;
mod quarantine;
mod worker_service;

use std::panic::AssertUnwindSafe;

use futures::FutureExt;
pub use iruka_engine::Settings;
use iruka_model::{Epoch, limits};
use iruka_proto::internal::leader_server::LeaderServer;
use iruka_proto::internal::workers_server::WorkersServer;
use iruka_runtime::backoff::Backoff;
use iruka_store::{Store, StoreError};
use tokio::sync::watch;
use tonic::service::Routes;

use commit_loop::Term;
use connections::{Door, Mailbox};
pub use loads::load;
use log_sink::LogSink;
use quarantine::Quarantine;

pub struct Master {
    store: Store,
    settings: Settings,
    logs: LogSink,
    /// The current term's mailbox, while there is one.
    mailbox: watch::Sender<Option<Mailbox>>,
}

impl Master {
    pub fn new(store: Store, settings: Settings) -> Self {
        Self { logs: LogSink::start(store.clone()), store, settings, mailbox: watch::Sender::new(None) }
    }

    /// The gRPC services for workers and API servers. They refuse callers while this master does not lead.
    pub fn services(&self) -> Routes {
        let door = Door::new(self.mailbox.subscribe());
        let workers = worker_service::WorkerService { door: door.clone(), logs: self.logs.clone() };
        let leader = leader_service::LeaderService { door, logs: self.logs.clone() };
        Routes::new(WorkersServer::new(workers).max_decoding_message_size(limits::MESSAGE_BYTES))
            .add_service(LeaderServer::new(leader).max_decoding_message_size(limits::MESSAGE_BYTES))
    }

    /// Takes the store over and schedules, until another master takes it in turn.
    ///
    /// Memory is only a copy of the store, so whatever goes wrong ends the term: its connections are closed,
    /// and a new term starts from the last commit. Workers and API servers see that as a failover.
    pub async fn lead(&self) -> StoreError {
        let holder = iruka_runtime::random_id();
        let mut quarantine = Quarantine::default();
        let mut backoff = Backoff::default();
        let mut writer = self.store.take_over(holder, Epoch(0)).await;
        loop {
            let error = match writer {
                Ok(writer) => {
                    let term = Term::run(self, writer, &mut quarantine, &mut backoff);
                    let fault =
                        |_| StoreError::Rejected("a fault in the scheduler, which its log shows".to_owned());
                    AssertUnwindSafe(term).catch_unwind().await.unwrap_or_else(fault)
                }
                Err(error) => error,
            };
            self.mailbox.send_replace(None);
            match &error {
                StoreError::Fenced | StoreError::Unusable(_) => return error,
                StoreError::Rejected(why) => quarantine.note_rejection(why),
                StoreError::Unavailable(_) | StoreError::Unreadable(_) => {}
            }
            if backoff.is_fresh() {
                tracing::warn!("{error}; scheduling goes on from the last commit as soon as it can");
            }
            backoff.wait().await;
            writer = self.store.renew(holder).await;
        }
    }
}
