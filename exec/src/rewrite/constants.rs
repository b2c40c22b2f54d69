//! Reads and creates constant operands.

use crate::analysis::constant::{ConstantView, Constants};
use crate::analysis::ops::{MAX_LIST_LENGTH, is_view};
use tosa_dialect::{Buffer, DenseElements, NewOp, Op, OpKind, Type, Value, ValueId};
use tosa_passes::Rewriter;

/// The most view ops between a constant and its user that are examined.
const MAX_VIEWS: usize = 8;

/// Returns true if `value` is a constant, or a transpose, reshape or slice of one.
pub(super) fn is_constant_view(value: Value<'_>) -> bool {
    let source = (0..MAX_VIEWS).fold(value, |value, _| {
        value.producer().filter(|&op| is_view(op)).map_or(value, |view| view.operand(0))
    });
    source.constant().is_some()
}

/// Returns the bytes of such a `value` in row-major order, if they are readable and not too many.
pub(super) fn read_constant_view(value: Value<'_>) -> Option<Vec<u8>> {
    let constant = get_constant_view(value, MAX_VIEWS)?;
    (constant.layout.element_count() <= MAX_LIST_LENGTH).then(|| constant.read_bytes().ok())?
}

fn get_constant_view(value: Value<'_>, max_views: usize) -> Option<ConstantView<'_>> {
    Constants::default().get(value).or_else(|| {
        let view = value.producer().filter(|&op| is_view(op))?;
        let mut constant = get_constant_view(view.operand(0), max_views.checked_sub(1)?)?;
        constant.layout = constant.layout.apply_op(view)?;
        Some(constant)
    })
}

/// Returns the elements of `value` if it is a constant, or a reshape of one, with available data.
pub(super) fn get_constant_elements(value: Value<'_>) -> Option<&DenseElements> {
    let source = value.produced_by(OpKind::Reshape).map_or(value, |reshape| reshape.operand(0));
    source.constant().filter(|dense| dense.is_available())
}

/// Returns true if operand `index` of `op` is a constant whose bits are all zero.
pub(super) fn is_zero_operand(op: Op<'_>, index: usize) -> bool {
    op.operand(index).constant().and_then(DenseElements::uniform_bits) == Some(0)
}

/// Inserts a constant of the type `ty`, whose elements are `bytes`.
pub(super) fn insert_bytes(rewriter: &mut Rewriter<'_>, ty: Type, bytes: &[u8]) -> ValueId {
    let elements = DenseElements::from_buffer(ty, Buffer::from_slice(bytes));
    rewriter.insert(NewOp::constant(elements.expect("the bytes fill the type")))
}
