//! The machine's processes, as `/proc` shows them.

use std::fs;

use rustc_hash::{FxHashMap, FxHashSet};
use rustix::process::{Pid, PidfdFlags, Signal, pidfd_open, pidfd_send_signal};

#[derive(Clone, Copy)]
pub struct Process {
    pub pid: Pid,
    pub parent: Option<Pid>,
    pub group: Option<Pid>,
    /// It has exited, and only waits to be reaped.
    pub dead: bool,
    started: u64,
}

impl Process {
    pub fn read(pid: Pid) -> Option<Self> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        // The name, in brackets, may hold anything. Fields are numbered as in proc(5).
        let after_name = str::from_utf8(&stat[memchr::memrchr(b')', &stat)? + 1..]).ok()?;
        let fields: Vec<_> = after_name.split_ascii_whitespace().collect();
        let field = |number: usize| fields.get(number - 3).copied();
        Some(Self {
            pid,
            parent: parse_pid(field(4)?),
            group: parse_pid(field(5)?),
            dead: matches!(field(3)?, "Z" | "X") && matches!(field(20)?, "0" | "1"),
            started: field(22)?.parse().ok()?,
        })
    }

    /// Unlike a pid alone, this is never reused.
    pub fn identity(&self) -> (Pid, u64) {
        (self.pid, self.started)
    }

    /// Does nothing if the process has gone, even if another has its pid by now.
    pub fn signal(&self, signal: Signal) {
        if let Ok(handle) = pidfd_open(self.pid, PidfdFlags::empty())
            && Self::read(self.pid).is_some_and(|now| now.identity() == self.identity())
        {
            for signal in waking(signal) {
                pidfd_send_signal(&handle, signal).ok();
            }
        }
    }
}

/// A stopped process acts on TERM only once it is continued.
pub fn waking(signal: Signal) -> [Signal; 2] {
    [signal, Signal::CONT]
}

pub fn parse_pid(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse().ok().filter(|pid| *pid > 0)?)
}

/// Every process, by parent. Costly, so it is taken only when there is something to end.
pub struct Census(FxHashMap<Option<Pid>, Vec<Process>>);

impl Census {
    pub fn take() -> Self {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let mut by_parent = FxHashMap::<_, Vec<_>>::default();
        for process in entries.filter_map(|entry| Process::read(parse_pid(entry.file_name().to_str()?)?)) {
            by_parent.entry(process.parent).or_default().push(process);
        }
        Self(by_parent)
    }

    pub fn all(&self) -> impl Iterator<Item = Process> {
        self.0.values().flatten().copied()
    }

    pub fn children(&self, parent: Pid) -> impl Iterator<Item = Process> {
        self.0.get(&Some(parent)).into_iter().flatten().copied()
    }

    /// The living among `roots` and their descendants, parents first.
    pub fn trees(&self, roots: impl Iterator<Item = Process>) -> Vec<Process> {
        let mut members: Vec<_> = roots.collect();
        let mut seen: FxHashSet<_> = members.iter().map(|root| root.pid).collect();
        let mut next = 0;
        while let Some(&parent) = members.get(next) {
            // A child that is older than its parent belonged to an earlier holder of the pid.
            let children = self.children(parent.pid).filter(|child| child.started >= parent.started);
            members.extend(children.filter(|child| seen.insert(child.pid)));
            next += 1;
        }
        members.retain(|member| !member.dead);
        members
    }
}
