//! The kernels and the row pipelines of `cortex-m4`. `check_results` runs that target for every program;
//! these programs reach what the others rarely do.

use crate::check::{check_results, create_plan_for, get_seeds};
use crate::graph::{Graph, Value, get_default_data};
use crate::rules::activations::{add_clamp, add_quantized_binary, requantize};
use crate::rules::layers::{LayerKind, add_layer, add_same_convolution};
use tosa_opt::ElementType::I8;
use tosa_opt::Target;

/// Adds an int8 layer, a table or a residual connection on the last of `values`.
fn add_random_layer(graph: &mut Graph, values: &[Value]) -> Value {
    let x = &values[values.len() - 1];
    let (channel_count, size) = (x.shape[3], graph.choose(&[1, 3]));
    let accumulators = match graph.random.usize(..8) {
        0 | 1 => add_same_convolution(graph, "depthwise_conv2d", x, &[3, 3, channel_count, 1]),
        2 | 3 => {
            let output_count = graph.choose(&[channel_count, channel_count, 5, 12]);
            add_same_convolution(graph, "conv2d", x, &[output_count, size, size, channel_count])
        }
        4 => return graph.add_table(x),
        5 => {
            let earlier = values.iter().find(|value| value.shape == x.shape).unwrap();
            let name = graph.choose(&["add", "sub", "mul"]);
            return add_quantized_binary(graph, name, [earlier, x]);
        }
        _ => {
            use LayerKind::*;
            let kind = graph.choose(&[Convolution, Depthwise, MaxPool, AveragePool]);
            add_layer(graph, x, kind)
        }
    };
    let result = requantize(graph, accumulators);
    if graph.sample_bool(0.3) { add_clamp(graph, &result) } else { result }
}

#[test]
fn chains_of_int8_layers() {
    let mut kernels = String::new();
    for seed in get_seeds(60) {
        let mut graph = Graph::new(seed);
        graph.config.channel_counts = &[1, 3, 4, 7, 8];
        let shape =
            [1, graph.random.usize(1..30), graph.random.usize(1..16), graph.random.usize(1..6)];
        let mut values = vec![graph.add_input(I8, &shape, get_default_data(I8))];
        for _ in 0..graph.random.usize(2..9) {
            values.push(add_random_layer(&mut graph, &values));
        }
        let (other, count) = (graph.choose(&values), graph.choose(&[1, 1, 1, 2]));
        let results = &[&values[values.len() - 1], &other][..count];
        check_results(&graph, results, 0.0);
        let plan = create_plan_for(Target::CORTEX_M4, &graph, results);
        kernels.extend(plan.all_steps().map(|step| format!("{:?}", step.action)));
    }
    for name in [
        "RowPipeline",
        "Gemm ",
        "Dwconv ",
        "Dwconv3x3",
        "MaxPool",
        "AvgPool",
        "Int8Mul",
        "ScalarLookup",
    ] {
        assert!(kernels.contains(name), "no plan has {name}");
    }
}

#[test]
fn quantized_sums_are_exact_for_all_operands() {
    let mut layer_count = 0;
    for seed in get_seeds(8) {
        let mut graph = Graph::new(seed);
        let [a, b] = [0, 8].map(|shift| {
            let bits = Vec::from_iter((0..1 << 16).map(|pair| pair >> shift & 255));
            graph.add_input_bits(I8, &[1 << 16], &bits)
        });
        let result = add_quantized_binary(&mut graph, ["add", "sub"][seed as usize % 2], [&a, &b]);
        check_results(&graph, &[&result], 0.0);
        let plan = create_plan_for(Target::CORTEX_M4, &graph, &[&result]);
        layer_count += plan.all_steps().filter(|step| step.info.kernel == "scalar_s8_add").count();
    }
    assert!(layer_count > 0);
}
