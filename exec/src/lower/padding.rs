//! Stores padding around a tensor.

use super::context::Context;
use super::copy::{BYTES_PER_CYCLE, emit_copy, has_short_runs};
use super::destination::make_padded_layout;
use super::shuffle::{AxisOffsets, ShufflePlan};
use crate::algorithm::copy::{estimate_pass_cycles, estimate_strided_cycles};
use crate::analysis::layout::coalesce_axes;
use crate::analysis::padding::{AxisPadding, Padding};
use crate::collect::CollectVec;
use crate::lir::builder::Builder;
use crate::lir::metadata::StepMetadata;
use crate::lir::op::LirKind;
use crate::lir::view::{Int8Encoding, View, make_fill_pattern};
use tosa_dialect::{Op, Value};

/// The rank of the interior that the padding kernel takes.
const INTERIOR_RANK: usize = 4;

/// Returns `input`, the first operand of `op`, in this `encoding`, and surrounded by elements with these
/// `bits`. It is copied unless its producer wrote it there. The input of a window op gets contiguous rows.
pub(super) fn emit_padding<'m>(
    cx: &mut Context<'m>,
    op: Op<'m>,
    input: &View,
    padding: &Padding,
    bits: u64,
    encoding: Int8Encoding,
) -> View {
    if padding.is_zero() && input.encoding == encoding && input.layout.has_contiguous_rows() {
        return input.clone();
    }
    let (layout, order) =
        make_padded_layout(cx, op, &input.layout.shape, input.layout.element_size, padding);
    let prepared = cx.block.enclosing_views.remove(&op.id());
    let prepared = prepared.filter(|view| view.encoding == encoding && view.layout == layout);
    let padded = prepared.unwrap_or_else(|| cx.builder.allocate(layout, encoding));
    let [source, destination] =
        [input, &padded].map(|view| view.with_layout(view.layout.transpose(&order)));
    let padding = Padding { axes: order.iter().map(|&axis| padding.axes[axis]).collect_vec() };
    emit_dense_padding(&mut cx.builder, op.operand(0), &source, &padding, bits, &destination);
    padded
}

/// Adds the steps that write `input`, which holds `value`, and its padding to the row-major `padded`.
fn emit_dense_padding(
    builder: &mut Builder<'_>,
    value: Value<'_>,
    input: &View,
    padding: &Padding,
    bits: u64,
    padded: &View,
) {
    let element_size = input.layout.element_size;
    let interior = padded.with_layout(padding.slice_interior(&padded.layout));
    // One fill of the whole buffer, which the copy then overwrites, is faster than many short ones.
    let fills_first = input.buffer != padded.buffer && has_short_runs(&interior.layout);
    let pads_with_zeros = make_fill_pattern(bits, element_size, input.encoding) == 0;
    if fills_first
        && pads_with_zeros
        && let Some(kind) = plan_padding_shuffle(builder, input, padding, padded)
    {
        let cycles = padded.layout.byte_count() / BYTES_PER_CYCLE;
        return builder.push_parallel(kind, cycles, StepMetadata::of_transfer("pad", value));
    }
    if !fills_first {
        emit_copy(builder, value, input, &interior);
    }
    if !padding.is_zero() {
        let [mut runs] = coalesce_axes([&interior.layout]);
        if runs.strides.last() == Some(&element_size) {
            runs.element_size *= runs.pop_axis().0;
        }
        if fills_first {
            runs.shape.fill(1);
        }
        let kind = LirKind::FillPadding {
            padded: padded.clone(),
            interior: padded.with_layout(runs.expand_rank(INTERIOR_RANK)),
            pattern: make_fill_pattern(bits, element_size, padded.encoding),
        };
        // The threads that wrote the interior have the adjacent cache lines.
        let cycles = padded.layout.byte_count() / BYTES_PER_CYCLE;
        builder.push_parallel(kind, cycles, StepMetadata::of_transfer("pad_fill", value));
    }
    if fills_first {
        emit_copy(builder, value, input, &interior);
    }
}

/// Returns one step that copies `input` into `padded`, and writes padding that is zero in the encoding of
/// `input`. That needs padded axes that are short enough for one tile.
fn plan_padding_shuffle(
    builder: &mut Builder<'_>,
    input: &View,
    padding: &Padding,
    padded: &View,
) -> Option<LirKind> {
    (!builder.target.is_scalar && !padding.is_zero()).then_some(())?;
    let describe_axis = |((count, stride), axis): ((usize, usize), &AxisPadding)| match *axis {
        AxisPadding { before: 0, after: 0 } => AxisOffsets::Strided(stride),
        AxisPadding { before, .. } => AxisOffsets::Padded { stride, before, count },
    };
    let offsets = input.layout.dimensions().zip(&padding.axes).map(describe_axis).collect_vec();
    // The alternative is a fill, and a copy of each row.
    let mut rows = input.layout.clone();
    rows.element_size *= rows.pop_axis().0;
    let max_cycles = estimate_strided_cycles(&rows) + estimate_pass_cycles(&padded.layout);
    ShufflePlan::new(&offsets, &padded.layout, max_cycles)?.build_step(
        builder,
        std::slice::from_ref(input),
        0,
        padded,
    )
}
