//! Adds the elementwise ops and reductions of float and quantized networks. Each rule preserves
//! the element type and, roughly, the magnitude, and none amplifies rounding errors.

use super::operands::{sample_broadcast_shape, select_broadcast_operand};
use crate::graph::{Data, Graph, SMALL_FLOATS, Value, get_default_data};
use std::f64::consts::FRAC_1_SQRT_2;
use tosa_opt::ElementType::{Bool, F16, F32, I8, I16, I32, I48};

fn select_activation(graph: &mut Graph, x: &Value) -> Value {
    select_broadcast_operand(graph, x.element, &x.shape, get_default_data(x.element))
}

/// Rescales integer accumulators to the activation type, and returns other values unchanged.
pub fn requantize(graph: &mut Graph, x: Value) -> Value {
    let element = match x.element {
        I32 => I8,
        I48 => I16,
        _ => return x,
    };
    // Most shifts avoid saturation, which would hide errors in the accumulators.
    let shift = match graph.sample_bool(0.85) {
        true => 7 + i64::from(x.term_count.ilog2() / 2),
        false => graph.choose(&[0, 7, 9, 11, 16, 28]),
    };
    graph.rescale(&x, element, shift)
}

pub fn add_clamp(graph: &mut Graph, x: &Value) -> Value {
    let (min, max) = if x.element.is_float() {
        graph.choose(&[(0, 6), (0, 60_000), (0, 60_000), (-1, 1), (-1, 6)])
    } else {
        let scale = if x.element == I8 { 1 } else { 256 };
        (scale * graph.choose(&[-128, -100, -20, 0]), scale * graph.choose(&[127, 90, 40]))
    };
    let nan_mode = if graph.sample_bool(0.2) { graph.sample_nan_mode(x.element) } else { "" };
    graph.clamp(x, min, max, nan_mode)
}

pub fn add_hard_swish(graph: &mut Graph, x: &Value) -> Value {
    let (shape, data) = (vec![1; x.shape.len()], Data::Multiples(1, 7, 0.125));
    let [offset, factor] = [(); 2].map(|()| graph.add_constant(x.element, &shape, data));
    let shifted = graph.add_elementwise("add", &[x, &offset], "");
    let gate = graph.clamp(&shifted, 0, 6, "");
    let product = graph.add_elementwise("mul", &[x, &gate], "");
    graph.add_elementwise("mul", &[&factor, &product], "")
}

/// SiLU, or GELU with its factors in any order.
pub fn add_gated_activation(graph: &mut Graph, x: &Value) -> Value {
    add_silu_or_gelu(graph, x, true)
}

/// A GELU that halves last is not one function, because the product before that can overflow.
pub fn add_silu_or_gelu(graph: &mut Graph, x: &Value, may_halve_last: bool) -> Value {
    if graph.random.bool() {
        let gate = graph.add_elementwise("sigmoid", &[x], "");
        return graph.add_binary("mul", x, &gate);
    }
    let [scale, one, half] = [FRAC_1_SQRT_2, 1.0, 0.5].map(|value| graph.add_scalar_like(x, value));
    let scaled = graph.add_binary("mul", x, &scale);
    let erf = graph.add_elementwise("erf", &[&scaled], "");
    let gate = graph.add_binary("add", &erf, &one);
    let orders = [[&gate, &half, x], [x, &half, &gate], [&gate, x, &half]];
    let [a, b, c] = graph.choose(&orders[..2 + usize::from(may_halve_last)]);
    let product = graph.add_binary("mul", a, b);
    graph.add_binary("mul", &product, c)
}

/// A leaky ReLU or a PReLU in any of its spellings, or a near miss.
pub fn add_leaky_relu(graph: &mut Graph, x: &Value, slopes: Data) -> Value {
    let shape = sample_broadcast_shape(graph, &x.shape);
    let shape = graph.choose(&[shape, vec![1; x.shape.len()]]);
    let (slope, threshold) =
        (graph.add_constant(x.element, &shape, slopes), graph.choose(&[0.0, 0.0, 0.0, -0.0, 0.5]));
    let threshold = graph.add_scalar_like(x, threshold);
    if graph.sample_bool(0.3) {
        let [positive, negative] =
            ["maximum", "minimum"].map(|name| graph.add_elementwise(name, &[x, &threshold], ""));
        let scaled = graph.add_binary("mul", &negative, &slope);
        return graph.add_binary("add", &positive, &scaled);
    }
    let (name, compared) = (
        graph.choose(&["greater", "greater_equal"]),
        graph.choose(&[[x, &threshold], [&threshold, x]]),
    );
    let (condition, scaled) =
        (graph.add_elementwise_as(name, &compared, "", Bool), graph.add_binary("mul", x, &slope));
    let [a, b] = graph.choose(&[[x, &scaled], [&scaled, x]]);
    graph.add_elementwise("select", &[&condition, a, b], "")
}

