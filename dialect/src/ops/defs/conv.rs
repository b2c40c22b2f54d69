//! Convolutions, with channels last.

use super::prelude::*;
use super::window::{Window, WindowParams, check_minimum, check_result_size};
use crate::OpKind;

const fn define_operands(rank: usize) -> [OperandDef; 5] {
    [
        OperandDef::new("input", Constraint::rank(rank)),
        OperandDef::new("weight", Constraint::rank(rank)),
        OperandDef::new("bias", Constraint::rank(1)),
        OperandDef::new("input_zp", Constraint::ZERO_POINT),
        OperandDef::new("weight_zp", Constraint::ZERO_POINT),
    ]
}

const fn define_attrs(axes: usize) -> [AttrDef; 5] {
    [
        AttrDef::new(Name::Pad, AttrKind::I64s(2 * axes)),
        AttrDef::new(Name::Stride, AttrKind::I64s(axes)),
        AttrDef::new(Name::Dilation, AttrKind::I64s(axes)),
        AttrDef::ACC_TYPE,
        AttrDef::LOCAL_BOUND,
    ]
}

/// TOSA 1.1 mixes the float types of the input and the weights.
const MIXED_FLOATS: &[TypeSets] = &[
    float_sets(&[F16_FACTORS, F16_FACTORS, &[F16], &[F16, F32]]),
    float_sets(&[BF16_FACTORS, BF16_FACTORS, &[BF16], &[BF16, F32]]),
    float_sets(&[F32_FACTORS, F32_FACTORS, &[F32], &[F32]]),
];

const CONV: OpDef = OpDef {
    operands: &define_operands(4),
    results: &[OperandDef::new("output", Constraint::rank(4))],
    attrs: &define_attrs(2),
    types: TypeTable::new(
        &[&["input", "input_zp"], &["weight", "weight_zp"], &["bias", "output"], &["acc_type"]],
        &[&[
            row(&[I8, I8, I32, I32], PRO_INT),
            row(&[I8, I4, I32, I32], EXT_INT4),
            row(&[I16, I8, I48, I48], EXT_INT16),
            row(&[F16, F16, F16, F16], PRO_FP),
            row(&[F16, F16, F16, F32], PRO_FP),
            row(&[F32, F32, F32, F32], PRO_FP),
            row(&[BF16, BF16, BF16, F32], EXT_BF16),
            row(&[E4M3, E4M3, F16, F16], EXT_E4M3),
            row(&[E5M2, E5M2, F16, F16], EXT_E5M2),
        ]],
    )
    .with_sets(MIXED_FLOATS),
    verify: verify_forward,
    check_spec: |op| {
        check_channels(op)?;
        get_windows(op).try_for_each(|window| window.check_fits_input(op))
    },
    shape: ShapeRule::FromTypes(|op| {
        infer_output_shape(op, get_windows(op).map(|w| w.output_size()))
    }),
    ..OpDef::BASE
};

fn create_kernel<const SIDES: usize, const AXES: usize>(
    op: Op<'_>,
) -> reference::RefConv<SIDES, AXES> {
    reference::RefConv {
        pad: get_int_array(op, Name::Pad),
        stride: get_int_array(op, Name::Stride),
        dilation: get_int_array(op, Name::Dilation),
    }
}

pub static CONV2D: OpDef = OpDef {
    name: "tosa.conv2d",
    summary: "A convolution of NHWC images with OHWI weights.",
    kernel: Some(|op| Box::new(create_kernel::<4, 2>(op))),
    ..CONV
};

pub static CONV3D: OpDef = OpDef {
    name: "tosa.conv3d",
    summary: "A convolution of NDHWC volumes with ODHWI weights.",
    operands: &define_operands(5),
    results: &[OperandDef::new("output", Constraint::rank(5))],
    attrs: &define_attrs(3),
    kernel: Some(|op| Box::new(create_kernel::<6, 3>(op))),
    ..CONV
};

pub static DEPTHWISE_CONV2D: OpDef = OpDef {
    name: "tosa.depthwise_conv2d",
    summary: "A depthwise convolution of NHWC images with HWCM weights; M is the channel multiplier.",
    types: CONV.types.with_sets(&[
        float_sets(&[&[BF16, F32], &[BF16, F32], &[F32], &[F32]]),
        float_sets(&[&[E4M3], &[E4M3], &[F32], &[F32]]),
        float_sets(&[&[E5M2], &[E5M2], &[F32], &[F32]]),
    ]),
    kernel: Some(|op| Box::new(reference::RefDepthwiseConv2d(create_kernel(op)))),
    ..CONV
};

pub static TRANSPOSE_CONV2D: OpDef = OpDef {
    name: "tosa.transpose_conv2d",
    summary: "A transposed convolution of NHWC images with OHWI weights.",
    attrs: &[
        AttrDef::new(Name::OutPad, AttrKind::I64s(4)),
        AttrDef::new(Name::Stride, AttrKind::I64s(2)),
        AttrDef::ACC_TYPE,
        AttrDef::LOCAL_BOUND,
    ],
    verify: verify_transposed,
    check_spec: check_channels,
    shape: ShapeRule::FromTypes(|op| {
        infer_output_shape(op, (0..2).map(|axis| to_size(compute_transposed_size(op, axis))))
    }),
    kernel: Some(|op| {
        Box::new(reference::RefTransposeConv2d {
            out_pad: get_int_array(op, Name::OutPad),
            stride: get_int_array(op, Name::Stride),
        })
    }),
    ..CONV
};

