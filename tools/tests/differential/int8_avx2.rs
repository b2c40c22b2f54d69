//! The int8 kernels of targets without a dot product instruction, at the bounds of their exactness.

use crate::check::{check_results, create_plan_for, get_seeds};
use crate::graph::{Data, Graph, Value, get_default_data};
use tosa_opt::ElementType::{I8, I32};
use tosa_opt::Target;

/// A stride-1 convolution that preserves the image size, and a rescale that divides by about 2^`shift`.
fn add_layer(graph: &mut Graph, x: &Value, weights: &Value, shift: i64) -> Value {
    let (channel_count, pad) = (weights.shape[0], weights.shape[1] / 2);
    let bias = graph.add_constant(I32, &[channel_count], Data::Multiples(-9000, 9000, 1.0));
    let (input_zero, weight_zero) = (graph.add_zero_point(I8), graph.add_scalar(I8, 0));
    let attributes = format!(
        "acc_type = i32, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, pad = array<i64: {pad}, {pad}, {pad}, {pad}>"
    );
    let (operands, shape) = (
        [x, weights, &bias, &input_zero, &weight_zero],
        [&x.shape[..3], &[channel_count]].concat(),
    );
    let accumulators = graph.add_op("conv2d", &operands, &attributes, I32, &shape);
    graph.rescale(&accumulators, I8, shift)
}

fn uses_kernel(graph: &Graph, result: &Value, kernel: &str) -> bool {
    let plan = create_plan_for(Target::X86_64_V3, graph, &[result]);
    plan.all_steps().any(|step| step.info.kernel == kernel)
}

fn sample_extremes(graph: &mut Graph, shape: &[usize], extremes: [i8; 2]) -> Vec<u64> {
    (0..shape.iter().product()).map(|_| graph.choose(&extremes) as u8 as u64).collect()
}

#[test]
fn integer_winograd() {
    let sizes = [
        [1, 8, 8, 64, 40],
        [2, 11, 14, 17, 13],
        [1, 3, 31, 33, 16],
        [1, 30, 27, 16, 20],
        [1, 12, 12, 100, 50],
    ];
    for seed in get_seeds(15) {
        let mut graph = Graph::new(seed);
        let [images, height, width, inputs, outputs] = sizes[seed as usize % sizes.len()];
        let (shape, weight_shape) = ([images, height, width, inputs], [outputs, 3, 3, inputs]);
        let [input_bits, weight_bits] = [shape, weight_shape].map(|shape| match seed % 3 {
            0 => sample_extremes(&mut graph, &shape, [i8::MIN, i8::MAX]),
            _ => graph.sample_bits(I8, shape.iter().product(), get_default_data(I8)),
        });
        let x = graph.add_input_bits(I8, &shape, &input_bits);
        let weights = graph.add_constant_bits(I8, &weight_shape, &weight_bits);
        let result = add_layer(&mut graph, &x, &weights, 12);
        check_results(&graph, &[&result], 0.0);
        assert!(uses_kernel(&graph, &result, "u8s8_winograd_2d"));
    }
}

/// 255 * 128 * 9 * 114 is the last such sum below 2^25.
#[test]
fn integer_winograd_is_used_only_while_sums_fit() {
    for (inputs, weight) in [(114, -128), (115, -128), (115, 127), (116, 127)] {
        let mut graph = Graph::new(0);
        let x = graph.add_input(I8, &[1, 8, 8, inputs], Data::Multiples(127, 127, 1.0));
        let weights =
            graph.add_constant(I8, &[16, 3, 3, inputs], Data::Multiples(weight, weight, 1.0));
        let result = add_layer(&mut graph, &x, &weights, 19);
        check_results(&graph, &[&result], 0.0);
        let fits = 255 * 9 * inputs as i64 * weight.abs() < 1 << 25;
        assert_eq!(uses_kernel(&graph, &result, "u8s8_winograd_2d"), fits);
    }
}

#[test]
fn pairs_of_products_do_not_saturate() {
    for seed in get_seeds(12) {
        let mut graph = Graph::new(seed);
        // Two weights of 64 are the largest that a direct step takes.
        let extremes = [[-64, 64], [-65, 64], [-64, 65], [i8::MIN, i8::MAX]][seed as usize % 4];
        let inputs = graph.random.usize(20..90);
        let (shape, weight_shape) =
            ([1, 5, 7, inputs], [graph.choose(&[32, 45, 80]), 1, 1, inputs]);
        let input_bits = sample_extremes(&mut graph, &shape, [i8::MIN, i8::MAX]);
        let weight_bits = sample_extremes(&mut graph, &weight_shape, extremes);
        let x = graph.add_input_bits(I8, &shape, &input_bits);
        let weights = graph.add_constant_bits(I8, &weight_shape, &weight_bits);
        let result = add_layer(&mut graph, &x, &weights, 10);
        check_results(&graph, &[&result], 0.0);
        assert!(uses_kernel(&graph, &result, "u8s8_pair_igemm"));
    }
}
