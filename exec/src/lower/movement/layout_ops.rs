//! Lowers view ops, `concat`, `pad`, `reverse` and `tile`.

use super::gather::emit_indexed_copy;
use crate::algorithm::copy::{estimate_pass_cycles, estimate_strided_cycles, is_single_move};
use crate::analysis::indices::SeparableIndices;
use crate::analysis::layout::{Layout, coalesce_selected_axes};
use crate::analysis::ops::{MAX_LIST_LENGTH, get_spec};
use crate::collect::CollectVec;
use crate::lir::builder::Builder;
use crate::lir::metadata::StepMetadata;
use crate::lir::op::{CopyKernel, LirKind};
use crate::lir::view::View;
use crate::lower::context::Context;
use crate::lower::copy::{BYTES_PER_CYCLE, can_copy, emit_copy, has_short_runs};
use crate::lower::destination::{
    OutputConstraints, assign_concat_output, assign_output, read_pad_op,
};
use crate::lower::padding::emit_padding;
use crate::lower::shuffle::{MIN_SHUFFLED_BYTES, ShufflePlan};
use tosa_dialect::{Op, OpKind};
use tosa_runtime::simd::vector::{BLOCK_BYTES, VECTOR_BYTES};

/// From this size of a contiguous run, the overhead of copying each on its own is negligible.
const MIN_LONG_RUN_BYTES: usize = 256;

/// With fewer parts or longer runs, stacking the parts of a `concat` costs more than it saves.
const MIN_INTERLEAVED_PARTS: usize = 3;
const MAX_INTERLEAVED_RUN_BYTES: usize = 8;

pub(super) fn lower_view<'m>(cx: &mut Context<'m>, op: Op<'m>) -> Option<()> {
    let input = cx.materialize(op.operand(0));
    match input.layout.apply_op(op) {
        Some(layout) => cx.define_view(op.result(0), input.with_layout(layout)),
        None if op.kind() == OpKind::Reshape => {
            _ = cx.block.deferred_reshapes.insert(op.result(0).id(), op.operand(0))
        }
        None => return None,
    }
    Some(())
}

pub(super) fn lower_concat<'m>(cx: &mut Context<'m>, op: Op<'m>) -> Option<()> {
    let (output, axis, mut start) = (assign_concat_output(cx, op, 1), op.axis(), 0);
    let inputs = op.operands().map(|value| cx.materialize(value)).collect_vec();
    let emitters = [emit_shuffled_concat, emit_interleaving];
    if !cx.builder.target.is_scalar
        && emitters.iter().any(|emit| emit(&mut cx.builder, op, &inputs, &output).is_some())
    {
        cx.define_view(op.result(0), output);
        return Some(());
    }
    for (value, input) in op.operands().zip(inputs) {
        let part =
            output.with_layout(output.layout.slice_axis(axis, start, input.layout.shape[axis], 1));
        emit_copy(&mut cx.builder, value, &input, &part);
        start += input.layout.shape[axis];
    }
    cx.define_view(op.result(0), output);
    Some(())
}

/// Concatenates a few equal parts with short runs in one step. Returns `None` if that does not apply.
fn emit_shuffled_concat(
    builder: &mut Builder<'_>,
    op: Op<'_>,
    inputs: &[View],
    output: &View,
) -> Option<()> {
    let (axis, layout) = (op.axis(), &inputs[0].layout);
    let part = output.layout.slice_axis(axis, 0, layout.shape[axis], 1);
    let is_like_first = |input: &View| {
        input.encoding == inputs[0].encoding
            && input.layout.clone().with_offset(layout.offset) == *layout
    };
    (inputs.len() > 1 && has_short_runs(&part) && inputs.iter().all(is_like_first)).then_some(())?;
    let mut layouts = coalesce_selected_axes(&[layout, &part], &part.axis_order());
    let mut runs = layouts.remove(1);
    let mut split = runs.clone();
    split.push_axis(inputs.len(), layout.shape[axis] * output.layout.strides[axis]);
    if runs.has_contiguous_rows() {
        runs.element_size *= runs.pop_axis().0;
    }
    // Each copy of one part also passes over all cache lines of the output.
    let part_cycles = estimate_strided_cycles(&runs) + estimate_pass_cycles(&output.layout);
    let plan = ShufflePlan::interleave(&layouts[0], &split, inputs.len() * part_cycles)?;
    let kind = plan.build_step(builder, inputs, 0, output)?;
    builder.push_parallel(
        kind,
        output.layout.byte_count() / BYTES_PER_CYCLE,
        StepMetadata::of_op(op),
    );
    Some(())
}

