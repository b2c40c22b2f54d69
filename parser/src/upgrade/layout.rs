//! Upgrades data layout ops and reductions.

use tosa_dialect::{Attr, Attrs, DYNAMIC, Dims, Name, NewOp, OpKind, Type, ValueId};

use super::attrs;
use super::rewrite::{OpRewriter, find_static_size};
use crate::result::Result;

/// Returns a list of sizes. From LLVM 16 on, a dynamic size may also be written as `i64::MIN`.
fn to_sizes(attr: &Attr) -> Option<Dims> {
    let normalize = |size| if size == i64::MIN { DYNAMIC } else { size };
    Some(attrs::to_ints(attr)?.into_iter().map(normalize).collect())
}

/// Replaces an op on a rank-0 tensor, which LLVM 22 rejects, by `identity`. Returns true if it did.
fn replace_scalar_op(rewriter: &mut OpRewriter<'_>) -> bool {
    let is_scalar = rewriter.operand_type(0).rank() == Some(0);
    if is_scalar {
        rewriter.reject_if_current("requires an input of rank 1 or more");
        (rewriter.op.kind, rewriter.op.attrs) = (OpKind::Identity, Attrs::default());
        rewriter.op.operands.truncate(1);
    }
    is_scalar
}

pub(super) fn upgrade_reshape(rewriter: &mut OpRewriter<'_>) -> Result {
    if !rewriter.has_old_operands(1) {
        return Ok(());
    }
    let mut shape = rewriter.require_attr("new_shape", to_sizes)?;
    // LLVM 15 does not verify `new_shape`, and its lowering uses the result type.
    if let Some(result) = rewriter.result_type().shape() {
        let is_compatible =
            Type::tensor(&shape, Type::I1).shape_is_compatible(rewriter.result_type());
        if !is_compatible && rewriter.result_type().is_static() {
            shape = result.into();
        } else if is_compatible && shape.iter().filter(|&&size| size == DYNAMIC).count() > 1 {
            shape = shape.iter().zip(result).map(|(&a, &b)| find_static_size([a, b])).collect();
        }
    }
    rewriter.push_shape_operand(&shape);
    Ok(())
}

pub(super) fn upgrade_slice(rewriter: &mut OpRewriter<'_>) -> Result {
    convert_shape_attrs(rewriter, &["start", "size"])
}

pub(super) fn upgrade_tile(rewriter: &mut OpRewriter<'_>) -> Result {
    convert_shape_attrs(rewriter, &["multiples"])
}

/// Turns the attributes `names` into shape operands.
fn convert_shape_attrs(rewriter: &mut OpRewriter<'_>, names: &[&str]) -> Result {
    if rewriter.has_old_operands(1) && !replace_scalar_op(rewriter) {
        for name in names {
            let shape = rewriter.require_attr(name, to_sizes)?;
            rewriter.push_shape_operand(&shape);
        }
    }
    Ok(())
}

pub(super) fn upgrade_transpose(rewriter: &mut OpRewriter<'_>) -> Result {
    if rewriter.has_old_operands(2) {
        let perms = rewriter.inline_constant(1, "permutation")?;
        rewriter.op.operands.truncate(1);
        rewriter.set_attr(Name::Perms, Attr::i32s(&perms));
        replace_scalar_op(rewriter);
    }
    Ok(())
}

pub(super) fn upgrade_reverse(rewriter: &mut OpRewriter<'_>) -> Result {
    if rewriter.has_operands(1) {
        replace_scalar_op(rewriter);
    }
    Ok(())
}

