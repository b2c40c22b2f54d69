//! Lowers a window group to one layer, whose padding is implicit.

use super::algorithm::{build_float_layer, build_int8_layer, build_pool_layer};
use super::operands::{LayerOperands, push_scalar_op};
use crate::analysis::ops::{get_spec, to_sizes};
use crate::error::Error;
use crate::fusion::window::{ComputeType, WindowGroup};
use crate::lir::scalar::ScalarCoreOp;
use crate::lir::view::{Int8Encoding, View};
use crate::lower::context::Context;
use crate::lower::copy::make_contiguous;
use crate::lower::window::operands::{prepare_encoded_output, prepare_residual, repeat_channels};
use crate::lower::window::step::describe_group;
use crate::lower::window::weights::{Weights, read_weights};
use tosa_dialect::{Name, Op, OpKind};
use tosa_runtime::scalar_core::pool::ScalarInt8AvgPool;
use tosa_runtime::scalar_core::window::WindowAxis;
use tosa_runtime::types::ElementType;

/// Lowers `group` and returns true, if a kernel for scalar cores takes it.
pub(in crate::lower) fn lower_scalar_window<'m>(
    cx: &mut Context<'m>,
    group: &WindowGroup<'m>,
) -> Result<bool, Error> {
    let (op, value) = (group.op, group.op.operand(0));
    if !is_supported(group) {
        return Ok(false);
    }
    let Some(weights) = read_weights(cx, group)? else { return Ok(false) };
    let windows = read_windows(op);
    // The GEMM multiplies padding, which the op does not.
    if matches!(&weights, Weights::Float(filter, _) if !filter.is_finite())
        && windows.iter().flatten().any(|axis| axis.pad_before + axis.pad_after() > 0)
    {
        return Ok(false);
    }
    let mut input = cx.materialize(value);
    // With one input channel, a depthwise convolution is an ordinary one.
    let is_depthwise = op.kind() == OpKind::DepthwiseConv2d && value.dim(3) > 1;
    if is_depthwise {
        input = repeat_channels(cx, group, input, Int8Encoding::Signed, None);
    }
    if input.encoding != Int8Encoding::Signed || !input.layout.has_contiguous_rows() {
        input = make_contiguous(&mut cx.builder, value, &input, Int8Encoding::Signed);
    }
    let output = prepare_encoded_output(cx, group, Some(Int8Encoding::Signed));
    let residual = group.epilogue.residual.map(|residual| prepare_residual(cx, group, residual));
    let to_image = |view: View| view.with_layout(view.layout.clone().expand_rank(4));
    let operands =
        LayerOperands::new(to_image(input), residual.map(to_image), to_image(output), windows);
    let builder = &mut cx.builder;
    let layer = match &weights {
        Weights::Int8(filter) => build_int8_layer(builder, group, operands, filter, is_depthwise),
        Weights::Float(filter, affines) => {
            build_float_layer(builder, group, operands, (filter, affines), is_depthwise)
        }
        _ => build_pool_layer(group, operands),
    };
    push_scalar_op(builder, ScalarCoreOp::Layer(layer), describe_group(group));
    Ok(true)
}

fn is_supported(group: &WindowGroup<'_>) -> bool {
    let op = group.op;
    let is_f32 = |value| get_spec(value).element == ElementType::F32;
    let has_types =
        group.compute_type == ComputeType::U8S8 || is_f32(op.operand(0)) && is_f32(group.result());
    let has_geometry = match op.kind() {
        OpKind::Conv2d | OpKind::DepthwiseConv2d => true,
        OpKind::MatMul => op.operand(1).dim(0) == 1,
        OpKind::AvgPool2d | OpKind::MaxPool2d => read_windows(op).is_some_and(|axes| {
            let is_never_empty =
                |axis: &WindowAxis| axis.pad_before.max(axis.pad_after()) < axis.kernel_size;
            axes.iter().all(is_never_empty)
                && axes[0].kernel_size * axes[1].kernel_size <= ScalarInt8AvgPool::MAX_TAPS
        }),
        _ => false,
    };
    group.has_constant_weights && has_types && has_geometry
}

/// Returns the windows along the rows and the columns, unless `op` is a matrix product.
fn read_windows(op: Op<'_>) -> Option<[WindowAxis; 2]> {
    let kernel = match op.kind() {
        OpKind::Conv2d => get_spec(op.operand(1)).shape.split_off(1),
        OpKind::DepthwiseConv2d => get_spec(op.operand(1)).shape,
        OpKind::MatMul => return None,
        _ => to_sizes(op.ints_attr(Name::Kernel)),
    };
    let read = |name, index: usize| op.attr(name).map_or(1, |_| op.ints_attr(name)[index] as usize);
    Some([0, 1].map(|axis| {
        let output_size = op.result(0).dim(1 + axis) as usize;
        WindowAxis {
            input_size: op.operand(0).dim(1 + axis) as usize,
            output_size,
            kernel_size: kernel[axis],
            stride: if output_size > 1 { read(Name::Stride, axis) } else { 1 },
            dilation: if kernel[axis] > 1 { read(Name::Dilation, axis) } else { 1 },
            pad_before: read(Name::Pad, 2 * axis),
        }
    }))
}
