//! Reductions, scans and rankings along axes.

use super::prelude::*;
use super::quantization::quantize;

/// Returns the distinct axes of `x` that input 1 lists, in increasing order.
fn read_axes(op: &Operator<'_>, x: Node<'_>) -> Result<Vec<usize>> {
    let mut is_listed = vec![false; x.rank()];
    if x.rank() > 0 {
        for axis in op.get_ints(1)? {
            is_listed[x.resolve_axis(axis)?] = true;
        }
    }
    Ok((0..x.rank()).filter(|&axis| is_listed[axis]).collect())
}

fn reduce<'g>(x: Node<'g>, kind: OpKind, axes: &[usize]) -> Node<'g> {
    axes.iter().fold(x, |x, &axis| x.apply_along(kind, axis))
}

/// Binds the output to `reduced`, without the `axes` unless the operator keeps them.
fn bind_reduced(op: &Operator<'_>, reduced: Node<'_>, axes: &[usize]) -> Result {
    let keeps_axes = op.read_flag(schema::reducer::KEEP_DIMS);
    let kept = (0..reduced.rank()).filter(|axis| keeps_axes || !axes.contains(axis));
    op.bind(reduced.reshape(&Vec::from_iter(kept.map(|axis| reduced.get_size(axis)))))
}

/// Lowers a reduction that is exact in the type of its input.
pub fn lower_reduction(op: &Operator<'_>, kind: OpKind) -> Result {
    let x = op.get_node(0)?;
    let axes = read_axes(op, x)?;
    bind_reduced(op, reduce(x, kind, &axes), &axes)
}

pub fn lower_product(op: &Operator<'_>) -> Result {
    let input = op.get_input(0)?;
    if !input.tensor.is_quantized() {
        return lower_reduction(op, OpKind::ReduceProduct);
    }
    let axes = read_axes(op, input.node)?;
    let product = reduce(input.dequantize(op, Type::F32)?, OpKind::ReduceProduct, &axes);
    bind_reduced(op, quantize(product, op.get_output()?), &axes)
}

/// Lowers `SUM`, or `MEAN` if `is_mean`.
pub fn lower_sum(op: &Operator<'_>, is_mean: bool) -> Result {
    let (input @ Input { node: x, tensor }, output) = (op.get_input(0)?, op.get_output()?);
    let axes = read_axes(op, x)?;
    let sizes = Vec::from_iter(axes.iter().map(|&axis| x.get_size(axis)));
    let count = if is_mean { multiply_sizes(&sizes) } else { Size::Static(1) };
    let addends = if tensor.is_quantized() { input.center() } else { x.widen() };
    let sum = reduce(addends, OpKind::ReduceSum, &axes);
    let result = match count.get_static() {
        _ if tensor.is_quantized() => {
            // The division is folded into the multiplier, which is first widened by as many bits
            // as it loses.
            let count = op.graph.require_static(count)?;
            let Multiplier { mantissa, exponent } =
                Multiplier::new(tensor.get_scale() / output.get_scale());
            let shift = (count.ilog2() as i32).min(32).min(31 + exponent);
            let multiplier =
                Multiplier { mantissa: (mantissa << shift) / count, exponent: exponent - shift };
            sum.rescale(0, &[multiplier], x.element(), output.get_zero_point())
        }
        Some(1) => sum.cast(x.element()),
        Some(count) if x.element().is_float() => sum * (1.0 / count as f64),
        _ => {
            let one = op.graph.create_splat(&[1], sum.element(), 1.0);
            let count = one.tile(&[count]).apply_along(OpKind::ReduceSum, 0);
            if x.element().is_float() {
                sum.divide(count)
            } else {
                sum.divide_truncating(count).cast(x.element())
            }
        }
    };
    bind_reduced(op, result, &axes)
}

/// Lowers `ARG_MAX`, or `ARG_MIN` if `is_minimum`.
pub fn lower_arg_extremum(op: &Operator<'_>, is_minimum: bool) -> Result {
    let x = op.get_node(0)?;
    let x = if x.element() == Type::I1 { x.cast(Type::I8) } else { x };
    let keys = match is_minimum {
        true if x.element().is_float() => x.negate(),
        true => x.map(OpKind::BitwiseNot),
        false => x,
    };
    op.bind(keys.find_argmax(x.resolve_axis(op.get_int(1)?)?, op.get_output_element()?))
}

pub fn lower_cumsum(op: &Operator<'_>) -> Result {
    use schema::cumsum::{EXCLUSIVE, REVERSE};
    let mut x = op.get_node(0)?;
    let (axis, is_reversed) = (x.resolve_axis(op.get_int(1)?)?, op.read_flag(REVERSE));
    let length = x.get_static_size(axis)?;
    let shift = |x: Node<'_>, distance: i64| {
        let (x, [before, after]) =
            (op.graph.get_node(x.id), if is_reversed { [0, distance] } else { [distance, 0] });
        x.pad(axis, &[before.into(), after.into()], x.create_scalar(0.0)).slice(
            axis,
            after.into(),
            length.into(),
        )
    };
    if op.read_flag(EXCLUSIVE) {
        x = shift(x, 1);
    }
    // Each step doubles the number of elements that each sum covers.
    for step in 0..(length as u64).next_power_of_two().ilog2() {
        x = x + shift(x, 1 << step);
    }
    op.bind(x)
}

/// Finds the largest remaining element of each row `k` times.
pub fn lower_top_k(op: &Operator<'_>) -> Result {
    let (graph, x, k) = (op.graph, op.get_node(0)?, op.get_int(1)?);
    let axis = x.resolve_axis(-1)?;
    let (mut sizes, length) = (x.get_sizes(), x.get_static_size(axis)?);
    ensure!(graph, (1..=length).contains(&k), "k is {k}, but must be from 1 to {length}");
    let row_count = multiply_sizes(&sizes[..axis]);
    let rows = x.reshape(&[row_count, length.into(), 1.into()]);
    // A key type in which no element equals the one that marks an element as taken.
    let (keys, taken) = match x.element() {
        Type::I32 | Type::I64 => (rows.cast(Type::I64), i64::MIN as f64),
        _ => (rows.cast(Type::F32).max(f64::from(f32::MIN)), f64::NEG_INFINITY),
    };
    let states = [graph.create_splat(&[1, 1], Type::I32, 0.0).tile(&[row_count, 1.into()]), keys];
    let results = graph.scan(graph.create_iota(k), &states, &|carried| {
        let (keys, index) = (carried[2], carried[2].find_argmax(1, Type::I32));
        let is_taken = graph.create_iota(length).insert_axis(1).equal(index.insert_axis(2));
        Ok(vec![index, is_taken.select(keys.create_scalar(taken), keys)])
    })?;
    let indices = results[0].reshape(&[k.into(), row_count]).transpose(&[1, 0]);
    sizes[axis] = k.into();
    op.bind(rows.gather(indices).reshape(&sizes))?;
    let element =
        op.scope.importer.get_element(&op.scope.subgraph.tensors[op.get_output_index(1)?])?;
    op.bind_at(1, indices.reshape(&sizes).cast(element))
}
