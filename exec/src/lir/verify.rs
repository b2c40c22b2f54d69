//! Checks, for every plan, the conditions under which its unsafe kernels are sound:
//!
//! - Each view lies inside its buffer, and each buffer inside the arena.
//! - Each over-read fits the readable bytes that follow the arena and each constant.
//! - What a kernel's parameters address lies inside the views that its op declares.
//! - No op writes a constant, or the same byte twice.
//! - An output overlaps no other operand and no scratch memory, but for an input that the kernel can
//!   update in place.
//! - In a parallel step, no over-read reaches memory that the step writes.

use super::access::Access;
use super::function::{Function, MemoryPlan, Storage};
use super::op::{CopyKernel, LirKind, LirOp, find_zipped_tile};
use super::view::{View, has_product_shapes};
use super::window::{Compression, Microkernel, WindowKernel, WindowOp, count_winograd_1d_products};
use crate::analysis::layout::Layout;
use crate::analysis::overlap::{layouts_overlap, may_self_overlap};
use crate::error::{Error, ErrorKind};
use std::ops::Range;
use tosa_runtime::kernels::conv::winograd::transforms::{POINTS, TILE};
use tosa_runtime::microkernel::{PANEL_BYTES, PANEL_CHANNELS, PANEL_VECTORS};
use tosa_runtime::simd::vector::{LANES, VECTOR_BYTES};
use tosa_runtime::step::OVERREAD_BYTES;

/// The description of a violated condition.
type Violation = String;

macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+));
        }
    };
}

pub(crate) fn verify_function(function: &Function, memory: &MemoryPlan) -> Result<(), Error> {
    for (step, (op, scratch)) in
        function.list_ops().into_iter().zip(&memory.scratch_ranges).enumerate()
    {
        verify_op(function, memory, op, scratch).map_err(|violation| ErrorKind::InvalidPlan {
            step,
            kernel: op.kind.kernel_name(),
            violation,
        })?;
    }
    Ok(())
}

fn verify_op(
    function: &Function,
    memory: &MemoryPlan,
    op: &LirOp,
    scratch: &Range<usize>,
) -> Result<(), Violation> {
    let mut accesses = op.kind.list_accesses();
    verify_parameters(&op.kind, &accesses)?;
    accesses.retain(|access| access.view.layout.element_count() > 0);
    accesses.iter().try_for_each(|access| verify_extent(function, access))?;

    // Aliasing is checked on arena addresses, so that it covers memory planning too.
    accesses.retain(|access| function.buffer(access.view.buffer).is_in_arena());
    for Access { role, view, .. } in &mut accesses {
        let offset = memory.offsets[view.buffer.0].ok_or(format!("{role} has no arena offset"))?;
        view.layout.offset += offset;
        let end = view.layout.offset + view.layout.extent();
        ensure!(end <= memory.arena_bytes, "{role} ends at {end}, outside the arena");
    }
    ensure!(scratch.end <= memory.arena_bytes, "the scratch memory ends outside the arena");
    if !scratch.is_empty() {
        let scratch = Layout::dense(&[], scratch.len()).with_offset(scratch.start);
        for access in &accesses {
            verify_disjoint(op, access, &scratch, "the scratch memory")?;
        }
    }
    for (index, output) in accesses.iter().enumerate().filter(|(_, access)| access.is_write) {
        for access in accesses[..index].iter().chain(&accesses[index + 1..]) {
            verify_disjoint(op, access, &output.view.layout, "the output")?;
        }
    }
    Ok(())
}

fn verify_extent(function: &Function, access: &Access) -> Result<(), Violation> {
    let Access { role, view: View { buffer, layout, .. }, is_write, overread, .. } = access;
    let (buffer, end) = (function.buffer(*buffer), layout.offset + layout.extent());
    ensure!(
        end <= buffer.byte_count,
        "{role} ends at {end} in a buffer of {} bytes",
        buffer.byte_count
    );
    ensure!(*overread <= OVERREAD_BYTES, "{role} has an over-read of {overread} bytes");
    match buffer.storage {
        // Every image of a batch, and every block of channels, passes through the same line buffer.
        Storage::LineBuffer => {}
        Storage::Constant(_) => ensure!(!is_write, "{role} is a constant"),
        _ => ensure!(!(*is_write && may_self_overlap(layout)), "elements of {role} overlap"),
    }
    Ok(())
}

