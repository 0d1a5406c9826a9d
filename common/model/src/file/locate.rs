//! Puts the validator's mistakes at their places in the tree.

use std::collections::HashMap;

use super::conform::Conformed;
use super::findings::{Findings, Offset};
use super::tree::Node;
use crate::validate::{Mistake, Step};

/// Drops mistakes about stand-ins, whose cause has been reported.
pub fn report(mistakes: Vec<Mistake>, document: Node, conformed: &Conformed, findings: &mut Findings) {
    Locator { conformed, findings }.descend(mistakes, 0, document, document.at);
}

struct Locator<'a, 'f> {
    conformed: &'a Conformed,
    findings: &'a mut Findings<'f>,
}

impl Locator<'_, '_> {
    /// The first `depth` steps of every mistake lead to `node`. Taking them together reads each map once.
    fn descend(&mut self, mistakes: Vec<Mistake>, depth: usize, node: Node, at: Offset) {
        let faulty = &self.conformed.faulty;
        if faulty.contains(&node.id) {
            return;
        }
        let mut below: HashMap<Step, Vec<Mistake>> = HashMap::new();
        for mistake in mistakes {
            match mistake.path.get(depth) {
                Some(step) => below.entry(step.clone()).or_default().push(mistake),
                None => self.findings.add(at, |_| mistake.message),
            }
        }
        if below.is_empty() {
            return;
        }

        let entries = node.entries();
        // An author's own names match exactly; the fixed keys may be written in any case.
        for spell in [str::to_owned, str::to_ascii_lowercase] {
            for entry in &entries {
                let step = Step::Key(spell(entry.key.text().unwrap_or_default()).into());
                if let Some(mistakes) = below.remove(&step) {
                    self.descend(mistakes, depth + 1, entry.value, entry.key.at);
                }
            }
        }
        for (index, item) in node.items().filter(|item| !faulty.contains(&item.id)).enumerate() {
            if let Some(mistakes) = below.remove(&Step::Index(index)) {
                self.descend(mistakes, depth + 1, item, item.at);
            }
        }
        if self.conformed.is_clean {
            for mistake in below.into_values().flatten() {
                self.findings.add(at, |_| mistake.message);
            }
        }
    }
}
