//! Bars absent workers in the registry, and tells the engine when each bar has been served.

use iruka_engine::{Bar, Input};
use iruka_model::WorkerId;
use iruka_registry::Registry;
use iruka_runtime::backoff::Backoff;
use rustc_hash::FxHashMap;
use tokio_util::task::AbortOnDropHandle;

use crate::connections::{Mail, Mailbox};

pub struct Bars {
    registry: Registry,
    mailbox: Mailbox,
    under_way: FxHashMap<WorkerId, AbortOnDropHandle<()>>,
}

impl Bars {
    pub fn new(registry: Registry, mailbox: Mailbox) -> Self {
        Self { registry, mailbox, under_way: FxHashMap::default() }
    }

    /// Replaces the bar of an earlier absence. One that lands after its worker has returned is lifted by it.
    pub fn impose(&mut self, bar: Bar) {
        let (registry, mailbox) = (self.registry.clone(), self.mailbox.clone());
        let serve = async move {
            let mut backoff = Backoff::default();
            while let Err(error) = registry.bar(bar.worker.0, bar.period.into()).await {
                if backoff.is_fresh() {
                    tracing::warn!(worker = %bar.worker, "an absent worker's tasks stay its own for now: {error:#}");
                }
                backoff.wait().await;
            }
            tokio::time::sleep(bar.period.into()).await;
            _ = mailbox.send(Mail::Input(Input::BarServed(bar), 0)).await;
        };
        self.under_way.retain(|_, task| !task.is_finished());
        self.under_way.insert(bar.worker, AbortOnDropHandle::new(tokio::spawn(serve)));
    }
}