fn verify_disjoint(
    op: &LirOp,
    access: &Access,
    written: &Layout,
    name: &str,
) -> Result<(), Violation> {
    let Access { role, view, allows_in_place, .. } = access;
    let is_in_place = *allows_in_place && view.layout.is_equivalent(written);
    ensure!(is_in_place || !layouts_overlap(&view.layout, written), "{role} overlaps {name}");
    let overread = op.is_parallel.then(|| access.get_overread_layout()).flatten();
    ensure!(
        overread.is_none_or(|overread| !layouts_overlap(&overread, written)),
        "the over-read of {role} overlaps {name} in a parallel step"
    );
    Ok(())
}

/// Checks the addresses that a kernel derives from parameters other than its views.
fn verify_parameters(kind: &LirKind, accesses: &[Access]) -> Result<(), Violation> {
    match kind {
        LirKind::Window(op) => verify_window(op, accesses),
        LirKind::ScalarCore(op) => op.verify_shapes(),
        LirKind::DepthFirst(op) => {
            let has_panel_blocks = |stage: &WindowOp| {
                let layout = &stage.output.layout;
                layout.element_size == size_of::<f32>()
                    && layout.row_length().div_ceil(PANEL_CHANNELS) == op.block_count
            };
            ensure!(
                op.block_count == 1
                    || has_panel_blocks(&op.producer) && has_panel_blocks(&op.consumer),
                "the channels are not {} f32 panels",
                op.block_count
            );
            if let Some(activation) = op.activation {
                let layout = &op.producer.output.layout;
                ensure!(
                    layout.element_size == size_of::<f32>()
                        && activation.pixel_bytes == layout.row_length() * size_of::<f32>()
                        && activation.pixel_stride == layout.strides[layout.rank() - 2],
                    "the activation's pixels are not the producer's f32 pixels"
                );
            }
            let consumer_start =
                accesses.iter().position(|access| access.is_write).unwrap_or(0) + 1;
            verify_window(&op.producer, accesses)?;
            verify_window(&op.consumer, &accesses[consumer_start..])
        }
        LirKind::Attention(op) => {
            ensure!(op.has_consistent_views(), "the shapes or strides of the operands disagree");
            Ok(())
        }
        LirKind::ByteGemm(op) => {
            ensure!(op.has_consistent_views(), "the shapes or strides of the operands disagree");
            Ok(())
        }
        LirKind::F64Gemm { operands, output } => {
            let is_f64 = |view: &View| view.layout.element_size == size_of::<f64>();
            let is_consistent = has_product_shapes(operands, output)
                && operands.iter().chain([output]).all(is_f64)
                && output.layout.has_contiguous_rows();
            ensure!(is_consistent, "the shapes or strides of the operands disagree");
            Ok(())
        }
        LirKind::Copy { kernel: CopyKernel::Zip, input, output } => {
            let tile = find_zipped_tile(&input.layout, &output.layout);
            ensure!(tile.is_some(), "the matrices do not divide into tiles of whole blocks");
            Ok(())
        }
        LirKind::IndexedCopy { start, max_offset, output, .. } => {
            verify_span(accesses, "input", start + max_offset + output.layout.element_size)
        }
        LirKind::Rows(op) => match &op.selector {
            Some(selector) => {
                let [batch_count, length] =
                    op.get_sequential_and_indexed()[0].layout.leading_shape();
                verify_span(
                    accesses,
                    "selector",
                    batch_count * length * selector.layout.element_size,
                )
            }
            None => verify_span(accesses, "output", op.input.layout.extent()),
        },
        LirKind::ShuffledCopy(op) => {
            (0..op.inputs.len())
                .try_for_each(|index| verify_span(&accesses[index..], "input", op.spans[0]))?;
            verify_span(accesses, "output", op.spans[1])
        }
        LirKind::FillPadding { padded, interior, .. } => {
            let span = interior.layout.offset - padded.layout.offset + interior.layout.extent();
            verify_span(accesses, "output", span)
        }
        _ => Ok(()),
    }
}

