//! Turns what a task writes into its log and its outputs.

mod log;
mod markers;
pub mod output_file;

use std::path::PathBuf;

use iruka_model::Values;
use iruka_model::validate::check_values;
use iruka_proto::internal::Ending;

use self::log::Log;
pub use self::log::SHORT_BYTES;
use self::markers::Markers;
use crate::keeper::protocol::Outcome;

pub struct Capture {
    pub log: Log,
    markers: Markers,
}

impl Capture {
    /// Without a `spool`, the whole log stays in memory.
    pub fn new(log_limit: u64, spool: Option<PathBuf>) -> Self {
        Self { log: Log::new(log_limit, spool), markers: Markers::default() }
    }

    pub fn write(&mut self, text: &[u8]) {
        self.markers.scan(text);
        self.log.write(text);
    }

    /// Adds the log and the outputs to `outcome`. Faulty outputs fail an attempt that would have succeeded.
    pub fn finish(self, mut outcome: Outcome, from_file: Result<Values, String>) -> Outcome {
        let outputs = self.markers.finish().and_then(|mut outputs| {
            outputs.append(&mut from_file?);
            check_values("output", &outputs).map(|()| outputs)
        });
        match outputs {
            Ok(outputs) => outcome.outputs = outputs,
            Err(message) if outcome.ending() == Ending::Succeeded => {
                outcome.set_ending(Ending::Failed);
                outcome.message = Some(message);
            }
            Err(_) => {}
        }
        (outcome.log_spooled, outcome.log_rest) = self.log.finish();
        outcome
    }
}
