//! Prepares an op with few output channels for kernels that merge adjacent pixels into a vector. Those need a
//! width that is a multiple of the merged pixels, and channelwise ones also adjacent windows.

use super::operands::get_input_encoding;
use super::step::WindowOperands;
use crate::algorithm::copy::STEP_CYCLES;
use crate::analysis::layout::Layout;
use crate::analysis::window::Window;
use crate::fusion::window::{ComputeType, WindowGroup};
use crate::lir::builder::Builder;
use crate::lir::view::View;
use crate::lower::copy::emit_copy;
use tosa_dialect::OpKind;
use tosa_runtime::simd::vector::{LANES, VECTOR_BYTES};

/// The cycles of a partial vector's epilogue and store. Each tap takes about one more.
const STORE_CYCLES: usize = 12;

/// The bytes that a copy deinterleaves in a cycle.
const DEINTERLEAVED_BYTES_PER_CYCLE: usize = 4;

/// With more merged pixels, an int8 GEMM multiplies mostly zero weights.
const MAX_MERGED_PIXELS: usize = 8;

/// With fewer output pixels, a further step costs more than merging them saves.
const MIN_SPLIT_PIXELS: usize = 256;

/// Returns the windows of `group` for `operands`, whose input it may replace with a rearranged copy.
pub(super) fn prepare_narrow_pixels(
    builder: &mut Builder<'_>,
    group: &WindowGroup<'_>,
    operands: &mut WindowOperands,
) -> Window {
    let (mut window, input) = (group.window.clone(), &operands.input.layout);
    let output = &operands.output.layout;
    let has_adjacent_pixels = |layout: &Layout| {
        layout.strides[layout.rank() - 2] == layout.row_length() * layout.element_size
    };
    let is_max_pool = group.op.kind() == OpKind::MaxPool2d;
    if !group.has_constant_weights
        || !(is_max_pool || [ComputeType::F32, ComputeType::U8S8].contains(&group.compute_type))
        || group.group_size() > 1
        || window.skips_padding
        || !has_adjacent_pixels(output)
        || operands.residual.as_ref().is_some_and(|view| !has_adjacent_pixels(&view.layout))
    {
        return window;
    }
    if !group.is_channelwise() {
        if group.compute_type == ComputeType::U8S8 && group.op.kind() != OpKind::MatMul {
            split_int8_gemm_width(&mut window, output);
        }
        return window;
    }
    let [image_count, height, width, channel_count] = output.leading_shape();
    let (row_count, vector_cycles) = (image_count * height, window.count_taps() + STORE_CYCLES);
    // Without a dot product, int8 sums are computed for 16 channels at a time.
    let has_byte_lanes = is_max_pool || builder.target.has_int8_dot;
    let lane_count = match VECTOR_BYTES / input.element_size {
        lane_count if lane_count <= width && has_byte_lanes => lane_count,
        _ => LANES,
    };
    let count_vectors = |pixel_count: usize| (pixel_count * channel_count).div_ceil(lane_count);
    let is_profitable = |vectors_before: usize, vectors_after: usize, extra_cycles: usize| {
        let saved_vectors = row_count * vectors_before.saturating_sub(vectors_after);
        saved_vectors.saturating_mul(vector_cycles) > STEP_CYCLES + extra_cycles
    };
    let stride = window.get_width_stride();
    if stride > 1 {
        let copy_cycles = input.byte_count() / DEINTERLEAVED_BYTES_PER_CYCLE;
        if 2 * channel_count > lane_count
            || stride > input.shape[2]
            || !is_profitable(width, count_vectors(width), copy_cycles)
        {
            return window;
        }
        window.deinterleave_width(input.shape[2].div_ceil(stride));
        operands.input = deinterleave_rows(builder, group, &operands.input, stride);
    } else if !has_adjacent_pixels(input) {
        return window;
    }
    window.split_width(&|width| {
        let divisors = (1..=lane_count).filter(|&count| width.is_multiple_of(count));
        let undivided = divisors.map(|count| width / count * count_vectors(count)).min();
        let (undivided, divided) = (undivided.unwrap_or(width), count_vectors(width));
        let splits = 2 * undivided > 3 * divided && is_profitable(undivided, divided, 0);
        if splits { width % lane_count } else { 0 }
    });
    window
}

/// Splits off the last columns of an int8 convolution with this `output`, if it has few channels and its width has
/// no divisor that suits merging.
fn split_int8_gemm_width(window: &mut Window, output: &Layout) {
    let (channel_count, width) = (output.row_length(), output.shape[output.rank() - 2]);
    let pixel_count = (LANES / channel_count.next_power_of_two()).min(MAX_MERGED_PIXELS);
    let is_profitable = channel_count <= LANES / 4
        && width >= 2 * pixel_count
        && output.element_count() / channel_count >= MIN_SPLIT_PIXELS
        && !(pixel_count / 2 + 1..=2 * pixel_count).any(|count| width.is_multiple_of(count));
    // The phases of a strided transposed convolution have no adjacent outputs.
    if is_profitable && window.list_regions().len() == 1 {
        window.split_width(&|width| width % pixel_count);
    }
}

/// Returns a copy of `image`, in the encoding of `group`, in whose rows the pixels are ordered by their index modulo `stride`.
fn deinterleave_rows(
    builder: &mut Builder<'_>,
    group: &WindowGroup<'_>,
    image: &View,
    stride: usize,
) -> View {
    let [image_count, height, width, channel_count] = image.layout.leading_shape();
    let (part_width, element_size) = (width.div_ceil(stride), image.layout.element_size);
    let parts =
        Layout::dense(&[image_count, height, stride, part_width, channel_count], element_size);
    let copy = builder.allocate(parts.clone(), get_input_encoding(group));
    // The last column has only the pixels that remain.
    let full_columns = width / stride;
    for (first, column_count, part_count) in
        [(0, full_columns, stride), (full_columns, 1, width % stride)]
    {
        let shape = [image_count, height, column_count, part_count, channel_count];
        let pixels = image.layout.slice_axis(2, first * stride, column_count * part_count, 1);
        // A part without pixels has no reshape.
        if let Some(source) = pixels.reshape(&shape) {
            let destination = parts.transpose(&[0, 1, 3, 2, 4]).slice(&[0, 0, first, 0, 0], &shape);
            emit_copy(
                builder,
                group.op.operand(0),
                &image.with_layout(source),
                &copy.with_layout(destination),
            );
        }
    }
    let shape = [image_count, height, stride * part_width, channel_count];
    copy.with_layout(Layout::dense(&shape, element_size))
}
