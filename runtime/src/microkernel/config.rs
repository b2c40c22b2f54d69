//! The register tiles of each instruction set, as MR x NR with NR in vectors of 16 lanes.
//!
//! | [`TileSet`]   | AVX-512 (32 vectors fit in registers)        | AVX2, NEON (8) | Portable (4) |
//! | ------------- | -------------------------------------------- | -------------- | ------------ |
//! | `Gemm`        | 6x4, 5x4, 4x4, 1x4, 8x3, 4x3, 8x2, 4x2, 8x1  | 6x1, 4x1, 1x4  | 2x1          |
//! | `SplitK`      | 8x3, 8x2, 8x1                                | 6x1            | 2x1          |
//! | `Channelwise` | 4x4, 1x4, 4x3, 4x2, 8x1                      | 6x1, 1x4       | 2x1          |
//! | `Interleaved` | 4x4, 1x4                                     | 1x4            | 1x4          |
//! | `BytePairs`   | as AVX2                                      | 4x1, 1x1       | 4x1, 1x1     |
//!
//! A `Gemm` of bytes has 6x1 only with VNNI or i8mm, and has 4x1 on WebAssembly.
//!
//! Every entry is a separate instantiation, so each one adds compile time and code size.

use crate::simd::vector::{Int8Dot, LANES, VECTOR_BYTES, Vector};
use core::ops::Range;

/// The accumulator vectors across a panel: the largest NR.
pub const PANEL_VECTORS: usize = 4;

/// The output channels of a full panel.
pub const PANEL_CHANNELS: usize = PANEL_VECTORS * LANES;

/// The bytes of one row of a full panel, in weights or in accumulators.
pub const PANEL_BYTES: usize = PANEL_VECTORS * VECTOR_BYTES;

/// The most accumulator vectors across a layer whose microkernel has `KR > 1`.
pub const MAX_SPLIT_K_VECTORS: usize = 3;

/// The largest MR of any tile.
pub(crate) const MAX_MR: usize = 8;

/// A row of the table above.
#[derive(Clone, Copy)]
pub(crate) enum TileSet {
    /// For `KR = 1`, with smaller tiles for the remainder rows.
    Gemm,
    /// For `KR > 1`: layers with few channels and many pixels.
    SplitK,
    /// For depthwise convolutions and pools, whose rows share few loads.
    Channelwise,
    /// For microkernels that compute the four vectors of a panel together.
    Interleaved,
    /// For int8 without a dot product instruction. One vector's weights stay in L1 for all rows.
    BytePairs,
}

/// A matrix of outputs, up to [`PANEL_VECTORS`] vectors wide.
pub(crate) trait Panel: Clone {
    const TILE_SET: TileSet = TileSet::Gemm;
    /// Whether the products are [`Vector::dot_u8i8`].
    const MULTIPLIES_BYTES: bool = false;

    /// Returns true if K is so short that stores dominate. MR is then 4 instead of 6 or 8.
    #[inline(always)]
    fn has_short_k(&self) -> bool {
        false
    }

    /// Returns the rows that tiles of one vector compute before they move to the next vector. They are
    /// rounded up to whole tiles.
    #[inline(always)]
    fn count_pass_rows(&self) -> usize {
        1
    }

    /// Computes `NR_VECTORS` vectors from `first_vector` on, in tiles of `MR` rows. The last tile may
    /// extend up to `MR - 1` rows past the end of `rows`.
    ///
    /// # Safety
    ///
    /// The panel's addresses must be those of a valid step, and the rows and vectors must be within it.
    unsafe fn compute_tiles<V: Vector, const MR: usize, const NR_VECTORS: usize>(
        &self,
        rows: Range<usize>,
        first_vector: usize,
    );
}

/// Returns the rows to cover with tiles of `mr`: all but a remainder of at most `max_remainder`.
#[inline(always)]
fn count_main_rows(row_count: usize, mr: usize, max_remainder: usize) -> usize {
    if row_count % mr <= max_remainder { row_count - row_count % mr } else { row_count }
}

/// Returns true if the int8 products of `P` need so many registers on `V` that the tile is 4x1.
const fn has_short_int8_tile<V: Vector, P: Panel>() -> bool {
    P::MULTIPLIES_BYTES && (V::WIDENS_INT8 || !matches!(V::INT8_DOT, Int8Dot::Unsigned))
}

