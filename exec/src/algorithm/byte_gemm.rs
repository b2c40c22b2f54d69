//! The choice of the int8 kernel that packs neither matrix.

use crate::analysis::constant::Constants;
use crate::analysis::ops::{get_spec, has_supported_shapes};
use tosa_dialect::{Op, OpKind, Type};
use tosa_runtime::kernels::conv::byte_gemm::ByteGemmLanes;
use tosa_runtime::microkernel::MAX_NARROW_COLUMNS;
use tosa_runtime::simd::vector::{LANES, VECTOR_BYTES};

/// With fewer rows, interleaving the second operand of a product as `i16` pairs costs more than it saves.
pub(crate) const MIN_S16_GEMM_ROWS: usize = 64;

/// The same for a batch of constant matrices, whose pairs planning has interleaved.
const MIN_PACKED_S16_GEMM_ROWS: usize = 3;

/// With fewer rows, weights that planning has packed are faster even if they have few columns.
const MIN_NARROW_ROWS: usize = 64;

/// With a shorter K, the packed kernel's fused rescale saves more than its idle lanes cost.
const MIN_RESCALED_DEPTH: usize = 64;

/// Returns true if `op` is an int8 `matmul` for which no indirect GEMM is faster.
pub(crate) fn is_byte_gemm_profitable<'m>(constants: &Constants<'m>, op: Op<'m>) -> bool {
    let is_supported = op.kind() == OpKind::MatMul
        && op.operands().all(|value| value.element() == Type::I8)
        && op.result(0).element() == Type::I32
        && has_supported_shapes(op);
    if !is_supported {
        return false;
    }
    let [_, row_count, depth] = get_spec(op.operand(0)).shape[..] else { return false };
    let [matrix_count, _, column_count] = get_spec(op.operand(1)).shape[..] else { return false };
    if !op.operands().skip(2).all(|zero_point| constants.contains(zero_point)) {
        return true;
    }
    let min_s16_rows = match constants.contains(op.operand(1)) {
        true if matrix_count == 1 => {
            let is_rescaled =
                op.result(0).single_use().is_some_and(|usage| usage.op.kind() == OpKind::Rescale);
            return (column_count <= MAX_NARROW_COLUMNS || depth <= 2)
                && row_count >= MIN_NARROW_ROWS
                && (!is_rescaled || depth >= MIN_RESCALED_DEPTH);
        }
        true => MIN_PACKED_S16_GEMM_ROWS,
        false => MIN_S16_GEMM_ROWS,
    };
    // The `i16` GEMM needs pairs along K, and a vector of columns to repay widening the first operand.
    row_count < min_s16_rows || column_count < LANES || depth % 2 == 1
}

/// Returns the fastest lanes for a right matrix of `depth` by `column_count`. `is_transposed` is whether its
/// columns are contiguous.
pub(crate) fn select_byte_gemm_lanes(
    [row_count, depth, column_count]: [usize; 3],
    is_transposed: bool,
) -> ByteGemmLanes {
    let is_deep = depth >= VECTOR_BYTES / 2;
    match column_count {
        1 if is_deep => ByteGemmLanes::Depth,
        2 if depth >= 2 * VECTOR_BYTES => ByteGemmLanes::Depth,
        // A few rows do not repay a transpose.
        _ if is_deep && is_transposed && row_count <= 2 => ByteGemmLanes::Depth,
        ..=MAX_NARROW_COLUMNS => ByteGemmLanes::Rows,
        _ => ByteGemmLanes::Columns,
    }
}
