//! Built-in folds of data layout ops.

use smallvec::SmallVec;
use tosa_dialect::{
    DenseElements, Name, NewOp, Op, OpId, OpKind, ResizeMode, Type, Value, ValueId,
};

use super::constants::get_constant;
use super::permutation::{count_dynamic_dims, is_identity};
use super::rewriter::Rewriter;

/// The longest list of tensors that level 8K allows.
const MAX_LIST_LENGTH: usize = 64;

#[inline]
pub(super) fn fold(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    use OpKind::{Concat, Pad, Reshape, Resize, Reverse, Slice, TensorCast, Tile, Transpose};
    let op = rewriter.op(id);
    match op.kind() {
        Concat => flatten_concat(op).map(|concat| rewriter.insert(concat)),
        Pad | Reshape | Resize | Reverse | Slice | TensorCast | Tile | Transpose => {
            if is_no_op(op) { Some(op.operand(0).id()) } else { fold_input(rewriter, id) }
        }
        _ => None,
    }
}

fn is_no_op(op: Op<'_>) -> bool {
    let (input, result) = (op.operand(0).ty(), op.result(0).ty());
    let is_splat_of = |operand: usize, number: i64| {
        op.operand(operand).constant().and_then(DenseElements::splat_int) == Some(number)
    };
    match op.kind() {
        OpKind::Transpose => is_identity(op.ints_attr(Name::Perms)),
        OpKind::Reverse => input.dim(op.axis()) == 1,
        _ if input != result => false,
        OpKind::Pad => is_splat_of(1, 0),
        OpKind::Tile => is_splat_of(1, 1),
        OpKind::Slice => input.is_static() && is_splat_of(1, 0),
        OpKind::Reshape => input.shape().is_some_and(|shape| count_dynamic_dims(shape) < 2),
        OpKind::Resize => {
            let scale = op.operand(1).constant_ints();
            let is_unit = scale.is_some_and(|scale| scale.chunks(2).all(|pair| pair[0] == pair[1]));
            // Bilinear interpolation multiplies an integer by the scale's numerators, and each
            // neighbour of a float by 0, which turns an infinity into NaN.
            let keeps_values = op.resize_mode() == ResizeMode::NearestNeighbor
                || (!input.element().is_float() && is_splat_of(1, 1));
            is_unit && keeps_values && is_splat_of(2, 0) && is_splat_of(3, 0)
        }
        _ => true,
    }
}

/// Folds `id` into the reshape or constant that produces its input.
fn fold_input(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let op = rewriter.op(id);
    let (input, result) = (op.operand(0), op.result(0).ty());
    if op.kind() == OpKind::Reshape
        && input.rank().and(result.rank()).is_some()
        && let Some(inner) = input.produced_by(OpKind::Reshape)
    {
        return Some(rewriter.insert_with_input(id, inner.operand(0).id()));
    }
    let dense = get_constant(input).filter(|dense| dense.resource().is_none())?;
    if result.element() != dense.ty().element() {
        return None;
    }
    let is_splat = dense.splat_bits().is_some();
    let is_zero_cost = is_splat
        || (input.use_count() == 1 && result.element_count() == Some(dense.element_count()));
    let values = match op.kind() {
        OpKind::Reverse if is_splat => dense.clone(),
        _ if !result.is_static() => return None,
        OpKind::Reshape if is_zero_cost => dense.with_type(result),
        OpKind::Transpose if is_splat => dense.with_type(result),
        OpKind::Slice if is_splat && is_in_bounds(op, dense.ty()) => dense.with_type(result),
        OpKind::Slice if result.element_count() == Some(1) => return rewriter.fold(id),
        _ => return None,
    };
    Some(rewriter.constant(values, result))
}

/// Returns true if `slice` has a constant start, and its result lies within a tensor of type `input`.
fn is_in_bounds(slice: Op<'_>, input: Type) -> bool {
    slice.operand(1).constant_ints().is_some_and(|starts| {
        let mut axes = starts.iter().enumerate();
        axes.all(|(axis, start)| (0..=input.dim(axis) - slice.result(0).dim(axis)).contains(start))
    })
}

/// Returns `concat` with the operands of its nested same-axis concats inlined.
fn flatten_concat(concat: Op<'_>) -> Option<NewOp> {
    let is_same_axis_concat =
        |op: &Op<'_>| op.kind() == OpKind::Concat && op.axis() == concat.axis();
    let has_inner =
        concat.operands().filter_map(Value::producer).any(|op| is_same_axis_concat(&op));
    // A chain is flattened once, at its end.
    if !has_inner || concat.result(0).single_use().is_some_and(|used| is_same_axis_concat(&used.op))
    {
        return None;
    }
    let mut parts: SmallVec<[ValueId; 6]> = SmallVec::new();
    let mut pending: Vec<_> = concat.operands().rev().collect();
    while let Some(part) = pending.pop() {
        // The operands of a concat with several uses are duplicated, so their count is bounded.
        let length = parts.len() + pending.len();
        let fits =
            |op: &Op<'_>| part.use_count() == 1 || length + op.operand_count() <= MAX_LIST_LENGTH;
        match part.producer().filter(|op| is_same_axis_concat(op) && fits(op)) {
            Some(inner) => pending.extend(inner.operands().rev()),
            None => parts.push(part.id()),
        }
    }
    let changed = !parts.iter().copied().eq(concat.operand_ids());
    changed.then(|| NewOp { operands: parts, ..concat.to_new_op() })
}
