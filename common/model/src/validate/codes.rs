use rustc_hash::FxHashMap;

use super::{Place, Review, quoted};
use crate::limits;

impl Review<'_> {
    pub(super) fn codes(&mut self) {
        let (spec, top) = (self.spec, Place::Top);
        self.range(&top, "code", spec.code, 1..=limits::CODE);
        let (tasks, mut holders) = (top.key("tasks"), FxHashMap::default());
        for (name, code) in spec.tasks.iter().filter_map(|(name, task)| Some((name, task.code?))) {
            let place = tasks.key(name);
            self.range(&place, "code", Some(code), 1..=limits::CODE);
            if let Some(holder) = holders.insert(code, name) {
                let message = format!("task {} has this code too; a copy needs none", quoted(holder));
                self.refuse(&place.key("code"), message);
            }
        }
    }
}
