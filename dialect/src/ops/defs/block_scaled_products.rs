//! The products that take the values and the scales of each block-scaled operand as two tensors. Each is
//! a `cast_from_block_scaled` of both operands, and a product of floats.

use super::block_scaled::{PLANAR, WITH_F32, define_data, define_scales, verify_scales};
use super::conv::verify_bias;
use super::prelude::*;
use super::window::{Window, WindowParams, get_window_operands};
use crate::compute_scale_shape;

pub static MATMUL_T_BLOCK_SCALED: OpDef = OpDef {
    name: "tosa.matmul_t_block_scaled",
    summary: "Batched products of block-scaled matrices, the second transposed.",
    operands: &[
        define_data("a_data", RankConstraint::Exactly(3)),
        define_scales("a_scale", RankConstraint::Exactly(3)),
        define_data("b_data", RankConstraint::Exactly(3)),
        define_scales("b_scale", RankConstraint::Exactly(3)),
    ],
    results: &[OperandDef::new("output_data", Constraint::rank(3))],
    types: TypeTable::new(&[&["a_data", "b_data"], &["output_data"]], &[WITH_F32]),
    verify: verify_matmul,
    shape: ShapeRule::FromTypes(|op| Some(infer_matmul_shape(op))),
    ..PLANAR
};

pub static CONV2D_BLOCK_SCALED: OpDef = OpDef {
    name: "tosa.conv2d_block_scaled",
    summary: "A convolution of block-scaled NHWC images with block-scaled OHWI weights.",
    operands: &[
        define_data("input_data", RankConstraint::Exactly(4)),
        define_scales("input_scale", RankConstraint::Exactly(4)),
        define_data("weight_data", RankConstraint::Exactly(4)),
        define_scales("weight_scale", RankConstraint::Exactly(4)),
        OperandDef::new("bias", Constraint::rank(1)),
        OperandDef::new("pad", Constraint::Shape(Some(4))),
        OperandDef::new("stride", Constraint::Shape(Some(2))),
        OperandDef::new("dilation", Constraint::Shape(Some(2))),
    ],
    results: &[OperandDef::new("output", Constraint::rank(4))],
    types: TypeTable::new(
        &[&["input_data", "weight_data"], &["bias", "output"]],
        &[&[
            row(&[E2M1, F32], EXT_MXFP_CONV),
            row(&[E2M3, F32], EXT_MXFP_CONV),
            row(&[E3M2, F32], EXT_MXFP_CONV),
            row(&[E4M3, F32], EXT_MXFP_CONV),
            row(&[E5M2, F32], EXT_MXFP_CONV),
        ]],
    ),
    verify: verify_convolution,
    shape: ShapeRule::FromSizes(|op, sizes| {
        let windows = get_window_operands(op, sizes).map(|params| create_windows(op, &params));
        let [height, width] =
            windows.map_or([DYNAMIC; 2], |windows| windows.map(|window| window.output_size()));
        Some(smallvec![get_size(op, 0, 0), height, width, get_size(op, 2, 0)])
    }),
    ..PLANAR
};

const EXT_MXFP_CONV: crate::ops::Requirements = draft(&[Ext::MxfpConv]);

/// Returns the size along `axis`, which is not the last, of the operand `data` or else of its scales.
fn get_size(op: Op<'_>, data: usize, axis: usize) -> i64 {
    static_size_or(op.operand(data).dim(axis), op.operand(data + 1).dim(axis))
}

fn check_same_data_type(op: Op<'_>) -> CheckResult {
    let (left, right) = (op.operand(0).element(), op.operand(2).element());
    ensure!(op[2], left == right, "cannot multiply {left} by {right}");
    Ok(())
}

fn create_windows(op: Op<'_>, [pad, stride, dilation]: &[Dims; 3]) -> [Window; 2] {
    let params = WindowParams { pad, stride, dilation };
    [0, 1].map(|axis| Window::new(op, params, axis, get_size(op, 2, axis + 1)))
}

fn verify_convolution(op: Op<'_>) -> CheckResult {
    check_same_data_type(op)?;
    check_same_element(op, 4)?;
    verify_scales(op, op.operand(0), op.operand(1))?;
    verify_scales(op, op.operand(2), op.operand(3))?;
    unify_sizes(op, "number of input channels", &[(op.operand(0), 3), (op.operand(2), 3)])?;
    verify_bias(op, 4, static_size_or(get_size(op, 2, 0), op.result(0).dim(3)))?;
    let params = get_window_operands(op, &|index| get_constant_shape(op.operand(index)));
    let Some(params @ [pad, stride, dilation]) = &params else { return Ok(()) };
    WindowParams { pad, stride, dilation }.verify(op)?;
    create_windows(op, params).iter().try_for_each(|window| window.verify(op))
}

fn infer_matmul_shape(op: Op<'_>) -> Dims {
    let size = |data, axis| get_size(op, data, axis);
    // A batch size of 1 in the second operand broadcasts, and so does not determine the result's.
    let b_batch = if size(2, 0) == 1 { DYNAMIC } else { size(2, 0) };
    smallvec![static_size_or(size(0, 0), b_batch), size(0, 1), size(2, 1)]
}

fn verify_matmul(op: Op<'_>) -> CheckResult {
    let [a, a_scale, b, b_scale] = [0, 1, 2, 3].map(|index| op.operand(index));
    check_same_data_type(op)?;
    let batch = unify_sizes(op, "batch size", &[(a, 0), (a_scale, 0)])?;
    let b_batch = unify_sizes(op, "second batch size", &[(b, 0), (b_scale, 0)])?;
    ensure!(
        op[2],
        b_batch == 1 || sizes_are_compatible(batch, b_batch),
        "cannot broadcast a batch of {b_batch} to {batch}"
    );
    unify_sizes(op, "number of rows", &[(a, 1), (a_scale, 1)])?;
    unify_sizes(op, "number of columns", &[(b, 1), (b_scale, 1)])?;
    let depth = unify_sizes(op, "depth", &[(a, 2), (b, 2)])?;
    let blocks = unify_sizes(op, "number of blocks", &[(a_scale, 2), (b_scale, 2)])?;
    check_whole_blocks(op, a.ty())?;
    check_whole_blocks(op, b.ty())?;
    ensure!(
        op,
        shapes_are_compatible(&compute_scale_shape(&[depth]), &[blocks]),
        "has {blocks} scales for {depth} elements"
    );
    check_result_shape(op, 0, &infer_matmul_shape(op))
}
