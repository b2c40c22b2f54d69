//! Removes the channels that an integer network computes and then multiplies only by zero, as left
//! by pruning or weight decay. This is invalid for floats, because zero times infinity is NaN.

use super::constants::get_constant_elements;
use crate::collect::CollectVec;
use crate::target::Target;
use tosa_dialect::sort::sort_by_key;
use tosa_dialect::{
    Buffer, DenseElements, InsertionPoint, Module, NewOp, Op, OpId, OpKind, Type, Value, ValueId,
};

/// Kernels process channels in multiples of this, so dead channels are kept up to the next
/// multiple.
const CHANNEL_ALIGNMENT: usize = 16;

/// The same for a scalar core, which loads a word of channels at a time.
const SCALAR_CHANNEL_ALIGNMENT: usize = 4;

/// The maximum number of ops between two convolutions.
const MAX_OPS: usize = 16;

/// The bytes of weights that are searched for live channels at a time.
const READ_BYTES: usize = 16 << 10;

/// The channel axis of an NHWC tensor, and the input channel axis of OHWI weights.
const CHANNEL_AXIS: usize = 3;

pub(super) fn prune_dead_channels(module: &mut Module, function: OpId) {
    prune_dead_channels_for(module, function, &Target::GENERIC);
}

pub(super) fn prune_dead_channels_for(module: &mut Module, function: OpId, target: &Target) {
    let alignment = if target.is_scalar { SCALAR_CHANNEL_ALIGNMENT } else { CHANNEL_ALIGNMENT };
    let is_convolution = |op: &Op<'_>| op.kind() == OpKind::Conv2d;
    let mut worklist: Vec<_> =
        module.op(function).walk().filter(is_convolution).map(Op::id).collect_vec();
    // Visit in reverse order, because a convolution with fewer outputs may need fewer inputs.
    while let Some(last) = worklist.pop() {
        if module.contains(last)
            && let Some(producers) = find_producer_chain(module.op(last))
            && let Some(kept) = find_live_channels(module.op(last), alignment)
        {
            worklist.extend(prune_chain(module, &producers, last, &kept));
        }
    }
}

/// Returns `(operand index, axis)` for each operand with one entry per output channel.
fn get_per_channel_operands(op: Op<'_>) -> Option<Vec<(usize, usize)>> {
    let candidates: &[(usize, usize)] = match op.kind() {
        OpKind::Conv2d => &[(1, 0), (2, 0)],
        OpKind::DepthwiseConv2d if op.operand(1).dim(3) == 1 => &[(1, 2), (2, 0)],
        OpKind::Rescale => &[(1, 0), (2, 0)],
        OpKind::Clamp | OpKind::MaxPool2d | OpKind::AvgPool2d => &[],
        _ => return None,
    };
    let varying: Vec<_> = candidates
        .iter()
        .copied()
        .filter(|&(operand, axis)| op.operand(operand).dim(axis) > 1)
        .collect_vec();
    varying
        .iter()
        .all(|&(operand, _)| get_constant_elements(op.operand(operand)).is_some())
        .then_some(varying)
}

/// Returns the single-use chain of ops from the previous convolution to the input of `last`.
fn find_producer_chain(last: Op<'_>) -> Option<Vec<OpId>> {
    let (mut ops, mut user) = (Vec::new(), last);
    while ops.len() < MAX_OPS {
        user.operand(0).single_use()?;
        user = user.operand(0).producer().filter(|&op| get_per_channel_operands(op).is_some())?;
        ops.insert(0, user.id());
        if user.kind() == OpKind::Conv2d {
            return Some(ops);
        }
    }
    None
}

