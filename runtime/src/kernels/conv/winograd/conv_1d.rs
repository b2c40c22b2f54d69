//! F(4, 3) along one axis, for any window and stride: down to half the multiplications.
//!
//! The window is divided into groups of up to three taps along that axis, which are a multiple of the stride
//! apart. K of the GEMM at each point is then the input channels of the groups that have a product there: two
//! taps have none at infinity, and one tap has none at ±2.

use crate::kernels::conv::winograd::epilogue::OutputRow;
use crate::kernels::conv::winograd::outliers::has_energy_outlier;
use crate::kernels::conv::winograd::products::{BatchedGemm, InputStrides, KC};
use crate::kernels::conv::winograd::tasks::balance_tiles;
use crate::kernels::conv::winograd::transforms::{
    POINTS, SINGLE_TAP_FACTORS, TILE, transform_inputs, transform_products,
    transform_single_tap_inputs,
};
use crate::microkernel::config::MAX_MR;
use crate::microkernel::{Activation, PANEL_VECTORS};
use crate::simd::subvector::{load_subvector, store_subvector, subvector_bytes};
use crate::simd::vector::{LANES, VECTOR_BYTES, Vector, array_from_fn, mask_first_lanes};
use crate::simd::{opaque, unroll};
use crate::step::job::{Job, run_tasks};
use crate::step::strided::{increment_index, unravel_index};
use crate::step::{BufferRef, Context, Kernel, StridedRef};
use crate::to_rust::ToRust;
use crate::types::KernelFault;
use core::mem::MaybeUninit;
use core::ops::Range;

/// The byte strides of the products. The extra cache line avoids set conflicts.
const PRODUCT_VECTOR_STRIDE: usize = POINTS * VECTOR_BYTES;
const PRODUCT_TILE_STRIDE: usize = PANEL_VECTORS * PRODUCT_VECTOR_STRIDE + VECTOR_BYTES;

/// Equidistant taps along the transformed axis.
#[derive(Clone, Copy)]
pub struct TapGroup {
    /// The byte offset of the first tap from the window's origin.
    pub offset: usize,
    /// 1, 2 or 3.
    pub tap_count: usize,
}

impl_to_rust! { TapGroup { offset, tap_count } }

/// The order of a window's groups by their tap count, in which those of each point are consecutive.
pub const TAP_COUNT_ORDER: [usize; 3] = [1, 3, 2];

/// Returns the points in ranges, each with the indices of the `groups` that have products there.
#[inline]
pub fn list_point_ranges(groups: &[TapGroup]) -> [(Range<usize>, Range<usize>); 3] {
    let count_groups = |taps| groups.iter().filter(|group| group.tap_count == taps).count();
    [
        (0..3, 0..groups.len()),
        (3..5, count_groups(1)..groups.len()),
        (5..POINTS, 0..groups.len() - count_groups(2)),
    ]
}

/// A convolution with finite weights, by F(4, 3) along the last dimension of `output_shape`.
///
/// # Over-read
///
/// `input`: 60 bytes past each tap's channels. `residual`: 60 bytes past each pixel. The others: none.
#[derive(Clone)]
pub struct Winograd1d<L> {
    /// The output pixels along three outer dimensions and the transformed axis.
    pub output_shape: [usize; 4],
    /// The channels of an input pixel.
    pub input_channels: usize,
    /// The channels of an output pixel.
    pub output_channels: usize,
    /// The strides between a group's taps, and so the pixels between a tile's outputs.
    pub dilation: usize,
    /// The origin of each output pixel's window.
    pub input: StridedRef<4>,
    /// The [`TapGroup`]s of a window, in [`TAP_COUNT_ORDER`].
    pub tap_groups: L,
    /// `[output channel / 16][tap group][input channel][3][16]`.
    pub weights: BufferRef,
    /// `[output channel / 64][6][tap group][input channel][up to 64]`, transformed and scaled. Each point
    /// has only the groups of [`list_point_ranges`].
    pub transformed_weights: BufferRef,
    /// The contiguous parameters of [`Activation`].
    pub channel_params: BufferRef,
    /// A tensor that the epilogue adds. It may alias `output` exactly.
    pub residual: Option<StridedRef<4>>,
    /// The fused operations.
    pub epilogue: Activation,
    /// The output pixels.
    pub output: StridedRef<4>,
    /// At most 64.
    pub tiles_per_task: usize,
    /// Whether the tasks run on all workers.
    pub is_parallel: bool,
}

