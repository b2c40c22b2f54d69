//! The blocks of rows and columns that a program runs on, and the registers that hold one.

use crate::lir::view::View;
use crate::target::Target;
use tosa_runtime::kernels::elementwise::chain::MAX_TILE_VECTORS;
use tosa_runtime::kernels::elementwise::fused::FUSED_RANK;
use tosa_runtime::kernels::elementwise::instruction::OperandAddress;
use tosa_runtime::simd::vector::{LANES, VECTOR_BYTES};

/// The limits on the elements of a block, unless it must hold whole rows.
const MIN_BLOCK_ELEMENTS: usize = 256;
const MAX_BLOCK_ELEMENTS: usize = 4096;

/// The most rows of one block, if the result accumulates over all rows.
const MAX_ACCUMULATED_ROWS: usize = 16;

/// The direction of a program's reductions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ReductionAxis {
    /// Each row has a result, so a block holds whole rows.
    Columns,
    /// Each column has a result, which accumulates over the blocks.
    Rows,
}

/// The tensors of a program, all in the shape of its iteration space.
pub(crate) struct Operands<'a> {
    pub output: &'a View,
    /// One for each live input node.
    pub inputs: &'a [View],
    pub reduction: Option<ReductionAxis>,
}

impl Operands<'_> {
    pub(super) fn row_count(&self) -> usize {
        self.output.layout.shape[FUSED_RANK - 2]
    }

    pub(super) fn column_count(&self) -> usize {
        self.output.layout.row_length()
    }

    pub(super) fn has_one_value_per_row(&self, view: &View) -> bool {
        view.layout.strides[FUSED_RANK - 1] == 0 && self.column_count() > 1
    }

    pub(super) fn make_address(&self, area: u32, view: &View, lane_size: usize) -> OperandAddress {
        let vector_stride =
            if self.has_one_value_per_row(view) { 0 } else { (LANES * lane_size) as u32 };
        OperandAddress {
            area,
            offset: 0,
            row_stride: view.layout.strides[FUSED_RANK - 2],
            vector_stride,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum RegisterShape {
    /// One value for each element of the block.
    Block,
    /// The same, with no padding between the rows. Storing a row overwrites the start of the next one.
    Flat,
    /// One value for each row, broadcast to a vector.
    Broadcast,
    /// One value for each row, adjacent to the next row's.
    Packed,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct RegisterClass {
    pub lane_size: usize,
    pub shape: RegisterShape,
}

/// Returns the rows and the columns of a block. If `is_flat`, it has whole rows.
pub(super) fn select_block_size(
    classes: &[RegisterClass],
    is_flat: bool,
    operands: &Operands<'_>,
    target: &Target,
) -> (usize, usize) {
    let sum_lane_sizes = |shape| {
        classes
            .iter()
            .filter(|class| class.shape == shape)
            .map(|class| class.lane_size)
            .sum::<usize>()
    };
    let budget = target.register_file_bytes();
    // A reduction that reads bytes from memory has 32-bit results, which it updates or converts once for each block.
    let element_bytes = sum_lane_sizes(RegisterShape::Block) + sum_lane_sizes(RegisterShape::Flat);
    let reduces_bytes = operands.reduction.is_some()
        && element_bytes == 0
        && operands.inputs.iter().all(|input| input.layout.element_size == 1);
    let scale = if reduces_bytes { size_of::<i32>() } else { 1 };
    let elements =
        (budget / element_bytes.max(1)).clamp(MIN_BLOCK_ELEMENTS, MAX_BLOCK_ELEMENTS) * scale;
    let fit_columns = |rows: usize| {
        operands.column_count().min((elements / rows / VECTOR_BYTES).max(1) * VECTOR_BYTES)
    };
    let columns = match operands.reduction {
        _ if is_flat => operands.column_count(),
        Some(ReductionAxis::Columns) => operands.column_count(),
        Some(ReductionAxis::Rows) => {
            fit_columns(operands.row_count().min(MAX_ACCUMULATED_ROWS * scale))
        }
        None => fit_columns(1),
    };
    let bytes_per_row =
        sum_lane_sizes(RegisterShape::Broadcast) * LANES + sum_lane_sizes(RegisterShape::Packed);
    // A reduction that reads its rows from memory does not pad them to vectors.
    let is_padded =
        !is_flat && (operands.reduction != Some(ReductionAxis::Columns) || element_bytes > 0);
    let row_lanes = if is_padded { columns.next_multiple_of(LANES) } else { columns };
    let rows = (elements / row_lanes).min(budget / bytes_per_row.max(1));
    let rows =
        if rows > MAX_TILE_VECTORS { rows / MAX_TILE_VECTORS * MAX_TILE_VECTORS } else { rows };
    (rows.clamp(1, operands.row_count()), columns)
}
