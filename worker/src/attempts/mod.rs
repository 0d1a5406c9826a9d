//! The worker's loop, which holds each attempt from its launch until the leader says to forget it.

mod held;

use std::mem;
use std::pin::pin;

use anyhow::anyhow;
use futures::future::{self, BoxFuture};
use futures::stream::{FuturesUnordered, StreamExt};
use iruka_model::AttemptId;
use iruka_model::attempt::Assignment;
use iruka_proto::internal::{self as wire, Ending, to_worker};
use rustc_hash::{FxHashMap, FxHashSet};
use tokio::sync::mpsc;

use self::held::{Delivery, Held, Place};
use crate::keeper::Folder;
use crate::keeper::client::{Attachment, Event};
use crate::keeper::protocol::{Launch, Outcome, Request, Status};
use crate::kinds::{self, Host, Work};
use crate::leader::{Leader, Session};

pub struct Attempts {
    host: Host,
    folder: Folder,
    held: FxHashMap<AttemptId, Held>,
    /// Those that may have something new for the leader.
    changed: Vec<AttemptId>,
    futures: FuturesUnordered<BoxFuture<'static, (AttemptId, Outcome)>>,
    keeper: mpsc::UnboundedSender<Request>,
    /// Made after a keeper died and before the next was ready.
    waiting_requests: Vec<Request>,
}

impl Attempts {
    pub fn new(host: Host, folder: Folder, attachment: Attachment) -> Self {
        let mut attempts = Self {
            host,
            folder,
            held: FxHashMap::default(),
            changed: Vec::new(),
            futures: FuturesUnordered::new(),
            keeper: attachment.requests.clone(),
            waiting_requests: Vec::new(),
        };
        attempts.attach(attachment);
        attempts
    }

    pub async fn run(mut self, mut leader: Leader, mut events: mpsc::Receiver<Event>) {
        loop {
            // Only `obey` launches, and no session is left by now, so nothing is launched behind this
            // inventory's back.
            let connecting = leader.connect(self.held.keys().copied().collect());
            if let Some(session) = self.work_until(connecting, &mut events).await {
                let error = self.serve(session, &mut events).await;
                leader.pause_after(error).await;
            }
        }
    }

    async fn work_until<T>(
        &mut self,
        done: impl Future<Output = T>,
        events: &mut mpsc::Receiver<Event>,
    ) -> T {
        let mut done = pin!(done);
        loop {
            // A new session looks at every attempt anyway.
            self.changed.clear();
            tokio::select! {
                result = &mut done => return result,
                Some(event) = events.recv() => self.hear(event),
                Some((id, outcome)) = self.futures.next() => self.end(id, outcome),
            }
        }
    }

    /// Returns what ended the session.
    async fn serve(&mut self, mut session: Session, events: &mut mpsc::Receiver<Event>) -> anyhow::Error {
        for (id, held) in &mut self.held {
            held.delivery = Delivery::Idle;
            self.changed.push(*id);
        }
        loop {
            for id in self.changed.drain(..) {
                if let Some(held) = self.held.get_mut(&id) {
                    held.advance(id, &mut session, &self.folder);
                }
            }
            tokio::select! {
                order = session.orders.message() => match order {
                    Ok(Some(order)) => self.obey(order),
                    Ok(None) => return anyhow!("the leader closed the stream"),
                    Err(status) => return status.into(),
                },
                Some((id, stored)) = session.uploads.next() => {
                    if let Some(held) = self.held.get_mut(&id) {
                        held.uploaded(stored);
                        self.changed.push(id);
                    }
                }
                Some(event) = events.recv() => self.hear(event),
                Some((id, outcome)) = self.futures.next() => self.end(id, outcome),
            }
        }
    }

    fn obey(&mut self, order: wire::ToWorker) {
        match order.message {
            Some(to_worker::Message::Launch(assignment)) => self.launch(assignment),
            Some(to_worker::Message::Cancel(id)) => self.cancel(id.into()),
            Some(to_worker::Message::Forget(id)) => self.forget(id.into()),
            Some(to_worker::Message::Welcome(_)) | None => {}
        }
    }

