//! Rewrites each op that came after LLVM 22 with ops that give the same results.

use smallvec::smallvec;
use tosa_dialect::{
    DYNAMIC, DenseElements, Name, NewOp, OpId, OpKind, Type, ValueId, compute_scale_shape,
};

use super::shape_attrs::move_shapes_to_attrs;
use super::{Replacement, products};
use crate::rewrite::Rewriter;

/// The largest `row_count` for which the row offsets become a constant.
const MAX_ROW_COUNT: i64 = 1 << 20;

pub(super) fn decompose_op(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<Replacement> {
    use OpKind::*;
    let op = rewriter.op(id);
    let value = match op.kind() {
        // `Op::check_spec` has compared constant shapes.
        AssertEqualShape => {
            return op.operands().all(|shape| shape.constant().is_some()).then(Replacement::new);
        }
        ReshapeBlockScaled | RowGatherBlockScaled => return split_planar_op(rewriter, id),
        ArgMin => decompose_argmin(rewriter, id),
        AvgPool2dAdaptive | MaxPool2dAdaptive => {
            let kind = if op.kind() == AvgPool2dAdaptive { AvgPool2d } else { MaxPool2d };
            let pool = move_shapes_to_attrs(op, kind, [Name::Kernel, Name::Stride, Name::Pad])?;
            rewriter.insert(pool)
        }
        RowGather => decompose_row_gather(rewriter, id)?,
        MatMulT => products::decompose_matmul_t(rewriter, id)?,
        MatMulTBlockScaled | Conv2dBlockScaled => products::decompose_planar(rewriter, id)?,
        CastFromBlockScaled => products::decompose_constant_cast(rewriter, id)?,
        _ => return None,
    };
    Some(smallvec![value])
}

/// Inserts an `argmax` of the input in reverse order. Unlike a negation, `bitwise_not` cannot overflow.
fn decompose_argmin(rewriter: &mut Rewriter<'_>, id: OpId) -> ValueId {
    let mut new = NewOp { kind: OpKind::ArgMax, ..rewriter.op(id).to_new_op() };
    let (input, storage) = (new.operands[0], rewriter.ty(new.operands[0]).storage());
    new.operands[0] = if storage.is_int() {
        rewriter.insert_same_type(OpKind::BitwiseNot, &[input])
    } else {
        let element = if storage.bit_width() < Some(16) { Type::F32 } else { storage };
        let (input, zero) = (rewriter.cast(input, element), rewriter.scalar(1, element, 0));
        rewriter.insert_same_type(OpKind::Negate, &[input, zero, zero])
    };
    rewriter.insert(new)
}

/// Inserts a `gather` with one index for each row.
fn decompose_row_gather(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let op = rewriter.op(id);
    let mut new = NewOp { kind: OpKind::Gather, ..op.to_new_op() };
    let row_count =
        op.operand(2).constant()?.splat_int().filter(|&count| count <= MAX_ROW_COUNT)?;
    let (ty, batch_size, index_count) =
        (op.operand(1).ty(), op.operand(1).dim(0), op.operand(1).dim(1));
    new.operands.truncate(2);
    if row_count > 1 {
        let total_count = match (batch_size, index_count) {
            (DYNAMIC, DYNAMIC) => return None,
            (_, DYNAMIC) => DYNAMIC,
            _ => index_count.checked_mul(row_count)?,
        };
        let offsets = DenseElements::vector(&Vec::from_iter(0..row_count), ty.element());
        let offsets = offsets.with_type(Type::tensor(&[1, 1, row_count], ty.element()));
        let operands = [
            rewriter.reshape(new.operands[1], &[batch_size, index_count, 1]),
            rewriter.insert(NewOp::constant(offsets)),
        ];
        let sum_type = ty.with_shape(&[batch_size, index_count, row_count]);
        let indices = rewriter.insert_simple(OpKind::Add, &operands, sum_type);
        new.operands[1] = rewriter.reshape(indices, &[batch_size, total_count]);
    }
    Some(rewriter.insert(new))
}

/// Inserts a `reshape` or a `row_gather` of the values, and another of the scales.
fn split_planar_op(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<Replacement> {
    let (op, mut kind) = (rewriter.op(id).to_new_op(), OpKind::RowGather);
    let mut parameters = [0, 1].map(|_| op.operands[2..].to_vec());
    if op.kind == OpKind::ReshapeBlockScaled {
        let sizes = rewriter.value(op.operands[2]).constant_ints()?;
        parameters[1][0] = rewriter.const_shape(&compute_scale_shape(&sizes));
        kind = OpKind::Reshape;
    }
    let insert_part = |(part, parameters): (usize, Vec<ValueId>)| {
        let new = NewOp::new(kind).operands([op.operands[part]]).operands(parameters);
        rewriter.insert(new.result(op.results[part]))
    };
    Some(parameters.into_iter().enumerate().map(insert_part).collect())
}
