//! Splits a reduction across many short rows, such as the mean of each channel of an RGB image. The first
//! stage treats several adjacent rows as one, which fills the vectors.

use super::reductions::{get_matrix_shape, is_splittable};
use super::replace::replace_ops;
use super::unroll_short_reductions::is_unrollable;
use crate::analysis::ops::get_spec;
use tosa_dialect::{Attr, Module, Name, OpId, ValueId};
use tosa_passes::Rewriter;
use tosa_runtime::simd::vector::{LANES, VECTOR_BYTES};

/// The number of rows that are merged in a long matrix.
const MERGED_ROWS: i64 = 2 * LANES as i64;

/// With fewer rows to reduce, or in all, the second stage costs more than the first saves.
const MIN_LENGTH: i64 = 8 * MERGED_ROWS;
const MIN_ROWS: i64 = 1024;
const MIN_UNROLLED_LENGTH: i64 = 3;

pub(super) fn split_long_reductions(module: &mut Module, function: OpId) {
    replace_ops(module, function, is_splittable, split_reduction);
}

/// Returns the number of rows to merge in `outer` matrices of `length` rows of `inner` elements.
fn select_merged_rows([outer, length, inner]: [i64; 3], element_bytes: i64) -> Option<i64> {
    let is_short = (2..2 * LANES as i64).contains(&inner) && inner != LANES as i64;
    (is_short && outer * length >= MIN_ROWS).then_some(())?;
    if length >= MIN_LENGTH {
        return Some(MERGED_ROWS);
    }
    // In smaller matrices, only a first stage without a task for each is fast enough.
    (2..=length / MIN_UNROLLED_LENGTH).find(|&rows| {
        length % rows == 0
            && rows * inner * element_bytes >= VECTOR_BYTES as i64
            && is_unrollable([outer, length / rows, rows * inner])
    })
}

fn split_reduction(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let op = rewriter.op(id);
    let (reduction, input) = (op.to_new_op(), op.operand(0).id());
    let shape @ [outer, length, inner] = get_matrix_shape(op)?;
    let merged_rows = select_merged_rows(shape, get_spec(op.result(0)).element.size() as i64)?;
    let result_type = reduction.results[0];
    let reduce_rows = |rewriter: &mut Rewriter<'_>, rows: ValueId| {
        let mut new = reduction.clone().attr(Name::Axis, Attr::i32(1));
        new.operands[0] = rows;
        new.results[0] = result_type.with_shape(&[outer, 1, rewriter.ty(rows).dim(2)]);
        rewriter.insert(new)
    };
    let rows = rewriter.reshape(input, &[outer, length, inner]);
    let slice_rows = |rewriter: &mut Rewriter<'_>, start: i64, count: i64| {
        let shape = [outer, count, inner];
        rewriter.slice(rows, &[0, start, 0], &shape, result_type.with_shape(&shape))
    };
    let (count, tail_length) = (length / merged_rows, length % merged_rows);
    let head = slice_rows(rewriter, 0, length - tail_length);
    let merged = rewriter.reshape(head, &[outer, count, merged_rows * inner]);
    let partial = reduce_rows(rewriter, merged);
    let mut partial = rewriter.reshape(partial, &[outer, merged_rows, inner]);
    if tail_length > 0 {
        let tail = slice_rows(rewriter, length - tail_length, tail_length);
        partial = rewriter.concat(&[partial, tail], 1);
    }
    let result = reduce_rows(rewriter, partial);
    Some(rewriter.reshape(result, result_type.shape()?))
}