    fn launch(&mut self, assignment: wire::Assignment) {
        let Some(id) = assignment.id.map(AttemptId::from).filter(|id| !self.held.contains_key(id)) else {
            return;
        };
        let assignment = Assignment::try_from(assignment).map_err(|status| status.message().to_owned());
        match assignment.and_then(|assignment| kinds::prepare(&assignment, &self.host)) {
            Ok(Work::Process(process)) => {
                self.held.insert(id, Held::launched(Place::Keeper));
                self.ask_keeper(Request::Launch(Launch { id: id.into(), process }));
            }
            Ok(Work::Future(work)) => {
                let (work, handle) = future::abortable(work);
                self.held.insert(id, Held::launched(Place::Worker(handle)));
                self.futures.push(Box::pin(async move {
                    (id, work.await.unwrap_or_else(|_| Outcome::new(Ending::Cancelled)))
                }));
            }
            Err(message) => {
                self.held.insert(id, Held::launched(Place::Nowhere));
                self.end(id, Outcome::not_started(message));
            }
        }
    }

    fn cancel(&mut self, id: AttemptId) {
        match self.held.get(&id).filter(|held| held.outcome.is_none()).map(|held| &held.place) {
            Some(Place::Keeper) => self.ask_keeper(Request::Cancel(id.into())),
            Some(Place::Worker(handle)) => handle.abort(),
            Some(Place::Nowhere) | None => {}
        }
    }

    fn forget(&mut self, id: AttemptId) {
        let Some(held) = self.held.get_mut(&id) else { return };
        if held.outcome.is_none() {
            // Nobody could stop it later. It stays in the inventory until it is gone.
            held.unwanted = true;
            self.cancel(id);
        } else if let Some(Held { place: Place::Keeper, .. }) = self.held.remove(&id) {
            self.ask_keeper(Request::Forget(id.into()));
        }
    }

    fn end(&mut self, id: AttemptId, outcome: Outcome) {
        // The first outcome stands: a later keeper knows less about it than the one that saw it.
        let Some(held) = self.held.get_mut(&id).filter(|held| held.outcome.is_none()) else { return };
        held.outcome = Some(outcome);
        if held.unwanted { self.forget(id) } else { self.changed.push(id) }
    }

    fn ask_keeper(&mut self, request: Request) {
        if let Err(unsent) = self.keeper.send(request) {
            self.waiting_requests.push(unsent.0);
        }
    }

    fn hear(&mut self, event: Event) {
        match event {
            Event::Status(status) => self.update(status),
            Event::Attached(attachment) => self.attach(attachment),
        }
    }

    fn update(&mut self, status: Status) {
        let id = status.id.into();
        let Some(held) = self.held.get_mut(&id) else { return };
        held.spooled = status.spooled;
        match status.outcome {
            Some(outcome) => self.end(id, outcome),
            None => self.changed.push(id),
        }
    }

    /// A keeper greets only after it has ended whatever a dead one left running.
    fn attach(&mut self, Attachment { requests, statuses }: Attachment) {
        self.keeper = requests;
        let mut accounted_for = FxHashSet::default();
        for request in mem::take(&mut self.waiting_requests) {
            if let Request::Launch(launch) = &request {
                accounted_for.insert(AttemptId::from(launch.id));
            }
            self.ask_keeper(request);
        }
        for status in statuses {
            accounted_for.insert(status.id.into());
            self.held.entry(status.id.into()).or_insert_with(Held::inherited);
            self.update(status);
        }
        let with_keeper = self.held.iter().filter(|(_, held)| matches!(held.place, Place::Keeper));
        let lost: Vec<_> = with_keeper.map(|(id, _)| *id).filter(|id| !accounted_for.contains(id)).collect();
        for id in lost {
            self.end(id, Outcome::lost_with_keeper(0));
        }
    }
}
