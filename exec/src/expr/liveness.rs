//! Finds the nodes of an expression graph that its result needs, and their uses.

use super::graph::ExprGraph;
use super::node::{Chain, Node, NodeId};
use crate::collect::CollectVec;

/// Returns, for each node, whether `result` depends on it.
pub(crate) fn find_live_nodes(graph: &ExprGraph<'_>, result: NodeId) -> Vec<bool> {
    find_last_uses(&graph.nodes, result, &[]).iter().map(Option::is_some).collect_vec()
}

/// Returns, for each node, how many operands of live nodes it is.
pub(super) fn count_uses(nodes: &[Node<'_>], is_live: &[bool]) -> Vec<usize> {
    let mut use_counts = vec![0; nodes.len()];
    let live_nodes = nodes.iter().zip(is_live).filter(|(_, is_live)| **is_live);
    live_nodes.flat_map(|(node, _)| node.operands()).for_each(|&operand| use_counts[operand] += 1);
    use_counts
}

/// Returns the last user of each live node. An entry of `chains` replaces the node at its index.
pub(super) fn find_last_uses(
    nodes: &[Node<'_>],
    result: NodeId,
    chains: &[Option<Chain>],
) -> Vec<Option<NodeId>> {
    let mut last_uses = vec![None; nodes.len()];
    last_uses[result] = Some(usize::MAX);
    for id in (0..=result).rev() {
        if last_uses[id].is_some() {
            let chain = chains.get(id).and_then(Option::as_ref);
            let operands = chain.map_or(nodes[id].operands(), |chain| &chain.operands);
            operands.iter().for_each(|&operand| _ = last_uses[operand].get_or_insert(id));
        }
    }
    last_uses
}