pub(super) fn upgrade_pad(rewriter: &mut OpRewriter<'_>) -> Result {
    if !rewriter.has_old_operands(2) && !rewriter.has_operands(3) {
        return Ok(());
    }
    let mut amounts = Dims::new();
    if rewriter.operand_type(1).is_tensor() {
        amounts = rewriter.inline_constant(1, "padding")?;
        if replace_scalar_op(rewriter) {
            return Ok(());
        }
        let non_negative: Dims = amounts.iter().map(|&amount| amount.max(0)).collect();
        rewriter.op.operands[1] = rewriter.insert_before(NewOp::const_shape(&non_negative));
    }
    if rewriter.op.operands.len() == 2 {
        let [zero_point] = attrs::take_zero_points(rewriter, ["input_zp"])?;
        let element = rewriter.operand_type(0).element();
        rewriter.push_int_operand(&[zero_point], element.storage(), "zero point")?;
        // Unlike a zero point, the value has the tensor's own element type.
        rewriter.module.set_type(rewriter.op.operands[2], Type::tensor(&[1], element));
    } else if rewriter.operand_type(2).rank() == Some(0) {
        attrs::take_zero_points(rewriter, ["input_zp"])?;
        rewriter.op.operands[2] = reshape_to_rank_1(rewriter, rewriter.op.operands[2]);
    }
    if amounts.iter().any(|&amount| amount < 0) { chain_crop(rewriter, &amounts) } else { Ok(()) }
}

/// Converts a rank-0 tensor to shape `[1]`. A constant stays a constant.
fn reshape_to_rank_1(rewriter: &mut OpRewriter<'_>, scalar: ValueId) -> ValueId {
    let value = rewriter.module.value(scalar);
    let Some(dense) = value.constant().filter(|dense| dense.ty().is_static()) else {
        return rewriter.insert_reshape(scalar, &[1]);
    };
    let mut list = NewOp::constant(dense.with_type(dense.ty().with_shape(&[1])));
    list.results[0] = value.ty().with_shape(&[1]);
    rewriter.upgrader.inlined_constants.extend(value.producer().map(|op| op.id()));
    rewriter.insert_before(list)
}

/// Adds a slice that removes the elements that the negative padding `amounts` crop.
fn chain_crop(rewriter: &mut OpRewriter<'_>, amounts: &[i64]) -> Result {
    let (input, result) = (rewriter.operand_type(0), rewriter.result_type());
    let (mut padded, mut start, mut size) = (Dims::new(), Dims::new(), Dims::new());
    for (axis, &[before, after]) in amounts.as_chunks().0.iter().enumerate() {
        let padded_size = |padding: [i64; 2]| match input.dim(axis) {
            DYNAMIC => DYNAMIC,
            size => size.saturating_add(padding[0]).saturating_add(padding[1]).max(0),
        };
        padded.push(padded_size([before.max(0), after.max(0)]));
        start.push(before.saturating_neg().max(0));
        size.push(find_static_size([padded_size([before, after]), result.dim(axis)]));
        if after < 0 && size[axis] == DYNAMIC {
            return Err(
                rewriter.error("crops an axis of unknown size, which LLVM 22 cannot express")
            );
        }
    }
    rewriter.chain(result.with_shape(&padded), OpKind::Slice);
    rewriter.push_shape_operand(&start);
    rewriter.push_shape_operand(&size);
    Ok(())
}

/// Upgrades a reduction. Up to LLVM 16, its result may omit the reduced axis.
pub(super) fn upgrade_reduce(rewriter: &mut OpRewriter<'_>) -> Result {
    if !rewriter.has_operands(1) || replace_scalar_op(rewriter) || !rewriter.upgrader.saw_old_syntax
    {
        return Ok(());
    }
    let (input, result) = (rewriter.operand_type(0), rewriter.result_type());
    let axis = rewriter.op.attrs.get(Name::Axis).and_then(Attr::as_int);
    if let (Some(axis), Some(from), Some(to)) = (axis, input.shape(), result.shape())
        && to.len() + 1 == from.len()
        && (0..from.len() as i64).contains(&axis)
    {
        let mut keep_dims_shape = Dims::from_slice(from);
        keep_dims_shape[axis as usize] = 1;
        rewriter.chain(result.with_shape(&keep_dims_shape), OpKind::Reshape);
        keep_dims_shape.remove(axis as usize);
        rewriter.push_shape_operand(&keep_dims_shape);
    }
    Ok(())
}
