//! Pooling over the height and width of NHWC images.

use super::prelude::*;
use super::window::{Window, WindowParams, check_minimum, get_window_operands};

const KERNEL: AttrDef = AttrDef::new(Name::Kernel, AttrKind::I64s(2));
const STRIDE: AttrDef = AttrDef::new(Name::Stride, AttrKind::I64s(2));
const PAD: AttrDef = AttrDef::new(Name::Pad, AttrKind::I64s(4));

const KERNEL_OPERAND: OperandDef = OperandDef::new("kernel", Constraint::Shape(Some(2)));
const STRIDE_OPERAND: OperandDef = OperandDef::new("stride", Constraint::Shape(Some(2)));
const PAD_OPERAND: OperandDef = OperandDef::new("pad", Constraint::Shape(Some(4)));

const POOL: OpDef = OpDef {
    operands: &[OperandDef::new("input", Constraint::rank(4))],
    results: &[OperandDef::new("output", Constraint::rank(4))],
    check_spec: |op| {
        let windows = get_constant_params(op).map(|params| create_windows(op, &params));
        windows.iter().flatten().try_for_each(|window| window.check_fits_input(op))
    },
    shape: ShapeRule::FromSizes(|op, sizes| {
        let windows = get_params(op, sizes).map(|params| create_windows(op, &params));
        let [height, width] =
            windows.map_or([DYNAMIC; 2], |windows| windows.map(|window| window.output_size()));
        Some(smallvec![op.operand(0).dim(0), height, width, op.operand(0).dim(3)])
    }),
    ..OpDef::BASE
};

pub static AVG_POOL2D: OpDef = OpDef {
    name: "tosa.avg_pool2d",
    summary: "Average pooling of NHWC images. Padding does not count toward the mean.",
    operands: &[
        POOL.operands[0],
        OperandDef::new("input_zp", Constraint::ZERO_POINT),
        OperandDef::new("output_zp", Constraint::ZERO_POINT),
    ],
    attrs: &[KERNEL, STRIDE, PAD, AttrDef::ACC_TYPE],
    types: TypeTable::new(
        &[&["input", "input_zp", "output_zp", "output"], &["acc_type"]],
        &[&[
            row(&[I8, I32], PRO_INT),
            row(&[I16, I32], EXT_INT16),
            row(&[F16, F16], PRO_FP),
            row(&[F16, F32], PRO_FP),
            row(&[F32, F32], PRO_FP),
            row(&[BF16, F32], EXT_BF16),
            row(&[E4M3, F16], EXT_E4M3),
            row(&[E5M2, F16], EXT_E5M2),
        ]],
    ),
    verify: verify_average,
    kernel: Some(|op| {
        Box::new(reference::RefAvgPool2d {
            kernel: get_int_array(op, Name::Kernel),
            stride: get_int_array(op, Name::Stride),
            pad: get_int_array(op, Name::Pad),
        })
    }),
    ..POOL
};

pub static MAX_POOL2D: OpDef = OpDef {
    name: "tosa.max_pool2d",
    summary: "Max pooling of NHWC images.",
    attrs: &[KERNEL, STRIDE, PAD, AttrDef::NAN_MODE],
    types: TypeTable::uniform(&[&[row(&[I8], PRO_INT), row(&[I16], EXT_INT16)], FLOATS, FP8]),
    verify: |op| check_preserves_element(op, 0).and_then(|()| verify_windows(op)),
    kernel: Some(|op| {
        Box::new(reference::RefMaxPool2d {
            kernel: get_int_array(op, Name::Kernel),
            stride: get_int_array(op, Name::Stride),
            pad: get_int_array(op, Name::Pad),
            nan_mode: op.nan_mode().into(),
        })
    }),
    ..POOL
};

pub static AVG_POOL2D_ADAPTIVE: OpDef = OpDef {
    name: "tosa.avg_pool2d_adaptive",
    summary: "An `avg_pool2d` whose window is given by shapes. The specification calls it `AVG_POOL2D_V2`.",
    operands: &[
        AVG_POOL2D.operands[0],
        AVG_POOL2D.operands[1],
        AVG_POOL2D.operands[2],
        KERNEL_OPERAND,
        STRIDE_OPERAND,
        PAD_OPERAND,
    ],
    attrs: &[AttrDef::ACC_TYPE],
    kernel: None,
    ..AVG_POOL2D
};

pub static MAX_POOL2D_ADAPTIVE: OpDef = OpDef {
    name: "tosa.max_pool2d_adaptive",
    summary: "A `max_pool2d` whose window is given by shapes. The specification calls it `MAX_POOL2D_V2`.",
    operands: &[POOL.operands[0], KERNEL_OPERAND, STRIDE_OPERAND, PAD_OPERAND],
    attrs: &[AttrDef::NAN_MODE],
    kernel: None,
    ..MAX_POOL2D
};

/// Returns the kernel, the stride and the padding, from attributes or else from shape operands.
fn get_params(op: Op<'_>, sizes: ShapeOperands<'_>) -> Option<[Dims; 3]> {
    if op.def().attr(Name::Kernel).is_none() {
        return get_window_operands(op, sizes);
    }
    Some([Name::Kernel, Name::Stride, Name::Pad].map(|name| Dims::from_slice(op.ints_attr(name))))
}

fn get_constant_params(op: Op<'_>) -> Option<[Dims; 3]> {
    get_params(op, &|index| get_constant_shape(op.operand(index)))
}

fn create_windows(op: Op<'_>, [kernel, stride, pad]: &[Dims; 3]) -> [Window; 2] {
    let params = WindowParams { pad, stride, dilation: &[] };
    [0, 1].map(|axis| Window::new(op, params, axis, kernel[axis]))
}

fn verify_windows(op: Op<'_>) -> CheckResult {
    let Some(params @ [kernel, stride, pad]) = &get_constant_params(op) else { return Ok(()) };
    check_minimum(op, Name::Kernel, kernel, 1)?;
    check_minimum(op, Name::Stride, stride, 1)?;
    check_minimum(op, Name::Pad, pad, 0)?;
    let is_smaller = pad.iter().enumerate().all(|(side, &size)| size < kernel[side / 2]);
    ensure!(op, is_smaller, "'pad' is {pad:?}, but must be smaller than the kernel {kernel:?}");
    create_windows(op, params).iter().try_for_each(|window| window.verify(op))
}

fn verify_average(op: Op<'_>) -> CheckResult {
    verify_windows(op)?;
    match op.operand(0).storage() {
        Type::Int(_) => check_acc_type(op, &[I32])?,
        F16 => check_acc_type(op, &[F16, F32])?,
        BF16 | F32 => check_acc_type(op, &[F32])?,
        _ => {}
    }
    check_zero_point(op, 1, op.operand(0))?;
    check_zero_point(op, 2, op.result(0))
}
