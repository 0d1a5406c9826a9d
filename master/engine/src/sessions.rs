//! Workers coming, reporting and going. A reconnect and a failover are the same to this code.

use std::collections::BTreeSet;

use iruka_model::AttemptId;
use iruka_model::attempt::{Ending, Heartbeat, Hello, Order, Report};

use crate::{ConnectionId, Effect, Engine};

impl Engine {
    pub(crate) fn admit(&mut self, connection: ConnectionId, hello: Hello) {
        if let Some(known) = self.fleet.get(hello.worker)
            && let Some(earlier) = known.connection
        {
            if known.incarnation != hello.incarnation {
                // It may be a copy of the first one's data folder, which knows nothing of the first one's tasks.
                let reason = format!("worker `{}` is connected and has the same identity", known.name);
                return self.effects.push(Effect::Dismiss(connection, reason));
            }
            self.effects.push(Effect::Dismiss(earlier, "the worker has connected again".to_owned()));
            self.part_with(earlier);
        }
        self.end_absence(hello.worker);
        self.end_departure(hello.worker);
        self.fleet.connect(connection, &hello, self.now);
        self.effects.push(Effect::Welcome(connection));
        self.reconcile(connection, &hello);
    }

    /// The unfinished attempts of the worker on this connection.
    pub fn attempts_on(&self, connection: ConnectionId) -> Vec<AttemptId> {
        let worker = self.fleet.on(connection).map(|worker| self.fleet.worker(worker));
        worker.into_iter().flat_map(|worker| worker.attempts.keys().copied()).collect()
    }

    /// Settles every difference between what the worker was given and what it says it has.
    fn reconcile(&mut self, connection: ConnectionId, hello: &Hello) {
        let mut inventory: BTreeSet<AttemptId> = hello.inventory.iter().copied().collect();
        for (id, (run, task)) in self.fleet.attempts_of(hello.worker) {
            let mut turn = self.turn(run);
            let unwanted = turn.should_be_cancelled(task);
            if inventory.remove(&id) {
                if unwanted {
                    turn.cancel(task);
                }
            } else if turn.run.latest_attempt(task).incarnation != hello.incarnation {
                // An earlier incarnation may have launched it, so it is never sent again.
                let message = format!("worker `{}` restarted without it", hello.name);
                turn.write_off(task, Ending::Lost, Some(message));
            } else if unwanted {
                turn.write_off(task, Ending::Cancelled, None);
            } else {
                match turn.provide(task, id) {
                    Ok(provisions) => turn.launch(task, provisions),
                    Err(message) => turn.write_off(task, Ending::Failed, Some(message)),
                }
            }
        }
        self.effects
            .extend(inventory.into_iter().map(|unknown| Effect::Order(connection, Order::Cancel(unknown))));
    }

    pub(crate) fn accept_report(&mut self, connection: ConnectionId, report: Report) {
        // A report on a connection that has been replaced will come again on the new one.
        let Some(worker) = self.fleet.on(connection) else { return };
        self.effects.push(Effect::Order(connection, Order::Forget(report.id)));
        if let Some(&(run, task)) = self.fleet.worker(worker).attempts.get(&report.id) {
            self.turn(run).end_attempt(task, report);
        }
    }

    pub(crate) fn part_with(&mut self, connection: ConnectionId) {
        self.give_up_probes_of(connection);
        self.note_departure(connection);
        if let Some(worker) = self.fleet.disconnect(connection, self.now) {
            self.await_return(worker);
        }
    }

    pub(crate) fn answer_heartbeat(&mut self, connection: ConnectionId, heartbeat: Heartbeat) {
        if let Some(worker) = self.fleet.on(connection) {
            self.fleet.set_availability(worker, heartbeat.availability);
            self.effects.push(Effect::Order(connection, Order::Heard(heartbeat.sent)));
        }
    }
}