/// Adds ops that a layer can fuse and some that it cannot, sometimes between two transposes.
pub fn add_epilogue(graph: &mut Graph, mut x: Value) -> Value {
    let rank = x.shape.len();
    let permutation = match graph.random.u8(..8) {
        0 => Some(graph.sample_permutation(rank)),
        1 if rank == 4 => Some(vec![0, 3, 1, 2]),
        _ => None,
    };
    let mut channel_axis = rank - 1;
    if let Some(permutation) = &permutation {
        x = graph.transpose(&x, permutation);
        channel_axis = permutation.iter().position(|&axis| axis == rank - 1).unwrap();
    }
    x = requantize(graph, x);
    for _ in 0..graph.random.usize(..if x.element.is_float() { 5 } else { 3 }) {
        if graph.sample_bool(0.08) {
            graph.scope.values.push(x.clone());
        }
        x = match graph.random.u8(..10) {
            0..3 => add_clamp(graph, &x),
            3..5 => {
                let residual = select_activation(graph, &x);
                combine_values(graph, "add", &x, &residual)
            }
            _ if !x.element.is_float() => add_unary(graph, &x),
            5 => add_hard_swish(graph, &x),
            _ => {
                let mut shape = vec![1; rank];
                let any_axis = graph.random.usize(..rank);
                let axis = graph.choose(&[channel_axis, channel_axis, any_axis]);
                shape[axis] = graph.choose(&[1, x.shape[axis], x.shape[axis], x.shape[axis]]);
                let constant = graph.add_constant(x.element, &shape, SMALL_FLOATS);
                let name = graph.choose(&["add", "add", "sub", "mul", "mul", "maximum", "minimum"]);
                graph.add_binary(name, &x, &constant)
            }
        };
    }
    match permutation {
        Some(permutation) => graph.add_inverse_transpose(&x, &permutation),
        None => x,
    }
}

/// A binary op on quantized values, as TFLite's converter writes it.
pub fn add_quantized_binary(graph: &mut Graph, name: &str, operands: [&Value; 2]) -> Value {
    let element = operands[0].element;
    let (input_shift, output_shift) = match (name, element) {
        ("mul", I8) => (0, graph.choose(&[1, 5, 7, 7])),
        ("mul", _) => (0, 15),
        (_, I8) => (20, 20),
        _ => (12, 12),
    };
    let [left, right] = operands.map(|x| {
        let wide = graph.shift_left(x, I32, input_shift);
        if name != "mul" && graph.random.bool() { graph.rescale(&wide, I32, 1) } else { wide }
    });
    let wide = graph.add_elementwise(name, &[&left, &right], "");
    let result = graph.rescale(&wide, element, output_shift);
    if graph.random.u8(..3) == 0 { add_clamp(graph, &result) } else { result }
}

pub fn combine_values(graph: &mut Graph, name: &str, left: &Value, right: &Value) -> Value {
    if !left.element.is_float() {
        let operands = graph.choose(&[[left, right], [right, left]]);
        return add_quantized_binary(graph, name, operands);
    }
    let bounded = (name == "mul").then(|| graph.add_elementwise("tanh", &[right], ""));
    graph.add_binary(name, left, bounded.as_ref().unwrap_or(right))
}

fn combine_randomly(graph: &mut Graph, left: &Value, right: &Value) -> Value {
    let name = graph.choose(&["add", "add", "sub", "mul", "maximum", "minimum"]);
    combine_values(graph, name, left, right)
}

pub fn add_binary(graph: &mut Graph, x: &Value) -> Value {
    let other = select_activation(graph, x);
    match graph.random.u8(..6) {
        0 if !x.element.is_float() => graph.add_binary("bitwise_xor", x, &other),
        1 if !x.element.is_float() => {
            let [left, right] = [x, &other].map(|operand| graph.cast(operand, I32));
            let condition = graph.add_elementwise_as("greater", &[&left, &right], "", Bool);
            let alternative = select_activation(graph, x);
            graph.add_elementwise("select", &[&condition, &alternative, x], "")
        }
        _ => combine_randomly(graph, x, &other),
    }
}

