//! The script that runs after an attempt was cut short, to end what it started elsewhere.

use std::process::ExitStatus;
use std::time::{Duration, Instant};

use iruka_model::limits;

use super::GRACE;

const LONGEST: Duration = Duration::from_secs(60);
/// With room for a whole secret, which is masked only when the end is known.
const TAIL_BYTES: usize = 2 * limits::SECRET_BYTES;

pub struct Aftermath {
    /// When it gets TERM.
    pub due: Instant,
    /// How the attempt's own main process ended.
    pub main_exit: Option<ExitStatus>,
    /// Whether any of the attempt's own processes could not be killed.
    pub survivors: bool,
    tail: Vec<u8>,
}

impl Aftermath {
    pub fn starting(main_exit: Option<ExitStatus>, survivors: bool) -> Self {
        Self { due: Instant::now() + LONGEST - GRACE, main_exit, survivors, tail: Vec::new() }
    }

    pub fn note(&mut self, output: &[u8]) {
        self.tail.extend_from_slice(output);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL_BYTES));
    }

    /// If the script failed, a text whose last line says why.
    pub fn complaint(&self, exit: Option<ExitStatus>) -> Option<String> {
        let output = String::from_utf8_lossy(&self.tail);
        Some(match exit {
            Some(exit) if exit.success() => return None,
            _ if Instant::now() >= self.due => {
                "cancelling its work elsewhere took too long, so that may go on".to_owned()
            }
            _ if output.trim().is_empty() => {
                "cancelling its work elsewhere failed, so that may go on".to_owned()
            }
            _ => output.into_owned(),
        })
    }
}
