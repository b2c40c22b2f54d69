//! The parameters of an attention step.

use crate::step::StridedRef;

/// The number of dimensions that select a head.
pub const BATCH_RANK: usize = 3;

/// The dimensions of an operand: those of the batch, the rows and the columns.
pub const ATTENTION_RANK: usize = BATCH_RANK + 2;

/// The most ops between the first product and the softmax.
pub const MAX_SCORE_OPS: usize = 6;

/// An elementwise op on the scores.
#[derive(Clone, Copy)]
pub enum ScoreOp {
    /// Multiplies by a positive, finite factor.
    Scale {
        /// The bits of the `f32` factor.
        factor_bits: u32,
    },
    /// The hyperbolic tangent, which caps the scores.
    Tanh,
    /// Adds a mask of `f32` elements.
    Add,
    /// Replaces the scores that a mask of `i1` elements selects.
    Fill {
        /// The bits of the `f32` replacement.
        value_bits: u32,
        /// The mask element that selects a score.
        condition: bool,
    },
}

impl_to_rust! {
    enum ScoreOp { Scale { factor_bits }, Tanh, Add, Fill { value_bits, condition } }
}

/// Attention on `f32` elements. The columns of each operand are contiguous, but those of a mask may be
/// broadcast, and `keys` and `values` may have contiguous rows instead.
///
/// # Over-read
///
/// Each contiguous run of an input is rounded up to 16 elements, and one of `i1` elements to 16 plus 48.
#[derive(Clone)]
pub struct Attention {
    /// The sizes of the batch dimensions.
    pub batch_shape: [usize; BATCH_RANK],
    /// The rows of `queries`, of each mask and of `output`.
    pub query_count: usize,
    /// The rows of `keys` and of `values`, and the columns of each mask.
    pub key_count: usize,
    /// The columns of `queries` and of `keys`.
    pub key_depth: usize,
    /// The columns of `values` and of `output`.
    pub value_depth: usize,
    /// One row for each query.
    pub queries: StridedRef<ATTENTION_RANK>,
    /// One row for each key.
    pub keys: StridedRef<ATTENTION_RANK>,
    /// One row for each key.
    pub values: StridedRef<ATTENTION_RANK>,
    /// The bits of the `f32` factor of the queries.
    pub query_scale_bits: u32,
    /// The ops on the scores in their order, up to the first `None`.
    pub score_ops: [Option<ScoreOp>; MAX_SCORE_OPS],
    /// The mask of each of `score_ops` that takes one.
    pub masks: [Option<StridedRef<ATTENTION_RANK>>; MAX_SCORE_OPS],
    /// Whether a query whose scores are all -∞ has probabilities of 0 instead of NaN.
    pub is_safe_softmax: bool,
    /// One row for each query.
    pub output: StridedRef<ATTENTION_RANK>,
    /// The most queries of a task, which is a positive multiple of 16.
    pub queries_per_task: usize,
    /// Whether the tasks run on all workers.
    pub is_parallel: bool,
}

impl_to_rust! {
    Attention {
        batch_shape, query_count, key_count, key_depth, value_depth, queries, keys, values,
        query_scale_bits, score_ops, masks, is_safe_softmax, output, queries_per_task, is_parallel,
    }
}
