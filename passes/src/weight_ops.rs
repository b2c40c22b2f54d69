//! The ops between constant weights and their user, which a back end can apply while it packs the weights.

use foldhash::HashSet;
use tosa_dialect::{Op, OpKind, Use, Value};

/// The most ops between weights and their user.
pub(crate) const MAX_CHAIN_LENGTH: usize = 10;

/// Returns true if `op` can be a step of `(cast(weights) - zero_point) * scale`: a `cast` to a wider type or
/// from an integer to a float, or arithmetic whose result has the shape of an operand.
pub fn is_dequantization_step(op: Op<'_>) -> bool {
    let is_float = |value: Value<'_>| value.storage().is_float();
    let keeps_shape = || op.operands().take(2).any(|value| value.shape() == op.result(0).shape());
    match op.kind() {
        OpKind::Cast => {
            let (input, result) = (op.operand(0), op.result(0));
            match (is_float(input), is_float(result)) {
                (false, true) => true,
                (true, false) => false,
                _ => input.ty().bit_width() < result.ty().bit_width(),
            }
        }
        OpKind::Add | OpKind::Sub => keeps_shape(),
        OpKind::Mul => is_float(op.result(0)) && keeps_shape(),
        _ => false,
    }
}

/// Returns true if `op` is a transpose, a reshape or a slice.
pub(crate) fn is_view(op: Op<'_>) -> bool {
    matches!(op.kind(), OpKind::Reshape | OpKind::Slice | OpKind::Transpose)
}

/// Returns true if `usage` is as the weights of a convolution or a matmul, or as the table of a `gather`
/// whose indices are not constant.
pub(crate) fn is_weight_use(Use { op, operand }: Use<'_>) -> bool {
    use OpKind::{Conv2d, Conv3d, DepthwiseConv2d, Gather, MatMul, TransposeConv2d};
    match op.kind() {
        Conv2d | Conv3d | DepthwiseConv2d | MatMul | TransposeConv2d => operand == 1,
        Gather => operand == 0 && op.operand(1).constant().is_none(),
        _ => false,
    }
}

/// Returns true if `user` is a reshape that merges axes of the transpose or slice `view`. Strides cannot
/// express that unless the axes are adjacent in memory.
fn merges_strided_axes(view: Op<'_>, user: Op<'_>) -> bool {
    let count_axes = |op: Op<'_>| {
        op.result(0).shape().map(|shape| shape.iter().filter(|&&size| size != 1).count())
    };
    view.kind() != OpKind::Reshape
        && user.kind() == OpKind::Reshape
        && count_axes(user) < count_axes(view)
}

/// Returns true if `op` starts chains of views, and of dequantization steps after a cast from 16 bits or
/// fewer, that all end as weights in its block.
pub(crate) fn only_computes_weights(op: Op<'_>) -> bool {
    let block = op.block().map(|block| block.id());
    // Each op, with its position in the chain and whether a cast precedes it.
    let (mut pending, mut visited) = (vec![(op, 1, false)], HashSet::default());
    while let Some((op, length, follows_cast)) = pending.pop() {
        let is_cast = op.kind() == OpKind::Cast && op.operand(0).ty().bit_width() <= Some(16);
        let is_widened = follows_cast || is_cast;
        if length > MAX_CHAIN_LENGTH || !(is_view(op) || is_widened && is_dequantization_step(op)) {
            return false;
        }
        for usage in op.result(0).uses() {
            if usage.op.block().map(|block| block.id()) != block {
                return false;
            } else if is_weight_use(usage) {
                // The integer kernels, and the rewrites before them, need the constant itself.
                if is_widened && !op.result(0).storage().is_float() {
                    return false;
                }
            } else if !is_widened && merges_strided_axes(op, usage.op) {
                return false;
            } else if visited.insert(usage.op.id()) {
                pending.push((usage.op, length + 1, is_widened));
            }
        }
    }
    true
}
