//! Tells listeners what has changed. All of one server's share one stream from the leader, which is open only
//! while there are any, and which none of them can hold up.

use std::pin::pin;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use futures::{Stream, StreamExt};
use iruka_model::access::Role;
use iruka_model::audit::AuditRecord;
use iruka_model::news::{Bulletin, News, Subject};
use tokio::sync::broadcast;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::rights::RECHECK_EVERY;
use super::{Caller, Service};
use crate::error::Result;

/// The bulletins that a listener may fall behind by. After that it hears that anything may have changed.
const BULLETINS_HELD: usize = 256;

#[derive(Default)]
pub(super) struct Listeners {
    relay: Mutex<Weak<Relay>>,
    dismissed: CancellationToken,
}

struct Relay {
    bulletins: broadcast::Sender<Bulletin>,
    _reading: AbortOnDropHandle<()>,
}

impl Service {
    /// Begins with [`News::everything`], which also follows a gap or a change of the caller's roles.
    pub fn changes(self: Arc<Self>, mut caller: Caller) -> Result<impl Stream<Item = Result<News>>> {
        caller.require_more_than_a_topic()?;
        let dismissed = self.listeners.dismissed.clone().cancelled_owned();
        let news = async_stream::try_stream! {
            let (_relay, bulletins, is_new) = self.listen();
            // A new relay gets that from the leader, at the moment from which it misses nothing.
            if !(is_new && self.leader.is_connected()) {
                yield News::everything();
            }
            let mut bursts = pin!(iruka_runtime::bursts(bulletins, Duration::ZERO));
            let mut recheck_at = Instant::now() + RECHECK_EVERY;
            loop {
                let mut all = timeout_at(recheck_at, bursts.next()).await.ok().flatten().map(News::merge).unwrap_or_default();
                if Instant::now() >= recheck_at || all.iter().any(|news| news.subjects.contains(&Subject::Settings)) {
                    let renewed = Arc::clone(&self).renew(&caller).await?;
                    if renewed.is_admin() != caller.is_admin() || renewed.roles().ne(caller.roles()) {
                        all = vec![News::everything()];
                    }
                    (caller, recheck_at) = (renewed, Instant::now() + RECHECK_EVERY);
                }
                for news in all {
                    if let Some(news) = audible(&caller, news) {
                        yield news;
                    }
                }
            }
        };
        Ok(news.take_until(dismissed))
    }

    /// Their streams have no end of their own, and would hold up a shutdown.
    pub fn dismiss_listeners(&self) {
        self.listeners.dismissed.cancel();
    }

    /// For what this server has written itself, once that is committed.
    pub(super) fn announce(&self, AuditRecord { entry, .. }: &AuditRecord) {
        let is_setting = !(entry.action.starts_with("session.") || entry.action.ends_with(".refuse"));
        let subjects = [Subject::Audit].into_iter().chain(is_setting.then_some(Subject::Settings)).collect();
        self.leader.announce(&[News { workspace: entry.workspace.clone(), subjects }]);
    }

    /// Also says whether the relay is new.
    fn listen(self: &Arc<Self>) -> (Arc<Relay>, broadcast::Receiver<Bulletin>, bool) {
        let mut shared = self.listeners.relay.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(relay) = shared.upgrade() {
            let receiver = relay.bulletins.subscribe();
            return (relay, receiver, false);
        }
        let (bulletins, receiver) = broadcast::channel(BULLETINS_HELD);
        let (service, sender) = (Arc::clone(self), bulletins.clone());
        let reading = tokio::spawn(async move {
            let mut bulletins = pin!(service.leader.news());
            while let Some(news) = bulletins.next().await {
                _ = sender.send(Bulletin::from(news));
            }
        });
        let relay = Arc::new(Relay { bulletins, _reading: AbortOnDropHandle::new(reading) });
        *shared = Arc::downgrade(&relay);
        (relay, receiver, true)
    }
}

/// The part that is about what the caller may read.
fn audible(caller: &Caller, mut news: News) -> Option<News> {
    let reads_audit = match &news.workspace {
        Some(workspace) => caller.role(workspace)? == Role::Admin,
        None => caller.is_admin() || news.is_everything(),
    };
    news.subjects.retain(|&subject| reads_audit || subject != Subject::Audit);
    (!news.subjects.is_empty()).then_some(news)
}
