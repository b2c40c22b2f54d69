//! Rewrites an `f32` `matmul` that has a vector operand as a `mul` and a `reduce_sum`. A GEMM vectorizes across
//! columns, whereas the reduction reads the matrix along its rows.

use super::constants::{is_constant_view, is_zero_operand};
use super::replace::replace_ops;
use crate::analysis::attention::matcher::find_attention_matmuls;
use tosa_dialect::{Attr, Module, Name, NewOp, Op, OpId, OpKind, Type, ValueId};
use tosa_passes::Rewriter;

/// The smallest matrix for which the reduction is faster, along each of its axes.
const MIN_SIZE: i64 = 32;

pub(super) fn decompose_matvec(module: &mut Module, function: OpId) -> bool {
    let fused = find_attention_matmuls(module.op(function));
    let is_candidate = |op: Op<'_>| find_unit_axis(op).is_some() && !fused.contains(&op.id());
    replace_ops(module, function, is_candidate, decompose_matmul)
}

/// The axis of a product that has the size 1.
#[derive(Clone, Copy)]
enum UnitAxis {
    Depth,
    Columns,
}

/// Returns `None` unless `op` is a product that is faster when it is decomposed.
fn find_unit_axis(op: Op<'_>) -> Option<UnitAxis> {
    (op.kind() == OpKind::MatMul && op.operand(0).dim(0) == op.result(0).dim(0)).then_some(())?;
    let (left, right) = (op.operand(0), op.operand(1));
    let is_f32 = [left, right, op.result(0)].iter().all(|value| value.element() == Type::F32);
    (is_f32 && is_zero_operand(op, 2) && is_zero_operand(op, 3)).then_some(())?;
    // One constant column is packed for a kernel that is faster.
    let is_packed = is_constant_view(right) && right.dim(0) == 1;
    match (left.dim(1), left.dim(2), right.dim(2)) {
        (MIN_SIZE.., MIN_SIZE.., 1) if !is_packed => Some(UnitAxis::Columns),
        (MIN_SIZE.., 1, MIN_SIZE..) => Some(UnitAxis::Depth),
        _ => None,
    }
}

fn decompose_matmul(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let op = rewriter.op(id);
    let (unit_axis, ty, depth) = (find_unit_axis(op)?, op.result(0).ty(), op.operand(0).dim(2));
    let [left, right] = [0, 1].map(|index| op.operand(index).id());
    let shift = rewriter.scalar(1, Type::I8, 0);
    if let UnitAxis::Depth = unit_axis {
        return Some(rewriter.insert_simple(OpKind::Mul, &[left, right, shift], ty));
    }
    let row = rewriter.reshape(right, &[rewriter.ty(right).dim(0), 1, depth]);
    let products = rewriter.insert_same_type(OpKind::Mul, &[left, row, shift]);
    let sum = NewOp::new(OpKind::ReduceSum).operands([products]).attr(Name::Axis, Attr::i32(2));
    Some(rewriter.insert(sum.result(ty)))
}
