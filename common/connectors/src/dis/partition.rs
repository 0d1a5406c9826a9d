//! Where a reader stands in one partition, and when it asks for more.

use std::collections::VecDeque;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use iruka_model::Time;
use iruka_model::event::{Body, Origin, Passed, Reading, Record, preview};
use tokio::time::Instant;

use super::failure::{Failure, Kind, back_off, pause_after_failures};
use super::stream::{LEAST_FETCH_BYTES, Listed, MOST_FETCH_BYTES, Place, Status, Stored, Stream};

/// How many failures in a row are ridden out. Throttling is not counted.
pub const TOLERATED_FAULTS: u32 = 4;

pub struct Partition {
    number: u32,
    /// After all that is in `ready`.
    next: i64,
    /// It only saves a call: one for `next` can be had at any time.
    cursor: Option<String>,
    listed: Listed,
    /// DIS has said that `next` is out of range, and the next listing tells on which side.
    is_astray: bool,
    fetch_bytes: usize,
    poll_at: Instant,
    /// Each of these counts polls in a row.
    empty_polls: u32,
    failures: u32,
    faults: u32,
    pub ready: VecDeque<Reading>,
}

impl Partition {
    pub fn new(number: u32, next: i64) -> Self {
        Self {
            number,
            next,
            cursor: None,
            listed: Listed::default(),
            is_astray: false,
            fetch_bytes: LEAST_FETCH_BYTES,
            poll_at: Instant::now(),
            empty_polls: 0,
            failures: 0,
            faults: 0,
            ready: VecDeque::new(),
        }
    }

    pub fn end(&self) -> i64 {
        self.listed.held.end.max(self.next)
    }

    pub fn is_astray(&self) -> bool {
        self.is_astray
    }

    /// `None` while a poll would be of no use.
    pub fn poll_at(&self) -> Option<Instant> {
        let may_have_more = match self.listed.status {
            Status::Active => true,
            Status::Deleted => self.is_behind(),
            Status::Creating | Status::Expired => false,
        };
        (may_have_more && !self.is_astray && self.ready.is_empty()).then_some(self.poll_at)
    }

    fn is_behind(&self) -> bool {
        self.next < self.listed.held.end
    }

    /// A partition that is no longer listed counts as an expired one.
    pub fn learn(&mut self, listed: Option<Listed>) {
        let (listed, known_end) = (listed.unwrap_or_default(), self.listed.held.end);
        let (oldest, mut end) = (listed.held.start, listed.held.end);
        if listed.status == Status::Expired {
            end = end.max(known_end);
            self.skip_to(end, "their partition had expired");
        } else if self.is_astray && self.next > end {
            // A listing alone proves nothing, since it may be older than the last records that were read.
            let why = format!(
                "partition {} ends at {end}, before the position {}: the stream has been made anew",
                self.number, self.next
            );
            self.ready.push_back(Reading::Lost { partition: self.number, next: oldest, why });
            self.next = oldest;
        } else if self.next < oldest {
            self.skip_to(oldest, "they had expired");
            self.cursor = None;
        }
        self.is_astray = false;
        self.listed = Listed { held: oldest..end, ..listed };
        if end > known_end && self.is_behind() && self.failures == 0 {
            self.poll_at = Instant::now();
        }
    }

    fn skip_to(&mut self, next: i64, cause: &str) {
        if self.next < next {
            let (partition, first, last) = (self.number, self.next, next - 1);
            let why = format!("records {first} to {last} of partition {partition} were not read: {cause}");
            self.ready.push_back(Reading::Lost { partition, next, why });
            self.next = next;
        }
    }

    /// A quiet partition is left alone for up to `longest_rest`.
    pub async fn poll(&mut self, stream: &Stream, longest_rest: Duration) -> crate::Result<()> {
        let pause = match self.fetch(stream).await {
            Ok(records) => {
                (self.failures, self.faults) = (0, 0);
                self.take(records, longest_rest)
            }
            Err(failure) => self.recover(failure)?,
        };
        self.poll_at = Instant::now() + pause;
        Ok(())
    }

    async fn fetch(&mut self, stream: &Stream) -> Result<Vec<Stored>, Failure> {
        let cursor = match &self.cursor {
            Some(cursor) => cursor,
            None => self.cursor.insert(stream.cursor(self.number, Place::Sequence(self.next)).await?),
        };
        let mut batch = stream.fetch(cursor, self.fetch_bytes).await?;
        let records = batch.take_records();
        self.cursor = batch.next_partition_cursor.filter(|cursor| !cursor.is_empty());
        Ok(records)
    }

    /// Gives the pause before the next poll.
    fn take(&mut self, records: Vec<Stored>, longest_rest: Duration) -> Duration {
        let largest = records.iter().filter_map(|record| record.data.as_ref()).map(String::len).max();
        for record in records {
            if record.sequence_number >= self.next {
                self.skip_to(record.sequence_number, "they had expired");
                self.next += 1;
                self.ready.push_back(Reading::Record(decode(self.number, record)));
            }
        }
        if !self.ready.is_empty() {
            self.empty_polls = 0;
            self.fetch_bytes = (2 * largest.unwrap_or_default()).clamp(LEAST_FETCH_BYTES, MOST_FETCH_BYTES);
        } else if self.is_behind() && self.fetch_bytes < MOST_FETCH_BYTES {
            // The listing shows a record that did not come, so that record may be too large.
            self.fetch_bytes = (2 * self.fetch_bytes).min(MOST_FETCH_BYTES);
        } else {
            self.empty_polls = self.empty_polls.saturating_add(1);
            return back_off(self.empty_polls, longest_rest);
        }
        Duration::ZERO
    }

    /// Gives the pause before the next poll.
    fn recover(&mut self, failure: Failure) -> crate::Result<Duration> {
        match failure.kind {
            Kind::Throttled | Kind::Fault => {}
            Kind::StaleCursor => self.cursor = None,
            Kind::OutOfRange => (self.cursor, self.is_astray) = (None, true),
            Kind::NotPermitted | Kind::ReplyTooLarge | Kind::Refused => return Err(failure.why),
        }
        self.failures = self.failures.saturating_add(1);
        self.faults += u32::from(failure.kind != Kind::Throttled);
        if self.faults > TOLERATED_FAULTS {
            Err(failure.why)
        } else {
            Ok(pause_after_failures(self.failures))
        }
    }
}

fn decode(partition: u32, record: Stored) -> Record {
    let data = record.data.unwrap_or_default();
    Record {
        partition,
        sequence: record.sequence_number,
        at: record
            .timestamp
            .and_then(|time| jiff::Timestamp::from_millisecond(time).ok())
            .map(|time| Time::from_micros(time.as_microsecond())),
        body: match STANDARD.decode(&data) {
            Ok(bytes) => Body::new(&bytes),
            Err(_) => Body::Unfit(Passed::NotText, "it is not base64".to_owned(), preview(data.as_bytes())),
        },
        origin: Origin::of_message(record.partition_key.as_deref().map(str::as_bytes)),
    }
}
