//! Which run of a plan waits for which.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use iruka_model::command::Refusal;
use iruka_model::{Name, Time, limits};
use rustc_hash::FxHashMap;

use crate::atlas::Id;
use crate::selection::{Cause, Selection};
use crate::{Result, graph, too_much};

/// A pick's place, or past the picks a barrier's, which only joins other nodes.
pub(crate) type Node = usize;

/// A run waits for up to this many runs of one upstream directly, and for more through barriers.
const DIRECT: usize = 8;

pub(crate) struct Order {
    pub layers: Vec<Name>,
    pub layer_of: FxHashMap<Id, usize>,
    /// For each node, those that it waits for.
    pub after: Vec<Vec<Node>>,
    pub events_from: BTreeMap<Node, Vec<Node>>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Tie {
    /// Of the layers, or into a barrier.
    Fixed,
    Depends,
    Topic,
}

struct Draft {
    /// Settles a circle: of its edges, those from a lower rank to a higher stay. A barrier has its last run's.
    ranks: Vec<usize>,
    edges: Vec<(Node, Node, Tie)>,
    /// By upstream, and by the range of its runs that they join.
    barriers: FxHashMap<(Id, usize, usize), Node>,
}

impl Order {
    /// Also puts the picks in the order in which they are to start.
    pub fn of(selection: &mut Selection<'_>) -> Result<Self> {
        let (layers, layer_of) = layers(selection)?;
        selection.picks.sort_by_key(|pick| (pick.date, layer_of[&pick.flow], pick.at));
        let mut ranked: Vec<_> = std::mem::take(&mut selection.picks).into_iter().enumerate().collect();
        if selection.scene.ask.reverse {
            ranked.sort_by_key(|(_, pick)| (Reverse(pick.date), layer_of[&pick.flow], Reverse(pick.at)));
        }
        let ranks;
        (ranks, selection.picks) = ranked.into_iter().unzip();

        let mut draft = Draft { ranks, edges: Vec::new(), barriers: FxHashMap::default() };
        if !selection.scene.ask.layers.is_empty() {
            draft.tie_layers(selection, &layer_of)?;
        }
        if selection.scene.ask.tailoring.chained {
            draft.tie_chains(selection)?;
        }
        draft.tie_dependencies(selection)?;
        draft.tie_topics(selection)?;
        let warnings = draft.cut_circles(selection)?;

        let (mut after, mut events_from) =
            (vec![Vec::new(); draft.ranks.len()], BTreeMap::<_, Vec<_>>::new());
        for (from, to, tie) in draft.edges {
            after[to].push(from);
            if tie == Tie::Topic {
                events_from.entry(to).or_default().push(from);
            }
        }
        for nodes in &mut after {
            nodes.sort_unstable();
            nodes.dedup();
        }
        Ok(Self { layers, layer_of, after, events_from, warnings })
    }
}

/// Those that were asked for and have runs, or else one for each depth of the lineage.
fn layers(selection: &Selection<'_>) -> Result<(Vec<Name>, FxHashMap<Id, usize>)> {
    let (scene, mut first_pick) = (selection.scene, FxHashMap::default());
    for (place, pick) in selection.picks.iter().enumerate() {
        first_pick.entry(pick.flow).or_insert(place);
    }
    if !scene.ask.layers.is_empty() {
        let (mut layers, mut layer_of) = (Vec::new(), FxHashMap::default());
        for &(id, place) in scene.ask.named.iter().filter(|(id, _)| first_pick.contains_key(id)) {
            layers
                .extend(Some(&scene.ask.layers[place]).filter(|&name| layers.last() != Some(name)).cloned());
            layer_of.insert(id, layers.len() - 1);
        }
        return Ok((layers, layer_of));
    }
    let mut links = scene.links_among(&first_pick.keys().copied().collect())?;
    let knots_of = |links: &[(Id, Id, bool)]| {
        graph::knots(scene.atlas.nodes.len(), links.iter().map(|&(from, to, _)| (from, to)))
    };
    // In a circle, what is awaited for earlier periods gives way first, then what was found later.
    let knots = knots_of(&links);
    links.retain(|&(from, to, is_current)| knots[from] != knots[to] || is_current);
    let knots = knots_of(&links);
    let place = |id: Id| (knots[id], first_pick[&id]);
    links.retain(|&(from, to, _)| place(from) < place(to));
    links.sort_by_key(|&(from, ..)| place(from));
    let mut depths: FxHashMap<_, _> = first_pick.keys().map(|&id| (id, 0)).collect();
    for (from, to, _) in links {
        depths.insert(to, depths[&to].max(depths[&from] + 1));
    }
    let deepest = depths.values().copied().max().unwrap_or_default();
    Ok(((1..=deepest + 1).map(|number| number.to_string().into()).collect(), depths))
}

impl Draft {
    fn tie(&mut self, from: Node, to: Node, tie: Tie) -> Result<()> {
        if self.edges.len() == limits::EDGES {
            return Err(too_much("waits of one run for another", limits::EDGES));
        }
        self.edges.push((from, to, tie));
        Ok(())
    }

