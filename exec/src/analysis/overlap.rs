//! Exact overlap tests on strided layouts.

use super::layout::{Layout, coalesce_axes};
use crate::collect::CollectVec;
use std::ops::Range;
use tosa_dialect::sort::sort;

/// Returns false only if all elements of `layout` have distinct addresses. The view that a `tile`, a
/// `resize` or a `gather` becomes can have a stride of 0 or overlapping rows.
pub(crate) fn may_self_overlap(layout: &Layout) -> bool {
    let mut dimensions = layout
        .dimensions()
        .filter(|&(size, _)| size > 1)
        .map(|(size, stride)| (stride, size))
        .collect_vec();
    sort(&mut dimensions);
    let extend = |extent: usize, (stride, size): (usize, usize)| {
        (stride >= extent).then(|| extent + (size - 1) * stride)
    };
    dimensions.into_iter().try_fold(layout.element_size, extend).is_none()
}

/// Returns true if a byte of `input` belongs to `output`, whose elements do not overlap each other.
pub(crate) fn layouts_overlap(input: &Layout, output: &Layout) -> bool {
    if input.offset + input.extent() <= output.offset
        || output.offset + output.extent() <= input.offset
    {
        return false;
    }
    let (input_runs, output_runs) = (merge_runs(input), merge_runs(output));
    let hits_output = |run: Range<usize>| {
        let next = find_next_byte(&output_runs, 0, run.start.saturating_sub(output.offset));
        next.is_some_and(|next| output.offset + next < run.end)
    };
    let run_bytes = input_runs.element_size;
    any_element(&input_runs, 0, input.offset, &|start| hits_output(start..start + run_bytes))
}

/// Returns a layout of the same bytes, in address order, whose elements are the contiguous runs.
fn merge_runs(layout: &Layout) -> Layout {
    let layout = layout.remove_broadcast();
    let [mut runs] = coalesce_axes([&layout.transpose(&layout.axis_order())]);
    if runs.strides.last() == Some(&runs.element_size) {
        runs.element_size *= runs.pop_axis().0;
    }
    runs
}

/// Returns true if `predicate` holds for the offset of an element in the axes from `axis` on.
fn any_element(
    layout: &Layout,
    axis: usize,
    offset: usize,
    predicate: &impl Fn(usize) -> bool,
) -> bool {
    let Some(&size) = layout.shape.get(axis) else { return predicate(offset) };
    let stride = layout.strides[axis];
    (0..size).any(|index| any_element(layout, axis + 1, offset + index * stride, predicate))
}

/// Returns the smallest offset from `start` on that the axes from `axis` on cover.
fn find_next_byte(layout: &Layout, axis: usize, start: usize) -> Option<usize> {
    let Some(&size) = layout.shape.get(axis) else {
        return (start < layout.element_size).then_some(start);
    };
    let stride = layout.strides[axis];
    let index = Some(start / stride).filter(|&index| index < size)?;
    let inner = find_next_byte(layout, axis + 1, start - index * stride);
    let next_index = (index + 1 < size).then_some((index + 1) * stride);
    inner.map(|offset| index * stride + offset).or(next_index)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    fn generate_layout(random: &mut fastrand::Rng) -> Layout {
        let (rank, element_size) = (random.usize(0..4), random.usize(1..3));
        Layout {
            offset: random.usize(0..24),
            shape: (0..rank).map(|_| random.usize(1..4)).collect(),
            strides: (0..rank).map(|_| random.usize(0..12) * element_size).collect(),
            element_size,
        }
    }

    fn list_bytes(layout: &Layout) -> BTreeSet<usize> {
        let starts = layout.list_offsets().into_iter().map(|offset| layout.offset + offset);
        starts.flat_map(|start| start..start + layout.element_size).collect()
    }

    #[test]
    fn overlap_tests_agree_with_enumeration() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let (input, output) = (generate_layout(&mut random), generate_layout(&mut random));
            if may_self_overlap(&output) {
                continue;
            }
            let written = list_bytes(&output);
            assert_eq!(written.len(), output.byte_count(), "{output:?}");
            let expected = !list_bytes(&input).is_disjoint(&written);
            assert_eq!(layouts_overlap(&input, &output), expected, "{input:?} {output:?}");
        }
    }
}
