//! Adds masked multi-head attention.

use super::activations::{add_softmax, add_unary, combine_values, requantize};
use super::operands::convert_shape;
use crate::graph::{Data, Graph, Value, get_default_data};
use tosa_opt::ElementType::{Bool, I16};

/// The planner tiles attention whose scores exceed this size.
const TILED_SCORE_BYTES: usize = 8 << 20;

pub fn add_attention(graph: &mut Graph, x: &Value) -> Option<Value> {
    let (element, is_large) = (x.element, graph.config.is_large);
    if element == I16 || graph.scope.depth > 0 {
        return None;
    }
    let (batch, head_count) = (graph.choose(&[1, 1, 2]), graph.random.usize(1..4));
    let [mut row_count, mut column_count] = [(); 2].map(|()| graph.choose(&[1, 5, 33, 64, 70]));
    let mut depth = graph.choose(&[1, 4, 7, 16]);
    if is_large && element.size() == 4 {
        (row_count, depth) = (graph.random.usize(200..1500), depth.min(2));
        column_count =
            TILED_SCORE_BYTES / (4 * batch * head_count * row_count) + graph.random.usize(1..40);
    }
    let operands =
        [(row_count, [0, 2, 1, 3]), (column_count, [0, 2, 3, 1]), (column_count, [0, 2, 1, 3])];
    let [queries, keys, values] = operands.map(|(length, permutation)| {
        let shape = [batch, length, head_count, depth];
        let source = match is_large || graph.sample_bool(0.3) {
            true => graph.add_input(element, &shape, get_default_data(element)),
            false => convert_shape(graph, x, &shape),
        };
        let heads = graph.transpose(&source, &permutation);
        graph.reshape(&heads, &[batch * head_count, heads.shape[2], heads.shape[3]])
    });
    let multiply = |graph: &mut Graph, left: &Value, right: &Value| {
        let product = graph.multiply_matrices(left, right);
        let product = requantize(graph, product);
        graph.cast(&product, element)
    };
    let intermediate_count = graph.intermediates.len();
    let scores = multiply(graph, &queries, &keys);
    let scores = graph.reshape(&scores, &[batch, head_count, row_count, column_count]);
    let probabilities = add_masked_softmax(graph, &scores);
    let probabilities =
        graph.reshape(&probabilities, &[batch * head_count, row_count, column_count]);
    let result = multiply(graph, &probabilities, &values);
    if is_large {
        // A second user of the scores would prevent tiling.
        graph.intermediates.truncate(intermediate_count);
    }
    let result = graph.reshape(&result, &[batch, head_count, row_count, depth]);
    Some(graph.transpose(&result, &[0, 2, 1, 3]))
}

fn add_masked_softmax(graph: &mut Graph, scores: &Value) -> Value {
    let (element, column_count) = (scores.element, scores.shape[3]);
    let mut mask_shape = Vec::from_iter(scores.shape.iter().map(|&size| graph.choose(&[1, size])));
    mask_shape[3] = column_count;
    if !element.is_float() {
        let mask = graph.add_input(element, &mask_shape, get_default_data(element));
        let masked = combine_values(graph, "add", scores, &mask);
        let max = graph.reduce("reduce_max", &masked, 3, "");
        let shifted = combine_values(graph, "sub", &masked, &max);
        return add_unary(graph, &shifted);
    }
    let factor = graph.add_scalar_like(scores, 0.25);
    let scaled = graph.add_binary("mul", scores, &factor);
    let mut is_visible =
        graph.sample_bits(Bool, mask_shape.iter().product(), Data::OneOf(&[0.0, 1.0, 1.0]));
    is_visible.iter_mut().step_by(column_count).for_each(|first_in_row| *first_in_row = 1);
    let masked = match graph.random.u8(..5) {
        0 | 1 => {
            let offsets = [element.encode(f64::NEG_INFINITY), 0];
            let bits = Vec::from_iter(is_visible.iter().map(|&bit| offsets[bit as usize]));
            let mask = graph.add_input_bits(element, &mask_shape, &bits);
            graph.add_binary("add", &scaled, &mask)
        }
        2 | 3 => {
            let mask = graph.add_input_bits(Bool, &mask_shape, &is_visible);
            let hidden = graph.add_scalar_like(scores, f64::NEG_INFINITY);
            graph.add_elementwise("select", &[&mask, &scaled, &hidden], "")
        }
        _ => scaled,
    };
    let probabilities = add_softmax(graph, &masked, 3);
    // The attention kernel takes no op after the softmax, so the planner tiles this form.
    if graph.sample_bool(0.4) {
        return graph.add_elementwise("abs", &[&probabilities], "");
    }
    probabilities
}
