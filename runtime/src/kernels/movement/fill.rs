//! Fills the padding around a tensor.

use crate::simd::vector::{VECTOR_BYTES, Vector, store_up_to};
use crate::step::job::{Job, run_tasks};
use crate::step::strided::{increment_index, unravel_index};
use crate::step::{Context, Kernel, StridedRef};
use crate::types::KernelFault;
use core::ops::Range;

/// Fills a buffer with a padding value, except for the chunks of its interior. It reads nothing.
#[derive(Clone)]
pub struct FillPadding {
    /// The number of interior chunks along each dimension.
    pub shape: [usize; 4],
    /// The size of a chunk.
    pub chunk_bytes: usize,
    /// The buffer and its interior chunks, whose addresses must ascend in row-major order.
    pub interior: StridedRef<4>,
    /// The size of the buffer.
    pub buffer_bytes: usize,
    /// The padding value, repeated to four bytes.
    pub padding_bits: u32,
    /// Whether the tasks run on all workers.
    pub is_parallel: bool,
}

impl_to_rust! {
    FillPadding {
        shape, chunk_bytes, interior, buffer_bytes, padding_bits, is_parallel,
    }
}

impl Kernel for FillPadding {
    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let chunk_count: usize = self.shape.iter().product();
        let task_count =
            if self.is_parallel { context.workers.count().min(chunk_count) } else { 1 };
        let buffer = context.address(self.interior.buffer, self.buffer_bytes);
        let job = FillPaddingJob { step: self, buffer, task_count };
        // SAFETY: `job` is this step, resolved in the context that it is valid for.
        unsafe { run_tasks(context, &job, task_count, self.is_parallel) };
        Ok(())
    }
}

struct FillPaddingJob<'a> {
    step: &'a FillPadding,
    buffer: *mut u8,
    task_count: usize,
}

// SAFETY: each task fills the gaps before its own chunks, and only the last task the trailing gap.
unsafe impl Job for FillPaddingJob<'_> {
    #[inline(always)]
    unsafe fn run<V: Vector>(&self, task: usize, _scratch: *mut u8) {
        let Self { step, buffer, task_count } = *self;
        let FillPadding { shape, chunk_bytes, interior, buffer_bytes, padding_bits, .. } = *step;
        let chunk_count: usize = shape.iter().product();
        let (mut chunk, end) = match task_count {
            1 => (0, chunk_count),
            _ => (task * chunk_count / task_count, (task + 1) * chunk_count / task_count),
        };
        let mut index = unravel_index(chunk, shape);
        let mut gap_start = match chunk {
            0 => 0,
            _ => {
                interior.offset + interior.offset_of(&unravel_index(chunk - 1, shape)) + chunk_bytes
            }
        };
        while chunk < end {
            let row_start = interior.offset + interior.offset_of(&index);
            let count = (end - chunk).min(shape[3] - index[3]);
            for chunk_start in (0..count).map(|column| row_start + column * interior.strides[3]) {
                // SAFETY: the gap ends at a chunk, which lies within the buffer.
                unsafe { fill_range::<V>(buffer, gap_start..chunk_start, padding_bits) };
                gap_start = chunk_start + chunk_bytes;
            }
            (chunk, index[3]) = (chunk + count, shape[3] - 1);
            increment_index(&mut index, shape);
        }
        if end == chunk_count {
            // SAFETY: the gap ends at the end of the buffer.
            unsafe { fill_range::<V>(buffer, gap_start..buffer_bytes, padding_bits) };
        }
    }
}

/// Fills the bytes `range` of `buffer` with repetitions of `bits`.
///
/// # Safety
///
/// Those bytes must be writable.
#[inline(always)]
pub(crate) unsafe fn fill_range<V: Vector>(buffer: *mut u8, mut range: Range<usize>, bits: u32) {
    while range.start < range.end {
        // SAFETY: the store is not empty, and ends at or before `range.end`.
        unsafe {
            store_up_to(V::splat_i32(bits as i32), buffer.add(range.start), range.end - range.start)
        };
        range.start += VECTOR_BYTES;
    }
}
