use std::future::Future;
use std::path::PathBuf;
use std::time::Duration;

use rdkafka::ClientConfig;
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::client::DefaultClientContext;
use rdkafka::producer::{FutureProducer, FutureRecord, Producer};

use crate::{DEADLINE, eventually};

/// The broker that `scripts/test` starts, as any other program would use it. Tests share it, each with its own topics.
pub struct Kafka {
    address: String,
    folder: PathBuf,
    pub admin: AdminClient<DefaultClientContext>,
    producer: FutureProducer,
}

impl Kafka {
    /// A test passes `iruka_store::testing::service`, and returns if there is no broker.
    pub fn find(variable: impl Fn(&str) -> Option<String>) -> Option<Self> {
        let address = variable("IRUKA_TEST_KAFKA")?.trim_start_matches("kafka://").to_owned();
        Some(Self {
            folder: variable("IRUKA_TEST_KAFKA_FOLDER")?.into(),
            admin: config(&address).create().expect("an admin client"),
            producer: config(&address).create().expect("a producer"),
            address,
        })
    }

    /// Of the plaintext listener.
    pub fn url(&self) -> String {
        format!("kafka://{}", self.address)
    }

    /// One of those that `scripts/lib/kafka.sh` lists, such as `password`, `ca.pem` or `tls.port`.
    pub fn file(&self, name: &str) -> String {
        std::fs::read_to_string(self.folder.join(name)).expect(name).trim_end().to_owned()
    }

    /// For a client of the test's own.
    pub fn config(&self) -> ClientConfig {
        config(&self.address)
    }

    pub fn unused_name() -> String {
        format!("test-{:016x}", rand::random::<u64>())
    }

    /// Makes a topic, and gives its name.
    pub fn topic(&self, partitions: i32) -> String {
        let name = Self::unused_name();
        self.create(&name, partitions, &[]);
        name
    }

    pub fn create(&self, name: &str, partitions: i32, settings: &[(&str, &str)]) {
        let topic = NewTopic::new(name, partitions, TopicReplication::Fixed(1));
        let topic = settings.iter().fold(topic, |topic, (key, value)| topic.set(key, value));
        let made = Self::finish(self.admin.create_topics([&topic], &AdminOptions::new()));
        made.expect("an answer").remove(0).expect("a new topic");
        self.await_partitions(name, partitions);
    }

    pub fn delete(&self, topic: &str) {
        Self::finish(self.admin.delete_topics(&[topic], &AdminOptions::new())).expect("an answer");
        self.await_partitions(topic, 0);
    }

    /// The broker learns of a change a moment after it has confirmed it. A topic that is missing has none.
    pub fn await_partitions(&self, topic: &str, count: i32) {
        let client = self.producer.client();
        eventually("the broker has the topic's partitions", || {
            let metadata = client.fetch_metadata(Some(topic), DEADLINE).expect("metadata");
            let is_served =
                |partition| client.fetch_watermarks(topic, partition, Duration::from_secs(1)).is_ok();
            metadata.topics()[0].partitions().len() == count as usize && (0..count).all(is_served)
        });
    }

    /// Returns once all are stored, in any partitions.
    pub fn send(&self, topic: &str, values: impl IntoIterator<Item: AsRef<[u8]>>) {
        let values = Vec::from_iter(values);
        self.produce(values.iter().map(|value| FutureRecord::to(topic).payload(value.as_ref())));
    }

    pub fn produce<'a>(&self, records: impl IntoIterator<Item = FutureRecord<'a, [u8], [u8]>>) {
        Self::produce_with(&self.producer, records);
    }

    pub fn produce_with<'a>(
        producer: &FutureProducer,
        records: impl IntoIterator<Item = FutureRecord<'a, [u8], [u8]>>,
    ) {
        let queue =
            |record| producer.send_result(record).map_err(|(error, _)| error).expect("room for a record");
        for delivery in records.into_iter().map(queue).collect::<Vec<_>>() {
            Self::finish(delivery).expect("an answer").map_err(|(error, _)| error).expect("a stored record");
        }
    }

    /// Waits for a call of `rdkafka`, which needs no runtime.
    pub fn finish<T>(call: impl Future<Output = T>) -> T {
        futures::executor::block_on(call)
    }
}

fn config(address: &str) -> ClientConfig {
    let mut config = ClientConfig::new();
    config
        .set("bootstrap.servers", address)
        .set("allow.auto.create.topics", "false")
        .set("enable.metrics.push", "false")
        .set("linger.ms", "0")
        .set("sticky.partitioning.linger.ms", "0")
        .set("max.in.flight", "1")
        .set("message.max.bytes", "8000000")
        .set("queue.buffering.max.messages", "0");
    config
}
