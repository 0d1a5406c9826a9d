use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

/// Only a failing test waits this long, so it can be generous to a loaded machine.
pub const DEADLINE: Duration = Duration::from_secs(120);

/// For what nothing announces, such as the end of a process that is not a child. Otherwise wait for an event.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < DEADLINE, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// Puts the deadline on a blocking call that takes none.
pub(crate) fn in_time<T: Send + 'static>(call: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(call()).ok());
    receiver.recv_timeout(DEADLINE).ok()
}
