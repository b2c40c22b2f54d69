//! The approximate cycles of the instructions of a program.

use super::graph::{is_operation, match_operation};
use super::node::OperationRef;
use tosa_runtime::kernels::elementwise::chain::*;
use tosa_runtime::kernels::elementwise::converting::ConvertingMap;
use tosa_runtime::kernels::elementwise::float64::{ExpF64, LogF64, TanhF64};
use tosa_runtime::kernels::elementwise::int8::*;
use tosa_runtime::kernels::elementwise::operations::*;
use tosa_runtime::simd::vector::{LANES, VECTOR_BYTES};

/// The overhead of an instruction, of each of its rows, and of storing a part of a vector.
const INSTRUCTION_CYCLES: usize = 80;
const ROW_CYCLES: usize = 4;
const PARTIAL_STORE_CYCLES: usize = 8;

/// Returns the cycles of an instruction on `shape`. Only a result in memory needs partial stores.
pub(super) fn estimate_instruction_cycles(
    operation: OperationRef,
    operand_count: usize,
    [row_count, column_count]: [usize; 2],
    is_result_in_memory: bool,
) -> usize {
    let tile_cycles = if column_count < MIN_STRIP_VECTORS * LANES { 10 } else { 0 };
    // The lanes that the operation computes at a time, and its cycles beyond those of the loads.
    let (lane_count, cycles) = match_operation!(operation, {
        ExpF32 | LogF32 | SigmoidF32 | TanhF32 | ErfF32 | SiluF32 | GeluF32 | SinF32 | CosF32 => (LANES, 20 + tile_cycles),
        SqrtF32 | PowHalfF32 | LookupI32 | InterpolateI16 | ScaleI32 | ScaleDoubleI32 | DivI32 => (LANES, 12),
        PowF32 | ExpF64 | LogF64 | TanhF64 => (LANES, 100),
        LookupU8 | QuantizedAdd | QuantizedMul => (VECTOR_BYTES, 40),
        AndU8 | OrU8 | XorU8 | MaxU8 | MinU8 | MaxI8 | MinI8 | SelectU8 | AbsI8 => (VECTOR_BYTES, 8),
        ConvertingMap => (VECTOR_BYTES, 20),
    })
    .unwrap_or((LANES, 1));
    let is_partial = is_result_in_memory && column_count % lane_count > 0;
    let row_cycles = column_count.div_ceil(lane_count) * (cycles + operand_count)
        + usize::from(is_partial) * PARTIAL_STORE_CYCLES;
    INSTRUCTION_CYCLES + row_count * (ROW_CYCLES + row_cycles)
}
