//! Rewrites a reduction across a few rows as elementwise ops on its slices. A reduction takes one task for each
//! matrix, whereas the rows of the slices run in large blocks.

use super::reductions::{get_matrix_shape, is_splittable};
use super::replace::replace_ops;
use crate::collect::CollectVec;
use tosa_dialect::{Module, Name, NewOp, Op, OpId, OpKind, ValueId};
use tosa_passes::Rewriter;
use tosa_runtime::simd::vector::LANES;

/// With more rows or elements in each matrix, or fewer matrices, the tasks cost less than the further passes.
const MAX_LENGTH: i64 = 8;
const MAX_MATRIX_ELEMENTS: i64 = 1024;
const MIN_MATRICES: i64 = 32;

pub(super) fn unroll_short_reductions(module: &mut Module, function: OpId) {
    let is_short =
        |op: Op<'_>| is_splittable(op) && get_matrix_shape(op).is_some_and(is_unrollable);
    replace_ops(module, function, is_short, unroll_reduction);
}

pub(super) fn is_unrollable([outer, length, inner]: [i64; 3]) -> bool {
    (2..=MAX_LENGTH).contains(&length)
        && outer >= MIN_MATRICES
        && (LANES as i64..=MAX_MATRIX_ELEMENTS / length).contains(&inner)
}

fn unroll_reduction(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let op = rewriter.op(id);
    let (input, ty, axis) = (op.operand(0).id(), op.result(0).ty(), op.axis());
    let combination = match op.kind() {
        OpKind::ReduceSum => NewOp::new(OpKind::Add),
        OpKind::ReduceAny => NewOp::new(OpKind::LogicalOr),
        OpKind::ReduceAll => NewOp::new(OpKind::LogicalAnd),
        OpKind::ReduceMax => NewOp::new(OpKind::Maximum).attr(Name::NanMode, op.nan_mode()),
        OpKind::ReduceMin => NewOp::new(OpKind::Minimum).attr(Name::NanMode, op.nan_mode()),
        _ => return None,
    };
    let (length, shape) = (op.operand(0).dim(axis), ty.shape()?);
    let slice_row = |index: i64| {
        let mut start = vec![0; shape.len()];
        start[axis] = index;
        rewriter.slice(input, &start, shape, ty)
    };
    let rows = (0..length).map(slice_row).collect_vec();
    rows.into_iter()
        .reduce(|total, row| rewriter.insert(combination.clone().operands([total, row]).result(ty)))
}
