//! Matches a softmax along the keys, and the guard for queries whose keys are all masked.

use super::cursor::Cursor;
use crate::analysis::ops::get_spec;
use tosa_dialect::{Op, OpKind, Value};
use tosa_runtime::types::ElementType::F64;

/// Returns true if `value` has one element for each query of `scores`.
fn is_per_query<'m>(cursor: &Cursor<'_, 'm>, value: Value<'m>, scores: Value<'m>) -> bool {
    cursor.get_key_axis(scores).is_some_and(|axis| {
        let mut shape = get_spec(scores).shape;
        shape[axis] = 1;
        get_spec(value).shape == shape
    })
}

/// Matches a reduction along the keys, and returns its operand.
fn match_reduction<'m>(
    cursor: &mut Cursor<'_, 'm>,
    value: Value<'m>,
    kind: OpKind,
) -> Option<Value<'m>> {
    let op = cursor.match_op(value, kind)?;
    (Some(op.axis()) == cursor.get_key_axis(op.operand(0)))
        .then(|| cursor.skip_reshapes(op.operand(0)))
}

/// Matches `exp(x - max(x)) * reciprocal(sum(exp(x - max(x))))`, and returns `x`.
pub(super) fn match_softmax<'m>(
    cursor: &mut Cursor<'_, 'm>,
    probabilities: Value<'m>,
) -> Option<Value<'m>> {
    let product = cursor.match_op(probabilities, OpKind::Mul)?;
    let weights = cursor.match_either_side(|cursor, side| {
        let (weights, factor) = (product.operand(side), product.operand(1 - side));
        let sum = cursor.match_op(factor, OpKind::Reciprocal)?.operand(0);
        let summed = match_reduction(cursor, sum, OpKind::ReduceSum)?;
        (is_per_query(cursor, factor, weights) && summed == cursor.skip_reshapes(weights))
            .then_some(summed)
    })?;
    let exponents = cursor.match_op(weights, OpKind::Exp)?.operand(0);
    let difference = cursor.match_op(exponents, OpKind::Sub)?;
    let (scores, max) = (difference.operand(0), difference.operand(1));
    let reduced = match_reduction(cursor, max, OpKind::ReduceMax)?;
    (is_per_query(cursor, max, scores) && reduced == cursor.skip_reshapes(scores))
        .then_some(reduced)
}

/// Matches `select(all(x == -∞), 0, p)` or `select(any(!(x == -∞)), p, 0)`, and returns `x` and `p`.
pub(super) fn match_guard<'m>(
    cursor: &mut Cursor<'_, 'm>,
    select: Op<'m>,
) -> Option<(Value<'m>, Value<'m>)> {
    let zero_index =
        [1, 2].into_iter().find(|&index| cursor.get_float(select.operand(index)) == Some(0.0))?;
    let (condition, probabilities) = (select.operand(0), select.operand(3 - zero_index));
    if !is_per_query(cursor, condition, probabilities)
        || select.result(0).shape() != probabilities.shape()
    {
        return None;
    }
    let is_masked = if zero_index == 1 {
        match_reduction(cursor, condition, OpKind::ReduceAll)?
    } else {
        let is_visible = match_reduction(cursor, condition, OpKind::ReduceAny)?;
        cursor.match_op(is_visible, OpKind::LogicalNot)?.operand(0)
    };
    let equal = cursor.match_op(is_masked, OpKind::Equal)?;
    let (mut scores, constant) = cursor.split_splat_operand(equal)?;
    if scores.shape() != equal.result(0).shape() {
        return None;
    }
    if get_spec(scores).element == F64 {
        scores = cursor.match_op(scores, OpKind::Cast)?.operand(0);
    }
    (constant == f64::NEG_INFINITY).then(|| (cursor.skip_reshapes(scores), probabilities))
}
