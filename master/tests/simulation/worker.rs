//! A worker and its keeper, as the protocol describes them.

use std::collections::BTreeMap;
use std::time::Duration;

use iruka_engine::{ConnectionId, Input};
use iruka_model::attempt::{Assignment, Ending, Hello, Report};
use iruka_model::spec::TaskKind;
use iruka_model::{AttemptId, Time, Values, WorkerId};

use crate::scenario::{Behaviour, OUTPUT};

pub struct Worker {
    pub id: WorkerId,
    pub groups: Vec<&'static str>,
    pub slots: u32,
    pub incarnation: i64,
    pub connection: Option<ConnectionId>,
    /// It is down, or cannot reach a master, until then.
    pub back_at: Time,
    pub held: BTreeMap<AttemptId, Held>,
    /// When it last had a leader's word, if it has lost touch since. etcd renews it until `barred_at`.
    pub alone_since: Option<Time>,
    pub barred_at: Option<Time>,
}

pub struct Held {
    pub assignment: Assignment,
    pub ending: Ending,
    pub ends_at: Option<Time>,
    pub has_ended: bool,
    pub was_barred: bool,
    sets_output: bool,
}

impl Worker {
    pub fn name(&self) -> String {
        format!("w{}", self.id)
    }

    /// Its keep-alives succeed up to the very moment of the bar, which is the worst case for the leader.
    pub fn deadline(&self, lost_after: iruka_model::Duration) -> Option<Time> {
        self.running().find(|held| held.ending != Ending::Lost)?;
        Some(self.alone_since?.max(self.barred_at?) + lost_after)
    }

    pub fn bar(&mut self, now: Time) {
        self.barred_at.get_or_insert(now);
        self.held.values_mut().for_each(|held| held.was_barred = true);
    }

    pub fn welcomed(&mut self) {
        (self.alone_since, self.barred_at) = (None, None);
    }

    pub fn kill_tasks(&mut self, now: Time) {
        for held in self.held.values_mut().filter(|held| !held.has_ended) {
            (held.ending, held.ends_at) = (Ending::Lost, Some(now));
        }
    }

    pub fn connect(&mut self, connection: ConnectionId, now: Time) -> Vec<Input> {
        self.connection = Some(connection);
        let hello = Hello {
            worker: self.id,
            incarnation: self.incarnation,
            name: self.name().into(),
            availability: Default::default(),
            groups: self.groups.iter().map(|&group| group.into()).collect(),
            slots: self.slots,
            inventory: self.held.keys().copied().collect(),
        };
        let results = self.held.values().filter(|held| held.has_ended);
        let reports = results.map(|held| Input::Report(connection, held.report(now)));
        [Input::Hello(connection, hello)].into_iter().chain(reports).collect()
    }

    pub fn launch(&mut self, assignment: Assignment, behaviour: Behaviour, now: Time) {
        let held = Held {
            ending: if behaviour.succeeds { Ending::Succeeded } else { Ending::Failed },
            ends_at: behaviour.takes.map(|takes| now + takes),
            has_ended: false,
            was_barred: false,
            sets_output: behaviour.sets_output,
            assignment,
        };
        self.held.insert(held.assignment.id, held);
    }

    pub fn cancel(&mut self, id: AttemptId, now: Time) {
        if let Some(held) =
            self.held.get_mut(&id).filter(|held| !held.has_ended && held.ending != Ending::Cancelled)
        {
            (held.ending, held.ends_at) = (Ending::Cancelled, Some(now + Duration::from_millis(500)));
        }
    }

    pub fn running(&self) -> impl Iterator<Item = &Held> {
        self.held.values().filter(|held| !held.has_ended)
    }

    pub fn next_end(&self) -> Option<Time> {
        self.running().filter_map(|held| held.ends_at).min()
    }

    pub fn end_one(&mut self, now: Time) -> Report {
        let mut due =
            self.held.values_mut().filter(|held| !held.has_ended && held.ends_at.is_some_and(|at| at <= now));
        let held = due.next().unwrap();
        held.has_ended = true;
        held.report(now)
    }

    /// The keeper holds on to processes. What ran inside the worker is gone.
    pub fn restart(&mut self) {
        self.incarnation += 1;
        self.held.retain(|_, held| !matches!(held.assignment.kind, TaskKind::Echo(_)));
    }

    pub fn lose_power(&mut self) {
        self.incarnation += 1;
        self.held.clear();
    }
}

impl Held {
    fn report(&self, now: Time) -> Report {
        let output = (OUTPUT.to_owned(), self.assignment.task.to_string());
        Report {
            id: self.assignment.id,
            ending: self.ending,
            exit_code: Some(i32::from(self.ending != Ending::Succeeded)),
            message: None,
            outputs: Values::from_iter(self.sets_output.then_some(output)),
            log_bytes: 0,
            ended_ago: now.since(self.ends_at.unwrap()),
        }
    }
}
