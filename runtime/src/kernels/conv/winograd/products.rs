//! The GEMMs of a Winograd convolution: one for each point, with M = tiles and K = input channels.

use crate::kernels::conv::winograd::transforms::{POINTS, WEIGHT_FACTORS, transform_weights};
use crate::microkernel::config::{Panel, dispatch_tiles};
use crate::microkernel::gemm::accumulate_word;
use crate::microkernel::tile::WeightCursor;
use crate::microkernel::{F32Gemm, F32GemmKr2, KSegment, Microkernel, PANEL_BYTES};
use crate::simd::vector::{LANES, VECTOR_BYTES, Vector};
use crate::simd::{opaque, prefetch, prefetch_l1, repeat_steps, unroll};
use core::mem::MaybeUninit;
use core::ops::Range;

/// The size of one vector of products at all 36 points, plus a cache line against set conflicts.
pub const PRODUCT_BYTES: usize = (POINTS * POINTS + 1) * VECTOR_BYTES;

/// The size of the untransformed 3x3 weights from one input channel to 16 output channels.
pub const FILTER_BYTES: usize = 9 * VECTOR_BYTES;

/// The tiles that share one in-register transform of the weights: a *quad*.
pub const QUAD: usize = 4;

/// The input channels whose untransformed weights stay in L1 across all points and tiles.
pub const KC: usize = 48;

/// The input channels whose transformed weights stay in L2, beside the prefetched next ones.
const TRANSFORMED_KC: usize = 512;

/// The byte strides of transformed inputs.
#[derive(Clone, Copy)]
pub struct InputStrides {
    pub point_row: usize,
    pub point: usize,
    pub quad: usize,
    /// Between the tiles of a quad.
    pub tile: usize,
    /// Between vectors of channels.
    pub vector: usize,
}

impl InputStrides {
    /// `[point][tile][channel]`, for transformed weights.
    #[inline(always)]
    pub const fn point_major(point: usize, tile: usize) -> Self {
        Self { point_row: POINTS * point, point, quad: QUAD * tile, tile, vector: VECTOR_BYTES }
    }

    /// `[quad][vector][point][tile][16]`, for untransformed weights.
    #[inline(always)]
    pub const fn quad_major(vector_count: usize) -> Self {
        let point = QUAD * VECTOR_BYTES;
        let vector = POINTS * POINTS * point;
        Self {
            point_row: POINTS * point,
            point,
            quad: vector_count * vector,
            tile: VECTOR_BYTES,
            vector,
        }
    }
}

/// A task's transformed inputs, and the buffer for their products, `[tile][vector][point][16]`.
///
/// It is *valid* if `inputs` is readable for `MAX_MR` tiles past `tile_count`, `products` is accessible for
/// `tile_count` tiles (whole quads, for untransformed weights), and the active channels are below
/// `channel_count`.
#[derive(Clone, Copy)]
pub struct BatchedGemm<'a> {
    pub inputs: *const u8,
    pub input_strides: InputStrides,
    pub channel_count: usize,
    /// The active input channels, followed by [`KC`] entries that serve only for prefetching.
    pub channels: &'a [u32],
    pub tile_count: usize,
    pub products: *mut u8,
    pub product_tile_stride: usize,
    /// Only [`BatchedGemm::multiply_transformed`] reads the two product strides. The other methods use
    /// [`PRODUCT_BYTES`] for each tile.
    pub product_vector_stride: usize,
}

