//! Quantized arithmetic that becomes lookup tables and fused int8 operations.

use crate::check::{check_chain, check_results, get_seeds};
use crate::graph::{Data, Graph};
use crate::rules::activations::{add_mean, add_quantized_binary};
use crate::rules::operands::select_broadcast_operand;
use tosa_opt::ElementType::{I8, I16, I32};

const ANY_INT8: Data = Data::Multiples(-128, 127, 1.0);

#[test]
fn quantized_binary_ops_are_exact_for_all_operands() {
    let mut fused_counts = [0; 3];
    for seed in get_seeds(18) {
        let (mut graph, kind) = (Graph::new(seed), seed as usize % 3);
        let all = Vec::from_iter(0..256);
        let [a, b] = [[256, 1], [1, 256]].map(|shape| graph.add_input_bits(I8, &shape, &all));
        let result = add_quantized_binary(&mut graph, ["add", "sub", "mul"][kind], [&a, &b]);
        fused_counts[kind] +=
            usize::from(check_results(&graph, &[&result], 0.0)[0].starts_with("qs8"));
    }
    assert!(!fused_counts.contains(&0), "{fused_counts:?}");
}

#[test]
fn chains_of_tables_and_quantized_ops() {
    for seed in get_seeds(60) {
        let mut graph = Graph::new(seed);
        let shape = graph.sample_shape();
        let mut values = vec![graph.add_input(I8, &shape, ANY_INT8)];
        for _ in 0..graph.random.usize(1..6) {
            let x = values[values.len() - 1].clone();
            let y = if graph.random.bool() {
                graph.choose(&values)
            } else {
                select_broadcast_operand(&mut graph, I8, &shape, ANY_INT8)
            };
            values.push(match graph.choose(&["add", "sub", "mul", "mul", "table", "mean"]) {
                "table" => graph.add_table(&x),
                "mean" => add_mean(&mut graph, &x),
                name => add_quantized_binary(&mut graph, name, [&y, &x]),
            });
        }
        check_chain(&mut graph, &values);
    }
}

/// The gate is an int8 product, although the mean shares the rescale of one operand.
#[test]
fn squeeze_and_excitation_stays_in_int8() {
    let mut graph = Graph::new(0);
    let x = graph.add_input(I8, &[1, 9, 7, 40], ANY_INT8);
    let wide = graph.shift_left(&x, I32, 0);
    let columns = graph.reduce("reduce_sum", &wide, 1, "");
    let accumulators = graph.reduce("reduce_sum", &columns, 2, "");
    let (multiplier, shift) = (graph.add_scalar(I32, 1_234_567_891), graph.add_scalar(I8, 37));
    let means = graph.rescale_by(&accumulators, [&multiplier, &shift], I8);
    let gate = graph.shift_left(&means, I32, 0);
    let products = graph.add_elementwise("mul", &[&wide, &gate], "");
    let result = graph.rescale_by(&products, [&multiplier, &shift], I8);
    let steps = check_results(&graph, &[&result], 0.0);
    assert_eq!(
        [&steps[0], &steps[steps.len() - 1]],
        ["rescale+reduce_sum", "qs8 rescale+rescale+mul+rescale"]
    );
}

#[test]
fn functions_of_the_difference_from_the_maximum() {
    for seed in get_seeds(16) {
        let mut graph = Graph::new(seed);
        let shape = graph.sample_shape();
        let (x, axis) = (graph.add_input(I8, &shape, ANY_INT8), graph.random.usize(..shape.len()));
        // Doubled int8 values have too wide a range for a table.
        let wide = graph.shift_left(&x, I32, i64::from(seed % 4 == 0));
        let max = graph.reduce("reduce_max", &wide, axis, "");
        let difference = graph.add_elementwise("sub", &[&wide, &max], "");
        let index = graph.shift_left(&difference, I16, 6);
        let [a, b, c] = [(); 3].map(|()| graph.add_table(&index));
        let partial = graph.add_elementwise("add", &[&a, &b], "");
        let weights = graph.add_elementwise("sub", &[&partial, &c], "");
        let total = graph.reduce("reduce_sum", &weights, axis, "");
        let zeros = graph.add_elementwise("clz", &[&total], "");
        let factor = graph.add_elementwise("add", &[&zeros, &max], "");
        let result = graph.add_elementwise("mul", &[&weights, &factor], "");
        check_results(&graph, &[&result], 0.0);
    }
}
