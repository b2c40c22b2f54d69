//! Depth-first fusion: two layers alternate on bands of a few rows and a block of channels, so that the
//! intermediate image stays in the cache, in a line buffer, and takes no space in the arena.

use crate::kernels::conv::dwconv::DwconvStride1;
use crate::kernels::conv::igemm::Igemm;
use crate::kernels::conv::sparse::SparseInputIgemm;
use crate::kernels::elementwise::in_place::map_in_place;
use crate::kernels::elementwise::instruction::Op;
use crate::kernels::movement::fill::fill_range;
use crate::microkernel::{
    DwconvMicrokernel, Epilogue, KSegment, Microkernel, PANEL_BYTES, PANEL_VECTORS,
};
use crate::simd::Level;
use crate::simd::vector::Vector;
use crate::step::job::{Job, run_tasks};
use crate::step::strided::unravel_index;
use crate::step::{ALIGNMENT, Context, Kernel};
use crate::to_rust::ToRust;
use crate::types::KernelFault;
use core::ops::{Deref, Range};

/// Some rows of one output image, and a block of their channels.
#[derive(Clone)]
pub struct Band {
    image: usize,
    /// Not empty.
    rows: Range<usize>,
    /// The byte offsets in a pixel. They start at a panel, and end at a panel or past the pixel.
    channel_bytes: Range<usize>,
}

/// An infallible kernel that can compute a part of its output.
pub trait RowRangeKernel: Kernel {
    /// Computes `band`.
    ///
    /// # Safety
    ///
    /// The step must be [valid](Kernel::run) for `context` when it is restricted to `band`.
    unsafe fn run_band(&self, context: &mut Context<'_>, band: Band);
}

/// The padded intermediate image at [`BufferRef::LineBuffer`](crate::step::BufferRef::LineBuffer).
#[derive(Clone)]
pub struct LineBufferLayout {
    /// The size of a padded row.
    pub row_bytes: usize,
    /// The rows that the producer writes. The others are padding.
    pub interior_rows: Range<usize>,
    /// The bytes of each interior row that the producer writes.
    pub interior_bytes: Range<usize>,
    /// The padding value, repeated to four bytes.
    pub padding_bits: u32,
}

impl_to_rust! { LineBufferLayout { row_bytes, interior_rows, interior_bytes, padding_bits } }

/// An activation that replaces the producer's `f32` outputs in the line buffer.
#[derive(Clone, Copy)]
pub struct LineBufferFunction {
    /// The function of a [chain](crate::kernels::elementwise::chain).
    pub function: Op,
    /// The distance between the pixels of the line buffer.
    pub pixel_stride: usize,
    /// The size of a pixel, in all blocks together.
    pub pixel_bytes: usize,
}

impl_to_rust! { LineBufferFunction { function, pixel_stride, pixel_bytes } }

impl LineBufferFunction {
    /// Applies the function to the channels from `first_byte` on, in the `byte_count` bytes of pixels at `address`.
    ///
    /// # Safety
    ///
    /// Those must be the interior of a resident row of the line buffer.
    unsafe fn apply(self, level: Level, address: *mut u8, byte_count: usize, first_byte: usize) {
        let Self { function, pixel_stride, pixel_bytes } = self;
        let shape = match pixel_bytes - first_byte {
            block_bytes if block_bytes < pixel_stride => {
                [byte_count / pixel_stride, block_bytes / 4]
            }
            _ => [1, byte_count / 4],
        };
        // SAFETY: the matrix is within those bytes, and a vector is readable past the line buffer.
        unsafe { map_in_place(function, level, address, shape, pixel_stride) }
    }
}

/// A layer, fused with the only consumer of its output.
///
/// # Over-read
///
/// That of each layer. The line buffer begins the scratch, so the activation and the consumer may read
/// 63 bytes past [`Kernel::scratch_bytes`].
#[derive(Clone)]
pub struct DepthFirstFusion<P, C> {
    /// Points to the [`RowRangeKernel`] that writes the line buffer.
    pub producer: P,
    /// The intermediate image. In both layers its image stride must be 0.
    pub line_buffer: LineBufferLayout,
    /// What follows the producer's epilogue.
    pub activation: Option<LineBufferFunction>,
    /// Points to the [`RowRangeKernel`] that reads the line buffer.
    pub consumer: C,
    /// The batch size.
    pub image_count: usize,
    /// The height of the consumer's output.
    pub output_rows: usize,
    /// The blocks of channels, which pass through the line buffer in turn. If there are several, each is one `f32`
    /// panel.
    pub block_count: usize,
    /// The padded rows that one of the consumer's windows spans.
    pub window_rows: usize,
    /// The consumer's vertical stride.
    pub window_stride: usize,
    /// The output rows that the consumer computes at a time.
    pub rows_per_band: usize,
    /// Whether the tasks run on all workers. Each task runs both layers on one thread.
    pub is_parallel: bool,
}

impl_to_rust! {
    DepthFirstFusion<P, C> {
        producer, line_buffer, activation, consumer, image_count, output_rows, block_count,
        window_rows, window_stride, rows_per_band, is_parallel,
    }
}

impl<P, C> DepthFirstFusion<P, C> {
    fn line_buffer_bytes(&self) -> usize {
        let row_count = self.window_rows + (self.rows_per_band - 1) * self.window_stride;
        (row_count * self.line_buffer.row_bytes).next_multiple_of(ALIGNMENT)
    }

