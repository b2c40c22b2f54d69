//! Operation counts of ops.

use std::ops::Range;

use tosa_dialect::{Name, Op, OpKind, Type};

/// Returns the multiply-accumulate count of a convolution or matmul, and 0 for other ops. Returns
/// `None` if a required size is dynamic.
pub fn count_macs(op: Op<'_>) -> Option<u64> {
    // `tensor` has one dot product per element, whose length is the product of `axes` of `operand`.
    let (tensor, operand, axes) = match op.kind() {
        OpKind::Conv2d => (infer_result_type(op), 1, 1..4),
        OpKind::Conv2dBlockScaled => (infer_result_type(op), 2, 1..4),
        OpKind::Conv3d => (infer_result_type(op), 1, 1..5),
        OpKind::DepthwiseConv2d => (infer_result_type(op), 1, 0..2),
        OpKind::TransposeConv2d => (op.operand(0).ty(), 1, 0..3),
        OpKind::MatMul | OpKind::MatMulT | OpKind::MatMulTBlockScaled => {
            let rank = op.operand(0).rank()?;
            (infer_result_type(op), 0, rank - 1..rank)
        }
        _ => return Some(0),
    };
    Some(
        multiply_dims(tensor, 0..tensor.rank()?)?
            .saturating_mul(multiply_dims(op.operand(operand).ty(), axes)?),
    )
}

/// Returns the total number of reduction terms of a convolution, matmul or pool.
pub(crate) fn count_reduction_terms(op: Op<'_>) -> Option<u64> {
    if !matches!(op.kind(), OpKind::AvgPool2d | OpKind::MaxPool2d) {
        return count_macs(op);
    }
    let window = op.ints_attr(Name::Kernel).iter().map(|size| size.unsigned_abs());
    Some(window.fold(multiply_dims(infer_result_type(op), 0..4)?, u64::saturating_mul))
}

fn infer_result_type(op: Op<'_>) -> Type {
    op.infer_result_types().map_or(op.result(0).ty(), |types| types[0])
}

/// The product of the sizes of `ty` along `axes`, if they are known.
fn multiply_dims(ty: Type, axes: Range<usize>) -> Option<u64> {
    axes.map(|axis| u64::try_from(ty.dim(axis)).ok())
        .try_fold(1u64, |product, size| Some(product.saturating_mul(size?)))
}
