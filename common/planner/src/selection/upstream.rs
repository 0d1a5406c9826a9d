//! The runs that those of a plan follow from: that their periods cover, or whose events start them.

use std::collections::BTreeSet;

use iruka_model::Time;
use iruka_model::schedule::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Cause, Pick, Selection};
use crate::atlas::Id;
use crate::scene::Need;
use crate::{Result, graph};

impl Selection<'_> {
    /// From the first `named` picks, and not from what lies downstream of them.
    pub(super) fn follow_upstream(&mut self, named: usize) -> Result<()> {
        let scene = self.scene;
        let links = scene.links_among(&scene.flows.keys().copied().collect())?;
        let knots = graph::knots(scene.atlas.nodes.len(), links.into_iter().map(|(from, to, _)| (from, to)));
        let (mut publishers, mut searched) = (FxHashMap::default(), FxHashSet::default());
        let mut open: Vec<_> = (0..named).collect();
        while let Some(place) = open.pop() {
            let (pick, known) = (self.picks[place].clone(), self.picks.len());
            let flow = &scene.flows[&pick.flow];
            for need in &flow.needs {
                // A workflow that waits for its own past, however indirectly, would lead back for ever.
                let is_circle =
                    scene.flows[&need.upstream].run_by.iter().any(|&id| knots[id] == knots[pick.flow]);
                let earliest = is_circle.then(|| Span::of_date(flow.day_of(pick.at), &flow.zone).from);
                for span in self.spans(need, pick.at)?.iter() {
                    let span = Span { from: span.from.max(earliest.unwrap_or_default()), to: span.to };
                    if span.from < span.to && searched.insert((need.upstream, span.from, span.to)) {
                        self.pick_awaited(need, span, &pick)?;
                    }
                }
            }
            let publishers: &BTreeSet<Id> =
                publishers.entry(pick.flow).or_insert_with(|| scene.publishers_for(pick.flow));
            let callers = flow.run_by.iter().filter(|&&id| pick.cause == Cause::Named && id != pick.flow);
            for &id in publishers.iter().chain(callers) {
                scene.effort.spend(1)?;
                let is_started_by_itself =
                    scene.flows[&id].timetable.is_some() || scene.flows[&id].run_by.len() == 1;
                if is_started_by_itself && !self.by_date.contains_key(&(id, pick.date)) && self.admits(id) {
                    self.pick_dates(id, pick.date, pick.date, Cause::Lineage)?;
                }
            }
            open.extend(known..self.picks.len());
        }
        Ok(())
    }

    /// The upstream's runs in the span, or those of its callers.
    fn pick_awaited(&mut self, need: &Need, span: Span, waiter: &Pick) -> Result<()> {
        let scene = self.scene;
        for &id in &scene.flows[&need.upstream].run_by {
            let flow = &scene.flows[&id];
            let before = |time| flow.own_past.partition_point(|&past| past < time);
            let timetable =
                flow.timetable.as_ref().filter(|timetable| timetable.within(span).next().is_some());
            let times: Box<dyn Iterator<Item = Time>> = match timetable {
                Some(timetable) => Box::new(timetable.within(span).take_while(|&at| at <= scene.now)),
                None => Box::new(flow.own_past[before(span.from)..before(span.to)].iter().copied()),
            };
            let mut has_run = false;
            for at in times {
                scene.effort.spend(1)?;
                self.derive(id, at, None)?;
                has_run = true;
            }
            let is_planned =
                self.provided.get(&id).is_some_and(|times| times.range(span.from..span.to).next().is_some());
            if flow.timetable.is_none() && flow.run_by.len() == 1 && !has_run && !is_planned {
                if span.contains(waiter.at) {
                    self.derive(id, waiter.at, Some(waiter.date))?;
                } else {
                    let mut days = flow.midnights(span).take_while(|&at| at <= scene.now);
                    days.try_for_each(|at| self.derive(id, at, None))?;
                }
            }
        }
        Ok(())
    }
}
