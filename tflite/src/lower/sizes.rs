//! Tensors that list sizes. Models compute them with ordinary operators, which are evaluated here.

use std::cell::Cell;

use tosa_dialect::DenseElements;
use tosa_dialect::limits::MAX_SHAPE_LENGTH;

use super::prelude::*;
use crate::scope::Lowering;

fn has_dynamic_sizes(op: &Operator<'_>) -> bool {
    op.record.inputs.iter().flatten().any(|&index| op.scope.holds_dynamic_sizes(index))
}

/// Binds the output to `sizes`, as a tensor of this `shape`, or else as a vector.
pub fn bind_sizes(op: &Operator<'_>, sizes: &[Size<'_>], shape: Option<&[i64]>) -> Result {
    let element = op.get_output_element()?;
    ensure!(op.graph, matches!(element, Type::I32 | Type::I64), "sizes cannot have type {element}");
    // The shape of a scalar is an empty tensor, which needs no binding.
    if sizes.is_empty() {
        return Ok(());
    }
    let numbers = Vec::from_iter(sizes.iter().map(|&size| op.scope.importer.encode_size(size)));
    let vector = op.graph.create_ints(element, &numbers);
    let id = shape.map_or(vector, |shape| vector.reshape_static(shape)).id;
    let is_static = sizes.iter().all(|size| size.get_static().is_some());
    op.scope.set_binding(
        op.get_output_index(0)?,
        if is_static { Binding::Value(id) } else { Binding::Sizes(id) },
    );
    Ok(())
}

/// Runs a `lowering` that only moves elements, and so can move dynamic sizes.
pub fn move_sizes(op: &Operator<'_>, lowering: Lowering) -> Result {
    let op = &Operator { moved_sizes: Some(&Cell::new(false)), ..*op };
    lowering(op)?;
    if !op.moved_sizes.is_some_and(Cell::get) {
        return Ok(());
    }
    for &index in &op.record.outputs {
        let node = op.scope.importer.get_value(op.scope.get_binding(index)?)?;
        let is_list = |values: &DenseElements| {
            matches!(node.element(), Type::I32 | Type::I64)
                && values.element_count() <= MAX_SHAPE_LENGTH
        };
        let numbers = node.get_constant().filter(is_list).and_then(|values| values.to_ints());
        let numbers =
            numbers.ok_or_else(|| op.graph.fail(format_args!("a dynamic size is used as data")))?;
        if numbers
            .iter()
            .any(|&number| op.scope.importer.decode_size(number).get_static().is_none())
        {
            op.scope.set_binding(index, Binding::Sizes(node.id));
        }
    }
    Ok(())
}

/// Applies the shape op `kind` if an operand has dynamic sizes, and otherwise runs `lowering`.
pub fn combine_sizes(op: &Operator<'_>, kind: OpKind, lowering: Lowering) -> Result {
    if !has_dynamic_sizes(op) {
        return lowering(op);
    }
    let (left, right, shape) = (op.get_sizes(0)?, op.get_sizes(1)?, &op.get_output()?.shape);
    ensure!(op.graph, shape.len() <= 1, "a list of sizes must have a rank of at most 1");
    let pairs = left.iter().cycle().zip(right.iter().cycle()).take(left.len().max(right.len()));
    bind_sizes(
        op,
        &Vec::from_iter(pairs.map(|(left, &right)| left.combine(kind, right))),
        Some(shape),
    )
}

/// Multiplies a list with dynamic sizes, and otherwise runs `lowering`.
pub fn multiply_all_sizes(op: &Operator<'_>, lowering: Lowering) -> Result {
    match has_dynamic_sizes(op) {
        true => bind_sizes(op, &[multiply_sizes(&op.get_sizes(0)?)], Some(&op.get_output()?.shape)),
        false => lowering(op),
    }
}

/// Returns the shape that `left` and `right` broadcast to.
pub fn broadcast_sizes<'g>(left: &[Size<'g>], right: &[Size<'g>]) -> Vec<Size<'g>> {
    let (longer, shorter) = if left.len() < right.len() { (right, left) } else { (left, right) };
    let mut sizes = longer.to_vec();
    for (size, &other) in sizes.iter_mut().rev().zip(shorter.iter().rev()) {
        *size = match (size.get_static(), other.get_static()) {
            (None, None) => size.max(other),
            (Some(1), _) | (None, Some(2..)) => other,
            _ => *size,
        };
    }
    sizes
}

pub fn lower_broadcast_args(op: &Operator<'_>) -> Result {
    bind_sizes(op, &broadcast_sizes(&op.get_sizes(0)?, &op.get_sizes(1)?), None)
}

pub fn lower_rank(op: &Operator<'_>) -> Result {
    bind_sizes(op, &[Size::Static(op.get_input_tensor(0)?.shape.len() as i64)], Some(&[]))
}

pub fn lower_range(op: &Operator<'_>) -> Result {
    let read = |position| {
        let value = op.get_node(position)?.get_constant();
        let value =
            value.and_then(|value| value.splat_float().or(value.splat_int().map(|int| int as f64)));
        value.ok_or_else(|| op.graph.fail(format_args!("input {position} must be a constant")))
    };
    let (start, limit, delta, element) = (read(0)?, read(1)?, read(2)?, op.get_output_element()?);
    let quotient = (limit - start) / delta;
    let count = if element == Type::F32 { f64::from(quotient as f32) } else { quotient }.ceil();
    ensure!(op.graph, count >= 1.0, "the range from {start} to {limit} by {delta} is empty");
    op.graph.charge(count as usize, size_of::<f64>())?;
    let values = Vec::from_iter((0..count as i64).map(|index| start + index as f64 * delta));
    op.bind(op.graph.create_floats(element, &values))
}
