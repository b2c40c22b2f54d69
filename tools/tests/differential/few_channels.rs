//! Matrix products, grouped convolutions and channelwise ops whose channels fill only part of a vector.

use crate::check::{check_optimized, check_results, get_seeds};
use crate::graph::{Data, Graph, SMALL_FLOATS, Value, get_default_data};
use crate::rules::activations::add_clamp;
use crate::rules::layers::{
    Convolution, LayerKind, NO_PADDING, SAME_PADDING, add_convolution, add_layer,
    add_same_convolution,
};
use tosa_opt::ElementType::{self, Bf16, F16, F32, I8, I16, I32};

fn add_operand(graph: &mut Graph, element: ElementType, shape: &[usize]) -> Value {
    let add = graph.choose(&[Graph::add_input, Graph::add_constant]);
    add(graph, element, shape, get_default_data(element))
}

#[test]
fn small_matrices() {
    let mut small_gemm_count = 0;
    for seed in get_seeds(100) {
        let mut graph = Graph::new(seed);
        let (element, count) = (graph.choose(&[F32, F32, I8]), graph.choose(&[1, 2, 7, 130]));
        let rows = graph.choose(&[1, 3, 4, 5, 9, 17, if count < 7 { 1001 } else { 8 }]);
        let [depth, columns] = [20, 16].map(|max| graph.random.usize(1..=max));
        let left = graph.add_input(element, &[count, rows, depth], get_default_data(element));
        let right = add_operand(&mut graph, element, &[count, depth, columns]);
        let mut result = graph.multiply_matrices(&left, &right);
        if element == F32 {
            let addend = graph.add_input(F32, &result.shape, SMALL_FLOATS);
            result = match graph.random.usize(..4) {
                0 => graph.add_binary("add", &result, &addend),
                1 => graph.concat(&[&result, &addend], seed as usize % 3),
                2 => add_clamp(&mut graph, &result),
                _ => result,
            };
        }
        let kernels = check_optimized(&graph, &result, 1e-6);
        small_gemm_count += usize::from(kernels.contains(&"f32_small_gemm"));
    }
    assert!(small_gemm_count >= 50, "only {small_gemm_count} programs have a small GEMM");
}

#[test]
fn products_with_up_to_four_columns() {
    for seed in get_seeds(60) {
        let mut graph = Graph::new(seed);
        let (element, count) = ([F32, I8][seed as usize % 2], graph.choose(&[2, 3, 40]));
        let rows = graph.choose(&[1, 2, 4, 7, 11, 12, 13, 29, if count < 40 { 700 } else { 3 }]);
        let [depth, columns] = [19, 4].map(|max| graph.random.usize(1..=max));
        let left = graph.add_input(element, &[count, rows, depth], get_default_data(element));
        let right = graph.add_input(element, &[count, depth, columns], get_default_data(element));
        let product = graph.multiply_matrices(&left, &right);
        let other = graph.add_input(product.element, &product.shape, SMALL_FLOATS);
        let result = match graph.random.usize(..3) {
            0 => graph.concat(&[&product, &other], seed as usize / 2 % 3),
            _ => product,
        };
        let expected = if element == I8 { "s8_byte_gemm" } else { "f32_small_gemm" };
        let kernels = check_optimized(&graph, &result, 1e-6);
        assert!(kernels.contains(&expected), "{kernels:?}");
    }
}

