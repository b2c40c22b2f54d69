//! Bilinear `resize`.

use crate::kernels::elementwise::operations::add_bf16_rounding;
use crate::kernels::movement::interpolation::{
    AdjacentSamples, InterpolationMode, Sample, interpolate, load_channels, widen_blocks,
};
use crate::simd::vector::{BLOCK_BYTES, LANES, VECTOR_BYTES, Vector, array_from_fn};
use crate::simd::{opaque, unroll};
use crate::step::job::{Job, run_tasks};
use crate::step::strided::unravel_index;
use crate::step::{BufferRef, Context, Kernel, StridedRef};
use crate::types::KernelFault;

/// The size of the part of an output row that one task computes, unless one pixel is larger.
const STRIP_BYTES: usize = 4096;

/// The size of 16 results of 16 bits.
const HALF_BYTES: usize = VECTOR_BYTES / 2;

/// The output rows of one task.
const TASK_ROWS: usize = 32;

/// Interpolates each output pixel from four input pixels: first along the input rows, into scratch memory,
/// and then between two such rows. Adjacent output rows mostly share them.
///
/// # Over-read
///
/// `input`: up to 63 bytes past each pixel. `samples`: none.
#[derive(Clone)]
pub struct Bilinear {
    /// The images, rows and columns.
    pub output_shape: [usize; 3],
    /// The size of a pixel with 4-byte channels.
    pub pixel_bytes: usize,
    /// The element types and the formula.
    pub mode: InterpolationMode,
    /// The input images.
    pub input: StridedRef<1>,
    /// A [`Sample`] for each output row, and then for each output column.
    pub samples: BufferRef,
    /// The output pixels.
    pub output: StridedRef<3>,
    /// Whether the tasks run on all workers.
    pub is_parallel: bool,
}

impl_to_rust! { Bilinear { output_shape, pixel_bytes, mode, input, samples, output, is_parallel } }

impl Bilinear {
    fn count_strip_pixels(&self) -> usize {
        (STRIP_BYTES / self.pixel_bytes).clamp(1, self.output_shape[2])
    }

    /// A strip has room for the whole last vector of its last pixel.
    fn count_strip_bytes(&self) -> usize {
        (self.count_strip_pixels() * self.pixel_bytes).next_multiple_of(VECTOR_BYTES) + VECTOR_BYTES
    }

    fn compute_task_grid(&self) -> [usize; 3] {
        let [image_count, height, width] = self.output_shape;
        [image_count, height.div_ceil(TASK_ROWS), width.div_ceil(self.count_strip_pixels())]
    }
}

impl Kernel for Bilinear {
    /// Two strips, and for one channel the `AdjacentSamples` of a strip, which are four vectors for each.
    fn scratch_bytes(&self) -> usize {
        let vector_count = if self.pixel_bytes == size_of::<f32>() {
            self.count_strip_pixels() / LANES
        } else {
            0
        };
        2 * self.count_strip_bytes() + 4 * vector_count * VECTOR_BYTES
    }

    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let [_, height, width] = self.output_shape;
        let samples = context.address::<Sample>(self.samples, height + width);
        let (input, output) = (self.input.resolve(context), self.output.resolve(context));
        let job = BilinearJob { step: self, input, samples, output };
        let task_count = self.compute_task_grid().iter().product();
        // SAFETY: `job` is this step, resolved in the context that it is valid for.
        unsafe { run_tasks(context, &job, task_count, self.is_parallel) };
        Ok(())
    }
}

struct BilinearJob<'a> {
    step: &'a Bilinear,
    input: *const u8,
    samples: *const Sample,
    output: *mut u8,
}

// SAFETY: each task writes its own rectangle of the output.
unsafe impl Job for BilinearJob<'_> {
    #[inline(always)]
    unsafe fn run<V: Vector>(&self, task: usize, scratch: *mut u8) {
        // SAFETY: each arm passes the step's formula. A constant one takes the branches out of the loops.
        unsafe {
            match self.step.mode {
                InterpolationMode::WeightedSumF32
                | InterpolationMode::WeightedSumToF16
                | InterpolationMode::WeightedSumToBf16 => {
                    self.run_task::<V>(task, scratch, InterpolationMode::WeightedSumF32)
                }
                InterpolationMode::WeightedSumI8 => {
                    self.run_task::<V>(task, scratch, InterpolationMode::WeightedSumI8)
                }
                mode => self.run_task::<V>(task, scratch, mode),
            }
        }
    }
}