/// Concatenates equal parts with very short runs: stacks them, and then interleaves the stack with one copy.
/// A copy of each part to the output would read and write all of it. Returns `None` if that does not apply.
fn emit_interleaving(
    builder: &mut Builder<'_>,
    op: Op<'_>,
    inputs: &[View],
    output: &View,
) -> Option<()> {
    let (axis, Layout { shape, element_size, .. }) = (op.axis(), &inputs[0].layout);
    let mut split_shape = shape.clone();
    split_shape.insert(axis, inputs.len());
    let is_stackable = |input: &View| {
        input.layout.shape == *shape
            && input.buffer != output.buffer
            && !has_short_runs(&input.layout)
    };
    let run_bytes = element_size * shape[axis..].iter().product::<usize>();
    let is_profitable = inputs.len() >= MIN_INTERLEAVED_PARTS
        && run_bytes <= MAX_INTERLEAVED_RUN_BYTES
        && !is_single_move(run_bytes)
        && has_short_runs(&output.layout.slice_axis(axis, 0, shape[axis], 1))
        && can_copy(&split_shape)
        && inputs.iter().all(is_stackable);
    let split = is_profitable.then(|| output.layout.reshape(&split_shape))??;
    let other_axes = (0..split_shape.len()).filter(|&other| other != axis);
    let order = [axis].into_iter().chain(other_axes).collect_vec();
    let stack =
        builder.allocate(Layout::with_order(&split_shape, *element_size, &order), output.encoding);
    for (index, (value, input)) in op.operands().zip(inputs).enumerate() {
        let part = Layout::dense(shape, *element_size);
        let offset = stack.layout.offset + index * part.byte_count();
        emit_copy(builder, value, input, &stack.with_layout(part.with_offset(offset)));
    }
    emit_copy(builder, op.result(0), &stack, &output.with_layout(split));
    Some(())
}

pub(super) fn lower_pad<'m>(cx: &mut Context<'m>, op: Op<'m>) -> Option<()> {
    let (padding, bits) = read_pad_op(&cx.scope.constants, op)?;
    let input = cx.materialize(op.operand(0));
    let output = emit_padding(cx, op, &input, &padding, bits, input.encoding);
    cx.define_view(op.result(0), output);
    Some(())
}

pub(super) fn lower_reverse<'m>(cx: &mut Context<'m>, op: Op<'m>) -> Option<()> {
    let (spec, axis) = (get_spec(op.operand(0)), op.axis());
    let run_bytes = spec.element.size() * spec.shape[axis + 1..].iter().product::<usize>();
    let row_bytes = run_bytes * spec.shape[axis];
    // The shuffles of a copy fill each vector from several short rows.
    let has_short_rows = row_bytes < VECTOR_BYTES
        && spec.bytes() >= MIN_SHUFFLED_BYTES
        && spec.bytes() / row_bytes <= MAX_LIST_LENGTH / 16;
    if !BLOCK_BYTES.is_multiple_of(run_bytes) || row_bytes < BLOCK_BYTES || has_short_rows {
        // The reference kernel is as fast for long contiguous runs, and needs no table of offsets.
        if run_bytes >= MIN_LONG_RUN_BYTES
            || spec.shape.iter().any(|&size| size > MAX_LIST_LENGTH / 16)
        {
            return None;
        }
        let input = cx.materialize(op.operand(0));
        let list_offsets =
            |(size, stride)| (0..size).map(|index| index * stride).collect::<Vec<_>>();
        let mut offsets = input.layout.dimensions().map(list_offsets).collect_vec();
        offsets[axis].reverse();
        return emit_indexed_copy(
            cx,
            op,
            op.result(0),
            input,
            &SeparableIndices { start: 0, offsets },
        );
    }
    let matrix = Layout::dense(&[spec.bytes() / row_bytes, spec.shape[axis]], run_bytes);
    let input = cx.materialize_dense(op.operand(0)).with_layout(matrix.clone());
    let output = cx.allocate_value(op.result(0)).with_layout(matrix);
    cx.builder.push(
        LirKind::Copy { kernel: CopyKernel::ReverseRows, input, output },
        StepMetadata::of_op(op),
    );
    Some(())
}

pub(super) fn lower_tile<'m>(cx: &mut Context<'m>, op: Op<'m>) -> Option<()> {
    let (input, result) = (cx.materialize(op.operand(0)), op.result(0));
    let (input_shape, shape) = (&input.layout.shape, get_spec(result).shape);
    let is_broadcast = input_shape.iter().zip(&shape).all(|(&from, &to)| from == 1 || from == to);
    if is_broadcast && input.layout.has_contiguous_rows() && input_shape.last() == shape.last() {
        cx.define_view(result, input.broadcast(&shape));
        return Some(());
    }
    let repeat = |layout: Layout, axis| layout.insert_axis(axis, shape[axis] / input_shape[axis]);
    let repeated = (0..shape.len()).rev().fold(input.layout.clone(), repeat);
    if !can_copy(&repeated.shape) || repeated.element_count() != shape.iter().product() {
        return None;
    }
    // A copy keeps the runs of an image with the channels innermost, whichever axis those are.
    let shares_runs = |layout: &Layout| {
        (0..shape.len()).any(|axis| {
            input_shape[axis] > 1 && input.layout.is_contiguous(axis) && layout.is_contiguous(axis)
        })
    };
    let supports_layout = &|layout: &Layout| layout.has_contiguous_rows() || shares_runs(layout);
    let constraints =
        OutputConstraints { supports_layout, ..OutputConstraints::contiguous_rows(result) };
    let output = assign_output(cx, result, constraints);
    let split = output.layout.reshape(&repeated.shape).expect("an axis can always be split");
    emit_copy(&mut cx.builder, result, &input.with_layout(repeated), &output.with_layout(split));
    Some(())
}
