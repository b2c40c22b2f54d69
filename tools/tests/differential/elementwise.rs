//! Chains of elementwise ops and reductions.

use crate::check::{check_chain, check_results, get_seeds};
use crate::graph::{Data, Graph};
use crate::rules::activations::{add_gated_activation, add_leaky_relu};
use crate::rules::exact::{add_argmax, add_exact_op, bucketize};
use crate::rules::operands::select_broadcast_operand;
use tosa_opt::ElementType::{Bf16, Bool, F16, F32, F64, I8, I16, I32};

#[test]
fn exact_chains() {
    for seed in get_seeds(400) {
        let mut graph = Graph::new(seed);
        let (shape, element) =
            (graph.sample_shape(), graph.choose(&[I8, I16, I32, I32, F16, Bf16, F32, F32]));
        let mut values = vec![graph.add_input(element, &shape, Data::SpecialValues)];
        for _ in 0..graph.random.usize(1..8) {
            let (last, earlier) = (values[values.len() - 1].clone(), graph.choose(&values));
            let reuses_earlier = matches!(last.element, I32 | F32)
                && earlier.element == last.element
                && graph.random.u8(..3) == 0;
            values.push(if reuses_earlier {
                graph.add_elementwise("sub", &[&earlier, &last], "")
            } else {
                add_exact_op(&mut graph, &last, &shape)
            });
        }
        check_chain(&mut graph, &values);
    }
}

#[test]
fn activations_on_rows_of_any_length() {
    for seed in get_seeds(40) {
        let mut graph = Graph::new(seed);
        let shape = [graph.choose(&[1, 3, 20]), graph.choose(&[1, 24, 128, 144, 531, 560, 4500])];
        let mut bits =
            graph.sample_bits(F32, shape[0] * shape[1], Data::Multiples(-999, 999, 0.008));
        if seed % 4 == 1 {
            graph.insert_floats(&mut bits, &[f64::INFINITY, f64::NEG_INFINITY, f64::NAN]);
        }
        let mut x = graph.add_input_bits(F32, &shape, &bits);
        if graph.random.bool() {
            let bias =
                select_broadcast_operand(&mut graph, F32, &shape, Data::Multiples(-8, 8, 0.125));
            x = graph.add_binary("add", &x, &bias);
        }
        let mut result = match seed % 5 {
            0 => graph.add_elementwise("tanh", &[&x], ""),
            _ => add_gated_activation(&mut graph, &x),
        };
        if graph.sample_bool(0.3) {
            result = graph.add_binary("mul", &result, &x);
        }
        check_results(&graph, &[&result], 1e-6);
    }
}

#[test]
fn leaky_relu_is_exact_for_special_values() {
    for seed in get_seeds(120) {
        let mut graph = Graph::new(seed);
        let shape = [graph.choose(&[1, 20]), graph.choose(&[24, 144])];
        let x = graph.add_input(F32, &shape, Data::SpecialValues);
        let result = add_leaky_relu(&mut graph, &x, Data::SpecialValues);
        // The reciprocal shows the sign of a zero.
        let reciprocal = graph.add_elementwise("reciprocal", &[&result], "");
        check_results(&graph, &[&result, &reciprocal], 0.0);
    }
}