impl BilinearJob<'_> {
    /// # Safety
    ///
    /// As for [`Job::run`], and `mode` must be the step's, apart from the rounding of its results.
    #[inline(always)]
    unsafe fn run_task<V: Vector>(&self, task: usize, scratch: *mut u8, mode: InterpolationMode) {
        let Bilinear { output_shape: [_, height, width], pixel_bytes, input, output, .. } =
            *self.step;
        let [image, band, strip] = unravel_index(task, self.step.compute_task_grid());
        let first_column = strip * self.step.count_strip_pixels();
        let pixel_count = self.step.count_strip_pixels().min(width - first_column);
        let is_narrow = mode == InterpolationMode::WeightedSumF32 && self.step.mode != mode;
        let (run_count, run_bytes) = match output.strides[2] == pixel_bytes >> u32::from(is_narrow)
        {
            true => (1, pixel_count * pixel_bytes),
            false => (pixel_count, pixel_bytes),
        };
        // Each strip, and the offset of the input row that it holds.
        let mut strips =
            [(scratch, None), (scratch.wrapping_add(self.step.count_strip_bytes()), None)];
        // SAFETY: there are `height + width` samples, whose offsets address pixels of a valid step's input.
        // Each load starts within a strip, and each store ends within a run of output pixels, a strip, or the
        // adjacent samples that `scratch_bytes` reserves.
        unsafe {
            let columns =
                core::slice::from_raw_parts(self.samples.add(height + first_column), pixel_count);
            let adjacent =
                scratch.add(2 * self.step.count_strip_bytes()).cast::<AdjacentSamples<V>>();
            let (vectors, mut adjacent_count) = (columns.as_chunks::<LANES>().0, 0);
            while pixel_bytes == size_of::<f32>() && adjacent_count < vectors.len() {
                let Some(samples) = AdjacentSamples::new(&vectors[adjacent_count], mode) else {
                    break;
                };
                adjacent.add(adjacent_count).write_unaligned(samples);
                adjacent_count += 1;
            }
            let source = self.input.add(input.offset_of(&[image]));
            for y in band * TASK_ROWS..height.min((band + 1) * TASK_ROWS) {
                let row = *self.samples.add(y);
                if strips[1].1 == Some(row.first_offset) {
                    strips.swap(0, 1);
                }
                let offsets = [row.first_offset, row.second_offset];
                for ((strip, cached), offset) in strips.iter_mut().zip(offsets) {
                    if cached.replace(offset) != Some(offset) {
                        let source = source.add(offset as usize);
                        for (index, samples) in vectors.iter().take(adjacent_count).enumerate() {
                            let pixels = adjacent
                                .add(index)
                                .read_unaligned()
                                .interpolate(source, samples, mode);
                            pixels.store(strip.add(index * VECTOR_BYTES));
                        }
                        let (rest, strip) = (
                            &columns[adjacent_count * LANES..],
                            strip.add(adjacent_count * VECTOR_BYTES),
                        );
                        self.step.interpolate_row::<V>(source, rest, strip, mode);
                    }
                }
                let ([(top, _), (bottom, _)], weights) = (strips, row.splat_weights::<V>());
                for run in 0..run_count {
                    let start = output.offset_of(&[image, y, first_column + run]);
                    let rows = [top.add(run * run_bytes), bottom.add(run * run_bytes)];
                    let destination = self.output.add(start);
                    match self.step.mode {
                        _ if !is_narrow => store_run::<V, VECTOR_BYTES>(
                            rows,
                            destination,
                            run_bytes,
                            #[inline(always)]
                            |neighbors| interpolate(neighbors, weights, mode),
                        ),
                        InterpolationMode::WeightedSumToF16 => store_run::<V, HALF_BYTES>(
                            rows,
                            destination,
                            run_bytes,
                            #[inline(always)]
                            |neighbors| interpolate(neighbors, weights, mode).narrow_f16(),
                        ),
                        _ => store_run::<V, HALF_BYTES>(
                            rows,
                            destination,
                            run_bytes,
                            #[inline(always)]
                            |neighbors| {
                                // A NaN is the default one, or has the payload of a `bf16` input.
                                let rounded =
                                    add_bf16_rounding(interpolate(neighbors, weights, mode));
                                rounded.shift_right(V::splat_i32(16)).narrow::<2>()
                            },
                        ),
                    }
                }
            }
        }
    }
}

