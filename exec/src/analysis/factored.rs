//! Layouts in which one axis of a tensor may have several strides.
//!
//! A *factored* layout has the elements of a tensor in their row-major order, in any shape. It expresses
//! what a plain view cannot, such as heads that are repeated by a `tile` and then merged by a `reshape`.

use super::layout::{Layout, coalesce_axes};
use super::ops::get_spec;
use crate::collect::CollectVec;
use tosa_dialect::{Name, Op, OpKind};

/// Returns the shape of the lowest rank that results from each of `shapes` by splitting axes.
pub(crate) fn find_common_shape(shapes: &[&[usize]]) -> Option<Vec<usize>> {
    let list_suffix_products = |shape: &&[usize]| {
        (0..shape.len()).map(|axis| shape[axis..].iter().product::<usize>()).collect_vec()
    };
    let products = shapes.iter().flat_map(list_suffix_products).collect_vec();
    let (mut shape, mut inner) = (Vec::new(), 1);
    while let Some(&outer) = products.iter().filter(|&&product| product > inner).min() {
        shape.insert(0, outer.is_multiple_of(inner).then_some(outer / inner)?);
        inner = outer;
    }
    Some(shape)
}

/// Returns the factors of each axis of `shape` in the factored `layout`. An axis of size 1 has none.
pub(crate) fn split_factors(layout: &Layout, shape: &[usize]) -> Option<Vec<Layout>> {
    let [merged] = coalesce_axes([layout]);
    let split = merged.reshape(&find_common_shape(&[&merged.shape, shape])?)?;
    let mut factors = split.dimensions();
    let take_factors = |&size: &usize| {
        let mut axis = layout.transpose(&[]);
        while axis.element_count() < size {
            let (size, stride) = factors.next()?;
            axis.push_axis(size, stride);
        }
        Some(axis)
    };
    shape.iter().map(take_factors).collect()
}

/// The inverse of [`split_factors`], for `axes` that are parts of `layout`.
pub(crate) fn join_factors(layout: &Layout, axes: &[Layout]) -> Layout {
    let mut joined = layout.transpose(&[]);
    for (size, stride) in axes.iter().flat_map(Layout::dimensions) {
        joined.push_axis(size, stride);
    }
    joined
}

/// Returns the factored layout of the result of `op` from that of its operand of this `shape`. The op is a
/// `reshape`, a `transpose`, or one that repeats its operand: a `tile` or an elementwise op.
pub(crate) fn apply_to_factors(layout: Layout, shape: &[usize], op: Op<'_>) -> Option<Layout> {
    if op.kind() == OpKind::Reshape {
        return Some(layout);
    }
    let axes = split_factors(&layout, shape)?;
    let axes = if op.kind() == OpKind::Transpose {
        op.ints_attr(Name::Perms).iter().map(|&axis| axes[axis as usize].clone()).collect_vec()
    } else {
        let sizes = get_spec(op.result(0)).shape;
        axes.into_iter().zip(sizes).map(|(axis, size)| repeat_axis(axis, size)).collect_vec()
    };
    Some(join_factors(&layout, &axes))
}

/// Repeats the factors of an `axis` until it has this `size`.
pub(crate) fn repeat_axis(axis: Layout, size: usize) -> Layout {
    let multiple = size / axis.element_count();
    axis.insert_axis(0, multiple)
}
