//! Callers who wait to hear about a run. They are told when the batch is sealed, of the run as it is then.

use std::collections::BTreeMap;

use iruka_model::RunId;
use iruka_model::command::Answer;

use crate::fleet::Fleet;
use crate::run::Run;
use crate::{Caller, ConnectionId, Effect};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Interest {
    /// The whole run, once, as a command's answer.
    Once,
    /// The whole run, when it has ended.
    End,
    /// The whole run now; after that, `Changes`.
    Whole,
    Changes,
}

#[derive(Default)]
pub struct Watchers {
    by_run: BTreeMap<RunId, BTreeMap<Caller, Interest>>,
    by_caller: BTreeMap<Caller, RunId>,
}

impl Watchers {
    pub fn add(&mut self, caller: Caller, run: RunId, interest: Interest) {
        self.by_run.entry(run).or_default().insert(caller, interest);
        self.by_caller.insert(caller, run);
    }

    pub fn remove(&mut self, caller: Caller) {
        if let Some(callers) = self.by_caller.remove(&caller).and_then(|run| self.by_run.get_mut(&run)) {
            callers.remove(&caller);
        }
    }

    pub fn remove_connection(&mut self, connection: ConnectionId) {
        let calls = Caller { connection, call: 0 }..=Caller { connection, call: u64::MAX };
        let callers: Vec<_> = self.by_caller.range(calls).map(|(&caller, _)| caller).collect();
        callers.into_iter().for_each(|caller| self.remove(caller));
    }

    pub fn inform(&mut self, run: &Run, fleet: &Fleet, effects: &mut Vec<Effect>) {
        let Some(callers) = self.by_run.get_mut(&run.record.id) else { return };
        let ended = run.record.state.is_final();
        callers.retain(|&caller, interest| {
            let view = match interest {
                Interest::End if !ended => None,
                Interest::Changes => run.has_changed().then(|| run.changes_view(fleet)),
                _ => Some(run.whole_view(fleet)),
            };
            effects.extend(view.map(|view| Effect::Reply(caller, Ok(Answer::Run(Box::new(view))))));
            if *interest == Interest::Whole {
                *interest = Interest::Changes;
            }
            let stays = !ended && *interest != Interest::Once;
            if !stays {
                self.by_caller.remove(&caller);
            }
            stays
        });
        if callers.is_empty() {
            self.by_run.remove(&run.record.id);
        }
    }
}
