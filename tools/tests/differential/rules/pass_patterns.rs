//! Adds the patterns that the passes rewrite, with the constants that make a rewrite invalid.
//! Float results stay exact, because no rule adds a float product or a long sum.

use super::movement::{add_movement, add_reshape, add_slice};
use super::operands::select_operand;
use crate::graph::{Data, Graph, Value};
use tosa_opt::ElementType::{self, Bool, F32, I8, I32};

const MAX_ELEMENTS: usize = 200;

fn get_edge_values(element: ElementType) -> Data {
    const INFINITY: f64 = f64::INFINITY;
    Data::OneOf(match element {
        F32 => &[0.0, -0.0, 0.0, 1.0, 1.0, -1.0, 0.3, -2.5, 7.0, INFINITY, -INFINITY, f64::NAN],
        _ => &[0.0, 0.0, 1.0, 1.0, -1.0, 2.0, 100.0, -77.0, 127.0, -128.0],
    })
}

/// Half of the constants are splats.
fn add_constant(graph: &mut Graph, element: ElementType, shape: &[usize]) -> Value {
    let count = graph.choose(&[1, shape.iter().product()]);
    let bits = graph.sample_bits(element, count, get_edge_values(element));
    graph.add_constant_bits(element, shape, &bits)
}

fn add_source(graph: &mut Graph, element: ElementType, shape: &[usize]) -> Value {
    match graph.random.u8(..3) {
        0 => add_constant(graph, element, shape),
        _ => select_operand(graph, element, shape, get_edge_values(element)),
    }
}

/// One of the last three results, or a new source.
pub fn select_recent_value(graph: &mut Graph) -> Value {
    let is_usable = |value: &&Value| {
        value.element != Bool && !value.shape.is_empty() && value.count_elements() <= MAX_ELEMENTS
    };
    let recent = graph.intermediates.iter().rev().filter(is_usable).take(3);
    graph.scope.values = recent.cloned().collect();
    if !graph.scope.values.is_empty() && graph.random.u8(..6) > 0 {
        return graph.choose(&graph.scope.values.clone());
    }
    let shape = Vec::from_iter((0..graph.random.usize(1..5)).map(|_| graph.random.usize(1..4)));
    let element = graph.choose(&[F32, F32, I32, I8]);
    add_source(graph, element, &shape)
}

pub fn add_pattern(graph: &mut Graph, x: &Value) -> Value {
    match graph.random.u8(..12) {
        0..3 => add_transpose_pair(graph, x),
        3 => add_reshape(graph, x),
        4..6 if x.shape.len() == 4 && x.element != I32 => add_padded_layer(graph, x),
        5 => graph.call_with_branch(x, add_unary),
        _ => add_same_rank_op(graph, x),
    }
}

fn add_same_rank_op(graph: &mut Graph, x: &Value) -> Value {
    let axis = graph.random.usize(..x.shape.len());
    match graph.random.u8(..15) {
        0..4 => add_binary(graph, x),
        4..7 => {
            let result = add_unary(graph, x);
            if graph.random.bool() { add_unary(graph, &result) } else { result }
        }
        7 => add_select(graph, x),
        8 if x.element == I8 => graph.reduce("reduce_max", x, axis, ""),
        8 => {
            let name = graph.choose(&["reduce_sum", "reduce_min"]);
            graph.reduce(name, x, axis, "")
        }
        9 => {
            let mut shape = x.shape.clone();
            shape[axis] = 2;
            let other = add_source(graph, x.element, &shape);
            let concatenated = graph.concat(&[x, &other], axis);
            add_slice(graph, &concatenated)
        }
        10 => {
            let amounts = Vec::from_iter((0..2 * x.shape.len()).map(|_| graph.choose(&[0, 0, 1])));
            let pad_value = add_constant(graph, x.element, &[1]);
            let padded = graph.pad(x, &amounts, &pad_value);
            add_slice(graph, &padded)
        }
        11..14 => add_movement(graph, x).unwrap_or_else(|| graph.reverse(x, axis)),
        _ => {
            let element = graph.choose(&[F32, I32, I8]);
            graph.add_elementwise_as("cast", &[x], "", element)
        }
    }
}

fn add_unary(graph: &mut Graph, x: &Value) -> Value {
    match (graph.random.u8(..4), x.element) {
        (0, _) => graph.negate(x),
        (1, F32) => {
            let name = graph.choose(&["abs", "reciprocal", "exp"]);
            graph.add_elementwise(name, &[x], "")
        }
        (1, I8) => graph.rescale(x, I8, 0),
        (_, I32) => graph.add_elementwise("abs", &[x], ""),
        (_, F32) => {
            let min = graph.choose(&["0xFF800000", "-1.0", "-0.0", "0.0"]);
            let max = graph.choose(&["0.0", "0.5", "6.0", "0x7F800000"]);
            let nan_mode = graph.sample_nan_mode(F32);
            let attributes = format!("{nan_mode}min_val = {min} : f32, max_val = {max} : f32");
            graph.add_elementwise("clamp", &[x], &attributes)
        }
        _ => {
            let (min, max) = (graph.choose(&[-128, -128, -5, 0]), graph.choose(&[0, 9, 127, 127]));
            graph.clamp(x, min, max, "")
        }
    }
}

