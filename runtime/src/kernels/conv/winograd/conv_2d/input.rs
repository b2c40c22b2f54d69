//! The input transform of F(4x4, 3x3).

use crate::kernels::conv::winograd::conv_2d::params::{Winograd, WinogradJob};
use crate::kernels::conv::winograd::outliers::InputTile;
use crate::kernels::conv::winograd::products::QUAD;
use crate::kernels::conv::winograd::transforms::{POINTS, SCALES, TILE, transform_inputs};
use crate::simd::subvector::{for_each_subvector, load_subvector, store_subvector};
use crate::simd::vector::{BLOCK_BYTES, LANES, VECTOR_BYTES, Vector, mask_first_lanes};
use crate::simd::{opaque, unroll};
use crate::step::strided::{increment_index, unravel_index};
use core::mem::MaybeUninit;
use core::ops::Range;

/// With fewer input channels, detecting the zero ones costs more than it saves.
const MIN_SPARSE_CHANNELS: usize = 64;

/// Returns a bit for each of `tiles`, set if the tile needs direct convolution.
///
/// # Safety
///
/// `job` must be that of a valid step, `tiles` must be at most 64 of its tiles, and `energies` must be those
/// that [`transform_input_tiles`] wrote for them.
#[inline(always)]
pub(super) unsafe fn find_outliers<V: Vector>(
    job: &WinogradJob<'_>,
    tiles: Range<usize>,
    energies: *const V,
) -> u64 {
    let Winograd { output_shape: [_, height, width], input_channels, input, .. } = *job.step;
    let grid = job.step.tile_grid();
    V::with_target_features(
        #[inline(always)]
        move || {
            let (mut index, mut mask) = (unravel_index(tiles.start, grid), 0);
            for bit in 0..tiles.len() {
                let [image, y, x] = [index[0], index[1] * TILE, index[2] * TILE];
                let tile = InputTile {
                    origin: job.input.wrapping_add(input.offset_of(&[image, y, x])),
                    row_stride: input.strides[1],
                    pixel_stride: input.strides[2],
                    channel_count: input_channels,
                    output_size: [TILE.min(height - y), TILE.min(width - x)],
                };
                // SAFETY: the input is padded to whole tiles, and each tile has an energy.
                mask |= u64::from(unsafe { tile.has_outlier(energies.add(bit).read()) }) << bit;
                increment_index(&mut index, grid);
            }
            mask
        },
    )
}

