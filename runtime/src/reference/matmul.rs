//! Matrix multiplication. It accumulates in 64 bits, and rounds once.

use crate::reference::kernel::ReferenceKernel;
use crate::types::number::{BLOCK_LENGTH, add_multiple, split_into_blocks, with_number};
use crate::types::{FaultDetail, Number, View, ViewMut};

/// `matmul`. A batch dimension of size 1 is broadcast.
#[derive(Clone, Copy)]
pub struct RefMatMul;

impl_to_rust!(RefMatMul);

impl ReferenceKernel for RefMatMul {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        with_number!(results[0].element, multiply(operands, &mut results[0]));
        Ok(())
    }
}

/// The number of result rows that share one conversion of the right operand.
const TILE_ROWS: usize = 4;

fn multiply<N: Number>(operands: &[View], result: &mut ViewMut) {
    let (left, right) = (&operands[0], &operands[1]);
    let (left_zero_point, right_zero_point): (N, N) =
        (left.zero_point(&operands[2]), right.zero_point(&operands[3]));
    let (height, depth, width) = (left.shape[1], left.shape[2], right.shape[2]);
    let (mut factors, mut values) =
        ([[N::default(); BLOCK_LENGTH]; TILE_ROWS], [N::default(); BLOCK_LENGTH]);
    let mut accumulators = [[N::default(); BLOCK_LENGTH]; TILE_ROWS];
    for batch in 0..result.shape[0] {
        let (left_batch, right_batch) = (batch % left.shape[0], batch % right.shape[0]);
        for (column, column_count) in split_into_blocks(width) {
            for first_row in (0..height).step_by(TILE_ROWS) {
                let accumulators = &mut accumulators[..TILE_ROWS.min(height - first_row)];
                accumulators
                    .iter_mut()
                    .for_each(|accumulators| accumulators[..column_count].fill(N::default()));
                for (start, count) in split_into_blocks(depth) {
                    for (row, factors) in (first_row..height).zip(&mut factors) {
                        let offset = (left_batch * height + row) * depth + start;
                        left.load_centered(offset, left_zero_point, &mut factors[..count]);
                    }
                    for k in 0..count {
                        let offset = (right_batch * depth + start + k) * width + column;
                        right.load_centered(offset, right_zero_point, &mut values[..column_count]);
                        for (accumulators, factors) in accumulators.iter_mut().zip(&factors) {
                            add_multiple(accumulators, &values[..column_count], factors[k]);
                        }
                    }
                }
                for (row, accumulators) in (first_row..).zip(accumulators) {
                    result.store(
                        (batch * height + row) * width + column,
                        &accumulators[..column_count],
                    );
                }
            }
        }
    }
}
