//! Converts the operands of linear ops: splits integers into a high and a low byte, for kernels with narrower
//! accumulators, and widens bytes.

use tosa_dialect::{DenseElements, Name, NewOp, OpKind, Type, ValueId};
use tosa_passes::Rewriter;

/// Returns `value >> 8` and `value & 255` for an `i32` tensor.
pub(super) fn split_into_halves(rewriter: &mut Rewriter<'_>, value: ValueId) -> [ValueId; 2] {
    let mask = rewriter.scalar(rewriter.value(value).rank().unwrap_or_default(), Type::I32, 255);
    [
        extract_high_byte(rewriter, value),
        rewriter.insert_same_type(OpKind::BitwiseAnd, &[value, mask]),
    ]
}

/// Returns `value >> 8` for an `i32` tensor.
pub(super) fn extract_high_byte(rewriter: &mut Rewriter<'_>, value: ValueId) -> ValueId {
    let ty = rewriter.ty(value);
    let eight = rewriter.scalar(ty.rank().unwrap_or_default(), Type::I32, 8);
    let shift = NewOp::new(OpKind::ArithmeticRightShift).attr(Name::Round, false);
    rewriter.insert(shift.operands([value, eight]).result(ty))
}

/// Returns `value - zero_point` with the type `element`.
pub(super) fn subtract_zero_point(
    rewriter: &mut Rewriter<'_>,
    [value, zero_point]: [ValueId; 2],
    element: Type,
) -> ValueId {
    let wide = rewriter.cast(value, element);
    if rewriter.value(zero_point).constant().and_then(DenseElements::uniform_bits) == Some(0) {
        return wide;
    }
    let zero_point =
        rewriter.raise_rank(zero_point, rewriter.value(wide).rank().unwrap_or_default());
    let operands = [wide, rewriter.cast(zero_point, element)];
    rewriter.insert_same_type(OpKind::Sub, &operands)
}

/// `256 * high + low`
pub(super) fn combine_bytes(
    rewriter: &mut Rewriter<'_>,
    halves: [ValueId; 2],
    element: Type,
) -> ValueId {
    let [high, low] = halves.map(|half| rewriter.cast(half, element));
    let rank = rewriter.value(high).rank().unwrap_or_default();
    let [factor, shift] = [rewriter.scalar(rank, element, 256), rewriter.scalar(1, Type::I8, 0)];
    let high = rewriter.insert_same_type(OpKind::Mul, &[high, factor, shift]);
    rewriter.insert_same_type(OpKind::Add, &[high, low])
}