#[test]
fn products_of_unpacked_bytes() {
    for seed in get_seeds(100) {
        let mut graph = Graph::new(seed);
        let sizes: [&[usize]; 4] = [
            &[1, 3],
            &[1, 1, 2, 3, 6, 35],
            &[1, 5, 32, 64, 65, 130],
            &[1, 2, 8, 13, 17, 40, 64, 601],
        ];
        let [count, rows, depth, columns] = sizes.map(|sizes| graph.choose(sizes));
        let [left, right] = [(rows, depth, false), (depth, columns, true)].map(|(height, width, is_right)| {
            match graph.random.usize(..4) {
                0 => {
                    let matrices = graph.add_input(I8, &[count, width, height], Data::SpecialValues);
                    graph.transpose(&matrices, &[0, 2, 1])
                }
                // The result of a max pool has the offset encoding.
                1 => {
                    let image = graph.add_input(I8, &[count, 2, height, width], Data::SpecialValues);
                    let attributes = "kernel = array<i64: 2, 1>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>";
                    let pooled = graph.add_op("max_pool2d", &[&image], attributes, I8, &[count, 1, height, width]);
                    graph.reshape(&pooled, &[count, height, width])
                }
                // With more rows, packed constant weights are faster.
                2 if count > 1 && rows < 3 && is_right => graph.add_constant(I8, &[count, height, width], Data::SpecialValues),
                _ => graph.add_input(I8, &[count, height, width], Data::SpecialValues),
            }
        });
        let [left_zero, right_zero] = [(); 2].map(|()| add_operand(&mut graph, I8, &[1]));
        let operands = [&left, &right, &left_zero, &right_zero];
        let result = graph.add_op("matmul", &operands, "", I32, &[count, rows, columns]);
        let kernels = check_optimized(&graph, &result, 0.0);
        assert!(kernels.contains(&"s8_byte_gemm"), "{kernels:?}");
    }
}

#[test]
fn products_with_a_vector() {
    for seed in get_seeds(30) {
        let mut graph = Graph::new(seed);
        let (element, count) = ([I8, F32][seed as usize % 2], graph.random.usize(1..4));
        let mut sizes = [(); 3].map(|()| graph.choose(&[32, 37, 80, 131]));
        sizes[seed as usize % 3] = 1;
        let [rows, depth, columns] = sizes;
        let left = graph.add_input(element, &[count, rows, depth], get_default_data(element));
        let right = add_operand(&mut graph, element, &[count, depth, columns]);
        let result = graph.multiply_matrices(&left, &right);
        let kernels = check_optimized(&graph, &result, 1e-6);
        assert!(depth == 1 || !kernels.contains(&"s32_igemm"), "{kernels:?}");
    }
}

/// The groups of a convolution, which has the `attributes` apart from its accumulator type.
struct Groups<'a> {
    first_channel: usize,
    count: usize,
    weight_shape: [usize; 4],
    attributes: &'a str,
    output_size: [usize; 2],
}

/// Adds a grouped convolution as exporters write it.
fn add_grouped_convolution(graph: &mut Graph, image: &Value, groups: Groups<'_>) -> Value {
    let Groups { weight_shape: [outputs, .., inputs], output_size: [height, width], .. } = groups;
    let element = image.element;
    let zero_points = [(); 2].map(|()| graph.add_zero_point(element));
    let (result_type, accumulator_type) =
        if element == I8 { (I32, "i32") } else { (element, "f32") };
    let attributes = &format!("acc_type = {accumulator_type}, {}", groups.attributes);
    let add_group = |group: usize| {
        let shape = [image.shape[0], image.shape[1], image.shape[2], inputs];
        let operands = [&[0, 0, 0, groups.first_channel + group * inputs], &shape]
            .map(|sizes| graph.add_shape(sizes));
        let part = graph.add_op("slice", &[image, &operands[0], &operands[1]], "", element, &shape);
        let weights = graph.add_constant(element, &groups.weight_shape, get_default_data(element));
        let bias_length = graph.choose(&[1, outputs]);
        let bias = graph.add_constant(result_type, &[bias_length], SMALL_FLOATS);
        let operands = [&part, &weights, &bias, &zero_points[0], &zero_points[1]];
        graph.add_op(
            "conv2d",
            &operands,
            attributes,
            result_type,
            &[shape[0], height, width, outputs],
        )
    };
    let parts = Vec::from_iter((0..groups.count).map(add_group));
    graph.concat(&Vec::from_iter(&parts), 3)
}

