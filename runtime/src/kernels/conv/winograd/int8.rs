//! Exact F(4x4, 3x3) for int8, on CPUs whose fastest exact product takes two `i16`.
//!
//! The transformed inputs are at most 100 * 255 in magnitude, and the weights are scaled to integers by
//! [`INTEGER_SCALES`], so both fit `i16`. All sums wrap, and give 576 = 9 * 64 times each accumulator,
//! modulo 2^32. Multiplying by the inverse of 9 and shifting recovers an accumulator of up to 26 bits.

use crate::kernels::conv::winograd::tasks::balance_tiles;
use crate::kernels::conv::winograd::transforms::{
    POINTS, TILE, transform_inputs, transform_products,
};
use crate::microkernel::epilogue::OutputTile;
use crate::microkernel::tile::WeightCursor;
use crate::microkernel::{Epilogue, KSegment, Microkernel, Requantize, S16Gemm};
use crate::simd::vector::{LANES, VECTOR_BYTES, Vector};
use crate::simd::{opaque, unroll};
use crate::step::job::{Job, run_tasks};
use crate::step::strided::{increment_index, unravel_index};
use crate::step::{BufferRef, Context, Kernel, StridedRef};
use crate::types::KernelFault;
use core::ops::Range;

/// The factor of the weights at each point: 24 times [`SCALES`](super::transforms::SCALES), but for a
/// factor of 4 at the last point, which the kernel applies to the products.
pub const INTEGER_SCALES: [i32; POINTS] = [6, -4, -4, 1, 1, 6];

/// The bound on the magnitude of the sum of an output's products.
pub const MAX_PRODUCT_SUM: i64 = (1 << 25) - 1;

/// The tiles of a register tile.
pub const INT8_WINOGRAD_MR: usize = 4;

const INVERSE_OF_NINE: i32 = 0x38e3_8e39;

/// The size of one tile's products for 16 output channels, plus a cache line against set conflicts.
const TILE_PRODUCT_BYTES: usize = (POINTS * POINTS + 1) * VECTOR_BYTES;

/// A 3x3 convolution of `u8` inputs with stride 1. No sum of products may exceed [`MAX_PRODUCT_SUM`].
///
/// # Over-read
///
/// `input`: 63 bytes past each pixel. The others: none.
#[derive(Clone)]
pub struct Int8Winograd {
    /// The images, rows and columns.
    pub output_shape: [usize; 3],
    /// The channels of an input pixel.
    pub input_channels: usize,
    /// The channels of an output pixel.
    pub output_channels: usize,
    /// The padded input, which has two more rows and columns than the output.
    pub input: StridedRef<3>,
    /// Transformed `i16` weights, as `[output channel / 16][6][6][input channel / 2][16][2]`.
    pub weights: BufferRef,
    /// The contiguous parameters of [`Requantize`].
    pub channel_params: BufferRef,
    /// The fused operations.
    pub epilogue: Requantize,
    /// The output pixels.
    pub output: StridedRef<3>,
    /// A multiple of [`INT8_WINOGRAD_MR`].
    pub tiles_per_task: usize,
    /// Whether the tasks run on all workers.
    pub is_parallel: bool,
}

impl_to_rust! {
    Int8Winograd {
        output_shape, input_channels, output_channels, input, weights, channel_params, epilogue,
        output, tiles_per_task, is_parallel,
    }
}

/// The scratch holds the transformed inputs as `[point][tile][channel]`, and then the products as
/// `[tile][point][16]`.
impl Int8Winograd {
    fn tile_grid(&self) -> [usize; 3] {
        let [image_count, height, width] = self.output_shape;
        [image_count, height.div_ceil(TILE), width.div_ceil(TILE)]
    }

    fn tile_stride(&self) -> usize {
        (2 * self.input_channels).next_multiple_of(VECTOR_BYTES)
    }

    /// An odd number of cache lines, against set conflicts.
    fn point_stride(&self) -> usize {
        self.tiles_per_task * self.tile_stride() + VECTOR_BYTES
    }
}

impl Kernel for Int8Winograd {
    fn scratch_bytes(&self) -> usize {
        POINTS * POINTS * self.point_stride() + self.tiles_per_task * TILE_PRODUCT_BYTES
    }

    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let tile_count = self.tile_grid().iter().product::<usize>();
        let tile_blocks = tile_count.div_ceil(self.tiles_per_task);
        // Tasks that share tiles each transform them, so the channels are divided only for idle workers.
        let worker_count = if self.is_parallel { context.workers.count() } else { 1 };
        let channel_blocks =
            self.output_channels.div_ceil(LANES).min(worker_count.div_ceil(tile_blocks));
        let tiles_per_task = balance_tiles(
            tile_count,
            self.tiles_per_task,
            INT8_WINOGRAD_MR,
            channel_blocks,
            worker_count,
        );
        let tile_blocks = tile_count.div_ceil(tiles_per_task);
        let job = Int8WinogradJob {
            step: self,
            input: self.input.resolve(context),
            weights: context.address(self.weights, 0),
            channel_params: context.address(self.channel_params, 0),
            output: self.output.resolve(context),
            task_grid: [tile_blocks, channel_blocks],
            tiles_per_task,
        };
        // SAFETY: `job` is this step, resolved in the context that it is valid for.
        unsafe { run_tasks(context, &job, tile_blocks * channel_blocks, self.is_parallel) };
        Ok(())
    }
}

