//! Tells which attempt a process came from, whatever it has done since.
//!
//! A process can leave its group and session, lose its parent, clear its environment and close its files. Its
//! resource limits stay with it, and Linux has not enforced the one on file locks since 2.4. So each attempt
//! starts with a number of its own as that limit. It needs no privilege, and no record for each attempt.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::process::{Pid, Resource, Rlimit, getrlimit, setrlimit};

/// Counts one keeper's attempts.
pub type Serial = u64;

/// More than a keeper can launch in years, yet a tiny part of the numbers that a range is drawn from.
const SERIALS: u64 = 1 << 36;

/// One keeper's range of marks.
pub struct Marks {
    first: u64,
    own_limit: Rlimit,
}

impl Marks {
    fn starting_at(first: u64) -> Self {
        Self { first, own_limit: getrlimit(Resource::Locks) }
    }

    /// Draws a range and records it, for the next keeper to find should this one die.
    pub fn draw(record: &Path) -> io::Result<Self> {
        let first = rand::random_range(1 << 62..(1 << 63) - SERIALS);
        let mut file = File::create(record)?;
        let inode = file.metadata()?.ino();
        file.write_all(format!("{first} {inode}").as_bytes())?;
        Ok(Self::starting_at(first))
    }

    /// The inode tells a copy of a data folder from its original, whose keeper may be alive.
    pub fn recorded(record: &Path) -> Option<Self> {
        let text = fs::read_to_string(record).ok()?;
        let (first, inode) = text.split_once(' ')?;
        (inode.parse() == Ok(record.metadata().ok()?.ino())).then_some(Self::starting_at(first.parse().ok()?))
    }

    /// Marks whatever `spawn` starts. Under a hard limit that forbids this, process groups have to do.
    pub fn apply<T>(&self, serial: Serial, spawn: impl FnOnce() -> T) -> T {
        setrlimit(Resource::Locks, Rlimit { current: Some(self.first + serial), ..self.own_limit }).ok();
        let spawned = spawn();
        setrlimit(Resource::Locks, self.own_limit).ok();
        spawned
    }

    pub fn read(&self, pid: Pid) -> Option<Serial> {
        let limits = fs::read_to_string(format!("/proc/{pid}/limits")).ok()?;
        let mark: u64 =
            limits.split_once("Max file locks")?.1.split_ascii_whitespace().next()?.parse().ok()?;
        mark.checked_sub(self.first).filter(|serial| *serial < SERIALS)
    }
}