#[test]
fn softmax_and_norms_are_fused_along_any_axis() {
    for seed in get_seeds(40) {
        let mut graph = Graph::new(seed);
        let shape = if seed % 10 == 0 { vec![40, 9, 700] } else { graph.sample_shape() };
        let (x, axis) = (
            graph.add_input(F32, &shape, Data::Multiples(-999, 999, 0.003)),
            graph.random.usize(..shape.len()),
        );
        let max = graph.reduce("reduce_max", &x, axis, "");
        let centered = graph.add_elementwise("sub", &[&x, &max], "");
        let name = graph.choose(&["exp", "sigmoid", "cos"]);
        let weights = graph.add_elementwise(name, &[&centered], "");
        let wide = graph.add_elementwise_as("cast", &[&weights], "", F64);
        let squares = graph.add_elementwise("mul", &[&wide, &wide], "");
        let total = graph.reduce("reduce_sum", &squares, axis, "");
        let total = graph.add_elementwise_as("cast", &[&total], "", F32);
        let factor = graph.add_elementwise("rsqrt", &[&total], "");
        let result = graph.add_elementwise("mul", &[&weights, &factor], "");
        let steps = check_results(&graph, &[&result], 1e-5);
        // Short rows are copied to another order and back, in which the axis may not be the innermost.
        let copy_count =
            steps.iter().filter(|step| matches!(&step[..], "copy" | "transpose")).count();
        // Across rows, each reduction is a step, and so is the `rsqrt` of many sums.
        let step_count = 3 + usize::from(steps.iter().any(|step| step == "cast+rsqrt"));
        let max_count = if axis + 1 == shape.len() && copy_count == 0 { 1 } else { step_count };
        assert!(
            copy_count <= 2 && steps.len() - copy_count <= max_count,
            "{steps:?} for axis {axis} of {shape:?}"
        );
    }
}

#[test]
fn scalar_features_are_vectorized() {
    for seed in get_seeds(12) {
        let mut graph = Graph::new(seed);
        let (count, thresholds) =
            (graph.random.usize(4..40), graph.choose(&[1, 15, 16, 17, 256, 300]));
        let compare = graph.choose(&["greater", "greater_equal"]);
        let mut features = Vec::new();
        for _ in 0..count {
            let data = graph.choose(&[Data::SpecialValues, Data::Multiples(-9, 9, 1.0)]);
            let x = graph.add_input(F32, &[1, 1], data);
            let bucket = bucketize(&mut graph, &x, compare, thresholds);
            let bucket = graph.reshape(&bucket, &[1]);
            let (bucket, offset) = (
                graph.add_elementwise_as("cast", &[&bucket], "", F32),
                graph.add_constant(F32, &[1], Data::Multiples(1, 9, 0.5)),
            );
            features.extend([graph.add_elementwise("sub", &[&bucket, &offset], ""), bucket]);
        }
        let result = graph.concat(&Vec::from_iter(&features), 0);
        let steps = check_results(&graph, &[&result], 0.0);
        assert!(steps.len() <= 8, "{steps:?}");
    }
}

#[test]
fn argmax_returns_the_first_maximum() {
    for seed in get_seeds(40) {
        let mut graph = Graph::new(seed);
        let (shape, element) =
            (graph.sample_shape(), graph.choose(&[I8, I16, I32, F16, Bf16, F32, F32]));
        let (data, axis) = (
            graph.choose(&[Data::SpecialValues, Data::Multiples(-2, 0, -0.5)]),
            graph.random.usize(..shape.len()),
        );
        let (x, permutation) =
            (graph.add_input(element, &shape, data), graph.sample_permutation(shape.len()));
        let x = graph.transpose(&x, &permutation);
        let result = add_argmax(&mut graph, &x, axis);
        check_results(&graph, &[&result], 0.0);
    }
}

#[test]
fn argmax_of_long_rows_and_wide_columns() {
    let distributions = [
        Data::SpecialValues,
        Data::Multiples(-100, 100, 0.5),
        Data::Multiples(-100, -1, 0.5),
        Data::OneOf(&[-3.0, -2.0, -1.0, -1.0, -0.0, 0.0]),
        Data::OneOf(&[-128.0]),
    ];
    for seed in get_seeds(90) {
        let mut graph = Graph::new(seed);
        let (element, data) =
            ([I8, I16, I32, F16, Bf16, F32][seed as usize % 6], graph.choose(&distributions));
        let length = graph.choose(&[2, 21, 64, 128, 131, 256, 257, 700]);
        let shape = [graph.choose(&[1, 3]), length, graph.choose(&[1, 1, 17, 64, 150])];
        let mut x = graph.add_input(element, &shape, data);
        // The result of a max pool has the offset encoding.
        if element == I8 && graph.random.bool() {
            let image = graph.reshape(&x, &[1, shape[0], shape[1], shape[2]]);
            let attributes = "kernel = array<i64: 2, 1>, stride = array<i64: 1, 1>, pad = array<i64: 1, 0, 0, 0>";
            let pooled = graph.add_op("max_pool2d", &[&image], attributes, I8, &image.shape);
            x = graph.reshape(&pooled, &shape);
        }
        let result = add_argmax(&mut graph, &x, 1);
        check_results(&graph, &[&result], 0.0);
    }
}

