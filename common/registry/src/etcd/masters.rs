//! The queue of masters, and the leader's address.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use etcd_client::{
    Compare, CompareOp, EventType, GetOptions, KeyValue, PutOptions, Txn, TxnOp, WatchOptions,
};
use iruka_runtime::backoff::Backoff;
use tokio::sync::watch;

use super::lease::Tenant;
use super::{Etcd, Lease};
use crate::{Candidate, Leader, Masters};

/// How long a starting server goes on trying, since etcd may be starting at the same moment.
const PATIENCE_AT_START: Duration = Duration::from_secs(3);

const FOLDER: &str = "masters/";
const LEADER: &str = "masters/leader";

type Keys = BTreeMap<Vec<u8>, KeyValue>;

impl Tenant for Candidate {
    const TTL: i64 = 2;
    const RENEW_EVERY: Duration = Duration::from_millis(400);

    async fn move_in(&mut self, etcd: &Etcd, lease: i64) -> anyhow::Result<bool> {
        let (key, value) = (&etcd.key(format!("{FOLDER}queue/{lease:x}")), &serde_json::to_vec(self)?);
        let options = || Some(PutOptions::new().with_lease(lease));
        etcd.call(|mut client| async move { client.put(&**key, &**value, options()).await }).await?;
        Ok(true)
    }
}

impl Etcd {
    pub fn stand(self: &Arc<Self>, candidate: Candidate) -> Lease {
        Lease::keep(self, candidate)
    }

    pub async fn first_look(&self) -> anyhow::Result<Masters> {
        let (began, mut backoff) = (Instant::now(), Backoff::default());
        loop {
            match self.read_masters().await {
                Err(_) if began.elapsed() < PATIENCE_AT_START => backoff.wait().await,
                read => return read,
            }
        }
    }

    pub async fn read_masters(&self) -> anyhow::Result<Masters> {
        Ok(self.masters(&self.read_keys().await?.0))
    }

    /// With the revision that they were read at.
    async fn read_keys(&self) -> anyhow::Result<(Keys, i64)> {
        let folder = &self.key(FOLDER);
        let read = |mut client: etcd_client::Client| async move {
            client.get(&**folder, Some(GetOptions::new().with_prefix())).await
        };
        let mut response = self.call(read).await?;
        let revision = response.header().context("etcd's answer has no header")?.revision();
        Ok((response.take_kvs().into_iter().map(|entry| (entry.key().to_vec(), entry)).collect(), revision))
    }

    fn masters(&self, keys: &Keys) -> Masters {
        let leader_key = self.key(LEADER).into_bytes();
        let mut queue: Vec<_> = keys.values().filter(|entry| entry.key() != leader_key).collect();
        queue.sort_by_key(|entry| entry.create_revision());
        Masters {
            leader: keys.get(&leader_key).and_then(|entry| serde_json::from_slice(entry.value()).ok()),
            candidates: queue
                .into_iter()
                .filter_map(|entry| serde_json::from_slice(entry.value()).ok())
                .collect(),
        }
    }

    /// Follows the masters' keys for ever. However a watch ends, compaction included, it reads them afresh.
    pub async fn mirror(self: Arc<Self>, masters: watch::Sender<Masters>) {
        let mut backoff = Backoff::default();
        loop {
            if let Err(error) = self.follow(&masters, &mut backoff).await {
                tracing::debug!("the watch on etcd has ended: {error:#}");
            }
            backoff.wait().await;
        }
    }

    async fn follow(&self, masters: &watch::Sender<Masters>, backoff: &mut Backoff) -> anyhow::Result<()> {
        let publish = |keys: &Keys| {
            let now = self.masters(keys);
            masters.send_if_modified(|known| std::mem::replace(known, now.clone()) != now);
        };
        let (mut keys, revision) = self.read_keys().await?;
        publish(&keys);
        let mut member_changed = std::pin::pin!(self.member_changed());
        let folder = &self.key(FOLDER);
        let options = || Some(WatchOptions::new().with_prefix().with_start_revision(revision + 1));
        let mut changes =
            self.call(|mut client| async move { client.watch(&**folder, options()).await }).await?;
        loop {
            let response = tokio::select! {
                response = changes.message() => response?.context("etcd closed it")?,
                () = &mut member_changed => return Ok(()),
            };
            ensure!(!response.canceled(), "etcd cancelled it at revision {}", response.compact_revision());
            backoff.reset();
            for (event, entry) in response.events().iter().filter_map(|event| Some((event, event.kv()?))) {
                match event.event_type() {
                    EventType::Put => keys.insert(entry.key().to_vec(), entry.clone()),
                    EventType::Delete => keys.remove(entry.key()),
                };
            }
            publish(&keys);
        }
    }

    pub async fn announce(&self, leader: &Leader) -> anyhow::Result<()> {
        let (key, value) = (&self.key(LEADER), &serde_json::to_vec(leader)?);
        loop {
            let (keys, _) = self.read_keys().await?;
            if self.masters(&keys).leader.is_some_and(|announced| announced.epoch >= leader.epoch) {
                return Ok(());
            }
            let revision = keys.get(key.as_bytes()).map_or(0, KeyValue::mod_revision);
            let unless_changed = || {
                let unchanged = Compare::mod_revision(&**key, CompareOp::Equal, revision);
                Txn::new().when([unchanged]).and_then([TxnOp::put(&**key, &**value, None)])
            };
            if self.call(|mut client| async move { client.txn(unless_changed()).await }).await?.succeeded() {
                return Ok(());
            }
        }
    }
}
