//! Rewrites the products of TOSA 1.1 as a `matmul` or a convolution of floats.

use smallvec::smallvec;
use tosa_dialect::{
    BLOCK_SIZE, Buffer, DenseElements, Dims, FloatType, Name, NewOp, Op, OpId, OpKind, Type,
    ValueId,
};

use super::Replacement;
use super::block_scaled::{decompose, dequantize};
use super::shape_attrs::move_shapes_to_attrs;
use crate::rewrite::{Rewriter, get_constant};

pub(super) fn is_product(op: Op<'_>) -> bool {
    use OpKind::*;
    matches!(op.kind(), Conv2d | Conv3d | DepthwiseConv2d | MatMul | MatMulT | TransposeConv2d)
}

/// Returns true if `op` is a product with a combination of types that only the release of 1.1 has.
pub(super) fn has_mixed_floats(op: Op<'_>) -> bool {
    let table = op.def().types;
    is_product(op) && table.matching(op).is_none() && table.find_sets(op).next().is_some()
}

/// Computes a product in `f32`, which holds the value of each narrower or block-scaled element.
pub(super) fn widen_product(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<Replacement> {
    let op = rewriter.op(id);
    let (mut new, ty) = (op.to_new_op(), op.result(0).ty());
    let is_float = |ty: Type| ty.element().is_float() || ty.is_block_scaled();
    if !ty.element().is_float() || !op.operands().all(|operand| is_float(operand.ty())) {
        return None;
    }
    if op.attr(Name::AccType).is_some() {
        new = new.attr(Name::AccType, Type::F32);
    }
    let first_zero_point = new.operands.len() - 2;
    for operand in &mut new.operands[..first_zero_point] {
        *operand = match decompose(rewriter, *operand) {
            Some(parts) => dequantize(rewriter, parts, Type::F32),
            None => rewriter.cast(*operand, Type::F32),
        };
    }
    // A zero point must stay a constant, and that of a float is 0.
    new.operands[first_zero_point..].fill(rewriter.scalar(1, Type::F32, 0));
    new.results[0] = ty.with_element(Type::F32);
    let product = rewriter.insert(new);
    Some(smallvec![rewriter.cast(product, ty.element())])
}

pub(super) fn decompose_matmul_t(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let op = rewriter.op(id);
    let (mut new, rank) = (NewOp { kind: OpKind::MatMul, ..op.to_new_op() }, op.operand(1).rank()?);
    let mut perms = Dims::from_iter(0..rank as i64);
    perms.swap(rank - 2, rank - 1);
    new.operands[1] = rewriter.transpose(new.operands[1], &perms);
    Some(rewriter.insert(new))
}

/// Rewrites a `matmul_t_block_scaled` or a `conv2d_block_scaled`.
pub(super) fn decompose_planar(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let op = rewriter.op(id);
    let mut new = match op.kind() {
        OpKind::MatMulTBlockScaled => NewOp { kind: OpKind::MatMulT, ..op.to_new_op() },
        _ => move_shapes_to_attrs(op, OpKind::Conv2d, [Name::Pad, Name::Stride, Name::Dilation])?
            .attr(Name::AccType, Type::F32),
    };
    new.attrs = new.attrs.without(Name::BlockSize);
    let parts: Vec<_> = new.operands.drain(..4).collect();
    let factors = parts.as_chunks().0.iter().map(|&parts| dequantize(rewriter, parts, Type::F32));
    new.operands.insert_many(0, Vec::from_iter(factors));
    new.operands.extend([rewriter.scalar(1, Type::F32, 0); 2]);
    Some(rewriter.insert(new))
}

/// Rewrites a `cast_from_block_scaled` of constant values as `cast(values) * scales`, with values of 8 bits.
/// The planner keeps such weights compressed.
pub(super) fn decompose_constant_cast(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let op = rewriter.op(id);
    let (scales, ty) = (op.operand(1).id(), op.result(0).ty());
    let values = get_constant(op.operand(0)).filter(|_| ty.element() == Type::F32)?;
    let shape = values.ty().static_shape()?;
    let block_count = shape.last()? / BLOCK_SIZE;
    let row_count = i64::try_from(values.ty().element_count()?).ok()? / shape.last()?;
    let is_integer = values.ty().element() == Type::MxInt8;
    let values = convert_to_8_bits(values, &[row_count, block_count, BLOCK_SIZE])?;
    let values = rewriter.insert(NewOp::constant(values));
    let scales = rewriter.reshape(scales, &[row_count, block_count, 1]);
    let [values, mut scales] = [values, scales].map(|part| rewriter.cast(part, Type::F32));
    let shift = rewriter.scalar(1, Type::I8, 0);
    if is_integer {
        let unit = rewriter.scalar(3, Type::F32, (1.0f32 / 64.0).to_bits().into());
        scales = rewriter.insert_same_type(OpKind::Mul, &[scales, unit, shift]);
    }
    let products = rewriter.insert_same_type(OpKind::Mul, &[values, scales, shift]);
    Some(rewriter.reshape(products, shape))
}

/// Returns `values` in `shape`, as an 8-bit float that holds them exactly, or as the `i8` of an `mxint8`.
fn convert_to_8_bits(values: &DenseElements, shape: &[i64]) -> Option<DenseElements> {
    let float = match values.ty().element() {
        Type::Float(float) if float.width() < 8 => float,
        Type::MxInt8 => return Some(values.with_type(Type::tensor(shape, Type::I8))),
        element => return Some(values.with_type(Type::tensor(shape, element))),
    };
    let ty = Type::tensor(shape, Type::F8E4M3);
    let table: [u8; 256] =
        std::array::from_fn(|bits| FloatType::F8E4M3FN.round(float.to_f64(bits as u64)) as u8);
    if let Some(bits) = values.splat_bits() {
        return Some(DenseElements::splat(ty, table[usize::from(bits as u8)].into()));
    }
    let mut bytes = Buffer::zeroed(values.element_count());
    values.read(0, &mut bytes).ok()?;
    bytes.iter_mut().for_each(|byte| *byte = table[usize::from(*byte)]);
    DenseElements::from_buffer(ty, bytes).ok()
}