struct Int8WinogradJob<'a> {
    step: &'a Int8Winograd,
    input: *const u8,
    weights: *const u8,
    channel_params: *const u8,
    output: *mut u8,
    /// The task counts along tiles and output channels.
    task_grid: [usize; 2],
    /// A multiple of [`INT8_WINOGRAD_MR`], and at most that of `step`.
    tiles_per_task: usize,
}

// SAFETY: each task writes its own tiles and channels of the output.
unsafe impl Job for Int8WinogradJob<'_> {
    const REPLACES_INT8_DOT: bool = true;

    #[inline(always)]
    unsafe fn run<V: Vector>(&self, task: usize, scratch: *mut u8) {
        let (step, [tile_block, channel_block]) = (self.step, unravel_index(task, self.task_grid));
        let (first_tile, tile_count) =
            (tile_block * self.tiles_per_task, step.tile_grid().iter().product::<usize>());
        let tiles = first_tile..tile_count.min(first_tile + self.tiles_per_task);
        let products = scratch.wrapping_add(POINTS * POINTS * step.point_stride());
        let get_first_vector =
            |block: usize| block * step.output_channels.div_ceil(LANES) / self.task_grid[1];
        // SAFETY: `tiles` and the vectors are clipped to the step, and the scratch has both buffers.
        unsafe {
            self.transform_tiles::<V>(tiles.clone(), scratch);
            for vector in get_first_vector(channel_block)..get_first_vector(channel_block + 1) {
                V::with_target_features(
                    #[inline(always)]
                    || self.multiply::<V>(tiles.len(), vector, scratch, products),
                );
                self.store_tiles::<V>(tiles.clone(), vector, products);
            }
        }
    }
}

