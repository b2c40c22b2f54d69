//! Layers that skip zeros: in their inputs after a ReLU, or in their weights.

use crate::check::{check_results, create_plan, get_seeds};
use crate::graph::{Data, Graph, SMALL_FLOATS, Value};
use crate::rules::activations::add_epilogue;
use crate::rules::layers::{NO_PADDING, SAME_PADDING};
use tosa_opt::ElementType::{F32, I8, I32};

/// A ReLU of an image in which about one in `period` channels is nonzero.
fn add_sparse_input(graph: &mut Graph, shape: [usize; 4], period: u8, data: Data) -> Value {
    let is_nonzero: Vec<_> = (0..shape[3]).map(|_| graph.random.u8(..period) == 0).collect();
    let mut bits = graph.sample_bits(F32, shape.iter().product(), data);
    for (bits, _) in
        bits.iter_mut().zip(is_nonzero.iter().cycle()).filter(|(_, is_nonzero)| !**is_nonzero)
    {
        *bits = F32.encode(-1.0);
    }
    let (x, zero) =
        (graph.add_input_bits(F32, &shape, &bits), graph.add_constant_bits(F32, &[1; 4], &[0]));
    graph.add_elementwise("maximum", &[&x, &zero], "")
}

/// A convolution that keeps the size of the image.
fn add_conv2d(
    graph: &mut Graph,
    x: &Value,
    weights: &Value,
    bias: Data,
    attributes: &str,
) -> Value {
    let (bias, zero) =
        (graph.add_constant(F32, &weights.shape[..1], bias), graph.add_scalar(F32, 0));
    let window = if weights.shape[1] == 1 { NO_PADDING } else { SAME_PADDING };
    let shape = [&x.shape[..3], &weights.shape[..1]].concat();
    graph.add_op(
        "conv2d",
        &[x, weights, &bias, &zero, &zero],
        &format!("{attributes}acc_type = f32, {window}"),
        F32,
        &shape,
    )
}

#[test]
fn sparse_inputs_of_any_density() {
    let sizes = [
        [1, 1, 1, 200, 150],
        [1, 5, 7, 900, 130],
        [2, 4, 4, 33, 64],
        [1, 17, 18, 70, 80],
        [1, 1, 2, 128, 256],
    ];
    for seed in get_seeds(30) {
        let mut graph = Graph::new(seed);
        let [images, height, width, inputs, outputs] = sizes[seed as usize % sizes.len()];
        let (period, kernel) = (
            graph.choose(&[1, 1, 2, 5, 255]),
            if inputs < 100 { graph.choose(&[1, 3]) } else { 1 },
        );
        let data = graph.choose(&[SMALL_FLOATS, Data::Multiples(1, 8, 0.125)]);
        let x = add_sparse_input(&mut graph, [images, height, width, inputs], period, data);
        let weights = graph.add_constant(F32, &[outputs, kernel, kernel, inputs], SMALL_FLOATS);
        let accumulators =
            add_conv2d(&mut graph, &x, &weights, SMALL_FLOATS, "local_bound = true, ");
        let result = add_epilogue(&mut graph, accumulators);
        let steps = check_results(&graph, &[&result], 1e-6);
        assert!(steps.iter().any(|step| step.starts_with("sparse")), "{steps:?}");
    }
}

#[test]
fn winograd_skips_zero_channels() {
    let sizes = [[7, 7, 200, 70], [13, 18, 70, 72], [30, 9, 64, 32]];
    for seed in get_seeds(9) {
        let mut graph = Graph::new(seed);
        let [height, width, inputs, outputs] = sizes[seed as usize % sizes.len()];
        let x = add_sparse_input(
            &mut graph,
            [1, height, width, inputs],
            [2, 7, 255][seed as usize / 3 % 3],
            SMALL_FLOATS,
        );
        let weights = graph.add_constant(F32, &[outputs, 3, 3, inputs], SMALL_FLOATS);
        let result = add_conv2d(&mut graph, &x, &weights, SMALL_FLOATS, "");
        assert!(check_results(&graph, &[&result], 1e-5).contains(&"winograd conv2d".to_owned()));
    }
}

#[test]
fn zero_times_an_infinite_weight_is_nan() {
    for (seed, width) in [1, 9].into_iter().enumerate() {
        let mut graph = Graph::new(seed as u64);
        let x = add_sparse_input(&mut graph, [1, 1, width, 64], 255, SMALL_FLOATS);
        let mut bits = graph.sample_bits(F32, 64 * 64, SMALL_FLOATS);
        bits[100] = F32.encode(f64::INFINITY);
        let weights = graph.add_constant_bits(F32, &[64, 1, 1, 64], &bits);
        let result = add_conv2d(&mut graph, &x, &weights, SMALL_FLOATS, "");
        check_results(&graph, &[&result], 1e-6);
    }
}

/// The skipped products depend on the instruction set and the thread count.
#[test]
fn underflowing_accumulators_have_a_deterministic_sign() {
    for seed in get_seeds(4) {
        let mut graph = Graph::new(seed);
        let x = add_sparse_input(&mut graph, [1, 9, 9, 64], 2, Data::Multiples(-8, 4, 1e-30));
        let weights = graph.add_constant(F32, &[64, 1, 1, 64], Data::Multiples(-8, 8, 1e-30));
        let result = add_conv2d(&mut graph, &x, &weights, Data::Multiples(0, 0, 1.0), "");
        check_results(&graph, &[&result], 0.0);
    }
}

#[test]
fn integer_channels_with_only_zero_weights_are_pruned() {
    for seed in get_seeds(12) {
        let mut graph = Graph::new(seed);
        let mut x = graph.add_input(I8, &[1, 6, 5, 8], Data::Multiples(-128, 127, 1.0));
        for (name, channels) in
            [("conv2d", 70), ("depthwise_conv2d", 70), ("conv2d", 64), ("conv2d", 5)]
        {
            let inputs = x.shape[3];
            let shape = if name == "conv2d" { [channels, 3, 3, inputs] } else { [3, 3, inputs, 1] };
            let (weight_zero, input_zero) = (graph.choose(&[0, 3]), graph.add_zero_point(I8));
            let mut bits =
                graph.sample_bits(I8, shape.iter().product(), Data::Multiples(-9, 9, 1.0));
            for input in
                (0..inputs).filter(|input| name == "conv2d" && input % 5 != seed as usize % 5)
            {
                bits[input..].iter_mut().step_by(inputs).for_each(|bits| *bits = weight_zero);
            }
            let (weights, weight_zero) = (
                graph.add_constant_bits(I8, &shape, &bits),
                graph.add_scalar(I8, weight_zero as i64),
            );
            let biases = graph.choose(&[1, channels]);
            let bias = graph.add_constant(I32, &[biases], Data::Multiples(-900, 900, 1.0));
            let operands = [&x, &weights, &bias, &input_zero, &weight_zero];
            let accumulators = graph.add_op(
                name,
                &operands,
                &format!("acc_type = i32, {SAME_PADDING}"),
                I32,
                &[1, 6, 5, channels],
            );
            x = graph.rescale(&accumulators, I8, 5);
        }
        check_results(&graph, &[&x], 0.0);
        let macs: u64 = create_plan(&graph, &[&x]).all_steps().map(|step| step.info.macs).sum();
        assert_eq!(macs, 6 * 5 * 9 * 16 * (8 + 1 + 16 + 5));
    }
}
