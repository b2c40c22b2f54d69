//! The indirect GEMM step, and its loops over tasks, panels and K blocks.

use crate::kernels::conv::igemm::blocking::Blocking;
use crate::kernels::conv::igemm::indirection::IndirectionBuffer;
use crate::kernels::conv::igemm::k_block::{KBlock, bytes_per_vector};
use crate::microkernel::config::dispatch_tiles;
use crate::microkernel::tile::WeightCursor;
use crate::microkernel::{Epilogue, KSegment, Microkernel, PANEL_VECTORS, Product};
use crate::simd::opaque;
use crate::simd::vector::Vector;
use crate::step::job::{Job, run_tasks};
use crate::step::strided::{count_chunks, unravel_index};
use crate::step::{BufferRef, Context, Kernel, StridedRef};
use crate::to_rust::ToRust;
use crate::types::KernelFault;
use core::marker::PhantomData;
use core::ops::Range;

/// An indirect GEMM. In each tensor, the pixels of one image must lie within 2 GiB.
///
/// # Over-read
///
/// - `input`, for a GEMM: `4 * (KR - 1)` bytes past each segment. Otherwise 63 past each tap's channels.
/// - `residual`: 60 bytes past each pixel.
/// - `channel_params`: 32 bytes past the end if `KR > 1`, and otherwise none.
/// - `weights`: none.
#[derive(Clone)]
pub struct Igemm<M, E, L> {
    /// The inner loop.
    pub microkernel: M,
    /// The images, and the depth, height and width of each.
    pub output_shape: [usize; 4],
    /// The size of an output pixel.
    pub pixel_bytes: usize,
    /// The origin of each output pixel's window.
    pub input: StridedRef<4>,
    /// The [`KSegment`]s of a window; at least one.
    pub segments: L,
    /// The weights, with their rows in the order of `segments`.
    pub weights: PackedWeights,
    /// The parameters of the [`Epilogue`], with the stride of 16 channels.
    pub channel_params: StridedRef<1>,
    /// The fused operations.
    pub epilogue: E,
    /// A tensor that an `f32` epilogue adds. It may alias `output` exactly.
    pub residual: Option<StridedRef<4>>,
    /// The output pixels.
    pub output: StridedRef<4>,
    /// The block sizes.
    pub blocking: Blocking,
    /// Whether the tasks run on all workers.
    pub is_parallel: bool,
}

impl_to_rust! {
    Igemm<M, E, L> {
        microkernel, output_shape, pixel_bytes, input, segments, weights, channel_params, epilogue,
        residual, output, blocking, is_parallel,
    }
}

/// The address and byte strides of weights in [panels](crate::microkernel#packed-weights).
#[derive(Clone, Copy)]
pub struct PackedWeights {
    /// The buffer that holds the weights.
    pub buffer: BufferRef,
    /// The byte offset of the first panel in `buffer`.
    pub offset: usize,
    /// 0 if all images share their weights.
    pub image_stride: usize,
    /// The distance between panels.
    pub panel_stride: usize,
    /// The distance between the rows of every panel but the last.
    pub row_stride: usize,
    /// The distance between the rows of the last panel.
    pub last_panel_row_stride: usize,
}

impl_to_rust! {
    PackedWeights {
        buffer, offset, image_stride, panel_stride, row_stride, last_panel_row_stride,
    }
}

impl<M: Microkernel, E: Epilogue, L: AsRef<[KSegment]> + ToRust> Kernel for Igemm<M, E, L> {
    fn scratch_bytes(&self) -> usize {
        let spills = self.blocking.segments_per_block < self.segments.as_ref().len();
        if spills { self.blocking.spill_bytes() } else { 0 }
    }

    #[inline]
    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let job = self.resolve(context, 4);
        // SAFETY: `job` is this step, resolved in the context that it is valid for.
        unsafe { run_tasks(context, &job, job.task_count(), self.is_parallel) };
        Ok(())
    }
}

