//! Output layout assignment. It looks ahead from a result, to write it where its users need no copy:
//! inside the padding of the next convolution, in its part of a concatenation, or in the order that a later
//! reshape needs.

use super::context::Context;
use super::copy::has_short_runs;
use crate::analysis::constant::Constants;
use crate::analysis::layout::Layout;
use crate::analysis::ops::{get_spec, has_supported_shapes, is_reindexing, is_view};
use crate::analysis::padding::{AxisPadding, Padding};
use crate::lir::view::{Int8Encoding, View};
use tosa_dialect::{Op, OpKind, Use, Value};
use tosa_runtime::simd::vector::LANES;
use tosa_runtime::types::ElementType;

/// The most ops, and users of each, that are examined. This keeps planning linear.
pub(super) const MAX_LOOKAHEAD: usize = 8;

/// The highest rank that the padding kernel takes.
const MAX_PADDED_RANK: usize = 4;

/// What the kernel that computes a result can write.
pub(super) struct OutputConstraints<'a> {
    pub supports_layout: &'a dyn Fn(&Layout) -> bool,
    /// Used when `supports_layout` rejects every layout that a user prefers.
    pub default_layout: Layout,
    /// The encoding, if the kernel has no choice.
    pub encoding: Option<Int8Encoding>,
}

impl OutputConstraints<'_> {
    /// For a kernel that writes whole rows of `value`.
    pub fn contiguous_rows(value: Value<'_>) -> Self {
        Self {
            supports_layout: &Layout::has_contiguous_rows,
            default_layout: Layout::of_value(value),
            encoding: None,
        }
    }
}

/// Chooses the memory of `value`, and defines it there.
pub(super) fn assign_output<'m>(
    cx: &mut Context<'m>,
    value: Value<'m>,
    constraints: OutputConstraints<'_>,
) -> View {
    let view = find_output(cx, value, constraints, MAX_LOOKAHEAD);
    cx.define_view(value, view.clone());
    view
}

/// Returns the memory of the result of `concat`, looking through up to `depth` further concatenations.
pub(super) fn assign_concat_output<'m>(cx: &mut Context<'m>, concat: Op<'m>, depth: usize) -> View {
    if let Some(view) = cx.block.enclosing_views.get(&concat.id()) {
        return view.clone();
    }
    // Any order will do in which each part has long runs, such as that of a window op after a transpose.
    let has_long_runs = |layout: &Layout, part: Value<'m>| {
        let axis = concat.axis();
        let part = layout.slice_axis(axis, 0, part.dim(axis) as usize, 1);
        !has_short_runs(&part.transpose(&part.axis_order()))
    };
    let supports_layout = &|layout: &Layout| {
        layout.has_contiguous_rows() || concat.operands().all(|part| has_long_runs(layout, part))
    };
    // A channel shuffle keeps the shape, and its copy is fastest if it keeps the order too.
    let (result, end) = (concat.result(0), follow_views(cx, concat.result(0)).1);
    let image_layout = cx.find_image_layout(end).filter(|_| end.shape() == result.shape());
    let default_layout =
        image_layout.filter(supports_layout).unwrap_or_else(|| Layout::of_value(result));
    let constraints = OutputConstraints { supports_layout, default_layout, encoding: None };
    let view = find_output(cx, result, constraints, depth);
    cx.block.enclosing_views.insert(concat.id(), view.clone());
    view
}

fn find_output<'m>(
    cx: &mut Context<'m>,
    value: Value<'m>,
    constraints: OutputConstraints<'_>,
    depth: usize,
) -> View {
    let (view_ops, end) = follow_views(cx, value);
    let (shape, element_size) = (get_spec(end).shape, constraints.default_layout.element_size);
    let encoding =
        constraints.encoding.unwrap_or_else(|| match feeds_int8_window(cx, value, MAX_LOOKAHEAD) {
            true => Int8Encoding::OffsetU8,
            false => Int8Encoding::Signed,
        });
    // The layout of `value` that gives `end` this layout, if the kernel can write it.
    let pull_back =
        |layout: Layout| layout.invert_ops(&view_ops).filter(constraints.supports_layout);

    for Use { op, operand } in end.uses().take(MAX_LOOKAHEAD) {
        if let Some(padding) = get_input_padding(cx, op).filter(|_| operand == 0) {
            let padded = make_padded_layout(cx, op, &shape, element_size, &padding).0;
            if let Some(layout) = pull_back(padding.slice_interior(&padded)) {
                return allocate_padded_input(cx, op, padded, encoding).with_layout(layout);
            }
        } else if depth > 0
            && op.operand_count() <= MAX_LOOKAHEAD * MAX_LOOKAHEAD
            && cx.scope.is_lowerable_concat(op)
        {
            let (whole, axis) = (assign_concat_output(cx, op, depth - 1), op.axis());
            let start = op.operands().take(operand).map(|part| part.dim(axis) as usize).sum();
            if let Some(layout) = pull_back(whole.layout.slice_axis(axis, start, shape[axis], 1))
                && constraints.encoding.is_none_or(|encoding| encoding == whole.encoding)
            {
                return whole.with_layout(layout);
            }
        }
    }
    if let Some(aligned) = align_rows(end)
        && let Some(layout) = pull_back(aligned.slice(&[], &shape))
    {
        return cx.builder.allocate(aligned, encoding).with_layout(layout);
    }
    let layout =
        pull_back(Layout::dense(&shape, element_size)).unwrap_or(constraints.default_layout);
    cx.builder.allocate(layout, encoding)
}

