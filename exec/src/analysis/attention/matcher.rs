//! Matches the ops of an attention, backwards from its second product.

use super::cursor::{Cursor, MAX_CHAIN_LENGTH};
use super::layouts::supports_default_layouts;
use super::pattern::{AttentionPattern, MatchedScoreOp, Operand};
use super::softmax::{match_guard, match_softmax};
use crate::analysis::constant::Constants;
use crate::analysis::ops::get_spec;
use foldhash::HashSet;
use tosa_dialect::{Op, OpId, OpKind, Value};
use tosa_runtime::kernels::attention::params::{MAX_SCORE_OPS, ScoreOp};
use tosa_runtime::types::ElementType::F32;

/// With longer queries or values, a block of them exceeds the cache, and two GEMMs are faster.
const MAX_DEPTH: i64 = 1024;

/// With at least this many heads of at most so many queries and keys, two small GEMMs and a softmax are
/// faster than the kernel's setup for each head.
const MIN_SMALL_HEADS: i64 = 16;
const MAX_SMALL_HEAD_SIZE: i64 = 10;

/// The scale of the keys moves to the queries. From this up to 1, it makes none overflow, and only tiny
/// ones subnormal.
const MIN_QUERY_SCALE: f32 = 1.0 / 1024.0;

/// Matches the attention whose second product is `op`, among the ops for which `is_available` holds.
pub(crate) fn match_attention<'m>(
    constants: &Constants<'m>,
    is_available: &dyn Fn(Op<'m>) -> bool,
    op: Op<'m>,
) -> Option<AttentionPattern<'m>> {
    if op.kind() != OpKind::MatMul {
        return None;
    }
    // A chain of views that strides cannot express stays outside.
    [MAX_CHAIN_LENGTH, 0].into_iter().find_map(|max_operand_ops| {
        let cursor = &mut Cursor { constants, is_available, ops: Vec::new(), is_transposed: false };
        match_pattern(cursor, op, max_operand_ops).filter(supports_default_layouts)
    })
}

/// Returns the products within `function` that the attention kernel computes, which rewrites must keep.
pub(crate) fn find_attention_matmuls(function: Op<'_>) -> HashSet<OpId> {
    let constants = Constants::default();
    let get_block = |op: Op<'_>| op.block().map(|block| block.id());
    let patterns = function.walk().filter_map(|matmul| {
        match_attention(&constants, &|op| get_block(op) == get_block(matmul), matmul)
    });
    patterns.flat_map(|pattern| pattern.matmuls).map(Op::id).collect()
}

fn match_pattern<'m>(
    cursor: &mut Cursor<'_, 'm>,
    second: Op<'m>,
    max_operand_ops: usize,
) -> Option<AttentionPattern<'m>> {
    match_matmul(cursor, second.result(0))?;
    let mut probabilities = cursor.skip_views(second.operand(0));
    let mut guarded_scores = None;
    if let Some(select) = cursor.match_op(probabilities, OpKind::Select) {
        let (scores, guarded) = match_guard(cursor, select)?;
        (guarded_scores, probabilities) = (Some(scores), guarded);
    }
    let scores = match_softmax(cursor, probabilities)?;
    let (first, score_ops) = match_scores(cursor, scores, MAX_SCORE_OPS)?;
    if guarded_scores.is_some_and(|guarded| guarded != scores)
        || second.operand(0).dim(0) != second.result(0).dim(0)
        || first.operand(0).dim(2).max(second.operand(1).dim(2)) > MAX_DEPTH
        || has_many_small_heads(second)
    {
        return None;
    }
    let (mut query_scale, query_index) = (1.0, usize::from(cursor.is_transposed));
    let operands =
        [(first, query_index), (first, 1 - query_index), (second, 1)].map(|(matmul, index)| {
            let is_first = matmul == first;
            let scale = is_first.then_some(&mut query_scale);
            let (source, ops) =
                match_operand(cursor, matmul.operand(index), max_operand_ops, scale);
            let axes = [0, if is_first { 1 + query_index } else { 1 }];
            let product_shape = axes.map(|axis| matmul.result(0).dim(axis) as usize);
            Operand { source, ops, is_transposed: is_first && index == 1, product_shape }
        });
    let user = second.result(0).single_use().map(|usage| usage.op);
    let keeps_rows = |op: Op<'m>| {
        op.kind() == OpKind::Reshape
            && get_spec(op.result(0)).shape.pop() == get_spec(op.operand(0)).shape.pop()
    };
    let last = user.filter(|&op| cursor.accepts_op(op) && keeps_rows(op)).unwrap_or(second);
    cursor.ops.push(last);
    let pattern = AttentionPattern {
        ops: std::mem::take(&mut cursor.ops),
        matmuls: [first, second],
        operands,
        query_scale,
        score_ops,
        is_safe_softmax: guarded_scores.is_some(),
        last_op: last,
    };
    let is_member = |op: Op<'m>| pattern.ops.contains(&op);
    let is_private = |op: &Op<'m>| op.result(0).uses().all(|usage| is_member(usage.op));
    let is_closed = pattern.ops.iter().filter(|&&op| op != last).all(is_private)
        && !pattern.list_inputs().iter().any(|input| input.producer().is_some_and(is_member));
    is_closed.then_some(pattern)
}

