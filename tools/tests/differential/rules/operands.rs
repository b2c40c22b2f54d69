//! Finds or creates operands of a required type, so that values have several users.

use crate::graph::{Data, Graph, Value};
use tosa_opt::ElementType;

pub fn add_pad_value(graph: &mut Graph, element: ElementType) -> Value {
    let values: &[f64] = match element {
        ElementType::I8 => &[0.0, -128.0, -128.0, 127.0, 5.0],
        _ => &[0.0, 0.0, 1.0, -1.0],
    };
    graph.add_constant(element, &[1], Data::OneOf(values))
}

/// Derives a value of shape `shape` from `x` by slice, tile and pad.
pub fn convert_shape(graph: &mut Graph, x: &Value, shape: &[usize]) -> Value {
    let common = Vec::from_iter(x.shape.iter().zip(shape).map(|(left, right)| *left.min(right)));
    let mut x = if common == x.shape { x.clone() } else { graph.slice(x, &common) };
    let multiples = Vec::from_iter(shape.iter().zip(&common).map(|(target, size)| target / size));
    if multiples.iter().any(|&multiple| multiple > 1) && graph.sample_bool(0.6) {
        x = graph.tile(&x, &multiples);
    }
    if x.shape == shape {
        return x;
    }
    let amounts = Vec::from_iter(shape.iter().zip(&x.shape).flat_map(|(target, size)| {
        let before = graph.random.usize(..=target - size);
        [before, target - size - before]
    }));
    let pad_value = add_pad_value(graph, x.element);
    graph.pad(&x, &amounts, &pad_value)
}

/// Returns a value in scope, a view of one, or a new constant or input with elements from `data`.
pub fn select_operand(
    graph: &mut Graph,
    element: ElementType,
    shape: &[usize],
    data: Data,
) -> Value {
    let mut candidates = graph.scope.values.clone();
    candidates.retain(|value| value.element == element && value.shape.len() == shape.len());
    graph.random.shuffle(&mut candidates);
    if let Some(value) = candidates.iter().find(|value| value.shape == shape)
        && graph.sample_bool(0.7)
    {
        return value.clone();
    }
    for value in candidates.iter().filter(|_| !shape.is_empty()) {
        let mut axes = graph.sample_permutation(shape.len());
        let take_axis =
            |&size| Some(axes.remove(axes.iter().position(|&axis| value.shape[axis] == size)?));
        if let Some(permutation) = shape.iter().map(take_axis).collect::<Option<Vec<_>>>()
            && graph.sample_bool(0.6)
        {
            return graph.transpose(value, &permutation);
        }
    }
    match (candidates.first(), graph.random.u8(..3)) {
        (Some(value), _) if graph.sample_bool(0.7) => convert_shape(graph, value, shape),
        (_, 0) if shape.iter().product::<usize>() < 50_000 => {
            graph.add_constant(element, shape, data)
        }
        (_, 1) if !shape.is_empty() => {
            add_transposed(graph, shape, |graph, shape| graph.add_input(element, shape, data))
        }
        _ => graph.add_input(element, shape, data),
    }
}

/// As [`select_operand`], for any shape that broadcasts to `shape`.
pub fn select_broadcast_operand(
    graph: &mut Graph,
    element: ElementType,
    shape: &[usize],
    data: Data,
) -> Value {
    let shape = sample_broadcast_shape(graph, shape);
    select_operand(graph, element, &shape, data)
}

pub fn sample_broadcast_shape(graph: &mut Graph, shape: &[usize]) -> Vec<usize> {
    let probability = graph.choose(&[0.0, 0.5, 1.0, 1.0, 1.0]);
    shape.iter().map(|&size| if graph.sample_bool(probability) { size } else { 1 }).collect()
}

/// Returns a value of shape `shape` that is a random transpose of the result of `add_source`.
pub fn add_transposed(
    graph: &mut Graph,
    shape: &[usize],
    add_source: impl FnOnce(&mut Graph, &[usize]) -> Value,
) -> Value {
    let permutation = graph.sample_permutation(shape.len());
    let source = add_source(graph, &Vec::from_iter(permutation.iter().map(|&axis| shape[axis])));
    graph.add_inverse_transpose(&source, &permutation)
}
