//! Merges `f32` chains, so that values stay in vector registers from one op to the next.

use super::activations::fuse_activation;
use super::graph::ExprGraph;
use super::liveness::{count_uses, find_live_nodes};
use super::node::{Chain, NodeId, NodeKind, OperationRef};
use tosa_runtime::kernels::elementwise::chain::ArithmeticF32;
use tosa_runtime::kernels::elementwise::instruction::Opcode::*;
use tosa_runtime::kernels::elementwise::operations::{AddF32, MulF32, SubF32};

/// Returns the operation that runs `chain`. A single op is fastest as a simple loop.
pub(super) fn select_operation(chain: &Chain) -> OperationRef {
    match chain.opcodes[..] {
        [_, Add] => &AddF32,
        [_, Sub] => &SubF32,
        [_, Mul] => &MulF32,
        _ => chain.function.unwrap_or(&ArithmeticF32),
    }
}

/// Returns the same single op, starting from its other operand.
fn commute_chain(chain: &Chain) -> Option<Chain> {
    let opcode = match chain.opcodes[..] {
        [_, Sub] => ReverseSub,
        [_, opcode @ (Add | Mul)] => opcode,
        [_, SelectIf, _] => SelectUnless,
        _ => return None,
    };
    let mut commuted = chain.clone();
    commuted.operands.reverse();
    commuted.opcodes[1] = opcode;
    Some(commuted)
}

fn is_lone_function(chain: &Chain) -> bool {
    matches!(chain.opcodes[..], [Load, Apply])
}

/// Returns one chain for `producer` and then `consumer`, whose first operand it computes.
fn concatenate_chains(producer: &Chain, consumer: &Chain) -> Option<Chain> {
    (producer.function.is_none() || consumer.function.is_none()).then(|| Chain {
        operands: [&producer.operands[..], &consumer.operands[1..]].concat(),
        opcodes: [&producer.opcodes[..], &consumer.opcodes[1..]].concat(),
        function: consumer.function.or(producer.function),
    })
}

/// Returns, for each live chain node, the longest chain that ends in it. A chain absorbs one whose only
/// user it is, if both or neither have one value per row.
///
/// With `merged`, the result of a first call, a function or an activation that runs for each element stays a chain of its own.
pub(super) fn merge_chains(
    graph: &ExprGraph<'_>,
    is_live: &[bool],
    use_counts: &[usize],
    is_per_row: &[bool],
    merged: Option<&[Option<Chain>]>,
) -> Vec<Option<Chain>> {
    let mut chains = vec![None::<Chain>; graph.nodes.len()];
    for (id, node) in graph.nodes.iter().enumerate().filter(|&(id, _)| is_live[id]) {
        let NodeKind::Chain(chain) = &node.kind else { continue };
        let merged = merged.filter(|_| !is_per_row[id]);
        if let Some(function) =
            merged.and_then(|all| all[id].as_ref()).filter(|chain| is_lone_function(chain))
        {
            chains[id] = Some(function.clone());
            continue;
        }
        let extend = |consumer: Chain| {
            let first = consumer.operands[0];
            let can_merge = use_counts[first] == 1 && is_per_row[first] == is_per_row[id];
            concatenate_chains(chains[first].as_ref().filter(|_| can_merge)?, &consumer)
                .filter(|chain| merged.is_none() || chain.function.is_none())
        };
        let candidates =
            [Some(chain.clone()), commute_chain(chain)].into_iter().flatten().filter_map(extend);
        let longest = candidates.max_by_key(|chain| chain.operands.len());
        chains[id] = Some(fuse_activation(graph, longest.unwrap_or_else(|| chain.clone())));
    }
    chains
}

/// Returns the function of a chain that computes `result` from `input` by that function alone.
pub(crate) fn match_lone_function(
    graph: &ExprGraph<'_>,
    input: NodeId,
    result: NodeId,
) -> Option<OperationRef> {
    let is_live = find_live_nodes(graph, result);
    let (use_counts, is_per_row) = (count_uses(&graph.nodes, &is_live), vec![false; is_live.len()]);
    let chain =
        merge_chains(graph, &is_live, &use_counts, &is_per_row, None).swap_remove(result)?;
    chain.function.filter(|_| is_lone_function(&chain) && chain.operands[0] == input)
}
