//! Turns what a task writes into its log and its outputs.

mod log;
mod markers;
mod mask;
mod output_file;
mod spellings;

use std::path::{Path, PathBuf};
use std::time::Duration;

use iruka_model::Values;
use iruka_model::validate::check_values;
use iruka_proto::internal::Ending;

use self::log::Log;
pub use self::log::SHORT_BYTES;
use self::markers::Markers;
use self::mask::Mask;
pub use self::mask::masked;
use crate::keeper::protocol::Outcome;

/// Output waits this long to be announced. A task that ends sooner sends its log with its result.
pub const ANNOUNCE_AFTER: Duration = Duration::from_millis(25);

pub struct Capture {
    pub log: Log,
    markers: Markers,
    mask: Option<Mask>,
}

impl Capture {
    /// Without a `spool`, the whole log stays in memory.
    pub fn new(log_limit: u64, spool: Option<PathBuf>, secrets: &[String]) -> Self {
        Self { log: Log::new(log_limit, spool), markers: Markers::default(), mask: Mask::of(secrets) }
    }

    pub fn write(&mut self, text: &[u8]) {
        let masked = self.mask.as_mut().map(|mask| mask.pass(text));
        self.keep(masked.as_deref().unwrap_or(text));
    }

    /// A whole text, in which markers mean nothing.
    pub fn write_data(&mut self, text: &[u8]) {
        let masked = self.mask.as_ref().map(|mask| mask.whole(text));
        self.log.write(masked.as_deref().unwrap_or(text));
    }

    pub fn masked(&self, text: String) -> String {
        self.mask.as_ref().map(|mask| mask.text(&text)).unwrap_or(text)
    }

    fn keep(&mut self, text: &[u8]) {
        self.markers.scan(text);
        self.log.write(text);
    }

    /// Adds the log and the outputs to `outcome`. Faulty outputs fail an attempt that would have succeeded.
    pub fn finish(mut self, mut outcome: Outcome, output_file: Option<&Path>) -> Outcome {
        if let Some(rest) = self.mask.as_ref().map(Mask::rest) {
            self.keep(&rest);
        }
        let from_file =
            output_file.map_or(Ok(Values::new()), |path| output_file::read(path, self.mask.as_ref()));
        let outputs = self.markers.finish().and_then(|mut outputs| {
            outputs.append(&mut from_file?);
            outputs.append(&mut outcome.outputs);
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
