//! Keeping new work from a worker. It goes by name, and holds across restarts of the worker and of the leader.

use iruka_model::cluster::Worker;
use iruka_model::command::{Answer, Refusal, suggestion};
use iruka_model::{Name, validate};

use crate::{Effect, Engine};

impl Engine {
    pub(crate) fn drain(
        &mut self,
        name: &Name,
        drained: bool,
        is_registered: bool,
    ) -> Result<Vec<Worker>, Refusal> {
        let names = || self.fleet.workers().map(|worker| &*worker.name);
        if !is_registered && !self.fleet.is_drained(name) && !names().any(|known| *known == **name) {
            let hint = suggestion(validate::nearest(name, names()));
            return Err(Refusal::NotFound(format!("no worker named `{name}` is connected{hint}")));
        }
        self.fleet.set_drained(name, drained);
        self.changes.drains.insert(name.clone(), drained);
        Ok(self.fleet.view(|worker| worker.name == *name))
    }

    pub(crate) fn tell_idle_waiters(&mut self) {
        let is_idle =
            |_: &_, name: &mut Name| self.fleet.workers().all(|w| w.name != *name || w.attempts.is_empty());
        for (caller, name) in self.idle_waiters.extract_if(.., is_idle) {
            let workers = self.fleet.view(|worker| worker.name == name);
            self.effects.push(Effect::Reply(caller, Ok(Answer::Workers(workers))));
        }
    }
}
