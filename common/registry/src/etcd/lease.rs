//! Keeps a key alive under a lease, and makes it anew whenever the lease is lost.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use etcd_client::Error;
use iruka_runtime::Uptime;
use iruka_runtime::backoff::Backoff;
use tokio_util::task::AbortOnDropHandle;
use tonic::Code;

use super::Etcd;

/// What is kept under a lease.
pub trait Tenant: Send + 'static {
    /// In seconds. etcd grants no less than two, unless its election timeout has been lowered.
    const TTL: i64;
    const RENEW_EVERY: Duration;

    /// Writes the key under this lease, and says whether it could.
    fn move_in(&mut self, etcd: &Etcd, lease: i64) -> impl Future<Output = anyhow::Result<bool>> + Send;

    /// A keep-alive that was sent at this moment has succeeded, with the key in place.
    fn renewed(&mut self, _sent: Uptime) {}
}

pub struct Lease {
    etcd: Arc<Etcd>,
    /// Zero while there is none.
    id: Arc<AtomicI64>,
    upkeep: AbortOnDropHandle<()>,
}

impl Lease {
    pub fn keep(etcd: &Arc<Etcd>, tenant: impl Tenant) -> Self {
        let id = Arc::new(AtomicI64::new(0));
        let upkeep = AbortOnDropHandle::new(tokio::spawn(upkeep(Arc::clone(etcd), tenant, Arc::clone(&id))));
        Self { etcd: Arc::clone(etcd), id, upkeep }
    }

    /// If etcd is away, the lease runs out by itself.
    pub async fn revoke(self) {
        self.upkeep.abort();
        _ = self.upkeep.await;
        if let id @ 1.. = self.id.load(Ordering::Relaxed) {
            _ = self.etcd.revoke(id).await;
        }
    }
}

async fn upkeep<T: Tenant>(etcd: Arc<Etcd>, mut tenant: T, id: Arc<AtomicI64>) {
    let mut has_moved_in = false;
    let mut backoff = Backoff::default();
    loop {
        let step = async {
            let (mut lease, sent) = (id.load(Ordering::Relaxed), Uptime::now());
            if lease == 0 || !etcd.renew(lease).await? {
                has_moved_in = false;
                lease = etcd.grant(T::TTL).await?;
                id.store(lease, Ordering::Relaxed);
            }
            if has_moved_in {
                tenant.renewed(sent);
            } else {
                has_moved_in = tenant.move_in(&etcd, lease).await?;
            }
            anyhow::Ok(())
        };
        match step.await {
            Ok(()) => {
                if !backoff.is_fresh() {
                    tracing::info!("etcd answers again");
                }
                backoff.reset();
                tokio::time::sleep(T::RENEW_EVERY).await;
            }
            Err(error) => {
                if backoff.is_fresh() {
                    tracing::warn!("{error:#}; trying again");
                }
                backoff.wait().await;
            }
        }
    }
}

impl Etcd {
    pub(super) async fn grant(&self, ttl: i64) -> anyhow::Result<i64> {
        self.call(|mut client| async move { Ok(client.lease_grant(ttl, None).await?.id()) }).await
    }

    /// False if the lease has run out or was revoked.
    async fn renew(&self, lease: i64) -> anyhow::Result<bool> {
        // Opening the stream sends one keep-alive and reads its answer, in which a TTL of 0 becomes this error.
        self.call(|mut client| async move {
            match client.lease_keep_alive(lease).await {
                Err(Error::LeaseKeepAliveError(_)) => Ok(false),
                opened => opened.map(|_| true),
            }
        })
        .await
    }

    /// A lease that is gone already is as good as revoked.
    pub(super) async fn revoke(&self, lease: i64) -> anyhow::Result<()> {
        self.call(|mut client| async move {
            match client.lease_revoke(lease).await {
                Err(Error::GRpcStatus(status)) if status.code() == Code::NotFound => Ok(()),
                revoked => revoked.map(drop),
            }
        })
        .await
    }
}