impl BatchedGemm<'_> {
    /// Multiplies by `vector_count` vectors of one panel of transformed weights.
    ///
    /// # Safety
    ///
    /// `self` must be valid and point-major, and `weights` must have `point_count * channel_count` rows,
    /// `row_stride` bytes apart, of `vector_count` readable vectors.
    #[inline(always)]
    pub unsafe fn multiply_transformed<V: Vector>(
        &self,
        weights: *const u8,
        row_stride: usize,
        point_count: usize,
        vector_count: usize,
    ) {
        // The remainder tiles read a call's weights a second time, so those must be small.
        let points_per_call = if self.channel_count * row_stride <= 4096 { point_count } else { 1 };
        let active_count = self.channels.len() - KC;
        let (mut first, mut start) = (0, 0);
        while first < point_count {
            let end = active_count.min(start + TRANSFORMED_KC);
            let panel = PointsPanel {
                gemm: *self,
                weights,
                row_stride,
                points: first..first + points_per_call,
                k_block: start..end,
            };
            // SAFETY: the points end at `point_count`, and the counts are those of the operands.
            unsafe { dispatch_tiles::<V, _>(&panel, self.tile_count, vector_count) };
            (first, start) =
                if end < active_count { (first, end) } else { (first + points_per_call, 0) };
        }
    }

    /// Multiplies by the transformed weights of up to 16 output channels, with two input channels in each step.
    /// Lane `i` has input channel `i % 2`, and output channel `i` in a step's first vector or `i ^ 1` in its second.
    ///
    /// # Safety
    ///
    /// `self` must be valid and point-major, `MR` must be at most `MAX_MR`, and `weights` must be readable
    /// as `[36][channel_count.div_ceil(2)][2]` vectors.
    #[inline(always)]
    pub unsafe fn multiply_kr2<V: Vector, const MR: usize>(&self, weights: *const u8) {
        let Self { inputs, input_strides: strides, channel_count, tile_count, products, .. } =
            *self;
        let row_stride = 2 * VECTOR_BYTES;
        V::with_target_features(
            #[inline(always)]
            // SAFETY: a register tile reads less than `MR` tiles past `tile_count`, and stores none of them.
            move || unsafe {
                for point in 0..POINTS * POINTS {
                    let weights = weights.add(point * channel_count.div_ceil(2) * row_stride);
                    let mut first_tile = 0;
                    while first_tile < tile_count {
                        let (mut acc, mut rows) = ([[V::splat_i32(0); 2]; MR], [inputs; MR]);
                        unroll!(row < MR, {
                            rows[row] = inputs
                                .add(point * strides.point + (first_tile + row) * strides.tile)
                        });
                        let segments = &[KSegment { offset: 0, length: channel_count }];
                        F32GemmKr2::accumulate(
                            &mut acc,
                            rows,
                            segments,
                            WeightCursor::new(weights, row_stride),
                        );
                        unroll!(row < MR, {
                            if first_tile + row < tile_count {
                                let [first, second] = acc[row];
                                let offset =
                                    (first_tile + row) * PRODUCT_BYTES + point * VECTOR_BYTES;
                                first.add(second.shuffle_xor::<1>()).store(products.add(offset));
                            }
                        });
                        first_tile += MR;
                    }
                }
            },
        );
    }

    /// Multiplies by the weights of 16 output channels, which it transforms in registers.
    ///
    /// # Safety
    ///
    /// `self` must be valid and quad-major, and `weights` must have [`FILTER_BYTES`] for each channel.
    #[inline(always)]
    pub unsafe fn multiply_untransformed<V: Vector>(&self, weights: *const u8) {
        let quad_count = self.tile_count.div_ceil(QUAD);
        let prefetch_bytes = FILTER_BYTES.div_ceil(quad_count * POINTS);
        let active_count = self.channels.len() - KC;
        let mut start = 0;
        while start < active_count {
            let end = active_count.min(start + KC);
            let mut prefetch_address = weights;
            for quad in 0..quad_count {
                macro_rules! point_rows {
                    ($($y:literal)+) => {$(
                        // SAFETY: the tiles are within a quad of the block, and `end <= active_count`.
                        V::with_target_features(#[inline(always)] move || unsafe {
                            if const { V::REGISTER_COUNT >= 8 } {
                                self.accumulate_point_row::<V, $y, QUAD>(
                                    weights, quad * QUAD, start..end, prefetch_address, prefetch_bytes,
                                );
                            } else {
                                for tile in quad * QUAD..self.tile_count.min((quad + 1) * QUAD) {
                                    self.accumulate_point_row::<V, $y, 1>(
                                        weights, tile, start..end, prefetch_address, prefetch_bytes,
                                    );
                                }
                            }
                        });
                        prefetch_address = prefetch_address.wrapping_add(prefetch_bytes);
                    )+};
                }
                point_rows!(0 1 2 3 4 5);
            }
            start += KC;
        }
    }

    /// Accumulates a K block into the products of point row `Y`, for `MR` tiles. It prefetches
    /// `prefetch_bytes` of each filter of the next K block, whose channel 0 is at `prefetch_address`.
    ///
    /// # Safety
    ///
    /// As for [`BatchedGemm::multiply_untransformed`]. The tiles must be within one quad of the block, and
    /// `k_block` must index the active channels.
    #[inline(always)]
    unsafe fn accumulate_point_row<V: Vector, const Y: usize, const MR: usize>(
        &self,
        weights: *const u8,
        first_tile: usize,
        k_block: Range<usize>,
        prefetch_address: *const u8,
        prefetch_bytes: usize,
    ) {
        // Only the quad stride depends on the channel count.
        let strides = const { InputStrides::quad_major(0) };
        let tile_offset =
            first_tile / QUAD * self.input_strides.quad + first_tile % QUAD * strides.tile;
        let inputs = self.inputs.wrapping_add(tile_offset + Y * strides.point_row);
        let products =
            self.products.wrapping_add(first_tile * PRODUCT_BYTES + Y * POINTS * VECTOR_BYTES);
        let product =
            |tile: usize, x: usize| products.wrapping_add(tile * PRODUCT_BYTES + x * VECTOR_BYTES);
        // SAFETY: both closures are called for a `k` of `k_block`. Each active channel has a filter, and `KC`
        // entries follow the active channels.
        let (transform, locate_inputs) = unsafe {
            (
                #[inline(always)]
                |k: usize| {
                    let next_channel = *self.channels.get_unchecked(k + KC) as usize;
                    let address = prefetch_address.wrapping_add(next_channel * FILTER_BYTES);
                    prefetch(address);
                    prefetch(address.wrapping_add(prefetch_bytes / 2));
                    let filter =
                        weights.add(*self.channels.get_unchecked(k) as usize * FILTER_BYTES);
                    let mut columns = [V::splat_i32(0); 3];
                    unroll!(x < 3, {
                        columns[x] = transform_filter_column::<V, Y>(filter.add(x * VECTOR_BYTES))
                    });
                    transform_weights(columns)
                },
                #[inline(always)]
                |k: usize| {
                    let channel = *self.channels.get_unchecked(k) as usize;
                    inputs.wrapping_add(channel / LANES * strides.vector + channel % LANES * 4)
                },
            )
        };
        let has_previous = k_block.start > 0;
        // SAFETY: the inputs and products hold whole quads, and a K block has at most `KC` channels.
        unsafe {
            if const { MR * POINTS <= V::REGISTER_COUNT || MR == 1 } {
                let mut acc = [[V::splat_i32(0); POINTS]; MR];
                if has_previous {
                    unroll!(tile < MR, {
                        unroll!(x < POINTS, { acc[tile][x] = V::load(product(tile, x)) })
                    });
                }
                for k in k_block {
                    let (transformed, inputs) = (transform(k), locate_inputs(k));
                    unroll!(x < POINTS, {
                        unroll!(tile < MR, {
                            let input =
                                V::load_splat(inputs.add(x * strides.point + tile * strides.tile));
                            acc[tile][x] = input.mul_add(transformed[x], acc[tile][x]);
                        });
                    });
                }
                return unroll!(tile < MR, {
                    unroll!(x < POINTS, { acc[tile][x].store(product(tile, x)) })
                });
            }
            // The accumulators of only one point fit in registers, so the transformed weights go through L1.
            let mut buffer = MaybeUninit::<[([V; POINTS], *const u8); KC]>::uninit();
            let (steps, step_count) =
                (buffer.as_mut_ptr().cast::<([V; POINTS], *const u8)>(), k_block.len());
            for (step, k) in k_block.enumerate() {
                steps.add(step).write((transform(k), locate_inputs(k)));
            }
            for x in 0..opaque(POINTS).min(POINTS) {
                let mut acc = [V::splat_i32(0); MR];
                if has_previous {
                    unroll!(tile < MR, { acc[tile] = V::load(product(tile, x)) });
                }
                for (transformed, inputs) in core::slice::from_raw_parts(steps, step_count) {
                    unroll!(tile < MR, {
                        let input =
                            V::load_splat(inputs.add(x * strides.point + tile * strides.tile));
                        acc[tile] = input.mul_add(transformed[x], acc[tile]);
                    });
                }
                unroll!(tile < MR, { acc[tile].store(product(tile, x)) });
            }
        }
    }
}

