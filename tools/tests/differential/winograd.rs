//! Winograd convolutions.

use crate::check::{check_results, get_seeds};
use crate::graph::{Data, Graph, SMALL_FLOATS, join};
use crate::rules::activations::add_epilogue;
use crate::rules::layers::add_same_convolution;
use tosa_opt::ElementType::F32;

#[test]
fn winograd_2d_with_residuals_and_non_finite_inputs() {
    let sizes = [
        [1, 7, 7, 100, 70],
        [1, 13, 18, 16, 16],
        [2, 8, 9, 35, 35],
        [1, 30, 27, 24, 72],
        [1, 12, 11, 70, 70],
        [1, 14, 21, 37, 13],
        [1, 9, 9, 70, 16],
        [1, 13, 14, 530, 20],
    ];
    for seed in get_seeds(16) {
        let mut graph = Graph::new(seed);
        let [images, height, width, inputs, outputs] = sizes[seed as usize % sizes.len()];
        let mut bits = graph.sample_bits(F32, images * height * width * inputs, SMALL_FLOATS);
        if seed % 2 == 1 {
            graph.insert_floats(&mut bits, &[f64::INFINITY, f64::NEG_INFINITY, f64::NAN]);
        }
        let (x, shape) = (
            graph.add_input_bits(F32, &[images, height, width, inputs], &bits),
            [images, height, width, outputs],
        );
        let residual = graph.add_input(F32, &shape, SMALL_FLOATS);
        let residual = graph.add_elementwise("abs", &[&residual], "");
        let accumulators = add_same_convolution(&mut graph, "conv2d", &x, &[outputs, 3, 3, inputs]);
        let added = graph.add_elementwise("add", &[&accumulators, &residual], "");
        let steps = check_results(&graph, &[&added], 1e-5);
        assert!(steps.contains(&"winograd conv2d+add".to_owned()), "{steps:?}");
    }
}

#[test]
fn weights_that_could_overflow_the_transforms_use_a_gemm() {
    for (exponent, uses_winograd) in [(20, true), (50, false)] {
        let mut graph = Graph::new(0);
        let x = graph.add_input(F32, &[1, 14, 14, 32], Data::Multiples(1, 8, 2_f64.powi(55)));
        let shape = [32, 3, 3, 32];
        let data = Data::Multiples(-8, 8, 2_f64.powi(exponent));
        let mut bits = graph.sample_bits(F32, shape.iter().product(), data);
        // Layers with only integer weights never use Winograd's algorithm.
        bits.iter_mut().step_by(32).for_each(|weight| *weight = F32.encode(0.5));
        let (weights, zero) =
            (graph.add_constant_bits(F32, &shape, &bits), graph.add_scalar(F32, 0));
        let attributes = "acc_type = f32, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>";
        let operands = [&x, &weights, &zero, &zero, &zero];
        let result = graph.add_op("conv2d", &operands, attributes, F32, &[1, 12, 12, 32]);
        let steps = check_results(&graph, &[&result], 1e-5);
        assert_eq!(steps[0].starts_with("winograd"), uses_winograd, "{steps:?}");
    }
}

#[test]
fn winograd_1d() {
    let windows: [(&[usize], usize); 12] = [
        (&[1, 3], 1),
        (&[1, 5], 1),
        (&[7, 1], 1),
        (&[2, 9], 1),
        (&[5, 5], 1),
        (&[2, 1, 3], 1),
        (&[3, 2], 1),
        (&[1, 4], 1),
        (&[3, 3], 2),
        (&[1, 7], 2),
        (&[2, 8], 3),
        (&[3, 13], 1),
    ];
    for seed in get_seeds(36) {
        let mut graph = Graph::new(seed);
        let (kernel, stride) = windows[seed as usize % windows.len()];
        let dilation = graph.choose(&[1, 1, 2, 3]);
        let [inputs, outputs] = [graph.choose(&[16, 19, 37]), graph.choose(&[50, 64, 83])];
        // A strided layer saves less, so it needs more channels to amortize the transforms.
        let [inputs, outputs] = [inputs, outputs].map(|count| count + 48 * (stride - 1).min(1));
        let longest = kernel.iter().rposition(|size| Some(size) == kernel.iter().max());
        let pixels = Vec::from_iter((0..kernel.len()).map(|axis| {
            if Some(axis) == longest {
                graph.random.usize(189..200)
            } else {
                graph.random.usize(1..3)
            }
        }));
        let sizes = pixels
            .iter()
            .zip(kernel)
            .map(|(size, taps)| (size - 1) * stride + 1 + (taps - 1) * dilation);
        let shape = Vec::from_iter([1].into_iter().chain(sizes).chain([inputs]));
        let mut bits = graph.sample_bits(F32, shape.iter().product(), SMALL_FLOATS);
        if seed % 4 == 1 {
            graph.insert_floats(&mut bits, &[f64::INFINITY, f64::NAN]);
        }
        let x = graph.add_input_bits(F32, &shape, &bits);
        // The tolerance is relative to the result, so the accumulators must not far exceed a clamp.
        let data = Data::Multiples(-8, 8, 1.0 / (8 * inputs).next_power_of_two() as f64);
        let weights = graph.add_constant(F32, &[&[outputs], kernel, &[inputs]].concat(), data);
        let (bias, zero) =
            (graph.add_constant(F32, &[outputs], SMALL_FLOATS), graph.add_scalar(F32, 0));
        let [strides, dilations, pads] = [(stride, 1), (dilation, 1), (0, 2)]
            .map(|(value, count)| join(vec![value; count * kernel.len()]));
        let attributes = format!(
            "acc_type = f32, stride = array<i64: {strides}>, dilation = array<i64: {dilations}>, pad = array<i64: {pads}>"
        );
        let (name, shape) =
            (format!("conv{}d", kernel.len()), [&[1], &pixels[..], &[outputs]].concat());
        let accumulators =
            graph.add_op(&name, &[&x, &weights, &bias, &zero, &zero], &attributes, F32, &shape);
        let result = add_epilogue(&mut graph, accumulators);
        let steps = check_results(&graph, &[&result], 1e-5);
        let uses_winograd = steps.iter().any(|step| step.starts_with("winograd"));
        assert!(kernel == [7, 1] || uses_winograd, "{steps:?}");
    }
}
