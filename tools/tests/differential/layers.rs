//! Convolutions, matrix products and pools, with their epilogues.

use crate::check::{check_results, create_plan, get_seeds};
use crate::graph::{Data, Graph, SMALL_FLOATS, get_default_data, join};
use crate::rules::activations::{add_epilogue, add_hard_swish, add_silu_or_gelu, requantize};
use crate::rules::layers::LayerKind::{self, AveragePool, Depthwise, MaxPool};
use crate::rules::layers::{
    Convolution, NO_PADDING, add_convolution, add_image_input, add_layer, add_same_convolution,
};
use crate::rules::operands::add_transposed;
use tosa_opt::ElementType::{self, F16, F32, I8, I32};

#[test]
fn single_layers() {
    for seed in get_seeds(150) {
        let (mut graph, kind) = (Graph::new(seed), LayerKind::ALL[seed as usize % 5]);
        let element = graph.choose(&[F32, F32, I8, I8, I8, F16]);
        let x = add_image_input(
            &mut graph,
            element,
            if seed % 20 == 0 { 3 } else { 2 },
            get_default_data(element),
        );
        let accumulators = add_layer(&mut graph, &x, kind);
        let result = if graph.random.u8(..4) > 0 {
            add_epilogue(&mut graph, accumulators)
        } else {
            accumulators
        };
        check_results(&graph, &[&result], if element == F16 { 1e-3 } else { 1e-5 });
    }
}

#[test]
fn layers_write_into_padded_and_concatenated_buffers() {
    for seed in get_seeds(60) {
        let mut graph = Graph::new(seed);
        let element = graph.choose(&[F32, I8]);
        let mut values = vec![add_image_input(&mut graph, element, 2, get_default_data(element))];
        for _ in 0..3 {
            let (x, kind) = (
                values[values.len() - 1].clone(),
                graph.choose(&[
                    LayerKind::Convolution,
                    LayerKind::Convolution,
                    Depthwise,
                    MaxPool,
                    AveragePool,
                ]),
            );
            let accumulators = add_layer(&mut graph, &x, kind);
            let y = add_epilogue(&mut graph, accumulators);
            values.push(match graph.random.u8(..4) {
                0 if x.shape[..3] == y.shape[..3] => graph.concat(&[&y, &x], 3),
                1 => graph.concat(&[&y, &y], 1),
                2 => graph.transpose(&y, &[0, 2, 1, 3]),
                _ => y,
            });
        }
        let other = graph.choose(&values[1..]);
        check_results(&graph, &[&values[3], &other], 1e-4);
    }
}

#[test]
fn max_pools_of_non_finite_inputs() {
    for seed in get_seeds(20) {
        let mut graph = Graph::new(seed);
        let x = add_image_input(&mut graph, F32, 2, Data::SpecialValues);
        let result = add_layer(&mut graph, &x, MaxPool);
        check_results(&graph, &[&result], 0.0);
    }
}

#[test]
fn matrix_products() {
    for seed in get_seeds(60) {
        let mut graph = Graph::new(seed);
        let element = if seed % 6 == 2 { I8 } else { graph.choose(&[F32, F32, I8]) };
        let images = graph.choose(&[1, 1, 3]);
        let [rows, depth, columns] = match seed % 12 {
            0 => [27, 1700, 70],
            1 => [300, 70, 256],
            2 | 8 => [65, graph.random.usize(1..12) * 2, graph.random.usize(1..80)],
            _ => [
                graph.choose(&[1, 1, 2, 7, 13, 30]),
                graph.random.usize(1..70),
                graph.random.usize(1..150),
            ],
        };
        let mut add_operand = |shape: [usize; 3], is_constant: bool| {
            let add_source = if is_constant { Graph::add_constant } else { Graph::add_input };
            add_transposed(&mut graph, &shape, |graph, shape| {
                add_source(graph, element, shape, get_default_data(element))
            })
        };
        let (a, b) = (
            add_operand([images, rows, depth], false),
            add_operand([images, depth, columns], seed % 5 < 3),
        );
        let mut product = graph.multiply_matrices(&a, &b);
        product = match graph.random.u8(..3) {
            0 => graph.reshape(&product, &[images * rows, columns]),
            1 => graph.transpose(&product, &[2, 0, 1]),
            _ => product,
        };
        let result = add_epilogue(&mut graph, product);
        check_results(&graph, &[&result], 1e-6);
    }
}

