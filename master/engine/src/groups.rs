//! Each worker group's queue and free workers.

use std::collections::{BTreeMap, BTreeSet};

use iruka_model::spec::Priority;
use iruka_model::{Name, RunId, TaskIndex, WorkerId};

/// A place in a queue. The order of the fields is the order of dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket {
    pub run_priority: Priority,
    pub run: RunId,
    pub task_priority: Priority,
    pub task: TaskIndex,
}

pub type GroupIndex = usize;

#[derive(Default)]
pub struct Group {
    pub name: Name,
    pub queue: BTreeSet<Ticket>,
    /// The workers that have a free slot, least loaded first.
    pub free: BTreeSet<(u64, WorkerId)>,
    /// How many of its workers take new work.
    pub ready_workers: u32,
    /// Its entry in [`Groups::offers`].
    offer: Option<Ticket>,
}

#[derive(Default)]
pub struct Groups {
    pub all: Vec<Group>,
    pub by_name: BTreeMap<Name, GroupIndex>,
    /// The head of each queue that has a free slot to go to. A group with none holds up no other.
    pub offers: BTreeMap<Ticket, GroupIndex>,
}

impl Groups {
    pub fn index(&mut self, name: &str) -> GroupIndex {
        if let Some(&index) = self.by_name.get(name) {
            return index;
        }
        let name = Name::from(name);
        self.by_name.insert(name.clone(), self.all.len());
        self.all.push(Group { name, ..Group::default() });
        self.all.len() - 1
    }

    pub fn change(&mut self, index: GroupIndex, change: impl FnOnce(&mut Group)) {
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
