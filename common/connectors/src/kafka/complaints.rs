//! Why a client cannot reach its brokers. librdkafka says so only on the side, while the call just times out.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard};

use rdkafka::ClientContext;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::ConsumerContext;
use rdkafka::error::{KafkaError, RDKafkaErrorCode};

const MOST_CAUSES: usize = 4;

#[derive(Clone, Default)]
pub struct Complaints(Arc<Mutex<Heard>>);

#[derive(Default)]
pub struct Heard {
    /// Of any kind, and never reset.
    pub notices: u64,
    pub all_are_down: bool,
    pub sign_in_failed: bool,
    causes: BTreeSet<String>,
}

impl Complaints {
    pub fn heard(&self) -> MutexGuard<'_, Heard> {
        self.0.lock().expect("no panic under this lock")
    }

    pub fn forget(&self) {
        let mut heard = self.heard();
        *heard = Heard { notices: heard.notices, ..Heard::default() };
    }

    pub fn cause(&self) -> Option<String> {
        let causes: Vec<_> = self.heard().causes.iter().cloned().collect();
        (!causes.is_empty()).then(|| causes.join("; "))
    }
}

impl ClientContext for Complaints {
    fn log(&self, _: RDKafkaLogLevel, facility: &str, message: &str) {
        let mut heard = self.heard();
        heard.notices += 1;
        if facility == "FAIL" && heard.causes.len() < MOST_CAUSES {
            heard.causes.insert(reword(message));
        }
    }

    fn error(&self, error: KafkaError, _: &str) {
        let mut heard = self.heard();
        heard.notices += 1;
        heard.all_are_down |= error.rdkafka_error_code() == Some(RDKafkaErrorCode::AllBrokersDown);
        heard.sign_in_failed |= error.rdkafka_error_code() == Some(RDKafkaErrorCode::Authentication);
    }
}

impl ConsumerContext for Complaints {}

/// From `ssl://HOST:PORT/NODE: CAUSE (after 3ms in state CONNECT)` to a text that is the same each time, and whose
/// advice is about a connection's options and not about librdkafka's properties.
fn reword(message: &str) -> String {
    let (message, state) = message.rsplit_once(" (after ").unwrap_or((message, ""));
    let Some((broker, cause)) = message.split_once(": ") else { return message.to_owned() };
    let address = broker.rsplit('/').nth(1).unwrap_or(broker);
    let protocol = broker.split_once("://").map_or("", |(protocol, _)| protocol);
    let cause = if cause.contains("certificate verify failed") {
        "the broker's certificate is not for this host name, or not from a trusted authority (see the option `ca`)"
    } else if cause.contains("alert bad certificate") || cause.contains("alert certificate required") {
        "the broker wants a client certificate that it trusts (see the options `certificate` and `key`)"
    } else if cause.contains("not valid in current SASL state") {
        "this port takes no SASL"
    } else if !cause.contains("Disconnected") {
        cause
    } else if state.contains("SSL_HANDSHAKE") {
        "the broker hung up; this port may be one without TLS"
    } else if state.contains("APIVERSION_QUERY") && !protocol.ends_with("ssl") {
        "the broker hung up; this port may need `tls=true`"
    } else if state.contains("state UP") && !protocol.starts_with("sasl") {
        "the broker hung up; if it does so every time, it may need a user, a password and the option `sasl`"
    } else {
        "the broker hung up"
    };
    format!("{address}: {cause}")
}
