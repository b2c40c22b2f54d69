//! Merges adjacent axes of ops whose rank is too high for the optimized kernels.

use super::replace::replace_ops;
use crate::analysis::ops::{MAX_KERNEL_RANK, count_data_operands, get_data_operands};
use crate::collect::CollectVec;
use std::ops::Range;
use tosa_dialect::sort::sort_by_key;
use tosa_dialect::{Attr, Module, Name, Op, OpId, OpKind, Traits, ValueId};
use tosa_passes::Rewriter;

pub(super) fn collapse_ranks(module: &mut Module, function: OpId) -> bool {
    let has_high_rank = |op: Op<'_>| {
        let shape = op.operands().next().and_then(|input| input.shape()).unwrap_or_default();
        shape.len() > MAX_KERNEL_RANK && !shape.contains(&0)
    };
    replace_ops(module, function, has_high_rank, |rewriter, id| {
        let op = rewriter.op(id);
        let shape = op.results().next()?.shape()?.to_vec();
        let result = match op.kind() {
            OpKind::Transpose => collapse_transpose(rewriter, id),
            kind if kind == OpKind::ArgMax || op.has_traits(Traits::REDUCTION) => {
                Some(collapse_reduction(rewriter, id))
            }
            _ if op.has_traits(Traits::ELEMENTWISE) => collapse_elementwise(rewriter, id),
            _ => None,
        }?;
        Some(rewriter.reshape(result, &shape))
    })
}

fn multiply_groups(shape: &[i64], groups: &[Range<usize>]) -> Vec<i64> {
    groups.iter().map(|group| shape[group.clone()].iter().product()).collect_vec()
}

/// Merges the axes along which the same operands are broadcast.
fn collapse_elementwise(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let op = rewriter.op(id);
    let shape = op.result(0).shape()?;
    get_data_operands(op).all(|value| value.rank() == Some(shape.len())).then_some(())?;
    let list_broadcasts =
        |axis: usize| get_data_operands(op).map(move |value| value.dim(axis) == 1);
    // The last axis of a `rescale` selects the scale.
    let is_channel = |axis: usize| op.kind() == OpKind::Rescale && axis + 1 == shape.len();
    let axes = (0..shape.len()).filter(|&axis| shape[axis] != 1 || is_channel(axis)).collect_vec();
    let runs = axes.chunk_by(|&axis, &next| {
        !is_channel(next) && list_broadcasts(axis).eq(list_broadcasts(next))
    });
    let groups = runs.map(|run| run[0]..run[run.len() - 1] + 1).collect_vec();
    (1..=MAX_KERNEL_RANK).contains(&groups.len()).then_some(())?;

    let (mut new, operand_count) = (op.to_new_op(), count_data_operands(op));
    new.results[0] = new.results[0].with_shape(&multiply_groups(shape, &groups));
    for operand in &mut new.operands[..operand_count] {
        let shape = multiply_groups(rewriter.ty(*operand).shape()?, &groups);
        *operand = rewriter.reshape(*operand, &shape);
    }
    Some(rewriter.insert(new))
}

/// Merges the axes before the reduced one, and those after it.
fn collapse_reduction(rewriter: &mut Rewriter<'_>, id: OpId) -> ValueId {
    let op = rewriter.op(id);
    let (mut new, axis, input_shape) =
        (op.to_new_op(), op.axis(), op.operand(0).shape().unwrap_or_default());
    let shape =
        multiply_groups(input_shape, &[0..axis, axis..axis + 1, axis + 1..input_shape.len()]);
    new.results[0] = match op.kind() {
        OpKind::ArgMax => new.results[0].with_shape(&[shape[0], shape[2]]),
        _ => new.results[0].with_shape(&[shape[0], 1, shape[2]]),
    };
    new.operands[0] = rewriter.reshape(new.operands[0], &shape);
    rewriter.insert(new.attr(Name::Axis, Attr::i32(1)))
}

/// Merges the axes that are adjacent in both the input and the result.
fn collapse_transpose(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let op = rewriter.op(id);
    let (input, shape) = (op.operand(0).id(), op.operand(0).shape()?);
    let axes = op.ints_attr(Name::Perms).iter().map(|&axis| axis as usize);
    let axes = axes.filter(|&axis| shape[axis] != 1).collect_vec();
    let runs = axes.chunk_by(|&axis, &next| {
        axis < next && shape[axis + 1..next].iter().all(|&size| size == 1)
    });
    let groups = runs.map(|run| run[0]..run[run.len() - 1] + 1).collect_vec();
    (1..=MAX_KERNEL_RANK).contains(&groups.len()).then_some(())?;

    // `groups` is in the order of the result, and `order` lists them in that of the input.
    let (sizes, mut order) = (multiply_groups(shape, &groups), Vec::from_iter(0..groups.len()));
    sort_by_key(&mut order, |&group| groups[group].start);
    let mut permutation = vec![0; order.len()];
    order.iter().zip(0..).for_each(|(&group, axis)| permutation[group] = axis);
    let input = rewriter.reshape(input, &order.iter().map(|&group| sizes[group]).collect_vec());
    Some(rewriter.transpose(input, &permutation))
}