/// Float requantization is exact only by proof, so this tests each input where the result changes.
#[test]
fn requantization_is_exact_at_every_threshold() {
    for seed in get_seeds(38) {
        let mut graph = Graph::new(seed);
        let (multiplier, shift) = (graph.random.i64(1 << 30..1 << 31), 29 + seed as i64 % 19);
        let threshold =
            |result: i64| ((2 * i128::from(result) - 1) << (shift - 1)) / i128::from(multiplier);
        let accumulators: Vec<_> = (-130..260).map(|result| threshold(result) as u64).collect();
        let x = graph.add_input_bits(
            I8,
            &[1, 1, 7, 1],
            &[-3_i64, -2, -1, 0, 1, 2, 3].map(|step| step as u64),
        );
        let weights =
            graph.add_constant(I8, &[accumulators.len(), 1, 1, 1], Data::Multiples(1, 1, 1.0));
        let (bias, zero, wide_zero) = (
            graph.add_constant_bits(I32, &[accumulators.len()], &accumulators),
            graph.add_scalar(I8, 0),
            graph.add_scalar(I32, 0),
        );
        let (attributes, shape) =
            (format!("acc_type = i32, {NO_PADDING}"), [1, 1, 7, accumulators.len()]);
        let accumulators =
            graph.add_op("conv2d", &[&x, &weights, &bias, &zero, &zero], &attributes, I32, &shape);
        let (multiplier, shift) = (graph.add_scalar(I32, multiplier), graph.add_scalar(I8, shift));
        let mode = graph.choose(&["SINGLE_ROUND", "DOUBLE_ROUND", "DOUBLE_ROUND"]);
        let attributes = format!(
            "scale32 = true, rounding_mode = {mode}, per_channel = false, input_unsigned = false, output_unsigned = false"
        );
        let output_zero = graph.add_scalar(I8, if seed % 2 == 0 { 0 } else { -128 });
        let result = graph.add_op(
            "rescale",
            &[&accumulators, &multiplier, &shift, &wide_zero, &output_zero],
            &attributes,
            I8,
            &shape,
        );
        assert!(check_results(&graph, &[&result], 0.0).contains(&"conv2d+rescale".to_owned()));
    }
}

#[test]
fn stride_1_depthwise_kernels_along_each_axis() {
    for seed in get_seeds(48) {
        let mut graph = Graph::new(seed);
        let (element, width) = [(F32, 3), (F32, 5), (F32, 7), (I8, 3)][seed as usize % 4];
        let mut kernel = [width, if element == I8 { 3 } else { graph.random.usize(1..4) }];
        let mut pixels = [graph.choose(&[7, 13, 20]), graph.random.usize(1..7)];
        let mut steps = [[1, 1], [graph.choose(&[1, 1, 2]), graph.choose(&[1, 2])]];
        if graph.random.bool() {
            (kernel, pixels, steps) =
                ([kernel[1], kernel[0]], [pixels[1], pixels[0]], [steps[1], steps[0]]);
        }
        let size = |axis: usize| {
            (pixels[axis] - 1) * steps[axis][0] + (kernel[axis] - 1) * steps[axis][1] + 1
        };
        let channels = graph.choose(&[8, 16, 30, 48, 96]);
        let x =
            graph.add_input(element, &[2, size(0), size(1), channels], get_default_data(element));
        let [stride, dilation] = [0, 1].map(|index| join(steps.map(|step| step[index])));
        let attributes = format!(
            "stride = array<i64: {stride}>, dilation = array<i64: {dilation}>, pad = array<i64: 0, 0, 0, 0>"
        );
        let (weights, shape) =
            ([kernel[0], kernel[1], channels, 1], [2, pixels[0], pixels[1], channels]);
        let convolution = Convolution {
            name: "depthwise_conv2d",
            weight_shape: &weights,
            attributes: &attributes,
            output_shape: &shape,
            is_constant: seed % 8 < 7,
        };
        let accumulators = add_convolution(&mut graph, &x, convolution);
        let result = add_epilogue(&mut graph, accumulators);
        check_results(&graph, &[&result], 1e-6);
    }
}

#[test]
fn infinite_input_affects_only_its_windows() {
    for seed in get_seeds(20) {
        let mut graph = Graph::new(seed);
        let shape = [1, 6, 7, graph.choose(&[1, 3, 5])];
        let mut bits = graph.sample_bits(F32, shape.iter().product(), SMALL_FLOATS);
        graph.insert_floats(&mut bits, &[f64::INFINITY]);
        let x = graph.add_input_bits(F32, &shape, &bits);
        let result = add_layer(&mut graph, &x, LayerKind::ALL[seed as usize % 2]);
        check_results(&graph, &[&result], 1e-6);
    }
}

