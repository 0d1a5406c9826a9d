//! Fetches partitions through librdkafka's simple consumer, which `rdkafka` does not wrap.
//!
//! The consumer that it does wrap needs a group even for partitions that are assigned by hand, hides at which
//! offset a partition has ended, and panics at a header whose name is not UTF-8.
#![expect(unsafe_code, reason = "librdkafka has only a C interface for it")]

use std::collections::BTreeSet;
use std::ffi::{CString, c_void};
use std::ptr::{self, NonNull};
use std::sync::{Arc, Mutex};

use iruka_model::Time;
use iruka_model::event::{Body, Origin, Record};
use rdkafka::bindings::*;
use rdkafka::consumer::Consumer;
use rdkafka::error::RDKafkaErrorCode as Code;
use tokio::sync::Notify;

use super::ID_HEADER;
use super::client::{Detached, NativeConsumer, topic_refusal};
use crate::Result;

pub enum Fetched {
    Record(Record),
    /// All that is committed has been fetched.
    End {
        partition: u32,
        next: i64,
    },
    /// The broker does not have the offset, and the partition is fetched no more. Unlike the others, this can
    /// be from before the partition was last started.
    OutOfRange {
        partition: u32,
        offset: i64,
    },
    Failed(Code),
}

pub struct Fetcher {
    topic: NonNull<rd_kafka_topic_t>,
    /// All partitions share it, and so its bounds.
    queue: NonNull<rd_kafka_queue_t>,
    started: Mutex<BTreeSet<u32>>,
    /// Boxed, since librdkafka holds its address.
    arrived: Box<Notify>,
    name: String,
    /// The topic and the queue must not outlive it.
    _consumer: Arc<Detached<NativeConsumer>>,
}

// SAFETY: librdkafka's handles may be used from any thread, and from several at once.
unsafe impl Send for Fetcher {}
// SAFETY: as above.
unsafe impl Sync for Fetcher {}

impl Fetcher {
    pub fn new(consumer: Arc<Detached<NativeConsumer>>, name: &str) -> Result<Self> {
        unsafe extern "C" fn wake(_: *mut rd_kafka_t, arrived: *mut c_void) {
            // SAFETY: `drop` takes this callback back before the box goes.
            unsafe { &*arrived.cast::<Notify>() }.notify_one();
        }
        let (client, arrived) = (consumer.client().native_ptr(), Box::<Notify>::default());
        let c_name = CString::new(name).map_err(|error| error.to_string())?;
        // SAFETY: the client is alive, and the name is copied.
        let (topic, queue) = unsafe {
            let topic = NonNull::new(rd_kafka_topic_new(client, c_name.as_ptr(), ptr::null_mut()));
            let topic = topic.ok_or_else(|| topic_refusal(name, rd_kafka_last_error().into()))?;
            let queue = NonNull::new(rd_kafka_queue_new(client)).expect("a queue");
            let address = ptr::from_ref::<Notify>(&arrived).cast_mut().cast();
            rd_kafka_queue_cb_event_enable(queue.as_ptr(), Some(wake), address);
            (topic, queue)
        };
        Ok(Self {
            topic,
            queue,
            started: Mutex::default(),
            arrived,
            name: name.to_owned(),
            _consumer: consumer,
        })
    }

    /// Blocks. What was fetched of the partition before is dropped.
    pub fn start(&self, partition: u32, offset: i64) -> Result<()> {
        self.stop(partition);
        // SAFETY: both handles are alive, and the partition is not started.
        unsafe {
            if rd_kafka_consume_start_queue(
                self.topic.as_ptr(),
                partition as i32,
                offset,
                self.queue.as_ptr(),
            ) != 0
            {
                return Err(topic_refusal(&self.name, rd_kafka_last_error().into()));
            }
        }
        self.started.lock().expect("no panic under this lock").insert(partition);
        Ok(())
    }

    /// Blocks, though not on the network.
    pub fn stop(&self, partition: u32) {
        if self.started.lock().expect("no panic under this lock").remove(&partition) {
            // SAFETY: the topic is alive, and the partition was started.
            unsafe { rd_kafka_consume_stop(self.topic.as_ptr(), partition as i32) };
        }
    }

    /// Safe to cancel.
    pub async fn next(&self) -> Fetched {
        loop {
            match self.try_next() {
                Some(fetched) => return fetched,
                None => self.arrived.notified().await,
            }
        }
    }

    pub fn try_next(&self) -> Option<Fetched> {
        // SAFETY: the queue is alive. The message is ours until it is destroyed, and nothing borrowed from it is kept.
        unsafe {
            let message = NonNull::new(rd_kafka_consume_queue(self.queue.as_ptr(), 0))?;
            let fetched = copy(message.as_ref());
            rd_kafka_message_destroy(message.as_ptr());
            Some(fetched)
        }
    }
}

/// # Safety
///
/// The message is one that librdkafka has handed out, in its place.
unsafe fn copy(message: &rd_kafka_message_t) -> Fetched {
    let partition = message.partition as u32;
    match Code::from(message.err) {
        Code::NoError => {}
        Code::PartitionEOF => return Fetched::End { partition, next: message.offset },
        Code::AutoOffsetReset => return Fetched::OutOfRange { partition, offset: message.offset },
        code => return Fetched::Failed(code),
    }
    let (mut headers, mut id, mut id_length) = (ptr::null_mut(), ptr::null(), 0);
    // SAFETY: each pointer is null or comes with its length, and lives as long as the message. A call that finds
    // nothing leaves its pointer null.
    let (millis, value, id) = unsafe {
        let bytes = |start: *const c_void, length| {
            (!start.is_null()).then(|| std::slice::from_raw_parts(start.cast::<u8>(), length))
        };
        rd_kafka_message_headers(message, &mut headers);
        if !headers.is_null() {
            rd_kafka_header_get_last(headers, ID_HEADER.as_ptr(), &mut id, &mut id_length);
        }
        (
            rd_kafka_message_timestamp(message, ptr::null_mut()),
            bytes(message.payload, message.len),
            bytes(id, id_length),
        )
    };
    Fetched::Record(Record {
        partition,
        sequence: message.offset,
        at: (millis >= 0).then(|| Time::from_micros(millis.saturating_mul(1000))),
        body: Body::new(value.unwrap_or_default()),
        origin: Origin::of_message(id),
    })
}

impl Drop for Fetcher {
    fn drop(&mut self) {
        let started = self.started.get_mut().expect("no panic under this lock").clone();
        started.into_iter().for_each(|partition| self.stop(partition));
        // SAFETY: nothing is fetched any more, and neither handle is used again.
        unsafe {
            rd_kafka_queue_cb_event_enable(self.queue.as_ptr(), None, ptr::null_mut());
            rd_kafka_queue_destroy(self.queue.as_ptr());
            rd_kafka_topic_destroy(self.topic.as_ptr());
        }
    }
}
