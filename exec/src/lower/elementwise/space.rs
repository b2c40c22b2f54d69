//! The iteration space of a fused program.

use crate::analysis::layout::Layout;
use std::cmp::Reverse;
use tosa_runtime::simd::vector::VECTOR_BYTES;

/// The most bytes that a short row takes when it is repeated in memory.
const MAX_REPEATED_BYTES: usize = 32 << 10;

#[derive(Clone)]
pub(in crate::lower) struct IterationSpace {
    pub shape: Vec<usize>,
    /// The axes, outermost loop first.
    pub order: Vec<usize>,
    /// Unless this axis is the innermost, only the program's result is a reduction.
    pub reduced_axis: Option<usize>,
}

impl IterationSpace {
    /// Iterates over `shape` in the memory order of the largest of `inputs`.
    pub fn new<'a>(shape: &[usize], inputs: impl IntoIterator<Item = &'a Layout>) -> Self {
        let count_distinct = |layout: &Layout| layout.remove_broadcast().element_count();
        let layouts = inputs.into_iter().map(|layout| layout.broadcast(shape));
        let largest = layouts.min_by_key(|layout| Reverse(count_distinct(layout)));
        let largest = largest.filter(|layout| 2 * count_distinct(layout) > layout.element_count());
        let order = largest.unwrap_or_else(|| Layout::dense(shape, 1)).axis_order();
        Self { shape: shape.to_vec(), order, reduced_axis: None }
    }

    /// Iterates over `layout` in its memory order.
    pub fn of_layout(layout: &Layout) -> Self {
        Self::new(&layout.shape, [layout])
    }

    pub fn innermost_axis(&self) -> Option<usize> {
        self.order.last().copied()
    }

    /// Returns true if vectors of a tensor with this `layout` can be loaded and stored.
    pub fn supports_layout(&self, layout: &Layout) -> bool {
        self.innermost_axis().is_none_or(|axis| layout.is_contiguous(axis))
    }

    /// Returns the layout that follows the iteration order, for a tensor of the same rank.
    pub fn make_layout(&self, shape: &[usize], element_size: usize) -> Layout {
        Layout::with_order(shape, element_size, &self.order)
    }

    /// If `row` is one short row, returns a view that repeats it along the next outer axis. A copy of that
    /// lets the two axes merge, which fills the vectors.
    pub fn repeat_short_row(&self, row: &Layout) -> Option<Layout> {
        let (&[.., outer, inner], None) = (&self.order[..], self.reduced_axis) else { return None };
        let (length, count, mut repeated) = (row.shape[inner], self.shape[outer], row.clone());
        (repeated.shape[outer], repeated.strides[outer]) = (count, 0);
        let row_bytes = length * row.element_size;
        let is_short =
            length > 1 && row_bytes < 4 * VECTOR_BYTES && !row_bytes.is_multiple_of(VECTOR_BYTES);
        (is_short
            && row.element_count() == length
            && count > 1
            && count * row_bytes <= MAX_REPEATED_BYTES)
            .then_some(repeated)
    }
}
