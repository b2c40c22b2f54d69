//! The parts of a recognized attention.

use crate::collect::CollectVec;
use tosa_dialect::{Op, Value};
use tosa_runtime::kernels::attention::params::ScoreOp;

pub(crate) struct AttentionPattern<'m> {
    /// All ops. Nothing else uses their results, except for that of `last_op`.
    pub ops: Vec<Op<'m>>,
    /// The products that compute the scores and the result.
    pub matmuls: [Op<'m>; 2],
    /// The queries, the keys and the values.
    pub operands: [Operand<'m>; 3],
    /// The product of the scales of the queries and the keys.
    pub query_scale: f32,
    pub score_ops: Vec<MatchedScoreOp<'m>>,
    /// Whether a row of scores that are all -∞ gives probabilities of 0.
    pub is_safe_softmax: bool,
    /// The second product, or a reshape that splits its batch.
    pub last_op: Op<'m>,
}

/// An operand of a product.
pub(crate) struct Operand<'m> {
    pub source: Value<'m>,
    /// The ops that rearrange, repeat and scale `source`, in program order.
    pub ops: Vec<Op<'m>>,
    /// Whether the operand has a column for each query or key, instead of a row.
    pub is_transposed: bool,
    /// The batch size of the product, and its queries in each batch element.
    pub product_shape: [usize; 2],
}

#[derive(Clone, Copy)]
pub(crate) struct MatchedScoreOp<'m> {
    pub op: ScoreOp,
    pub mask: Option<Value<'m>>,
    /// The scores after the op, to whose shape the mask broadcasts.
    pub result: Value<'m>,
    /// Whether `result` has a row for each key, instead of a column.
    pub is_transposed: bool,
}

impl<'m> AttentionPattern<'m> {
    pub fn result(&self) -> Value<'m> {
        self.last_op.result(0)
    }

    /// Returns the op whose mask is input `index` of [`AttentionPattern::list_inputs`].
    pub fn find_mask_user(&self, index: usize) -> Option<&MatchedScoreOp<'m>> {
        self.score_ops
            .iter()
            .filter(|op| op.mask.is_some())
            .nth(index.checked_sub(self.operands.len())?)
    }

    /// Returns the values that the kernel reads: the source of each of `operands`, and then each mask.
    pub fn list_inputs(&self) -> Vec<Value<'m>> {
        let sources = self.operands.iter().map(|operand| operand.source);
        sources.chain(self.score_ops.iter().filter_map(|op| op.mask)).collect_vec()
    }
}