    fn barrier(&mut self, after: &[Node]) -> Result<Node> {
        let barrier = self.ranks.len();
        if barrier == limits::TASKS {
            return Err(too_much("tasks", limits::TASKS));
        }
        self.ranks.push(after.iter().map(|&node| self.ranks[node]).max().unwrap_or_default());
        after.iter().try_for_each(|&node| self.tie(node, barrier, Tie::Fixed))?;
        Ok(barrier)
    }

    fn tie_layers(&mut self, selection: &Selection<'_>, layer_of: &FxHashMap<Id, usize>) -> Result<()> {
        let (picks, nodes) = (&selection.picks, Vec::from_iter(0..selection.picks.len()));
        let cell = |node: Node| (picks[node].date, layer_of[&picks[node].flow]);
        let cells: Vec<_> = nodes.chunk_by(|&one, &next| cell(one) == cell(next)).collect();
        for pair in cells.windows(2).filter(|pair| picks[pair[0][0]].date == picks[pair[1][0]].date) {
            let (earlier, later) = (pair[0], pair[1]);
            let is_thin = earlier.len().min(later.len()) == 1;
            let gates = if is_thin { earlier.to_vec() } else { vec![self.barrier(earlier)?] };
            for &node in later {
                gates.iter().try_for_each(|&gate| self.tie(gate, node, Tie::Fixed))?;
            }
        }
        Ok(())
    }

    /// A chain gives way where it runs against a dependency.
    fn tie_chains(&mut self, selection: &Selection<'_>) -> Result<()> {
        let picks = &selection.picks;
        let named: Vec<_> = (0..picks.len()).filter(|&node| picks[node].cause == Cause::Named).collect();
        let later = named.iter().skip(selection.scene.ask.parallel as usize);
        named.iter().zip(later).try_for_each(|(&from, &to)| self.tie(from, to, Tie::Depends))
    }

    /// Without these edges a `depends` would be met by the upstream's old success.
    fn tie_dependencies(&mut self, selection: &mut Selection<'_>) -> Result<()> {
        let scene = selection.scene;
        let mut runs = FxHashMap::<Id, Vec<(Time, Node)>>::default();
        for (node, pick) in selection.picks.iter().enumerate() {
            scene.flows[&pick.flow]
                .runs
                .iter()
                .for_each(|&id| runs.entry(id).or_default().push((pick.at, node)));
        }
        runs.values_mut().for_each(|runs| runs.sort_unstable());
        for node in 0..selection.picks.len() {
            let (flow, at) = (&scene.flows[&selection.picks[node].flow], selection.picks[node].at);
            for need in &flow.needs {
                let Some(runs) = runs.get(&need.upstream) else { continue };
                let before = |time| runs.partition_point(|&(at, _)| at < time);
                // What it runs itself, it can wait for only in the past.
                let end = if flow.runs.contains(&need.upstream) { before(at) } else { runs.len() };
                for span in selection.spans(need, at)?.iter() {
                    let mut gates = Vec::new();
                    let wanted = before(span.from)..before(span.to).min(end);
                    self.gates(need.upstream, runs, 0..runs.len(), &wanted, &mut gates)?;
                    gates.into_iter().try_for_each(|gate| self.tie(gate, node, Tie::Depends))?;
                }
            }
        }
        Ok(())
    }

