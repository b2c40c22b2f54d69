//! Operators that select elements by indices or conditions, or that compute indices.

use super::prelude::*;

pub fn lower_gather(op: &Operator<'_>) -> Result {
    use schema::gather::{AXIS, BATCH_DIMS};
    let (x, indices) = (op.get_node(0)?, op.get_node(1)?);
    let axis = x.resolve_axis(op.read_int(AXIS))?;
    let batch_rank = match op.read_int(BATCH_DIMS) {
        count @ ..0 => count + indices.rank() as i64,
        count => count,
    } as usize;
    if batch_rank == 0 {
        return op.bind(x.take(axis, indices));
    }
    ensure!(
        op.graph,
        batch_rank <= axis.min(indices.rank()),
        "batch_dims exceeds the axis {axis} or the rank of the indices"
    );
    let (sizes, index_sizes) = (x.get_sizes(), indices.get_sizes());
    let [batch, outer, inner, count] = [
        &sizes[..batch_rank],
        &sizes[batch_rank..axis],
        &sizes[axis + 1..],
        &index_sizes[batch_rank..],
    ]
    .map(multiply_sizes);
    let repeated = indices.cast(Type::I32).reshape(&[batch, 1.into(), count]).tile(&[
        1.into(),
        outer,
        1.into(),
    ]);
    let rows = x
        .reshape(&[batch * outer, sizes[axis], inner])
        .gather(repeated.reshape(&[batch * outer, count]));
    op.bind(
        rows.reshape(&[&sizes[..axis], &index_sizes[batch_rank..], &sizes[axis + 1..]].concat()),
    )
}

pub fn lower_gather_nd(op: &Operator<'_>) -> Result {
    let (x, indices) = (op.get_node(0)?, op.get_node(1)?.cast(Type::I32));
    let last_axis = indices.resolve_axis(-1)?;
    let (sizes, depth) = (x.get_sizes(), indices.get_static_size(last_axis)? as usize);
    ensure!(op.graph, depth <= x.rank(), "indices of {depth} coordinates do not fit {}", x.ty());
    let mut strides = Vec::new();
    for axis in 1..=depth {
        strides.push(op.graph.require_static(multiply_sizes(&sizes[axis..depth]))?);
    }
    let offsets = (indices * op.graph.create_ints(Type::I32, &strides))
        .apply_along(OpKind::ReduceSum, last_axis);
    let rows = x.reshape(&[&[multiply_sizes(&sizes[..depth])], &sizes[depth..]].concat());
    op.bind(rows.take(0, offsets.reshape_axis(last_axis, &[])))
}

/// Dequantizes only the rows that it looks up.
pub fn lower_embedding_lookup(op: &Operator<'_>) -> Result {
    let (indices, table, element) = (op.get_node(0)?, op.get_input(1)?, op.get_output_element()?);
    let (rows, tensor) = (table.node.take(0, indices), table.tensor);
    if rows.element() == element {
        return op.bind(rows);
    } else if tensor.details.is_some() || tensor.scales.len() > 1 && tensor.channel_axis != 0 {
        return op.bind(table.dequantize(op, element)?.take(0, indices));
    }
    // TFLite reads the bytes as symmetric `INT8`, even if their type is `UINT8`.
    let rows = if tensor.get_offset() == 0 {
        rows
    } else {
        (rows.widen() + tensor.get_offset() as f64).cast(Type::I8)
    };
    let scales = Vec::from_iter(tensor.scales.iter().map(|&scale| f64::from(scale)));
    op.bind(match scales[..] {
        [] => rows.cast(element),
        [scale] => rows.cast(element) * scale,
        _ => {
            let mut sizes = indices.get_sizes();
            sizes.resize(rows.rank(), 1.into());
            rows.cast(element)
                * op.graph.create_floats(element, &scales).take(0, indices).reshape(&sizes)
        }
    })
}

pub fn lower_one_hot(op: &Operator<'_>) -> Result {
    let (indices, depth) = (op.get_node(0)?.cast(Type::I32), op.get_int(1)?);
    let axis = indices.insert_axis(0).resolve_axis(op.read_int(schema::one_hot::AXIS))?;
    let mut shape = vec![1; indices.rank() + 1];
    shape[axis.min(indices.rank())] = depth;
    let is_hot =
        indices.insert_axis(axis).equal(op.graph.create_iota(depth).reshape_static(&shape));
    op.bind(is_hot.select(op.get_node(2)?, op.get_node(3)?))
}

/// With `selects_rows`, a condition of rank 1 applies to the first axis, and not to the last.
pub fn lower_select(op: &Operator<'_>, selects_rows: bool) -> Result {
    let (mut condition, if_true) = (op.get_node(0)?, op.get_node(1)?);
    if selects_rows && condition.rank() == 1 {
        let mut sizes = condition.get_sizes();
        sizes.resize(if_true.rank(), 1.into());
        condition = condition.reshape(&sizes);
    }
    op.bind(condition.select(if_true, op.get_node(2)?))
}

/// Counts the boundaries that each element reaches.
pub fn lower_bucketize(op: &Operator<'_>) -> Result {
    let x = op.get_node(0)?;
    let boundaries =
        op.graph.check(op.record.options.read_floats(schema::bucketize::BOUNDARIES))?;
    if boundaries.is_empty() {
        return op.bind(op.graph.create_splat(&[], Type::I32, 0.0).broadcast(&x.get_sizes()));
    }
    let element = if x.element().is_float() { x.element() } else { Type::F32 };
    let boundaries =
        op.graph.create_floats(element, &Vec::from_iter(boundaries.into_iter().map(f64::from)));
    let is_reached = x.cast(element).insert_axis(x.rank()).greater_equal(boundaries);
    op.bind(is_reached.widen().apply_along(OpKind::ReduceSum, x.rank()).reshape(&x.get_sizes()))
}
