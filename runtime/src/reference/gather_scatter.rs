//! `gather`, `row_gather` and `scatter`.

use crate::reference::kernel::ReferenceKernel;
use crate::types::number::{BLOCK_LENGTH, split_into_blocks};
use crate::types::{FaultDetail, View, ViewMut};
use core::ops::Range;

/// `gather`.
#[derive(Clone, Copy)]
pub struct RefGather;

impl_to_rust!(RefGather);

impl ReferenceKernel for RefGather {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        let (values, result) = (operands[0], &mut *results[0].bytes);
        for_each_row(&values, &operands[1], move |indexed_range, sequential_range| {
            result[sequential_range].copy_from_slice(&values.bytes[indexed_range]);
        })
    }
}

/// `row_gather`. The operand `row_count` must agree with the result's shape.
#[derive(Clone, Copy)]
pub struct RefRowGather;

impl_to_rust!(RefRowGather);

impl ReferenceKernel for RefRowGather {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        let (values, indices, result) = (&operands[0], &operands[1], &mut results[0]);
        let (size, row_bytes) = (values.shape[1], values.shape[2] * values.element.size());
        let row_count = (result.shape[1] / indices.shape[1]) as i64;
        FaultDetail::check_shape_value(operands[2].get(0), row_count, row_count)?;
        let groups = result.bytes.chunks_exact_mut(row_count as usize * row_bytes);
        for (position, rows) in groups.enumerate() {
            let first: i64 = indices.get(position);
            let index = if first < 0 { first } else { first.saturating_add(row_count - 1) };
            if !(0..size as i64).contains(&index) {
                return Err(FaultDetail::IndexOutOfRange { index, size });
            }
            let start = (position / indices.shape[1] * size + first as usize) * row_bytes;
            rows.copy_from_slice(&values.bytes[start..][..rows.len()]);
        }
        Ok(())
    }
}

/// `scatter`. For duplicate indices, the last row is kept.
#[derive(Clone, Copy)]
pub struct RefScatter;

impl_to_rust!(RefScatter);

impl ReferenceKernel for RefScatter {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        let (values, updates, result) = (&operands[0], operands[2].bytes, &mut *results[0].bytes);
        result.copy_from_slice(values.bytes);
        for_each_row(values, &operands[1], move |indexed_range, sequential_range| {
            result[indexed_range].copy_from_slice(&updates[sequential_range]);
        })
    }
}

/// Calls `visit` with two byte ranges for each index: the indexed row of `values`, and the
/// corresponding row of a tensor that has one row per index.
fn for_each_row(
    values: &View,
    indices: &View,
    visit: impl FnMut(Range<usize>, Range<usize>),
) -> Result<(), FaultDetail> {
    let row_count = values.shape[1];
    match values.shape[2] * values.element.size() {
        1 => for_each_row_of_size(1, row_count, indices, visit),
        2 => for_each_row_of_size(2, row_count, indices, visit),
        4 => for_each_row_of_size(4, row_count, indices, visit),
        8 => for_each_row_of_size(8, row_count, indices, visit),
        row_bytes => for_each_row_of_size(row_bytes, row_count, indices, visit),
    }
}

/// Inlined, so that a row of one element becomes one load and one store.
#[inline(always)]
fn for_each_row_of_size(
    row_bytes: usize,
    row_count: usize,
    indices: &View,
    mut visit: impl FnMut(Range<usize>, Range<usize>),
) -> Result<(), FaultDetail> {
    let get_byte_range = |row: usize| row * row_bytes..row * row_bytes + row_bytes;
    let (index_count, mut block) = (indices.shape[1], [0i64; BLOCK_LENGTH]);
    for batch in 0..indices.shape[0] {
        for (start, count) in split_into_blocks(index_count) {
            let first = batch * index_count + start;
            indices.load(first, &mut block[..count]);
            for (position, &index) in (first..).zip(&block[..count]) {
                let row = usize::try_from(index).ok().filter(|row| *row < row_count);
                let row = row.ok_or(FaultDetail::IndexOutOfRange { index, size: row_count })?;
                visit(get_byte_range(batch * row_count + row), get_byte_range(position));
            }
        }
    }
    Ok(())
}
