//! Copies the rows that a tensor selects at run time. The cost is that of these rows alone.

use crate::simd::prefetch;
use crate::simd::vector::VECTOR_BYTES;
use crate::step::job::parallel_for;
use crate::step::{Context, Kernel, StridedRef};
use crate::types::{FaultDetail, KernelFault};
use core::ops::Range;

/// The approximate bytes that one task gathers.
const TASK_BYTES: usize = 1 << 16;

/// The number of indices by which a gather prefetches the start of its rows.
const PREFETCH_DISTANCE: usize = 12;

/// The mask bytes that are tested at once, to skip the unselected rows.
const MASK_BLOCK_LENGTH: usize = 64;

/// Which input row [`CopyRows`] copies to which output row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RowMode {
    /// Input row `indices[i]` to output row `i`.
    Gather,
    /// Input row `i` to output row `indices[i]`, in ascending order of `i`.
    Scatter,
    /// Row `i` to row `i`, if `mask[i]` has this value.
    Masked(bool),
    /// Every row, the last one first. The output may overlap the input, if no row moves to a lower address.
    Spread,
}

impl_to_rust! { enum RowMode { Gather, Scatter, Masked(selected), Spread } }

/// Copies rows between two tensors of `[batch, row, chunk]`, and leaves the other output rows unchanged. If
/// an index is out of bounds, it writes nothing. It has no over-read.
#[derive(Clone)]
pub struct CopyRows {
    /// How the rows are selected.
    pub mode: RowMode,
    /// The number of batches, of indices or mask elements in each batch, and of chunks in each row.
    pub shape: [usize; 3],
    /// The size of a chunk.
    pub chunk_bytes: usize,
    /// The exclusive upper bound of an index.
    pub row_count: usize,
    /// The size of an index: 4 or 8.
    pub index_bytes: usize,
    /// The dense indices or the dense mask. [`RowMode::Spread`] does not read it.
    pub selector: StridedRef<0>,
    /// The source rows.
    pub input: StridedRef<3>,
    /// The destination rows.
    pub output: StridedRef<3>,
    /// Whether the tasks run on all workers. Only [`RowMode::Gather`] allows it.
    pub is_parallel: bool,
}

impl_to_rust! {
    CopyRows {
        mode, shape, chunk_bytes, row_count, index_bytes, selector, input, output, is_parallel,
    }
}

impl Kernel for CopyRows {
    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let job = CopyRowsJob {
            step: self,
            selector: self.selector.resolve(context),
            input: self.input.resolve(context),
            output: self.output.resolve(context),
        };
        let count = self.shape[0] * self.shape[1];
        // SAFETY: `job` is this step, resolved in the context that it is valid for. All positions are below
        // `count`, the indices are checked first, and each task of a gather writes its own rows.
        unsafe {
            match self.mode {
                RowMode::Gather | RowMode::Scatter => {
                    job.check_indices(count)?;
                    let rows_per_task = match self.is_parallel {
                        true => TASK_BYTES.div_ceil(self.shape[2] * self.chunk_bytes),
                        false => count,
                    };
                    parallel_for(
                        context,
                        count.div_ceil(rows_per_task),
                        self.is_parallel,
                        |task, _| {
                            job.copy_indexed_rows(
                                task * rows_per_task..count.min((task + 1) * rows_per_task),
                            )
                        },
                    );
                }
                RowMode::Masked(selected) => job.copy_masked_rows(count, selected),
                RowMode::Spread => {
                    (0..count).rev().for_each(|position| job.copy_same_row(position))
                }
            }
        }
        Ok(())
    }
}

/// A valid step with its addresses resolved. A *position* is a row-major index into the selector.
#[derive(Clone, Copy)]
struct CopyRowsJob<'a> {
    step: &'a CopyRows,
    selector: *const u8,
    input: *const u8,
    output: *mut u8,
}