#[test]
fn narrow_groups_are_merged() {
    const STRIDED: &str =
        "stride = array<i64: 1, 2>, dilation = array<i64: 2, 1>, pad = array<i64: 2, 2, 0, 1>";
    for seed in get_seeds(40) {
        let mut graph = Graph::new(seed);
        let (element, count) = (graph.choose(&[F32, F32, F16, I8, I8]), graph.choose(&[5, 16]));
        let inputs = if element == I8 { graph.random.usize(1..5) } else { 1 };
        let outputs = graph.random.usize(1..5);
        let (kernel_size, attributes, width) =
            graph.choose(&[(1, NO_PADDING, 6), (3, SAME_PADDING, 6), (3, STRIDED, 3)]);
        let first_channel = graph.choose(&[0, 0, 3]);
        let data = get_default_data(element);
        let image = graph.add_input(element, &[2, 5, 6, first_channel + count * inputs], data);
        let weight_shape = [outputs, kernel_size, kernel_size, inputs];
        let groups =
            Groups { first_channel, count, weight_shape, attributes, output_size: [5, width] };
        let result = add_grouped_convolution(&mut graph, &image, groups);
        let kernels = check_optimized(&graph, &result, if element == F16 { 1e-3 } else { 1e-6 });
        let is_product = |kernel: &&&str| kernel.contains("gemm") || kernel.contains("dwconv");
        assert!(kernels.iter().filter(is_product).count() <= 4, "{kernels:?}");
    }
}

#[test]
fn wide_groups_fuse_the_ops_after_their_concat() {
    for seed in get_seeds(30) {
        let mut graph = Graph::new(seed);
        let (count, outputs) = (graph.random.usize(2..5), graph.random.usize(5..20));
        let image = graph.add_input(F32, &[1, 5, 6, count * 8], SMALL_FLOATS);
        let (weight_shape, attributes) = ([outputs, 1, 1, 8], NO_PADDING);
        let groups =
            Groups { first_channel: 0, count, weight_shape, attributes, output_size: [5, 6] };
        let mut result = add_grouped_convolution(&mut graph, &image, groups);
        for _ in 0..graph.random.usize(1..5) {
            let (name, length) =
                (graph.choose(&["add", "sub", "mul"]), graph.choose(&[1, count * outputs]));
            let values = graph.add_constant(F32, &[1, 1, 1, length], SMALL_FLOATS);
            result = graph.add_binary(name, &result, &values);
        }
        if graph.random.bool() {
            result = graph.clamp(&result, -1, 6, "");
        }
        let kernels = check_optimized(&graph, &result, 1e-5);
        assert!(!kernels.contains(&"elementwise"), "{kernels:?}");
    }
}

#[test]
fn float_groups_of_two_or_four_channels() {
    const STRIDED_ROWS: &str =
        "stride = array<i64: 2, 1>, dilation = array<i64: 2, 1>, pad = array<i64: 1, 1, 2, 0>";
    const ONE_ROW: &str =
        "stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 1, 1>";
    for seed in get_seeds(30) {
        let mut graph = Graph::new(seed);
        let [size, count, width, first_channel] =
            [&[2, 4][..], &[2, 3, 8, 11], &[8, 9, 21], &[0, 0, 3]].map(|sizes| graph.choose(sizes));
        let (kernel_height, attributes, height) =
            graph.choose(&[(3, SAME_PADDING, 5), (2, STRIDED_ROWS, 3), (1, ONE_ROW, 5)]);
        // An infinity must not reach the other groups.
        let data = graph.choose(&[
            SMALL_FLOATS,
            Data::OneOf(&[1.0, -2.0, 0.5, 0.25, 3.0, -1.0, 0.0, 2.0, 4.0, f64::INFINITY]),
        ]);
        let image = graph.add_input(F32, &[2, 5, width, first_channel + count * size], data);
        let weight_shape = [size, kernel_height, 3, size];
        let groups =
            Groups { first_channel, count, weight_shape, attributes, output_size: [height, width] };
        let sums = add_grouped_convolution(&mut graph, &image, groups);
        let addend = graph.add_input(F32, &sums.shape, SMALL_FLOATS);
        let result = match graph.random.usize(..4) {
            0 => graph.add_binary("add", &sums, &addend),
            1 => graph.concat(&[&sums, &addend], 2),
            2 => add_clamp(&mut graph, &sums),
            _ => graph.transpose(&sums, &[0, 3, 1, 2]),
        };
        let kernels = check_optimized(&graph, &result, 1e-6);
        assert!(kernels.contains(&"f32_grouped_conv_3"), "{kernels:?}");
    }
}