/// Transforms `tiles` into `transformed`, and writes each tile's sum of squares, spread over the lanes, to
/// `energies`. Lists in `active_channels` channel 0 and every channel that may be nonzero, and returns their count.
///
/// # Safety
///
/// `job` must be that of a valid step, and `tiles` those of one of its tasks. `transformed` must be valid
/// for writes of `products_offset` bytes, `active_channels` of `input_channels` entries, and `energies` of
/// a vector for each tile.
#[inline(always)]
pub(super) unsafe fn transform_input_tiles<V: Vector>(
    job: &WinogradJob<'_>,
    tiles: Range<usize>,
    transformed: *mut u8,
    active_channels: *mut u32,
    energies: *mut V,
) -> usize {
    let (strides, grid) = (job.step.input_strides(), job.step.tile_grid());
    let [_, row_stride, pixel_stride] = job.step.input.strides;
    // The in-register weight transform omits the denominators, so they are applied to the inputs.
    let (applies_scales, channel_count) =
        (job.transformed_weights.is_none(), job.step.input_channels);
    let (first_index, mut active_count) = (unravel_index(tiles.start, grid), 0);
    // `[y][x]`: a tile after the transform of its rows.
    let mut buffer = MaybeUninit::<[[V; POINTS]; POINTS]>::uninit();
    let buffer = buffer.as_mut_ptr().cast::<V>();
    let locate_entry = |y: usize, x: usize| buffer.wrapping_add(y * POINTS + x).cast::<u8>();
    for vector in 0..channel_count.div_ceil(LANES) {
        let mut index = first_index;
        let mut active_mask =
            if channel_count < MIN_SPARSE_CHANNELS { u16::MAX } else { u16::from(vector == 0) };
        let lane_mask = mask_first_lanes::<V>(channel_count - vector * LANES);
        for tile in 0..tiles.len() {
            let origin = job.step.input.offset_of(&[index[0], index[1] * TILE, index[2] * TILE]);
            let mut source = job.input.wrapping_add(origin + vector * VECTOR_BYTES);
            let mut destination = transformed.wrapping_add(
                tile / QUAD * strides.quad + tile % QUAD * strides.tile + vector * strides.vector,
            );
            if active_mask != u16::MAX {
                // SAFETY: the input is padded to whole tiles.
                active_mask |= unsafe { compute_tile_mask::<V>(source, row_stride, pixel_stride) };
            }
            // SAFETY: the input is padded to whole tiles, the first loop fills `buffer`, and `products_offset`
            // covers all points of `tiles_per_task` tiles in either layout.
            unsafe {
                let mut squares = [V::splat_i32(0); VECTOR_BYTES / BLOCK_BYTES];
                unroll!(y < POINTS on V, {
                    for_each_subvector::<V>(#[inline(always)] |offset| {
                        let mut row = [V::splat_i32(0); POINTS];
                        unroll!(x < POINTS, { row[x] = load_subvector(source.add(x * pixel_stride + offset)) });
                        let mut row_squares = row[0].mul(row[0]);
                        unroll!(x < POINTS - 1, { row_squares = row[x + 1].mul_add(row[x + 1], row_squares) });
                        squares[offset / BLOCK_BYTES] = squares[offset / BLOCK_BYTES].add(row_squares);
                        row = transform_inputs::<V, f32>(row);
                        unroll!(x < POINTS, { store_subvector(row[x], locate_entry(y, x).add(offset)) });
                    });
                    source = source.wrapping_add(row_stride);
                });
                let mut energy = V::splat_i32(0);
                for_each_subvector::<V>(
                    #[inline(always)]
                    |offset| {
                        store_subvector(
                            squares[offset / BLOCK_BYTES],
                            (&raw mut energy).cast::<u8>().add(offset),
                        )
                    },
                );
                let previous =
                    if vector == 0 { V::splat_i32(0) } else { energies.add(tile).read() };
                energies.add(tile).write(previous.add(energy.and(lane_mask)));
                unroll!(x < POINTS on V, {
                    for_each_subvector::<V>(#[inline(always)] |offset| {
                        let mut column = [V::splat_i32(0); POINTS];
                        unroll!(y < POINTS, { column[y] = load_subvector(locate_entry(y, x).add(offset)) });
                        column = transform_inputs::<V, f32>(column);
                        if applies_scales {
                            unroll!(y < POINTS, { column[y] = column[y].mul(V::splat_f32(SCALES[y] * SCALES[x])) });
                        }
                        unroll!(y < POINTS, { store_subvector(column[y], destination.add(y * strides.point_row + offset)) });
                    });
                    destination = destination.wrapping_add(strides.point);
                });
            }
            increment_index(&mut index, grid);
        }
        for channel in vector * LANES..channel_count.min((vector + 1) * LANES) {
            // SAFETY: `active_count <= channel < input_channels`.
            unsafe { active_channels.add(active_count).write(channel as u32) };
            active_count += usize::from(active_mask >> (channel % LANES) & 1);
        }
    }
    active_count
}

/// Returns a bit for each lane that is nonzero in any pixel of an input tile.
///
/// # Safety
///
/// A vector must be readable at each of the 6x6 pixels from `origin`.
#[inline(always)]
unsafe fn compute_tile_mask<V: Vector>(
    origin: *const u8,
    row_stride: usize,
    pixel_stride: usize,
) -> u16 {
    let mut union = V::splat_i32(0);
    for y in 0..opaque(POINTS) {
        let mut row_union = V::splat_i32(0);
        unroll!(x < POINTS, {
            // SAFETY: `y` and `x` are below 6.
            row_union =
                row_union.or(unsafe { V::load(origin.add(y * row_stride + x * pixel_stride)) })
        });
        union = union.or(row_union);
    }
    union.nonzero_mask()
}
