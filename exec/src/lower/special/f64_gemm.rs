//! Lowers an `f64` `matmul`.

use crate::analysis::layout::Layout;
use crate::analysis::ops::has_supported_shapes;
use crate::lir::metadata::StepMetadata;
use crate::lir::op::LirKind;
use crate::lower::context::Context;
use crate::lower::destination::{OutputConstraints, assign_output};
use tosa_dialect::{Op, OpKind, Type};

/// With fewer rows, packing costs more than it saves. With fewer columns, most lanes would be idle.
const MIN_ROWS: i64 = 2;
const MIN_COLUMNS: i64 = 4;

/// The approximate products in a cycle.
const PRODUCTS_PER_CYCLE: usize = 4;

pub(in crate::lower) fn lower_f64_gemm<'m>(cx: &mut Context<'m>, op: Op<'m>) -> Option<()> {
    let is_supported = op.kind() == OpKind::MatMul
        && !cx.builder.target.is_scalar
        && op.operands().chain(op.results()).all(|value| value.element() == Type::F64)
        && op.operands().skip(2).all(|zero| cx.scope.constants.get_splat(zero) == Some(0.0))
        && has_supported_shapes(op)
        && op.result(0).dim(1) >= MIN_ROWS
        && op.result(0).dim(2) >= MIN_COLUMNS;
    is_supported.then_some(())?;
    let result = op.result(0);
    let [matrix_count, row_count, column_count] = Layout::of_value(result).leading_shape();
    let depth = op.operand(0).dim(2) as usize;
    let left = cx.materialize(op.operand(0)).broadcast(&[matrix_count, row_count, depth]);
    let right = cx.materialize(op.operand(1)).broadcast(&[matrix_count, depth, column_count]);
    let output = assign_output(cx, result, OutputConstraints::contiguous_rows(result));
    let cycles = output.layout.element_count().saturating_mul(depth) / PRODUCTS_PER_CYCLE;
    let kind = LirKind::F64Gemm { operands: Box::new([left, right]), output };
    cx.builder.push_parallel(kind, cycles, StepMetadata::of_op(op));
    Some(())
}