/// Allocates a converted copy of the first operand of a window op. The copy lies inside the padding of `padded_op` if
/// `supports_layout` accepts that, and otherwise has `layout`.
pub(super) fn allocate_window_input<'m>(
    cx: &mut Context<'m>,
    layout: Layout,
    encoding: Int8Encoding,
    padded_op: Option<(Op<'m>, &Padding)>,
    supports_layout: impl Fn(&Layout) -> bool,
) -> View {
    if let Some((op, padding)) = padded_op
        && layout.is_dense()
        && !padding.is_zero()
    {
        let padded = make_padded_layout(cx, op, &layout.shape, layout.element_size, padding).0;
        let interior = padding.slice_interior(&padded);
        if supports_layout(&interior) {
            return allocate_padded_input(cx, op, padded, encoding).with_layout(interior);
        }
    }
    cx.builder.allocate(layout, encoding)
}

/// Allocates the padded first operand of `op`, whose interior `op` then need not copy.
fn allocate_padded_input<'m>(
    cx: &mut Context<'m>,
    op: Op<'m>,
    layout: Layout,
    encoding: Int8Encoding,
) -> View {
    let padded = cx.builder.allocate(layout, encoding);
    cx.block.enclosing_views.insert(op.id(), padded.clone());
    padded
}

/// Returns the chain of only users of `value` that reindex it, and its last result.
fn follow_views<'m>(cx: &Context<'m>, mut value: Value<'m>) -> (Vec<Op<'m>>, Value<'m>) {
    let mut view_ops = Vec::new();
    while let Some(Use { op, operand: 0 }) = value.single_use()
        && is_reindexing(op)
        && cx.scope.is_unassigned(op)
        && view_ops.len() < MAX_LOOKAHEAD
    {
        view_ops.push(op);
        value = op.result(0);
    }
    (view_ops, value)
}

/// Returns the layout of the first operand of `op` with its `padding`, and its axes, outermost in memory first. A `pad`
/// takes the order in which a window op reads its result.
pub(super) fn make_padded_layout<'m>(
    cx: &Context<'m>,
    op: Op<'m>,
    shape: &[usize],
    element_size: usize,
    padding: &Padding,
) -> (Layout, Vec<usize>) {
    let find_window_order = || {
        let (view_ops, end) = (op.kind() == OpKind::Pad).then(|| follow_views(cx, op.result(0)))?;
        let Use { op: user, operand: 0 } = end.single_use()? else { return None };
        cx.block.input_paddings.get(&user.id())?;
        let layout = Layout::of_value(end).invert_ops(&view_ops)?;
        (!layout.has_contiguous_rows()).then(|| layout.axis_order())
    };
    let order = find_window_order().unwrap_or_else(|| Vec::from_iter(0..shape.len()));
    (Layout::with_order(&padding.pad_shape(shape), element_size, &order), order)
}

/// Returns true if `value` is `i8` and soon becomes the input of a window op.
fn feeds_int8_window<'m>(cx: &Context<'m>, value: Value<'m>, depth: usize) -> bool {
    let leads_to_window = |Use { op, operand }: Use<'m>| match op.kind() {
        _ if cx.block.input_paddings.contains_key(&op.id()) => operand == 0,
        OpKind::Concat | OpKind::Pad | OpKind::Resize => {
            feeds_int8_window(cx, op.result(0), depth / 2)
        }
        _ => is_view(op) && feeds_int8_window(cx, op.result(0), depth / 2),
    };
    depth > 0
        && get_spec(value).element == ElementType::I8
        && value.uses().take(MAX_LOOKAHEAD).any(leads_to_window)
}

/// Returns the padding that `op` stores around its first operand, if any.
fn get_input_padding<'m>(cx: &Context<'m>, op: Op<'m>) -> Option<Padding> {
    let padding = match op.kind() {
        OpKind::Pad if cx.scope.is_unassigned(op) => read_pad_op(&cx.scope.constants, op)?.0,
        _ => cx.block.input_paddings.get(&op.id())?.clone(),
    };
    (!padding.is_zero()).then_some(padding)
}

/// Returns the padding of a `pad` and the bits of its value, if the padding kernel can write them.
pub(super) fn read_pad_op<'m>(constants: &Constants<'m>, op: Op<'m>) -> Option<(Padding, u64)> {
    let (amounts, bits) =
        (op.operand(1).constant_ints()?, constants.get(op.operand(2))?.splat_bits()?);
    let convert = |&[before, after]: &[i64; 2]| {
        Some(AxisPadding { before: before.try_into().ok()?, after: after.try_into().ok()? })
    };
    let axes: Vec<_> = amounts.as_chunks().0.iter().map(convert).collect::<Option<_>>()?;
    let has_32_bit_period =
        get_spec(op.result(0)).element.size() <= 4 || bits >> 32 == bits & 0xffff_ffff;
    (has_32_bit_period && has_supported_shapes(op) && axes.len() <= MAX_PADDED_RANK)
        .then_some((Padding { axes }, bits))
}

/// Returns a layout in which each long row of `value` starts a cache line, if the rows reach a matrix
/// product whole, as attention scores do.
fn align_rows(value: Value<'_>) -> Option<Layout> {
    let mut spec = get_spec(value);
    let length = spec.shape.pop().filter(|length| *length > 8 * LANES && length % LANES != 0)?;
    let has_same_rows =
        |result: &Value<'_>| result.shape().and_then(<[_]>::last) == Some(&(length as i64));
    let mut reached = Vec::from_iter((spec.element == ElementType::F32).then_some(value));
    for index in 0..2 * MAX_LOOKAHEAD {
        for Use { op, operand } in reached.get(index)?.uses().take(MAX_LOOKAHEAD) {
            if (op.kind(), operand) == (OpKind::MatMul, 0) {
                spec.shape.push(length.next_multiple_of(LANES));
                return Some(Layout::dense(&spec.shape, spec.element.size()));
            }
            reached.extend(op.results().take(1).filter(has_same_rows));
        }
    }
    None
}
