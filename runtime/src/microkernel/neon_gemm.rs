//! The GEMM loops of AArch64, for tiles that are one vector wide.
//!
//! Six rows have 24 of the 32 registers as accumulators, which leaves too few for a vector of weights
//! beside the inputs. So these loops take the weights one register at a time.

use crate::microkernel::tile::{KSegment, Microkernel, Product, WeightCursor};
use crate::simd::arm::instructions::{prefetch, sdot_lane, usmmla};
use crate::simd::registers::cast;
use crate::simd::vector::Vector;
use crate::simd::{opaque, unroll};
use core::arch::aarch64::*;

/// The distance at which a tile prefetches its weights from L2.
const PREFETCH_ROWS: usize = 8;

/// The registers of each row's accumulators.
type Tile<const MR: usize> = [[int32x4_t; 4]; MR];

/// Runs [`Microkernel::accumulate`] and returns true, if this module has a loop for the tile.
///
/// # Safety
///
/// As for [`Microkernel::accumulate`].
#[inline(always)]
pub(super) unsafe fn try_accumulate<
    V: Vector,
    M: Microkernel,
    const MR: usize,
    const NR_VECTORS: usize,
>(
    acc: &mut [[V; NR_VECTORS]; MR],
    windows: [*const u8; MR],
    segments: &[KSegment],
    weights: WeightCursor,
) -> bool {
    if const { !V::IS_NEON || M::KR > 1 || NR_VECTORS > 1 } {
        return false;
    }
    // SAFETY: each row is one NEON vector, which is four registers. `V` proves that the CPU has the
    // instructions of the selected loop.
    unsafe {
        let tile = &mut *core::ptr::from_mut(acc).cast::<Tile<MR>>();
        if const { M::USES_INT8_DOT && V::HAS_MATRIX_PRODUCT && MR.is_multiple_of(2) } {
            accumulate_matrices::<M, MR>(tile, windows, segments, weights);
        } else if const {
            matches!(M::PRODUCT, Product::MulAddF32)
                || M::USES_INT8_DOT && !(V::WIDENS_INT8 || V::HAS_MATRIX_PRODUCT || M::ZIPS_ROWS)
        } {
            accumulate_lanes::<M, MR>(tile, windows, segments, weights);
        } else {
            return false;
        }
    }
    true
}

/// Advances by two rows, and prefetches this tile's later rows and a part of the next K block.
#[inline(always)]
fn skip_row_pair(weights: &mut WeightCursor) {
    prefetch::<1>(weights.row, PREFETCH_ROWS * weights.row_stride);
    prefetch::<1>(weights.row, (PREFETCH_ROWS + 1) * weights.row_stride);
    prefetch::<2>(weights.prefetch_address, weights.prefetch_stride);
    weights.prefetch_address = weights.prefetch_address.wrapping_add(2 * weights.prefetch_stride);
    weights.row = weights.row.wrapping_add(2 * weights.row_stride);
}

/// Loads register `index` of the row that is `row` rows after the cursor.
///
/// # Safety
///
/// That row must have a readable vector, and `index` must be below 4.
#[inline(always)]
unsafe fn load_weights(weights: WeightCursor, row: usize, index: usize) -> int32x4_t {
    // SAFETY: the register is part of the vector.
    unsafe {
        weights.row.add(row * weights.row_stride).cast::<int32x4_t>().add(index).read_unaligned()
    }
}

/// Loads the word at `source` into the first lane.
///
/// # Safety
///
/// `source` must be valid for reads of 4 bytes.
#[inline(always)]
unsafe fn load_word(source: *const u8) -> int32x4_t {
    // SAFETY: the read covers exactly the 4 bytes.
    unsafe { vsetq_lane_s32::<0>(source.cast::<i32>().read_unaligned(), vdupq_n_s32(0)) }
}

/// Loads four words of each window at once, and multiplies by each of their lanes.
///
/// # Safety
///
/// As for [`Microkernel::accumulate`]. An int8 microkernel needs `dotprod`.
#[inline(always)]
unsafe fn accumulate_lanes<M: Microkernel, const MR: usize>(
    tile: &mut Tile<MR>,
    windows: [*const u8; MR],
    segments: &[KSegment],
    mut weights: WeightCursor,
) {
    // SAFETY: each word of a segment is read once, with one row of weights.
    unsafe {
        let mut inputs = [vdupq_n_s32(0); MR];
        for &KSegment { offset, length } in segments {
            let (mut offset, main_end, end) =
                (offset, offset + length / 4 * 16, offset + 4 * length);
            while offset != main_end {
                unroll!(row < MR, {
                    inputs[row] = windows[row].add(offset).cast::<int32x4_t>().read_unaligned()
                });
                multiply_lane::<M, MR, 0>(tile, inputs, weights);
                multiply_lane::<M, MR, 1>(tile, inputs, weights);
                skip_row_pair(&mut weights);
                multiply_lane::<M, MR, 2>(tile, inputs, weights);
                multiply_lane::<M, MR, 3>(tile, inputs, weights);
                skip_row_pair(&mut weights);
                offset = opaque(offset + 16);
            }
            while offset != end {
                unroll!(row < MR, { inputs[row] = load_word(windows[row].add(offset)) });
                multiply_lane::<M, MR, 0>(tile, inputs, weights);
                weights.row = weights.row.wrapping_add(weights.row_stride);
                offset = opaque(offset + 4);
            }
        }
    }
}

