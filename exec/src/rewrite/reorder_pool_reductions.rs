//! Reorders the two reductions of a global average pool. Exporters reduce the height and then the
//! width. In the other order, the first reduction reads memory sequentially, and each thread reads
//! the rows that it wrote.

use crate::collect::CollectVec;
use tosa_dialect::{InsertionPoint, Module, NewOp, Op, OpId, OpKind, Type};

pub(super) fn reorder_pool_reductions(module: &mut Module, function: OpId) {
    let pools: Vec<_> = module.op(function).walk().filter_map(match_reduction_pair).collect_vec();
    for [outer_sum, inner_sum] in pools {
        // In a chain of three reductions, only the first pair is swapped.
        if !module.contains(outer_sum) {
            continue;
        }
        let mut value = module.op(outer_sum).operand(0).id();
        for op in [inner_sum, outer_sum] {
            let (op, ty) = (module.op(op), module.value(value).ty());
            let mut shape = ty.shape().unwrap_or_default().to_vec();
            shape[op.axis()] = 1;
            let sum =
                NewOp::new(op.kind()).attrs(op.attrs().clone()).location(op.location().clone());
            value = module.insert_value(
                InsertionPoint::Before(inner_sum),
                sum.operands([value]).result(ty.with_shape(&shape)),
            );
        }
        module.replace_op(inner_sum, &[value]);
        module.erase(outer_sum);
    }
}

/// Returns both reductions if `second` reduces the result of another along a later axis. Narrow
/// floats are excluded, so that their intermediate rounding is preserved.
fn match_reduction_pair(second: Op<'_>) -> Option<[OpId; 2]> {
    let is_sum = |op: &Op<'_>| op.kind() == OpKind::ReduceSum;
    let partial = Some(second).filter(is_sum)?.operand(0);
    let first = partial.producer().filter(is_sum)?;
    let is_wide = [Type::F32, Type::F64, Type::I32].contains(&partial.ty().element());
    let is_same_block =
        first.block().map(|block| block.id()) == second.block().map(|block| block.id());
    (is_wide && is_same_block && partial.use_count() == 1 && first.axis() < second.axis())
        .then(|| [first.id(), second.id()])
}
