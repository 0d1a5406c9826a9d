//! The rules of `alerts`. Whether a channel exists is known only where the workflow is saved.

use super::{Place, Review, check_name, quoted};
use crate::alert::AlertEvent;
use crate::limits;
use crate::spec::{AlertRule, ChosenAlerts};

/// As RFC 5321 has it.
const ADDRESS_BYTES: usize = 254;

impl Review<'_> {
    pub(super) fn alerts(&mut self) {
        let (spec, top) = (self.spec, Place::Top);
        self.duration(&top, "warn_after", spec.warn_after);
        let place = top.key("alerts");
        if spec.alerts.len() > limits::ALERT_RULES {
            return self.refuse(&place, format!("`alerts` has {} entries at most", limits::ALERT_RULES));
        }
        for (index, rule) in spec.alerts.iter().enumerate() {
            let place = place.index(index);
            match rule {
                AlertRule::Plain(channel) => self.check(&place, check_name("alert channel", channel)),
                AlertRule::Chosen(chosen) => self.chosen_alerts(chosen, &place),
            }
        }
    }

    fn chosen_alerts(&mut self, ChosenAlerts { channel, on, to, cc }: &ChosenAlerts, place: &Place) {
        self.check(&place.key("channel"), check_name("alert channel", channel));
        let is_of_deadline =
            |event| matches!(event, &(AlertEvent::DeadlineAtRisk | AlertEvent::DeadlineMissed));
        match on.as_deref() {
            Some([]) => {
                self.refuse(&place.key("on").index(0), "`on` needs an event, such as `failure`".into())
            }
            Some(events) if self.spec.deadline.is_none() && events.iter().any(is_of_deadline) => {
                let message = "the workflow has no `deadline` to miss";
                self.warnings.push(place.key("on").mistake(message.into()));
            }
            _ => {}
        }
        if to.len() + cc.len() > limits::ALERT_COPIES {
            return self
                .refuse(place, format!("`to` and `cc` have {} addresses at most", limits::ALERT_COPIES));
        }
        for (key, addresses) in [("to", to), ("cc", cc)] {
            for (index, address) in addresses.iter().enumerate().filter(|(_, address)| !is_address(address)) {
                let message =
                    format!("{} is not one e-mail address, such as ann@example.com", quoted(address));
                self.refuse(&place.key(key).index(index), message);
            }
        }
    }
}

fn is_address(text: &str) -> bool {
    let is_odd = |c: char| c.is_whitespace() || c.is_control() || "@,;:<>()[]\\\"".contains(c);
    let is_part = |part: &str| part.split('.').all(|word| !word.is_empty() && !word.contains(is_odd));
    text.len() <= ADDRESS_BYTES
        && text.split_once('@').is_some_and(|(user, host)| is_part(user) && is_part(host))
}