/// Checks that the first operand named `role` covers `span` bytes from its start, with its over-read.
fn verify_span(accesses: &[Access], role: &str, span: usize) -> Result<(), Violation> {
    let access = accesses.iter().find(|access| access.role == role);
    let declared = access.map_or(0, |access| access.view.layout.extent() + access.overread);
    ensure!(span <= declared, "the kernel addresses {span} bytes of {role}, which has {declared}");
    Ok(())
}

/// Returns the bytes that the kernel addresses in compressed weights, whose format must be that of `op`.
fn measure_compressed_weights(op: &WindowOp) -> Result<Option<usize>, Violation> {
    let Some(Compression { format, .. }) = op.compression else { return Ok(None) };
    let (k, last_image) = match &op.kernel {
        WindowKernel::Igemm { segments, weight_strides, .. } => (
            segments.iter().map(|segment| segment.length).sum(),
            (op.output.layout.shape[0] - 1) * weight_strides.image,
        ),
        WindowKernel::Gemv { segment, .. } => (segment.length, 0),
        _ => (0, 0),
    };
    let (expected, actual) = (
        [k, op.output.layout.row_length(), PANEL_CHANNELS],
        [format.row_count, format.channel_count, format.panel_channels],
    );
    ensure!(actual == expected, "the weights have K, N and panels of {actual:?}, not {expected:?}");
    Ok(Some(last_image + format.image_bytes()))
}

