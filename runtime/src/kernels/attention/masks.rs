//! Applies the score ops to a block of keys for 16 queries, and finds the keys that they hide.
//!
//! A key is *hidden* if its weight is exactly 0 for each query, whatever its dot product. Skipping it
//! changes no bit of a result, provided that its value is finite. The proof reads the masks at run time,
//! so it holds for computed masks, and for large negative addends as well as for -∞.

use crate::kernels::attention::blocks::transpose_tile;
use crate::kernels::attention::head::{Head, Matrix, load_mask};
use crate::kernels::attention::params::{MAX_SCORE_OPS, ScoreOp};
use crate::simd::horizontal::reduce_lanes;
use crate::simd::math::MAX_FLUSHED_EXP_INPUT;
use crate::simd::vector::{LANES, Vector, array_from_fn};
use core::ops::Range;

/// Sets of the groups of 16 keys in a block, with one bit for each group.
#[derive(Clone, Copy)]
pub(super) struct MaskSummary {
    /// The groups with a key that may not be hidden.
    pub visible: u32,
    /// For each op, the groups in which it leaves all scores as they are.
    unchanged: [u32; MAX_SCORE_OPS],
}

impl MaskSummary {
    /// Holds for any masks.
    pub const CONSERVATIVE: Self = Self { visible: u32::MAX, unchanged: [0; MAX_SCORE_OPS] };
}

/// The scores of 1 to 16 queries and a block of keys. It is *valid* if its head is and has all of them,
/// and if the first key is a multiple of 16.
pub(super) struct ScoreBlock<'a> {
    pub head: &'a Head<'a>,
    pub queries: Range<usize>,
    pub keys: Range<usize>,
}

impl ScoreBlock<'_> {
    /// `score_bound` is NaN, or else finite and at least the magnitude of each scaled dot product.
    /// `running_max` has the maximum of each query's earlier scores.
    ///
    /// # Safety
    ///
    /// The block must be valid.
    #[inline(always)]
    pub unsafe fn summarize<V: Vector>(&self, score_bound: f32, running_max: V) -> MaskSummary {
        let mut summary = MaskSummary { visible: 0, unchanged: [0; MAX_SCORE_OPS] };
        let least_max = reduce_lanes(running_max, V::min);
        for (group, key) in self.keys.clone().step_by(LANES).enumerate() {
            let key_lanes = u16::MAX >> (LANES - LANES.min(self.keys.end - key));
            // For each key, a bound on its scores, or NaN if one may be NaN. Rounding is monotonic.
            let mut bound = V::splat_f32(score_bound);
            let ops = self.head.score_ops.iter().map_while(|op| *op);
            for (op, unchanged) in ops.zip(&mut summary.unchanged) {
                let changed_lanes = match (op.op, op.mask) {
                    // SAFETY: `key` starts a group of the valid block.
                    (op, Some(mask)) => unsafe { self.scan_mask(op, mask, key, &mut bound) },
                    (ScoreOp::Scale { factor_bits }, _) => {
                        bound = bound.mul(V::splat_i32(factor_bits as i32));
                        u16::MAX
                    }
                    _ => {
                        bound = bound.mul_add(V::splat_i32(0), V::splat_f32(1.0));
                        u16::MAX
                    }
                };
                *unchanged |= u32::from(changed_lanes & key_lanes == 0) << group;
            }
            let is_hidden = bound.sub(least_max).less_than(V::splat_f32(MAX_FLUSHED_EXP_INPUT));
            summary.visible |= u32::from(!is_hidden.nonzero_mask() & key_lanes != 0) << group;
        }
        summary
    }

    /// Applies `op` to the `bound` of 16 keys, and returns the keys of which it may change a score.
    ///
    /// # Safety
    ///
    /// The block must be valid, `mask` must be that of `op`, and `key` must start a group.
    #[inline(always)]
    unsafe fn scan_mask<V: Vector>(
        &self,
        op: ScoreOp,
        mask: Matrix,
        key: usize,
        bound: &mut V,
    ) -> u16 {
        let row_count = if mask.row_stride == 0 { 1 } else { self.queries.len() };
        let mask = mask.slice_from(self.queries.start, key);
        // SAFETY: each `row` is that of a query of the block.
        unsafe {
            let first: V = load_mask(op, mask);
            if let ScoreOp::Fill { value_bits, .. } = op {
                let (mut any, mut all, value) = (first, first, V::splat_i32(value_bits as i32));
                for row in 1..row_count {
                    let is_filled = load_mask(op, mask.slice_from(row, 0));
                    (any, all) = (any.or(is_filled), all.and(is_filled));
                }
                *bound =
                    all.select(value, any.select(value.max(*bound).or(value.nan_mask()), *bound));
                return any.nonzero_mask();
            }
            let (mut max, mut sum) = (first, first);
            for row in 1..row_count {
                let addends = load_mask(op, mask.slice_from(row, 0));
                (max, sum) = (max.max(addends), sum.add(addends));
            }
            // Unlike the maximum, the sum keeps a NaN. Both are zero only if all addends are.
            *bound = bound.add(max.or(sum.nan_mask()));
            max.or(sum).and(V::splat_i32(i32::MAX)).nonzero_mask()
        }
    }

    /// Applies the ops to `scores`, which has a vector of queries for each key of the block, in the
    /// `groups` of 16 keys.
    ///
    /// # Safety
    ///
    /// The block must be valid, and have those groups.
    #[inline(always)]
    pub unsafe fn apply_ops<V: Vector>(
        &self,
        summary: &MaskSummary,
        groups: Range<usize>,
        scores: &mut [[V; LANES]],
    ) {
        for (op, unchanged) in self.head.score_ops.iter().map_while(|op| *op).zip(summary.unchanged)
        {
            for group in groups.clone().filter(|group| unchanged >> group & 1 == 0) {
                if op.mask.is_none() {
                    for scores in &mut scores[group] {
                        *scores = op.apply(*scores, V::splat_i32(0));
                    }
                    continue;
                }
                let masks = transpose_tile(&array_from_fn(
                    #[inline(always)]
                    |lane| {
                        let query = (self.queries.start + lane).min(self.queries.end - 1);
                        // SAFETY: the query is clamped to the block, which has the group.
                        unsafe { op.load_mask(query, self.keys.start + group * LANES) }
                    },
                ));
                for (scores, mask) in scores[group].iter_mut().zip(&masks) {
                    *scores = op.apply(*scores, *mask);
                }
            }
        }
    }
}