/// Accumulates lane `LANE` of each input, times the row that is `LANE % 2` rows after the cursor.
///
/// # Safety
///
/// That row must have a readable vector. An int8 microkernel needs `dotprod`.
#[inline(always)]
unsafe fn multiply_lane<M: Microkernel, const MR: usize, const LANE: i32>(
    tile: &mut Tile<MR>,
    inputs: [int32x4_t; MR],
    weights: WeightCursor,
) {
    // SAFETY: `index < 4`, and every cast is between registers.
    unsafe {
        unroll!(index < 4, {
            let weight = load_weights(weights, LANE as usize % 2, index);
            unroll!(row < MR, {
                let (sum, input) = (tile[row][index], inputs[row]);
                tile[row][index] = if const { M::USES_INT8_DOT } {
                    sdot_lane::<LANE>(sum, weight, veorq_s32(input, cast(vdupq_n_u8(128))))
                } else {
                    cast(vfmaq_laneq_f32::<LANE>(cast(sum), cast(weight), cast(input)))
                };
            });
        });
    }
}

/// Multiplies two words of two windows by the weights of two channels in each instruction.
///
/// # Safety
///
/// As for [`Microkernel::accumulate`]. The CPU must have `i8mm`, and `MR` must be even.
#[inline(always)]
unsafe fn accumulate_matrices<M: Microkernel, const MR: usize>(
    tile: &mut Tile<MR>,
    windows: [*const u8; MR],
    segments: &[KSegment],
    mut weights: WeightCursor,
) {
    transpose_halves(tile);
    // SAFETY: each word of a segment is read once, with one row of weights.
    unsafe {
        let mut inputs = [vdupq_n_s32(0); MR];
        for &KSegment { offset, length } in segments {
            let (mut offset, end) = (offset, offset + length / 2 * 8);
            while offset != end {
                unroll!(pair < MR / 2, {
                    inputs[pair] = vcombine_s32(
                        windows[2 * pair].add(offset).cast::<int32x2_t>().read_unaligned(),
                        windows[2 * pair + 1].add(offset).cast::<int32x2_t>().read_unaligned(),
                    )
                });
                unroll!(index < 4, {
                    let columns = if const { M::ZIPS_ROWS } {
                        let (row, first) = (index / 2, index % 2 * 2);
                        int32x4x2_t(
                            load_weights(weights, row, first),
                            load_weights(weights, row, first + 1),
                        )
                    } else {
                        vzipq_s32(load_weights(weights, 0, index), load_weights(weights, 1, index))
                    };
                    multiply_matrices(tile, index, inputs, columns);
                });
                skip_row_pair(&mut weights);
                offset = opaque(offset + 8);
            }
            if length % 2 == 1 {
                unroll!(pair < MR / 2, {
                    inputs[pair] = vcombine_s32(
                        vget_low_s32(load_word(windows[2 * pair].add(offset))),
                        vget_low_s32(load_word(windows[2 * pair + 1].add(offset))),
                    )
                });
                unroll!(index < 4, {
                    // The second word of each input is zero.
                    let row = load_weights(weights, 0, index);
                    multiply_matrices(tile, index, inputs, vzipq_s32(row, row));
                });
                weights.row = weights.row.wrapping_add(weights.row_stride);
            }
        }
    }
    transpose_halves(tile);
}

/// Accumulates the four channels of register `index`. Each of `columns` has two words of two channels.
///
/// # Safety
///
/// The CPU must have `i8mm`.
#[inline(always)]
unsafe fn multiply_matrices<const MR: usize>(
    tile: &mut Tile<MR>,
    index: usize,
    inputs: [int32x4_t; MR],
    columns: int32x4x2_t,
) {
    unroll!(half < 2, {
        unroll!(pair < MR / 2, {
            let sum = &mut tile[2 * pair + half][index];
            // SAFETY: the CPU has `i8mm`.
            *sum = unsafe { usmmla(*sum, inputs[pair], [columns.0, columns.1][half]) };
        });
    });
}

/// Converts the registers of each pair of rows to matrices of two rows by two channels, or back.
#[inline(always)]
fn transpose_halves<const MR: usize>(tile: &mut Tile<MR>) {
    unroll!(pair < MR / 2, {
        unroll!(index < 4, {
            // SAFETY: the target has NEON, and every cast is between registers.
            unsafe {
                let (a, b) = (cast(tile[2 * pair][index]), cast(tile[2 * pair + 1][index]));
                tile[2 * pair][index] = cast(vzip1q_s64(a, b));
                tile[2 * pair + 1][index] = cast(vzip2q_s64(a, b));
            }
        });
    });
}
