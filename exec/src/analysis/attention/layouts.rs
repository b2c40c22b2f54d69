//! Gives all operands of an attention the axes that its kernel iterates over.
//!
//! Each query is a row of the scores. Each operand factors the index of that row in its own way: into a
//! batch and heads, into groups of heads that share their keys, or into what a mask is broadcast along.

use super::pattern::AttentionPattern;
use crate::analysis::factored::{
    apply_to_factors, find_common_shape, join_factors, repeat_axis, split_factors,
};
use crate::analysis::layout::{Layout, coalesce_axes};
use crate::analysis::ops::get_spec;
use crate::collect::CollectVec;
use tosa_runtime::kernels::attention::params::{ATTENTION_RANK, BATCH_RANK};

/// The indices of the operands among the inputs.
const QUERIES: usize = 0;
const KEYS: usize = 1;
const VALUES: usize = 2;

/// An input or the output.
pub(crate) struct RowLayout {
    /// The factored layout of where the data of each query starts.
    rows: Layout,
    /// The size and the stride of each axis of that data: two for keys and values, and otherwise one.
    axes: Vec<(usize, usize)>,
}

impl RowLayout {
    /// Returns the layout of the kernel's output, if the result is in `layout`.
    pub fn of_output(layout: &Layout) -> Option<Self> {
        let mut rows = layout.has_contiguous_rows().then(|| layout.clone())?;
        let axes = vec![(rows.pop_axis().0, layout.element_size)];
        Some(Self { rows, axes })
    }

    /// Returns the layout of input `index` of `pattern`, if the kernel can read it from a value in `layout`.
    pub fn of_input(pattern: &AttentionPattern<'_>, index: usize, layout: &Layout) -> Option<Self> {
        let element_size = layout.element_size;
        let Some(operand) = pattern.operands.get(index) else {
            let user = pattern.find_mask_user(index)?;
            let scores = layout.broadcast(&get_spec(user.result).shape);
            let mut rows = scores.transpose(&order_axes(scores.rank(), user.is_transposed));
            let (size, stride) = rows.pop_axis();
            let axes = vec![(size, stride)];
            return (stride == 0 || stride == element_size).then_some(Self { rows, axes });
        };
        let (mut layout, mut shape) = (layout.clone(), layout.shape.clone());
        for &op in &operand.ops {
            layout = apply_to_factors(layout, &shape, op)?;
            shape = get_spec(op.result(0)).shape;
        }
        let [batch, mut tokens, mut channels] = split_factors(&layout, &shape)?.try_into().ok()?;
        if operand.is_transposed {
            std::mem::swap(&mut tokens, &mut channels);
        }
        let [batch_size, query_count] = operand.product_shape;
        let (queries, axes) = match index {
            KEYS | VALUES => {
                (repeat_axis(layout.transpose(&[]), query_count), vec![tokens, channels])
            }
            _ => (tokens, vec![channels]),
        };
        let rows = [repeat_axis(batch, batch_size), queries];
        let to_dimension = |axis: Layout| match axis.rank() {
            0 => Some((1, 0)),
            1 => axis.dimensions().next(),
            _ => None,
        };
        let mut axes = axes.into_iter().map(to_dimension).collect::<Option<Vec<_>>>()?;
        // The kernel tells the contiguous axis by its stride.
        match axes.iter().filter(|&&(_, stride)| stride == element_size).count() {
            0 => axes.iter_mut().rfind(|(size, _)| *size == 1)?.1 = element_size,
            1 => {}
            _ => return None,
        }
        Some(Self { rows: join_factors(&layout, &rows), axes })
    }
}

/// Returns the layouts of all `inputs` and then of `output`, with the kernel's batch axes, rows and columns.
pub(crate) fn unify_layouts(inputs: &[RowLayout], output: &RowLayout) -> Option<Vec<Layout>> {
    let operands = || inputs.iter().chain([output]);
    let merged = operands().flat_map(|operand| coalesce_axes([&operand.rows])).collect_vec();
    let shape = find_common_shape(&merged.iter().map(|rows| &rows.shape[..]).collect_vec())?;
    let split = merged.iter().map(|rows| Some(rows.reshape(&shape)?.insert_axis(0, 1)));
    let split = split.collect::<Option<Vec<_>>>()?;
    // Any axis along which the keys and values stay the same can be that of a head's queries. When a
    // decoder has one query, it is the group of heads that share them.
    let is_shared =
        |&axis: &usize| split[KEYS].strides[axis] == 0 && split[VALUES].strides[axis] == 0;
    let query_axis =
        (0..=shape.len()).filter(is_shared).max_by_key(|&axis| split[KEYS].shape[axis])?;
    let batch_axes = (1..=shape.len()).filter(|&axis| axis != query_axis).collect_vec();
    let build_layout = |(rows, operand): (&Layout, &RowLayout)| {
        let mut layout = rows.transpose(&batch_axes);
        if operand.axes.len() == 1 {
            layout.push_axis(rows.shape[query_axis], rows.strides[query_axis]);
        }
        operand.axes.iter().for_each(|&(size, stride)| layout.push_axis(size, stride));
        layout.expand_rank(ATTENTION_RANK)
    };
    (batch_axes.len() <= BATCH_RANK)
        .then(|| split.iter().zip(operands()).map(build_layout).collect_vec())
}

/// Returns the axes up to `rank`, with the last two exchanged if `is_transposed`.
pub(super) fn order_axes(rank: usize, is_transposed: bool) -> Vec<usize> {
    let mut axes = Vec::from_iter(0..rank);
    if let (true, [.., row_axis, column_axis]) = (is_transposed, &mut axes[..]) {
        std::mem::swap(row_axis, column_axis);
    }
    axes
}

/// Returns the layout to which input `index` of `pattern` is copied if the kernel cannot read its view.
pub(crate) fn get_default_layout(pattern: &AttentionPattern<'_>, index: usize) -> Layout {
    let spec = get_spec(pattern.list_inputs()[index]);
    let is_transposed = match pattern.operands.get(index) {
        Some(operand) => index == QUERIES && operand.is_transposed && operand.ops.is_empty(),
        None => pattern.find_mask_user(index).is_some_and(|user| user.is_transposed),
    };
    Layout::with_order(
        &spec.shape,
        spec.element.size(),
        &order_axes(spec.shape.len(), is_transposed),
    )
}

/// Returns true if the kernel can compute a dense result of `pattern` from inputs in their default layouts.
pub(super) fn supports_default_layouts(pattern: &AttentionPattern<'_>) -> bool {
    let get_input =
        |index| RowLayout::of_input(pattern, index, &get_default_layout(pattern, index));
    let inputs = (0..pattern.list_inputs().len()).map(get_input).collect::<Option<Vec<_>>>();
    let layouts = inputs.zip(RowLayout::of_output(&Layout::of_value(pattern.result())));
    layouts.is_some_and(|(inputs, output)| unify_layouts(&inputs, &output).is_some())
}
