//! The calls that read a stream.

use std::collections::BTreeMap;
use std::ops::Range;

use iruka_model::bookmark::StreamId;
use iruka_model::limits;
use serde::Deserialize;

use super::client::Client;
use super::failure::{Failure, Kind};
use super::settings::is_word;

/// Small, since no call limits the number of records.
pub const LEAST_FETCH_BYTES: usize = 64 * 1024;
/// More than any record, since DIS takes at most 5 MB in a request.
pub const MOST_FETCH_BYTES: usize = 8 * 1024 * 1024;

pub struct Stream {
    client: Client,
    name: String,
}

/// A partition, as it is listed.
#[derive(Clone, Default)]
pub struct Listed {
    pub status: Status,
    /// The sequence numbers of the records that it holds.
    pub held: Range<i64>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Status {
    Creating,
    /// It takes no more records, and can still be read.
    Deleted,
    #[default]
    Expired,
    #[serde(other)]
    Active,
}

#[derive(Clone, Copy)]
pub enum Place {
    Sequence(i64),
    Millisecond(i64),
}

#[derive(Deserialize)]
pub struct Batch {
    records: Option<Vec<Stored>>,
    pub next_partition_cursor: Option<String>,
}

#[derive(Deserialize)]
pub struct Stored {
    #[serde(deserialize_with = "sequence_number")]
    pub sequence_number: i64,
    /// In base64.
    pub data: Option<String>,
    pub partition_key: Option<String>,
    pub timestamp: Option<i64>,
}

impl Batch {
    pub fn take_records(&mut self) -> Vec<Stored> {
        self.records.take().unwrap_or_default()
    }
}

impl Stream {
    pub fn new(client: Client, name: &str) -> crate::Result<Self> {
        check_name(name).map(|()| Self { client, name: name.to_owned() })
    }

    /// The id is as of the first call, and so no newer than any of the partitions.
    pub async fn describe(&self) -> Result<(StreamId, BTreeMap<u32, Listed>), Failure> {
        #[derive(Deserialize)]
        struct Page {
            stream_id: Option<String>,
            create_time: Option<i64>,
            partitions: Vec<Entry>,
            has_more_partitions: Option<bool>,
        }
        #[derive(Deserialize)]
        struct Entry {
            partition_id: String,
            status: Status,
            sequence_number_range: Option<String>,
        }
        let (mut id, mut partitions, mut after) = (None, BTreeMap::new(), None);
        loop {
            let mut query = vec![("limit_partitions", "100")];
            query.extend(after.as_deref().map(|id| ("start_partitionId", id)));
            query.extend(self.client.stream_id().map(|id| ("stream_id", id)));
            let page: Page = self.client.get(&["streams", &self.name], &query).await?;
            let marks = [page.stream_id, page.create_time.map(|time| time.to_string())];
            id = id.or(marks.into_iter().flatten().reduce(|id, time| format!("{id}@{time}")));
            let known = partitions.len();
            for Entry { partition_id, status, sequence_number_range } in page.partitions {
                let held = match sequence_number_range.as_deref().and_then(range) {
                    Some(held) => held,
                    None if matches!(status, Status::Creating | Status::Expired) => 0..0,
                    None => return Err(Failure::unexpected("a partition has no range of sequence numbers")),
                };
                partitions.insert(partition_number(&partition_id)?, Listed { status, held });
                after = Some(partition_id);
            }
            if page.has_more_partitions != Some(true) {
                return Ok((StreamId { home: self.client.project().to_owned(), id }, partitions));
            } else if partitions.len() == known {
                return Err(Failure::unexpected("the list of partitions does not end"));
            }
        }
    }

    pub async fn cursor(&self, partition: u32, place: Place) -> Result<String, Failure> {
        #[derive(Deserialize)]
        struct Reply {
            partition_cursor: String,
        }
        let (kind, name, value) = match place {
            Place::Sequence(number) => ("AT_SEQUENCE_NUMBER", "starting-sequence-number", number),
            Place::Millisecond(time) => ("AT_TIMESTAMP", "timestamp", time),
        };
        let (partition, value) = (partition.to_string(), value.to_string());
        let mut query = vec![
            ("stream-name", &*self.name),
            ("partition-id", &partition),
            ("cursor-type", kind),
            (name, &value),
        ];
        query.extend(self.client.stream_id().map(|id| ("stream-id", id)));
        self.client.get(&["cursors"], &query).await.map(|reply: Reply| reply.partition_cursor)
    }

    /// Finds nothing if the next record is larger than `bytes`.
    pub async fn fetch(&self, cursor: &str, mut bytes: usize) -> Result<Batch, Failure> {
        loop {
            let query = [("partition-cursor", cursor), ("max_fetch_bytes", &bytes.to_string())];
            match self.client.get(&["records"], &query).await {
                // Tiny records are many times their size in JSON.
                Err(failure) if failure.kind == Kind::ReplyTooLarge && bytes > LEAST_FETCH_BYTES => {
                    bytes = bytes / 4 * 3;
                }
                outcome => return outcome,
            }
        }
    }

    /// For a place where there should be a record, whatever its size. It is `None` if that has expired.
    pub async fn record_at(&self, partition: u32, place: Place) -> Result<Option<Stored>, Failure> {
        let find = async {
            let (cursor, mut bytes) = (self.cursor(partition, place).await?, LEAST_FETCH_BYTES);
            while bytes <= MOST_FETCH_BYTES {
                if let Some(record) = self.fetch(&cursor, bytes).await?.take_records().into_iter().next() {
                    return Ok(Some(record));
                }
                bytes *= 2;
            }
            Ok(None)
        };
        match find.await {
            Err(Failure { kind: Kind::OutOfRange, .. }) => Ok(None),
            outcome => outcome,
        }
    }
}

pub fn check_name(stream: &str) -> crate::Result<()> {
    if is_word(stream) && stream.len() <= 64 {
        Ok(())
    } else {
        Err("the name of a DIS stream is 1 to 64 letters, digits, `-` and `_`".to_owned())
    }
}

pub fn partition_number(id: &str) -> Result<u32, Failure> {
    let number = id.trim_start_matches("shardId-").parse().ok().filter(|number| *number <= limits::PARTITION);
    number.ok_or_else(|| Failure::unexpected("a partition's id is not a number"))
}

/// There is always a number after it.
pub fn sequence(text: &str) -> Option<i64> {
    text.trim().parse().ok().filter(|number| (0..i64::MAX).contains(number))
}

fn sequence_number<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<i64, D::Error> {
    sequence(&String::deserialize(deserializer)?)
        .ok_or_else(|| serde::de::Error::custom("a bad sequence number"))
}

/// `[OLDEST : NEXT]`
fn range(text: &str) -> Option<Range<i64>> {
    let (oldest, next) = text.strip_prefix('[')?.strip_suffix(']')?.split_once(':')?;
    Some(sequence(oldest)?..sequence(next)?)
}
