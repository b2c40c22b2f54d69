//! Strided layouts, and the effect of view ops on them.

use super::ops::{get_spec, is_reindexing, to_sizes};
use crate::collect::CollectVec;
use std::array::from_fn;
use std::cmp::Reverse;
use tosa_dialect::sort::sort_by_key;
use tosa_dialect::{Name, Op, OpKind, Value};

/// The addresses of a tensor's elements within a buffer. The offset and the strides are in bytes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    pub offset: usize,
    pub shape: Vec<usize>,
    pub strides: Vec<usize>,
    pub element_size: usize,
}

impl Layout {
    /// The row-major layout.
    pub fn dense(shape: &[usize], element_size: usize) -> Self {
        Self::with_order(shape, element_size, &Vec::from_iter(0..shape.len()))
    }

    /// The row-major layout of `value`.
    pub fn of_value(value: Value<'_>) -> Self {
        let spec = get_spec(value);
        Self::dense(&spec.shape, spec.element.size())
    }

    /// A layout without gaps whose axes are in `order`, outermost first.
    pub fn with_order(shape: &[usize], element_size: usize, order: &[usize]) -> Self {
        let (mut strides, mut stride) = (vec![0; shape.len()], element_size);
        for &axis in order.iter().rev() {
            strides[axis] = stride;
            stride *= shape[axis];
        }
        Self { offset: 0, shape: shape.to_vec(), strides, element_size }
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    pub fn element_count(&self) -> usize {
        self.shape.iter().product()
    }

    /// The size of the elements, without gaps.
    pub fn byte_count(&self) -> usize {
        self.element_count() * self.element_size
    }

    /// The size of the last axis, which is the channels of an image.
    pub fn row_length(&self) -> usize {
        self.shape.last().copied().unwrap_or(1)
    }

    /// The distance from the first element to the end of the last.
    pub fn extent(&self) -> usize {
        let spans = self.dimensions().map(|(size, stride)| size.saturating_sub(1) * stride);
        spans.sum::<usize>() + self.element_size
    }

    /// The size and the stride of each axis.
    pub fn dimensions(
        &self,
    ) -> impl DoubleEndedIterator<Item = (usize, usize)> + ExactSizeIterator {
        self.shape.iter().copied().zip(self.strides.iter().copied())
    }

    /// The axes, outermost in memory first. Axes of size 1 or stride 0 come before all others.
    pub fn axis_order(&self) -> Vec<usize> {
        let mut order = Vec::from_iter(0..self.rank());
        let has_extent = |axis: usize| self.shape[axis] > 1 && self.strides[axis] > 0;
        sort_by_key(&mut order, |&axis| Reverse(self.strides[axis]));
        sort_by_key(&mut order, |&axis| has_extent(axis));
        order
    }

    pub fn is_contiguous(&self, axis: usize) -> bool {
        self.shape[axis] == 1 || self.strides[axis] == self.element_size
    }

    pub fn has_contiguous_rows(&self) -> bool {
        self.rank() == 0 || self.is_contiguous(self.rank() - 1)
    }

    /// Returns true if the last two axes could be one.
    pub fn has_adjacent_rows(&self) -> bool {
        matches!(self.strides[..], [.., row_stride, stride] if row_stride == self.row_length() * stride)
    }

    /// Returns true if each element has the same address in both layouts.
    pub fn is_equivalent(&self, other: &Self) -> bool {
        let mut strides = self.dimensions().zip(&other.strides);
        (self.offset, self.element_size, &self.shape)
            == (other.offset, other.element_size, &other.shape)
            && strides.all(|((size, stride), &other)| size == 1 || stride == other)
    }

    /// Returns true if the layout is row-major, at any offset.
    pub fn is_dense(&self) -> bool {
        self.is_equivalent(&Self::dense(&self.shape, self.element_size).with_offset(self.offset))
    }

    pub fn with_offset(self, offset: usize) -> Self {
        Self { offset, ..self }
    }

    /// Axis `i` of the result is `axes[i]`.
    pub fn transpose(&self, axes: &[usize]) -> Self {
        let permute = |values: &[usize]| axes.iter().map(|&axis| values[axis]).collect_vec();
        Self { shape: permute(&self.shape), strides: permute(&self.strides), ..*self }
    }

    /// Selects `count` indices of `axis`, `step` apart from `start` on.
    pub fn slice_axis(&self, axis: usize, start: usize, count: usize, step: usize) -> Self {
        let mut slice = self.clone();
        slice.offset += start * self.strides[axis];
        slice.shape[axis] = count;
        slice.strides[axis] *= step;
        slice
    }

    pub fn slice(&self, starts: &[usize], shape: &[usize]) -> Self {
        let offset: usize = starts.iter().zip(&self.strides).map(|(at, stride)| at * stride).sum();
        Self { offset: self.offset + offset, shape: shape.to_vec(), ..self.clone() }
    }

    /// Inserts an axis of `size` and stride 0.
    pub fn insert_axis(mut self, axis: usize, size: usize) -> Self {
        self.shape.insert(axis, size);
        self.strides.insert(axis, 0);
        self
    }

    /// Appends an innermost axis.
    pub fn push_axis(&mut self, size: usize, stride: usize) {
        self.shape.push(size);
        self.strides.push(stride);
    }

    /// Removes the last axis, and returns its size and stride.
    pub fn pop_axis(&mut self) -> (usize, usize) {
        self.shape.pop().zip(self.strides.pop()).expect("the rank is not 0")
    }

    /// Inserts leading axes of size 1 up to `rank`.
    pub fn expand_rank(self, rank: usize) -> Self {
        (self.rank()..rank).fold(self, |layout, _| layout.insert_axis(0, 1))
    }

    /// Repeats the axes of size 1, and missing leading ones, to fill `shape`.
    pub fn broadcast(&self, shape: &[usize]) -> Self {
        let missing = std::iter::repeat_n(0, shape.len() - self.rank());
        let strides = self.dimensions().map(|(size, stride)| if size == 1 { 0 } else { stride });
        Self { shape: shape.to_vec(), strides: missing.chain(strides).collect_vec(), ..*self }
    }

    /// Gives the axes of stride 0 the size 1.
    pub fn remove_broadcast(&self) -> Self {
        let shape = self.dimensions().map(|(size, stride)| if stride == 0 { 1 } else { size });
        Self { shape: shape.collect_vec(), ..self.clone() }
    }

    /// The same elements in the same order with another `shape`, if strides can express that.
    pub fn reshape(&self, shape: &[usize]) -> Option<Self> {
        let [merged] = coalesce_axes([self]);
        let mut merged = merged.dimensions().rev();
        let (mut remaining, mut stride) = (1, self.element_size);
        let mut strides = vec![0; shape.len()];
        for (axis, &size) in shape.iter().enumerate().rev() {
            if remaining == 1 && size > 1 {
                (remaining, stride) = merged.next()?;
            }
            if size == 0 || remaining % size != 0 {
                return None;
            }
            strides[axis] = stride;
            (remaining, stride) = (remaining / size, stride * size);
        }
        (remaining == 1 && merged.len() == 0).then(|| Self {
            shape: shape.to_vec(),
            strides,
            ..*self
        })
    }

    /// Returns the layout of the result of `op`, a view or an elementwise op, from its operand's.
    pub fn apply_op(&self, op: Op<'_>) -> Option<Self> {
        let shape = get_spec(op.result(0)).shape;
        match op.kind() {
            OpKind::Transpose => Some(self.transpose(&to_sizes(op.ints_attr(Name::Perms)))),
            OpKind::Slice => {
                let starts = op.operand(1).constant_ints()?;
                let is_in_bounds = |axis: usize| {
                    usize::try_from(starts[axis])
                        .is_ok_and(|start| start + shape[axis] <= self.shape[axis])
                };
                (0..self.rank()).all(is_in_bounds).then(|| self.slice(&to_sizes(&starts), &shape))
            }
            _ => self.reshape(&shape),
        }
    }

    /// Applies [`Layout::apply_op`] for each op of a chain.
    pub fn apply_ops(&self, ops: &[Op<'_>]) -> Option<Self> {
        ops.iter().try_fold(self.clone(), |layout, &op| layout.apply_op(op))
    }

    /// The inverse of [`Layout::apply_ops`], for a chain of ops that keep every element.
    pub fn invert_ops(&self, ops: &[Op<'_>]) -> Option<Self> {
        ops.iter().rev().try_fold(self.clone(), |layout, op| match op.kind() {
            OpKind::Transpose => {
                let mut inverse = Vec::from_iter(0..layout.rank());
                sort_by_key(&mut inverse, |&axis| op.ints_attr(Name::Perms)[axis]);
                Some(layout.transpose(&inverse))
            }
            _ if is_reindexing(*op) => layout.reshape(&get_spec(op.operand(0)).shape),
            _ => Some(layout),
        })
    }

    /// The sizes of the first `N` axes.
    pub fn leading_shape<const N: usize>(&self) -> [usize; N] {
        from_fn(|axis| self.shape[axis])
    }

    /// Returns the offset of each element from the first, in row-major order.
    pub fn list_offsets(&self) -> Vec<usize> {
        self.dimensions().fold(vec![0], |outer, (size, stride)| {
            let expand = |offset| (0..size).map(move |index| offset + index * stride);
            outer.into_iter().flat_map(expand).collect::<Vec<_>>()
        })
    }
}

/// Returns `axes` of layouts that have one shape, without those of size 1, and with adjacent ones
/// merged where every layout allows it.
pub(crate) fn coalesce_selected_axes(layouts: &[&Layout], axes: &[usize]) -> Vec<Layout> {
    let shape = &layouts[0].shape;
    let mut merged = layouts.iter().map(|layout| layout.transpose(&[])).collect_vec();
    for &axis in axes.iter().filter(|&&axis| shape[axis] != 1) {
        let is_adjacent = merged.iter().zip(layouts).all(|(outer, layout)| {
            outer.strides.last() == Some(&(layout.strides[axis] * shape[axis]))
        });
        for (outer, layout) in merged.iter_mut().zip(layouts) {
            let outer_size = if is_adjacent { outer.pop_axis().0 } else { 1 };
            outer.push_axis(outer_size * shape[axis], layout.strides[axis]);
        }
    }
    merged
}

/// As [`coalesce_selected_axes`], for all axes.
pub(crate) fn coalesce_axes<const N: usize>(layouts: [&Layout; N]) -> [Layout; N] {
    let merged = coalesce_selected_axes(&layouts, &Vec::from_iter(0..layouts[0].rank()));
    merged.try_into().expect("each layout has a result")
}
