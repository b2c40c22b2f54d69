//! Upgrades convolutions, pools and matrix multiplications.

use tosa_dialect::{Attr, DYNAMIC, Dims, FloatType, Name, NewOp, OpKind, Type, ValueId};

use super::attrs;
use super::rewrite::{OpRewriter, find_static_size};
use super::state::DeferredUpgrade;
use crate::result::Result;

/// Returns the accumulator type for the op's input: the wider one, where TOSA allows two.
fn select_accumulator_type(rewriter: &OpRewriter<'_>) -> Type {
    match rewriter.operand_type(0).storage() {
        Type::Float(float) if float.width() <= 8 => Type::Float(FloatType::F16),
        Type::Float(_) => Type::F32,
        int if int.bit_width() == Some(16) && rewriter.op.kind != OpKind::AvgPool2d => Type::I48,
        _ => Type::I32,
    }
}

/// Adds the zero point operands and `acc_type` to a three-operand convolution.
fn upgrade_conv_operands(rewriter: &mut OpRewriter<'_>) -> Result {
    if !rewriter.has_old_operands(3) {
        return Ok(());
    }
    rewriter.set_attr_if_absent(Name::AccType, select_accumulator_type(rewriter));
    let types = [rewriter.operand_type(0), rewriter.operand_type(1)];
    attrs::move_zero_points(rewriter, ["input_zp", "weight_zp"], types)
}

pub(super) fn upgrade_convolution(rewriter: &mut OpRewriter<'_>) -> Result {
    rewriter.deferred = Some(DeferredUpgrade::Window);
    upgrade_conv_operands(rewriter)
}

pub(super) fn upgrade_transpose_conv2d(rewriter: &mut OpRewriter<'_>) -> Result {
    // With five operands, `out_pad` alone determines the size: LLVM 22 ignores `out_shape`.
    if !rewriter.has_operands(3) {
        return Ok(());
    }
    let out_shape = rewriter.take_attr_as("out_shape", attrs::to_int_array::<4>)?;
    // Before LLVM 15 the op has a dilation, and one padding for both ends of an axis.
    if rewriter.take_attr_as("dilation", attrs::to_int_array)?.is_some_and(|steps| steps != [1, 1])
    {
        return Err(rewriter.error("has a dilation, of which LLVM 22 has no equivalent"));
    }
    if let Some([y, x]) = rewriter.op.attrs.get(Name::OutPad).and_then(attrs::to_int_array) {
        rewriter.set_attr(Name::OutPad, Attr::i64s(&[y, y, x, x]));
    }
    let [_, height, width, _] = out_shape.unwrap_or([DYNAMIC; 4]);
    let is_subtracted = rewriter.had_array_attr;
    rewriter.deferred = Some(DeferredUpgrade::OutPad { size: [height, width], is_subtracted });
    upgrade_conv_operands(rewriter)
}

pub(super) fn upgrade_avg_pool2d(rewriter: &mut OpRewriter<'_>) -> Result {
    rewriter.deferred = Some(DeferredUpgrade::Window);
    if !rewriter.has_old_operands(1) {
        return Ok(());
    }
    rewriter.set_attr_if_absent(Name::AccType, select_accumulator_type(rewriter));
    let types = [rewriter.operand_type(0), rewriter.result_type()];
    attrs::move_zero_points(rewriter, ["input_zp", "output_zp"], types)
}

pub(super) fn upgrade_max_pool2d(rewriter: &mut OpRewriter<'_>) -> Result {
    rewriter.deferred = Some(DeferredUpgrade::Window);
    Ok(())
}

pub(super) fn upgrade_matmul(rewriter: &mut OpRewriter<'_>) -> Result {
    if !rewriter.has_old_operands(2) {
        return Ok(());
    }
    let types = [rewriter.operand_type(0), rewriter.operand_type(1)];
    attrs::move_zero_points(rewriter, ["a_zp", "b_zp"], types)
}

/// Rewrites the product of `[N, IC]` and `[OC, IC]` as a 1x1 convolution of N single-pixel images.
pub(super) fn upgrade_fully_connected(rewriter: &mut OpRewriter<'_>) -> Result {
    let is_matrix = |ty: Type| ty.is_tensor() && ty.rank().is_none_or(|rank| rank == 2);
    if !rewriter.has_operands(3)
        || ![rewriter.operand_type(0), rewriter.operand_type(1), rewriter.result_type()]
            .into_iter()
            .all(is_matrix)
    {
        let mut error = rewriter.error("");
        error.message =
            "'tosa.fully_connected' op requires a rank-2 input, weight and result, and a bias"
                .into();
        return Err(error);
    }
    let [input, weight, bias] = [0, 1, 2].map(|operand| rewriter.operand_type(operand));
    let result = rewriter.result_type();
    let rows = find_static_size([input.dim(0), result.dim(0)]);
    let depth = find_static_size([input.dim(1), weight.dim(1)]);
    let bias_size = Some(bias.dim(0)).filter(|&size| size > 1);
    let columns = find_static_size([weight.dim(0), result.dim(1)].into_iter().chain(bias_size));

    for (operand, outer) in [(0, rows), (1, columns)] {
        let (matrix, sizes) = (rewriter.op.operands[operand], [outer, 1, 1, depth]);
        let shape = insert_reshape_operand(rewriter, matrix, 2, &sizes);
        let ty = rewriter.ty(matrix).with_shape(&sizes);
        let reshape = NewOp::new(OpKind::Reshape).operands([matrix, shape]).result(ty);
        rewriter.op.operands[operand] = rewriter.insert_before(reshape);
    }
    rewriter.set_attr(Name::Pad, Attr::i64s(&[0; 4]));
    rewriter.set_attr(Name::Stride, Attr::i64s(&[1; 2]));
    rewriter.set_attr(Name::Dilation, Attr::i64s(&[1; 2]));
    upgrade_conv_operands(rewriter)?;
    rewriter.chain(result.with_shape(&[rows, 1, 1, columns]), OpKind::Reshape);
    let shape = insert_reshape_operand(rewriter, rewriter.op.operands[0], 4, &[rows, columns]);
    rewriter.op.operands.push(shape);
    Ok(())
}

/// Inserts the shape operand `sizes` for a reshape of `value`, which has rank `rank`, that keeps
/// its first and last dimensions. If both are dynamic, the first comes from a `tosa.dim` of
/// `value`.
fn insert_reshape_operand(
    rewriter: &mut OpRewriter<'_>,
    mut value: ValueId,
    rank: usize,
    sizes: &[i64],
) -> ValueId {
    if sizes.iter().filter(|&&size| size == DYNAMIC).count() < 2 {
        return rewriter.insert_before(NewOp::const_shape(sizes));
    }
    if rewriter.ty(value).rank().is_none() {
        let ranked = rewriter.ty(value).with_shape(&Dims::from_elem(DYNAMIC, rank));
        value =
            rewriter.insert_before(NewOp::new(OpKind::TensorCast).operands([value]).result(ranked));
    }
    let dim = NewOp::new(OpKind::Dim).operands([value]).attr(Name::Axis, Attr::i32(0));
    let parts = [dim.result(Type::Shape(1)), NewOp::const_shape(&sizes[1..])];
    let parts = parts.map(|part| rewriter.insert_before(part));
    let shape_type = Type::Shape(sizes.len() as u32);
    rewriter.insert_before(NewOp::new(OpKind::ConcatShape).operands(parts).result(shape_type))
}
