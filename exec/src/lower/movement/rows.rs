//! Lowers `gather`, `scatter` and the other updates of rows. An update copies its whole operand and then
//! writes the rows; memory planning removes that copy if the operand has no later use.

use crate::analysis::layout::Layout;
use crate::fusion::row_update::{RowUpdate, RowUpdateKind};
use crate::lir::metadata::StepMetadata;
use crate::lir::op::LirKind;
use crate::lir::rows::RowsOp;
use crate::lir::view::{Int8Encoding, View};
use crate::lower::context::Context;
use crate::lower::copy::{BYTES_PER_CYCLE, emit_copy};
use crate::lower::destination::{OutputConstraints, assign_output};
use tosa_dialect::{Op, Value};
use tosa_runtime::kernels::movement::rows::RowMode;

/// If a gather takes more than one in this many of its strided rows, transposing all of them first is faster.
const MIN_ROWS_PER_STRIDED_ROW: i64 = 8;

pub(super) fn lower_gather<'m>(cx: &mut Context<'m>, op: Op<'m>) -> Option<()> {
    let (values, indices, result) = (op.operand(0), op.operand(1), op.result(0));
    let mut input = cx.materialize(values);
    if !input.layout.has_contiguous_rows()
        && indices.dim(1) * MIN_ROWS_PER_STRIDED_ROW > values.dim(1)
    {
        input = cx.materialize_dense(values);
    }
    let selector = Some(cx.materialize_dense(indices));
    let constraints = OutputConstraints {
        encoding: Some(input.encoding),
        ..OutputConstraints::contiguous_rows(result)
    };
    let output = assign_output(cx, result, constraints);
    let cycles = output.layout.byte_count() / BYTES_PER_CYCLE;
    let [input, output] = merge_chunks([input, output]);
    cx.builder.push_parallel(
        LirKind::Rows(Box::new(RowsOp { mode: RowMode::Gather, selector, input, output })),
        cycles,
        StepMetadata::of_op(op).with_checked_ops([op]),
    );
    Some(())
}

pub(super) fn lower_scatter<'m>(cx: &mut Context<'m>, op: Op<'m>) -> Option<()> {
    let mut input = cx.materialize(op.operand(2));
    if !input.layout.has_contiguous_rows() || input.encoding != Int8Encoding::Signed {
        input = cx.materialize_dense(op.operand(2));
    }
    let selector = Some(cx.materialize_dense(op.operand(1)));
    let [input, output] = merge_chunks([input, emit_base_copy(cx, op, op.operand(0))]);
    cx.builder.push(
        LirKind::Rows(Box::new(RowsOp { mode: RowMode::Scatter, selector, input, output })),
        StepMetadata::of_op(op).with_checked_ops([op]),
    );
    Some(())
}

pub(in crate::lower) fn lower_row_update<'m>(cx: &mut Context<'m>, update: RowUpdate<'m>) {
    let RowUpdate { op, base, kind } = update;
    match kind {
        RowUpdateKind::Masked { rows, selected, layouts: [input_layout, output_layout] } => {
            let rows = RowsOp {
                mode: RowMode::Masked(selected),
                selector: Some(cx.materialize_dense(op.operand(0))),
                input: cx.materialize_dense(rows).with_layout(input_layout),
                output: emit_base_copy(cx, op, base).with_layout(output_layout),
            };
            cx.builder.push(LirKind::Rows(Box::new(rows)), StepMetadata::of_op(op));
        }
        RowUpdateKind::Overwrite(parts) => {
            let output = emit_base_copy(cx, op, base);
            emit_parts(cx, op, &parts, &output);
        }
        RowUpdateKind::Append(parts) => {
            let output = emit_base_copy(cx, op, base);
            let row_count = output.layout.shape[..op.axis()].iter().product();
            if row_count > 1 {
                let chunk_bytes = Layout::of_value(base).byte_count() / row_count;
                let input = output.with_layout(Layout::dense(&[1, row_count, 1], chunk_bytes));
                let mut output = input.clone();
                output.layout.strides[1] = Layout::of_value(op.result(0)).byte_count() / row_count;
                let rows = RowsOp { mode: RowMode::Spread, selector: None, input, output };
                cx.builder
                    .push(LirKind::Rows(Box::new(rows)), StepMetadata::of_op(op).into_partial());
            }
            emit_parts(cx, op, &parts, &output);
        }
    }
}

/// Allocates the result of `op`, and copies `base` to its start.
fn emit_base_copy<'m>(cx: &mut Context<'m>, op: Op<'m>, base: Value<'m>) -> View {
    let (input, output) = (cx.materialize_dense(base), cx.allocate_value(op.result(0)));
    let start = output.with_layout(input.layout.clone());
    cx.builder.push_contiguous_copy(
        input,
        start,
        StepMetadata::of_transfer("copy", base).with_source(op),
    );
    output
}

/// Copies each of `parts` to its position along the axis of `concat`.
fn emit_parts<'m>(
    cx: &mut Context<'m>,
    concat: Op<'m>,
    parts: &[(usize, Value<'m>)],
    output: &View,
) {
    for &(position, part) in parts {
        let (input, axis) = (cx.materialize(part), concat.axis());
        let layout = output.layout.slice_axis(axis, position, input.layout.shape[axis], 1);
        emit_copy(&mut cx.builder, part, &input, &output.with_layout(layout));
    }
}

/// Makes each row of two views of rank 3 a single chunk, if it is contiguous in both.
fn merge_chunks(mut views: [View; 2]) -> [View; 2] {
    if views.iter().all(|view| view.layout.has_contiguous_rows()) {
        for View { layout, .. } in &mut views {
            layout.element_size *= std::mem::replace(&mut layout.shape[2], 1);
        }
    }
    views
}
