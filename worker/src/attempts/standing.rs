//! The worker's standing: how long it may keep its tasks, and whether it wants more.

use std::time::Duration;

use iruka_model::attempt::{Availability, Heartbeat};
use iruka_runtime::Uptime;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::deadline::Deadline;
use crate::headroom::Headroom;
use crate::keeper::protocol::Renew;

/// Several heartbeats can go unanswered before the deadline comes.
const HEARTBEATS_A_DEADLINE: u32 = 8;

pub struct Standing {
    /// False where no other worker could be given this one's tasks.
    has_deadline: bool,
    deadline: Deadline,
    /// As the current leader has it.
    lost_after: Option<Duration>,
    /// Only a leader's welcome ends this. The registry's word could let in an assignment that has gone stale.
    has_lapsed: bool,
    registry_renewals: watch::Receiver<Uptime>,
    heard: watch::Sender<Uptime>,
    headroom: Headroom,
    pub leaving: CancellationToken,
    /// What the leader was last told, and since when.
    told: (Availability, Uptime),
    last_heartbeat: Uptime,
}

impl Standing {
    pub fn new(
        has_deadline: bool,
        registry_renewals: watch::Receiver<Uptime>,
        heard: watch::Sender<Uptime>,
        headroom: Headroom,
        leaving: CancellationToken,
    ) -> Self {
        Self {
            has_deadline,
            deadline: Deadline::default(),
            lost_after: None,
            has_lapsed: false,
            registry_renewals,
            heard,
            headroom,
            leaving,
            told: Default::default(),
            last_heartbeat: Uptime::default(),
        }
    }

    /// True once, when the deadline is first found to have passed. Ask before renewing or launching.
    pub fn lapses(&mut self) -> bool {
        let lapses = !self.has_lapsed && self.deadline.has_passed();
        self.has_lapsed |= lapses;
        lapses
    }

    pub fn is_overdue(&self) -> bool {
        self.deadline.has_passed()
    }

    pub fn welcomed(&mut self, hello_sent: Uptime, lost_after: Duration, is_idle: bool) {
        self.lost_after = self.has_deadline.then_some(lost_after);
        self.has_lapsed = false;
        self.heard(hello_sent, is_idle);
    }

    pub fn heard(&mut self, sent: Uptime, is_idle: bool) {
        self.deadline.renew(sent, self.lost_after, is_idle);
        self.heard.send_replace(sent);
    }

    /// What to tell the keeper, which also learns from it that this worker is not frozen.
    pub fn renewal(&mut self) -> Option<Renew> {
        if !self.has_lapsed {
            self.deadline.renew(*self.registry_renewals.borrow(), None, false);
        }
        let lost_after_micros = self.deadline.lost_after.map(|lost_after| lost_after.as_micros() as u64);
        self.has_deadline.then_some(Renew { sent_micros: self.deadline.renewed.micros(), lost_after_micros })
    }

    /// For a hello or a heartbeat that is sent now.
    pub fn availability(&mut self, now: Uptime) -> Availability {
        let current =
            if self.leaving.is_cancelled() { Availability::Leaving } else { self.headroom.availability() };
        if current != self.told.0 {
            match current {
                Availability::Open => tracing::info!("taking tasks again"),
                Availability::LowMemory => tracing::warn!("short of memory, so taking no new tasks"),
                Availability::LowDisk => tracing::warn!("short of disk space, so taking no new tasks"),
                Availability::Leaving => {}
            }
            self.told = (current, now);
        }
        current
    }

    pub fn heartbeat_if_due(&mut self) -> Option<Heartbeat> {
        let now = Uptime::now();
        let availability = self.availability(now);
        let is_late = self
            .deadline
            .lost_after
            .is_some_and(|limit| now.since(self.last_heartbeat) >= limit / HEARTBEATS_A_DEADLINE);
        if !is_late && self.told.1 <= self.last_heartbeat {
            return None;
        }
        self.last_heartbeat = now;
        Some(Heartbeat { sent: now.micros(), availability })
    }

    /// Whether the leader has answered the news that this worker is leaving, so no assignment is on its way.
    pub fn is_released(&self) -> bool {
        self.told.0 == Availability::Leaving && self.heard.borrow().micros() >= self.told.1.micros()
    }
}
