//! The moment past which a leader may start this worker's tasks elsewhere. Worker and keeper each keep it.

use std::time::Duration;

use iruka_runtime::Uptime;

#[derive(Clone, Copy, Default)]
pub struct Deadline {
    /// When the last renewal that succeeded was sent.
    pub renewed: Uptime,
    /// Until a leader has said, there is no deadline.
    pub lost_after: Option<Duration>,
}

impl Deadline {
    pub fn at(&self) -> Option<Uptime> {
        Some(self.renewed + self.lost_after?)
    }

    pub fn has_passed(&self) -> bool {
        self.at().is_some_and(|at| at <= Uptime::now())
    }

    /// An attempt is given up by the setting of the leader that made it, so a longer one has to wait until
    /// nothing is running.
    pub fn renew(&mut self, sent: Uptime, lost_after: Option<Duration>, is_idle: bool) {
        self.renewed = self.renewed.max(sent);
        let kept = self.lost_after.filter(|_| !is_idle || lost_after.is_none());
        self.lost_after = kept.into_iter().chain(lost_after).min();
    }
}
