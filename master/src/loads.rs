//! Reads for the engine what it does not keep in memory.

use std::sync::Arc;

use iruka_engine::{Input, Load, Loaded};
use iruka_runtime::backoff::Backoff;
use iruka_store::{Store, StoreError};
use tokio::sync::Semaphore;

pub async fn load(store: &Store, load: &Load) -> Result<Loaded, StoreError> {
    let found = match load {
        Load::Receipt(key) => store.receipt(key).await?.map(Loaded::Receipt),
        Load::Version(workflow, number) => store.version(*workflow, *number).await?.map(Loaded::Version),
        Load::Run(id) => store.stored_run(*id).await?.map(Box::new).map(Loaded::Run),
        Load::History(_, query) => Some(Loaded::History(store.history(query).await?)),
        Load::Events(_, page) => Some(Loaded::Events(store.page_of_events(page).await?)),
        Load::FirstAfter(events, time) => store
            .first_event_after(events, *time)
            .await?
            .map(|(sequence, at)| Loaded::FirstAfter(sequence, at)),
    };
    Ok(found.unwrap_or(Loaded::Missing))
}

/// Thousands can be asked for at once after a failover, so they take `turns`, and leave connections for others.
pub async fn until_answered(store: Store, wanted: Load, turns: Arc<Semaphore>) -> Input {
    let _turn = turns.acquire().await;
    let mut backoff = Backoff::default();
    loop {
        match load(&store, &wanted).await {
            Ok(loaded) => return Input::Loaded(wanted, loaded),
            Err(StoreError::Unavailable(_)) => backoff.wait().await,
            Err(error) => return Input::Loaded(wanted, Loaded::Unreadable(error.to_string())),
        }
    }
}
