//! The rules for the functions and the order of `f64`.

use super::graph::ExprGraph;
use super::node::{NodeId, NodeKind};
use crate::analysis::ops::get_reduced_axis;
use tosa_dialect::{NanMode, Op, OpKind};
use tosa_runtime::kernels::elementwise::float64::*;
use tosa_runtime::kernels::elementwise::operations::*;
use tosa_runtime::types::ElementType::F64;

/// Adds `op` on the `f64` `nodes`, if it is such a function.
pub(super) fn add_f64_function(
    graph: &mut ExprGraph<'_>,
    op: Op<'_>,
    nodes: &[NodeId],
) -> Option<NodeId> {
    use OpKind::*;
    let negate = |graph: &mut ExprGraph<'_>, node| {
        let sign_mask = graph.add_float(-0.0, F64);
        graph.add_map(&XorI64, &[node, sign_mask])
    };
    Some(match op.kind() {
        Exp => graph.add_map(&ExpF64, nodes),
        Log => graph.add_map(&LogF64, nodes),
        Tanh => graph.add_map(&TanhF64, nodes),
        Floor => graph.add_map(&FloorF64, nodes),
        Negate => negate(graph, nodes[0]),
        Abs => {
            let magnitude_mask = graph.add_splat(i64::MAX as u64, size_of::<f64>());
            graph.add_map(&AndI64, &[nodes[0], magnitude_mask])
        }
        Ceil => {
            let negated = negate(graph, nodes[0]);
            let floor = graph.add_map(&FloorF64, &[negated]);
            negate(graph, floor)
        }
        Rsqrt => {
            let operands = [graph.add_float(1.0, F64), graph.add_map(&SqrtF64, nodes)];
            graph.add_map(&DivF64, &operands)
        }
        Maximum | Minimum | ReduceMax | ReduceMin => add_extremum(graph, op, nodes),
        _ => return None,
    })
}

/// The operations compare integer keys, of which NaN has the largest only if `op` propagates it.
fn add_extremum(graph: &mut ExprGraph<'_>, op: Op<'_>, nodes: &[NodeId]) -> NodeId {
    let nan_key = if op.nan_mode() == NanMode::Propagate { i64::MAX } else { i64::MIN };
    let order_mask = -i64::from(matches!(op.kind(), OpKind::Minimum | OpKind::ReduceMin));
    let constants =
        [nan_key, order_mask].map(|bits| graph.add_splat(bits as u64, size_of::<i64>()));
    let operands = [nodes, &constants].concat();
    match *nodes {
        [input] if get_reduced_axis(op).is_none() => input,
        [_] => graph.add_node(NodeKind::Reduce(&ExtremumOfF64, operands), size_of::<f64>()),
        _ => graph.add_map(&ExtremumF64, &operands),
    }
}
