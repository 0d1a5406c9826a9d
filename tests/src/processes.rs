//! Finds the processes of a sandbox, however far they have detached.
//!
//! Keepers leave their session and hide their environment, and tasks lose their parents. But resource limits
//! are inherited and anyone may read them, and Linux ignores the one on resident memory. So each sandbox starts
//! its processes with a random number as that limit.

use std::fs;
use std::io;

use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, kill_process, setrlimit};

#[derive(Clone, Copy)]
pub(crate) struct Mark(u64);

impl Mark {
    pub fn draw() -> Self {
        Self(rand::random_range(1 << 62..1 << 63))
    }

    /// Makes only system calls, so it may be used between fork and exec.
    pub fn put_on_this_process(self) -> io::Result<()> {
        Ok(setrlimit(Resource::Rss, Rlimit { current: Some(self.0), ..getrlimit(Resource::Rss) })?)
    }

    pub fn processes(self) -> Vec<Process> {
        let entries = fs::read_dir("/proc").expect("/proc").flatten();
        let pids = entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?));
        pids.filter_map(|pid| Process::marked(pid, self)).collect()
    }
}

/// A living process that a sandbox started, directly or not.
#[derive(Debug)]
pub struct Process {
    pub pid: Pid,
    /// As `ps` shows it.
    pub name: String,
}

impl Process {
    fn marked(pid: Pid, mark: Mark) -> Option<Self> {
        let is_marked = field(pid, "limits", "Max resident set")?.parse() == Ok(mark.0);
        // The first thread of a dying process is a zombie while the others still hold its files.
        let is_dead =
            || Some(field(pid, "status", "State:")? == "Z" && field(pid, "status", "Threads:")? == "1");
        if is_marked && !is_dead()? { Some(Self { pid, name: field(pid, "status", "Name:")? }) } else { None }
    }

    /// The most memory that it has ever had resident, in bytes.
    pub fn peak_memory(&self) -> u64 {
        let kibibytes = field(self.pid, "status", "VmHWM:").and_then(|number| number.parse::<u64>().ok());
        kibibytes.unwrap_or_else(|| panic!("{self:?} has ended")) * 1024
    }

    /// Without the pages of the program itself, which in a debug build outweigh all else.
    pub fn peak_data(&self) -> u64 {
        let mapped = field(self.pid, "status", "RssFile:").and_then(|number| number.parse::<u64>().ok());
        self.peak_memory().saturating_sub(mapped.unwrap_or_default() * 1024)
    }

    pub(crate) fn parent(&self) -> Option<Pid> {
        Pid::from_raw(field(self.pid, "status", "PPid:")?.parse().ok()?)
    }

    /// Each word ends in a NUL.
    pub fn command_line(&self) -> String {
        fs::read_to_string(format!("/proc/{}/cmdline", self.pid)).unwrap_or_default()
    }

    /// Does nothing if it has ended in the meantime.
    pub fn signal(&self, signal: Signal) {
        kill_process(self.pid, signal).ok();
    }
}

/// The first word after a label, in one of the files that describe a process.
fn field(pid: Pid, file: &str, label: &str) -> Option<String> {
    let text = fs::read_to_string(format!("/proc/{pid}/{file}")).ok()?;
    Some(text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.to_owned())
}

/// Whether none of its threads runs, which comes a while after SIGSTOP on a busy machine.
pub(crate) fn stands_still(pid: Pid) -> bool {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let status = |thread: fs::DirEntry| format!("task/{}/status", thread.file_name().display());
    threads
        .filter_map(|thread| field(pid, &status(thread), "State:"))
        .all(|state| matches!(&*state, "T" | "Z" | "X"))
}
