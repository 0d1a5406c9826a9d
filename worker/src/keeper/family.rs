//! The keeper's descendants, and the attempt that each belongs to.
//!
//! The keeper is a subreaper: a process that loses its parent becomes the keeper's child. So every process of
//! an attempt descends from its main process or from such an orphan, and an attempt with neither is gone. A
//! child's pid cannot be reused before the keeper reaps it.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};

use rustc_hash::{FxHashMap, FxHashSet};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process_group, wait};

use super::marks::{Marks, Serial};
use super::processes::{Census, Process, parse_pid, waking};

pub struct Family {
    keeper: Pid,
    /// The kernel's list of the keeper's children, where it offers one.
    listing: Option<File>,
    childless: bool,
    marks: Marks,
    newest: Serial,
    /// Main processes that have not been reaped.
    mains: FxHashMap<Pid, Serial>,
    /// The process group of each attempt, which has the number of its main process.
    groups: FxHashMap<Serial, Pid>,
    orphans: FxHashMap<Pid, Owner>,
    /// Attempts that have ended although some of their processes could not be killed.
    abandoned: FxHashSet<Serial>,
}

#[derive(Clone, Copy)]
enum Owner {
    Known(Serial),
    /// It has shed both its mark and its group. The last attempt to end, up to this one, answers for it.
    AnyUpTo(Serial),
}

impl Family {
    pub fn new(marks: Marks) -> Self {
        Self {
            keeper: getpid(),
            listing: File::open("/proc/thread-self/children").ok(),
            childless: true,
            marks,
            newest: 0,
            mains: FxHashMap::default(),
            groups: FxHashMap::default(),
            orphans: FxHashMap::default(),
            abandoned: FxHashSet::default(),
        }
    }

    pub fn next_serial(&mut self) -> Serial {
        self.newest += 1;
        self.newest
    }

    /// A `pre_exec`, a `uid` or a relative program in `command` would turn `posix_spawn` into `fork`.
    pub fn spawn(&mut self, serial: Serial, command: &mut Command) -> io::Result<()> {
        let main = Pid::from_child(&self.marks.apply(serial, || command.process_group(0).spawn())?);
        self.childless = false;
        self.mains.insert(main, serial);
        self.groups.insert(serial, main);
        Ok(())
    }

    /// Reaps one child, if any has exited. A main process comes with its attempt.
    pub fn reap(&mut self) -> Option<(Option<Serial>, ExitStatus)> {
        let reaped = wait(WaitOptions::NOHANG);
        self.childless = matches!(reaped, Err(Errno::CHILD));
        let (pid, status) = reaped.ok()??;
        self.orphans.remove(&pid);
        Some((self.mains.remove(&pid), ExitStatus::from_raw(status.as_raw())))
    }

    /// Brings `has_orphans` up to date. It takes two reads of one file, and none if there are no children.
    pub fn find_orphans(&mut self) {
        if !self.childless {
            let from_census = || Census::take().children(self.keeper).map(|child| child.pid).collect();
            for child in self.listed_children().unwrap_or_else(from_census) {
                self.adopt(child);
            }
        }
    }

    /// One that has exited counts until it is reaped, since its own children may not have been seen yet.
    pub fn has_orphans(&self, serial: Serial) -> bool {
        self.orphans.values().any(|owner| self.answers_for(serial, *owner))
    }

    pub fn signal(&mut self, serial: Serial, signal: Signal, census: &Census) {
        census.children(self.keeper).for_each(|child| self.adopt(child.pid));
        // A signal to the group also reaches a child forked this instant. Once the main process is reaped,
        // the number may be someone else's.
        let group = self.groups.get(&serial).copied().filter(|main| self.mains.get(main) == Some(&serial));
        if let Some(group) = group {
            for signal in waking(signal) {
                kill_process_group(group, signal).ok();
            }
        }
        let is_root = |child: &Process| {
            Some(child.pid) == group
                || self.orphans.get(&child.pid).is_some_and(|owner| self.answers_for(serial, *owner))
        };
        for process in census.trees(census.children(self.keeper).filter(is_root)) {
            if group.is_none() || process.group != group {
                process.signal(signal);
            }
        }
    }

    /// Whatever is left of the attempt could not be killed, and is from now on only reaped.
    pub fn release(&mut self, serial: Serial, survivors: bool) {
        self.abandoned.extend(survivors.then_some(serial));
        let main = self.groups.remove(&serial).filter(|main| self.mains.get(main) == Some(&serial));
        if let Some(main) = main {
            self.mains.remove(&main);
            self.orphans.insert(main, Owner::Known(serial));
        }
    }

    fn answers_for(&self, serial: Serial, owner: Owner) -> bool {
        match owner {
            Owner::Known(owner) => owner == serial,
            Owner::AnyUpTo(newest) => {
                serial <= newest && self.groups.keys().all(|&other| other == serial || other > newest)
            }
        }
    }

    fn adopt(&mut self, child: Pid) {
        if self.mains.contains_key(&child) || self.orphans.contains_key(&child) {
            return;
        }
        let by_group = || {
            let group = Process::read(child)?.group?;
            self.groups.iter().find(|(_, main)| **main == group).map(|(serial, _)| *serial)
        };
        // A task can set its mark to any number, such as that of an attempt which nothing will end again.
        let is_credible =
            |serial: &Serial| self.groups.contains_key(serial) || self.abandoned.contains(serial);
        let owner = self
            .marks
            .read(child)
            .filter(is_credible)
            .or_else(by_group)
            .map_or(Owner::AnyUpTo(self.newest), Owner::Known);
        self.orphans.insert(child, owner);
    }

    fn listed_children(&self) -> Option<Vec<Pid>> {
        let (mut text, mut page) = (Vec::new(), [0; 4096]);
        while let read @ 1.. = self.listing.as_ref()?.read_at(&mut page, text.len() as u64).ok()? {
            text.extend_from_slice(&page[..read]);
        }
        Some(str::from_utf8(&text).ok()?.split_ascii_whitespace().filter_map(parse_pid).collect())
    }
}
