//! Ends the processes of a keeper that died.

use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;
use rustix::process::Signal;

use super::GRACE;
use super::marks::Marks;
use super::processes::{Census, Process};

/// They are not this process's children, so nothing announces their end.
const POLL: Duration = Duration::from_millis(20);

pub fn end(marks: &Marks) {
    let began = Instant::now();
    let mut known = FxHashSet::default();
    while began.elapsed() < 2 * GRACE {
        let census = Census::take();
        let ours =
            |process: &Process| known.contains(&process.identity()) || marks.read(process.pid).is_some();
        let left = census.trees(census.all().filter(ours));
        if left.is_empty() {
            return;
        }
        if known.is_empty() {
            left.iter().for_each(|process| process.signal(Signal::TERM));
        } else if began.elapsed() >= GRACE {
            left.iter().for_each(|process| process.signal(Signal::KILL));
        }
        known.extend(left.iter().map(Process::identity));
        std::thread::sleep(POLL);
    }
}