impl Bilinear {
    /// Interpolates the input row at `source` at each of `columns`, into contiguous pixels at `strip`.
    ///
    /// # Safety
    ///
    /// `source` must be a row of a valid step's input, and `mode` the step's. `strip` must be writable for
    /// those pixels and one more vector.
    #[inline(always)]
    unsafe fn interpolate_row<V: Vector>(
        &self,
        source: *const u8,
        columns: &[Sample],
        mut strip: *mut u8,
        mode: InterpolationMode,
    ) {
        let pixel_bytes = self.pixel_bytes;
        // Pixels that fit a block are interpolated four at a time.
        let (quads, columns) =
            if pixel_bytes <= BLOCK_BYTES { columns.as_chunks::<4>() } else { (&[][..], columns) };
        for quad in quads {
            // SAFETY: each load starts at a pixel or is a `Sample`, and the stores are as below.
            unsafe {
                let samples = V::load(quad.as_ptr().cast());
                let left = array_from_fn(|index| source.add(quad[index].first_offset as usize));
                let right = array_from_fn(|index| source.add(quad[index].second_offset as usize));
                let neighbors = [
                    widen_blocks(V::load_blocks(left), mode),
                    widen_blocks(V::load_blocks(right), mode),
                ];
                // The weights are the last two words of each sample.
                let weights = [
                    samples.shuffle_bytes(V::splat_i32(i32::from_le_bytes([8, 9, 10, 11]))),
                    samples.shuffle_bytes(V::splat_i32(i32::from_le_bytes([12, 13, 14, 15]))),
                ];
                let pixels = interpolate(neighbors, weights, mode);
                unroll!(index < 4, {
                    let destination = strip.add(index * pixel_bytes);
                    pixels.store_partial::<BLOCK_BYTES>(
                        destination,
                        index * BLOCK_BYTES,
                        BLOCK_BYTES,
                    );
                });
                strip = strip.add(4 * pixel_bytes);
            }
        }
        for column in columns {
            let (weights, mut offset) = (column.splat_weights::<V>(), 0);
            // SAFETY: each load starts within a pixel. Each store does too, and the next pixel overwrites
            // its excess lanes.
            unsafe {
                let left = source.add(column.first_offset as usize);
                let right = source.add(column.second_offset as usize);
                while offset < pixel_bytes {
                    let neighbors: [V; 2] =
                        [load_channels(left, offset, mode), load_channels(right, offset, mode)];
                    interpolate(neighbors, weights, mode).store(strip.add(offset));
                    offset += VECTOR_BYTES;
                }
                strip = strip.add(pixel_bytes);
            }
        }
    }
}

/// Stores the results of `compute` for `run_bytes` of two `rows`. It returns 16 results in its first `WIDTH`
/// bytes.
///
/// # Safety
///
/// `run_bytes` of each row must be readable in whole vectors, and their results writable at `destination`.
#[inline(always)]
unsafe fn store_run<V: Vector, const WIDTH: usize>(
    [top, bottom]: [*mut u8; 2],
    mut destination: *mut u8,
    run_bytes: usize,
    compute: impl Fn([V; 2]) -> V,
) {
    let mut offset = 0;
    // SAFETY: each load starts within the run, and each store ends with its results.
    unsafe {
        while opaque(offset) + VECTOR_BYTES <= run_bytes {
            let results = compute([V::load(top.add(offset)), V::load(bottom.add(offset))]);
            destination.copy_from_nonoverlapping((&raw const results).cast(), WIDTH);
            (offset, destination) = (offset + VECTOR_BYTES, destination.add(WIDTH));
        }
        if offset < run_bytes {
            let results = compute([V::load(top.add(offset)), V::load(bottom.add(offset))]);
            results.store_partial::<WIDTH>(
                destination,
                0,
                (run_bytes - offset) * WIDTH / VECTOR_BYTES,
            );
        }
    }
}
