//! Matches the forms other than `scatter` in which exporters write some rows of a cache. As a copy of the cache
//! and a write of the rows, they cost only the rows once memory planning has removed the copy.

use super::scope::Scope;
use crate::analysis::layout::{Layout, coalesce_selected_axes};
use crate::analysis::ops::{has_supported_shapes, is_view};
use crate::collect::CollectVec;
use foldhash::HashSet;
use tosa_dialect::{Op, OpKind, Value, ValueId};

/// With fewer bytes for each mask element, `select` is as fast as the test of the mask.
const MIN_MASKED_ROW_BYTES: usize = 32;

/// An op whose result is `base` with some rows replaced or appended.
pub(crate) struct RowUpdate<'m> {
    pub op: Op<'m>,
    pub base: Value<'m>,
    pub kind: RowUpdateKind<'m>,
}

pub(crate) enum RowUpdateKind<'m> {
    /// A `select` that takes the broadcast `rows` where the condition equals `selected`. `layouts` are those
    /// of the dense `rows` and of the result, as `[batch, row, chunk]`.
    Masked { rows: Value<'m>, selected: bool, layouts: [Layout; 2] },
    /// A `concat` of slices of `base`, each at its own position, and of these operands at these positions.
    Overwrite(Vec<(usize, Value<'m>)>),
    /// A `concat` of `base` and of these operands at these positions.
    Append(Vec<(usize, Value<'m>)>),
}

/// Matches the updates of the block, and assigns their ops. `states` are the values whose memory an update can
/// take over: initially the fed-back inputs, to which this adds those of the block.
pub(super) fn find_row_updates<'m>(
    scope: &mut Scope<'m>,
    states: &mut HashSet<ValueId>,
) -> Vec<RowUpdate<'m>> {
    let is_region = scope.block.terminator().is_some_and(|op| op.kind() == OpKind::Yield);
    states.extend(scope.block.arguments().filter(|_| is_region).map(Value::id));
    let mut updates = Vec::new();
    for op in scope.block.ops() {
        let is_state = |value: Value<'m>| states.contains(&value.id());
        let defines_state = match op.kind() {
            OpKind::VariableRead | OpKind::CondIf | OpKind::WhileLoop => true,
            OpKind::Reshape | OpKind::Identity | OpKind::Scatter => is_state(op.operand(0)),
            OpKind::Select | OpKind::Concat if has_supported_shapes(op) => {
                let update = match op.kind() {
                    OpKind::Select => [true, false]
                        .into_iter()
                        .find_map(|selected| match_select(op, selected, &is_state)),
                    _ => match_overwrite(op, &is_state).or_else(|| match_append(op, &is_state)),
                };
                update.map(|update| updates.push(update)).is_some()
            }
            _ => false,
        };
        if defines_state {
            states.extend(op.result_ids());
        }
    }
    scope.assign(updates.iter().map(|update| update.op));
    updates
}

type IsState<'a, 'm> = &'a dyn Fn(Value<'m>) -> bool;

/// Returns true if `base` is an argument, and the function returns the result of `op`.
fn is_input_to_output(op: Op<'_>, base: Value<'_>) -> bool {
    base.producer().is_none() && op.result(0).users().any(|user| user.kind() == OpKind::Return)
}

fn match_select<'m>(
    op: Op<'m>,
    selected: bool,
    is_state: IsState<'_, 'm>,
) -> Option<RowUpdate<'m>> {
    let [mask, rows, base] =
        if selected { [0, 1, 2] } else { [0, 2, 1] }.map(|index| op.operand(index));
    // A cache that is not fed back needs its copy, which is still faster than a `select` of each element.
    let is_cache = is_state(base) || is_input_to_output(op, base);
    if !is_cache || base.shape() != op.result(0).shape() || mask.rank() != base.rank() {
        return None;
    }
    let output = Layout::of_value(base);
    let input = Layout::of_value(rows).broadcast(&output.shape);
    let (mask_axes, row_axes): (Vec<_>, Vec<_>) =
        (0..output.rank()).partition(|&axis| mask.dim(axis) > 1);
    let outer = coalesce_selected_axes(&[&input, &output], &mask_axes);
    let mut inner = coalesce_selected_axes(&[&input, &output], &row_axes);
    if inner.iter().all(|layout| layout.strides.last() == Some(&layout.element_size)) {
        inner.iter_mut().for_each(|layout| layout.element_size *= layout.pop_axis().0);
    }
    let is_match = outer[0].strides.contains(&0)
        && outer[0].rank() <= 2
        && inner[0].rank() <= 1
        && inner[0].byte_count() >= MIN_MASKED_ROW_BYTES;
    let layouts = [0, 1].map(|index| {
        let (mut layout, mut row) =
            (outer[index].clone().expand_rank(2), inner[index].clone().expand_rank(1));
        let (chunk_count, stride) = row.pop_axis();
        layout.push_axis(chunk_count, stride);
        Layout { element_size: row.element_size, ..layout }
    });
    is_match.then_some(RowUpdate {
        op,
        base,
        kind: RowUpdateKind::Masked { rows, selected, layouts },
    })
}

/// Returns each operand of `concat` with its position along the axis.
fn list_parts(concat: Op<'_>) -> Vec<(usize, Value<'_>)> {
    let mut end = 0;
    let locate = |part| {
        let start = end;
        end += Value::dim(part, concat.axis()) as usize;
        (start, part)
    };
    concat.operands().map(locate).collect_vec()
}

fn match_overwrite<'m>(op: Op<'m>, is_state: IsState<'_, 'm>) -> Option<RowUpdate<'m>> {
    let (axis, result, mut parts) = (op.axis(), op.result(0), list_parts(op));
    let find_source = |&(position, part): &(usize, Value<'m>)| {
        let slice = part.produced_by(OpKind::Slice).filter(|&slice| is_view(slice))?;
        let source = slice.operand(0);
        let is_unmoved = slice.operand(1).constant_ints()?[axis] == position as i64;
        (is_unmoved && source.shape() == result.shape() && is_state(source)).then_some(source)
    };
    let base = parts.iter().find_map(find_source)?;
    parts.retain(|part| find_source(part) != Some(base));
    let written_count: i64 = parts.iter().map(|(_, part)| part.dim(axis)).sum();
    (2 * written_count <= result.dim(axis)).then_some(RowUpdate {
        op,
        base,
        kind: RowUpdateKind::Overwrite(parts),
    })
}

/// Only the memory of a fed-back input has room to grow.
fn match_append<'m>(op: Op<'m>, is_state: IsState<'_, 'm>) -> Option<RowUpdate<'m>> {
    let base = op.operand(0);
    (is_state(base) && is_input_to_output(op, base)).then(|| RowUpdate {
        op,
        base,
        kind: RowUpdateKind::Append(list_parts(op).split_off(1)),
    })
}
