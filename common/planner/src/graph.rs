//! Circles in a graph whose nodes are numbers.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

/// For each node, the number of its knot of nodes that lead to each other. No edge leads to a lower number.
pub fn knots(nodes: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Vec<usize> {
    let mut graph = DiGraph::<(), ()>::with_capacity(nodes, 0);
    (0..nodes).for_each(|_| _ = graph.add_node(()));
    graph.extend_with_edges(edges.into_iter().map(|(from, to)| (from as u32, to as u32)));
    let mut numbers = vec![0; nodes];
    // They come in reverse topological order.
    for (number, knot) in kosaraju_scc(&graph).into_iter().rev().enumerate() {
        knot.into_iter().for_each(|node| numbers[node.index()] = number);
    }
    numbers
}
