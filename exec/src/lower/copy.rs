//! Copies between two views of one shape.

use super::scalar::program::emit_scalar_copy;
use super::shuffle::{AxisOffsets, MIN_SHUFFLED_BYTES, ShufflePlan};
use crate::algorithm::copy::CopyPlan;
use crate::analysis::layout::{Layout, coalesce_axes};
use crate::collect::CollectVec;
use crate::lir::builder::Builder;
use crate::lir::metadata::StepMetadata;
use crate::lir::op::{CopyKernel, LirKind};
use crate::lir::view::{Int8Encoding, View};
use tosa_dialect::Value;
use tosa_runtime::kernels::movement::copy::COPY_RANK;
use tosa_runtime::simd::vector::{LANES, VECTOR_BYTES};

/// The bytes that a copy moves in about one cycle.
pub(super) const BYTES_PER_CYCLE: usize = 8;

/// The part of the input that a blocked copy keeps in the L1 cache.
const BLOCK_SPAN_BYTES: usize = 8 << 10;

/// Returns true if the copy kernels have enough axes for `shape`.
pub(super) fn can_copy(shape: &[usize]) -> bool {
    shape.iter().filter(|&&size| size > 1).count() <= COPY_RANK
}

/// Returns true if a tensor is large, and in row-major order its contiguous runs are shorter than a vector.
pub(super) fn has_short_runs(layout: &Layout) -> bool {
    let [merged] = coalesce_axes([layout]);
    let run_length = if merged.has_contiguous_rows() { merged.row_length() } else { 1 };
    layout.byte_count() >= MIN_SHUFFLED_BYTES && run_length * layout.element_size < VECTOR_BYTES
}

/// Adds the steps that copy `input` to `output`, unless they are equivalent. They are described as moving `value`.
pub(super) fn emit_copy(builder: &mut Builder<'_>, value: Value<'_>, input: &View, output: &View) {
    if input.is_equivalent(output)
        || builder.target.is_scalar
            && emit_scalar_copy(builder, input, output, StepMetadata::of_transfer("copy", value))
                .is_some()
    {
        return;
    }
    let plan = CopyPlan::new(&input.layout, &output.layout);
    let offsets = plan.input.strides.iter().copied().map(AxisOffsets::Strided).collect_vec();
    let shuffles = ShufflePlan::new(&offsets, &plan.output, plan.cycles);
    let max_cycles = shuffles
        .as_ref()
        .map_or(plan.cycles, |shuffles| plan.cycles.min(shuffles.estimate_uncached_cycles()));
    if !builder.target.is_scalar
        && let Some(stages) = plan.find_stages(max_cycles)
    {
        let mut source = input.with_layout(plan.input);
        for layout in stages {
            let copy = builder.allocate(layout, output.encoding);
            emit_copy(builder, value, &source, &copy);
            source = copy;
        }
        return emit_copy(builder, value, &source, &output.with_layout(plan.output));
    }
    let shuffled =
        shuffles.and_then(|plan| plan.build_step(builder, std::slice::from_ref(input), 0, output));
    let (kernel, mut layouts) = (plan.kernel, [plan.input, plan.output]);
    if kernel == CopyKernel::Strided {
        block_for_cache(&mut layouts);
    }
    let kind = shuffled.unwrap_or_else(|| {
        let [from, to] = layouts.map(|layout| layout.expand_rank(COPY_RANK));
        LirKind::Copy { kernel, input: input.with_layout(from), output: output.with_layout(to) }
    });
    let label = if kernel == CopyKernel::Strided { "copy" } else { "transpose" };
    let cycles = output.layout.byte_count() / BYTES_PER_CYCLE;
    builder.push_parallel(kind, cycles, StepMetadata::of_transfer(label, value));
}

/// Splits the long innermost axis of a strided copy, if an outer axis has the other runs of each input cache line.
/// `layouts` are the input and the output. Each line is then read once, not once for each of its runs.
fn block_for_cache(layouts: &mut [Layout]) {
    let (input, run_bytes) = (&layouts[0], layouts[0].element_size);
    let (Some(axis), Some(&stride)) =
        (input.strides.iter().position(|&stride| stride == run_bytes), input.strides.last())
    else {
        return;
    };
    let length = input.row_length();
    let is_scattered =
        run_bytes < VECTOR_BYTES && length * stride > 4 * BLOCK_SPAN_BYTES && stride > run_bytes;
    if !is_scattered || input.rank() == COPY_RANK {
        return;
    }
    let max_length = (BLOCK_SPAN_BYTES / stride).max(2 * LANES);
    let mut lengths = (LANES..=max_length.min(length / 2)).rev();
    let Some(block_length) = lengths.find(|&part| length.is_multiple_of(part)) else { return };
    for layout in layouts {
        let (_, stride) = layout.pop_axis();
        layout.shape.insert(axis, length / block_length);
        layout.strides.insert(axis, block_length * stride);
        layout.push_axis(block_length, stride);
    }
}

/// Returns a copy of `input` in a new buffer with this `layout`.
pub(super) fn emit_relayout(
    builder: &mut Builder<'_>,
    value: Value<'_>,
    input: &View,
    layout: Layout,
) -> View {
    let output = builder.allocate(layout, input.encoding);
    emit_copy(builder, value, input, &output);
    output
}

/// Returns a row-major copy of `input` in this `encoding`.
pub(super) fn make_contiguous(
    builder: &mut Builder<'_>,
    value: Value<'_>,
    input: &View,
    encoding: Int8Encoding,
) -> View {
    let output =
        builder.allocate(Layout::dense(&input.layout.shape, input.layout.element_size), encoding);
    emit_copy(builder, value, input, &output);
    output
}
