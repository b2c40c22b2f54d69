//! The attention op of the LIR.

use super::view::View;
use tosa_runtime::kernels::attention::params::{
    ATTENTION_RANK, BATCH_RANK, MAX_SCORE_OPS, ScoreOp,
};
use tosa_runtime::simd::vector::LANES;

/// The axes of the rows and of the columns of each view, which follow those of the batch.
pub(crate) const ROW_AXIS: usize = BATCH_RANK;
pub(crate) const COLUMN_AXIS: usize = BATCH_RANK + 1;

/// The fields are those of the runtime's `Attention`.
pub(crate) struct AttentionOp {
    pub queries: View,
    pub keys: View,
    pub values: View,
    pub query_scale: f32,
    /// Each op on the scores, with its mask.
    pub score_ops: Vec<(ScoreOp, Option<View>)>,
    pub is_safe_softmax: bool,
    pub output: View,
    pub queries_per_task: usize,
}

impl AttentionOp {
    /// Returns the query count, the key count, and the columns of the keys and of the values.
    pub fn get_sizes(&self) -> [usize; 4] {
        let [queries, values] = [&self.queries, &self.values].map(|view| &view.layout.shape);
        [queries[ROW_AXIS], values[ROW_AXIS], queries[COLUMN_AXIS], values[COLUMN_AXIS]]
    }

    /// Returns true if the views have the shapes and the strides that the kernel assumes.
    pub fn has_consistent_views(&self) -> bool {
        let [query_count, key_count, key_depth, value_depth] = self.get_sizes();
        // Returns the strides of the rows and the columns, if `view` has these sizes.
        let get_strides = |view: &View, shape: [usize; 2], element_size: usize| {
            let layout = &view.layout;
            let is_match = layout.rank() == ATTENTION_RANK
                && layout.shape[..BATCH_RANK] == self.output.layout.shape[..BATCH_RANK]
                && (&layout.shape[BATCH_RANK..], layout.element_size) == (&shape, element_size);
            is_match.then(|| [layout.strides[ROW_AXIS], layout.strides[COLUMN_AXIS]])
        };
        let is_row_major =
            |view, depth| matches!(get_strides(view, [query_count, depth], 4), Some([_, 4]));
        let has_one_contiguous_axis = |view, depth| {
            get_strides(view, [key_count, depth], 4)
                .is_some_and(|[row, column]| (row == 4) != (column == 4))
        };
        let has_mask = |(op, mask): &(ScoreOp, Option<View>)| {
            let element_size = match op {
                ScoreOp::Scale { .. } | ScoreOp::Tanh => return mask.is_none(),
                ScoreOp::Add => 4,
                ScoreOp::Fill { .. } => 1,
            };
            let strides = mask
                .as_ref()
                .and_then(|mask| get_strides(mask, [query_count, key_count], element_size));
            strides.is_some_and(|[_, column]| column == 0 || column == element_size)
        };
        is_row_major(&self.queries, key_depth)
            && is_row_major(&self.output, value_depth)
            && has_one_contiguous_axis(&self.keys, key_depth)
            && has_one_contiguous_axis(&self.values, value_depth)
            && self.score_ops.len() <= MAX_SCORE_OPS
            && self.score_ops.iter().all(has_mask)
            && self.queries_per_task > 0
            && self.queries_per_task.is_multiple_of(LANES)
    }
}
