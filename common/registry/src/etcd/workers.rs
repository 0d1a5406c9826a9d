//! Workers' registrations, and the bar that ends one.

use std::sync::Arc;
use std::time::Duration;

use etcd_client::{Compare, CompareOp, GetOptions, KeyValue, PutOptions, Txn, TxnOp};
use iruka_runtime::Uptime;
use tokio::sync::watch;

use super::lease::Tenant;
use super::{Etcd, Lease};
use crate::WorkerEntry;

struct Registration {
    worker: WorkerEntry,
    heard: watch::Receiver<Uptime>,
    renewed: watch::Sender<Uptime>,
    /// The revision of the bar in the way, and a moment after it was written.
    bar: Option<(i64, Uptime)>,
}

impl Tenant for Registration {
    const TTL: i64 = 5;
    const RENEW_EVERY: Duration = Duration::from_secs(1);

    async fn move_in(&mut self, etcd: &Etcd, lease: i64) -> anyhow::Result<bool> {
        let id = self.worker.id;
        let (key, value) = (&etcd.key(format!("workers/{id}/{lease:x}")), &serde_json::to_vec(&self.worker)?);
        let bar = &etcd.key(format!("bars/{id}"));
        // A key that does not exist has revision 0. A bar written since has another, and is not lifted.
        let lifted =
            self.bar.filter(|&(_, seen)| *self.heard.borrow() > seen).map_or(0, |(revision, _)| revision);
        let register = || {
            let put = TxnOp::put(&**key, &**value, Some(PutOptions::new().with_lease(lease)));
            Txn::new()
                .when([Compare::mod_revision(&**bar, CompareOp::Equal, lifted)])
                .and_then([TxnOp::delete(&**bar, None), put])
        };
        if etcd.call(|mut client| async move { client.txn(register()).await }).await?.succeeded() {
            self.bar = None;
            return Ok(true);
        }
        let found = etcd.call(|mut client| async move { client.get(&**bar, None).await }).await?;
        let revision = found.kvs().first().map(KeyValue::mod_revision);
        if revision != self.bar.map(|(known, _)| known) {
            self.bar = revision.map(|revision| (revision, Uptime::now()));
        }
        Ok(false)
    }

    fn renewed(&mut self, sent: Uptime) {
        self.renewed.send_replace(sent);
    }
}

impl Etcd {
    pub fn enrol(
        self: &Arc<Self>,
        worker: WorkerEntry,
        heard: watch::Receiver<Uptime>,
        renewed: watch::Sender<Uptime>,
    ) -> Lease {
        Lease::keep(self, Registration { worker, heard, renewed, bar: None })
    }

    pub async fn bar(&self, worker: i64, period: Duration) -> anyhow::Result<()> {
        let (bar, expiry) =
            (&self.key(format!("bars/{worker}")), self.grant(period.as_secs() as i64 + 1).await?);
        let options = || Some(PutOptions::new().with_lease(expiry));
        self.call(|mut client| async move { client.put(&**bar, "", options()).await }).await?;
        // Read after the bar is in place, so no registration can be missed.
        for registration in self.registrations(&format!("workers/{worker}/")).await? {
            self.revoke(registration.lease()).await?;
        }
        Ok(())
    }

    /// A worker that has just restarted is still there under its old lease too; only its newest entry counts.
    pub async fn workers(&self) -> anyhow::Result<Vec<WorkerEntry>> {
        let mut registrations = self.registrations("workers/").await?;
        registrations.sort_by_key(KeyValue::create_revision);
        let entries = registrations
            .iter()
            .filter_map(|entry| serde_json::from_slice::<WorkerEntry>(entry.value()).ok());
        let by_id: std::collections::BTreeMap<_, _> = entries.map(|worker| (worker.id, worker)).collect();
        Ok(by_id.into_values().collect())
    }

    async fn registrations(&self, folder: &str) -> anyhow::Result<Vec<KeyValue>> {
        let folder = &self.key(folder);
        let options = || Some(GetOptions::new().with_prefix());
        Ok(self.call(|mut client| async move { client.get(&**folder, options()).await }).await?.take_kvs())
    }
}
