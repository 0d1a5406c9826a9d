//! What raises an alert, and how the outbox lets it go.

mod deadlines;
mod outbox;
mod runs;
mod starting;

use iruka_engine::{Delivery, DeliveryFailure, Input};
use iruka_model::alert::{Alert, AlertChannel, AlertEvent, ChannelKind};
use iruka_model::command::{Command, Reply};

use crate::driver::{Driver, time};

impl Driver {
    /// At midnight, with these workflows and the e-mail channel `ops`.
    fn alerting(workflows: &str) -> Self {
        let mut driver = Self::with("2026-01-15 00:00", workflows);
        driver.set_connection("default", "mail", "smtp://mail");
        driver.set_channel("ops", Some(mail(&[]))).unwrap();
        driver
    }

    fn set_channel(&mut self, name: &str, channel: Option<AlertChannel>) -> Reply {
        let (workspace, name, channel) = ("default".into(), name.into(), channel.map(Box::new));
        self.command(Command::SetAlertChannel { workspace, name, channel })
    }

    fn go(&mut self, workflow: &str) {
        self.start_with(workflow, Default::default()).unwrap();
    }

    /// As committed, oldest first.
    fn alerts(&self) -> Vec<&Alert> {
        self.store.alerts.values().map(|record| &record.alert).collect()
    }

    /// The channel and the title of each.
    fn told(&self) -> Vec<String> {
        self.alerts().iter().map(|alert| format!("{}: {}", alert.channel, alert.title)).collect()
    }

    /// Answers the oldest message that is on its way.
    fn answer(&mut self, outcome: Result<(), DeliveryFailure>) -> Delivery {
        let delivery = self.deliveries.remove(0);
        self.send(Input::Delivered(delivery.queue, outcome));
        delivery
    }

    /// Lets every timer until then go off at its own time.
    fn pass_until(&mut self, until: &str) {
        while self.next_timer().is_some_and(|next| next <= time(until)) {
            self.wait();
        }
        self.now = time(until);
    }
}

fn mail(on: &[AlertEvent]) -> AlertChannel {
    let (kind, connection) = (Some(ChannelKind::Email), Some("mail".into()));
    let mut channel = AlertChannel { kind, connection, on: on.to_vec(), ..AlertChannel::default() };
    channel.recipients.to.push("ops@example.com".to_owned());
    channel
}
