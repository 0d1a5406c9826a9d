//! Waits between tries at something that is down.

use std::time::Duration;

const FIRST: Duration = Duration::from_millis(10);
/// Short, because this bounds how late the end of an outage is noticed.
const LONGEST: Duration = Duration::from_millis(500);

#[derive(Debug, Default)]
pub struct Backoff {
    failures: u32,
    last_cause: String,
}

impl Backoff {
    /// Whether nothing has failed since the last reset, so that an outage is logged once.
    pub fn is_fresh(&self) -> bool {
        self.failures == 0
    }

    /// Whether this outage has a new cause, so that each is logged once.
    pub fn is_news(&mut self, error: &anyhow::Error) -> bool {
        let cause = format!("{error:#}");
        std::mem::replace(&mut self.last_cause, cause) != self.last_cause
    }

    pub fn reset(&mut self) {
        *self = Self::default();
    }

    pub async fn wait(&mut self) {
        let longest = (FIRST * 2u32.pow(self.failures.min(10))).min(LONGEST);
        self.failures = self.failures.saturating_add(1);
        // Jitter keeps hundreds of workers from returning in step.
        tokio::time::sleep(longest.mul_f64(rand::random_range(0.5..=1.0))).await;
    }
}
