//! Reverses the elements of each row with byte shuffles.

use crate::simd::opaque;
use crate::simd::vector::{BLOCK_BYTES, VECTOR_BYTES, Vector, array_from_fn};
use crate::step::job::{Job, run_tasks};
use crate::step::{Context, Kernel, StridedRef};
use crate::types::KernelFault;

/// Reverses each row of a matrix. It has no over-read.
#[derive(Clone)]
pub struct ReverseRows {
    /// The number of rows.
    pub row_count: usize,
    /// The size of a row; at least [`BLOCK_BYTES`].
    pub row_bytes: usize,
    /// A divisor of [`BLOCK_BYTES`].
    pub element_bytes: usize,
    /// The source rows.
    pub input: StridedRef<1>,
    /// The destination rows.
    pub output: StridedRef<1>,
}

impl_to_rust! { ReverseRows { row_count, row_bytes, element_bytes, input, output } }

impl Kernel for ReverseRows {
    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let (input, output) = (self.input.resolve(context), self.output.resolve(context));
        // SAFETY: the job is this step, resolved in the context that it is valid for.
        unsafe { run_tasks(context, &ReverseJob { step: self, input, output }, 1, false) };
        Ok(())
    }
}

struct ReverseJob<'a> {
    step: &'a ReverseRows,
    input: *const u8,
    output: *mut u8,
}

// SAFETY: there is only one task.
unsafe impl Job for ReverseJob<'_> {
    #[inline(always)]
    unsafe fn run<V: Vector>(&self, _task: usize, _scratch: *mut u8) {
        // SAFETY: neither width exceeds a row.
        unsafe {
            match self.step.row_bytes {
                VECTOR_BYTES.. => self.reverse::<V, VECTOR_BYTES>(),
                _ => self.reverse::<V, BLOCK_BYTES>(),
            }
        }
    }
}

impl ReverseJob<'_> {
    /// Moves `WIDTH` bytes at a time, which are a vector or a block.
    ///
    /// # Safety
    ///
    /// The job must be that of a valid step, whose rows have at least `WIDTH` bytes.
    #[inline(always)]
    unsafe fn reverse<V: Vector, const WIDTH: usize>(&self) {
        let ReverseRows { row_count, row_bytes, element_bytes, input, output } = *self.step;
        let indices = V::from_lanes::<u8, VECTOR_BYTES>(array_from_fn(|byte| {
            ((byte % BLOCK_BYTES) ^ (BLOCK_BYTES - element_bytes)) as u8
        }));
        let last = row_bytes - WIDTH;
        for row in 0..row_count {
            let source = self.input.wrapping_add(input.offset_of(&[row]));
            let destination = self.output.wrapping_add(output.offset_of(&[row]));
            let mut start = 0;
            while opaque(start) < row_bytes {
                // The last part overlaps the previous one.
                let offset = start.min(last);
                // SAFETY: `offset <= last`, so both parts are within their rows.
                unsafe {
                    let (source, destination) =
                        (source.add(last - offset), destination.add(offset));
                    if const { WIDTH == VECTOR_BYTES } {
                        let blocks = V::load(source).shuffle_xor::<8>().shuffle_xor::<4>();
                        blocks.shuffle_bytes(indices).store(destination);
                    } else {
                        let block = V::load_blocks([source; 4]).shuffle_bytes(indices);
                        block.store_partial::<WIDTH>(destination, 0, WIDTH);
                    }
                }
                start += WIDTH;
            }
        }
    }
}
