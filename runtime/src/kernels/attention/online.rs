//! Computes 16 queries in the lanes of each vector, with an online softmax over blocks of keys.
//!
//! With queries in the lanes, the softmax reduces across vectors and not within one, and both products
//! only broadcast elements of the keys and values, which therefore need no transpose. Each query keeps
//! the maximum of its scores so far, and the sums of its weights and its weighted values relative to that
//! maximum. A block that raises the maximum rescales both sums.

use crate::kernels::attention::blocks::{Runs, count_block_vectors, pack_block, transpose_tile};
use crate::kernels::attention::gemm::{Columns, Gemm, ROW_MULTIPLE, Update};
use crate::kernels::attention::head::{
    Head, INITIAL_MAX, Matrix, find_max_magnitude, get_magnitudes,
};
use crate::kernels::attention::masks::{MaskSummary, ScoreBlock};
use crate::kernels::attention::params::Attention;
use crate::kernels::attention::two_pass;
use crate::simd::bundle::Bundle;
use crate::simd::math::{EXP_SCALE, scaled_exp};
use crate::simd::vector::{LANES, Vector, array_from_fn, store_up_to};
use core::ops::Range;

/// The groups of 16 keys in a block. It decides the order of the sums, so no target changes it.
const BLOCK_GROUPS: usize = 6;

const BLOCK_KEYS: usize = BLOCK_GROUPS * LANES;

/// The most vectors of queries whose scores exist at a time.
const MAX_COLUMNS: usize = 4;

/// The state of 16 queries is a column of vectors: these three, then the queries' elements from
/// `QUERY_ROW` on, and then the weighted sums of the values.
const MAX_ROW: usize = 0;
const SUM_ROW: usize = 1;
const RESCALE_ROW: usize = 2;
const QUERY_ROW: usize = 3;

/// Returns the row of a state at which the weighted sums start.
fn get_result_row(step: &Attention) -> usize {
    QUERY_ROW + step.key_depth.next_multiple_of(LANES)
}

fn count_state_vectors(step: &Attention) -> usize {
    get_result_row(step) + step.value_depth.next_multiple_of(LANES)
}

/// Returns the keys of the largest block, rounded up to whole groups.
fn count_block_keys(step: &Attention) -> usize {
    step.key_count.next_multiple_of(LANES).min(BLOCK_KEYS)
}

/// Returns the vectors from the scores of 16 queries to the next. It is odd, to avoid cache conflicts.
fn get_score_stride(step: &Attention) -> usize {
    count_block_keys(step) + 1
}

/// Returns the lengths of the scores, of the block of keys and of the block of values.
fn count_temporary_vectors(step: &Attention) -> [usize; 3] {
    let column_count = MAX_COLUMNS.min(step.query_count.div_ceil(LANES));
    let count_block = |depth| count_block_vectors(count_block_keys(step), depth);
    [
        column_count * get_score_stride(step),
        count_block(step.key_depth),
        count_block(step.value_depth),
    ]
}

/// Returns the length of the scratch for `query_count` queries.
pub(super) fn count_scratch_vectors(step: &Attention, query_count: usize) -> usize {
    let temporaries: usize = count_temporary_vectors(step).iter().sum();
    query_count.div_ceil(LANES) * count_state_vectors(step)
        + temporaries.max(two_pass::count_scratch_vectors(step, 1))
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
    let (step, state_length) = (head.step, count_state_vectors(head.step));
    let (states, temporaries) = scratch.split_at_mut(queries.len().div_ceil(LANES) * state_length);
    let split_queries = |count| split_range(queries.clone(), count);
    let column_count = if V::REGISTER_COUNT >= 32 { MAX_COLUMNS } else { 1 };
    // SAFETY: all ranges are parts of the head's queries and keys.
    unsafe {
        let mut query_magnitudes = V::splat_i32(0);
        for (queries, state) in split_queries(LANES).zip(states.chunks_mut(state_length)) {
            query_magnitudes = query_magnitudes.max_i32(initialize_state(head, queries, state));
        }
        // The factor 2 covers the rounding errors of a dot product.
        let query_bound = 2.0 * step.key_depth as f32 * find_max_magnitude(query_magnitudes);
        let [score_length, key_length, _] = count_temporary_vectors(step);
        let (scores, blocks) = temporaries.split_at_mut(score_length);
        let (key_block, value_block) = blocks.split_at_mut(key_length);
        for keys in split_range(0..step.key_count, BLOCK_KEYS) {
            let (packed_keys, max_key) = pack_block(head.keys, &keys, step.key_depth, key_block);
            let (packed_values, max_value) =
                pack_block(head.values, &keys, step.value_depth, value_block);
            let bound = query_bound * max_key * head.score_scale;
            let next_keys = keys.end..step.key_count.min(keys.end + BLOCK_KEYS);
            let mut block = KeyBlock {
                next_keys: Runs::of_block(head.keys, &next_keys, step.key_depth),
                next_values: Runs::of_block(head.values, &next_keys, step.value_depth),
                head,
                keys,
                packed_keys,
                packed_values,
                score_bound: if bound.is_finite() { bound } else { f32::NAN },
                has_finite_values: max_value.is_finite(),
            };
            let state_groups = states.chunks_mut(column_count * state_length);
            for (queries, states) in split_queries(column_count * LANES).zip(state_groups) {
                block.accumulate(queries, states, scores);
            }
        }
        for (queries, state) in split_queries(LANES).zip(states.chunks_mut(state_length)) {
            let non_finite_lanes = store_results(head, queries.clone(), state);
            // The sums are not normalized, so they can overflow where the source program does not.
            for (lane, query) in queries.enumerate() {
                if non_finite_lanes >> lane & 1 != 0 {
                    two_pass::compute_queries(head, query..query + 1, temporaries);
                }
            }
        }
    }
}

