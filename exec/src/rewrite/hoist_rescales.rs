//! Moves a `rescale`, and a bias before it, from after a pixel shuffle to the `conv2d` before that. The convolution's
//! epilogue then applies both, and the shuffle moves a quarter of the bytes.

use super::constants::{insert_bytes, is_zero_operand, read_constant_view};
use super::replace::replace_ops;
use crate::analysis::ops::get_spec;
use crate::collect::CollectVec;
use tosa_dialect::{BlockId, Module, Name, Op, OpId, OpKind, Type, Value, ValueId};
use tosa_passes::Rewriter;

/// The most layout ops between the convolution and the `rescale`.
const MAX_OPS: usize = 6;

pub(super) fn hoist_rescales(module: &mut Module, function: OpId) -> bool {
    let is_requantization = |op: Op<'_>| {
        op.kind() == OpKind::Rescale
            && [op.operand(0), op.result(0)].map(|value| value.element()) == [Type::I32, Type::I8]
    };
    replace_ops(module, function, is_requantization, hoist_rescale)
}

/// Returns the `conv2d` from which a pixel shuffle makes `value`, and then the ops of that shuffle. In each of them, an
/// element's index along the last axis keeps its remainder by the channels of `value`. All of them are in `block`,
/// because they would otherwise be rebuilt inside a loop.
fn trace_shuffle(mut value: Value<'_>, block: BlockId) -> Option<Vec<Op<'_>>> {
    let get_channels = |value: Value<'_>| value.shape()?.last().copied();
    let channel_count = get_channels(value)?;
    let mut ops = Vec::new();
    while ops.len() <= MAX_OPS {
        let op = value.producer().filter(|_| value.use_count() == 1)?;
        (op.block()?.id() == block && get_channels(value)?.checked_rem(channel_count)? == 0)
            .then_some(())?;
        ops.insert(0, op);
        let keeps_channels = match op.kind() {
            OpKind::Conv2d => {
                return ops.iter().any(|op| op.kind() == OpKind::Transpose).then_some(ops);
            }
            OpKind::Reshape => true,
            OpKind::Slice => get_channels(op.operand(0)) == get_channels(value),
            OpKind::Transpose => {
                let axes = op.ints_attr(Name::Perms);
                axes.last() == Some(&(axes.len() as i64 - 1))
            }
            _ => false,
        };
        value = keeps_channels.then(|| op.operand(0))?;
    }
    None
}

fn hoist_rescale(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let (rescale, sum) = (rewriter.op(id), rewriter.op(id).operand(0));
    let add = sum.produced_by(OpKind::Add).filter(|_| sum.use_count() == 1);
    let shuffled = add.map_or(sum, |add| add.operand(0));
    let ops =
        trace_shuffle(shuffled, rescale.block()?.id()).filter(|_| shuffled.ty() == sum.ty())?;
    let bias = match add.map(|add| add.operand(1)) {
        Some(bias) => {
            let is_per_channel = bias.shape()?.iter().rev().skip(1).all(|&size| size == 1);
            (is_per_channel && is_zero_operand(ops[0], 2)).then_some(())?;
            Some(read_constant_view(bias)?)
        }
        None => None,
    };
    let scales = [read_constant_view(rescale.operand(1))?, read_constant_view(rescale.operand(2))?];
    let is_per_channel = rescale.bool_attr(Name::PerChannel);
    let (mut rescale, mut ops) =
        (rescale.to_new_op(), ops.into_iter().map(Op::to_new_op).collect_vec());

    let mut convolution = ops.remove(0);
    let ty = convolution.results[0];
    let mut repeat = |operand: &mut ValueId, bytes: &[u8]| {
        let ty = rewriter.ty(*operand).with_shape(&[ty.dim(3)]);
        let byte_count = get_spec(rewriter.value(*operand)).element.size() * ty.dim(0) as usize;
        *operand = insert_bytes(rewriter, ty, &bytes.repeat(byte_count / bytes.len()));
    };
    if let Some(bias) = bias {
        repeat(&mut convolution.operands[2], &bias);
    }
    if is_per_channel {
        rescale.operands[1..]
            .iter_mut()
            .zip(&scales)
            .for_each(|(operand, bytes)| repeat(operand, bytes));
    }
    rescale.results[0] = ty;
    let sums = rewriter.insert(convolution);
    Some([rescale].into_iter().chain(ops).fold(sums, |value, mut new| {
        (new.operands[0], new.results[0]) = (value, new.results[0].with_element(Type::I8));
        rewriter.insert(new)
    }))
}
