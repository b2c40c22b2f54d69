//! Moves a batch norm or a clamp from after a `concat` of convolutions to each convolution, whose epilogue then
//! applies it. Exporters write a grouped convolution as such a `concat`.

use super::constants::is_constant_view;
use super::replace::replace_ops;
use crate::collect::CollectVec;
use tosa_dialect::{Module, Op, OpId, OpKind, Type, Value, ValueId};
use tosa_passes::Rewriter;

const CHANNEL_AXIS: usize = 3;

/// The most ops that are moved to one convolution.
const MAX_OPS: usize = 8;

pub(super) fn distribute_epilogues(module: &mut Module, function: OpId) {
    replace_ops(module, function, |op| find_epilogue_input(op).is_some(), distribute_op);
}

/// Returns the index of the operand to which an epilogue could apply `op`. The others are constants.
fn find_epilogue_input(op: Op<'_>) -> Option<usize> {
    let is_fusable = matches!(op.kind(), OpKind::Add | OpKind::Sub | OpKind::Mul | OpKind::Clamp)
        && op.result(0).element() == Type::F32;
    is_fusable.then_some(())?;
    let is_per_channel = |value: Value<'_>| {
        is_constant_view(value) && matches!(value.shape(), Some([1] | [1, 1, 1, _]))
    };
    let index = op.operands().position(|value| !is_per_channel(value))?;
    (op.operand(index).ty() == op.result(0).ty()
        && op.operands().skip(index + 1).all(is_per_channel))
    .then_some(index)
}

/// Returns true if `value` has one use, and is the result of a convolution with constant weights, after fewer than
/// [`MAX_OPS`] epilogue ops. An epilogue ends with its clamp.
fn has_open_epilogue(mut value: Value<'_>) -> bool {
    for _ in 0..MAX_OPS {
        let Some(op) = value.producer().filter(|_| value.use_count() == 1) else { break };
        if matches!(op.kind(), OpKind::Conv2d | OpKind::DepthwiseConv2d) {
            return op.operands().skip(1).all(is_constant_view);
        }
        match find_epilogue_input(op) {
            Some(index) if op.kind() != OpKind::Clamp => value = op.operand(index),
            _ => break,
        }
    }
    false
}

fn distribute_op(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let op = rewriter.op(id);
    let input_index = find_epilogue_input(op)?;
    let concat = op.operand(input_index).produced_by(OpKind::Concat)?;
    let is_distributable = concat.axis() == CHANNEL_AXIS
        && concat.result(0).use_count() == 1
        && concat.block()?.id() == op.block()?.id()
        && concat.operands().all(has_open_epilogue);
    is_distributable.then_some(())?;
    let (concat, mut parts) = (concat.id(), concat.operand_ids().collect_vec());
    let (template, mut first_channel) = (op.to_new_op(), 0);
    for part in &mut parts {
        let (mut new, ty) = (template.clone(), rewriter.ty(*part));
        let (start, shape) = ([0, 0, 0, first_channel], [1, 1, 1, ty.dim(CHANNEL_AXIS)]);
        for (index, operand) in new.operands.iter_mut().enumerate() {
            if index == input_index {
                *operand = *part;
            } else if rewriter.ty(*operand).element_count() != Some(1) {
                *operand = rewriter.slice(*operand, &start, &shape, ty.with_shape(&shape));
            }
        }
        new.results[0] = ty;
        (*part, first_channel) = (rewriter.insert(new), first_channel + shape[CHANNEL_AXIS]);
    }
    // The old concat must release its operands, so that the next op finds each with one use.
    let result = rewriter.concat(&parts, CHANNEL_AXIS);
    rewriter.module_mut().replace_op(concat, &[result]);
    Some(result)
}
