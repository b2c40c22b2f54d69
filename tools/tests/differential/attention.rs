//! The attention kernel, in the forms that exporters write.

use crate::check::{Tolerance, check_results, get_seeds};
use crate::graph::{Graph, SMALL_FLOATS, Value};
use crate::rules::activations::add_softmax;
use tosa_opt::ElementType::{Bool, F32, F64};

const TOLERANCE: Tolerance = Tolerance { relative: 2e-5, min_magnitude: 1.0 };

const NON_FINITE: [f64; 3] = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY];

/// The scores that masks give to hidden keys.
const HIDDEN_SCORES: [f64; 4] = [f64::NEG_INFINITY, f32::MIN as f64, -1e9, -16384.0];

/// Adds an input whose axes are stored in any order. It contains each of `special_values` once.
fn add_operand(graph: &mut Graph, shape: [usize; 4], special_values: &[f64]) -> Value {
    let any_order = graph.sample_permutation(4);
    let order = graph.choose(&[&[0, 1, 2, 3], &[0, 2, 1, 3], &[0, 1, 3, 2], &any_order[..]]);
    let mut stored_shape = Vec::from_iter(order.iter().map(|&axis| shape[axis]));
    let sliced_shape = stored_shape.clone();
    stored_shape[graph.random.usize(..4)] += graph.choose(&[0, 0, 3]);
    let mut bits = graph.sample_bits(F32, stored_shape.iter().product(), SMALL_FLOATS);
    graph.insert_floats(&mut bits, special_values);
    let stored = graph.add_input_bits(F32, &stored_shape, &bits);
    let sliced = graph.slice(&stored, &sliced_shape);
    graph.add_inverse_transpose(&sliced, order)
}

/// Repeats each head `group_size` times, or all heads that many times.
fn repeat_heads(graph: &mut Graph, x: &Value, group_size: usize, is_interleaved: bool) -> Value {
    let [batch, head_count, length, depth] = x.shape[..].try_into().unwrap();
    if is_interleaved {
        return graph.tile(x, &[1, group_size, 1, 1]);
    }
    let split = graph.reshape(x, &[batch, head_count, 1, length, depth]);
    let repeated = if graph.random.bool() {
        graph.tile(&split, &[1, 1, group_size, 1, 1])
    } else {
        let zeros =
            graph.add_constant_bits(F32, &[batch, head_count, group_size, length, depth], &[0]);
        graph.add_binary("add", &split, &zeros)
    };
    graph.reshape(&repeated, &[batch, head_count * group_size, length, depth])
}

fn scale_sometimes(graph: &mut Graph, x: &Value) -> Value {
    let factor = graph.choose(&[1.0, 1.0, 0.25, 0.5, 2.0]);
    let factor = graph.add_scalar_like(x, factor);
    graph.add_binary("mul", x, &factor)
}

fn multiply_heads(graph: &mut Graph, left: &Value, right: &Value) -> Value {
    let [left_matrices, right_matrices] =
        [left, right].map(|x| graph.reshape(x, &[x.shape[0] * x.shape[1], x.shape[2], x.shape[3]]));
    let product = graph.multiply_matrices(&left_matrices, &right_matrices);
    graph.reshape(&product, &[left.shape[0], left.shape[1], left.shape[2], right.shape[3]])
}

/// Returns the shape of a causal, banded, padding or random mask, and which of its elements are visible.
fn sample_visibility(graph: &mut Graph, scores: &Value) -> (Vec<usize>, Vec<bool>) {
    let probabilities = scores.shape.iter().zip([0.5, 0.3, 0.8, 0.95]);
    let shape = Vec::from_iter(
        probabilities
            .map(|(&size, probability)| if graph.sample_bool(probability) { size } else { 1 }),
    );
    let (kind, width) = (graph.random.u8(..5), graph.random.usize(1..=shape[3]));
    let is_visible = |index: usize| {
        let (query, key) = (index / shape[3] % shape[2], index % shape[3]);
        match kind {
            0 => key <= query,
            1 => key.abs_diff(query) < width / 2,
            2 => key < width,
            3 => key >= width,
            _ => graph.random.bool(),
        }
    };
    let visibility = (0..shape.iter().product()).map(is_visible).collect();
    (shape, visibility)
}

