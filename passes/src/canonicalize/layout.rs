//! The patterns of data layout ops.

use tosa_dialect::{Attr, DYNAMIC, Dims, Name, Op, OpId, OpKind, ValueId};

use crate::rewrite::permutation::{is_reshape, permute};
use crate::rewrite::{Rewriter, copy_with_input};

/// Keeps the run time linear when a long concat has many slices.
const MAX_PARTS_SEARCHED: usize = 256;

pub(super) fn remove_unary_concat(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let concat = rewriter.op(id);
    (concat.operand_count() == 1).then(|| concat.operand(0).id())
}

/// Returns the start and the size of `slice`, if they are constant.
fn get_slice_bounds(slice: Op<'_>) -> Option<(Dims, Dims)> {
    slice.operand(1).constant_ints().zip(slice.operand(2).constant_ints())
}

/// Rewrites a slice that lies within one operand of a concat to a slice of that operand.
pub(super) fn fold_concat_into_slice(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let slice = rewriter.op(id);
    let concat = slice.operand(0).produced_by(OpKind::Concat)?;
    let ((mut start, size), axis) = (get_slice_bounds(slice)?, concat.axis());
    if !concat.result(0).ty().is_static() || *size.get(axis)? < 0 {
        return None;
    }
    let part =
        concat.operands().take(MAX_PARTS_SEARCHED).take_while(|part| part.ty().is_static()).find(
            |part| {
                let contains_slice =
                    start[axis] >= 0 && start[axis].saturating_add(size[axis]) <= part.dim(axis);
                if !contains_slice {
                    start[axis] = start[axis].saturating_sub(part.dim(axis));
                }
                contains_slice
            },
        );
    let part = part?.id();
    Some(rewriter.slice(part, &start, &size, slice.result(0).ty()))
}

/// Removes the padding that a subsequent slice discards.
pub(super) fn shrink_sliced_pad(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let slice = rewriter.op(id);
    let pad = slice.operand(0).produced_by(OpKind::Pad)?;
    let (old_padding, (old_start, size)) =
        (pad.operand(1).constant_ints()?, get_slice_bounds(slice)?);
    let shape = pad.operand(0).shape().filter(|shape| shape.len() == size.len())?;
    if pad.result(0).use_count() != 1 || old_padding.iter().any(|&amount| amount < 0) {
        return None;
    }
    let (mut padding, mut start) = (old_padding.clone(), old_start.clone());
    for (axis, ends) in padding.chunks_mut(2).enumerate() {
        if size[axis] == DYNAMIC && start[axis] == 0 {
            continue;
        }
        let (first, end) = (start[axis], start[axis].checked_add(size[axis])?);
        let input_end = ends[0].checked_add(shape[axis])?;
        if shape[axis].min(first).min(size[axis]) < 0 || end > input_end.checked_add(ends[1])? {
            return None;
        }
        start[axis] = (first - ends[0]).max(0);
        ends.copy_from_slice(&[(ends[0] - first).max(0), (end - input_end).max(0)]);
    }
    if (&padding, &start) == (&old_padding, &old_start) {
        return None;
    }
    let (input, fill, mut new) = (pad.operand(0).id(), pad.operand(2).id(), slice.to_new_op());
    new.operands[0] = rewriter.pad(input, &padding, |_| fill);
    new.operands[1] = rewriter.const_shape(&start);
    Some(rewriter.insert(new))
}

/// Replaces a size of -1 with the static size in the result type.
pub(super) fn resolve_slice_size(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let slice = rewriter.op(id);
    let old = slice.operand(2).constant_ints()?;
    let resolve = |(axis, &size)| if size == DYNAMIC { slice.result(0).dim(axis) } else { size };
    let size: Dims = old.iter().enumerate().map(resolve).collect();
    let mut new = (size != old).then(|| slice.to_new_op())?;
    new.operands[2] = rewriter.const_shape(&size);
    Some(rewriter.insert(new))
}

pub(super) fn merge_transposes(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let outer = rewriter.op(id);
    let inner = outer.operand(0).produced_by(OpKind::Transpose)?;
    let (first, second) = (inner.ints_attr(Name::Perms), outer.ints_attr(Name::Perms));
    let perms = (first.len() == second.len()).then(|| permute(first, second))?;
    Some(rewriter.insert(
        copy_with_input(outer, inner.operand(0).id()).attr(Name::Perms, Attr::i32s(&perms)),
    ))
}

/// Rewrites a transpose that moves only axes of size 1 to a reshape, unless it can merge with an
/// adjacent transpose.
pub(super) fn convert_transpose_to_reshape(
    rewriter: &mut Rewriter<'_>,
    id: OpId,
) -> Option<ValueId> {
    let transpose = rewriter.op(id);
    let (input, result) = (transpose.operand(0), transpose.result(0));
    let (shape, perms) = (input.shape()?, transpose.ints_attr(Name::Perms));
    let neighbors = || input.producer().into_iter().chain(result.users());
    if !is_reshape(shape, perms) || neighbors().any(|op| op.kind() == OpKind::Transpose) {
        return None;
    }
    let (input, ty, sizes) = (input.id(), result.ty(), permute(shape, perms));
    let shape = rewriter.const_shape(&sizes);
    Some(rewriter.insert_simple(OpKind::Reshape, &[input, shape], ty))
}

/// Merges two casts, unless the intermediate type has a static size that neither other type has.
pub(super) fn merge_tensor_casts(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let outer = rewriter.op(id);
    let inner = outer.operand(0).produced_by(OpKind::TensorCast)?;
    let (source, ends) = (inner.operand(0), [inner.operand(0), outer.result(0)]);
    let is_redundant = inner.result(0).shape().is_none_or(|between| {
        let is_static_at_an_end = |(axis, &size)| ends.iter().any(|end| end.dim(axis) == size);
        ends.iter().any(|end| end.rank().is_some())
            && between
                .iter()
                .enumerate()
                .filter(|(_, size)| **size != DYNAMIC)
                .all(is_static_at_an_end)
    });
    is_redundant.then(|| source.id())
}