#[test]
fn channelwise_ops_of_any_width_and_stride() {
    let kinds = [LayerKind::Depthwise, LayerKind::MaxPool, LayerKind::AveragePool];
    for (kind, seed) in kinds.into_iter().cycle().zip(get_seeds(90)) {
        let mut graph = Graph::new(seed);
        let element = graph.choose(&[F32, I8]);
        let shape = [&[1, 2][..], &[9, 24], &[37, 67, 96, 149], &[1, 1, 2, 3, 5]]
            .map(|sizes| graph.choose(sizes));
        let image = graph.add_input(element, &shape, get_default_data(element));
        let result = add_layer(&mut graph, &image, kind);
        check_results(&graph, &[&result], 1e-6);
    }
}

#[test]
fn int8_convolutions_of_prime_widths() {
    for seed in get_seeds(12) {
        let mut graph = Graph::new(seed);
        let shape =
            [&[1, 2][..], &[16], &[17, 23, 67], &[1, 3, 8]].map(|sizes| graph.choose(sizes));
        let image = graph.add_input(I8, &shape, get_default_data(I8));
        let weight_shape = [graph.random.usize(1..=4), 3, 3, shape[3]];
        let result = add_same_convolution(&mut graph, "conv2d", &image, &weight_shape);
        let kernels = check_optimized(&graph, &result, 0.0);
        assert_eq!(
            kernels.iter().filter(|kernel| kernel.contains("gemm")).count(),
            2,
            "{kernels:?}"
        );
    }
}

#[test]
fn strided_filter_banks() {
    for seed in get_seeds(6) {
        let mut graph = Graph::new(seed);
        let (element, filter_count) = ([F32, I8][seed as usize % 2], graph.random.usize(1..4));
        let signal = graph.add_input(element, &[2, 3, 103, 1], get_default_data(element));
        let convolution = Convolution {
            name: "depthwise_conv2d",
            weight_shape: &[2, 33, 1, filter_count],
            attributes: "stride = array<i64: 1, 7>, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>",
            output_shape: &[2, 2, 11, filter_count],
            is_constant: true,
        };
        let result = add_convolution(&mut graph, &signal, convolution);
        let kernels = check_optimized(&graph, &result, 1e-6);
        assert!(kernels.iter().any(|kernel| kernel.contains("gemm")), "{kernels:?}");
    }
}

#[test]
fn channel_shuffle_is_one_copy() {
    for element in [F32, I8] {
        let mut graph = Graph::new(0);
        let image = graph.add_input(element, &[1, 5, 7, 24], get_default_data(element));
        let planes = graph.transpose(&image, &[0, 3, 1, 2]);
        let groups = graph.reshape(&planes, &[1, 2, 12, 5, 7]);
        let interleaved = graph.transpose(&groups, &[0, 2, 1, 3, 4]);
        let planes = graph.reshape(&interleaved, &[1, 24, 5, 7]);
        let shuffled = graph.transpose(&planes, &[0, 2, 3, 1]);
        let result = add_same_convolution(&mut graph, "conv2d", &shuffled, &[32, 1, 1, 24]);
        let kernels = check_optimized(&graph, &result, 1e-6);
        assert!(element == I8 || kernels.len() == 2, "{kernels:?}");
    }
}

