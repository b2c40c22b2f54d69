//! Depthwise convolutions with stride 1 along one axis. Adjacent outputs share their input loads, which
//! are the bottleneck of an indirect GEMM.

use crate::microkernel::DwconvMicrokernel;
use crate::microkernel::dwconv_stride1::DwconvRow;
use crate::simd::vector::Vector;
use crate::step::job::{Job, run_tasks};
use crate::step::strided::{count_chunks, unravel_index};
use crate::step::{BufferRef, Context, Kernel, StridedRef};
use crate::types::KernelFault;
use core::ops::Range;

/// A depthwise convolution with no residual. A *row* runs along the axis with stride 1, so it may be a
/// column of the image.
///
/// # Over-read
///
/// `input`: 63 bytes past each tap's channels. The others: none.
#[derive(Clone)]
pub struct DwconvStride1<M> {
    /// The window width and the epilogue.
    pub microkernel: M,
    /// The images, the rows of an image, and the pixels of a row.
    pub output_shape: [usize; 3],
    /// The channels, as byte offsets in a pixel of the input and of the output. They start at a multiple of a panel.
    pub channel_bytes: Range<usize>,
    /// The origin of each output pixel's window. The last stride is also that of a window row's taps.
    pub input: StridedRef<3>,
    /// The rows of a window.
    pub window_rows: usize,
    /// The byte distance between the rows of a window.
    pub window_row_stride: usize,
    /// The weights, packed as `microkernel` documents.
    pub weights: BufferRef,
    /// The contiguous parameters of the microkernel's epilogue.
    pub channel_params: BufferRef,
    /// The output pixels.
    pub output: StridedRef<3>,
    /// The most output rows of a task.
    pub rows_per_task: usize,
    /// Whether the tasks run on all workers.
    pub is_parallel: bool,
}

impl_to_rust! {
    DwconvStride1<M> {
        microkernel, output_shape, channel_bytes, input, window_rows, window_row_stride, weights,
        channel_params, output, rows_per_task, is_parallel,
    }
}

impl<M: DwconvMicrokernel> Kernel for DwconvStride1<M> {
    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let [image_count, row_count, _] = self.output_shape;
        let worker_count = if self.is_parallel { context.workers.count() } else { 1 };
        let rows_per_task = match worker_count {
            1 => self.rows_per_task,
            _ => row_count
                .div_ceil(row_count.div_ceil(self.rows_per_task).next_multiple_of(worker_count)),
        };
        let tasks_per_image = count_chunks(row_count, rows_per_task);
        let job = DwconvJob {
            step: self,
            input: self.input.resolve(context),
            weights: context.address(self.weights, 0),
            channel_params: context.address(self.channel_params, 0),
            output: self.output.resolve(context),
            rows_per_task,
            tasks_per_image,
        };
        // SAFETY: `job` is this step, resolved in the context that it is valid for.
        unsafe { run_tasks(context, &job, image_count * tasks_per_image, self.is_parallel) };
        Ok(())
    }
}

struct DwconvJob<'a, M> {
    step: &'a DwconvStride1<M>,
    input: *const u8,
    weights: *const u8,
    channel_params: *const u8,
    output: *mut u8,
    rows_per_task: usize,
    tasks_per_image: usize,
}

// SAFETY: each task writes its own rows of the output.
unsafe impl<M: DwconvMicrokernel> Job for DwconvJob<'_, M> {
    const USES_INT8_DOT: bool = M::USES_INT8_DOT;

    #[inline(always)]
    unsafe fn run<V: Vector>(&self, task: usize, _scratch: *mut u8) {
        let Self { step, weights, channel_params, rows_per_task, .. } = *self;
        let DwconvStride1 { input, window_rows, window_row_stride, output, .. } = *step;
        let [image_count, row_count, pixel_count] = step.output_shape;
        let [image, row_block] = unravel_index(task, [image_count, self.tasks_per_image]);
        let Range { start: mut block_start, end } = step.channel_bytes;
        while block_start < end {
            let block_end = end.min(block_start + M::CHANNEL_BLOCK_BYTES);
            for y in row_block * rows_per_task..row_count.min((row_block + 1) * rows_per_task) {
                let row = DwconvRow {
                    input: self.input.wrapping_add(input.offset_of(&[image, y])),
                    input_pixel_stride: input.strides[2],
                    output: self.output.wrapping_add(output.offset_of(&[image, y])),
                    output_pixel_stride: output.strides[2],
                    pixel_count,
                    window_rows,
                    window_row_stride,
                    weights,
                    channel_params,
                    block_start,
                    block_end,
                };
                // SAFETY: `y` is a row of a valid step, and the block ends within `channel_bytes`.
                unsafe { step.microkernel.compute_row::<V>(row) };
            }
            block_start += M::CHANNEL_BLOCK_BYTES;
        }
    }
}