/// Returns the input channels to keep, if `op` has `i8` weights and some channels can be removed.
fn find_live_channels(op: Op<'_>, alignment: usize) -> Option<Vec<usize>> {
    let weights = get_constant_elements(op.operand(1))
        .filter(|weights| weights.ty().element() == Type::I8 && weights.splat_bits().is_none())?;
    let zero_point = op.operand(4).constant()?.uniform_bits()? as u8;
    let (channel_count, element_count) =
        (op.operand(1).dim(CHANNEL_AXIS) as usize, weights.element_count());
    let mut dead_channels = Vec::from_iter(0..channel_count);
    // The first rows usually show that no channel can be removed.
    let mut chunk = vec![0; READ_BYTES.next_multiple_of(channel_count)];
    for start in (0..element_count).step_by(chunk.len()) {
        chunk.truncate(element_count - start);
        weights.read(start, &mut chunk).ok()?;
        for row in chunk.chunks(channel_count) {
            dead_channels.retain(|&channel| row[channel] == zero_point);
        }
        if (channel_count - dead_channels.len()).next_multiple_of(alignment) >= channel_count {
            return None;
        }
    }
    let mut is_live = vec![true; channel_count];
    dead_channels.into_iter().for_each(|channel| is_live[channel] = false);
    let mut channels = Vec::from_iter(0..is_live.len());
    sort_by_key(&mut channels, |&channel| !is_live[channel]);
    channels.truncate(
        is_live.iter().filter(|&&is_live| is_live).count().max(1).next_multiple_of(alignment),
    );
    (channels.len() < is_live.len()).then_some(channels)
}

/// Replaces the `producers` of `last` by ops with only the `kept` channels, and returns the first.
fn prune_chain(
    module: &mut Module,
    producers: &[OpId],
    last: OpId,
    kept: &[usize],
) -> Option<OpId> {
    let weights = select_channels(module.op(last).operand(1), CHANNEL_AXIS, kept)?;
    let select_all = |&id: &OpId| {
        let op = module.op(id);
        let select =
            |(operand, axis)| Some((operand, select_channels(op.operand(operand), axis, kept)?));
        get_per_channel_operands(op)?.into_iter().map(select).collect::<Option<Vec<_>>>()
    };
    let constants = producers.iter().map(select_all).collect::<Option<Vec<_>>>()?;

    let mut results: Vec<ValueId> = Vec::new();
    for (&id, constants) in producers.iter().zip(constants) {
        let op = module.op(id);
        let new = NewOp::new(op.kind()).attrs(op.attrs().clone()).location(op.location().clone());
        let (new, mut operands) = (
            new.result(resize_axis(op.result(0), CHANNEL_AXIS, kept)),
            op.operand_ids().collect_vec(),
        );
        operands[0] = results.last().copied().unwrap_or(operands[0]);
        for (operand, constant) in constants {
            operands[operand] =
                module.insert_value(InsertionPoint::Before(id), NewOp::constant(constant));
        }
        results.push(module.insert_value(InsertionPoint::Before(id), new.operands(operands)));
    }
    let weights = module.insert_value(InsertionPoint::Before(last), NewOp::constant(weights));
    module.set_operand(last, 0, results[results.len() - 1]);
    module.set_operand(last, 1, weights);
    producers.iter().rev().for_each(|&op| module.erase(op));
    module.value(results[0]).producer().map(Op::id)
}

/// Returns the type of `value` with only the `kept` indices along `axis`.
fn resize_axis(value: Value<'_>, axis: usize, kept: &[usize]) -> Type {
    let mut shape = value.shape().unwrap_or_default().to_vec();
    shape[axis] = kept.len() as i64;
    value.ty().with_shape(&shape)
}

/// Returns the constant `value` with only the `kept` indices along `axis`.
fn select_channels(value: Value<'_>, axis: usize, kept: &[usize]) -> Option<DenseElements> {
    let (elements, ty) = (get_constant_elements(value)?, resize_axis(value, axis, kept));
    if let Some(bits) = elements.splat_bits() {
        return Some(DenseElements::splat(ty, bits));
    }
    let (bytes, outer) = (elements.load().ok()?, value.shape()?[..=axis].iter().product::<i64>());
    let slice_bytes = bytes.len() / outer as usize;
    let blocks = bytes.chunks(slice_bytes * value.dim(axis) as usize);
    let mut selected = Vec::with_capacity(blocks.len() * kept.len() * slice_bytes);
    for block in blocks {
        match slice_bytes {
            1 => selected.extend(kept.iter().map(|&index| block[index])),
            _ => kept.iter().for_each(|index| {
                selected.extend_from_slice(&block[index * slice_bytes..][..slice_bytes])
            }),
        }
    }
    DenseElements::from_buffer(ty, Buffer::from_slice(&selected)).ok()
}
