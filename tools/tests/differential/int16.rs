//! Layers on `i16`, and the rescales after them.

use crate::check::{check_optimized, check_results, get_seeds, list_kernels};
use crate::graph::{Data, Graph};
use crate::rules::layers::{LayerKind, NO_PADDING, SAME_PADDING, add_image_input, add_layer};
use tosa_opt::ElementType::{I8, I16, I32, I48};

#[test]
fn layers_of_any_kind() {
    for seed in get_seeds(60) {
        let (mut graph, kind) = (Graph::new(seed), LayerKind::ALL[seed as usize % 5]);
        let (min, max) =
            graph.choose(&[(-32768, 32767), (-32768, 32767), (-32768, -32767), (-2, 2)]);
        let x = add_image_input(
            &mut graph,
            I16,
            if seed % 20 == 0 { 3 } else { 2 },
            Data::Multiples(min, max, 1.0),
        );
        let accumulators = add_layer(&mut graph, &x, kind);
        let channels = [graph.choose(&[1, accumulators.shape[accumulators.shape.len() - 1]])];
        let multipliers =
            graph.add_constant(I16, &channels, Data::Multiples(1 << 14, (1 << 15) - 1, 1.0));
        let (shifts, element) = (
            graph.add_constant(I8, &channels, Data::Multiples(10, 40, 1.0)),
            graph.choose(&[I8, I16, I32]),
        );
        let scaled = graph.rescale_by(&accumulators, [&multipliers, &shifts], element);
        let count = graph.random.usize(1..3);
        let steps = check_results(&graph, &[&scaled, &accumulators][..count], 0.0);
        if kind == LayerKind::MaxPool {
            assert!(list_kernels(&graph, &scaled).contains(&"s16_maxpool"), "{steps:?}");
        } else {
            assert!(steps.iter().any(|step| step.contains("cast")), "{steps:?}");
        }
    }
}

/// 512 products of `i16::MIN` and `i8::MIN` are the fewest that overflow `i32`.
#[test]
fn accumulators_at_the_i32_limit() {
    for products in [511, 512, 513] {
        let mut graph = Graph::new(0);
        let x = graph.add_input(I16, &[1, 2, 3, products], Data::Multiples(-32768, -32768, 1.0));
        let weights =
            graph.add_constant(I8, &[5, 1, 1, products], Data::Multiples(-128, -128, 1.0));
        let [bias, input_zero, weight_zero] =
            [I48, I16, I8].map(|element| graph.add_scalar(element, 0));
        let attributes = &format!("acc_type = i48, {NO_PADDING}");
        let accumulators = graph.add_op(
            "conv2d",
            &[&x, &weights, &bias, &input_zero, &weight_zero],
            attributes,
            I48,
            &[1, 2, 3, 5],
        );
        check_results(&graph, &[&accumulators], 0.0);
    }
}

/// With weights of 64 or -64, 1,024 products are the fewest that can overflow `i32`.
#[test]
fn small_weights_allow_longer_sums() {
    for (products, expected) in [(1022, "s16_igemm"), (1024, "u8s8_igemm")] {
        let mut graph = Graph::new(0);
        let x = graph.add_input(I16, &[1, 2, 3, products], Data::Multiples(-32768, -32768, 1.0));
        let weights = graph.add_constant(I8, &[40, 1, 1, products], Data::Multiples(-64, -64, 1.0));
        let [bias, input_zero, weight_zero] =
            [I48, I16, I8].map(|element| graph.add_scalar(element, 0));
        let operands = [&x, &weights, &bias, &input_zero, &weight_zero];
        let attributes = &format!("acc_type = i48, {NO_PADDING}");
        let accumulators = graph.add_op("conv2d", &operands, attributes, I48, &[1, 2, 3, 40]);
        let kernels = check_optimized(&graph, &accumulators, 0.0);
        assert!(kernels.contains(&expected), "{kernels:?}");
    }
}

#[test]
fn matrix_products() {
    for seed in get_seeds(8) {
        let mut graph = Graph::new(seed);
        let [images, rows, depth, columns] = [2, 9, 70, 40].map(|max| graph.random.usize(1..=max));
        // From a depth of 258, sums of an `i16` times a byte do not fit `i32`.
        let depth = depth + [0, 0, 220, 257][seed as usize / 2 % 4];
        let data = Data::Multiples(-32768, graph.choose(&[-32767, 32767]), 1.0);
        let (a, zero) =
            (graph.add_input(I16, &[images, rows, depth], data), graph.add_scalar(I16, 0));
        let add_operand = if seed % 2 == 0 { Graph::add_input } else { Graph::add_constant };
        let b = add_operand(&mut graph, I16, &[images, depth, columns], data);
        let accumulators =
            graph.add_op("matmul", &[&a, &b, &zero, &zero], "", I48, &[images, rows, columns]);
        let steps = check_results(&graph, &[&accumulators], 0.0);
        let product_count = steps.iter().filter(|step| step.contains("matmul")).count();
        assert_eq!(product_count, if depth <= 257 { 2 } else { 4 }, "{steps:?}");
    }
}

#[test]
fn depthwise_convolutions_run_once_in_i32() {
    for seed in get_seeds(12) {
        let mut graph = Graph::new(seed);
        let channel_count = graph.choose(&[8, 17, 70]);
        let x = graph.add_input(I16, &[2, 5, 7, channel_count], Data::SpecialValues);
        let [weights, bias] = [(I8, &[3, 3, channel_count, 1][..]), (I48, &[channel_count])].map(
            |(element, shape)| graph.add_constant(element, shape, Data::Multiples(-128, 127, 1.0)),
        );
        let zeros = [I16, I8].map(|element| graph.add_scalar(element, 0));
        let attributes = format!("acc_type = i48, {SAME_PADDING}");
        let operands = [&x, &weights, &bias, &zeros[0], &zeros[1]];
        let mut result = graph.add_op("depthwise_conv2d", &operands, &attributes, I48, &x.shape);
        if graph.random.bool() {
            result = graph.rescale(&result, I16, 9);
        }
        assert!(check_optimized(&graph, &result, 0.0).contains(&"s32_dwconv"));
    }
}
