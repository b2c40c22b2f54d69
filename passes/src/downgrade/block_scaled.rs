//! Rewrites an op on tensors of `!tosa.block_scaled` with ops on their values and their scales.

use smallvec::smallvec;
use tosa_dialect::{
    BlockShape, BlockSize, Buffer, DenseElements, Name, NewOp, OpId, OpKind, Traits, Type, ValueId,
    compute_scale_shape,
};

use super::Replacement;
use crate::rewrite::Rewriter;

/// Inserts `new`, which has two results, and returns both.
fn insert_pair(rewriter: &mut Rewriter<'_>, new: NewOp) -> Option<[ValueId; 2]> {
    let first = rewriter.insert(new);
    Some([first, rewriter.value(first).producer()?.result(1).id()])
}

/// Returns the values and the scales of `value`, or `None` if it is not block-scaled.
pub(super) fn decompose(rewriter: &mut Rewriter<'_>, value: ValueId) -> Option<[ValueId; 2]> {
    if let Some(compose) = rewriter.value(value).produced_by(OpKind::ComposeBlockScaled) {
        return Some([0, 1].map(|index| compose.operand(index).id()));
    }
    let types = rewriter.ty(value).split_block_scaled()?;
    insert_pair(rewriter, NewOp::new(OpKind::DecomposeBlockScaled).operands([value]).results(types))
}

/// Returns the tensor of type `ty` whose values and scales are `parts`.
pub(super) fn compose(rewriter: &mut Rewriter<'_>, parts: [ValueId; 2], ty: Type) -> ValueId {
    let new = NewOp::new(OpKind::ComposeBlockScaled).operands(parts).result(ty);
    rewriter.insert(new.attr(Name::BlockShape, BlockShape::Shape32))
}

/// Returns the products of the values and the scales in `parts`, as floats of type `element`.
pub(super) fn dequantize(
    rewriter: &mut Rewriter<'_>,
    parts: [ValueId; 2],
    element: Type,
) -> ValueId {
    let ty = rewriter.ty(parts[0]).with_element(get_planar_cast_type(element));
    let new = NewOp::new(OpKind::CastFromBlockScaled).operands(parts).result(ty);
    let floats = rewriter.insert(new.attr(Name::BlockSize, BlockSize::Size32));
    rewriter.cast(floats, element)
}

/// Returns the type in which a planar cast takes or gives floats of type `element`, without rounding.
fn get_planar_cast_type(element: Type) -> Type {
    if matches!(element, Type::BF16 | Type::F64) { element } else { Type::F32 }
}

pub(super) fn split_op(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<Replacement> {
    use OpKind::*;
    let op = rewriter.op(id);
    let mut new = op.to_new_op();
    let parts = match op.kind() {
        DecomposeBlockScaled => {
            op.operand(0).produced_by(ComposeBlockScaled)?;
            return Some(decompose(rewriter, new.operands[0])?.into());
        }
        Dim => {
            new.operands[0] = decompose(rewriter, new.operands[0])?[0];
            return Some(smallvec![rewriter.insert(new)]);
        }
        Cast if op.operand(0).ty().is_block_scaled() => {
            let parts = decompose(rewriter, new.operands[0])?;
            return Some(smallvec![dequantize(rewriter, parts, new.results[0].element())]);
        }
        Cast => {
            let (element, types) = (op.operand(0).element(), new.results[0].split_block_scaled()?);
            let input = rewriter.cast(new.operands[0], get_planar_cast_type(element));
            let cast = NewOp::new(CastToBlockScaled).operands([input]).results(types);
            insert_pair(rewriter, cast.attr(Name::BlockSize, BlockSize::Size32))?
        }
        Const => {
            let (values, types) = (op.constant()?, new.results[0].split_block_scaled()?);
            let scales = Buffer::from_slice(values.ty().get_block_scales().unwrap_or_default());
            let scales = DenseElements::from_buffer(types[1], scales).ok()?;
            [values.with_type(types[0]), scales].map(|part| rewriter.insert(NewOp::constant(part)))
        }
        Concat | Gather | Identity | Resize | RowGather | Scatter | TensorCast => {
            split_movement(rewriter, &new)?
        }
        _ if op.has_traits(Traits::DATA_MOVEMENT) => split_movement(rewriter, &new)?,
        _ => return None,
    };
    Some(smallvec![compose(rewriter, parts, new.results[0])])
}

/// Inserts `op`, which only moves whole blocks, once for the values and once for the scales.
fn split_movement(rewriter: &mut Rewriter<'_>, op: &NewOp) -> Option<[ValueId; 2]> {
    let element = rewriter.ty(op.operands[0]).element();
    let types =
        op.results[0].split_block_scaled().filter(|_| op.results[0].element() == element)?;
    let has_sizes = matches!(op.kind, OpKind::Reshape | OpKind::Slice);
    let size_operands = op.operands[1..].iter().filter(|_| has_sizes);
    let sizes = size_operands.map(|&operand| rewriter.value(operand).constant_ints());
    let sizes: Vec<_> = sizes.collect::<Option<_>>()?;
    let mut halves = types.map(|ty| NewOp { results: smallvec![ty], ..op.clone() });
    for (index, &operand) in op.operands.iter().enumerate() {
        if let Some(parts) = decompose(rewriter, operand) {
            [halves[0].operands[index], halves[1].operands[index]] = parts;
        }
    }
    for (operand, sizes) in halves[1].operands[1..].iter_mut().zip(sizes) {
        *operand = rewriter.const_shape(&compute_scale_shape(&sizes));
    }
    Some(halves.map(|half| rewriter.insert(half)))
}
