//! Multiplies a few rows by a matrix that is read once, in place, with contiguous rows or columns.

use crate::kernels::attention::head::Matrix;
use crate::simd::unroll;
use crate::simd::vector::{LANES, VECTOR_BYTES, Vector, array_from_fn, mask_first_lanes};

/// The terms of a sum that all rows compute before the next ones, so that they share L1 lines.
const BLOCK_DEPTH: usize = 2 * LANES;

/// Adds `left * right` to `output`. The rows of `left` and `output` are padded to whole vectors.
pub(super) struct Gemv<'a, V> {
    pub depth: usize,
    pub column_count: usize,
    pub left: &'a [V],
    pub right: Matrix,
    pub output: &'a mut [V],
}

impl<V: Vector> Gemv<'_, V> {
    /// # Safety
    ///
    /// `right` must be readable for `depth` rows and `column_count` columns, with each contiguous run
    /// rounded up to whole vectors.
    #[inline(always)]
    pub unsafe fn run(mut self) {
        V::with_target_features(
            #[inline(always)]
            // SAFETY: each call is for terms below `depth`, and for vectors that start in a column.
            || unsafe {
                let vector_count = self.column_count.div_ceil(LANES);
                if !self.right.is_row_major() {
                    for vector in 0..vector_count {
                        self.add_dot_products(vector);
                    }
                    return;
                }
                for first_term in (0..self.depth).step_by(BLOCK_DEPTH) {
                    let mut vector = 0;
                    while const { V::REGISTER_COUNT >= 8 } && vector + 4 <= vector_count {
                        self.add_scaled_rows::<4>(first_term, vector);
                        vector += 4;
                    }
                    for vector in vector..vector_count {
                        self.add_scaled_rows::<1>(first_term, vector);
                    }
                }
            },
        )
    }

    /// Returns the vectors in a row of `left` and of `output`.
    #[inline(always)]
    fn count_row_vectors(&self) -> (usize, usize) {
        (self.depth.div_ceil(LANES), self.column_count.div_ceil(LANES))
    }

    /// Adds a block of terms to `NR` vectors of each output row.
    ///
    /// # Safety
    ///
    /// As for [`Gemv::run`], with a row-major `right` that has those terms and vectors.
    #[inline(always)]
    unsafe fn add_scaled_rows<const NR: usize>(&mut self, first_term: usize, first_vector: usize) {
        let (left_length, output_length) = self.count_row_vectors();
        let right = self.right.slice_from(0, first_vector * LANES);
        for (left, output) in
            self.left.chunks(left_length).zip(self.output.chunks_mut(output_length))
        {
            let mut sums = [V::splat_i32(0); NR];
            for term in first_term..self.depth.min(first_term + BLOCK_DEPTH) {
                // SAFETY: `term < depth`, which `left` and `right` both have.
                unsafe {
                    let scalar = V::load_splat(left.as_ptr().cast::<u8>().add(4 * term));
                    unroll!(vector < NR, {
                        let elements =
                            V::load(right.get_address(term, 0).add(vector * VECTOR_BYTES));
                        sums[vector] = scalar.mul_add(elements, sums[vector])
                    });
                }
            }
            let output = &mut output[first_vector..][..NR];
            unroll!(vector < NR, { output[vector] = output[vector].add(sums[vector]) });
        }
    }

    /// Adds all terms to one vector of each output row.
    ///
    /// # Safety
    ///
    /// As for [`Gemv::run`], with a column-major `right` in which that vector starts.
    #[inline(always)]
    unsafe fn add_dot_products(&mut self, vector: usize) {
        let (left_length, output_length) = self.count_row_vectors();
        let columns: [*mut u8; LANES] = array_from_fn(|lane| {
            self.right.get_address(0, (vector * LANES + lane).min(self.column_count - 1))
        });
        let (full_count, tail_mask) =
            (self.depth / LANES, mask_first_lanes::<V>(self.depth % LANES));
        for (left, output) in
            self.left.chunks(left_length).zip(self.output.chunks_mut(output_length))
        {
            let mut quarters = [V::splat_i32(0); 4];
            for (quarter, merged) in quarters.iter_mut().enumerate() {
                let mut sums = [V::splat_i32(0); 4];
                // SAFETY: vector `index` of a column starts below `depth`.
                let load_right = |sum: usize, index: usize| unsafe {
                    V::load(columns[quarter + 4 * sum].add(index * VECTOR_BYTES))
                };
                for (index, left) in left[..full_count].iter().enumerate() {
                    unroll!(sum < 4, {
                        sums[sum] = left.mul_add(load_right(sum, index), sums[sum])
                    });
                }
                // The padding of either operand may be infinite or NaN.
                if let Some(left) = left.get(full_count) {
                    unroll!(sum < 4, {
                        let right = load_right(sum, full_count).and(tail_mask);
                        sums[sum] = left.and(tail_mask).mul_add(right, sums[sum])
                    });
                }
                *merged = merge_sums::<V, 4>(
                    merge_sums::<V, 8>(sums[0], sums[2]),
                    merge_sums::<V, 8>(sums[1], sums[3]),
                );
            }
            output[vector] = output[vector].add(merge_sums::<V, 1>(
                merge_sums::<V, 2>(quarters[0], quarters[2]),
                merge_sums::<V, 2>(quarters[1], quarters[3]),
            ));
        }
    }
}

/// Adds the lanes that are `DISTANCE` apart. The sums of `low` go to the lanes whose index has no bit
/// in common with `DISTANCE`, and those of `high` to the others.
#[inline(always)]
fn merge_sums<V: Vector, const DISTANCE: usize>(low: V, high: V) -> V {
    let is_high =
        V::from_lanes::<i32, LANES>(array_from_fn(|lane| -i32::from(lane & DISTANCE != 0)));
    is_high.select(high, low).add(is_high.select(low, high).shuffle_xor::<DISTANCE>())
}