impl<M: Microkernel, E: Epilogue, L: AsRef<[KSegment]>> Igemm<M, E, L> {
    #[inline(always)]
    pub(crate) fn resolve(
        &self,
        context: &Context<'_>,
        min_tasks_per_worker: usize,
    ) -> IgemmJob<'_, M, E> {
        let [image_count, depth, height, width] = self.output_shape;
        let pixel_count = depth * height * width;
        let vector_count = self.pixel_bytes.div_ceil(bytes_per_vector::<M, E>());
        let panel_count = vector_count.div_ceil(PANEL_VECTORS);
        let mut blocking = self.blocking;
        if self.is_parallel {
            let worker_count = context.workers.count();
            blocking = blocking.subdivide(
                worker_count,
                min_tasks_per_worker,
                image_count,
                pixel_count,
                panel_count,
            );
        }
        let PackedWeights { buffer, offset, .. } = self.weights;
        IgemmJob {
            microkernel: PhantomData,
            image_shape: [depth, height, width],
            input_layout: &self.input,
            output_layout: &self.output,
            residual_layout: self.residual.as_ref().unwrap_or(&self.output),
            weights_layout: self.weights,
            input: self.input.resolve(context),
            output: self.output.resolve(context),
            residual: self.residual.as_ref().map(|residual| residual.resolve(context).cast_const()),
            weights: StridedRef { buffer, offset, strides: [] }.resolve(context),
            channel_params: self.channel_params.resolve(context),
            params_stride: self.channel_params.strides[0],
            segments: self.segments.as_ref(),
            epilogue: &self.epilogue,
            pixel_bytes: self.pixel_bytes,
            vector_count,
            blocking,
            task_grid: [
                image_count,
                count_chunks(pixel_count, blocking.pixels_per_task),
                count_chunks(panel_count, blocking.panels_per_task),
            ],
        }
    }
}

/// Returns the rows of weights that `segments` consume.
#[inline(always)]
fn count_steps(segments: &[KSegment], kr: usize) -> usize {
    // `opaque` prevents vectorization, which would only add compile time.
    segments.iter().map(|segment| opaque(segment.length).div_ceil(kr)).sum()
}

/// An [`Igemm`] with its addresses resolved. The segment count is not part of the type, so that all layers
/// of an emitted model share one instantiation.
pub(crate) struct IgemmJob<'a, M, E> {
    microkernel: PhantomData<M>,
    image_shape: [usize; 3],
    input_layout: &'a StridedRef<4>,
    output_layout: &'a StridedRef<4>,
    /// Unused if there is no residual.
    residual_layout: &'a StridedRef<4>,
    pub weights_layout: PackedWeights,
    input: *const u8,
    output: *mut u8,
    residual: Option<*const u8>,
    weights: *const u8,
    channel_params: *const u8,
    params_stride: usize,
    pub segments: &'a [KSegment],
    epilogue: &'a E,
    pixel_bytes: usize,
    vector_count: usize,
    pub blocking: Blocking,
    /// The task counts along images, pixels and panels.
    task_grid: [usize; 3],
}

/// The outputs of one task.
pub(crate) struct TaskRange<'a> {
    image: usize,
    pub indirection: &'a IndirectionBuffer,
    pub pixel_count: usize,
    pub panels: Range<usize>,
    /// The worker's scratch, which begins with the spilled accumulators.
    pub scratch: *mut u8,
}

// SAFETY: each task writes its own pixels and panels of the output.
unsafe impl<M: Microkernel, E: Epilogue> Job for IgemmJob<'_, M, E> {
    const USES_INT8_DOT: bool = matches!(M::PRODUCT, Product::DotU8I8 | Product::DotI16);
    const REPLACES_INT8_DOT: bool = matches!(M::PRODUCT, Product::BytePairs);
    const IS_FOR_ARM: bool = M::ZIPS_ROWS;

    #[inline(always)]
    unsafe fn run<V: Vector>(&self, task: usize, scratch: *mut u8) {
        let mut indirection = IndirectionBuffer::uninit();
        let range = self.prepare_task::<V>(task, &mut indirection, scratch);
        for panel in range.panels.clone() {
            // SAFETY: the block and the pixel count both come from `range`, a task of this job.
            unsafe { self.compute_panel::<V>(self.begin_panel(&range, panel), range.pixel_count) };
        }
    }
}