pub fn add_unary(graph: &mut Graph, x: &Value) -> Value {
    match graph.random.u8(..10) {
        0..2 => add_clamp(graph, x),
        2 => graph.negate(x),
        3 if x.element == F32 => add_gated_activation(graph, x),
        4 if x.element == F32 => add_leaky_relu(graph, x, SMALL_FLOATS),
        _ if x.element.is_float() => {
            let name = graph.choose(&["tanh", "sigmoid", "abs", "erf", "identity"]);
            graph.add_elementwise(name, &[x], "")
        }
        3 if x.element == I8 => {
            // Dequantizes, multiplies exactly, and quantizes again.
            let (element, mut shape) = (graph.choose(&[F32, F16]), vec![1; x.shape.len()]);
            shape[x.shape.len() - 1] = graph.choose(&[1, x.shape[x.shape.len() - 1]]);
            let factors = graph.add_constant(element, &shape, Data::Multiples(-6, 6, 0.25));
            let floats = graph.cast(x, element);
            let products = graph.add_binary("mul", &floats, &factors);
            graph.cast(&products, I8)
        }
        4..7 if x.element == I8 => graph.add_table(x),
        7 => {
            let mask = graph.choose(&[-128.0, 0.0, -1.0]);
            let mask = graph.add_scalar_like(x, mask);
            graph.add_binary("bitwise_xor", x, &mask)
        }
        8 => graph.shift_left(x, x.element, 0),
        _ => graph.rescale(x, x.element, 0),
    }
}

pub fn add_softmax(graph: &mut Graph, x: &Value, axis: usize) -> Value {
    let max = graph.reduce("reduce_max", x, axis, "");
    let shifted = graph.add_elementwise("sub", &[x, &max], "");
    let exponentials = graph.add_elementwise("exp", &[&shifted], "");
    let sum = graph.reduce("reduce_sum", &exponentials, axis, "");
    let reciprocal = graph.add_elementwise("reciprocal", &[&sum], "");
    graph.add_elementwise("mul", &[&exponentials, &reciprocal], "")
}

/// The mean along one to three random axes.
pub fn add_mean(graph: &mut Graph, x: &Value) -> Value {
    let mut axes = graph.sample_permutation(x.shape.len());
    axes.truncate(graph.random.usize(1..4));
    if x.shape.len() == 4 && graph.sample_bool(0.3) {
        axes = vec![1, 2];
    }
    let count: usize = axes.iter().map(|&axis| x.shape[axis]).product();
    let mut sum = match x.element {
        I8 if graph.random.bool() => graph.shift_left(x, I32, 0),
        _ => graph.cast(x, if x.element.is_float() { F32 } else { I32 }),
    };
    for axis in axes {
        sum = graph.reduce("reduce_sum", &sum, axis, "");
    }
    if !x.element.is_float() {
        return graph.rescale(&sum, x.element, count.ilog2().into());
    }
    let factor = graph.add_scalar_like(&sum, 1.0 / count as f64);
    let mean = graph.add_binary("mul", &sum, &factor);
    graph.cast(&mean, x.element)
}

/// A softmax, or a reduction that is combined with its operand, as in a normalization. `project`
/// sometimes transforms the reduced value, as in squeeze-and-excitation.
pub fn add_reduction(
    graph: &mut Graph,
    x: &Value,
    project: fn(&mut Graph, &Value) -> Value,
) -> Value {
    let axis = graph.choose(&[0, 1, 2, 3, 3, 3]);
    let mut reduced = match graph.random.u8(..8) {
        0 | 1 if x.element.is_float() => return add_softmax(graph, x, axis),
        0 | 2 => graph.reduce("reduce_max", x, axis, ""),
        1 | 3 => graph.reduce("reduce_min", x, axis, ""),
        _ => add_mean(graph, x),
    };
    if graph.sample_bool(0.3) {
        graph.scope.values.push(reduced.clone());
    }
    if graph.sample_bool(0.3) {
        reduced = project(graph, &reduced);
    }
    let result = combine_randomly(graph, x, &reduced);
    if graph.sample_bool(0.3) { add_reduction(graph, &result, project) } else { result }
}