/// Evaluates one column of a 3x3 filter at point `Y`.
///
/// # Safety
///
/// `column` must address a vector in the first row of a readable filter.
#[inline(always)]
unsafe fn transform_filter_column<V: Vector, const Y: usize>(column: *const u8) -> V {
    // SAFETY: a filter has three rows of three vectors.
    let [a, b, c] = unsafe {
        [
            V::load(column),
            V::load(column.add(3 * VECTOR_BYTES)),
            V::load(column.add(6 * VECTOR_BYTES)),
        ]
    };
    let [_, b_factor, c_factor] = WEIGHT_FACTORS[Y];
    match Y {
        3 | 4 => c.mul_add(V::splat_f32(c_factor), b.mul_add(V::splat_f32(b_factor), a)),
        _ => transform_weights([a, b, c])[Y],
    }
}

/// One K block of one panel of the GEMMs at a range of points.
#[derive(Clone)]
struct PointsPanel<'a> {
    gemm: BatchedGemm<'a>,
    weights: *const u8,
    row_stride: usize,
    points: Range<usize>,
    /// Indices of the active channels. A block after the first adds to the products.
    k_block: Range<usize>,
}

impl Panel for PointsPanel<'_> {
    #[inline(always)]
    unsafe fn compute_tiles<V: Vector, const MR: usize, const NR_VECTORS: usize>(
        &self,
        rows: Range<usize>,
        first_vector: usize,
    ) {
        let BatchedGemm {
            inputs,
            input_strides: strides,
            channel_count,
            products,
            product_tile_stride,
            product_vector_stride,
            ..
        } = self.gemm;
        let (channels, row_stride) = (&self.gemm.channels[self.k_block.clone()], self.row_stride);
        let block_bytes = channel_count.min(TRANSFORMED_KC) * row_stride;
        // Each tile prefetches this many 1/256 bytes of every row of the next block's weights.
        let prefetch_step = (row_stride << 8) / self.gemm.tile_count;
        for point in self.points.clone() {
            let weights = self
                .weights
                .wrapping_add(point * channel_count * row_stride + first_vector * VECTOR_BYTES);
            let next_weights =
                self.weights.wrapping_add(point * channel_count * row_stride + block_bytes);
            // The barrier keeps the prefetch from getting a multiplication of its own.
            let far_weights = weights.wrapping_add(block_bytes).map_addr(opaque);
            let mut first_row = rows.start;
            while first_row < rows.end {
                let mut input_rows =
                    [inputs.wrapping_add(point * strides.point + first_row * strides.tile); MR];
                unroll!(row < MR, {
                    input_rows[row] = input_rows[row].wrapping_add(row * strides.tile)
                });
                let prefetch_addresses = [first_row, first_row + MR].map(|tile| {
                    next_weights.wrapping_add(((tile * prefetch_step) >> 8).min(row_stride - 1))
                });
                let mut acc = [[V::splat_i32(0); NR_VECTORS]; MR];
                // SAFETY: each active channel has a row of weights. A register tile reads less than `MR`
                // tiles past `tile_count`, and stores none of them.
                unsafe {
                    let mut output = products.add(
                        first_row * product_tile_stride
                            + first_vector * product_vector_stride
                            + point * VECTOR_BYTES,
                    );
                    if self.k_block.start > 0 {
                        unroll!(row < MR, {
                            let last_row = self.gemm.tile_count - 1 - first_row;
                            let sums = output.add(opaque(row.min(last_row)) * product_tile_stride);
                            unroll!(vector < NR_VECTORS, {
                                acc[row][vector] = V::load(sums.add(vector * product_vector_stride))
                            });
                        });
                    }
                    // A pointer needs one register fewer than an index, and x86 has none to spare.
                    let mut entry = channels.as_ptr();
                    repeat_steps::<V, 4>(
                        channels.len(),
                        #[inline(always)]
                        || {
                            let channel = entry.read() as usize;
                            let offset = channel * row_stride;
                            entry = entry.add(1);
                            accumulate_word::<V, F32Gemm, MR, NR_VECTORS>(
                                &mut acc,
                                input_rows,
                                4 * channel,
                                weights.add(offset),
                            );
                            if const { MR > 2 && V::REGISTER_COUNT < 32 } {
                                prefetch_l1(weights.wrapping_add(offset + 8 * PANEL_BYTES));
                                prefetch(far_weights.wrapping_add(offset));
                            } else if const { MR > 2 && NR_VECTORS == 4 } {
                                unroll!(index < 2, {
                                    prefetch(prefetch_addresses[index].wrapping_add(offset))
                                });
                                prefetch(
                                    input_rows[0].wrapping_add(strides.point + channel * 4 * MR),
                                );
                            }
                        },
                    );
                    unroll!(row < MR, {
                        if first_row + row < self.gemm.tile_count {
                            unroll!(vector < NR_VECTORS, {
                                acc[row][vector].store(output.add(vector * product_vector_stride))
                            });
                        }
                        output = output.wrapping_add(product_tile_stride);
                    });
                }
                first_row += MR;
            }
        }
    }
}