/// Splits `range` into parts of `length`, the last of which may be shorter.
#[inline(always)]
fn split_range(range: Range<usize>, length: usize) -> impl Iterator<Item = Range<usize>> {
    let end = range.end;
    range.step_by(length).map(move |start| start..end.min(start + length))
}

/// Fills `state` for 1 to 16 `queries`, of which the last is repeated in the other lanes. Returns lanes
/// whose maximum is that of the magnitudes of the queries' elements.
///
/// # Safety
///
/// `head` must be valid, and have the `queries`.
#[inline(always)]
unsafe fn initialize_state<V: Vector>(
    head: &Head<'_>,
    queries: Range<usize>,
    state: &mut [V],
) -> V {
    let (result_row, mut magnitudes) = (get_result_row(head.step), V::splat_i32(0));
    (state[MAX_ROW], state[SUM_ROW]) = (V::splat_f32(INITIAL_MAX), V::splat_i32(0));
    state[result_row..].fill(V::splat_i32(0));
    for (index, tile) in state[QUERY_ROW..result_row].as_chunks_mut().0.iter_mut().enumerate() {
        *tile = transpose_tile(&array_from_fn(
            #[inline(always)]
            // SAFETY: the query is clamped, and each tile starts below `key_depth`.
            |lane| unsafe {
                head.load_query((queries.start + lane).min(queries.end - 1), index * LANES)
            },
        ));
        for &elements in tile.iter() {
            magnitudes = magnitudes.max_i32(get_magnitudes(elements));
        }
    }
    magnitudes
}

/// A block of keys and their values, as [`pack_block`] copies them from a valid head.
struct KeyBlock<'a> {
    head: &'a Head<'a>,
    keys: Range<usize>,
    packed_keys: Matrix,
    packed_values: Matrix,
    /// As [`ScoreBlock::summarize`] takes it.
    score_bound: f32,
    has_finite_values: bool,
    /// The parts of the next block that remain to be prefetched.
    next_keys: Runs,
    next_values: Runs,
}

impl KeyBlock<'_> {
    /// Adds the block to the `states` of up to [`MAX_COLUMNS`] vectors of `queries`.
    ///
    /// # Safety
    ///
    /// The head must have the `queries`, and `states` must be theirs.
    #[inline(always)]
    unsafe fn accumulate<V: Vector>(
        &mut self,
        queries: Range<usize>,
        states: &mut [V],
        scores: &mut [V],
    ) {
        let (head, step, block_keys) = (self.head, self.head.step, self.keys.clone());
        let (state_length, column_count) =
            (count_state_vectors(step), queries.len().div_ceil(LANES));
        let score_stride = get_score_stride(step);
        let list_score_blocks = || {
            let columns = split_range(queries.clone(), LANES);
            columns
                .map(|queries| ScoreBlock { head, queries, keys: block_keys.clone() })
                .enumerate()
        };
        let (mut summaries, mut visible) = ([MaskSummary::CONSERVATIVE; MAX_COLUMNS], 0);
        for (column, block) in list_score_blocks() {
            if head.score_ops[0].is_some() && self.has_finite_values {
                let running_max = states[column * state_length + MAX_ROW];
                // SAFETY: the head has these queries and keys.
                summaries[column] = unsafe { block.summarize(self.score_bound, running_max) };
            }
            visible |= summaries[column].visible;
        }
        if visible == 0 {
            return;
        }
        let group_count = self.keys.len().div_ceil(LANES).min(visible.ilog2() as usize + 1);
        let groups = visible.trailing_zeros() as usize..group_count;
        let keys = groups.start * LANES..self.keys.len().min(groups.end * LANES);
        let padded_end = keys.end.next_multiple_of(ROW_MULTIPLE);
        let next_queries = queries.end..step.query_count.min(queries.end + queries.len());
        let mut masks = head.score_ops.iter().filter_map(|op| op.as_ref()?.mask);
        let mut next_mask = masks.find(|mask| mask.row_stride > 0).map_or(Runs::EMPTY, |mask| {
            Runs::of_rows(mask.slice_from(0, self.keys.start), &next_queries, self.keys.len())
        });
        // SAFETY: the packed blocks, the states and the scores are all padded to multiples of 16 rows.
        unsafe {
            Gemm {
                row_count: padded_end - keys.start,
                depth: step.key_depth,
                column_count,
                left: self.packed_keys.slice_from(keys.start, 0),
                right: split_columns(states, state_length).skip_rows(QUERY_ROW),
                output: split_columns(scores, score_stride).skip_rows(keys.start),
                update: Update::Scale(head.score_scale),
            }
            .run([&mut self.next_keys, &mut next_mask]);
            for (column, block) in list_score_blocks() {
                let scores = &mut scores[column * score_stride..][..score_stride];
                block.apply_ops(&summaries[column], groups.clone(), scores.as_chunks_mut().0);
                scores[keys.end..padded_end].fill(V::splat_f32(f32::NEG_INFINITY));
                update_softmax(
                    &mut scores[keys.start..padded_end],
                    &mut states[column * state_length..],
                );
            }
            let states = split_columns(states, state_length);
            Gemm {
                row_count: step.value_depth.next_multiple_of(ROW_MULTIPLE),
                depth: keys.len(),
                column_count,
                left: self.packed_values.slice_from(keys.start, 0).transpose(),
                right: split_columns(scores, score_stride).skip_rows(keys.start),
                output: states.skip_rows(get_result_row(step)),
                update: Update::Accumulate(states.skip_rows(RESCALE_ROW)),
            }
            .run([&mut self.next_values, &mut next_mask]);
        }
    }
}