impl_to_rust! {
    Winograd1d<L> {
        output_shape, input_channels, output_channels, dilation, input, tap_groups, weights,
        transformed_weights, channel_params, residual, epilogue, output, tiles_per_task,
        is_parallel,
    }
}

/// The scratch holds the transformed inputs, the products, and then the list of channels.
impl<L: AsRef<[TapGroup]>> Winograd1d<L> {
    /// The three outer dimensions, the spans of `TILE * dilation` pixels, and the tiles interleaved in a span.
    fn tile_grid(&self) -> [usize; 5] {
        let [a, b, c, length] = self.output_shape;
        [a, b, c, length.div_ceil(TILE * self.dilation), self.dilation]
    }

    fn k_words(&self) -> usize {
        self.tap_groups.as_ref().len() * self.input_channels
    }

    /// A tile has a spare vector, which the store of its last channels may overlap. Odd numbers of cache
    /// lines avoid set conflicts.
    fn input_strides(&self) -> InputStrides {
        let tile = ((self.k_words().div_ceil(LANES) + 1) | 1) * VECTOR_BYTES;
        InputStrides::point_major((self.tiles_per_task | 1) * tile, tile)
    }

    fn products_offset(&self) -> usize {
        let strides = self.input_strides();
        POINTS * strides.point + MAX_MR * strides.tile
    }

    fn channel_list_offset(&self) -> usize {
        self.products_offset() + self.tiles_per_task * PRODUCT_TILE_STRIDE
    }

    /// Removes the group count from the type, so that all steps share one instantiation.
    #[inline(always)]
    fn borrow_groups(&self) -> Winograd1d<&[TapGroup]> {
        Winograd1d {
            output_shape: self.output_shape,
            input_channels: self.input_channels,
            output_channels: self.output_channels,
            dilation: self.dilation,
            input: self.input,
            tap_groups: self.tap_groups.as_ref(),
            weights: self.weights,
            transformed_weights: self.transformed_weights,
            channel_params: self.channel_params,
            residual: self.residual,
            epilogue: self.epilogue,
            output: self.output,
            tiles_per_task: self.tiles_per_task,
            is_parallel: self.is_parallel,
        }
    }
}

impl<L: AsRef<[TapGroup]> + ToRust> Kernel for Winograd1d<L> {
    fn scratch_bytes(&self) -> usize {
        self.channel_list_offset() + (self.k_words() + KC) * size_of::<u32>()
    }

    #[inline]
    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let tile_count = self.tile_grid().iter().product::<usize>();
        let worker_count = if self.is_parallel { context.workers.count() } else { 1 };
        let tiles_per_task = balance_tiles(tile_count, self.tiles_per_task, 2, 1, worker_count);
        let job = Winograd1dJob {
            // Fewer tiles need less scratch memory.
            step: Winograd1d { tiles_per_task, ..self.borrow_groups() },
            input: self.input.resolve(context),
            weights: context.address(self.weights, 0),
            transformed_weights: context.address(self.transformed_weights, 0),
            channel_params: context.address(self.channel_params, 0),
            residual: self.residual.map(|residual| residual.resolve(context).cast_const()),
            output: self.output.resolve(context),
        };
        let task_count = tile_count.div_ceil(tiles_per_task);
        // SAFETY: `job` is this step, resolved in the context that it is valid for.
        unsafe { run_tasks(context, &job, task_count, self.is_parallel) };
        Ok(())
    }
}

struct Winograd1dJob<'a> {
    step: Winograd1d<&'a [TapGroup]>,
    input: *const u8,
    weights: *const u8,
    transformed_weights: *const u8,
    channel_params: *const u8,
    residual: Option<*const u8>,
    output: *mut u8,
}

