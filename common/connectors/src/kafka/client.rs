//! A librdkafka client for async code. Making one, asking it and dropping it all block, so each gets a thread.

use std::ops::Deref;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use rdkafka::ClientConfig;
use rdkafka::config::FromClientConfigAndContext;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::metadata::{Metadata, MetadataTopic};
use rdkafka::producer::{FutureProducer, Producer};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep};

use super::complaints::Complaints;
use crate::Result;

/// How long a broker may be silent.
pub const PATIENCE: Duration = Duration::from_secs(10);
/// How long a failure may take to pass: a host's other address is tried, or a partition's new leader found.
const GRACE: Duration = Duration::from_secs(3);
const FIRST_WAIT: Duration = Duration::from_secs(1);
const PAUSE: Duration = Duration::from_millis(50);

pub type NativeConsumer = BaseConsumer<Complaints>;
pub type NativeProducer = FutureProducer<Complaints>;

pub trait Native: FromClientConfigAndContext<Complaints> + Send + Sync + 'static {
    fn metadata(&self, topic: &str, wait: Duration) -> KafkaResult<Metadata>;
    /// Hands one waiting notice to the complaints.
    fn pass_notice(&self);
}

impl Native for NativeConsumer {
    fn metadata(&self, topic: &str, wait: Duration) -> KafkaResult<Metadata> {
        self.fetch_metadata(Some(topic), wait)
    }

    fn pass_notice(&self) {
        self.poll(Duration::ZERO);
    }
}

impl Native for NativeProducer {
    fn metadata(&self, topic: &str, wait: Duration) -> KafkaResult<Metadata> {
        self.client().fetch_metadata(Some(topic), wait)
    }

    /// It has a thread that does so.
    fn pass_notice(&self) {}
}

/// Not on tokio's blocking pool, which a runtime waits for when it ends.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let (answer, answered) = oneshot::channel();
    let spawned = thread::Builder::new().name("kafka".into()).spawn(move || _ = answer.send(work()));
    spawned.map_err(|error| format!("cannot start a thread for Kafka: {error}"))?;
    answered.await.map_err(|_| "the Kafka client has failed".to_owned())
}

/// A value that is dropped on a thread of its own.
pub struct Detached<T: Send + 'static>(Option<T>);

impl<T: Send + 'static> Detached<T> {
    pub fn share(value: T) -> Arc<Self> {
        Arc::new(Self(Some(value)))
    }
}

impl<T: Send + 'static> Deref for Detached<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("a value until the drop")
    }
}

impl<T: Send + 'static> Drop for Detached<T> {
    fn drop(&mut self) {
        let value = self.0.take();
        _ = thread::Builder::new().name("kafka".into()).spawn(move || drop(value));
    }
}

pub struct Client<T: Native> {
    pub native: Arc<Detached<T>>,
    pub complaints: Complaints,
}

impl<T: Native> Client<T> {
    pub async fn new(config: ClientConfig) -> Result<Self> {
        let complaints = Complaints::default();
        let context = complaints.clone();
        match off_thread(move || config.create_with_context(context).map(Detached::share)).await? {
            Ok(native) => Ok(Self { native, complaints }),
            Err(KafkaError::ClientCreation(why)) => Err(format!("the connection cannot be used: {why}")),
            // Its text would repeat the value.
            Err(KafkaError::ClientConfig(_, _, property, _)) => {
                Err(format!("Kafka refuses this `{property}`"))
            }
            Err(error) => Err(error.to_string()),
        }
    }

    /// Why a connection has failed since the last call that succeeded.
    pub fn trouble(&self) -> Option<String> {
        loop {
            let before = self.complaints.heard().notices;
            self.native.pass_notice();
            if self.complaints.heard().notices == before {
                return self.complaints.cause();
            }
        }
    }