impl CopyRowsJob<'_> {
    /// # Safety
    ///
    /// The selector must have an index at `position`.
    #[inline(always)]
    unsafe fn read_index(self, position: usize) -> i64 {
        // SAFETY: the index at `position` has `index_bytes` bytes.
        unsafe {
            match self.step.index_bytes {
                4 => self.selector.cast::<i32>().add(position).read_unaligned().into(),
                _ => self.selector.cast::<i64>().add(position).read_unaligned(),
            }
        }
    }

    /// # Safety
    ///
    /// The selector must have `count` indices.
    unsafe fn check_indices(self, count: usize) -> Result<(), FaultDetail> {
        // SAFETY: each position is below `count`.
        let mut indices = (0..count).map(|position| unsafe { self.read_index(position) });
        let size = self.step.row_count;
        match indices.find(|&index| index as u64 >= size as u64) {
            Some(index) => Err(FaultDetail::IndexOutOfRange { index, size }),
            None => Ok(()),
        }
    }

    /// # Safety
    ///
    /// The selector must have an index below `row_count` at each of `positions`.
    #[inline(never)]
    unsafe fn copy_indexed_rows(self, positions: Range<usize>) {
        // SAFETY: each arm passes the step's own sizes, and `positions` unchanged.
        unsafe {
            match (self.step.shape[2], self.step.chunk_bytes) {
                (1, 1) => self.copy_indexed_rows_of_size(positions, 1, 1),
                (1, 2) => self.copy_indexed_rows_of_size(positions, 1, 2),
                (1, 4) => self.copy_indexed_rows_of_size(positions, 1, 4),
                (1, 8) => self.copy_indexed_rows_of_size(positions, 1, 8),
                (count, bytes) => self.copy_indexed_rows_of_size(positions, count, bytes),
            }
        }
    }

    /// Inlined, so that a row of one element becomes one load and one store.
    ///
    /// # Safety
    ///
    /// As for `copy_indexed_rows`, and the sizes must be those of the step.
    #[inline(always)]
    unsafe fn copy_indexed_rows_of_size(
        self,
        positions: Range<usize>,
        chunk_count: usize,
        chunk_bytes: usize,
    ) {
        // The stores cannot alias a local copy, so its fields stay in registers.
        let job = CopyRowsJob { step: &self.step.clone(), ..self };
        let (length, is_gather) = (job.step.shape[1], job.step.mode == RowMode::Gather);
        for batch in positions.start / length..positions.end.div_ceil(length) {
            let first = batch * length;
            for row in positions.start.saturating_sub(first)..length.min(positions.end - first) {
                // SAFETY: `first + row` is one of `positions`, so its index is a row of the indexed tensor.
                unsafe {
                    let index = job.read_index(first + row) as usize;
                    // The calls of `memcpy` keep the CPU from reaching the next cache misses by itself.
                    if is_gather
                        && chunk_bytes > size_of::<u64>()
                        && first + row + PREFETCH_DISTANCE < positions.end
                    {
                        let ahead = job.read_index(first + row + PREFETCH_DISTANCE) as usize;
                        let source =
                            job.input.wrapping_add(job.step.input.offset_of(&[batch, ahead]));
                        prefetch(source);
                        prefetch(source.wrapping_add((chunk_bytes - 1).min(VECTOR_BYTES)));
                    }
                    let rows = if is_gather { [index, row] } else { [row, index] };
                    job.copy_row(batch, rows, chunk_count, chunk_bytes);
                }
            }
        }
    }

    /// # Safety
    ///
    /// The selector must be a mask of `count` bytes, one for each row.
    unsafe fn copy_masked_rows(self, count: usize, selected: bool) {
        // SAFETY: the mask has `count` bytes, and does not overlap the output.
        let mask = unsafe { core::slice::from_raw_parts(self.selector, count) };
        let is_selected = |byte: &u8| (*byte != 0) == selected;
        for (block_index, block) in mask.chunks(MASK_BLOCK_LENGTH).enumerate() {
            // A fold vectorizes, which `any` does not.
            if block.iter().fold(false, |any, byte| any | is_selected(byte)) {
                for (offset, _) in block.iter().enumerate().filter(|(_, byte)| is_selected(byte)) {
                    // SAFETY: the position is that of a byte of `mask`.
                    unsafe { self.copy_same_row(block_index * MASK_BLOCK_LENGTH + offset) };
                }
            }
        }
    }

    /// # Safety
    ///
    /// Both tensors must have a row at `position`.
    #[inline(never)]
    unsafe fn copy_same_row(self, position: usize) {
        let CopyRows { shape: [_, length, chunk_count], chunk_bytes, .. } = *self.step;
        // SAFETY: these are the coordinates of `position`, and the step's sizes.
        unsafe {
            self.copy_row(position / length, [position % length; 2], chunk_count, chunk_bytes)
        }
    }

    /// # Safety
    ///
    /// `batch` and both rows must be in bounds, and the sizes must be those of the step.
    #[inline(always)]
    unsafe fn copy_row(
        self,
        batch: usize,
        [input_row, output_row]: [usize; 2],
        chunk_count: usize,
        chunk_bytes: usize,
    ) {
        let CopyRows { input, output, .. } = self.step;
        for chunk in 0..chunk_count {
            // SAFETY: both offsets are those of a chunk, and `copy_to` permits an overlap.
            unsafe {
                let destination = self.output.add(output.offset_of(&[batch, output_row, chunk]));
                let source = self.input.add(input.offset_of(&[batch, input_row, chunk]));
                source.copy_to(destination, chunk_bytes);
            }
        }
    }
}
