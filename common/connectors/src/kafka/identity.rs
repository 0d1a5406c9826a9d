//! Asks for the ids of a topic and its cluster. `rdkafka` does not wrap the one call, and leaks memory in the other.
#![expect(unsafe_code, reason = "librdkafka has only a C interface for it")]

use std::ffi::{CStr, CString};
use std::ptr;
use std::time::Duration;

use iruka_model::bookmark::StreamId;
use rdkafka::bindings::*;
use rdkafka::consumer::Consumer;
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::metadata::MetadataTopic;

use super::client::NativeConsumer;

/// Blocks. It asks a leader of the topic, since reading should not depend on any other broker.
pub fn identify(consumer: &NativeConsumer, topic: &MetadataTopic, wait: Duration) -> KafkaResult<StreamId> {
    let leader = topic.partitions().iter().map(|partition| partition.leader()).find(|leader| *leader >= 0);
    let leader = leader.ok_or(KafkaError::MetadataFetch(Code::LeaderNotAvailable))?;
    let id =
        topic_id(consumer, &CString::new(topic.name())?, leader, wait).map_err(KafkaError::MetadataFetch)?;
    Ok(StreamId { home: cluster_id(consumer), id })
}

/// As of the last metadata.
fn cluster_id(consumer: &NativeConsumer) -> String {
    // SAFETY: the client is alive, and the text is ours to free.
    unsafe {
        let client = consumer.client().native_ptr();
        let text = rd_kafka_clusterid(client, 0);
        if text.is_null() {
            return String::new();
        }
        let id = CStr::from_ptr(text).to_string_lossy().into_owned();
        rd_kafka_mem_free(client, text.cast());
        id
    }
}

fn topic_id(
    consumer: &NativeConsumer,
    topic: &CStr,
    broker: i32,
    wait: Duration,
) -> Result<Option<String>, Code> {
    let (client, millis) = (consumer.client().native_ptr(), wait.as_millis() as i32);
    // SAFETY: the client is alive. The request copies the names and the options, and holds on to the queue for as long
    // as it needs it. The event is ours until it is destroyed.
    unsafe {
        let options =
            rd_kafka_AdminOptions_new(client, rd_kafka_admin_op_t::RD_KAFKA_ADMIN_OP_DESCRIBETOPICS);
        rd_kafka_AdminOptions_set_request_timeout(options, millis, ptr::null_mut(), 0);
        rd_kafka_AdminOptions_set_broker(options, broker, ptr::null_mut(), 0);
        let names = rd_kafka_TopicCollection_of_topic_names(&mut topic.as_ptr(), 1);
        let queue = rd_kafka_queue_new(client);
        rd_kafka_DescribeTopics(client, names, options, queue);
        let event = rd_kafka_queue_poll(queue, millis);
        let id = if event.is_null() { Err(Code::OperationTimedOut) } else { described_id(event) };
        rd_kafka_event_destroy(event);
        rd_kafka_queue_destroy(queue);
        rd_kafka_TopicCollection_destroy(names);
        rd_kafka_AdminOptions_destroy(options);
        id
    }
}

/// # Safety
///
/// The event is librdkafka's answer to `DescribeTopics`.
unsafe fn described_id(event: *mut rd_kafka_event_t) -> Result<Option<String>, Code> {
    let check = |code: Code| if code == Code::NoError { Ok(()) } else { Err(code) };
    // SAFETY: all of these live as long as the event. The code of a null error is `NoError`.
    let (high, low) = unsafe {
        check(rd_kafka_event_error(event).into())?;
        let mut count = 0;
        let topics =
            rd_kafka_DescribeTopics_result_topics(rd_kafka_event_DescribeTopics_result(event), &mut count);
        if count != 1 {
            return Err(Code::BadMessage);
        }
        check(rd_kafka_error_code(rd_kafka_TopicDescription_error(*topics)).into())?;
        let id = rd_kafka_TopicDescription_topic_id(*topics);
        (rd_kafka_Uuid_most_significant_bits(id), rd_kafka_Uuid_least_significant_bits(id))
    };
    // A broker without topic ids leaves it zero.
    Ok(((high, low) != (0, 0)).then(|| format!("{high:016x}{low:016x}")))
}