#[inline(always)]
fn split_columns<V>(vectors: &mut [V], stride: usize) -> Columns<V> {
    Columns { address: vectors.as_mut_ptr(), stride }
}

/// Replaces `scores` with their weights relative to the new maximum, and updates the first three rows of
/// `state`. The number of scores is a multiple of [`ROW_MULTIPLE`].
#[inline(always)]
fn update_softmax<V: Vector>(scores: &mut [V], state: &mut [V]) {
    V::with_target_features(
        #[inline(always)]
        || {
            // A NaN score leaves the maximum as it is, and reaches the results through its weight.
            let mut maxima = Bundle([state[MAX_ROW]; ROW_MULTIPLE]);
            for &scores in scores.as_chunks().0 {
                maxima = Bundle(scores).max(maxima);
            }
            let max = maxima.0[0].max(maxima.0[1]).max(maxima.0[2].max(maxima.0[3]));
            let mut sum = V::splat_i32(0);
            for scores in scores.as_chunks_mut().0 {
                if const { V::REGISTER_COUNT >= 32 } {
                    exponentiate::<V, ROW_MULTIPLE>(scores, max);
                } else {
                    for pair in scores.as_chunks_mut().0 {
                        exponentiate::<V, 2>(pair, max);
                    }
                }
                sum = sum.add(scores[0].add(scores[1]).add(scores[2].add(scores[3])));
            }
            let rescale = scaled_exp(Bundle([state[MAX_ROW].sub(max)])).0[0];
            state[RESCALE_ROW] = rescale.mul(V::splat_f32(1.0 / EXP_SCALE));
            state[SUM_ROW] = state[SUM_ROW].mul_add(state[RESCALE_ROW], sum);
            state[MAX_ROW] = max;
        },
    )
}

#[inline(always)]
fn exponentiate<V: Vector, const N: usize>(scores: &mut [V; N], max: V) {
    *scores = scaled_exp(Bundle(*scores).sub(Bundle([max; N]))).0;
}

/// Normalizes and stores the results of 1 to 16 `queries`. Returns the lanes in which one is not finite.
///
/// # Safety
///
/// `head` must be valid, and have the `queries`.
#[inline(always)]
unsafe fn store_results<V: Vector>(head: &Head<'_>, queries: Range<usize>, state: &mut [V]) -> u16 {
    let (depth, factor) = (head.step.value_depth, head.invert_sum(state[SUM_ROW]));
    let (results, mut magnitudes) = (&mut state[get_result_row(head.step)..], V::splat_i32(0));
    for result in &mut results[..depth] {
        // Adding 0 removes the sign of a zero, which depends on the keys that were skipped.
        *result = result.mul_add(factor, V::splat_i32(0));
        magnitudes = magnitudes.max_i32(get_magnitudes(*result));
    }
    for (column, tile) in (0..depth).step_by(LANES).zip(results.as_chunks().0) {
        for (query, &row) in queries.clone().zip(&transpose_tile(tile)) {
            // SAFETY: the store starts at an element, and ends with its row at the latest.
            unsafe {
                store_up_to(row, head.output.get_address(query, column), 4 * (depth - column))
            };
        }
    }
    V::splat_f32(f32::MAX).less_than_i32(magnitudes).nonzero_mask()
}
