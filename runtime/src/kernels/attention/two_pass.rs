//! Computes a few queries, with keys in the lanes: all their probabilities first, and then the results.
//!
//! This is the order of the source program, so it also serves the queries whose results are not finite.

use crate::kernels::attention::gemv::Gemv;
use crate::kernels::attention::head::{Head, INITIAL_MAX};
use crate::kernels::attention::params::Attention;
use crate::simd::bundle::Bundle;
use crate::simd::horizontal::reduce_lanes;
use crate::simd::math::scaled_exp;
use crate::simd::vector::{LANES, Vector, mask_first_lanes, store_up_to};
use core::ops::Range;

/// Returns the vectors of one query, of its scores and of its result.
fn count_row_vectors(step: &Attention) -> [usize; 3] {
    [step.key_depth, step.key_count, step.value_depth].map(|length| length.div_ceil(LANES))
}

/// Returns the length of the scratch for `query_count` queries.
pub(super) fn count_scratch_vectors(step: &Attention, query_count: usize) -> usize {
    query_count * count_row_vectors(step).iter().sum::<usize>()
}

/// # Safety
///
/// `head` must be valid, and have the `queries`.
#[inline(always)]
pub(super) unsafe fn compute_queries<V: Vector>(
    head: &Head<'_>,
    queries: Range<usize>,
    scratch: &mut [V],
) {
    V::with_target_features(
        #[inline(always)]
        // SAFETY: each access is to one of `queries`, or to all keys, of the valid head.
        || unsafe {
            let Attention { key_count, key_depth, value_depth, .. } = *head.step;
            let [query_length, score_length, result_length] = count_row_vectors(head.step);
            let scratch = &mut scratch[..count_scratch_vectors(head.step, queries.len())];
            scratch.fill(V::splat_i32(0));
            let (scaled_queries, scratch) = scratch.split_at_mut(queries.len() * query_length);
            let (scores, results) = scratch.split_at_mut(queries.len() * score_length);
            for (query, row) in queries.clone().zip(scaled_queries.chunks_mut(query_length)) {
                for (index, vector) in row.iter_mut().enumerate() {
                    *vector = head.load_query(query, index * LANES);
                }
            }
            let (left, right) = (scaled_queries, head.keys.transpose());
            Gemv { depth: key_depth, column_count: key_count, left, right, output: scores }.run();
            for (query, row) in queries.clone().zip(scores.chunks_mut(score_length)) {
                compute_probabilities(head, query, row);
            }
            let (left, right) = (scores, head.values);
            Gemv { depth: key_count, column_count: value_depth, left, right, output: results }
                .run();
            for (query, row) in queries.zip(results.chunks(result_length)) {
                for (column, &vector) in (0..value_depth).step_by(LANES).zip(row) {
                    let address = head.output.get_address(query, column);
                    store_up_to(vector, address, 4 * (value_depth - column));
                }
            }
        },
    )
}

/// Replaces the dot products of `query` in `row` with its probabilities.
///
/// # Safety
///
/// `head` must be valid and have the `query`, and `row` must have one vector for each 16 keys.
#[inline(always)]
unsafe fn compute_probabilities<V: Vector>(head: &Head<'_>, query: usize, row: &mut [V]) {
    let mut max = V::splat_f32(INITIAL_MAX);
    for (key, scores) in (0..).step_by(LANES).zip(row.iter_mut()) {
        let mut result = scores.mul(V::splat_f32(head.score_scale));
        for op in head.score_ops.iter().map_while(|op| *op) {
            // SAFETY: `key` is the first key of a vector of `row`.
            result = op.apply(result, unsafe { op.load_mask(query, key) });
        }
        let is_key = mask_first_lanes::<V>(head.step.key_count - key);
        *scores = is_key.select(result, V::splat_f32(f32::NEG_INFINITY));
        max = scores.max(max);
    }
    let (max, mut sum) = (reduce_lanes(max, V::max), V::splat_i32(0));
    for scores in row.iter_mut() {
        *scores = scaled_exp(Bundle([scores.sub(max)])).0[0];
        sum = sum.add(*scores);
    }
    let factor = head.invert_sum(reduce_lanes(sum, V::add));
    for weights in row {
        *weights = weights.mul(factor);
    }
}