fn has_many_small_heads(second: Op<'_>) -> bool {
    let scores = second.operand(0);
    scores.dim(0) >= MIN_SMALL_HEADS && scores.dim(1).max(scores.dim(2)) <= MAX_SMALL_HEAD_SIZE
}

fn match_matmul<'m>(cursor: &mut Cursor<'_, 'm>, value: Value<'m>) -> Option<Op<'m>> {
    let op = cursor.match_op(value, OpKind::MatMul)?;
    let is_f32 =
        [op.operand(0), op.operand(1), value].map(|value| get_spec(value).element) == [F32; 3];
    (is_f32 && [2, 3].map(|index| cursor.get_float(op.operand(index))) == [Some(0.0); 2])
        .then_some(op)
}

/// Matches a product, and up to `max_op_count` ops that compute `scores` from it.
fn match_scores<'m>(
    cursor: &mut Cursor<'_, 'm>,
    scores: Value<'m>,
    max_op_count: usize,
) -> Option<(Op<'m>, Vec<MatchedScoreOp<'m>>)> {
    let result = cursor.skip_views(scores);
    let (op, is_transposed) = (result.producer()?, cursor.is_transposed);
    if op.kind() == OpKind::MatMul {
        return Some((match_matmul(cursor, result)?, Vec::new()));
    }
    let max_op_count = max_op_count.checked_sub(1)?;
    cursor.match_op(result, op.kind())?;
    cursor.match_either_side(|cursor, side| {
        let get_other = |first: usize| cursor.get_float(op.operand(first + 1 - side));
        let (input, score_op, mask) = match op.kind() {
            OpKind::Tanh if side == 0 => (op.operand(0), Some(ScoreOp::Tanh), None),
            OpKind::Mul => {
                let factor = get_other(0).filter(|&factor| factor > 0.0 && factor.is_finite())?;
                let factor_bits = (factor as f32).to_bits();
                (op.operand(side), Some(ScoreOp::Scale { factor_bits }), None)
            }
            OpKind::Add if get_other(0) == Some(0.0) => (op.operand(side), None, None),
            OpKind::Add => (op.operand(side), Some(ScoreOp::Add), Some(op.operand(1 - side))),
            OpKind::Select => {
                let value_bits = (get_other(1)? as f32).to_bits();
                let fill = ScoreOp::Fill { value_bits, condition: side == 1 };
                (op.operand(1 + side), Some(fill), Some(op.operand(0)))
            }
            _ => return None,
        };
        let input = (input.shape() == result.shape()).then_some(input)?;
        let (matmul, mut score_ops) = match_scores(cursor, input, max_op_count)?;
        score_ops.extend(score_op.map(|op| MatchedScoreOp { op, mask, result, is_transposed }));
        Some((matmul, score_ops))
    })
}

/// Adds up to `max_op_count` ops that only `value` needs, and that rearrange or repeat elements. With a
/// `scale`, they include products with a splat, by which it is multiplied. Returns the value that the
/// ops start from, and the ops.
fn match_operand<'m>(
    cursor: &mut Cursor<'_, 'm>,
    mut value: Value<'m>,
    max_op_count: usize,
    mut scale: Option<&mut f32>,
) -> (Value<'m>, Vec<Op<'m>>) {
    let mut ops = Vec::new();
    while ops.len() < max_op_count
        && value.single_use().is_some()
        && let Some(op) = value.producer().filter(|&op| cursor.accepts_op(op))
    {
        let is_arithmetic = matches!(op.kind(), OpKind::Add | OpKind::Mul);
        let splat = is_arithmetic.then(|| cursor.split_splat_operand(op)).flatten();
        let splat = splat.filter(|(input, _)| input.rank() == value.rank());
        value = match (op.kind(), splat, &mut scale) {
            (OpKind::Reshape | OpKind::Transpose | OpKind::Tile, ..) => op.operand(0),
            // These only broadcast their operand.
            (OpKind::Add, Some((input, 0.0)), _) | (OpKind::Mul, Some((input, 1.0)), _) => input,
            (OpKind::Mul, Some((input, factor)), Some(scale))
                if (MIN_QUERY_SCALE / **scale..=1.0).contains(&(factor as f32)) =>
            {
                **scale *= factor as f32;
                input
            }
            _ => break,
        };
        ops.insert(0, op);
    }
    cursor.ops.extend(&ops);
    (value, ops)
}
