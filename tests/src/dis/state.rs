//! What the stand-in holds. Tests change it directly.

use std::collections::{BTreeMap, VecDeque};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;

use super::{Asked, Operation, PROJECT};

pub struct State {
    pub project: String,
    pub streams: BTreeMap<String, Stream>,
    /// Makes the key a temporary one.
    pub security_token: Option<String>,
    /// Takes only the scheme whose `Authorization` has this word: `Access` or `Credential`.
    pub only_scheme: Option<&'static str>,
    /// `errorCode` and `message`, in place of `error_code` and `error_msg`.
    pub camel_case_errors: bool,
    pub asked: Vec<Asked>,
    pub(super) faults: BTreeMap<Operation, VecDeque<Fault>>,
    /// A cursor's text is its index here.
    pub(super) cursors: Vec<Cursor>,
    /// The checkpoints of each app, by stream and partition.
    pub(super) apps: BTreeMap<String, BTreeMap<(String, usize), serde_json::Value>>,
}

#[derive(Clone)]
pub enum Fault {
    /// With this code of DIS, and nothing is done.
    Refuse(u32),
    /// HTTP 200, in which the first record has failed with this code.
    FailRecord(u32),
    /// The call is carried out, and a gateway says that it timed out.
    LoseReply,
    /// This status and body, and nothing is done.
    Reply(u16, String),
    Redirect(String),
    /// No reply ever comes.
    Silence,
}

pub struct Stream {
    pub id: String,
    /// In milliseconds.
    pub create_time: i64,
    pub partitions: Vec<Partition>,
    /// Makes it another account's, to be found only with this id.
    pub foreign_id: Option<String>,
}

pub struct Partition {
    pub status: &'static str,
    /// Records before this one have expired.
    pub oldest: usize,
    /// By sequence number.
    pub records: Vec<Stored>,
}

#[derive(Clone)]
pub struct Stored {
    /// As it was sent, which should be base64.
    pub data: String,
    pub key: Option<String>,
    /// In milliseconds.
    pub timestamp: i64,
}

#[derive(Clone)]
pub(super) struct Cursor {
    pub stream: String,
    pub partition: usize,
    pub next: usize,
    pub has_expired: bool,
}

impl State {
    pub(super) fn new() -> Self {
        Self {
            project: PROJECT.to_owned(),
            streams: BTreeMap::new(),
            security_token: None,
            only_scheme: None,
            camel_case_errors: false,
            asked: Vec::new(),
            faults: BTreeMap::new(),
            cursors: Vec::new(),
            apps: BTreeMap::new(),
        }
    }

    pub fn stream(&mut self, name: &str) -> &mut Stream {
        self.streams.get_mut(name).expect("the stream")
    }

    pub fn partition(&mut self, stream: &str, number: usize) -> &mut Partition {
        &mut self.stream(stream).partitions[number]
    }

    pub fn expire_cursors(&mut self) {
        self.cursors.iter_mut().for_each(|cursor| cursor.has_expired = true);
    }
}

impl Stream {
    pub fn new(partitions: usize) -> Self {
        let now = Timestamp::now();
        let (id, create_time) = (format!("{:x}", now.as_nanosecond()), now.as_millisecond());
        let mut stream = Self { id, create_time, partitions: Vec::new(), foreign_id: None };
        (0..partitions).for_each(|_| _ = stream.add_partition());
        stream
    }

    pub fn add_partition(&mut self) -> &mut Partition {
        self.partitions.push_mut(Partition { status: "ACTIVE", oldest: 0, records: Vec::new() })
    }

    /// Partition by partition, expired ones too.
    pub fn texts(&self) -> Vec<String> {
        let records = self.partitions.iter().flat_map(|partition| &partition.records);
        records
            .map(|record| String::from_utf8(STANDARD.decode(&record.data).expect("base64")).expect("text"))
            .collect()
    }
}

impl Partition {
    pub fn append(&mut self, data: impl Into<String>, key: Option<String>) -> &mut Stored {
        self.records.push_mut(Stored { data: data.into(), key, timestamp: Timestamp::now().as_millisecond() })
    }
}