fn add_score_op(graph: &mut Graph, scores: &Value, special_values: &[f64]) -> Value {
    let (shape, visibility) = sample_visibility(graph, scores);
    let hidden_score = graph.choose(&HIDDEN_SCORES);
    let add_mask = graph.choose(&[Graph::add_input_bits, Graph::add_constant_bits]);
    match graph.random.u8(..7) {
        0 => scale_sometimes(graph, scores),
        1 => graph.add_elementwise("tanh", &[scores], ""),
        2 => {
            let bias = add_operand(graph, shape.try_into().unwrap(), special_values);
            graph.add_binary("add", scores, &bias)
        }
        3 | 4 => {
            let encode =
                |&is_visible: &bool| F32.encode(if is_visible { 0.0 } else { hidden_score });
            let mut bits = Vec::from_iter(visibility.iter().map(encode));
            graph.insert_floats(&mut bits, special_values);
            let mask = add_mask(graph, F32, &shape, &bits);
            graph.add_binary("add", scores, &mask)
        }
        kind => {
            let bits = Vec::from_iter(
                visibility.iter().map(|&is_visible| u64::from(is_visible == (kind == 5))),
            );
            let mask = graph.add_input_bits(Bool, &shape, &bits);
            let hidden = graph.add_scalar_like(scores, hidden_score);
            let operands =
                if kind == 5 { [&mask, scores, &hidden] } else { [&mask, &hidden, scores] };
            graph.add_elementwise("select", &operands, "")
        }
    }
}

/// Adds a softmax that gives 0 for a row of -∞, as torch-mlir or ExecuTorch writes it.
fn add_safe_softmax(graph: &mut Graph, scores: &Value, axis: usize) -> Value {
    let probabilities = add_softmax(graph, scores, axis);
    let element = graph.choose(&[F32, F64]);
    let compared = graph.cast(scores, element);
    let infinity = graph.add_scalar_like(&compared, f64::NEG_INFINITY);
    let is_masked = graph.add_elementwise_as("equal", &[&compared, &infinity], "", Bool);
    let is_row_masked = if graph.random.bool() {
        graph.reduce("reduce_all", &is_masked, axis, "")
    } else {
        let is_visible = graph.add_elementwise("logical_not", &[&is_masked], "");
        let is_row_visible = graph.reduce("reduce_any", &is_visible, axis, "");
        graph.add_elementwise("logical_not", &[&is_row_visible], "")
    };
    let zero = graph.add_scalar_like(scores, 0.0);
    graph.add_elementwise("select", &[&is_row_masked, &zero, &probabilities], "")
}

/// `special_values` has those of the queries, the keys, the values and each mask.
fn check_random_attention(graph: &mut Graph, special_values: [&[f64]; 4]) {
    let [batch, head_count, group_size] = [(); 3].map(|()| graph.choose(&[1, 1, 2]));
    let query_count = graph.choose(&[1, 1, 3, 8, 9, 16, 21, 45, 130]);
    let key_count = graph.choose(&[2, 5, 16, 37, 96, 97, 130, 215]);
    let [key_depth, value_depth] = [(); 2].map(|()| graph.choose(&[1, 3, 8, 16, 22, 70]));
    let queries = [batch, head_count * group_size, query_count, key_depth];
    let queries = add_operand(graph, queries, special_values[0]);
    let is_interleaved = graph.sample_bool(0.2);
    let [keys, values] = [(key_depth, 1), (value_depth, 2)].map(|(depth, index)| {
        let heads =
            add_operand(graph, [batch, head_count, key_count, depth], special_values[index]);
        repeat_heads(graph, &heads, group_size, is_interleaved)
    });
    let is_transposed = graph.sample_bool(0.25);
    let [left, right] = if is_transposed { [keys, queries] } else { [queries, keys] };
    let right = graph.transpose(&right, &[0, 1, 3, 2]);
    let [left, right] = [left, right].map(|x| scale_sometimes(graph, &x));
    let mut scores = multiply_heads(graph, &left, &right);
    let key_axis = if is_transposed && graph.random.bool() { 2 } else { 3 };
    if is_transposed && key_axis == 3 {
        scores = graph.transpose(&scores, &[0, 1, 3, 2]);
    }
    for _ in 0..graph.random.usize(..4) {
        scores = add_score_op(graph, &scores, special_values[3]);
    }
    let mut probabilities = match graph.random.bool() {
        true => add_safe_softmax(graph, &scores, key_axis),
        false => add_softmax(graph, &scores, key_axis),
    };
    if key_axis == 2 {
        probabilities = graph.transpose(&probabilities, &[0, 1, 3, 2]);
    }
    let result = multiply_heads(graph, &probabilities, &values);
    let order = graph.choose(&[[0, 2, 1, 3], [0, 2, 1, 3], [0, 1, 3, 2]]);
    let result = graph.transpose(&result, &order);
    check_fused(graph, &result, TOLERANCE);
}

