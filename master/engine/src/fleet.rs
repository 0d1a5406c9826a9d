//! Workers, their slots, and the queue of each worker group.

use std::collections::{BTreeMap, BTreeSet};

use iruka_model::attempt::Hello;
use iruka_model::cluster::{self, WorkerState};
use iruka_model::run::AttemptRecord;
use iruka_model::spec::Priority;
use iruka_model::{AttemptId, Name, RunId, TaskIndex, Time, WorkerId};
use rustc_hash::FxHashMap;

use crate::ConnectionId;

/// A place in a queue. The order of the fields is the order of dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket {
    pub run_priority: Priority,
    pub run: RunId,
    pub task_priority: Priority,
    pub task: TaskIndex,
}

#[derive(Default)]
pub struct Worker {
    pub name: Name,
    pub incarnation: i64,
    pub connection: Option<ConnectionId>,
    /// When it last came or went.
    pub since: Time,
    pub attempts: BTreeMap<AttemptId, (RunId, TaskIndex)>,
    groups: Vec<GroupIndex>,
    slots: u32,
}

impl Worker {
    fn usable_slots(&self) -> u32 {
        if self.connection.is_some() { self.slots } else { 0 }
    }

    /// The share of its slots in use, if one is free.
    fn load(&self) -> Option<u64> {
        let (used, slots) = (self.attempts.len() as u64, u64::from(self.usable_slots()));
        (used < slots).then(|| (used << 32) / slots)
    }
}

type GroupIndex = usize;

#[derive(Default)]
struct Group {
    name: Name,
    queue: BTreeSet<Ticket>,
    /// The workers that have a free slot, least loaded first.
    free: BTreeSet<(u64, WorkerId)>,
    slots: u64,
    /// Its entry in [`Groups::offers`].
    offer: Option<Ticket>,
}

#[derive(Default)]
struct Groups {
    all: Vec<Group>,
    by_name: BTreeMap<Name, GroupIndex>,
    /// The head of each queue that has a free slot to go to. A group with none holds up no other.
    offers: BTreeMap<Ticket, GroupIndex>,
}

impl Groups {
    fn index(&mut self, name: &str) -> GroupIndex {
        if let Some(&index) = self.by_name.get(name) {
            return index;
        }
        let name = Name::from(name);
        self.by_name.insert(name.clone(), self.all.len());
        self.all.push(Group { name, ..Group::default() });
        self.all.len() - 1
    }

    fn change(&mut self, index: GroupIndex, change: impl FnOnce(&mut Group)) {
        let group = &mut self.all[index];
        change(group);
        let offer = group.queue.first().copied().filter(|_| !group.free.is_empty());
        if offer != group.offer {
            if let Some(old) = std::mem::replace(&mut group.offer, offer) {
                self.offers.remove(&old);
            }
            self.offers.extend(offer.map(|ticket| (ticket, index)));
        }
    }
}

#[derive(Default)]
pub struct Fleet {
    /// Those that are connected or hold an attempt.
    workers: FxHashMap<WorkerId, Worker>,
    connected: FxHashMap<ConnectionId, WorkerId>,
    groups: Groups,
}

impl Fleet {
    /// The most urgent task that can start now, and the worker for it.
    pub fn next_match(&self) -> Option<(Ticket, WorkerId)> {
        let (&ticket, &group) = self.groups.offers.first_key_value()?;
        self.groups.all[group].free.first().map(|&(_, worker)| (ticket, worker))
    }

    pub fn enqueue(&mut self, group: &str, ticket: Ticket) {
        let group = self.groups.index(group);
        self.groups.change(group, |group| _ = group.queue.insert(ticket));
    }

    pub fn dequeue(&mut self, group: &str, ticket: Ticket) {
        let group = self.groups.index(group);
        self.groups.change(group, |group| _ = group.queue.remove(&ticket));
    }

    /// A copy of the name that all the group's queued tasks share.
    pub fn group_name(&mut self, group: &str) -> Name {
        let group = self.groups.index(group);
        self.groups.all[group].name.clone()
    }

    pub fn slots_of(&self, group: &str) -> u64 {
        self.groups.by_name.get(group).map_or(0, |&group| self.groups.all[group].slots)
    }

    pub fn ids(&self) -> Vec<WorkerId> {
        self.workers.keys().copied().collect()
    }

    pub fn get(&self, id: WorkerId) -> Option<&Worker> {
        self.workers.get(&id)
    }

    pub fn worker(&self, id: WorkerId) -> &Worker {
        &self.workers[&id]
    }

    pub fn on(&self, connection: ConnectionId) -> Option<WorkerId> {
        self.connected.get(&connection).copied()
    }

    pub fn connect(&mut self, connection: ConnectionId, hello: &Hello, now: Time) {
        let groups: BTreeSet<_> = hello.groups.iter().map(|name| self.groups.index(name)).collect();
        self.connected.insert(connection, hello.worker);
        self.change(hello.worker, |worker| {
            worker.name = hello.name.clone();
            worker.incarnation = hello.incarnation;
            worker.connection = Some(connection);
            worker.since = now;
            worker.groups = groups.into_iter().collect();
            worker.slots = hello.slots;
        });
    }

    pub fn disconnect(&mut self, connection: ConnectionId, now: Time) -> Option<WorkerId> {
        let id = self.connected.remove(&connection)?;
        self.change(id, |worker| (worker.connection, worker.since) = (None, now));
        Some(id)
    }

    pub fn occupy(&mut self, attempt: &AttemptRecord, task: (RunId, TaskIndex), now: Time) {
        // After a failover, a worker is at first known only by the attempts it was given.
        let absent = || Worker { name: attempt.worker_name.clone(), since: now, ..Worker::default() };
        self.workers.entry(attempt.worker).or_insert_with(absent);
        self.change(attempt.worker, |worker| _ = worker.attempts.insert(attempt.id, task));
    }

    pub fn vacate(&mut self, attempt: &AttemptRecord) {
        self.change(attempt.worker, |worker| _ = worker.attempts.remove(&attempt.id));
    }

    /// The one way to change a worker: it is taken out of its groups, and put back as it is afterwards.
    fn change(&mut self, id: WorkerId, change: impl FnOnce(&mut Worker)) {
        let worker = self.workers.entry(id).or_default();
        for &group in &worker.groups {
            let group = &mut self.groups.all[group];
            group.slots -= u64::from(worker.usable_slots());
            if let Some(load) = worker.load() {
                group.free.remove(&(load, id));
            }
        }
        // Groups change only on connecting, when the worker had nothing to offer to its old ones.
        change(worker);
        for &group in &worker.groups {
            self.groups.change(group, |group| {
                group.slots += u64::from(worker.usable_slots());
                group.free.extend(worker.load().map(|load| (load, id)));
            });
        }
        if worker.connection.is_none() && worker.attempts.is_empty() {
            self.workers.remove(&id);
        }
    }

    pub fn view(&self) -> Vec<cluster::Worker> {
        let view = |worker: &Worker| cluster::Worker {
            name: worker.name.clone(),
            state: if worker.connection.is_some() { WorkerState::Ready } else { WorkerState::Unreachable },
            groups: worker.groups.iter().map(|&group| self.groups.all[group].name.clone()).collect(),
            slots: worker.slots,
            running: worker.attempts.len() as u32,
            since: worker.since,
        };
        let mut workers: Vec<_> = self.workers.values().map(view).collect();
        workers.sort_by(|a, b| (&a.name, a.since).cmp(&(&b.name, b.since)));
        workers
    }
}