#[derive(Clone, Copy)]
struct Tile {
    /// The index of the first output pixel.
    origin: [usize; 4],
    /// The tile's outputs that are within `output_shape`; possibly none.
    output_count: usize,
}

// SAFETY: each task writes its own tiles of the output.
unsafe impl Job for Winograd1dJob<'_> {
    #[inline(always)]
    unsafe fn run<V: Vector>(&self, task: usize, scratch: *mut u8) {
        let (step, k_words, input_strides) =
            (&self.step, self.step.k_words(), self.step.input_strides());
        let products = scratch.wrapping_add(step.products_offset());
        let channels = scratch.wrapping_add(step.channel_list_offset()).cast::<u32>();
        let first_tile = task * step.tiles_per_task;
        let tile_count =
            step.tiles_per_task.min(step.tile_grid().iter().product::<usize>() - first_tile);
        let vector_count = step.output_channels.div_ceil(LANES);
        let point_ranges = list_point_ranges(step.tap_groups);
        let mut outlier_mask = 0_u64;
        // SAFETY: the tiles and vectors are clipped to the step, and `scratch_bytes` covers the three
        // buffers for `tiles_per_task` tiles and one panel.
        unsafe {
            self.for_each_tile(
                first_tile,
                tile_count,
                #[inline(always)]
                |index, tile| {
                    let has_outlier = self
                        .transform_input_tile::<V>(tile, scratch.add(index * input_strides.tile));
                    outlier_mask |= u64::from(has_outlier) << index;
                },
            );
            (0..k_words + KC).for_each(|k| channels.add(k).write(k as u32));
            let mut weights = self.transformed_weights;
            for start in (0..vector_count).step_by(PANEL_VECTORS) {
                let end = vector_count.min(start + PANEL_VECTORS);
                let row_stride = (end - start) * VECTOR_BYTES;
                for (points, groups) in &point_ranges {
                    let word_count = groups.len() * step.input_channels;
                    let first_word = groups.start * step.input_channels;
                    let gemm = BatchedGemm {
                        inputs: scratch.add(points.start * input_strides.point + 4 * first_word),
                        input_strides,
                        channel_count: word_count,
                        channels: core::slice::from_raw_parts(channels, word_count + KC),
                        tile_count,
                        products: products.add(points.start * VECTOR_BYTES),
                        product_tile_stride: PRODUCT_TILE_STRIDE,
                        product_vector_stride: PRODUCT_VECTOR_STRIDE,
                    };
                    gemm.multiply_transformed::<V>(weights, row_stride, points.len(), end - start);
                    weights = weights.add(points.len() * word_count * row_stride);
                }
                self.for_each_tile(
                    first_tile,
                    tile_count,
                    #[inline(always)]
                    |index, tile| {
                        let products = products.add(index * PRODUCT_TILE_STRIDE);
                        let has_outlier = outlier_mask >> index & 1 != 0;
                        self.store_output_tile::<V>(tile, start..end, products, has_outlier);
                    },
                );
            }
        }
    }
}