/// Computes all of `panel` with the tiles of the instruction set `V`.
///
/// # Safety
///
/// The panel's addresses must be those of a valid step, with `row_count` rows and `vector_count` vectors.
#[inline(always)]
pub(crate) unsafe fn dispatch_tiles<V: Vector, P: Panel>(
    panel: &P,
    row_count: usize,
    vector_count: usize,
) {
    // A constant selects the function, so that the compiler instantiates no tiles of the others.
    let compute: unsafe fn(&P, usize, usize) = const {
        match (P::TILE_SET, V::REGISTER_COUNT) {
            (TileSet::BytePairs, _) => compute_byte_pairs::<V, P>,
            (TileSet::Interleaved, _) => compute_interleaved::<V, P>,
            (TileSet::SplitK, 32..) => compute_wide_split_k::<V, P>,
            (TileSet::Channelwise, 32..) => compute_wide_channelwise::<V, P>,
            (TileSet::Gemm, 32..) => compute_wide_gemm::<V, P>,
            (_, 8..) => compute_narrow::<V, P>,
            _ if has_short_int8_tile::<V, P>() => compute_portable::<V, P, 4>,
            _ => compute_portable::<V, P, 2>,
        }
    };
    // SAFETY: each function has this one's contract.
    unsafe { compute(panel, row_count, vector_count) }
}

/// Calls [`Panel::compute_tiles`] out of line, if there are rows.
///
/// # Safety
///
/// As for that method. An interleaved panel is padded to four vectors.
#[inline(always)]
unsafe fn compute_tiles<V: Vector, P: Panel, const MR: usize, const NR_VECTORS: usize>(
    panel: &P,
    rows: Range<usize>,
    first_vector: usize,
) {
    if !rows.is_empty() {
        V::with_target_features(
            #[inline(always)]
            // SAFETY: the callee has this function's contract.
            move || unsafe { panel.compute_tiles::<V, MR, NR_VECTORS>(rows, first_vector) },
        );
    }
}

/// Computes tiles of one vector. All vectors of some rows are computed together, while those rows' inputs are in L1.
///
/// # Safety
///
/// As for [`dispatch_tiles`], and `rows` must be within the panel.
#[inline(always)]
unsafe fn compute_narrow_tiles<V: Vector, P: Panel, const MR: usize>(
    panel: &P,
    Range { start: mut row, end }: Range<usize>,
    vector_count: usize,
) {
    if row >= end {
        return;
    }
    V::with_target_features(
        #[inline(always)]
        move || {
            // Stores to the output cannot alias a copy, so its loads move out of the loops.
            let panel = panel.clone();
            let pass_rows = panel.count_pass_rows().next_multiple_of(MR);
            while row < end {
                let next_row = end.min(row + pass_rows);
                for vector in 0..vector_count {
                    // SAFETY: the rows end at `end`, and the vector is below `vector_count`.
                    unsafe { panel.compute_tiles::<V, MR, 1>(row..next_row, vector) };
                }
                row = next_row;
            }
        },
    );
}

/// The tiles of [`TileSet::BytePairs`].
///
/// # Safety
///
/// As for [`dispatch_tiles`].
#[inline(always)]
unsafe fn compute_byte_pairs<V: Vector, P: Panel>(
    panel: &P,
    row_count: usize,
    vector_count: usize,
) {
    // SAFETY: each call stays within the panel's rows and vectors.
    unsafe {
        let end = count_main_rows(row_count, 4, 1);
        for vector in 0..vector_count {
            compute_tiles::<V, P, 4, 1>(panel, 0..end, vector);
            compute_tiles::<V, P, 1, 1>(panel, end..row_count, vector);
        }
    }
}

/// The tiles of [`TileSet::Interleaved`].
///
/// # Safety
///
/// As for [`dispatch_tiles`].
#[inline(always)]
unsafe fn compute_interleaved<V: Vector, P: Panel>(panel: &P, row_count: usize, _: usize) {
    // SAFETY: each call stays within the panel's rows and vectors.
    unsafe {
        let mut end = 0;
        if const { V::REGISTER_COUNT >= 32 } {
            end = count_main_rows(row_count, 4, 1);
            compute_tiles::<V, P, 4, 4>(panel, 0..end, 0);
        }
        compute_tiles::<V, P, 1, 4>(panel, end..row_count, 0)
    }
}

/// The tiles of [`TileSet::SplitK`] for 32 vectors.
///
/// # Safety
///
/// As for [`dispatch_tiles`].
#[inline(always)]
unsafe fn compute_wide_split_k<V: Vector, P: Panel>(
    panel: &P,
    row_count: usize,
    vector_count: usize,
) {
    // SAFETY: each call stays within the panel's rows and vectors.
    unsafe {
        match vector_count {
            3 => compute_tiles::<V, P, 8, 3>(panel, 0..row_count, 0),
            2 => compute_tiles::<V, P, 8, 2>(panel, 0..row_count, 0),
            _ => compute_tiles::<V, P, 8, 1>(panel, 0..row_count, 0),
        }
    }
}