    /// Nodes that together end when the `wanted` runs have. Halving `part` makes a tree of barriers that all
    /// waiters share, so a year's window over a year of dates costs a few edges for each run, not hundreds.
    fn gates(
        &mut self,
        upstream: Id,
        runs: &[(Time, Node)],
        part: Range<usize>,
        wanted: &Range<usize>,
        gates: &mut Vec<Node>,
    ) -> Result<()> {
        let shared = part.start.max(wanted.start)..part.end.min(wanted.end);
        if shared.len() <= DIRECT {
            gates.extend(shared.map(|place| runs[place].1));
            return Ok(());
        }
        let key = (upstream, part.start, part.end);
        if let Some(&barrier) = self.barriers.get(&key).filter(|_| shared == part) {
            gates.push(barrier);
            return Ok(());
        }
        let (middle, first) = (part.start.midpoint(part.end), gates.len());
        self.gates(upstream, runs, part.start..middle, wanted, gates)?;
        self.gates(upstream, runs, middle..part.end, wanted, gates)?;
        if shared == part {
            let barrier = self.barrier(&gates.split_off(first))?;
            self.barriers.insert(key, barrier);
            gates.push(barrier);
        }
        Ok(())
    }

    /// A listener's first run of each date takes that date's events.
    fn tie_topics(&mut self, selection: &Selection<'_>) -> Result<()> {
        let (scene, picks) = (selection.scene, &selection.picks);
        let (mut takers, mut publishers) = (BTreeMap::new(), FxHashMap::<_, Vec<Node>>::default());
        for (node, pick) in picks.iter().enumerate() {
            scene.effort.spend(scene.flows[&pick.flow].publishes.len())?;
            for &topic in &scene.flows[&pick.flow].publishes {
                publishers.entry((topic, pick.date)).or_default().push(node);
            }
            if let Some(topic) = scene.atlas.nodes[pick.flow].listens {
                takers.entry((topic, pick.date, pick.flow)).or_insert(node);
            }
        }
        for ((topic, date, listener), taker) in takers {
            let publishers = publishers.get(&(topic, date)).into_iter().flatten();
            let mut others = publishers.filter(|&&node| picks[node].flow != listener);
            others.try_for_each(|&publisher| self.tie(publisher, taker, Tie::Topic))?;
        }
        Ok(())
    }

    /// Says which waits it has given up. A `depends` against the layers would wait for ever, or read stale data.
    fn cut_circles(&mut self, selection: &Selection<'_>) -> Result<Vec<String>> {
        let (scene, picks, ranks) = (selection.scene, &selection.picks, &self.ranks);
        let is_safe = |&(from, to, tie): &(Node, Node, Tie)| tie == Tie::Fixed || ranks[from] < ranks[to];
        if self.edges.iter().all(is_safe) {
            return Ok(Vec::new());
        }
        let knots = graph::knots(ranks.len(), self.edges.iter().map(|&(from, to, _)| (from, to)));
        let flow_of: FxHashMap<_, _> =
            picks.iter().zip(ranks).map(|(pick, &rank)| (rank, pick.flow)).collect();
        let cut = self.edges.extract_if(.., |edge| !is_safe(edge) && knots[edge.0] == knots[edge.1]);
        let cut: BTreeSet<_> =
            cut.map(|(from, to, tie)| (picks[to].flow, flow_of[&ranks[from]], tie == Tie::Topic)).collect();
        let name = |id: Id| scene.atlas.nodes[id].name_in(&scene.ask.home);
        let against = cut.iter().find(|&&(.., is_topic)| !is_topic && !scene.ask.layers.is_empty());
        if let Some(&(waiter, upstream, _)) = against {
            let (waiter, upstream) = (name(waiter), name(upstream));
            return Err(Refusal::Invalid(format!(
                "`{waiter}` depends on `{upstream}`, but the layers put `{waiter}` first; \
                 order them otherwise with `--layers`, or exclude one of the two"
            )));
        }
        let why =
            if scene.ask.layers.is_empty() { "they need each other" } else { "the layers put it first" };
        let warning = |(waiter, upstream, is_topic)| {
            let what = if is_topic { "take the events" } else { "wait for the new runs" };
            format!("`{}` will not {what} of `{}`, since {why}", name(waiter), name(upstream))
        };
        Ok(cut.into_iter().take(limits::DIAGNOSTICS).map(warning).collect())
    }
}