#[test]
fn long_attention_is_tiled() {
    let (mut graph, length) = (Graph::new(0), 730);
    let [q, k, v] = [[4, length, 2], [4, 2, length], [4, length, 3]]
        .map(|shape| graph.add_input(F32, &shape, SMALL_FLOATS));
    let (zero, mask) =
        (graph.add_scalar(F32, 0), graph.add_input(F32, &[2, 1, 1, length], SMALL_FLOATS));
    let scores = graph.add_op("matmul", &[&q, &k, &zero, &zero], "", F32, &[4, length, length]);
    let scores = graph.reshape(&scores, &[2, 2, length, length]);
    let masked = graph.add_elementwise("add", &[&scores, &mask], "");
    let max = graph.reduce("reduce_max", &masked, 3, "");
    let weights = graph.add_elementwise("sub", &[&masked, &max], "");
    let weights = graph.reshape(&weights, &[4, length, length]);
    let result = graph.add_op("matmul", &[&weights, &v, &zero, &zero], "", F32, &[4, length, 3]);
    let steps = check_results(&graph, &[&result], 0.0);
    assert_eq!(steps.iter().filter(|step| step.contains("reduce_max")).count(), 16, "{steps:?}");
}

#[test]
fn bias_wider_than_the_accumulators() {
    for bias in [ElementType::I48, ElementType::I64] {
        let mut graph = Graph::new(0);
        let [x, weights] = [[1, 1, 2, 2], [2, 1, 1, 2]]
            .map(|shape| graph.add_input(I8, &shape, get_default_data(I8)));
        let (bias, zero) =
            (graph.add_input(bias, &[2], get_default_data(I8)), graph.add_scalar(I8, 0));
        let attributes = format!("acc_type = i32, {NO_PADDING}");
        let result = graph.add_op(
            "conv2d",
            &[&x, &weights, &bias, &zero, &zero],
            &attributes,
            I32,
            &[1, 1, 2, 2],
        );
        check_results(&graph, &[&result], 0.0);
    }
}

#[test]
fn convolution_is_fused_depth_first_with_its_consumer() {
    for seed in get_seeds(6) {
        let mut graph = Graph::new(seed);
        let (element, width) = if seed % 2 == 0 { (F32, 47) } else { (I8, 165) };
        let shape = [1 + seed as usize % 3 / 2, 91, width, 1];
        let x = graph.add_input(element, &shape, get_default_data(element));
        let y = add_same_convolution(&mut graph, "conv2d", &x, &[72, 1, 1, 1]);
        let y = requantize(&mut graph, y);
        let result = match seed % 6 {
            2 | 3 => add_layer(&mut graph, &y, MaxPool),
            _ => {
                let accumulators =
                    add_same_convolution(&mut graph, "depthwise_conv2d", &y, &[3, 3, 72, 1]);
                requantize(&mut graph, accumulators)
            }
        };
        assert_eq!(
            check_results(&graph, &[&result], 1e-6)
                .iter()
                .filter(|step| step.contains(", "))
                .count(),
            1
        );
    }
}

/// With 130 input channels, the weights are packed straight from the file.
#[test]
fn depth_first_fusion_runs_on_blocks_of_channels() {
    let mut fused_count = 0;
    for seed in get_seeds(24) {
        let mut graph = Graph::new(seed);
        (graph.config.max_elements, graph.config.max_macs) = (1 << 20, 1 << 24);
        let (channel_count, depth) =
            (graph.choose(&[65, 128, 144, 200]), graph.choose(&[3, 16, 27, 130]));
        let [height, width] = graph.choose(&[[23, 23], [4, 140], [26, 21]]);
        let batch = graph.choose(&[1, 1, 2]);
        let x = graph.add_input(F32, &[batch, height, width, depth], SMALL_FLOATS);
        let y = add_same_convolution(&mut graph, "conv2d", &x, &[channel_count, 1, 1, depth]);
        let result = match seed % 4 {
            0 => {
                add_same_convolution(&mut graph, "depthwise_conv2d", &y, &[3, 3, channel_count, 1])
            }
            kind => add_layer(&mut graph, &y, [Depthwise, MaxPool, AveragePool][kind as usize - 1]),
        };
        fused_count += check_results(&graph, &[&result], 2e-5)
            .iter()
            .filter(|step| step.contains(", "))
            .count();
    }
    assert!(fused_count >= 12, "only {fused_count} pairs of layers are fused");
}

/// With 24 channels, the line buffer has a single block and partial vectors.
#[test]
fn activation_runs_in_the_line_buffer() {
    for seed in get_seeds(8) {
        let mut graph = Graph::new(seed);
        (graph.config.max_elements, graph.config.max_macs) = (1 << 20, 1 << 24);
        let (channel_count, size) = [(65, 23), (96, 21), (128, 22), (24, 105)][seed as usize % 4];
        let x = graph.add_input(F32, &[1 + usize::from(seed == 1), size, size, 3], SMALL_FLOATS);
        let y = add_same_convolution(&mut graph, "conv2d", &x, &[channel_count, 1, 1, 3]);
        let activated = match seed % 3 {
            // Unlike the others, this function changes a padding of zeros.
            0 => graph.add_elementwise("sigmoid", &[&y], ""),
            _ => add_silu_or_gelu(&mut graph, &y, false),
        };
        let weight_shape = [3, 3, channel_count, 1];
        let result =
            add_same_convolution(&mut graph, "depthwise_conv2d", &activated, &weight_shape);
        let steps = check_results(&graph, &[&result], 2e-5);
        assert_eq!(steps.iter().map(|step| step.matches(", ").count()).max(), Some(2), "{steps:?}");
    }
}

