//! Pools, convolutions and resizes with large kernels, strides, dilations or scales.

use crate::check::{check_optimized, check_results, get_seeds, list_kernels};
use crate::graph::{Data, Graph, Value, get_default_data, join};
use crate::rules::activations::add_epilogue;
use crate::rules::exact::add_argmax;
use crate::rules::layers::{Convolution, NO_PADDING, add_convolution};
use crate::rules::movement::{ResizeAxis, resize};
use tosa_opt::ElementType::{self, Bf16, F16, F32, I8, I16, I32};

fn get_tolerance(element: ElementType) -> f64 {
    match element {
        Bf16 => 1e-2,
        F16 => 1e-3,
        _ => 1e-5,
    }
}

/// Each axis is `[kernel, stride, pad_before, pad_after, output_size]`.
fn add_pool(
    graph: &mut Graph,
    element: ElementType,
    axes: [[usize; 5]; 2],
    channel_count: usize,
) -> Value {
    let [height, width] = axes
        .map(|[kernel, stride, before, after, size]| (size - 1) * stride + kernel - before - after);
    let (is_max, batch) = (graph.sample_bool(0.4), graph.random.usize(1..3));
    let data = match graph.random.u8(..3) {
        0 if !element.is_float() => {
            Data::OneOf(if element == I8 { &[-128.0] } else { &[-32768.0, -32767.0] })
        }
        _ if is_max => Data::SpecialValues,
        _ => get_default_data(element),
    };
    let x = graph.add_input(element, &[batch, height, width, channel_count], data);
    let [kernel, stride] = [0, 1].map(|field| join(axes.map(|axis| axis[field])));
    let pad = join(axes.iter().flat_map(|axis| &axis[2..4]));
    let window = format!(
        "kernel = array<i64: {kernel}>, stride = array<i64: {stride}>, pad = array<i64: {pad}>"
    );
    let shape = [batch, axes[0][4], axes[1][4], channel_count];
    if is_max {
        let attributes = format!("{}{window}", graph.sample_nan_mode(element));
        return graph.add_op("max_pool2d", &[&x], &attributes, element, &shape);
    }
    let [input_zero, output_zero] = [(); 2].map(|()| graph.add_zero_point(element));
    let attributes =
        format!("acc_type = {}, {window}", if element.is_float() { "f32" } else { "i32" });
    graph.add_op("avg_pool2d", &[&x, &input_zero, &output_zero], &attributes, element, &shape)
}

#[test]
fn pools_with_large_overlapping_windows() {
    for seed in get_seeds(32) {
        let (mut graph, element) = (Graph::new(seed), [F32, I8, I16, F16][seed as usize % 4]);
        let axes = [(); 2].map(|()| {
            let kernel = graph.choose(&[9, 14, 25, 35]);
            let [before, after] = [(); 2].map(|()| graph.random.usize(..kernel / 2));
            [kernel, graph.random.usize(1..3), before, after, graph.random.usize(1..14)]
        });
        let channel_count = graph.choose(&[1, 3, 17]);
        let result = add_pool(&mut graph, element, axes, channel_count);
        check_optimized(&graph, &result, get_tolerance(element));
    }
}

#[test]
fn pools_whose_windows_tile_the_image() {
    for seed in get_seeds(32) {
        let (mut graph, element) = (Graph::new(seed), [F32, I8, I16, Bf16][seed as usize % 4]);
        let (kernel, size, channel_count) =
            graph.choose(&[(2, 40, 1), (3, 17, 3), (37, 1, 20), (33, 2, 5), (140, 1, 2)]);
        let axes = [[kernel, kernel, 0, 0, size], [kernel + 1, kernel + 1, 0, 0, size]];
        let result = add_pool(&mut graph, element, axes, channel_count);
        check_optimized(&graph, &result, get_tolerance(element));
    }
}

#[test]
fn transposed_convolutions_with_large_strides() {
    for seed in get_seeds(24) {
        let mut graph = Graph::new(seed);
        let (element, strides) =
            (graph.choose(&[F32, I8]), graph.choose(&[[17_usize, 16], [1, 300], [2, 3]]));
        let kernel = strides.map(|stride| stride + graph.choose(&[0, 1, stride]));
        let pads = [0, 0, 1, 1].map(|axis| graph.random.isize(-(kernel[axis] as isize / 3)..2));
        let (sizes, channel_count) = ([2_usize, 3], graph.choose(&[1, 3]));
        let [height, width] = [0, 1].map(|axis| {
            ((sizes[axis] - 1) * strides[axis] + kernel[axis])
                .strict_add_signed(pads[2 * axis] + pads[2 * axis + 1])
        });
        let x = graph.add_input(element, &[2, sizes[0], sizes[1], 5], get_default_data(element));
        let convolution = Convolution {
            name: "transpose_conv2d",
            weight_shape: &[channel_count, kernel[0], kernel[1], 5],
            attributes: &format!(
                "stride = array<i64: {}>, out_pad = array<i64: {}>",
                join(strides),
                join(pads)
            ),
            output_shape: &[2, height, width, channel_count],
            is_constant: true,
        };
        let result = add_convolution(&mut graph, &x, convolution);
        let kernels = check_optimized(&graph, &result, 1e-6);
        assert!(kernels.iter().filter(|name| name.contains("gemm")).count() <= 4, "{kernels:?}");
    }
}

