//! Adds ops of any type and rank whose results are exact or correctly rounded.

use super::movement::{add_concat, add_movement, add_reshape, factorize};
use super::operands::{sample_broadcast_shape, select_broadcast_operand, select_operand};
use crate::graph::{Data, Graph, Value};
use fastrand::Rng;
use tosa_opt::ElementType::{self, Bf16, Bool, F16, F32, F64, I8, I16, I32, I64};

pub const ELEMENT_TYPES: [ElementType; 13] =
    [F32, F32, F32, I32, I32, I8, I8, I16, Bool, F16, Bf16, F64, I64];

fn list_op_names(element: ElementType) -> Vec<&'static str> {
    let arithmetic = "add add sub mul maximum minimum abs negate compare reduce_max reduce_min";
    let bitwise = "bitwise_and bitwise_or bitwise_xor bitwise_not shift shift";
    let groups: &[&str] = match element {
        Bool => &["logical_and logical_or logical_xor logical_not reduce_all reduce_any"],
        I8 | I16 => &[bitwise, "clamp negate rescale rescale table mul reduce_max reduce_min"],
        I32 => &[arithmetic, bitwise, "mul_shift intdiv clz rescale rescale reduce_sum"],
        I64 => &[arithmetic, bitwise, "reduce_sum"],
        _ => &[arithmetic, "floor ceil clamp"],
    };
    groups.iter().flat_map(|group| group.split(' ')).chain(["select", "cast", "cast"]).collect()
}

/// An elementwise op or a reduction on `x`, whose other operands broadcast to `shape`.
pub fn add_exact_op(graph: &mut Graph, x: &Value, shape: &[usize]) -> Value {
    let (element, nan_mode) = (x.element, graph.sample_nan_mode(x.element));
    let select_other = |graph: &mut Graph, element| {
        select_broadcast_operand(graph, element, shape, Data::SpecialValues)
    };
    let mut names = list_op_names(element);
    names.retain(|name| !shape.is_empty() || !name.starts_with("reduce") && *name != "rescale");
    let name = graph.choose(&names);
    match name {
        "abs" | "clz" | "floor" | "ceil" | "logical_not" | "bitwise_not" => {
            graph.add_elementwise(name, &[x], "")
        }
        _ if name.starts_with("reduce") => {
            let axis = graph.random.usize(..shape.len());
            graph.reduce(name, x, axis, nan_mode)
        }
        "clamp" => graph.clamp(x, -3, 100, nan_mode),
        "negate" => graph.negate(x),
        "table" => graph.add_table(x),
        "rescale" => {
            let (element, shift) =
                (graph.choose(&[I8, I16, I32]), graph.choose(&[-20, -1, 0, 3, 20]));
            graph.rescale(x, element, shift)
        }
        "cast" => {
            let element = graph.choose(&ELEMENT_TYPES);
            graph.add_elementwise_as(name, &[x], "", element)
        }
        "shift" => {
            let max_amount = i64::from(element.bits()) + graph.choose(&[-1, -1, 0, 1, 90]);
            let shape = sample_broadcast_shape(graph, shape);
            let add_amounts =
                if graph.random.bool() { Graph::add_input } else { Graph::add_constant };
            let amounts = add_amounts(graph, element, &shape, Data::Multiples(0, max_amount, 1.0));
            let (name, attributes) = graph.choose(&[
                ("logical_left_shift", ""),
                ("logical_right_shift", ""),
                ("arithmetic_right_shift", "round = true"),
                ("arithmetic_right_shift", "round = false"),
            ]);
            graph.add_elementwise(name, &[x, &amounts], attributes)
        }
        "mul_shift" => {
            let shift = graph.add_constant(I8, &[1], Data::Multiples(1, 63, 1.0));
            let other = select_broadcast_operand(graph, I32, &x.shape, Data::SpecialValues);
            graph.add_op("mul", &[x, &other, &shift], "", I32, &x.shape)
        }
        "intdiv" => {
            let mut divisor = select_other(graph, element);
            // A division by zero stops the program before its other results are compared.
            if graph.sample_bool(0.8) {
                let one = graph.add_scalar_like(x, 1.0);
                divisor = graph.add_binary("bitwise_or", &divisor, &one);
            }
            graph.add_elementwise(name, &[x, &divisor], "")
        }
        _ => {
            let other = select_other(graph, element);
            let operands = graph.choose(&[[x, &other], [&other, x]]);
            match name {
                "maximum" | "minimum" => {
                    graph.add_elementwise(name, &operands, nan_mode.trim_end_matches(", "))
                }
                "compare" => {
                    let name = graph.choose(&["equal", "greater", "greater_equal"]);
                    graph.add_elementwise_as(name, &operands, "", Bool)
                }
                "select" => {
                    let condition = select_other(graph, Bool);
                    graph.add_elementwise(name, &[&condition, operands[0], operands[1]], "")
                }
                "mul" if matches!(element, I8 | I16) => {
                    graph.add_elementwise_as(name, &operands, "", I32)
                }
                _ => graph.add_elementwise(name, &operands, ""),
            }
        }
    }
}

