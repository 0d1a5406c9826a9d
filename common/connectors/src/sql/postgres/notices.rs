//! sqlx gives a server's notices only to `tracing`, so a statement runs under a subscriber that takes just those.

use std::fmt::Debug;
use std::sync::LazyLock;

use tracing::field::Field;
use tracing::instrument::WithSubscriber;
use tracing::span::{Attributes, Id, Record};
use tracing::{Dispatch, Event, Level, Metadata, Subscriber};

use crate::sql::Notices;

tokio::task_local! {
    static TAKER: Notices;
}

/// There is one for all, since making one has every place that logs asked again.
static LISTENER: LazyLock<Dispatch> = LazyLock::new(|| Dispatch::new(Listener));

pub async fn passed_to<T>(notices: &Notices, running: impl Future<Output = T>) -> T {
    TAKER.scope(notices.clone(), running.with_subscriber(LISTENER.clone())).await
}

struct Listener;

impl Subscriber for Listener {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target() == "sqlx::postgres::notice"
    }

    fn event(&self, event: &Event<'_>) {
        let severity = match *event.metadata().level() {
            Level::ERROR | Level::WARN => "WARNING",
            Level::INFO => "NOTICE",
            Level::DEBUG => "DEBUG",
            _ => "INFO",
        };
        event.record(&mut Message(severity));
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
}

/// With its severity.
struct Message(&'static str);

impl tracing::field::Visit for Message {
    fn record_str(&mut self, _: &Field, text: &str) {
        TAKER.try_with(|take| take(&format!("{}: {text}", self.0))).ok();
    }

    fn record_debug(&mut self, _: &Field, _: &dyn Debug) {}
}
