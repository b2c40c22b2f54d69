//! Computes `i8` depthwise convolutions in `f32`, where their sums are exact. The integer kernels need zero points
//! that planning knows.

use super::bytes::subtract_zero_point;
use super::constants::is_constant_view;
use super::replace::replace_ops;
use tosa_dialect::{Module, Name, Op, OpId, OpKind, Type};

/// The most products of two differences of bytes whose sum `f32` represents.
const MAX_TAPS: i64 = (1 << f32::MANTISSA_DIGITS) / (255 * 255);

pub(super) fn widen_depthwise(module: &mut Module, function: OpId) -> bool {
    replace_ops(module, function, is_dynamic_depthwise, |rewriter, id| {
        let (mut new, bias_length) =
            (rewriter.op(id).to_new_op(), rewriter.op(id).operand(2).dim(0));
        let [input, weights, bias, input_zero, weight_zero] = new.operands[..].try_into().ok()?;
        let [input, weights] = [[input, input_zero], [weights, weight_zero]]
            .map(|operand| subtract_zero_point(rewriter, operand, Type::F32));
        let zero = rewriter.scalar(1, Type::F32, 0);
        new.operands.copy_from_slice(&[input, weights, zero, zero, zero]);
        new.results[0] = new.results[0].with_element(Type::F32);
        let sums = rewriter.insert(new.attr(Name::AccType, Type::F32));
        let operands =
            [rewriter.cast(sums, Type::I32), rewriter.reshape(bias, &[1, 1, 1, bias_length])];
        Some(rewriter.insert_same_type(OpKind::Add, &operands))
    })
}

fn is_dynamic_depthwise(op: Op<'_>) -> bool {
    op.kind() == OpKind::DepthwiseConv2d
        && op.operands().map(|value| value.element()).eq([
            Type::I8,
            Type::I8,
            Type::I32,
            Type::I8,
            Type::I8,
        ])
        && op.result(0).element() == Type::I32
        && op.operand(1).dim(0).saturating_mul(op.operand(1).dim(1)) <= MAX_TAPS
        && !op.operands().skip(3).all(is_constant_view)
}