#[test]
fn transposed_convolutions_of_a_single_row_or_column() {
    for seed in get_seeds(24) {
        let mut graph = Graph::new(seed);
        let [height, width] = graph.choose(&[[1, 1], [1, 5], [4, 1]]);
        let shape = [graph.choose(&[1, 3]), height, width, 20];
        let element = graph.choose(&[F32, I8, F16]);
        let x = graph.add_input(element, &shape, get_default_data(element));
        let result = add_layer(&mut graph, &x, LayerKind::Transposed);
        check_results(&graph, &[&result], if element == F16 { 2e-3 } else { 1e-6 });
    }
}

#[test]
fn scratch_adds_at_most_a_fifth_to_the_arena() {
    let mut graph = Graph::new(0);
    let x = graph.add_input(F32, &[1, 32, 32, 16], SMALL_FLOATS);
    let y = add_same_convolution(&mut graph, "conv2d", &x, &[16, 3, 3, 16]);
    let y = add_same_convolution(&mut graph, "conv2d", &y, &[16, 3, 3, 16]);
    let plan = create_plan(&graph, &[&y]);
    assert!(
        5 * plan.arena_bytes <= 6 * plan.live_bytes,
        "{} for {}",
        plan.arena_bytes,
        plan.live_bytes
    );
}

#[test]
fn hard_swish_is_fused_into_its_layer() {
    for seed in get_seeds(12) {
        let mut graph = Graph::new(seed);
        let x = graph.add_input(F32, &[1, 9, 16, 24], SMALL_FLOATS);
        let (name, kernel) =
            [("conv2d", [24, 3, 3, 24]), ("depthwise_conv2d", [3, 3, 24, 1])][seed as usize % 2];
        let accumulators = add_same_convolution(&mut graph, name, &x, &kernel);
        let (result, count) = (add_hard_swish(&mut graph, &accumulators), graph.random.usize(1..3));
        let steps = check_results(&graph, &[&result, &accumulators][..count], 1e-5);
        assert_eq!(steps.contains(&"add+clamp+mul+mul".to_owned()), count == 2, "{steps:?}");
    }
}

/// Only the product with more rows packs the shared matrix as pairs of `i16`.
#[test]
fn shared_matrix_is_packed_per_compute_type() {
    for heights in [[70, 5], [5, 70]] {
        let mut graph = Graph::new(0);
        let (b, zero) =
            (graph.add_input(I8, &[1, 8, 20], get_default_data(I8)), graph.add_scalar(I8, 3));
        let products = heights.map(|rows| {
            let a = graph.add_input(I8, &[1, rows, 8], get_default_data(I8));
            graph.add_op("matmul", &[&a, &b, &zero, &zero], "", I32, &[1, rows, 20])
        });
        check_results(&graph, &products.each_ref(), 0.0);
    }
}

/// K is a multiple of an unrolled iteration or not, and the last vector is whole, half or neither.
#[test]
fn pointwise_convolutions_of_each_tile_form() {
    for seed in get_seeds(40) {
        let mut graph = Graph::new(seed);
        let [depth, channel_count] =
            [&[4, 16, 22, 40][..], &[24, 40, 64, 72, 96, 133]].map(|sizes| graph.choose(sizes));
        let x = graph.add_input(F32, &[1, 7, 9, depth], SMALL_FLOATS);
        let mut result =
            add_same_convolution(&mut graph, "conv2d", &x, &[channel_count, 1, 1, depth]);
        if graph.random.bool() {
            let residual = graph.add_input(F32, &result.shape, SMALL_FLOATS);
            result = graph.add_binary("add", &result, &residual);
        }
        check_results(&graph, &[&result], 1e-6);
    }
}

/// With the smallest caches, K is split into a block of 80 steps and a shorter one, for which other tiles are faster.
#[test]
fn a_short_last_k_block_keeps_the_tiles() {
    for (row_count, column_count) in (2..28).flat_map(|rows| [(rows, 48), (rows, 64)]) {
        let mut graph = Graph::new(row_count as u64);
        let left = graph.add_input(F32, &[1, row_count, 130], SMALL_FLOATS);
        let right = graph.add_constant(F32, &[1, 130, column_count], SMALL_FLOATS);
        let product = graph.multiply_matrices(&left, &right);
        check_results(&graph, &[&product], 1e-6);
    }
}
