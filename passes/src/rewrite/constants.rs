//! Queries about constant values.

use tosa_dialect::{DenseElements, NewOp, Op, OpKind, Traits, Type, Value};

/// Returns the source of `value` before any `tensor.cast`.
fn skip_casts(value: Value<'_>) -> Value<'_> {
    // Canonicalization leaves at most two consecutive casts.
    (0..2).fold(value, |value, _| {
        value.produced_by(OpKind::TensorCast).map_or(value, |cast| cast.operand(0))
    })
}

/// Returns the description of `op` with the `tensor.cast` ops of its operands skipped, or `None` if
/// it has none.
pub(crate) fn skip_operand_casts(op: Op<'_>) -> Option<NewOp> {
    let uncast = op.operands().map(|value| skip_casts(value).id());
    (!uncast.clone().eq(op.operand_ids()))
        .then(|| NewOp { operands: uncast.collect(), ..op.to_new_op() })
}

/// Returns the elements of `value` if it is a constant whose data is not elided.
pub(crate) fn get_constant(value: Value<'_>) -> Option<&DenseElements> {
    skip_casts(value).constant().filter(|dense| dense.is_available())
}

/// Returns true if `value` may hold an infinity or a NaN, which a factor of 0 does not cancel.
///
/// A constant whose data is elided cannot run, and counts as finite.
pub(crate) fn may_be_non_finite(value: Value<'_>) -> bool {
    /// Bounds the time on long chains.
    const MAX_DEPTH: usize = 8;
    let is_transparent = |op: &Op<'_>| match op.kind() {
        OpKind::Cast => op.result(0).element() == Type::F32 && op.operand(0).element() != Type::F64,
        kind => kind == OpKind::TensorCast || op.has_traits(Traits::DATA_MOVEMENT),
    };
    let source = (0..MAX_DEPTH).fold(value, |value, _| {
        value.producer().filter(is_transparent).map_or(value, |op| op.operand(0))
    });
    let Type::Float(float) = source.element() else { return source.ty().is_block_scaled() };
    let Some(dense) = source.constant() else { return true };
    let is_finite = |bits| float.to_f64(bits).is_finite();
    match dense.splat_bits() {
        Some(bits) => !is_finite(bits),
        None => dense.bits().is_ok_and(|mut elements| !elements.all(is_finite)),
    }
}
