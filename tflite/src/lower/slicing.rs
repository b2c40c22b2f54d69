//! Operators that extract or overwrite ranges of a tensor.

use super::prelude::*;

/// Returns element `index` of the integer vector `vector`, as `i32` of the shape `[1]`.
fn get_element(vector: Node<'_>, index: usize) -> Node<'_> {
    vector.slice(0, (index as i64).into(), 1.into()).cast(Type::I32)
}

/// Returns the `length` consecutive indices from `start`, which is data.
fn create_indices(start: Node<'_>, length: i64) -> Node<'_> {
    if length == 1 { start } else { start + start.graph.create_iota(length) }
}

/// Selects `length` elements along `axis` from `start`, which is data.
fn slice_at<'g>(x: Node<'g>, axis: usize, start: Node<'g>, length: i64) -> Node<'g> {
    if x.get_size(axis).get_static() == Some(length) {
        x
    } else {
        x.take(axis, create_indices(start, length))
    }
}

pub fn lower_slice(op: &Operator<'_>) -> Result {
    let (mut x, starts, declared) =
        (op.get_node(0)?, op.find_sizes(1)?, &op.get_output()?.signature);
    let (source, lengths) = (x.id, op.find_sizes(2)?);
    let rank = x.rank();
    let has_rank = |sizes: &Option<Vec<_>>| sizes.as_ref().is_none_or(|sizes| sizes.len() == rank);
    ensure!(
        op.graph,
        has_rank(&starts) && has_rank(&lengths),
        "inputs 1 and 2 must have {rank} sizes"
    );
    for axis in 0..rank {
        // A length of -1 extends to the end.
        let length = lengths.as_ref().map(|lengths| lengths[axis]);
        let is_open = length.is_some_and(|length| length.get_static() == Some(-1));
        let known_length = length.filter(|_| !is_open).and_then(Size::get_static);
        x = match (&starts, length, known_length.or(declared.get(axis).copied())) {
            (Some(starts), ..) if is_open => {
                x.slice(axis, starts[axis], x.get_size(axis) - starts[axis])
            }
            (Some(starts), Some(length), _) => x.slice(axis, starts[axis], length),
            (.., Some(length @ 1..)) if known_length.is_some() || axis > 0 => {
                slice_at(x, axis, get_element(op.get_node(1)?, axis), length)
            }
            _ => {
                let (starts, lengths) = (op.get_node(1)?.id, op.get_node(2)?.id);
                let binding = Binding::DynamicSlice { source, starts, lengths };
                op.scope.set_binding(op.get_output_index(0)?, binding);
                return Ok(());
            }
        };
    }
    op.bind(x)
}

/// Lowers the concatenation with which converters set an item of a tensor list in a loop: that of
/// the items before it, the new one, and the items after it.
pub fn lower_list_update(op: &Operator<'_>) -> Result {
    let read_slice = |position| match op.get_binding(position)? {
        Binding::DynamicSlice { source, starts, lengths } => {
            Ok((source, [starts, lengths].map(|id| get_element(op.graph.get_node(id), 0))))
        }
        _ => Err(op.graph.fail(format_args!("the shape of an input depends on data"))),
    };
    let ((source, [first, index]), (other, [next, rest])) = (read_slice(0)?, read_slice(2)?);
    let is_update = source == other
        && op.record.inputs.len() == 3
        && op.read_int(schema::concatenation::AXIS) == 0;
    ensure!(op.graph, is_update, "the shape of an input depends on data");
    let items = op.get_node(1)?;
    let count = items.get_static_size(0)?;
    // Slices with other bounds would change the length, so they cause an index error at run time.
    let deviation =
        [first, rest + 1, next - index - count as f64].map(|term| term.map(OpKind::Abs));
    let index = (deviation[0] + deviation[1] + deviation[2])
        .equal(0)
        .select(index, index.create_scalar(-1.0));
    op.bind(op.graph.get_node(source).put(0, create_indices(index, count), items))
}

pub fn lower_dynamic_update_slice(op: &Operator<'_>) -> Result {
    let (mut x, mut update, starts) = (op.get_node(0)?, op.get_node(1)?, op.get_node(2)?);
    update.check_rank(x.rank())?;
    // Narrow `x` to the updated range one axis at a time, and then write each part back.
    let mut parts = Vec::new();
    for axis in 0..x.rank() {
        let (size, length) = (x.get_static_size(axis)?, update.get_static_size(axis)?);
        if length != size {
            let start = get_element(starts, axis).clamp(0.0, (size - length) as f64);
            parts.push((x, axis, create_indices(start, length)));
            x = slice_at(x, axis, start, length);
        }
    }
    for (part, axis, indices) in parts.into_iter().rev() {
        update = part.put(axis, indices, update);
    }
    op.bind(update)
}

pub fn lower_strided_slice(op: &Operator<'_>) -> Result {
    use schema::strided_slice::*;
    let (mut x, strides) = (op.get_node(0)?, op.get_ints(3)?);
    let bounds = op.find_sizes(1)?.zip(op.find_sizes(2)?);
    let count = strides.len();
    let has_count =
        bounds.as_ref().is_none_or(|(begins, ends)| begins.len() == count && ends.len() == count);
    ensure!(op.graph, has_count && count <= 32, "inputs 1 to 3 must have the same length");
    let has_bit = |mask, index: usize| op.read_int(mask) >> index & 1 != 0;
    // The position in the result so far, whose later axes are those of the input.
    let mut axis = 0;
    for (index, &stride) in strides.iter().enumerate() {
        if has_bit(ELLIPSIS_MASK, index) {
            let later_count =
                (index + 1..count).filter(|&later| !has_bit(NEW_AXIS_MASK, later)).count();
            axis = x.rank().saturating_sub(later_count).max(axis);
            continue;
        } else if has_bit(NEW_AXIS_MASK, index) {
            (x, axis) = (x.insert_axis(axis), axis + 1);
            continue;
        }
        let size = x.get_size(x.resolve_axis(axis as i64)?);
        let [omits_begin, omits_end, shrinks] =
            [BEGIN_MASK, END_MASK, SHRINK_MASK].map(|mask| has_bit(mask, index));
        ensure!(op.graph, stride != 0, "a stride is 0");
        x = match &bounds {
            _ if omits_begin && omits_end && stride == 1 && !shrinks => x,
            Some((begins, ends)) => {
                let wrap = |bound: Size<'_>| bound.get_static().is_some_and(|bound| bound < 0);
                let resolve = |bound| if wrap(bound) { size + bound } else { bound };
                let begin = (!omits_begin).then(|| resolve(begins[index]));
                let offset = begin.filter(|_| op.read_flag(END_IS_OFFSET)).unwrap_or(0.into());
                match shrinks {
                    true => x.slice(axis, begin.unwrap_or(0.into()), 1.into()),
                    false => select_range(
                        x,
                        axis,
                        begin,
                        (!omits_end).then(|| resolve(ends[index] + offset)),
                        stride,
                    )?,
                }
            }
            None => {
                let declared = op.get_output()?.signature.get(axis).copied();
                let length = if shrinks { 1 } else { declared.unwrap_or(0) };
                ensure!(
                    op.graph,
                    stride == 1 && length > 0,
                    "the shape of the output depends on data"
                );
                let begin = get_element(op.get_node(1)?, index) * i32::from(!omits_begin);
                let wrapped = begin + op.graph.require_static(size)? as f64;
                slice_at(x, axis, begin.less(0).select(wrapped, begin), length)
            }
        };
        (x, axis) = if shrinks { (x.reshape_axis(axis, &[]), axis) } else { (x, axis + 1) };
    }
    op.bind(x)
}

/// Selects every `stride`th element along `axis` from `begin` to before `end`. The bounds are
/// clamped to the axis.
fn select_range<'g>(
    x: Node<'g>,
    axis: usize,
    begin: Option<Size<'g>>,
    end: Option<Size<'g>>,
    stride: i64,
) -> Result<Node<'g>> {
    let size = x.get_size(axis);
    if stride < 0 {
        let [begin, end] = [begin, end].map(|bound| bound.map(|bound| size - 1 - bound));
        return select_range(x.apply_along(OpKind::Reverse, axis), axis, begin, end, -stride);
    }
    let begin = begin.map_or(0.into(), |begin| begin.max(0));
    let count = (end.map_or(size, |end| end.min(size)) - begin + (stride - 1)) / stride;
    if stride == 1 || count.get_static() == Some(1) {
        return Ok(x.slice(axis, begin, count));
    }
    // Take one column of `count` rows of `stride` elements. The rows start earlier than `begin` if
    // the last would be incomplete, and `x` is padded only if that is not enough.
    let span = count * stride;
    let padding = Size::Static((span - size).get_static().unwrap_or(stride - 1).max(0));
    let start = begin.min(size + padding - span);
    let padded = x.pad(axis, &[0.into(), padding], x.create_scalar(0.0));
    let rows = padded.slice(axis, start, span).reshape_axis(axis, &[count, stride.into()]);
    Ok(rows.slice(axis + 1, begin - start, 1.into()).reshape_axis(axis + 1, &[]))
}

