//! Copies, transposes and prefetches blocks of an operand.

use crate::kernels::attention::head::{Matrix, find_max_magnitude, get_magnitudes};
use crate::simd::vector::{
    BLOCK_BYTES, LANES, VECTOR_BYTES, Vector, array_from_fn, mask_first_lanes,
};
use crate::simd::{prefetch, unroll};
use core::ops::Range;

/// The memory of a block, as `count` contiguous runs that are `stride` bytes apart.
#[derive(Clone, Copy)]
pub(super) struct Runs {
    address: *const u8,
    stride: usize,
    count: usize,
    byte_count: usize,
}

impl Runs {
    pub const EMPTY: Self = Self { address: core::ptr::null(), stride: 0, count: 0, byte_count: 0 };

    /// The first `column_count` columns of `rows`, in a `matrix` whose columns have the stride of one
    /// element, or 0.
    #[inline(always)]
    pub fn of_rows(matrix: Matrix, rows: &Range<usize>, column_count: usize) -> Self {
        Self {
            address: matrix.get_address(rows.start, 0),
            stride: matrix.row_stride,
            count: rows.len(),
            byte_count: column_count * matrix.column_stride,
        }
    }

    /// The `rows` of keys or values, which have `depth` columns.
    #[inline(always)]
    pub fn of_block(matrix: Matrix, rows: &Range<usize>, depth: usize) -> Self {
        match matrix.is_row_major() {
            true => Self::of_rows(matrix, rows, depth),
            false => {
                Self::of_rows(matrix.slice_from(rows.start, 0).transpose(), &(0..depth), rows.len())
            }
        }
    }

    /// Prefetches and removes up to `count` runs.
    #[inline(always)]
    pub fn prefetch_next(&mut self, count: usize) {
        for _ in 0..count.min(self.count) {
            for offset in (0..self.byte_count).step_by(VECTOR_BYTES) {
                prefetch(self.address.wrapping_add(offset));
            }
            self.address = self.address.wrapping_add(self.stride);
            self.count -= 1;
        }
    }
}

/// Returns the length of a block that [`pack_block`] writes in either orientation.
pub(super) fn count_block_vectors(row_count: usize, depth: usize) -> usize {
    (row_count.div_ceil(LANES) | 1) * (depth.div_ceil(LANES) | 1) * LANES
}

/// Copies the `rows` of `source` to `block`, with an odd number of cache lines from each run to the next:
/// the strides of a projection's heads cause cache conflicts. Returns the copy, which is readable up to
/// multiples of 16 rows and columns, and the largest magnitude in it.
///
/// # Safety
///
/// `source` must be the keys or the values of a valid head, with `depth` columns and the `rows`.
#[inline(always)]
pub(super) unsafe fn pack_block<V: Vector>(
    source: Matrix,
    rows: &Range<usize>,
    depth: usize,
    block: &mut [V],
) -> (Matrix, f32) {
    let runs = Runs::of_block(source, rows, depth);
    let (last, mut magnitudes) = ((runs.byte_count - 1) / VECTOR_BYTES, V::splat_i32(0));
    let (stride, last_mask) =
        ((last + 1) | 1, mask_first_lanes(runs.byte_count / 4 - last * LANES));
    for (index, run) in block.chunks_mut(stride).take(runs.count).enumerate() {
        for (vector, packed) in run[..last + 1].iter_mut().enumerate() {
            // SAFETY: the vector starts within a run, and the over-read covers its end.
            let elements =
                unsafe { V::load(runs.address.add(index * runs.stride + vector * VECTOR_BYTES)) };
            *packed = if vector == last { elements.and(last_mask) } else { elements };
            magnitudes = magnitudes.max_i32(get_magnitudes(*packed));
        }
    }
    let address = block.as_mut_ptr().cast();
    let packed = Matrix { address, row_stride: stride * VECTOR_BYTES, column_stride: 4 };
    let packed = if source.is_row_major() { packed } else { packed.transpose() };
    (packed, find_max_magnitude(magnitudes))
}

/// Returns the columns of a matrix of 16 by 16 lanes.
#[inline(always)]
pub(super) fn transpose_tile<V: Vector>(rows: &[V; LANES]) -> [V; LANES] {
    V::with_target_features(
        #[inline(always)]
        || {
            let mut columns = [V::splat_i32(0); LANES];
            unroll!(block < 4, {
                // SAFETY: each address is that of a block of `rows`.
                let load = |row: usize| unsafe {
                    V::load_blocks(array_from_fn(|quad| {
                        core::ptr::from_ref(&rows[4 * quad + row])
                            .cast::<u8>()
                            .add(block * BLOCK_BYTES)
                    }))
                };
                let (upper, lower) =
                    (load(0).zip_blocks::<4>(load(1)), load(2).zip_blocks::<4>(load(3)));
                unroll!(half < 2, {
                    let first = 4 * block + 2 * half;
                    [columns[first], columns[first + 1]] = upper[half].zip_blocks::<8>(lower[half]);
                });
            });
            columns
        },
    )
}
