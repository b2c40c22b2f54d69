//! Walks backwards over the scores of an attention, and collects the ops on the way.

use super::layouts::order_axes;
use crate::analysis::constant::Constants;
use crate::analysis::layout::{Layout, coalesce_axes};
use crate::analysis::ops::{has_supported_shapes, is_reindexing};
use tosa_dialect::{Op, OpKind, Value};

/// The most ops that are followed in one chain of views. This keeps planning linear.
pub(super) const MAX_CHAIN_LENGTH: usize = 8;

pub(super) struct Cursor<'a, 'm> {
    pub constants: &'a Constants<'m>,
    pub is_available: &'a dyn Fn(Op<'m>) -> bool,
    /// The ops so far, some of them more than once.
    pub ops: Vec<Op<'m>>,
    /// Whether the scores at this point have a row for each key, instead of a column.
    pub is_transposed: bool,
}

impl<'m> Cursor<'_, 'm> {
    pub fn accepts_op(&self, op: Op<'m>) -> bool {
        (self.is_available)(op) && has_supported_shapes(op)
    }

    pub fn get_float(&self, value: Value<'m>) -> Option<f64> {
        self.constants.get_splat(value)
    }

    /// Returns the other operand of a commutative `op`, and the number in its splat operand.
    pub fn split_splat_operand(&self, op: Op<'m>) -> Option<(Value<'m>, f64)> {
        let mut sides = [0, 1].into_iter();
        sides.find_map(|side| Some((op.operand(side), self.get_float(op.operand(1 - side))?)))
    }

    pub fn get_key_axis(&self, scores: Value<'m>) -> Option<usize> {
        scores.rank()?.checked_sub(1 + usize::from(self.is_transposed))
    }

    /// Adds the view op that computes `value` and returns its operand, if the queries keep their order and
    /// their keys. `was_transposed` is the orientation of that operand.
    fn match_view(&mut self, value: Value<'m>, was_transposed: bool) -> Option<Value<'m>> {
        let op = value.producer().filter(|&op| is_reindexing(op) && self.accepts_op(op))?;
        let input = Layout::of_value(op.operand(0));
        let [before, after] =
            [(input.clone(), was_transposed), (input.apply_op(op)?, self.is_transposed)].map(
                |(layout, is_transposed)| {
                    let by_query = layout.transpose(&order_axes(layout.rank(), is_transposed));
                    (by_query.row_length(), coalesce_axes([&by_query]))
                },
            );
        (before == after).then(|| self.ops.push(op))?;
        Some(op.operand(0))
    }

    /// Adds the reshapes of the queries that end in `value`, and returns the operand of the first.
    pub fn skip_reshapes(&mut self, mut value: Value<'m>) -> Value<'m> {
        for _ in 0..MAX_CHAIN_LENGTH {
            let Some(operand) = self.match_view(value, self.is_transposed) else { break };
            value = operand;
        }
        value
    }

    /// As [`Cursor::skip_reshapes`], and also passes one op that exchanges the queries and the keys.
    pub fn skip_views(&mut self, value: Value<'m>) -> Value<'m> {
        let value = self.skip_reshapes(value);
        let Some(operand) = self.match_view(value, !self.is_transposed) else { return value };
        self.is_transposed ^= true;
        self.skip_reshapes(operand)
    }

    /// Adds the op that computes `value` before any reshapes, if it is of this `kind`.
    pub fn match_op(&mut self, value: Value<'m>, kind: OpKind) -> Option<Op<'m>> {
        let op = self.skip_reshapes(value).producer()?;
        (op.kind() == kind && self.accepts_op(op)).then(|| self.ops.push(op))?;
        Some(op)
    }

    /// Returns the result of `matches` for the first side, 0 or 1, of a binary op for which it succeeds.
    pub fn match_either_side<R>(
        &mut self,
        mut matches: impl FnMut(&mut Self, usize) -> Option<R>,
    ) -> Option<R> {
        let (op_count, is_transposed) = (self.ops.len(), self.is_transposed);
        (0..2).find_map(|side| {
            self.ops.truncate(op_count);
            self.is_transposed = is_transposed;
            matches(self, side)
        })
    }
}