/// Exporters guard a softmax against rows that are entirely masked.
#[test]
fn rows_of_negative_infinity() {
    for seed in get_seeds(6) {
        let mut graph = Graph::new(seed);
        let shape = [graph.choose(&[3, 19, 40]), graph.choose(&[5, 70, 300])];
        let (mut bits, min) = (
            graph.sample_bits(F32, shape[0] * shape[1], Data::SpecialValues),
            F32.encode(f64::NEG_INFINITY),
        );
        bits[..2 * shape[1]].fill(min);
        bits[1] = F32.encode(graph.choose(&[f64::NAN, -1e38]));
        let (x, min) = (
            graph.add_input_bits(F32, &shape, &bits),
            graph.add_constant_bits(F32, &[1, 1], &[min]),
        );
        let max = graph.reduce("reduce_max", &x, 1, "");
        let (shifted, is_min) = (
            graph.add_elementwise("sub", &[&x, &max], ""),
            graph.add_elementwise_as("equal", &[&x, &min], "", Bool),
        );
        let is_masked = graph.reduce("reduce_all", &is_min, 1, "");
        let result = graph.add_elementwise("select", &[&is_masked, &min, &shifted], "");
        assert_eq!(check_results(&graph, &[&result], 0.0).len(), 1);
    }
}

#[test]
fn long_float_chains_on_blocks_of_any_shape() {
    for seed in get_seeds(40) {
        let mut graph = Graph::new(seed);
        let shape = [graph.choose(&[1, 3, 5, 17, 40]), graph.choose(&[1, 9, 70, 250, 300])];
        let mut values = vec![graph.add_input(F32, &shape, Data::SpecialValues)];
        for _ in 0..6 {
            let (x, sizes) =
                (values[values.len() - 1].clone(), shape.map(|size| graph.choose(&[1, size])));
            let y = if graph.random.u8(..4) == 0 {
                graph.choose(&values)
            } else {
                graph.add_input(F32, &sizes, Data::SpecialValues)
            };
            let [a, b] = graph.choose(&[[&x, &y], [&y, &x]]);
            values.push(match graph.choose(&["add", "sub", "mul", "select", "clamp"]) {
                "clamp" => graph.clamp(&x, -2, 6, ""),
                "select" => {
                    let condition = graph.add_input(Bool, &sizes, Data::Multiples(0, 1, 1.0));
                    graph.add_elementwise("select", &[&condition, a, b], "")
                }
                name => graph.add_elementwise(name, &[a, b], ""),
            });
        }
        check_chain(&mut graph, &values);
    }
}

#[test]
fn powers_sines_and_products() {
    for seed in get_seeds(90) {
        let mut graph = Graph::new(seed);
        let shape = graph.sample_shape();
        let result = match graph.choose(&["pow", "pow", "sin", "cos", "reduce_product"]) {
            "pow" => {
                let base = graph.add_input(F32, &shape, Data::Multiples(-8, 8, 0.25));
                let halves = graph.choose(&[-34, -14, -4, -2, -1, 0, 1, 2, 3, 6, 10, 32]);
                let exponent = select_broadcast_operand(
                    &mut graph,
                    F32,
                    &shape,
                    Data::Multiples(halves, halves, 0.5),
                );
                graph.add_elementwise("pow", &[&base, &exponent], "")
            }
            "reduce_product" => {
                let factors = graph.add_input(F32, &shape, Data::Multiples(7, 9, 0.125));
                let axis = graph.random.usize(..shape.len());
                graph.reduce("reduce_product", &factors, axis, "")
            }
            name => {
                let angles = graph.add_input(F32, &shape, Data::SpecialValues);
                graph.add_elementwise(name, &[&angles], "")
            }
        };
        check_results(&graph, &[&result], 2e-6);
    }
}