#[track_caller]
fn check_fused(graph: &Graph, result: &Value, tolerance: impl Into<Tolerance>) {
    let steps = check_results(graph, &[result], tolerance);
    assert!(steps.iter().any(|step| step == "attention"), "{}", graph.format_module(&[result]));
}

#[test]
fn any_shape_layout_and_mask() {
    get_seeds(40).for_each(|seed| check_random_attention(&mut Graph::new(seed), [&[]; 4]));
}

#[test]
fn non_finite_operands() {
    for seed in get_seeds(40) {
        let mut graph = Graph::new(seed + (1 << 32));
        let (value, mut special_values) = ([graph.choose(&NON_FINITE)], [&[][..]; 4]);
        special_values[seed as usize % 4] = &value;
        check_random_attention(&mut graph, special_values);
    }
}

/// Adds one head, whose operands have the elements that `get_element(operand, row, column)` returns. The
/// operands are the queries, the keys, the values and an additive mask.
fn add_head(
    graph: &mut Graph,
    [query_count, key_count, depth]: [usize; 3],
    get_element: impl Fn(usize, usize, usize) -> f64,
) -> Value {
    let shapes =
        [[query_count, depth], [key_count, depth], [key_count, depth], [query_count, key_count]];
    let [queries, keys, values, mask] = std::array::from_fn(|operand| {
        let [row_count, length] = shapes[operand];
        let encode = |index| F32.encode(get_element(operand, index / length, index % length));
        let bits = Vec::from_iter((0..row_count * length).map(encode));
        graph.add_input_bits(F32, &[1, row_count, length], &bits)
    });
    let keys = graph.transpose(&keys, &[0, 2, 1]);
    let scores = graph.multiply_matrices(&queries, &keys);
    let masked = graph.add_binary("add", &scores, &mask);
    let probabilities = add_softmax(graph, &masked, 2);
    graph.multiply_matrices(&probabilities, &values)
}

/// The last key is in a block that a causal mask hides from all queries.
#[test]
fn hidden_keys_keep_their_effect() {
    for hidden_score in HIDDEN_SCORES {
        for (special_operand, value) in
            [(1, f64::NAN), (1, f64::INFINITY), (1, 1e10), (2, f64::INFINITY), (3, f64::NAN)]
        {
            let mut graph = Graph::new(0);
            let result = add_head(&mut graph, [32, 200, 2], |operand, row, column| match operand {
                3 if special_operand == 3 && [row, column] == [5, 199] => value,
                3 if column > row => hidden_score,
                3 => 0.0,
                _ if operand == special_operand && [row, column] == [199, 0] => value,
                _ => (row % 3) as f64 - 0.5,
            });
            check_fused(&graph, &result, TOLERANCE);
        }
    }
}

/// A sum of these values overflows, but their mean does not.
#[test]
fn large_values_do_not_overflow() {
    let mut graph = Graph::new(0);
    let result =
        add_head(&mut graph, [17, 128, 1], |operand, _, _| if operand == 2 { 3e38 } else { 0.0 });
    check_fused(&graph, &result, TOLERANCE);
}

/// Each result is about `exp(x)`, for 32 values of `x` near `-magnitude`.
#[test]
fn exponentials_are_within_the_specification() {
    for magnitude in [0.0, 1.0, 3.0, 20.0, 85.0] {
        let mut graph = Graph::new(0);
        let result = add_head(&mut graph, [32, 2, 1], |operand, row, column| match operand {
            2 => row as f64,
            3 => column as f64 * -(magnitude + row as f64 / 45.0),
            _ => 0.0,
        });
        check_fused(&graph, &result, (3.0 + 2.0 * magnitude) * f64::from(f32::EPSILON));
    }
}

#[test]
fn probabilities_with_another_user_are_not_fused() {
    let mut graph = Graph::new(0);
    let [queries, keys, values] =
        [(); 3].map(|()| graph.add_input(F32, &[2, 20, 20], SMALL_FLOATS));
    let scores = graph.multiply_matrices(&queries, &keys);
    let probabilities = add_softmax(&mut graph, &scores, 2);
    let result = graph.multiply_matrices(&probabilities, &values);
    let steps = check_results(&graph, &[&result, &probabilities], TOLERANCE);
    assert!(!steps.iter().any(|step| step == "attention"), "{steps:?}");
}
