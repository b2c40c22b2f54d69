//! The ops of TOSA 1.1. The reference back end runs those that have a kernel without a rewrite.

use crate::check::{check_optimized, check_results, get_seeds, list_kernels};
use crate::graph::{Data, Graph, SMALL_FLOATS, Value};
use crate::rules::tosa_1_1::{
    BLOCK_SIZE, BLOCK_VALUE_TYPES, add_argmin, add_row_gather, cast_to_block_scaled,
};
use tosa_opt::ElementType::{self, Bf16, F8E4M3, F8E8M0, F16, F32, I8, I16, I32, I64, U8};

/// Adds the values and the scales of block-scaled weights, whose products are exact in any order.
fn add_weights(graph: &mut Graph, element: ElementType, shape: &[usize]) -> [Value; 2] {
    let mut scale_shape = shape.to_vec();
    *scale_shape.last_mut().unwrap() /= 32;
    let scales = graph.add_constant(F8E8M0, &scale_shape, Data::OneOf(&[0.25, 1.0, 2.0]));
    [graph.add_constant(element, shape, Data::Multiples(-3, 3, 0.5)), scales]
}

#[test]
fn argmin_keeps_the_first_minimum_and_the_nan_mode() {
    let elements = [I8, U8, I16, I32, I64, F8E4M3, F16, Bf16, F32];
    for (element, seed) in elements.into_iter().cycle().zip(get_seeds(36)) {
        let mut graph = Graph::new(seed);
        let shape = graph.sample_shape();
        let data = graph.choose(&[Data::SpecialValues, Data::OneOf(&[-128.0, -0.0, 0.0, 1.0])]);
        let x = graph.add_input(element, &shape, data);
        let result = add_argmin(&mut graph, &x).unwrap();
        check_results(&graph, &[&result], 0.0);
    }
}

#[test]
fn row_gather_has_optimized_kernels() {
    for (element, seed) in [I8, F16, F32].into_iter().cycle().zip(get_seeds(18)) {
        let mut graph = Graph::new(seed);
        let shape = [3, 40, 70].map(|max| graph.random.usize(1..max));
        let x = graph.add_input(element, &shape, Data::SpecialValues);
        let result = add_row_gather(&mut graph, &x).unwrap();
        check_optimized(&graph, &result, 0.0);
    }
}

#[test]
fn constant_blocks_keep_special_values() {
    for (element, seed) in BLOCK_VALUE_TYPES.into_iter().cycle().zip(get_seeds(12)) {
        let mut graph = Graph::new(seed);
        let [values, scales] = [(element, 256), (F8E8M0, 8)].map(|(element, size)| {
            let bits = (0..40 * size).map(|_| graph.random.u64(..1 << element.bits()));
            let bits = Vec::from_iter(bits);
            graph.add_constant_bits(element, &[40, size], &bits)
        });
        let result = graph.add_op(
            "cast_from_block_scaled",
            &[&values, &scales],
            BLOCK_SIZE,
            F32,
            &[40, 256],
        );
        check_results(&graph, &[&result], 0.0);
    }
}

#[test]
fn block_scaled_weights_stay_compressed() {
    for (element, seed) in BLOCK_VALUE_TYPES.into_iter().cycle().zip(get_seeds(12)) {
        let mut graph = Graph::new(seed);
        let (batch_size, rows) = graph.choose(&[(1, 1), (1, 9), (2, 5)]);
        let (depth, columns) = (graph.choose(&[160, 256]), graph.random.usize(110..150));
        let x = graph.add_input(F32, &[batch_size, rows, depth], SMALL_FLOATS);
        let [a, a_scale] = cast_to_block_scaled(&mut graph, &x, element);
        let [b, b_scale] = add_weights(&mut graph, element, &[1, columns, depth]);
        let (operands, shape) = ([&a, &a_scale, &b, &b_scale], [batch_size, rows, columns]);
        let result = graph.add_op("matmul_t_block_scaled", &operands, BLOCK_SIZE, F32, &shape);
        check_results(&graph, &[&result], 0.0);
        let kernels = list_kernels(&graph, &result);
        assert!(kernels.iter().any(|kernel| kernel.starts_with("compressed")), "{kernels:?}");
    }
}

#[test]
fn block_scaled_convolutions() {
    for (element, seed) in BLOCK_VALUE_TYPES.into_iter().zip(get_seeds(6)) {
        let mut graph = Graph::new(seed);
        let (inputs, outputs) = (graph.choose(&[32, 64]), graph.choose(&[3, 70]));
        let x = graph.add_input(F32, &[1, 5, 7, inputs], SMALL_FLOATS);
        let [x, x_scale] = cast_to_block_scaled(&mut graph, &x, element);
        let [w, w_scale] = add_weights(&mut graph, element, &[outputs, 3, 3, inputs]);
        let bias = graph.add_constant(F32, &[outputs], SMALL_FLOATS);
        let [pad, stride, dilation] =
            [&[1, 1, 2, 0][..], &[2, 1], &[1, 2]].map(|sizes| graph.add_shape(sizes));
        let operands = [&x, &x_scale, &w, &w_scale, &bias, &pad, &stride, &dilation];
        let result =
            graph.add_op("conv2d_block_scaled", &operands, BLOCK_SIZE, F32, &[1, 3, 5, outputs]);
        check_results(&graph, &[&result], 0.0);
    }
}