/// A value that broadcasts with `x` in either direction, and sometimes has a lower rank.
fn add_broadcast_source(graph: &mut Graph, x: &Value) -> Value {
    let shape = Vec::from_iter(x.shape.iter().map(|&size| match graph.random.u8(..4) {
        0 if size == 1 => 2,
        0 => 1,
        _ => size,
    }));
    let drops_axis = shape[0] == 1 && shape.len() > 1 && graph.random.u8(..4) == 0;
    add_source(graph, x.element, &shape[usize::from(drops_axis)..])
}

fn add_binary(graph: &mut Graph, x: &Value) -> Value {
    let other = add_broadcast_source(graph, x);
    match graph.choose(&["add", "add", "sub", "mul", "mul", "maximum"]) {
        "mul" if x.element == I8 => graph.add_elementwise_as("mul", &[x, &other], "", I32),
        _ if x.element == I8 => graph.add_binary("bitwise_xor", x, &other),
        name => graph.add_binary(name, x, &other),
    }
}

fn add_select(graph: &mut Graph, x: &Value) -> Value {
    let other = add_broadcast_source(graph, x);
    let mut condition = match graph.choose(&["true", "false", "equal", "greater"]) {
        name @ ("equal" | "greater") if x.element != I8 => {
            graph.add_elementwise_as(name, &[x, &other], "", Bool)
        }
        name => graph.add_constant_bits(Bool, &x.shape, &[u64::from(name == "true")]),
    };
    if graph.random.bool() {
        condition = graph.add_elementwise("logical_not", &[&condition], "");
    }
    let alternative = graph.choose(&[x, &other, &other]);
    graph.add_elementwise("select", &[&condition, x, alternative], "")
}

/// Some ops between two transposes, which usually are inverses.
fn add_transpose_pair(graph: &mut Graph, x: &Value) -> Value {
    let mut permutation = graph.sample_permutation(x.shape.len());
    let mut result = graph.transpose(x, &permutation);
    for _ in 0..graph.random.u8(..4) {
        let reshapes = graph.random.u8(..6) == 0;
        let next =
            if reshapes { add_reshape(graph, &result) } else { add_same_rank_op(graph, &result) };
        if !next.shape.is_empty() {
            result = next;
        }
    }
    if result.shape.len() != permutation.len() || graph.random.u8(..5) == 0 {
        permutation = graph.sample_permutation(result.shape.len());
    }
    graph.add_inverse_transpose(&result, &permutation)
}

/// A pad, and then a pool or an integer convolution whose input zero point is the pad value.
fn add_padded_layer(graph: &mut Graph, x: &Value) -> Value {
    let pad_value = add_constant(graph, x.element, &[1]);
    let x = graph.pad(x, &[0, 0, 1, 0, 0, 1, 0, 0], &pad_value);
    let [batch, height, width, depth] = x.shape[..].try_into().unwrap();
    let window = "pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>";
    let name = graph.choose(&["max_pool2d", "conv2d", "depthwise_conv2d", "transpose_conv2d"]);
    if x.element == F32 || name == "max_pool2d" {
        let nan_mode = graph.sample_nan_mode(x.element);
        let attributes = format!("{nan_mode}{window}, kernel = array<i64: 2, 2>");
        let shape = [batch, height - 1, width - 1, depth];
        return graph.add_op("max_pool2d", &[&x], &attributes, x.element, &shape);
    }
    let window = format!("{window}, dilation = array<i64: 1, 1>");
    let (weight_shape, attributes, shape) = match name {
        "conv2d" => ([2, 2, 2, depth], window, [batch, height - 1, width - 1, 2]),
        "depthwise_conv2d" => ([1, 1, depth, 2], window, [batch, height, width, 2 * depth]),
        _ => {
            let (stride, kernel) = (graph.random.usize(1..4), graph.random.usize(2..4));
            let pad = graph.random.isize(-1..3);
            let [height, width] = [(height - 1) * stride, width - 1]
                .map(|extent| (extent + kernel).saturating_add_signed(pad));
            let attributes = format!(
                "out_pad = array<i64: {pad}, 0, 0, {pad}>, stride = array<i64: {stride}, 1>"
            );
            ([2, kernel, kernel, depth], attributes, [batch, height, width, 2])
        }
    };
    let (weights, bias) =
        (add_constant(graph, I8, &weight_shape), add_source(graph, I32, &shape[3..]));
    let weight_zero = add_constant(graph, I8, &[1]);
    let operands = [&x, &weights, &bias, &pad_value, &weight_zero];
    graph.add_op(name, &operands, &format!("{attributes}, acc_type = i32"), I32, &shape)
}
