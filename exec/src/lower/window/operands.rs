//! Brings the input, the output and the residual of a window group into forms that the kernels take.

use crate::analysis::layout::Layout;
use crate::analysis::ops::get_spec;
use crate::analysis::overlap::may_self_overlap;
use crate::analysis::padding::Padding;
use crate::fusion::epilogue::Residual;
use crate::fusion::window::{ComputeType, WindowGroup};
use crate::lir::view::{Int8Encoding, View};
use crate::lower::context::Context;
use crate::lower::copy::{emit_copy, emit_relayout, make_contiguous};
use crate::lower::destination::{OutputConstraints, allocate_window_input, assign_output};
use crate::lower::elementwise::convert::{emit_conversion, emit_widening};
use crate::lower::padding::emit_padding;
use tosa_dialect::{NanMode, Op, OpKind};

/// The kernels address the pixels of an image with 32-bit offsets.
const MAX_EXTENT: usize = i32::MAX as usize;

pub(super) fn get_input_encoding(group: &WindowGroup<'_>) -> Int8Encoding {
    if group.compute_type == ComputeType::U8S8 {
        Int8Encoding::OffsetU8
    } else {
        Int8Encoding::Signed
    }
}

/// Returns the bits of an input element that leaves the accumulators unchanged.
pub(super) fn get_padding_bits(group: &WindowGroup<'_>) -> u64 {
    match (group.compute_type, group.op.kind(), group.op.nan_mode()) {
        (ComputeType::F32, OpKind::MaxPool2d, NanMode::Propagate) => {
            f32::NEG_INFINITY.to_bits().into()
        }
        (ComputeType::F32, OpKind::MaxPool2d, NanMode::Ignore) => (-f32::NAN).to_bits().into(),
        (ComputeType::U8S8, OpKind::MaxPool2d, _) => (i8::MIN as u8).into(),
        (ComputeType::S16, OpKind::MaxPool2d, _) => (i16::MIN as u16).into(),
        (ComputeType::U8S8, ..) => (group.zero_points.input as u8).into(),
        _ => 0,
    }
}

/// Returns the input in the group's compute type and encoding, with its padding.
pub(super) fn prepare_input<'m>(cx: &mut Context<'m>, group: &WindowGroup<'m>) -> View {
    let input = prepare_input_in_any_encoding(cx, group);
    convert_encoding(cx, group, input)
}

/// Returns `input`, or a copy of it if the group needs another encoding.
pub(super) fn convert_encoding<'m>(
    cx: &mut Context<'m>,
    group: &WindowGroup<'m>,
    input: View,
) -> View {
    match get_input_encoding(group) {
        encoding if encoding == input.encoding => input,
        encoding => make_contiguous(&mut cx.builder, group.op.operand(0), &input, encoding),
    }
}

/// As [`prepare_input`], but makes no copy that would change only the encoding.
pub(super) fn prepare_input_in_any_encoding<'m>(
    cx: &mut Context<'m>,
    group: &WindowGroup<'m>,
) -> View {
    let (op, value) = (group.op, group.op.operand(0));
    let (encoding, padding) = (get_input_encoding(group), group.window.padding());
    let repeats_channels =
        op.kind() == OpKind::DepthwiseConv2d && op.operand(1).dim(3) as usize != group.group_size();
    let mut input = match group.compute_type {
        ComputeType::U8S8 => cx.materialize(value),
        ComputeType { activation, .. } => {
            let padded_op = (!repeats_channels).then_some((op, &padding));
            emit_conversion(cx, value, group.zero_points.input, activation, padded_op)
        }
    };
    if repeats_channels {
        input = repeat_channels(cx, group, input, encoding, Some(&padding));
    }
    // Taps are identified by their offsets, which must differ. Padding makes a copy anyway.
    let has_ambiguous_taps =
        op.kind() != OpKind::MatMul && padding.is_zero() && may_self_overlap(&input.layout);
    if has_ambiguous_taps || input.layout.extent() > MAX_EXTENT {
        input = make_contiguous(&mut cx.builder, value, &input, encoding);
    }
    if padding.is_zero() && input.layout.is_dense() {
        return input;
    }
    emit_padding(cx, op, &input, &padding, get_padding_bits(group), encoding)
}

/// Returns the `input` of a depthwise convolution with each channel repeated for each of its outputs. A copy
/// has this `encoding`, and lies inside the `padding` that is to be stored around it.
pub(in crate::lower) fn repeat_channels<'m>(
    cx: &mut Context<'m>,
    group: &WindowGroup<'m>,
    input: View,
    encoding: Int8Encoding,
    padding: Option<&Padding>,
) -> View {
    let multiplier = group.op.operand(1).dim(3) as usize;
    if multiplier == group.group_size() {
        return input;
    }
    let repeated = input.with_layout(input.layout.clone().insert_axis(4, multiplier));
    let shape = [&input.layout.shape[..3], &[group.epilogue.affines.len()]].concat();
    let layout = Layout::dense(&shape, input.layout.element_size);
    let padded_op = padding.map(|padding| (group.op, padding));
    let copy = allocate_window_input(cx, layout, encoding, padded_op, |_| true);
    let split = copy.layout.reshape(&repeated.layout.shape).expect("an axis can always be split");
    emit_copy(&mut cx.builder, group.op.operand(0), &repeated, &copy.with_layout(split));
    copy
}

/// Assigns the memory of the group's result, and returns it in the shape of the first op's result.
pub(super) fn prepare_output<'m>(cx: &mut Context<'m>, group: &WindowGroup<'m>) -> View {
    let encoding = (group.op.kind() == OpKind::MaxPool2d).then(|| get_input_encoding(group));
    prepare_encoded_output(cx, group, encoding)
}

/// As [`prepare_output`], for a kernel that writes only this `encoding`, if one is given.
pub(in crate::lower) fn prepare_encoded_output<'m>(
    cx: &mut Context<'m>,
    group: &WindowGroup<'m>,
    encoding: Option<Int8Encoding>,
) -> View {
    let (ops, result) = (&group.epilogue.ops, group.result());
    let dense =
        Layout::dense(&get_spec(group.accumulators()).shape, get_spec(result).element.size());
    let constraints = OutputConstraints {
        supports_layout: &|layout| {
            layout.invert_ops(ops).is_some_and(|layout| is_supported(&layout))
        },
        default_layout: apply_epilogue_ops(&dense, ops),
        encoding,
    };
    let output = assign_output(cx, result, constraints);
    output.with_layout(output.layout.invert_ops(ops).unwrap_or(dense))
}

/// Returns `residual` as `f32`, in the shape of the first op's result.
pub(in crate::lower) fn prepare_residual<'m>(
    cx: &mut Context<'m>,
    group: &WindowGroup<'m>,
    residual: Residual<'m>,
) -> View {
    let ops = &group.epilogue.ops[..residual.position];
    let dense = Layout::dense(&get_spec(group.accumulators()).shape, size_of::<f32>());
    let default_layout = apply_epilogue_ops(&dense, ops);
    let view = emit_widening(cx, residual.value).broadcast(&default_layout.shape);
    match view.layout.invert_ops(ops).filter(is_supported) {
        Some(layout) => view.with_layout(layout),
        None => {
            emit_relayout(&mut cx.builder, residual.value, &view, default_layout).with_layout(dense)
        }
    }
}

fn is_supported(layout: &Layout) -> bool {
    layout.has_contiguous_rows() && layout.extent() <= MAX_EXTENT
}

fn apply_epilogue_ops(layout: &Layout, ops: &[Op<'_>]) -> Layout {
    layout.apply_ops(ops).expect("the matcher followed these ops with a dense layout")
}