impl<M: Microkernel, E: Epilogue> IgemmJob<'_, M, E> {
    #[inline(always)]
    pub fn task_count(&self) -> usize {
        self.task_grid.iter().product()
    }

    /// Fills `indirection` with the pixels of `task`.
    #[inline(always)]
    pub fn prepare_task<'a, V: Vector>(
        &self,
        task: usize,
        indirection: &'a mut IndirectionBuffer,
        scratch: *mut u8,
    ) -> TaskRange<'a> {
        let [image, pixel_block, panel_block] = unravel_index(task, self.task_grid);
        let Blocking { pixels_per_task, panels_per_task, .. } = self.blocking;
        let (first_pixel, first_panel) =
            (pixel_block * pixels_per_task, panel_block * panels_per_task);
        let pixel_count =
            pixels_per_task.min(self.image_shape.iter().product::<usize>() - first_pixel);
        let tensors = [self.input_layout, self.output_layout, self.residual_layout];
        let tensors = &tensors[..2 + usize::from(self.residual.is_some())];
        indirection.fill::<V>(tensors, self.image_shape, first_pixel, pixel_count);
        let end_panel =
            self.vector_count.div_ceil(PANEL_VECTORS).min(first_panel + panels_per_task);
        TaskRange { image, indirection, pixel_count, panels: first_panel..end_panel, scratch }
    }

    /// Returns an empty K block at the first row of the weights of `panel`.
    #[inline(always)]
    pub fn begin_panel<'a>(&'a self, range: &TaskRange<'a>, panel: usize) -> KBlock<'a, M, E> {
        let PackedWeights { image_stride, panel_stride, row_stride, last_panel_row_stride, .. } =
            self.weights_layout;
        let image_offset = |tensor: &StridedRef<4>| range.image * tensor.strides[0];
        let first_vector = panel * PANEL_VECTORS;
        let remaining_vectors = self.vector_count - first_vector;
        let input_offset = first_vector * M::INPUT_BYTES_PER_VECTOR;
        let output_offset = first_vector * E::OUTPUT_BYTES_PER_VECTOR;
        let weights = WeightCursor::new(
            self.weights.wrapping_add(range.image * image_stride + panel * panel_stride),
            if remaining_vectors <= PANEL_VECTORS { last_panel_row_stride } else { row_stride },
        );
        KBlock {
            microkernel: self.microkernel,
            indirection: range.indirection,
            input: self.input.wrapping_add(image_offset(self.input_layout) + input_offset),
            output: self.output.wrapping_add(image_offset(self.output_layout) + output_offset),
            residual: self.residual.map(|residual| {
                residual.wrapping_add(image_offset(self.residual_layout) + output_offset)
            }),
            remaining_bytes: self.pixel_bytes - output_offset,
            vector_count: remaining_vectors.min(PANEL_VECTORS),
            channel_params: self.channel_params.wrapping_add(first_vector * self.params_stride),
            params_stride: self.params_stride,
            epilogue: self.epilogue,
            segments: &[],
            weights,
            step_count: 0,
            spill: range.scratch,
            has_previous: false,
            has_next: false,
        }
    }

    /// Runs all K blocks of a panel.
    ///
    /// # Safety
    ///
    /// The job must be that of a valid step. `block` must come from [`IgemmJob::begin_panel`] for one of
    /// its tasks, and `pixel_count` must be that task's.
    #[inline(always)]
    pub unsafe fn compute_panel<'a, V: Vector>(
        &'a self,
        mut block: KBlock<'a, M, E>,
        pixel_count: usize,
    ) {
        let Blocking { segments_per_block, prefetches_weights, .. } = self.blocking;
        let (mut remaining, row_stride) = (self.segments, block.weights.row_stride);
        while !remaining.is_empty() {
            (block.segments, remaining) =
                remaining.split_at(segments_per_block.min(remaining.len()));
            block.has_next = !remaining.is_empty();
            block.step_count = count_steps(block.segments, M::KR);
            let next_weights = block.weights.row.wrapping_add(block.step_count * row_stride);
            if prefetches_weights {
                block.weights.prefetch_address = next_weights;
                block.weights.prefetch_stride = block.divide_prefetch::<V>(row_stride, pixel_count);
            }
            // SAFETY: the counts are the block's own, and the scratch has `spill_bytes` whenever there
            // are several K blocks.
            unsafe { dispatch_tiles::<V, _>(&block, pixel_count, block.vector_count) };
            (block.weights.row, block.has_previous) = (next_weights, true);
        }
    }
}