pub fn add_exact_movement(graph: &mut Graph, x: &Value) -> Option<Value> {
    match graph.random.u8(..9) {
        0 | 1 => Some(add_reshape(graph, x)),
        2 => add_concat(graph, x, Data::SpecialValues, |_, operand| operand),
        _ => add_movement(graph, x),
    }
}

/// Reduces floats to small integers, whose sums are exact in any order.
fn limit_magnitude(graph: &mut Graph, x: &Value) -> Value {
    if !x.element.is_float() {
        return x.clone();
    }
    let nan_mode = graph.sample_nan_mode(x.element);
    let clamped = graph.clamp(x, -3, 4, nan_mode);
    graph.add_elementwise("floor", &[&clamped], "")
}

pub fn add_argmax(graph: &mut Graph, x: &Value, axis: usize) -> Value {
    let mut shape = x.shape.clone();
    shape.remove(axis);
    let attributes = format!("{}axis = {axis} : i32", graph.sample_nan_mode(x.element));
    let index_type = graph.choose(&[I32, I64]);
    graph.add_op("argmax", &[x], &attributes, index_type, &shape)
}

/// An argmax, or a reduction that is combined with its operand.
pub fn add_exact_reduction(graph: &mut Graph, x: &Value) -> Option<Value> {
    let last_axis = x.shape.len().checked_sub(1).filter(|_| x.element != Bool)?;
    let axis = graph.random.usize(..2 * x.shape.len()).min(last_axis);
    if graph.sample_bool(0.25) {
        return Some(add_argmax(graph, x, axis));
    }
    let x = graph.cast(x, if matches!(x.element, I8 | I16) { I32 } else { x.element });
    let name = graph.choose(&["reduce_sum", "reduce_sum", "reduce_max", "reduce_min"]);
    let x = if name == "reduce_sum" { limit_magnitude(graph, &x) } else { x };
    let reduced = graph.reduce(name, &x, axis, "");
    if graph.sample_bool(0.3) {
        graph.scope.values.push(reduced.clone());
    }
    let name = graph.choose(&["sub", "add", "maximum"]);
    Some(graph.add_binary(name, &x, &reduced))
}

pub fn add_exact_matmul(graph: &mut Graph, x: &Value) -> Option<Value> {
    matches!(x.element, F32 | F16 | I8).then_some(())?;
    let shape =
        if x.shape.len() == 3 { x.shape.clone() } else { factorize(graph, x.count_elements(), 3) };
    let column_count = graph.choose(graph.config.channel_counts);
    (shape[0] * shape[1].max(shape[2]) * column_count <= graph.config.max_elements).then_some(())?;
    let left = graph.reshape(x, &shape);
    let right =
        select_operand(graph, x.element, &[shape[0], shape[2], column_count], Data::SpecialValues);
    let [left, right] = [left, right].map(|operand| limit_magnitude(graph, &operand));
    let product = graph.multiply_matrices(&left, &right);
    Some(limit_magnitude(graph, &product))
}

/// Counts the random thresholds for which the comparison `name` with the 1x1 value `x` holds.
pub fn bucketize(graph: &mut Graph, x: &Value, name: &str, threshold_count: usize) -> Value {
    let thresholds = graph.add_constant(F32, &[1, threshold_count], Data::Multiples(-20, 20, 0.5));
    let x = graph.cast(x, F32);
    let is_above = graph.add_elementwise_as(name, &[&x, &thresholds], "", Bool);
    let ones = graph.cast(&is_above, I32);
    graph.reduce("reduce_sum", &ones, 1, "")
}

/// Concatenates scalars that pass through one of two sequences of ops, for SLP vectorization.
pub fn add_scalar_features(graph: &mut Graph, x: &Value) -> Option<Value> {
    (!x.shape.is_empty()).then_some(())?;
    let (seeds, element) = ([(); 2].map(|()| graph.random.u64(..)), graph.choose(&ELEMENT_TYPES));
    let outer_scope = std::mem::take(&mut graph.scope.values);
    let features = Vec::from_iter((0..graph.choose(&[4, 9, 17, 33])).map(|_| {
        let scalar = graph.slice(x, &vec![1; x.shape.len()]);
        let mut feature = graph.reshape(&scalar, &[1, 1]);
        let sequence = Rng::with_seed(graph.choose(&seeds));
        let outer_random = std::mem::replace(&mut graph.random, sequence);
        if graph.sample_bool(0.4) {
            let name = graph.choose(&["greater", "greater_equal"]);
            let threshold_count = graph.choose(&[2, 15, 16, 17, 40, 300]);
            feature = bucketize(graph, &feature, name, threshold_count);
        }
        for _ in 0..graph.random.usize(..4) {
            feature = add_exact_op(graph, &feature, &[1, 1]);
        }
        graph.random = outer_random;
        graph.cast(&feature, element)
    }));
    graph.scope.values = outer_scope;
    let axis = graph.random.usize(..2);
    Some(graph.concat(&Vec::from_iter(&features), axis))
}