    /// Returns the task counts along images, rows and channel blocks.
    fn divide_tasks(&self, worker_count: usize) -> [usize; 3] {
        let Self { image_count, output_rows, block_count, window_rows, window_stride, .. } = *self;
        // Adjacent parts of an image both compute the intermediate rows that their windows share.
        let count_worker_rows = |part_count: usize| {
            (image_count * part_count * block_count).div_ceil(worker_count)
                * ((output_rows.div_ceil(part_count) - 1) * window_stride + window_rows)
        };
        // The steps before and after divide the rows among all workers, so doing the same is worth a margin.
        let max_parts =
            if image_count % worker_count == 0 { 1 } else { worker_count.min(output_rows) };
        let estimate_cost =
            |&parts: &usize| count_worker_rows(parts) * if parts == max_parts { 15 } else { 16 };
        [image_count, (1..max_parts + 1).min_by_key(estimate_cost).unwrap_or(1), block_count]
    }
}

impl<P, C> Kernel for DepthFirstFusion<P, C>
where
    P: Deref<Target: RowRangeKernel> + ToRust,
    C: Deref<Target: RowRangeKernel> + ToRust,
{
    fn scratch_bytes(&self) -> usize {
        self.line_buffer_bytes() + self.producer.scratch_bytes().max(self.consumer.scratch_bytes())
    }

    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let Self { image_count, output_rows, window_rows, window_stride, rows_per_band, .. } =
            *self;
        let worker_count = if self.is_parallel { context.workers.count() } else { 1 };
        let producer: &RunBand<'_> =
            // SAFETY: only `FusionJob::run` calls this, for rows that are resident in the line buffer.
            &|context, band| unsafe { self.producer.run_band(context, band) };
        let consumer: &RunBand<'_> =
            // SAFETY: only `FusionJob::run` calls this, for rows whose windows are resident.
            &|context, band| unsafe { self.consumer.run_band(context, band) };
        let line_buffer = self.line_buffer.clone();
        let step = DepthFirstFusion {
            producer,
            line_buffer,
            activation: self.activation,
            consumer,
            image_count,
            output_rows,
            block_count: self.block_count,
            window_rows,
            window_stride,
            rows_per_band,
            is_parallel: self.is_parallel,
        };
        let job = FusionJob { task_grid: step.divide_tasks(worker_count), step, context };
        // SAFETY: `job` is this step, with the context that it is valid for.
        unsafe { run_tasks(context, &job, job.task_grid.iter().product(), self.is_parallel) };
        Ok(())
    }
}

/// A type-erased [`RowRangeKernel::run_band`], so that all fusions share one instantiation.
type RunBand<'a> = dyn Fn(&mut Context<'_>, Band) + 'a;

struct FusionJob<'a> {
    step: DepthFirstFusion<&'a RunBand<'a>, &'a RunBand<'a>>,
    context: &'a Context<'a>,
    task_grid: [usize; 3],
}

