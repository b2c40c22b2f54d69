//! Weights and biases that are computed, as in attention, and so are laid out on every run.

use crate::algorithm::problem::ConvProblem;
use crate::analysis::layout::Layout;
use crate::fusion::window::{ComputeType, WindowGroup, get_bias};
use crate::lir::builder::Builder;
use crate::lir::view::Int8Encoding::Signed;
use crate::lir::view::View;
use crate::lir::window::{ChannelParams, WeightStrides};
use crate::lower::context::{Context, PackingKey};
use crate::lower::copy::{emit_copy, make_contiguous};
use crate::lower::elementwise::convert::{emit_conversion, emit_widening};
use crate::pack::panels::{PackedWeights, PanelShape, pack_uniform_params};
use tosa_dialect::{OpKind, Value};
use tosa_runtime::microkernel::{PANEL_BYTES, PANEL_CHANNELS};
use tosa_runtime::simd::vector::VECTOR_BYTES;

/// Rows that are a multiple of this apart compete for a few cache sets.
const CONFLICT_STRIDE: usize = 1024;

/// Returns the weights of the taps of `problem`, in a form that the GEMM reads. Without taps, it reads none.
pub(super) fn prepare_dynamic_weights<'m>(
    cx: &mut Context<'m>,
    group: &WindowGroup<'m>,
    problem: &ConvProblem,
) -> PackedWeights {
    let value = group.op.operand(1);
    if problem.taps.is_empty() {
        return PackedWeights { view: problem.input.clone(), strides: WeightStrides::default() };
    }
    // The tiles of an attention share their second operands.
    let key = PackingKey {
        weights: value.id(),
        kind: group.op.kind(),
        compute_type: group.compute_type,
        zero_point: group.zero_points.weight,
        kernel_ranges: problem.kernel_ranges.clone(),
    };
    if let Some(packed) = cx.block.packed_weights.get(&key) {
        return packed.clone();
    }
    let mut matrices = view_as_matrices(cx, group, problem);
    if group.compute_type == ComputeType::S16 {
        matrices = interleave_rows(&mut cx.builder, value, &matrices);
    }
    let pixel_count = problem.output.layout.element_count()
        / problem.output_channels()
        / matrices.layout.shape[0];
    let packed = pack_matrices(&mut cx.builder, value, matrices, pixel_count);
    cx.block.packed_weights.insert(key, packed.clone());
    packed
}

/// Returns the initial accumulators of an integer op.
pub(super) fn prepare_integer_bias<'m>(
    cx: &mut Context<'m>,
    group: &WindowGroup<'m>,
    channel_count: usize,
) -> ChannelParams {
    let Some(bias) = get_bias(group.op) else { return pack_uniform_params(&mut cx.builder, 0) };
    let mut view = emit_widening(cx, bias).broadcast(&[channel_count]);
    if !view.layout.has_contiguous_rows() {
        view = make_contiguous(&mut cx.builder, bias, &view, Signed);
    }
    ChannelParams { view, record_stride: VECTOR_BYTES }
}

/// Returns the weights as `[images, K, output channels]`.
fn view_as_matrices<'m>(
    cx: &mut Context<'m>,
    group: &WindowGroup<'m>,
    problem: &ConvProblem,
) -> View {
    let (kind, value) = (group.op.kind(), group.op.operand(1));
    let mut weights =
        emit_conversion(cx, value, group.zero_points.weight, group.compute_type.weight, None);
    if kind == OpKind::MatMul {
        return weights;
    }
    let is_depthwise = kind == OpKind::DepthwiseConv2d;
    for (taps, axis) in problem.kernel_ranges.iter().zip(usize::from(!is_depthwise)..) {
        weights.layout = weights.layout.slice_axis(axis, taps.start, taps.len(), 1);
    }
    let (channel_count, k) =
        (problem.output_channels(), weights.layout.element_count() / problem.output_channels());
    let (shape, axes) = if is_depthwise {
        ([1, k, channel_count], [0, 1, 2])
    } else {
        ([1, channel_count, k], [0, 2, 1])
    };
    let layout = weights.layout.reshape(&shape).unwrap_or_else(|| {
        weights = make_contiguous(&mut cx.builder, value, &weights, Signed);
        Layout::dense(&shape, weights.layout.element_size)
    });
    weights.with_layout(layout.transpose(&axes))
}

/// Returns `i16` matrices as 4-byte words, each of which has the elements of two adjacent rows.
fn interleave_rows(builder: &mut Builder<'_>, value: Value<'_>, matrices: &View) -> View {
    let mut layout = matrices.layout.slice_axis(1, 0, matrices.layout.shape[1] / 2, 2);
    layout.push_axis(2, matrices.layout.strides[1]);
    let mut words = matrices.with_layout(layout);
    if !words.layout.has_contiguous_rows() {
        words = make_contiguous(builder, value, &words, Signed);
    }
    words.layout.element_size *= words.layout.pop_axis().0;
    words
}

/// Returns `matrices` as they are if that is fast enough for `pixel_count` uses, and else in panels.
fn pack_matrices(
    builder: &mut Builder<'_>,
    value: Value<'_>,
    matrices: View,
    pixel_count: usize,
) -> PackedWeights {
    let [image_count, row_count, channel_count] = matrices.layout.leading_shape();
    let (image_stride, row_stride) = (matrices.layout.strides[0], matrices.layout.strides[1]);
    let has_conflicts = row_stride % CONFLICT_STRIDE == 0
        && row_count > PANEL_CHANNELS
        && pixel_count >= PANEL_CHANNELS;
    if matrices.layout.has_contiguous_rows() && !has_conflicts {
        let image = if image_count > 1 { image_stride } else { 0 };
        let strides = WeightStrides {
            image,
            panel: PANEL_BYTES,
            row: row_stride,
            last_panel_row: row_stride,
        };
        return PackedWeights { view: matrices, strides };
    }
    let shape = PanelShape { image_count, channel_count, row_count };
    let (strides, view) = (
        shape.strides(),
        builder.allocate(Layout::dense(&[image_count * shape.words_per_image()], 4), Signed),
    );
    let full_panels = channel_count / PANEL_CHANNELS;
    for (first_panel, panel_count, width, packed_row_stride) in [
        (0, full_panels, PANEL_CHANNELS, strides.row),
        (full_panels, 1, channel_count % PANEL_CHANNELS, strides.last_panel_row),
    ] {
        let shape = vec![image_count, row_count, panel_count, width];
        let channels =
            matrices.layout.slice_axis(2, first_panel * PANEL_CHANNELS, panel_count * width, 1);
        // A part without channels has no reshape.
        if let Some(source) = channels.reshape(&shape) {
            let (offset, strides) = (
                first_panel * strides.panel,
                vec![strides.image, packed_row_stride, strides.panel, 4],
            );
            let panels = view.with_layout(Layout { offset, shape, strides, element_size: 4 });
            emit_copy(builder, value, &matrices.with_layout(source), &panels);
        }
    }
    PackedWeights { view, strides }
}