fn is_depthwise(op: Op<'_>) -> bool {
    op.kind() == OpKind::DepthwiseConv2d
}

fn get_channel_axis(op: Op<'_>) -> usize {
    op.ints_attr(Name::Stride).len() + 1
}

fn get_windows(op: Op<'_>) -> impl Iterator<Item = Window> {
    let (first, params) = (usize::from(!is_depthwise(op)), WindowParams::from_attrs(op));
    (0..get_channel_axis(op) - 1)
        .map(move |axis| Window::new(op, params, axis, op.operand(1).dim(first + axis)))
}

/// The size of a transposed convolution's result along spatial `axis`.
fn compute_transposed_size(op: Op<'_>, axis: usize) -> Option<i128> {
    let (input, window) = (
        to_static_size(op.operand(0).dim(axis + 1))?,
        to_static_size(op.operand(1).dim(axis + 1))?,
    );
    let pad = &op.ints_attr(Name::OutPad)[2 * axis..];
    let stride = i128::from(op.ints_attr(Name::Stride)[axis]);
    Some((input - 1) * stride + i128::from(pad[0]) + i128::from(pad[1]) + window)
}

/// The number of output channels that the weights imply.
fn infer_output_channels(op: Op<'_>) -> i64 {
    let (input, weight) = (op.operand(0), op.operand(1));
    if is_depthwise(op) {
        let inputs = to_static_size(static_size_or(input.dim(3), weight.dim(2)));
        to_size(
            inputs.zip(to_static_size(weight.dim(3))).map(|(inputs, multiple)| inputs * multiple),
        )
    } else {
        weight.dim(0)
    }
}

fn infer_output_shape(op: Op<'_>, spatial: impl Iterator<Item = i64>) -> Option<Dims> {
    let (input, bias, channels) = (op.operand(0), op.operand(2), infer_output_channels(op));
    // A bias of one element broadcasts, and so does not determine the channel count.
    let biases = if bias.dim(0) == 1 { DYNAMIC } else { bias.dim(0) };
    Some(
        [input.dim(0)]
            .into_iter()
            .chain(spatial)
            .chain([static_size_or(channels, biases)])
            .collect(),
    )
}

fn verify_types(op: Op<'_>) -> CheckResult {
    let [input, weight, bias] = [0, 1, 2].map(|index| op.operand(index).storage());
    if bias.is_float() && op.result(0).storage().is_float() {
        check_same_element(op, 2)?;
    }
    let has_fp8 = [input, weight].iter().any(|&ty| ty == E4M3 || ty == E5M2);
    let are_compatible =
        if has_fp8 { input == weight } else { input.is_float() == weight.is_float() };
    let is_in_1_1 = || op.def().types.find_sets(op).next().is_some();
    ensure!(
        op[1],
        are_compatible || is_in_1_1(),
        "cannot apply weights of type {weight} to {input}"
    );
    check_zero_point(op, 3, op.operand(0))?;
    check_zero_point(op, 4, op.operand(1))?;
    let result = match input {
        Type::Int(int) if int.width == 8 => check_acc_type(op, &[I32]),
        Type::Int(int) if int.width == 16 => check_acc_type(op, &[I48]),
        E5M2 | F16 => check_acc_type(op, &[F16, F32]),
        BF16 | F32 => check_acc_type(op, &[F32]),
        _ => Ok(()),
    };
    result.or_else(|error| if is_in_1_1() { Ok(()) } else { Err(error) })
}

/// Checks that operand `index` has one bias, or one for each of `channels`.
pub(super) fn verify_bias(op: Op<'_>, index: usize, channels: i64) -> CheckResult {
    let biases = op.operand(index).dim(0);
    let fits = biases == 1 || sizes_are_compatible(biases, channels);
    ensure!(op[index], fits, "has {biases} biases for {channels} output channels");
    Ok(())
}

fn verify_forward(op: Op<'_>) -> CheckResult {
    verify_types(op)?;
    WindowParams::from_attrs(op).verify(op)?;
    get_windows(op).try_for_each(|window| window.verify(op))?;
    verify_bias(op, 2, op.result(0).dim(get_channel_axis(op)))
}

fn verify_transposed(op: Op<'_>) -> CheckResult {
    verify_types(op)?;
    check_minimum(op, Name::Stride, op.ints_attr(Name::Stride), 1)?;
    for (side, &pad) in op.ints_attr(Name::OutPad).iter().enumerate() {
        let window = op.operand(1).dim(1 + side / 2);
        let is_in_range = window == DYNAMIC || pad > -window;
        ensure!(op, is_in_range, "'out_pad' of {pad} crops a whole window of {window}");
    }
    for axis in 0..2 {
        compute_transposed_size(op, axis)
            .map_or(Ok(()), |size| check_result_size(op, axis + 1, size))?;
    }
    verify_bias(op, 2, op.result(0).dim(get_channel_axis(op)))
}

fn check_channels(op: Op<'_>) -> CheckResult {
    let axis = get_channel_axis(op);
    let weight_axis = if is_depthwise(op) { 2 } else { axis };
    let dimensions = [(op.operand(0), axis), (op.operand(1), weight_axis)];
    unify_sizes(op, "number of input channels", &dimensions)?;
    verify_bias(op, 2, infer_output_channels(op))
}
