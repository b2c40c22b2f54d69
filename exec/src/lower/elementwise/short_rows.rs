//! Fills the vectors of programs whose rows are short, at the price of copying some operands.

use super::space::IterationSpace;
use crate::analysis::layout::{Layout, coalesce_selected_axes};
use crate::collect::CollectVec;
use crate::lir::builder::Builder;
use crate::lir::view::View;
use crate::lower::copy::make_contiguous;
use tosa_dialect::Value;
use tosa_dialect::sort::sort_by_key;
use tosa_runtime::kernels::elementwise::fused::FUSED_RANK;
use tosa_runtime::simd::vector::{LANES, VECTOR_BYTES};

/// With fewer rows, a further step costs more than full vectors save.
const MIN_ROW_COUNT: usize = 256;

/// Repeating an operand in memory costs little if the copy is read this many times.
pub(super) const MIN_REPEATED_USES: usize = 8;

/// The axis of the rows.
const ROWS: usize = FUSED_RANK - 2;

/// A block has at most one matrix. Interpreting the program for one with fewer elements takes longer than their copy.
const MIN_MATRIX_ELEMENTS: usize = 256;
const MIN_MATRIX_COUNT: usize = 8;

/// A reduction across rows interprets its program for each matrix, which takes longer than fewer elements do.
const MIN_BLOCK_ELEMENTS: usize = 128;

/// The preferred number of elements to which an operand that is equal in all rows is repeated.
const REPEATED_LENGTH: usize = 1024;

/// Moves the reduced axis of `space` if its rows are short: innermost if that axis is long, and else
/// outermost. `op_count` is the number of ops that benefit. Returns true if the order changed.
pub(super) fn reorder_short_reduction(space: &mut IterationSpace, op_count: usize) -> bool {
    let Some(axis) = space.reduced_axis else { return false };
    let inner_axes = space.order.iter().rev().take_while(|&&other| other != axis);
    let (length, inner_count) =
        (space.shape[axis], inner_axes.map(|&other| space.shape[other]).product());
    let row_length = if inner_count == 1 { length } else { inner_count };
    let is_short = row_length < if op_count > 2 { LANES } else { LANES / 2 }
        || inner_count > 1 && length * inner_count < MIN_BLOCK_ELEMENTS;
    if !is_short || space.shape.iter().product::<usize>() / row_length < MIN_ROW_COUNT {
        return false;
    }
    let is_long = length >= 2 * LANES;
    sort_by_key(&mut space.order, |&other| (other == axis) == is_long);
    // Axes of size 1 stay outermost.
    sort_by_key(&mut space.order, |&other| space.shape[other] > 1);
    true
}

/// Merges the short rows of adjacent matrices in a reduction across rows, as of the groups of a group norm.
/// `views` are as for [`merge_short_rows`]. An input that is equal in all rows is first copied if need be.
pub(super) fn merge_matrices(builder: &mut Builder<'_>, subject: Value<'_>, views: &mut [View]) {
    const MATRICES: usize = FUSED_RANK - 3;
    const COLUMNS: usize = FUSED_RANK - 1;
    let [.., matrix_count, row_count, column_count] = views[0].layout.leading_shape::<FUSED_RANK>();
    let is_adjacent =
        |view: &View| view.layout.strides[MATRICES] == column_count * view.layout.strides[COLUMNS];
    let is_mergeable = |view: &View| is_adjacent(view) || view.layout.strides[MATRICES + 1] == 0;
    if matrix_count == 1
        || column_count >= VECTOR_BYTES
        || row_count < LANES
        || !is_adjacent(&views[0])
        || !views.iter().all(is_mergeable)
    {
        return;
    }
    for view in views {
        let mut shape = view.layout.shape.clone();
        if !is_adjacent(view) {
            let mut source = view.layout.remove_broadcast();
            source.shape[MATRICES..].copy_from_slice(&[matrix_count, 1, column_count]);
            let copy = make_contiguous(builder, subject, &view.with_layout(source), view.encoding);
            *view = copy.broadcast(&shape);
        }
        shape[MATRICES..].copy_from_slice(&[1, row_count, matrix_count * column_count]);
        view.layout.shape = shape;
    }
}