#[test]
fn large_dilations_skip_their_padding() {
    for seed in get_seeds(24) {
        let mut graph = Graph::new(seed);
        let (element, size) = (graph.choose(&[F32, I8]), graph.random.usize(4..16));
        let (dilation, channel_count) =
            (graph.random.usize(size / 2 + 1..size + 3), graph.choose(&[3, 40]));
        let shape = [1, size, size, channel_count];
        let x = graph.add_input(element, &shape, get_default_data(element));
        let (name, weight_shape) = graph.choose(&[
            ("conv2d", [channel_count, 3, 3, channel_count]),
            ("depthwise_conv2d", [3, 3, channel_count, 1]),
        ]);
        let attributes = &format!(
            "stride = array<i64: 1, 1>, dilation = array<i64: {}>, pad = array<i64: {}>",
            join([dilation; 2]),
            join([dilation; 4])
        );
        let convolution = Convolution {
            name,
            weight_shape: &weight_shape,
            attributes,
            output_shape: &shape,
            is_constant: true,
        };
        let accumulators = add_convolution(&mut graph, &x, convolution);
        let result = add_epilogue(&mut graph, accumulators);
        assert!(!check_optimized(&graph, &result, 1e-6).contains(&"pad_fill"));
    }
}

/// Some windows have no input pixel. With constant weights, storing this padding would take too much memory.
#[test]
fn convolutions_that_read_only_padding_at_their_borders() {
    for seed in get_seeds(24) {
        let mut graph = Graph::new(seed);
        let (element, is_constant) =
            [(F32, false), (F32, true), (I8, true), (I16, true)][seed as usize % 4];
        let (kernel, stride) = (graph.random.usize(1..4), if is_constant { 100 } else { 1 });
        let channel_count = graph.choose(&[4, 34]);
        let x = graph.add_input(element, &[1, 5, 5, channel_count], get_default_data(element));
        let before = 2 * stride + graph.random.usize(..2);
        let output_size = (before + 5).div_ceil(stride) + 1;
        let after = (output_size - 1) * stride + kernel - before - 5;
        let attributes = &format!(
            "stride = array<i64: {stride}, {stride}>, dilation = array<i64: 1, 1>, pad = array<i64: {}>",
            join([before, after, before, after])
        );
        let output_count = graph.choose(&[2, 16, 70]);
        let convolution = Convolution {
            name: "conv2d",
            weight_shape: &[output_count, kernel, kernel, channel_count],
            attributes,
            output_shape: &[1, output_size, output_size, output_count],
            is_constant,
        };
        let result = add_convolution(&mut graph, &x, convolution);
        check_optimized(&graph, &result, 1e-6);
    }
}

#[test]
fn pools_whose_windows_are_mostly_padding() {
    for seed in get_seeds(12) {
        let (mut graph, element) = (Graph::new(seed), [F32, I8, I16][seed as usize % 3]);
        let result = add_pool(&mut graph, element, [[13, 1, 6, 6, 1], [1, 1, 0, 0, 900]], 40);
        assert!(!check_optimized(&graph, &result, get_tolerance(element)).contains(&"pad_fill"));
    }
}

#[test]
fn pools_with_stride_1() {
    let mut sliding_count = 0;
    for seed in get_seeds(24) {
        let (mut graph, element) = (Graph::new(seed), [F32, I8][seed as usize % 2]);
        let axes = [(); 2].map(|()| [3, 1, 1, 1, graph.random.usize(9..25)]);
        let channel_count = graph.choose(&[3, 64, 120]);
        let result = add_pool(&mut graph, element, axes, channel_count);
        let kernels = check_optimized(&graph, &result, get_tolerance(element));
        sliding_count += usize::from(kernels.iter().any(|kernel| kernel.contains("dwconv_3")));
    }
    assert!(sliding_count >= 6, "only {sliding_count} averages have a sliding kernel");
}

#[test]
fn convolutions_with_thousands_of_taps() {
    for element in [F32, I8] {
        let mut graph = Graph::new(0);
        let x = graph.add_input(element, &[1, 1, 3072, 1], get_default_data(element));
        let convolution = Convolution {
            name: "conv2d",
            weight_shape: &[9, 1, 2048, 1],
            attributes: "stride = array<i64: 1, 256>, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>",
            output_shape: &[1, 1, 5, 9],
            is_constant: true,
        };
        let result = add_convolution(&mut graph, &x, convolution);
        check_optimized(&graph, &result, 1e-6);
    }
}