/// The tiles of [`TileSet::Channelwise`] for 32 vectors.
///
/// # Safety
///
/// As for [`dispatch_tiles`].
#[inline(always)]
unsafe fn compute_wide_channelwise<V: Vector, P: Panel>(
    panel: &P,
    row_count: usize,
    vector_count: usize,
) {
    // SAFETY: each call stays within the panel's rows and vectors.
    unsafe {
        match vector_count {
            4 if row_count == 1 => compute_tiles::<V, P, 1, 4>(panel, 0..1, 0),
            4 => compute_tiles::<V, P, 4, 4>(panel, 0..row_count, 0),
            3 => compute_tiles::<V, P, 4, 3>(panel, 0..row_count, 0),
            2 => compute_tiles::<V, P, 4, 2>(panel, 0..row_count, 0),
            _ => compute_tiles::<V, P, 8, 1>(panel, 0..row_count, 0),
        }
    }
}

/// The tiles of [`TileSet::Gemm`] for 32 vectors.
///
/// # Safety
///
/// As for [`dispatch_tiles`].
#[inline(always)]
unsafe fn compute_wide_gemm<V: Vector, P: Panel>(panel: &P, row_count: usize, vector_count: usize) {
    // SAFETY: each call stays within the panel's rows and vectors.
    unsafe {
        let end = count_main_rows(row_count, 8, 4);
        match vector_count {
            4 if panel.has_short_k() => {
                let end = count_main_rows(row_count, 4, 1);
                compute_tiles::<V, P, 4, 4>(panel, 0..end, 0);
                compute_tiles::<V, P, 1, 4>(panel, end..row_count, 0);
            }
            4 => {
                // MR = 6 and MR = 5 cover most row counts exactly. A smaller MR is bound by weight loads.
                let mr5_rows = 5 * (row_count.next_multiple_of(6) - row_count);
                let end = if mr5_rows <= row_count {
                    row_count - mr5_rows
                } else {
                    count_main_rows(row_count, 6, 4)
                };
                compute_tiles::<V, P, 6, 4>(panel, 0..end, 0);
                match row_count - end {
                    0 | 1 => compute_tiles::<V, P, 1, 4>(panel, end..row_count, 0),
                    2..=4 => compute_tiles::<V, P, 4, 4>(panel, end..row_count, 0),
                    _ => compute_tiles::<V, P, 5, 4>(panel, end..row_count, 0),
                }
            }
            3 => {
                let end = if panel.has_short_k() { 0 } else { end };
                compute_tiles::<V, P, 8, 3>(panel, 0..end, 0);
                compute_tiles::<V, P, 4, 3>(panel, end..row_count, 0);
            }
            2 => {
                compute_tiles::<V, P, 8, 2>(panel, 0..end, 0);
                compute_tiles::<V, P, 4, 2>(panel, end..row_count, 0);
            }
            _ => compute_tiles::<V, P, 8, 1>(panel, 0..row_count, 0),
        }
    }
}

/// The tiles for 8 vectors.
///
/// # Safety
///
/// As for [`dispatch_tiles`].
#[inline(always)]
unsafe fn compute_narrow<V: Vector, P: Panel>(panel: &P, row_count: usize, vector_count: usize) {
    // SAFETY: each call stays within the panel's rows and vectors.
    unsafe {
        let is_short = const { has_short_int8_tile::<V, P>() };
        let mut end = row_count;
        if const { !matches!(P::TILE_SET, TileSet::SplitK) }
            && vector_count == 4
            && row_count % if is_short { 4 } else { 6 } == 1
        {
            end -= 1;
        }
        if const { has_short_int8_tile::<V, P>() } {
            compute_narrow_tiles::<V, P, 4>(panel, 0..end, vector_count);
        } else if const { matches!(P::TILE_SET, TileSet::Gemm) } {
            // Two tiles of 4 rows are faster than one of 6 and one that is half empty.
            let main_rows =
                count_main_rows(end, 6, 4) - if end % 6 == 2 && end > 2 { 6 } else { 0 };
            compute_narrow_tiles::<V, P, 6>(panel, 0..main_rows, vector_count);
            compute_narrow_tiles::<V, P, 4>(panel, main_rows..end, vector_count);
        } else {
            compute_narrow_tiles::<V, P, 6>(panel, 0..end, vector_count);
        }
        if const { !matches!(P::TILE_SET, TileSet::SplitK) } {
            compute_tiles::<V, P, 1, 4>(panel, end..row_count, 0);
        }
    }
}

/// The tiles for 4 vectors.
///
/// # Safety
///
/// As for [`dispatch_tiles`].
#[inline(always)]
unsafe fn compute_portable<V: Vector, P: Panel, const MR: usize>(
    panel: &P,
    row_count: usize,
    vector_count: usize,
) {
    // SAFETY: each call stays within the panel's rows and vectors.
    unsafe { compute_narrow_tiles::<V, P, MR>(panel, 0..row_count, vector_count) }
}