fn verify_window(op: &WindowOp, accesses: &[Access]) -> Result<(), Violation> {
    let mut starts = op.window_starts.layout.clone();
    let (input_channels, _) = starts.pop_axis();
    let (pixel_bytes, pixel_stride) =
        (input_channels * starts.element_size, starts.strides.last().copied().unwrap_or(0));
    let (channel_count, vector_count) =
        (op.output.layout.row_length(), op.output.layout.row_length().div_ceil(LANES));
    let row_bytes = vector_count * VECTOR_BYTES;
    let (window_span, weight_span, transformed_span) = match &op.kernel {
        WindowKernel::Igemm { microkernel, segments, weight_strides: strides, .. } => {
            let ends = segments.iter().map(|segment| match microkernel.is_gemm() {
                true => segment.offset + 4 * segment.length,
                false => segment.offset + pixel_bytes,
            });
            let row_count: usize = match microkernel {
                _ if microkernel.is_max_pool() => 0,
                // The row of headers, which address the rest of the constant.
                Microkernel::U8S8PairGemm => 1,
                Microkernel::U8S16Dwconv => segments.len().div_ceil(2),
                Microkernel::U8S8Dwconv => segments.len() / 4 + segments.len() % 4,
                _ => segments.iter().map(|segment| segment.length.div_ceil(microkernel.kr())).sum(),
            };
            let last_vector = microkernel.count_vectors(channel_count) - 1;
            let last_row = |last: usize| {
                (starts.shape[0] - 1) * strides.image
                    + last_vector / PANEL_VECTORS * strides.panel
                    + last * strides.last_panel_row
                    + (last_vector % PANEL_VECTORS + 1) * VECTOR_BYTES
            };
            (ends.max().unwrap_or(0), row_count.checked_sub(1).map_or(0, last_row), 0)
        }
        WindowKernel::Gemv { segment, .. } => {
            (segment.offset + 4 * segment.length, segment.length * row_bytes, 0)
        }
        WindowKernel::SmallGemm { segment, weight_strides: [matrix, row], .. } => {
            ensure!(vector_count == 1, "a small GEMM has {channel_count} channels");
            let last_row = (starts.shape[0] - 1) * matrix + segment.length.saturating_sub(1) * row;
            (segment.offset + 4 * segment.length, last_row + VECTOR_BYTES, 0)
        }
        WindowKernel::Dwconv { group_size, window_width, window_height, row_stride, .. } => {
            let weight_span = match starts.element_size {
                1 => vector_count.div_ceil(PANEL_VECTORS) * window_width * PANEL_BYTES,
                _ => group_size * window_width * window_height * row_bytes,
            };
            let last_tap = (window_height - 1) * row_stride + (window_width - 1) * pixel_stride;
            (last_tap + pixel_bytes, weight_span, 0)
        }
        WindowKernel::Winograd2d { transformed_weights, .. } => {
            let to_last_tap = |(size, stride): (usize, usize)| {
                (size.next_multiple_of(TILE) - size + POINTS - TILE) * stride
            };
            let last_tap: usize = starts.dimensions().skip(1).map(to_last_tap).sum();
            let point_count = if transformed_weights.is_some() { POINTS * POINTS } else { 0 };
            let filter_bytes = input_channels * row_bytes;
            (last_tap + pixel_bytes, 9 * filter_bytes, point_count * filter_bytes)
        }
        WindowKernel::Int8Winograd { .. } => {
            let last_tap = (POINTS - TILE) * (starts.strides[1] + pixel_stride);
            (last_tap + pixel_bytes, POINTS * POINTS * input_channels.div_ceil(2) * row_bytes, 0)
        }
        WindowKernel::Winograd1d { tap_groups, dilation, .. } => {
            let last_taps = tap_groups
                .iter()
                .map(|group| group.offset + (group.tap_count - 1) * dilation * pixel_stride);
            let [weight_span, transformed_span] =
                [3 * tap_groups.len(), count_winograd_1d_products(tap_groups)]
                    .map(|count| count * input_channels * row_bytes);
            (last_taps.max().unwrap_or(0) + pixel_bytes, weight_span, transformed_span)
        }
    };
    let last_start = starts.offset - op.input.layout.offset + starts.extent() - starts.element_size;
    verify_span(accesses, "input", last_start + window_span)?;
    let weight_span = measure_compressed_weights(op)?.unwrap_or(weight_span);
    verify_span(accesses, "weights", weight_span)?;
    verify_span(accesses, "transformed_weights", transformed_span)?;
    verify_span(accesses, "channel_params", vector_count * op.channel_params.record_stride)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lir::function::Buffer;
    use crate::lir::metadata::StepMetadata;
    use crate::lir::view::BufferId;

    /// Verifies a copy of 3 runs of 40 bytes from buffer 0 to buffer 1, which is at `output_offset`.
    fn verify_copy(
        input_stride: usize,
        output_stride: usize,
        output_offset: usize,
        is_parallel: bool,
    ) -> String {
        let make_view = |buffer, stride| {
            let layout =
                Layout { offset: 0, shape: vec![3], strides: vec![stride], element_size: 40 };
            View::new(BufferId(buffer), layout)
        };
        let (input, output) = (make_view(0, input_stride), make_view(1, output_stride));
        let kind = LirKind::Copy { kernel: CopyKernel::Transpose, input, output };
        let op = LirOp { kind, is_parallel, metadata: StepMetadata::new("copy", &[], &[]) };
        let (name, inputs, outputs, reset, user_kernels, value_views) = Default::default();
        let buffers = vec![Buffer { storage: Storage::Arena, byte_count: 128 }; 2];
        let function = Function {
            name,
            buffers,
            inputs,
            outputs,
            reset,
            body: vec![op],
            user_kernels,
            value_views,
            coalesced: Default::default(),
        };
        let memory = MemoryPlan {
            offsets: vec![Some(0), Some(output_offset)],
            scratch_ranges: vec![Range::default()],
            arena_bytes: 512,
            peak_live_bytes: 256,
            state_bytes: 0,
            guard_offsets: Vec::new(),
        };
        match verify_function(&function, &memory).as_ref().map_err(Error::kind) {
            Err(ErrorKind::InvalidPlan { violation, .. }) => violation.clone(),
            result => format!("{result:?}"),
        }
    }

    #[test]
    fn accepts_disjoint_operands() {
        assert_eq!(verify_copy(40, 40, 128, false), "Ok(())");
        assert_eq!(verify_copy(0, 40, 192, true), "Ok(())");
    }

    #[test]
    fn rejects_each_violation() {
        assert_eq!(verify_copy(48, 40, 192, false), "input ends at 136 in a buffer of 128 bytes");
        assert_eq!(verify_copy(40, 40, 448, false), "output ends at 568, outside the arena");
        assert_eq!(verify_copy(40, 20, 192, false), "elements of output overlap");
        assert_eq!(verify_copy(40, 40, 64, false), "input overlaps the output");
        assert_eq!(
            verify_copy(40, 40, 128, true),
            "the over-read of input overlaps the output in a parallel step"
        );
    }
}