/// 258 products of 255 and 255 are the most whose sum `f32` represents. Only computed zero points need that type.
#[test]
fn dynamic_int8_depthwise_weights_at_the_f32_limit() {
    let cases = [9, 258, 259].into_iter().flat_map(|count| [(count, false), (count, true)]);
    for (tap_count, has_dynamic_zero) in cases {
        let mut graph = Graph::new(0);
        let data = if tap_count == 9 { Data::SpecialValues } else { Data::OneOf(&[127.0]) };
        let [x, weights] = [[1, 2, tap_count, 5], [1, tap_count, 5, 2]]
            .map(|shape| graph.add_input(I8, &shape, data));
        let bias = graph.add_input(I32, &[10], get_default_data(I16));
        let zero = match has_dynamic_zero {
            true => graph.add_input_bits(I8, &[1], &[0x80]),
            false => graph.add_scalar(I8, -128),
        };
        let (operands, attributes) =
            ([&x, &weights, &bias, &zero, &zero], format!("acc_type = i32, {NO_PADDING}"));
        let result = graph.add_op("depthwise_conv2d", &operands, &attributes, I32, &[1, 2, 1, 10]);
        check_results(&graph, &[&result], 0.0);
        assert_eq!(
            list_kernels(&graph, &result).contains(&"reference"),
            has_dynamic_zero && tap_count == 259
        );
    }
}

#[test]
fn resizes_of_each_type() {
    for seed in get_seeds(50) {
        let (mut graph, element) = (Graph::new(seed), [F32, F16, Bf16, I8, I16][seed as usize % 5]);
        let shape = [
            graph.random.usize(1..3),
            graph.choose(&[3, 20]),
            graph.choose(&[9, 40]),
            graph.choose(&[1, 2, 3, 4, 21]),
        ];
        let x = graph.add_input(element, &shape, get_default_data(element));
        // Numerators above 256 overflow `i32` accumulators of `i16` inputs.
        let (factor, (up, down)) =
            (graph.choose(&[1, 1, 128, 400]), graph.choose(&[(2, 1), (3, 2), (1, 2), (5, 1)]));
        let (numerator, denominator) = (up * factor, down * factor);
        let offset = graph.random.i64(-numerator..numerator);
        let axes = [1, 2].map(|axis| {
            let border = -((shape[axis] as i64 - 1) * numerator - offset).rem_euclid(denominator);
            ResizeAxis { numerator, denominator, offset, border }
        });
        let is_bilinear = graph.sample_bool(0.7);
        let result = resize(&mut graph, &x, axes, is_bilinear);
        check_optimized(&graph, &result, get_tolerance(element));
    }
}

#[test]
fn enlarged_scores_are_resized_as_planes() {
    for seed in get_seeds(30) {
        let (mut graph, element) = (Graph::new(seed), [F32, F16, Bf16, I8, I16][seed as usize % 5]);
        let shape = [graph.random.usize(1..3), 3, graph.choose(&[17, 30]), graph.choose(&[2, 21])];
        let x = graph.add_input(element, &shape, get_default_data(element));
        let axis = ResizeAxis { numerator: 8, denominator: 2, offset: -3, border: 3 };
        let scores = resize(&mut graph, &x, [axis; 2], true);
        let result = match element {
            F32 | I8 if graph.random.bool() => add_argmax(&mut graph, &scores, 3),
            _ => graph.transpose(&scores, &[0, 3, 1, 2]),
        };
        let kernels = check_optimized(&graph, &result, get_tolerance(element));
        let mut later_kernels = kernels.iter().skip_while(|&&kernel| kernel != "bilinear").skip(1);
        assert!(
            later_kernels.all(|kernel| ["argmax", "elementwise"].contains(kernel)),
            "{kernels:?}"
        );
    }
}

#[test]
fn rescale_precedes_the_shuffle_of_a_transposed_convolution() {
    for seed in get_seeds(16) {
        let mut graph = Graph::new(seed);
        let (stride, channel_count, crop) =
            (graph.choose(&[2, 17]), graph.choose(&[1, 3, 4]), graph.random.usize(..2));
        let x = graph.add_input(I8, &[2, 4, 3, 5], get_default_data(I8));
        let convolution = Convolution {
            name: "transpose_conv2d",
            weight_shape: &[channel_count, 2 * stride, stride, 5],
            attributes: &format!(
                "stride = array<i64: {stride}, {stride}>, out_pad = array<i64: -{crop}, 0, 0, -{crop}>"
            ),
            output_shape: &[2, 5 * stride - crop, 3 * stride - crop, channel_count],
            is_constant: true,
        };
        let sums = add_convolution(&mut graph, &x, convolution);
        let result = graph.rescale(&sums, I8, 8);
        let labels = check_results(&graph, &[&result], 0.0);
        let mut convolutions = labels.iter().filter(|label| label.contains("conv2d")).peekable();
        assert!(convolutions.peek().is_some(), "{labels:?}");
        assert!(convolutions.all(|label| label == "conv2d+rescale"), "{labels:?}");
    }
}
