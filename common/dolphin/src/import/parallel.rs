use std::num::NonZero;
use std::sync::Mutex;
use std::{panic, thread};

/// Maps the items on all cores, and keeps their order. `worker` makes each thread's function.
pub fn map<T: Send, U: Send, F: FnMut(T) -> U + Send>(items: Vec<T>, worker: impl Fn() -> F) -> Vec<U> {
    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(items.len());
    let queue = Mutex::new(items.into_iter().enumerate());
    let next = || queue.lock().expect("nothing panics while it holds the lock").next();
    let mut mapped: Vec<_> = thread::scope(|scope| {
        let start = |_| {
            let mut work = worker();
            scope.spawn(move || {
                Vec::from_iter(std::iter::from_fn(next).map(|(place, item)| (place, work(item))))
            })
        };
        let running: Vec<_> = (0..threads).map(start).collect();
        running
            .into_iter()
            .flat_map(|thread| thread.join().unwrap_or_else(|why| panic::resume_unwind(why)))
            .collect()
    });
    mapped.sort_unstable_by_key(|(place, _)| *place);
    mapped.into_iter().map(|(_, result)| result).collect()
}