/// Binds the outputs to consecutive ranges of `x` along `axis`, which have these `lengths`.
fn bind_parts<'g>(op: &Operator<'g>, x: Node<'g>, axis: usize, lengths: &[Size<'g>]) -> Result {
    let mut start = Size::Static(0);
    for (position, &length) in lengths.iter().enumerate() {
        if length.get_static() != Some(0) {
            op.bind_at(position, x.slice(axis, start, length))?;
        }
        start = start + length;
    }
    Ok(())
}

pub fn lower_split(op: &Operator<'_>) -> Result {
    let (x, count) = (op.get_node(1)?, op.record.outputs.len());
    let axis = x.resolve_axis(op.get_int(0)?)?;
    bind_parts(op, x, axis, &vec![x.get_size(axis) / count as i64; count])
}

pub fn lower_split_v(op: &Operator<'_>) -> Result {
    let (x, mut lengths) = (op.get_node(0)?, op.get_sizes(1)?);
    let axis = x.resolve_axis(op.get_int(2)?)?;
    if let Some(index) = lengths.iter().position(|length| length.get_static() == Some(-1)) {
        lengths[index] = lengths.iter().fold(x.get_size(axis) - 1, |rest, &length| rest - length);
    }
    bind_parts(op, x, axis, &lengths)
}

pub fn lower_unpack(op: &Operator<'_>) -> Result {
    let x = op.get_node(0)?;
    let axis = x.resolve_axis(op.read_int(schema::pack::AXIS))?;
    for position in 0..op.record.outputs.len() {
        op.bind_at(
            position,
            x.slice(axis, (position as i64).into(), 1.into()).reshape_axis(axis, &[]),
        )?;
    }
    Ok(())
}
