//! Lowers an int8 `matmul` to the kernel that packs neither matrix.

use crate::algorithm::byte_gemm::select_byte_gemm_lanes;
use crate::analysis::layout::Layout;
use crate::lir::byte_gemm::ByteGemmOp;
use crate::lir::metadata::StepMetadata;
use crate::lir::op::LirKind;
use crate::lir::view::View;
use crate::lower::context::Context;
use crate::lower::copy::emit_relayout;
use crate::lower::destination::{OutputConstraints, assign_output};
use tosa_dialect::{Op, Value};
use tosa_runtime::kernels::conv::byte_gemm::{BYTE_GEMM_ROWS, ByteGemmLanes};
use tosa_runtime::simd::vector::{LANES, VECTOR_BYTES};

/// The approximate products in a cycle, and in a task.
const PRODUCTS_PER_CYCLE: usize = 16;
const TASK_PRODUCTS: usize = 1 << 16;

/// With fewer rows, the shuffle indices of [`ByteGemmLanes::Outputs`] cost more than they save.
const MIN_TINY_ROWS: usize = 128;

/// The order of the axes that transposes each matrix.
const TRANSPOSED: [usize; 3] = [0, 2, 1];

pub(in crate::lower) fn lower_byte_gemm<'m>(cx: &mut Context<'m>, op: Op<'m>) {
    let (result, right) = (op.result(0), op.operand(1));
    let [matrix_count, row_count, column_count] = Layout::of_value(result).leading_shape();
    let depth = right.dim(1) as usize;
    let is_transposed =
        !cx.scope.constants.contains(right) && !cx.materialize(right).layout.has_contiguous_rows();
    let lanes = select_byte_gemm_lanes([row_count, depth, column_count], is_transposed);
    let right_order = if lanes == ByteGemmLanes::Depth { TRANSPOSED } else { [0, 1, 2] };
    let mut operands = [(op.operand(0), [0, 1, 2]), (right, right_order)].map(|(value, order)| {
        let view = prepare_operand(cx, value, order);
        view.broadcast(&[matrix_count, view.layout.shape[1], view.layout.shape[2]])
    });
    let mut zero_points = [2, 3].map(|index| cx.materialize_dense(op.operand(index)));
    let mut output = assign_output(cx, result, OutputConstraints::contiguous_rows(result));
    // A tile has several rows and one column, so the longer axis becomes the rows.
    if lanes == ByteGemmLanes::Depth && row_count < column_count {
        operands = [1, 0].map(|index| operands[index].transpose(&TRANSPOSED));
        zero_points.reverse();
        output = output.transpose(&TRANSPOSED);
    }
    let task_shape = select_task_shape(output.layout.leading_shape(), depth);
    let cycles = output.layout.element_count().saturating_mul(depth + 4) / PRODUCTS_PER_CYCLE;
    let mut gemm = ByteGemmOp { lanes, operands, zero_points, output, task_shape };
    if lanes == ByteGemmLanes::Rows
        && matrix_count * row_count >= MIN_TINY_ROWS
        && row_count * column_count >= LANES
        && gemm.has_tiny_rows()
    {
        gemm.lanes = ByteGemmLanes::Outputs;
    }
    cx.builder.push_parallel(LirKind::ByteGemm(Box::new(gemm)), cycles, StepMetadata::of_op(op));
}

/// Returns a view of `value` that is contiguous along the last axis of `order`.
fn prepare_operand<'m>(cx: &mut Context<'m>, value: Value<'m>, order: [usize; 3]) -> View {
    let layout = Layout::with_order(&Layout::of_value(value).shape, 1, &order);
    if let Some(constant) = cx.scope.constants.get(value).filter(|_| order == TRANSPOSED) {
        let mut ordered = constant.clone();
        ordered.layout = constant.layout.transpose(&order);
        return cx.builder.store_elements(&ordered, layout);
    }
    let view = cx.materialize(value);
    match view.layout.is_contiguous(order[2]) {
        true => view,
        false => emit_relayout(&mut cx.builder, value, &view, layout),
    }
}

/// Extends a task along the columns, the rows and the matrices, in that order, until it has enough products.
fn select_task_shape(mut shape: [usize; 3], depth: usize) -> [usize; 3] {
    let mut products = depth + 4;
    for (axis, granularity) in [(2, VECTOR_BYTES), (1, 3 * BYTE_GEMM_ROWS), (0, 1)] {
        let length = TASK_PRODUCTS.div_ceil(products).next_multiple_of(granularity);
        shape[axis] = shape[axis].min(length);
        products *= shape[axis];
    }
    shape
}