impl Winograd1dJob<'_> {
    /// Visits `tile_count` tiles, each with its index relative to `first_tile`.
    #[inline(always)]
    fn for_each_tile(
        &self,
        first_tile: usize,
        tile_count: usize,
        mut visit: impl FnMut(usize, Tile),
    ) {
        let Winograd1d { output_shape: [.., length], dilation, .. } = self.step;
        let grid = self.step.tile_grid();
        let mut grid_index = unravel_index(first_tile, grid);
        for index in 0..tile_count {
            let [a, b, c, span, phase] = grid_index;
            let first_x = span * TILE * dilation + phase;
            let output_count = (0..TILE).filter(|x| first_x + x * dilation < length).count();
            visit(index, Tile { origin: [a, b, c, first_x], output_count });
            increment_index(&mut grid_index, grid);
        }
    }

    /// Returns true if the tile needs direct convolution. Inputs outside its outputs' windows count as zero.
    ///
    /// # Safety
    ///
    /// `tile` must be a tile of a valid step, and `destination` its position in the transformed inputs.
    #[inline(always)]
    unsafe fn transform_input_tile<V: Vector>(&self, tile: Tile, destination: *mut u8) -> bool {
        let Winograd1d { input_channels, input, tap_groups, .. } = self.step;
        let origin = self.input.wrapping_add(input.offset_of(&tile.origin));
        let last_mask = mask_first_lanes::<V>(input_channels % LANES);
        // The energy of each window, and then that of the tile.
        let mut sums = [V::splat_i32(0); TILE + 1];
        let sums_address = sums.as_mut_ptr();
        for (index, &TapGroup { offset, tap_count }) in tap_groups.iter().enumerate() {
            let mut lane_offset = 0;
            while opaque(lane_offset) < VECTOR_BYTES {
                // SAFETY: the addresses are those of this group, and the subvector at `lane_offset` is within
                // each sum.
                unsafe {
                    let energies = self.transform_group::<V>(
                        origin.wrapping_add(offset),
                        destination.add(index * 4 * input_channels),
                        [tile.output_count, tap_count],
                        lane_offset,
                        &last_mask,
                    );
                    unroll!(x < TILE + 1, {
                        let address = sums_address.add(x).cast::<u8>().add(lane_offset);
                        let points = if x == TILE { 0..POINTS } else { x..x + tap_count };
                        store_subvector(
                            add_points(load_subvector(address), energies, points),
                            address,
                        );
                    });
                }
                lane_offset += const { subvector_bytes::<V>() };
            }
        }
        let windows = array_from_fn(|x| sums[if x < tile.output_count { x } else { TILE }]);
        has_energy_outlier(windows, sums[TILE])
    }

    /// Transforms the subvector at `lane_offset` of each vector of one tap group's inputs, and returns the energy of
    /// each input. `last_mask` selects the channels of a partial last vector.
    ///
    /// # Safety
    ///
    /// `source` must be the group's first tap in a tile of a valid step, and `destination` its position in the
    /// transformed inputs. The counts must be those of the tile and the group.
    #[inline(always)]
    unsafe fn transform_group<V: Vector>(
        &self,
        source: *const u8,
        destination: *mut u8,
        [output_count, tap_count]: [usize; 2],
        lane_offset: usize,
        last_mask: &V,
    ) -> [V; POINTS] {
        let Winograd1d { input_channels, dilation, input, .. } = self.step;
        let (point_stride, tap_stride) =
            (self.step.input_strides().point, dilation * input.strides[3]);
        let pixel_bytes = 4 * input_channels;
        let input_count = if output_count == 0 { 0 } else { output_count + tap_count - 1 };
        let (mut energies, mut offset) = ([V::splat_i32(0); POINTS], lane_offset);
        // SAFETY: the first `input_count` inputs are taps of the tile's outputs, and the last store ends within the
        // tile's spare vector.
        unsafe {
            while offset < pixel_bytes {
                let mut values = [V::splat_i32(0); POINTS];
                unroll!(x < POINTS, {
                    if x < input_count {
                        values[x] = load_subvector(source.add(x * tap_stride + offset));
                    }
                });
                if pixel_bytes - offset < const { subvector_bytes::<V>() } {
                    let mask =
                        load_subvector((&raw const *last_mask).cast::<u8>().add(lane_offset));
                    unroll!(x < POINTS, { values[x] = values[x].and(mask) });
                }
                unroll!(x < POINTS, { energies[x] = values[x].mul_add(values[x], energies[x]) });
                let point = |x: usize| destination.add(x * point_stride + offset);
                if tap_count == 1 {
                    let values = transform_single_tap_inputs(values);
                    unroll!(x < POINTS, {
                        if SINGLE_TAP_FACTORS[x] != 0.0 {
                            store_subvector(values[x], point(x))
                        }
                    });
                } else {
                    let values = transform_inputs::<V, f32>(values);
                    unroll!(x < POINTS, { store_subvector(values[x], point(x)) });
                }
                offset += VECTOR_BYTES;
            }
        }
        energies
    }

    /// Computes and stores the channel `vectors` of a tile.
    ///
    /// # Safety
    ///
    /// `tile` and `vectors` must be within a valid step, and `products` must hold six products for each vector.
    #[inline(always)]
    unsafe fn store_output_tile<V: Vector>(
        &self,
        tile: Tile,
        vectors: Range<usize>,
        products: *const u8,
        has_outlier: bool,
    ) {
        let Winograd1d { output_channels, dilation, epilogue, output, residual, .. } = self.step;
        let locate = |address: *const u8, layout: StridedRef<4>| {
            (address.wrapping_add(layout.offset_of(&tile.origin)), dilation * layout.strides[3])
        };
        let (destination, output_stride) = locate(self.output, output);
        let residual = self.residual.zip(residual).map(|(address, layout)| locate(address, layout));
        let (pixel_bytes, params) = (4 * output_channels, self.channel_params);
        let (mut offset, end) =
            (vectors.start * VECTOR_BYTES, pixel_bytes.min(vectors.end * VECTOR_BYTES));
        let mut direct = MaybeUninit::<[V; TILE]>::uninit();
        // SAFETY: only the first `output_count` pixels are accessed, and the stores end at the last channel.
        // The first subvector of each vector writes `direct`.
        unsafe {
            while offset < end {
                let (vector, lane_offset) = (offset / VECTOR_BYTES, offset % VECTOR_BYTES);
                let acc: [V; TILE] = if has_outlier {
                    if lane_offset == 0 {
                        direct.write(self.convolve_directly(tile, vector));
                    }
                    let source = direct.as_ptr().cast::<u8>().add(lane_offset);
                    array_from_fn(|x| load_subvector(source.add(x * VECTOR_BYTES)))
                } else {
                    let source = products
                        .add((vector - vectors.start) * PRODUCT_VECTOR_STRIDE + lane_offset);
                    transform_products::<V, f32>(array_from_fn(|x| {
                        load_subvector(source.add(x * VECTOR_BYTES))
                    }))
                };
                let row = OutputRow {
                    output: (destination.wrapping_add(offset).cast_mut(), output_stride),
                    residual: residual
                        .map(|(source, stride)| (source.wrapping_add(offset), stride)),
                    pixel_count: tile.output_count,
                    remaining_bytes: end - offset,
                };
                row.store(acc, Activation::load_affine_subvector::<V>(params, offset), epilogue);
                offset += const { subvector_bytes::<V>() };
            }
        }
    }

    /// Returns one vector of a tile's accumulators, computed from the untransformed weights.
    ///
    /// # Safety
    ///
    /// `tile` and `vector` must be within a valid step.
    #[inline(always)]
    unsafe fn convolve_directly<V: Vector>(&self, tile: Tile, vector: usize) -> [V; TILE] {
        let Winograd1d { input_channels, dilation, input, tap_groups, .. } = self.step;
        V::with_target_features(
            #[inline(always)]
            // SAFETY: only taps of the tile's outputs are read, and `vector` has three weights for each word.
            move || unsafe {
                let mut weights = self.weights.add(vector * self.step.k_words() * 3 * VECTOR_BYTES);
                let mut acc = [V::splat_i32(0); TILE];
                for &TapGroup { offset, tap_count } in tap_groups {
                    for channel in 0..input_channels {
                        let source = self
                            .input
                            .wrapping_add(input.offset_of(&tile.origin) + offset + 4 * channel);
                        for (x, acc) in acc.iter_mut().enumerate().take(tile.output_count) {
                            for tap in 0..tap_count {
                                let value = V::load_splat(
                                    source.add((x + tap) * dilation * input.strides[3]),
                                );
                                *acc =
                                    value.mul_add(V::load(weights.add(tap * VECTOR_BYTES)), *acc);
                            }
                        }
                        weights = weights.add(3 * VECTOR_BYTES);
                    }
                }
                acc
            },
        )
    }
}

/// Adds those of `values` that are at `points` to `sum`.
#[inline(always)]
fn add_points<V: Vector>(mut sum: V, values: [V; POINTS], points: Range<usize>) -> V {
    unroll!(point < POINTS, {
        if points.contains(&point) {
            sum = sum.add(values[point]);
        }
    });
    sum
}
