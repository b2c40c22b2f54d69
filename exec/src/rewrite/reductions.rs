//! The analysis that the rewrites of reductions share.

use tosa_dialect::{Op, OpKind, Traits, Type};

/// Returns true if `op` is a reduction that can run in stages. A narrow float sum would be rounded twice, and a product has a
/// fixed order. An operand that is computed elementwise, or has other users, is part of a fused program, and a transposed one
/// has other rows in memory.
pub(super) fn is_splittable(op: Op<'_>) -> bool {
    let is_associative = match op.kind() {
        OpKind::ReduceSum => [Type::F32, Type::F64, Type::I32].contains(&op.result(0).element()),
        kind => op.has_traits(Traits::REDUCTION) && kind != OpKind::ReduceProduct,
    };
    let is_view_or_fused =
        |op: Op<'_>| op.kind() == OpKind::Transpose || op.has_traits(Traits::ELEMENTWISE);
    is_associative
        && op.operand(0).use_count() == 1
        && !op.operand(0).producer().is_some_and(is_view_or_fused)
}

/// Returns the element counts before, along and after the axis of the reduction `op`.
pub(super) fn get_matrix_shape(op: Op<'_>) -> Option<[i64; 3]> {
    let (outer, rest) = op.operand(0).shape()?.split_at_checked(op.axis())?;
    let (&length, inner) = rest.split_first()?;
    Some([outer.iter().product(), length, inner.iter().product()])
}
