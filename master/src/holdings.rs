//! Which logs a worker with a limited credential may write: those of the attempts that it was given.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use iruka_model::AttemptId;
use iruka_model::attempt::{Hello, Order};
use iruka_runtime::transport::Limit;
use rustc_hash::FxHashMap;
use tonic::Status;

use crate::connections::Outgoing;

/// Logs come on another connection than their worker's stream, and show only its credential.
#[derive(Default)]
pub struct Holdings(Mutex<Vec<Weak<Holding>>>);

/// Lasts as long as one stream.
pub struct Holding {
    credential: String,
    claimed: Vec<AttemptId>,
    /// With whether it is the worker's own. One that it only claims has been written off, or is another's.
    attempts: Mutex<FxHashMap<AttemptId, bool>>,
}

impl Holdings {
    pub fn admit(&self, limit: &Limit, hello: &Hello) -> Result<Arc<Holding>, Status> {
        limit.check_groups(hello.groups.iter().map(|group| &**group)).map_err(Status::permission_denied)?;
        if !limit.covers_worker(hello.worker.0) {
            return Err(Status::permission_denied(
                "that identity does not belong to this worker's credential",
            ));
        }
        let holding = Arc::new(Holding {
            credential: limit.id.clone(),
            claimed: hello.inventory.clone(),
            attempts: Mutex::default(),
        });
        let mut all = lock(&self.0);
        all.retain(|holding| holding.strong_count() > 0);
        all.push(Arc::downgrade(&holding));
        Ok(holding)
    }

    /// False for a log that is to be dropped in silence, since its worker cannot report until it is rid of it.
    /// A refused worker tries again, so nothing is lost if its stream has just ended.
    pub fn is_own(&self, limit: Option<&Limit>, attempt: AttemptId) -> Result<bool, Status> {
        let Some(limit) = limit else { return Ok(true) };
        let all = lock(&self.0);
        let streams = all.iter().filter_map(Weak::upgrade).filter(|holding| holding.credential == limit.id);
        let is_own = streams.filter_map(|holding| lock(&holding.attempts).get(&attempt).copied()).max();
        is_own.ok_or_else(|| Status::permission_denied(format!("attempt {attempt} is not this worker's")))
    }
}

impl Holding {
    /// Sees all that the worker is told, before the worker does.
    pub fn note(&self, outgoing: &Outgoing) {
        let mut attempts = lock(&self.attempts);
        match outgoing {
            Outgoing::Welcome(_, _, given) => {
                attempts.extend(self.claimed.iter().map(|&id| (id, false)));
                attempts.extend(given.iter().map(|&id| (id, true)));
            }
            Outgoing::Order(Order::Launch(assignment)) => _ = attempts.insert(assignment.id, true),
            Outgoing::Order(Order::Forget(id)) => _ = attempts.remove(id),
            _ => {}
        }
    }

    pub fn owns(&self, attempt: AttemptId) -> bool {
        lock(&self.attempts).get(&attempt) == Some(&true)
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