    /// Makes a blocking call, which is told how long it may wait, and again while its failure may pass.
    ///
    /// Nothing can interrupt a call, so the first waits are short. Else a client would go on offering a wrong password.
    pub async fn ask<A: Send + 'static>(
        &self,
        call: impl Fn(&T, Duration) -> KafkaResult<A> + Clone + Send + 'static,
    ) -> Result<A> {
        // What went wrong earlier may explain a failure, but must not decide on one.
        let earlier = self.trouble();
        self.complaints.forget();
        let (mut deadline, mut wait) = (Instant::now() + PATIENCE, FIRST_WAIT);
        loop {
            let (native, call, began) = (Arc::clone(&self.native), call.clone(), Instant::now());
            let allowed = wait.min(deadline - began).max(PAUSE);
            let answer = off_thread(move || call(&native, allowed)).await?;
            let cause = self.trouble();
            let code = match answer {
                Ok(answer) => {
                    self.complaints.forget();
                    return Ok(answer);
                }
                Err(error) => code_of(&error),
            };
            if !may_pass(code) {
                return Err(refusal(code));
            }
            let has_waited = began.elapsed() + PAUSE > allowed;
            if !has_waited || self.complaints.heard().all_are_down {
                deadline = deadline.min(began + GRACE);
            }
            if self.complaints.heard().sign_in_failed || Instant::now() + PAUSE >= deadline {
                let cause = cause.or(earlier).unwrap_or_else(|| describe(code));
                return Err(format!("cannot reach Kafka: {cause}"));
            }
            if has_waited { wait *= 3 } else { sleep(PAUSE).await }
        }
    }

    /// The outer error is of the connection, and the inner of the topic.
    pub async fn partitions(&self, topic: &str) -> Result<Result<u32>> {
        self.about(topic, |_, found, _| Ok(found.partitions().len() as u32)).await
    }

    /// Goes on from the topic's present metadata, with the errors of [`Self::partitions`].
    pub async fn about<A: Send + 'static>(
        &self,
        topic: &str,
        learn: fn(&T, &MetadataTopic, Duration) -> KafkaResult<A>,
    ) -> Result<Result<A>> {
        let name = topic.to_owned();
        self.ask(move |native, wait| {
            let metadata = native.metadata(&name, wait)?;
            let found = metadata.topics().first().ok_or(KafkaError::MetadataFetch(Code::BadMessage))?;
            Ok(match found.error().map(Code::from) {
                None => Ok(learn(native, found, wait)?),
                Some(code) if may_pass(code) => return Err(KafkaError::MetadataFetch(code)),
                Some(code) => Err(topic_refusal(&name, code)),
            })
        })
        .await
    }
}

pub fn code_of(error: &KafkaError) -> Code {
    error.rdkafka_error_code().unwrap_or(Code::Fail)
}

fn may_pass(code: Code) -> bool {
    matches!(
        code,
        Code::BrokerTransportFailure
            | Code::OperationTimedOut
            | Code::TimedOutQueue
            | Code::AllBrokersDown
            | Code::DestroyBroker
            | Code::Authentication
            | Code::SSL
            | Code::LeaderNotAvailable
            | Code::NotLeaderForPartition
            | Code::OffsetNotAvailable
            | Code::UnknownLeaderEpoch
            | Code::FencedLeaderEpoch
            | Code::UnknownPartition
    )
}

pub fn topic_refusal(topic: &str, code: Code) -> String {
    match code {
        Code::UnknownTopic | Code::UnknownTopicOrPartition => {
            format!("Kafka has no topic `{topic}`, and Iruka makes none")
        }
        Code::TopicAuthorizationFailed => format!("Kafka denies this connection's user the topic `{topic}`"),
        Code::MessageSizeTooLarge => {
            format!("the event is larger than the topic `{topic}` takes; see its `max.message.bytes`")
        }
        _ => refusal(code),
    }
}

fn refusal(code: Code) -> String {
    format!("Kafka answers: {}", describe(code))
}

/// A code shows as `Name (Broker: Text)`.
fn describe(code: Code) -> String {
    let shown = code.to_string();
    shown.split_once(": ").map_or(shown.as_str(), |(_, text)| text.trim_end_matches(')')).to_owned()
}