impl Int8WinogradJob<'_> {
    /// # Safety
    ///
    /// `tiles` must be those of a task of a valid step, and `transformed` its scratch.
    #[inline(always)]
    unsafe fn transform_tiles<V: Vector>(&self, tiles: Range<usize>, transformed: *mut u8) {
        let Int8Winograd { output_shape: [_, height, width], input_channels, input, .. } =
            *self.step;
        let (grid, tile_stride, point_stride) =
            (self.step.tile_grid(), self.step.tile_stride(), self.step.point_stride());
        let mut index = unravel_index(tiles.start, grid);
        let mut rows = [[V::splat_i32(0); POINTS]; POINTS];
        for tile in 0..tiles.len() {
            // A partial tile repeats the last row and column. The result is exact, so no output that is
            // stored depends on them.
            let [image, top, left] = [index[0], index[1] * TILE, index[2] * TILE];
            let mut columns = [0; POINTS];
            unroll!(x < POINTS, { columns[x] = (left + x).min(width + 1) * input.strides[2] });
            let mut channel = 0;
            while channel < input_channels {
                unroll!(y < POINTS on V, {
                    let offset = input.offset_of(&[image, (top + y).min(height + 1)]) + channel;
                    let mut row = [V::splat_i32(0); POINTS];
                    unroll!(x < POINTS, {
                        // SAFETY: the pixel is in the padded input, and the load within its over-read.
                        row[x] = unsafe { V::load(self.input.add(offset + columns[x])) }.widen_u8_to_i16();
                    });
                    rows[y] = transform_inputs::<V, i16>(row);
                });
                let destination = transformed.wrapping_add(tile * tile_stride + 2 * channel);
                unroll!(x < POINTS on V, {
                    let mut column = [V::splat_i32(0); POINTS];
                    unroll!(y < POINTS, { column[y] = rows[y][x] });
                    column = transform_inputs::<V, i16>(column);
                    unroll!(y < POINTS, {
                        // SAFETY: the scratch has whole vectors for each point of each tile.
                        unsafe { column[y].store(destination.add((y * POINTS + x) * point_stride)) }
                    });
                });
                channel += VECTOR_BYTES / 2;
            }
            increment_index(&mut index, grid);
        }
    }

    /// Multiplies `tile_count` tiles, rounded up to a register tile, by the weights of one output vector.
    ///
    /// # Safety
    ///
    /// `transformed` and `products` must be the scratch buffers of a valid step, which has `vector`.
    #[inline(always)]
    unsafe fn multiply<V: Vector>(
        &self,
        tile_count: usize,
        vector: usize,
        transformed: *const u8,
        products: *mut u8,
    ) {
        let (tile_stride, point_stride) = (self.step.tile_stride(), self.step.point_stride());
        let segments = [KSegment { offset: 0, length: self.step.input_channels.div_ceil(2) }];
        let point_bytes = segments[0].length * VECTOR_BYTES;
        for point in 0..POINTS * POINTS {
            let row = self.weights.wrapping_add((vector * POINTS * POINTS + point) * point_bytes);
            let mut weights = WeightCursor::new(row, VECTOR_BYTES);
            (weights.prefetch_address, weights.prefetch_stride) =
                (row.wrapping_add(point_bytes.max(2048)), VECTOR_BYTES);
            let mut tile = 0;
            while opaque(tile) < tile_count {
                let mut acc = [[V::splat_i32(0); 1]; INT8_WINOGRAD_MR];
                let mut rows = [transformed; INT8_WINOGRAD_MR];
                // SAFETY: both buffers have `tiles_per_task` tiles, a multiple of the MR, and the weights
                // have a row for each pair of input channels.
                unsafe {
                    unroll!(row < INT8_WINOGRAD_MR, {
                        rows[row] =
                            transformed.add(point * point_stride + (tile + row) * tile_stride)
                    });
                    S16Gemm::accumulate(&mut acc, rows, &segments, weights);
                    unroll!(row < INT8_WINOGRAD_MR, {
                        let offset = (tile + row) * TILE_PRODUCT_BYTES + point * VECTOR_BYTES;
                        acc[row][0].store(products.add(offset))
                    });
                }
                tile += INT8_WINOGRAD_MR;
            }
        }
    }

    /// Transforms, requantizes and stores the products of one output vector.
    ///
    /// # Safety
    ///
    /// `tiles` must be those of a task of a valid step, which has `vector`, and `products` their products.
    #[inline(always)]
    unsafe fn store_tiles<V: Vector>(&self, tiles: Range<usize>, vector: usize, products: *mut u8) {
        let Int8Winograd { output_shape: [_, height, width], output, epilogue, .. } = *self.step;
        let params =
            self.channel_params.wrapping_add(vector * Requantize::CHANNEL_VECTORS * VECTOR_BYTES);
        let (grid, row_bytes) =
            (self.step.tile_grid(), LANES.min(self.step.output_channels - vector * LANES));
        let (mut index, mut discarded) = (unravel_index(tiles.start, grid), [0_u8; LANES]);
        let mut columns = [[V::splat_i32(0); TILE]; POINTS];
        for tile in 0..tiles.len() {
            let [image, top, left] = [index[0], index[1] * TILE, index[2] * TILE];
            unroll!(x < POINTS on V, {
                let mut column = [V::splat_i32(0); POINTS];
                unroll!(y < POINTS, {
                    let offset = tile * TILE_PRODUCT_BYTES + (y * POINTS + x) * VECTOR_BYTES;
                    // SAFETY: the buffer has all points of the tile.
                    column[y] = unsafe { V::load(products.add(offset)) }
                });
                columns[x] = transform_scaled_products(column);
            });
            #[allow(clippy::needless_range_loop, reason = "`y` indexes each column")]
            for y in 0..TILE.min(height - top) {
                let mut row = [V::splat_i32(0); POINTS];
                unroll!(x < POINTS, { row[x] = columns[x][y] });
                let sums = transform_scaled_products(row);
                let (mut acc, mut rows) =
                    ([[V::splat_i32(0)]; TILE], [discarded.as_mut_ptr(); TILE]);
                // SAFETY: `params` has this vector's parameters, and each row is in a pixel of the output
                // or is `discarded`.
                unsafe {
                    let initial = Requantize::load_initial::<V, S16Gemm>(params);
                    unroll!(x < TILE, {
                        let sum = sums[x].mul_i32(V::splat_i32(INVERSE_OF_NINE));
                        acc[x][0] = sum.shift_right(V::splat_i32(6)).add_i32(initial);
                        if left + x < width {
                            let pixel = output.offset_of(&[image, top + y, left + x]);
                            rows[x] = self.output.add(pixel + vector * LANES);
                        }
                    });
                    let output = OutputTile { rows, residual_rows: None, row_bytes };
                    epilogue.store::<V, S16Gemm, TILE, 1>(acc, params, output);
                }
            }
            increment_index(&mut index, grid);
        }
    }
}

/// [`transform_products`], with the factor that [`INTEGER_SCALES`] omits.
#[inline(always)]
fn transform_scaled_products<V: Vector>(mut products: [V; POINTS]) -> [V; TILE] {
    products[POINTS - 1] = products[POINTS - 1].shift_left(V::splat_i32(2));
    transform_products::<V, i32>(products)
}
