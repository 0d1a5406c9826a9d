//! How long a plan should take, if each run takes as long as its workflow usually does and slots are free.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::time::Duration;

use iruka_model::Name;
use rustc_hash::FxHashMap;

use crate::order::Order;
use crate::selection::Selection;

/// In milliseconds, with the workflows that have no history to go by.
pub(crate) fn estimate(selection: &Selection<'_>, order: &Order) -> (Option<u64>, Vec<Name>) {
    let (scene, picks) = (selection.scene, &selection.picks);
    let flows: BTreeSet<_> = picks.iter().map(|pick| pick.flow).collect();
    let unknown = flows.iter().filter(|id| scene.flows[id].typical.is_none());
    let unknown: Vec<_> = unknown.map(|&id| scene.atlas.nodes[id].name_in(&scene.ask.home)).collect();
    if unknown.len() == flows.len() {
        return (None, unknown);
    }
    let mut followers = vec![Vec::new(); order.after.len()];
    for (node, after) in order.after.iter().enumerate() {
        after.iter().for_each(|&earlier| followers[earlier].push(node));
    }
    let mut waits: Vec<_> = order.after.iter().map(|after| (after.len(), Duration::ZERO)).collect();
    let mut ready: BinaryHeap<_> = (0..waits.len())
        .filter(|&node| waits[node].0 == 0)
        .map(|node| Reverse((Duration::ZERO, node)))
        .collect();
    // When each of a workflow's turns is over.
    let mut turns = FxHashMap::<_, BinaryHeap<Reverse<Duration>>>::default();
    let mut total = Duration::ZERO;
    while let Some(Reverse((mut time, node))) = ready.pop() {
        if let Some(pick) = picks.get(node) {
            let turns = turns.entry(pick.flow).or_default();
            if turns.len() == scene.ask.parallel as usize {
                time = turns.pop().map_or(time, |Reverse(free)| free.max(time));
            }
            time += scene.flows[&pick.flow].typical.unwrap_or_default();
            turns.push(Reverse(time));
        }
        total = total.max(time);
        for &follower in &followers[node] {
            let (left, since) = &mut waits[follower];
            (*left, *since) = (*left - 1, time.max(*since));
            if *left == 0 {
                ready.push(Reverse((*since, follower)));
            }
        }
    }
    (Some(total.as_micros().div_ceil(1000) as u64), unknown)
}