// SAFETY: each task writes its own rows and channels of the output, and has a line buffer in its own scratch.
unsafe impl Job for FusionJob<'_> {
    #[inline(always)]
    unsafe fn run<V: Vector>(&self, task: usize, scratch: *mut u8) {
        let DepthFirstFusion {
            producer,
            consumer,
            output_rows,
            window_rows,
            window_stride,
            rows_per_band,
            ..
        } = self.step;
        let LineBufferLayout { row_bytes, padding_bits, .. } = self.step.line_buffer;
        let Range { start: top, end: bottom } = self.step.line_buffer.interior_rows;
        let Range { start: left, end: right } = self.step.line_buffer.interior_bytes;
        let [image, part, block] = unravel_index(task, self.task_grid);
        let is_last = block + 1 == self.step.block_count;
        let channel_bytes =
            block * PANEL_BYTES..if is_last { usize::MAX } else { (block + 1) * PANEL_BYTES };
        let make_band = |rows| Band { image, rows, channel_bytes: channel_bytes.clone() };
        let mut row = part * output_rows / self.task_grid[1];
        let end_row = (part + 1) * output_rows / self.task_grid[1];
        let mut resident = 0..0;
        while row < end_row {
            let band = row..end_row.min(row + rows_per_band);
            let required = row * window_stride..(band.end - 1) * window_stride + window_rows;
            let first_missing = required.start.max(resident.end);
            let origin = scratch.wrapping_sub(required.start * row_bytes);
            let layer_scratch = scratch.wrapping_add(self.step.line_buffer_bytes());
            // Both layers add the offset of the block's first channel.
            let mut context = self
                .context
                .with_line_buffer(origin.wrapping_sub(channel_bytes.start), layer_scratch);
            // SAFETY: `resident` and `required` are each at most `line_buffer_bytes` long, and the copy,
            // the fills, the activation and both layers access only their rows.
            unsafe {
                if first_missing > required.start {
                    let reused = scratch.add((required.start - resident.start) * row_bytes);
                    reused.copy_to(scratch, (first_missing - required.start) * row_bytes);
                }
                for y in first_missing..required.end {
                    let address = origin.wrapping_add(y * row_bytes);
                    let leading_bytes = if (top..bottom).contains(&y) { left } else { right };
                    fill_range::<V>(address, 0..leading_bytes, padding_bits);
                    fill_range::<V>(address, right..row_bytes, padding_bits);
                }
                let produced =
                    first_missing.clamp(top, bottom) - top..required.end.clamp(top, bottom) - top;
                if !produced.is_empty() {
                    producer(&mut context, make_band(produced.clone()));
                }
                if let Some(activation) = self.step.activation {
                    for y in produced {
                        let address = origin.wrapping_add((top + y) * row_bytes + left);
                        activation.apply(context.level, address, right - left, channel_bytes.start);
                    }
                }
                consumer(&mut context, make_band(band.clone()));
            }
            (row, resident) = (band.end, required);
        }
    }
}

/// Restricts `step` to `band`.
#[inline(always)]
fn slice_igemm<M: Microkernel, E: Epilogue, L: AsRef<[KSegment]>>(
    step: &Igemm<M, E, L>,
    Band { image, rows, channel_bytes }: Band,
) -> Igemm<M, E, &[KSegment]> {
    let first_vector = channel_bytes.start / E::OUTPUT_BYTES_PER_VECTOR;
    let [mut input, mut output] =
        [step.input, step.output].map(|tensor| tensor.slice_from(&[image, 0, rows.start]));
    input.offset += first_vector * M::INPUT_BYTES_PER_VECTOR;
    output.offset += channel_bytes.start;
    let mut weights = step.weights;
    weights.offset += first_vector / PANEL_VECTORS * weights.panel_stride;
    if channel_bytes.end < step.pixel_bytes {
        weights.last_panel_row_stride = weights.row_stride;
    }
    Igemm {
        microkernel: step.microkernel,
        output_shape: [1, 1, rows.len(), step.output_shape[3]],
        pixel_bytes: channel_bytes.end.min(step.pixel_bytes) - channel_bytes.start,
        input,
        segments: step.segments.as_ref(),
        weights,
        channel_params: step.channel_params.slice_from(&[first_vector]),
        epilogue: step.epilogue,
        residual: None,
        output,
        blocking: step.blocking,
        is_parallel: step.is_parallel,
    }
}

/// The step must have a depth of 1, no residual, and the same weights for all images.
impl<M: Microkernel, E: Epilogue, L: AsRef<[KSegment]> + ToRust> RowRangeKernel for Igemm<M, E, L> {
    unsafe fn run_band(&self, context: &mut Context<'_>, band: Band) {
        // SAFETY: the slice is the step restricted to `band`, which is valid for `context`.
        _ = unsafe { slice_igemm(self, band).run(context) };
    }
}

/// The requirements are those of an [`Igemm`].
impl<L: AsRef<[KSegment]> + ToRust> RowRangeKernel for SparseInputIgemm<L> {
    unsafe fn run_band(&self, context: &mut Context<'_>, band: Band) {
        // SAFETY: the slice is the step restricted to `band`, which is valid for `context`.
        _ = unsafe { SparseInputIgemm(slice_igemm(&self.0, band)).run(context) };
    }
}

/// The step's rows must be rows of the image, not columns.
impl<M: DwconvMicrokernel> RowRangeKernel for DwconvStride1<M> {
    unsafe fn run_band(
        &self,
        context: &mut Context<'_>,
        Band { image, rows, channel_bytes }: Band,
    ) {
        let [input, output] =
            [self.input, self.output].map(|tensor| tensor.slice_from(&[image, rows.start]));
        let channel_bytes = channel_bytes.start..channel_bytes.end.min(self.channel_bytes.end);
        let slice = Self {
            output_shape: [1, rows.len(), self.output_shape[2]],
            channel_bytes,
            input,
            output,
            ..*self
        };
        // SAFETY: the slice is the step restricted to the band, which is valid for `context`.
        _ = unsafe { slice.run(context) };
    }
}