#[test]
fn products_of_tiny_byte_rows() {
    for seed in get_seeds(48) {
        let mut graph = Graph::new(seed);
        let (count, rows) = graph.choose(&[(1, 128), (1, 9001), (3, 50), (33, 16), (700, 5)]);
        let [depth, columns] = [(); 2].map(|()| graph.random.usize(1..=4));
        let margin = graph.random.usize(..=4 - depth);
        let whole = graph.add_input(I8, &[count, rows, depth + margin], Data::SpecialValues);
        let left = graph.slice(&whole, &[count, rows, depth]);
        let right = graph.add_input(I8, &[count, depth, columns], Data::SpecialValues);
        let result = graph.multiply_matrices(&left, &right);
        check_optimized(&graph, &result, 0.0);
    }
}

#[test]
fn int8_convolutions_with_a_few_outputs() {
    let mut kr8_count = 0;
    for seed in get_seeds(30) {
        let mut graph = Graph::new(seed);
        let shape =
            [&[1, 2][..], &[3, 7], &[5, 12], &[21, 32, 64, 300]].map(|sizes| graph.choose(sizes));
        let image = graph.add_input(I8, &shape, get_default_data(I8));
        let size = graph.choose(&[1, 3]);
        let weight_shape = [graph.choose(&[1, 1, 2, 3, 5, 6]), size, size, shape[3]];
        let sums = add_same_convolution(&mut graph, "conv2d", &image, &weight_shape);
        let result = graph.rescale(&sums, I8, 11);
        kr8_count += usize::from(check_optimized(&graph, &result, 0.0).contains(&"u8s8_igemm_kr8"));
    }
    assert!(kr8_count >= 10, "only {kr8_count} programs have a KR of 8");
}

#[test]
fn strided_int8_windows_of_a_few_channels_are_dense() {
    for (seed, (channel_count, multiplier)) in
        get_seeds(9).zip([(2, 2), (3, 1), (4, 1)].into_iter().cycle())
    {
        let mut graph = Graph::new(seed);
        let image = graph.add_input(I8, &[2, 5, 30, channel_count], get_default_data(I8));
        let convolution = Convolution {
            name: "depthwise_conv2d",
            weight_shape: &[3, 9, channel_count, multiplier],
            attributes: &NO_PADDING
                .replace("stride = array<i64: 1, 1>", "stride = array<i64: 2, 7>"),
            output_shape: &[2, 2, 4, channel_count * multiplier],
            is_constant: true,
        };
        let result = add_convolution(&mut graph, &image, convolution);
        let kernels = check_optimized(&graph, &result, 0.0);
        assert!(kernels.iter().any(|kernel| kernel.contains("gemm")), "{kernels:?}");
    }
}

/// Where the inner axes have size 1, padding separates the elements that a conversion writes.
#[test]
fn converted_inputs_with_axes_of_size_1() {
    for seed in get_seeds(128) {
        let mut graph = Graph::new(seed);
        let element = [I8, I16, F16, Bf16][seed as usize / 16 % 4];
        let shape = [1, 2, 4, 8].map(|bit| if seed & bit == 0 { 1 } else { 3 });
        let image = graph.add_input(element, &shape, get_default_data(element));
        let (name, weight_shape) = match seed & 64 {
            0 => ("conv2d", [shape[3], 3, 3, shape[3]]),
            _ => ("depthwise_conv2d", [3, 3, shape[3], 1]),
        };
        let convolution = Convolution {
            name,
            weight_shape: &weight_shape,
            attributes: SAME_PADDING,
            output_shape: &shape,
            is_constant: element != I8,
        };
        let result = add_convolution(&mut graph, &image, convolution);
        check_results(&graph, &[&result], if element.is_float() { 1e-2 } else { 0.0 });
    }
}
