//! A log travels, and is stored, as compressed pieces that each know their place.

use crate::AttemptId;

/// Tells a REST client at which byte of a log an answer begins, so that it can go on from where one broke off.
pub const OFFSET_HEADER: &str = "iruka-offset";

#[derive(Clone, Debug, PartialEq)]
pub struct LogChunk {
    pub attempt: AttemptId,
    /// The length of the log up to and including this chunk.
    pub end: u64,
    /// The length of this chunk's text.
    pub length: u32,
    /// The text, as one LZ4 block.
    pub compressed: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
#[error("a chunk of the log of attempt {0} is damaged")]
pub struct DamagedChunk(AttemptId);

impl LogChunk {
    /// The most text that one chunk holds.
    pub const MAX_LENGTH: usize = 1024 * 1024;

    pub fn new(attempt: AttemptId, start: u64, text: &[u8]) -> Self {
        let length = text.len() as u32;
        Self { attempt, end: start + u64::from(length), length, compressed: lz4_flex::block::compress(text) }
    }

    pub fn start(&self) -> u64 {
        self.end - u64::from(self.length)
    }

    pub fn text(&self) -> Result<Vec<u8>, DamagedChunk> {
        let text = lz4_flex::block::decompress(&self.compressed, self.length as usize).ok();
        text.filter(|text| text.len() == self.length as usize).ok_or(DamagedChunk(self.attempt))
    }
}
