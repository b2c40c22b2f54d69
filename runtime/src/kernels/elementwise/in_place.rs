//! Applies a chain's function to memory that another step owns.

use crate::kernels::elementwise::faults::TaskFaults;
use crate::kernels::elementwise::instruction::{Block, Op, Opcode, Operand, OperandAddress};
use crate::simd::Level;
use crate::simd::vector::VECTOR_BYTES;

/// Replaces each `f32` of a matrix by its `function`, which is that of a [chain](super::chain).
///
/// # Safety
///
/// The matrix at `address` must be writable, and each row must be readable in whole vectors.
pub(crate) unsafe fn map_in_place(
    Op(function): Op,
    level: Level,
    address: *mut u8,
    [row_count, column_count]: [usize; 2],
    row_stride: usize,
) {
    let matrix =
        OperandAddress { area: 1, offset: 0, row_stride, vector_stride: VECTOR_BYTES as u32 };
    let areas = [address; 2];
    let block = Block {
        areas: areas.as_ptr(),
        operands: &[Opcode::Load, Opcode::Apply].map(|opcode| Operand { opcode, address: matrix }),
        result: &matrix,
        row_count,
        column_count,
        is_first: true,
        faults: &TaskFaults::default(),
        prefetch_address: address,
        prefetch_row_stride: row_stride,
    };
    // SAFETY: the block is a chain whose operands and result are all the matrix.
    unsafe { function.run(level, &block) }
}