/// Merges the short rows and the small matrices of a program without reductions into longer rows. `views` are its output and
/// its inputs, with the kernel's rank.
pub(super) fn merge_short_rows(builder: &mut Builder<'_>, subject: Value<'_>, views: &mut [View]) {
    while let Some(merged_count) = select_merged_rows(views) {
        merge_rows(builder, subject, views, merged_count);
    }
}

/// Returns the number of rows to merge, if that is possible and worth the copies.
fn select_merged_rows(views: &[View]) -> Option<usize> {
    let output = &views[0].layout;
    let (row_count, column_count) = (output.shape[ROWS], output.row_length());
    (row_count > 1 && output.has_adjacent_rows()).then_some(())?;
    let matrix_count = output.element_count() / (row_count * column_count);
    if matrix_count >= MIN_MATRIX_COUNT && row_count * column_count < MIN_MATRIX_ELEMENTS {
        return Some(row_count);
    }
    (matrix_count * row_count >= MIN_ROW_COUNT).then_some(())?;
    let counts =
        (VECTOR_BYTES / column_count).max(4)..=(REPEATED_LENGTH / column_count).min(row_count / 8);
    let merged_count =
        counts.rev().find(|&count| row_count.is_multiple_of(count)).unwrap_or(row_count);
    let copied_layouts =
        views.iter().filter_map(|view| find_copied_layout(&view.layout, merged_count));
    let copied_count: usize = copied_layouts.map(|layout| layout.element_count()).sum();
    let is_bytewise = views.iter().all(|view| view.layout.element_size == 1);
    // A copy of the full size pays only if most lanes are idle. Operations on bytes have 64 lanes.
    let max_columns = match MIN_REPEATED_USES * copied_count <= output.element_count() {
        true => 4 * VECTOR_BYTES / output.element_size,
        false if is_bytewise && !column_count.is_multiple_of(LANES) => VECTOR_BYTES,
        false => LANES,
    };
    (column_count < max_columns).then_some(merged_count)
}

/// Returns the elements of an input that must be copied before every `merged_count` rows can be merged.
fn find_copied_layout(layout: &Layout, merged_count: usize) -> Option<Layout> {
    let mut source = (!layout.has_adjacent_rows()).then(|| layout.remove_broadcast())?;
    let row_count = if layout.strides[ROWS] == 0 { merged_count } else { layout.shape[ROWS] };
    source.shape[ROWS..].copy_from_slice(&[row_count, layout.row_length()]);
    Some(source)
}

/// Makes one row of every `merged_count`. An input that is broadcast across or along the rows is first repeated in memory.
fn merge_rows(
    builder: &mut Builder<'_>,
    subject: Value<'_>,
    views: &mut [View],
    merged_count: usize,
) {
    let output = &views[0].layout;
    let (row_count, column_count) = (output.shape[ROWS], output.row_length());
    let shape =
        [&output.shape[..ROWS], &[row_count / merged_count, merged_count * column_count]].concat();
    for view in views.iter_mut() {
        if let Some(source) = find_copied_layout(&view.layout, merged_count) {
            let is_repeated = view.layout.strides[ROWS] == 0;
            *view = make_contiguous(builder, subject, &view.with_layout(source), view.encoding);
            let row_stride = if is_repeated { 0 } else { view.layout.strides[ROWS] };
            view.layout = view.layout.broadcast(&shape);
            view.layout.strides[ROWS] = row_stride;
        }
        view.layout.shape.clone_from(&shape);
        view.layout.strides[ROWS] *= merged_count;
    }
    let layouts = views.iter().map(|view| &view.layout).collect_vec();
    let merged = coalesce_selected_axes(&layouts, &Vec::from_iter(0..FUSED_RANK));
    views
        .iter_mut()
        .zip(merged)
        .for_each(|(view, layout)| view.layout = layout.expand_rank(FUSED_RANK));
}
