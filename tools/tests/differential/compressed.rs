//! Products and gathers whose weights are cast up from a small type.

use crate::check::{check_results, create_plan, get_seeds};
use crate::graph::{Data, Graph, SMALL_FLOATS, Value};
use crate::rules::activations::add_epilogue;
use crate::rules::layers::{NO_PADDING, add_same_convolution};
use crate::rules::operands::add_transposed;
use tosa_opt::ElementType::{self, Bf16, F8E4M3, F8E5M2, F16, F32, I4, I8, I16, I32, I64, U4, U8};

const STORED_TYPES: [ElementType; 8] = [I8, U8, I4, U4, F8E4M3, F8E5M2, F16, Bf16];

/// Samples every bit pattern of an integer, and for a float those below 2 in magnitude.
fn add_stored(graph: &mut Graph, element: ElementType, shape: &[usize]) -> Value {
    let exponent_mask = u64::from(element.is_float()) << (element.bits() - 2);
    let sample = |_| element.wrap(graph.random.i64(..)) as u64 & !exponent_mask;
    let bits = Vec::from_iter((0..shape.iter().product()).map(sample));
    graph.add_constant_bits(element, shape, &bits)
}

/// Returns `[images, channels, rows]` weights of the type `product`, in groups of `group_rows`.
fn add_dequantized(
    graph: &mut Graph,
    [stored, product]: [ElementType; 2],
    shape @ [images, channels, rows]: [usize; 3],
    group_rows: usize,
) -> Value {
    let grouped_shape = [images, channels, rows / group_rows, group_rows];
    let mut weights = if graph.random.bool() {
        add_stored(graph, stored, &grouped_shape)
    } else {
        let matrices =
            add_transposed(graph, &shape, |graph, shape| add_stored(graph, stored, shape));
        graph.reshape(&matrices, &grouped_shape)
    };
    let sample_param_shape = |graph: &mut Graph| {
        let per_group = [images, channels, rows / group_rows, 1];
        graph.choose(&[per_group, per_group, [1, channels, 1, 1], [1; 4]])
    };
    if !stored.is_float() && graph.random.bool() {
        let (element, shape) =
            (graph.choose(&[product, product, I16, I32]), sample_param_shape(graph));
        let (min, max) = (stored.range().0 as i64, stored.range().1 as i64);
        let (name, data) = match graph.random.u8(..3) {
            0 => ("add", Data::Multiples(-max, -min, 1.0)),
            1 if element == F32 => ("sub", Data::Multiples(4 * min, 4 * max, 0.25)),
            _ => ("sub", Data::Multiples(min, max, 1.0)),
        };
        let (wide, zero_points) =
            (graph.cast(&weights, element), graph.add_constant(element, &shape, data));
        weights = graph.add_elementwise(name, &[&wide, &zero_points], "");
    }
    weights = graph.cast(&weights, product);
    if !stored.is_float() || graph.random.bool() {
        let (element, shape) =
            (graph.choose(&[product, product, F8E5M2]), sample_param_shape(graph));
        let scales = graph.add_constant(element, &shape, Data::Multiples(-250, 250, 1.0 / 4096.0));
        let scales = graph.cast(&scales, product);
        weights = graph.add_binary("mul", &weights, &scales);
    }
    graph.reshape(&weights, &shape)
}

/// Returns `f32` weights of the stored type for `seed`, with a random type of product and size of group.
fn add_random_weights(graph: &mut Graph, seed: u64, shape: [usize; 3]) -> Value {
    let stored = STORED_TYPES[seed as usize % STORED_TYPES.len()];
    let product = if stored.bits() < 16 { graph.choose(&[F32, F32, F32, F16, Bf16]) } else { F32 };
    let divisors = Vec::from_iter((16..=shape[2]).filter(|&size| shape[2].is_multiple_of(size)));
    let group_rows = graph.choose(&divisors);
    let weights = add_dequantized(graph, [stored, product], shape, group_rows);
    graph.cast(&weights, F32)
}

fn add_product(graph: &mut Graph, weights: &Value, pixel_count: usize, data: Data) -> Value {
    let x = graph.add_input(F32, &[weights.shape[0], pixel_count, weights.shape[2]], data);
    let weights = graph.transpose(weights, &[0, 2, 1]);
    graph.multiply_matrices(&x, &weights)
}

fn add_gather(graph: &mut Graph, table: &Value, max_index: usize) -> Value {
    let (element, images) = (graph.choose(&[I32, I64]), table.shape[0]);
    let indices =
        graph.add_input(element, &[images, 40], Data::Multiples(0, max_index as i64, 1.0));
    graph.add_op("gather", &[table, &indices], "", table.element, &[images, 40, table.shape[2]])
}

#[track_caller]
fn assert_kernels(graph: &Graph, results: &[&Value], prefix: &str, expected_count: usize) {
    let plan = create_plan(graph, results);
    let kernels = Vec::from_iter(plan.all_steps().map(|step| step.info.kernel));
    let count = kernels.iter().filter(|kernel| kernel.starts_with(prefix)).count();
    assert_eq!(count, expected_count, "{kernels:?}");
}

#[test]
fn products_with_every_stored_type() {
    let shapes = [[1, 70, 513], [1, 200, 192], [2, 33, 528], [1, 128, 288], [1, 1100, 34]];
    for seed in get_seeds(80) {
        let mut graph = Graph::new(seed);
        let shape = graph.choose(&shapes);
        let weights = add_random_weights(&mut graph, seed, shape);
        let pixel_count = [1, 2, 3, 5, 29][seed as usize / 8 % 5];
        let product = add_product(&mut graph, &weights, pixel_count, SMALL_FLOATS);
        let result = add_epilogue(&mut graph, product.clone());
        check_results(&graph, &[&result], 2e-5);
        assert_kernels(&graph, &[&result], "compressed", 1);
    }
}

#[test]
fn convolutions_with_padding() {
    for seed in get_seeds(8) {
        let mut graph = Graph::new(seed);
        let weights = add_random_weights(&mut graph, seed, [1, 80, 9 * 48]);
        let weights = graph.reshape(&weights, &[80, 3, 3, 48]);
        let x = graph.add_input(F32, &[2, 5, 7, 48], SMALL_FLOATS);
        let (bias, zero) = (graph.add_constant(F32, &[80], SMALL_FLOATS), graph.add_scalar(F32, 0));
        let attributes = "acc_type = f32, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 2, 2>, \
                          dilation = array<i64: 1, 1>";
        let result = graph.add_op(
            "conv2d",
            &[&x, &weights, &bias, &zero, &zero],
            attributes,
            F32,
            &[2, 3, 4, 80],
        );
        check_results(&graph, &[&result], 2e-5);
        assert_kernels(&graph, &[&result], "compressed", 1);
    }
}

#[test]
fn convolution_before_a_depthwise_one_stays_compressed() {
    let mut graph = Graph::new(0);
    let weights = add_random_weights(&mut graph, 0, [1, 192, 96]);
    let weights = graph.reshape(&weights, &[192, 1, 1, 96]);
    let x = graph.add_input(F32, &[1, 14, 14, 96], SMALL_FLOATS);
    let (bias, zero) = (graph.add_constant(F32, &[192], SMALL_FLOATS), graph.add_scalar(F32, 0));
    let attributes = format!("acc_type = f32, {NO_PADDING}");
    let y = graph.add_op(
        "conv2d",
        &[&x, &weights, &bias, &zero, &zero],
        &attributes,
        F32,
        &[1, 14, 14, 192],
    );
    let result = add_same_convolution(&mut graph, "depthwise_conv2d", &y, &[3, 3, 192, 1]);
    check_results(&graph, &[&result], 2e-5);
    assert_kernels(&graph, &[&result], "compressed", 1);
}

/// Each channel has one nonzero weight, so that each bit pattern shows in an output of its own.
#[test]
fn float_elements_widen_exactly() {
    for (seed, element) in [F8E4M3, F8E5M2, F16, Bf16].into_iter().enumerate() {
        for pixel_count in [1, 4] {
            let mut graph = Graph::new(seed as u64);
            let mut bits = vec![0; 1024 * 32];
            for (channel, row) in bits.chunks_mut(32).enumerate() {
                row[channel % 32] = match element.bits() {
                    8 => channel as u64 % 256,
                    _ => (channel as u64) << 6 | (channel as u64 % 2 * 63),
                };
            }
            let stored = graph.add_constant_bits(element, &[1, 1024, 32], &bits);
            let weights = graph.cast(&stored, F32);
            let result = add_product(&mut graph, &weights, pixel_count, Data::OneOf(&[1.0, -1.0]));
            check_results(&graph, &[&result], 0.0);
            assert_kernels(&graph, &[&result], "compressed", 1);
        }
    }
}

#[test]
fn extreme_scales_apply_to_each_weight() {
    for (seed, scale) in [f64::INFINITY, f64::NAN, 2_f64.powi(-120)].into_iter().enumerate() {
        let mut graph = Graph::new(seed as u64);
        let stored = graph.add_constant(I8, &[1, 64, 300], Data::Multiples(0, 127, 1.0));
        let weights = graph.cast(&stored, F32);
        let scale = graph.add_scalar_like(&weights, scale);
        let weights = graph.add_binary("mul", &weights, &scale);
        let result = add_product(&mut graph, &weights, 1, Data::Multiples(1, 8, 2_f64.powi(120)));
        check_results(&graph, &[&result], 0.0);
    }
}

#[test]
fn scales_that_form_no_groups_are_applied_when_planning() {
    for (seed, scale_shape) in [[1, 1, 300], [1, 64, 300]].into_iter().enumerate() {
        let mut graph = Graph::new(seed as u64);
        let stored = add_stored(&mut graph, I8, &[1, 64, 300]);
        let (weights, scales) =
            (graph.cast(&stored, F32), graph.add_constant(F32, &scale_shape, SMALL_FLOATS));
        let weights = graph.add_binary("mul", &weights, &scales);
        let parts = [(); 2].map(|()| graph.slice(&weights, &[1, 40, 300]));
        let results = parts.map(|part| add_product(&mut graph, &part, 2, SMALL_FLOATS));
        assert_eq!(check_results(&graph, &results.each_ref(), 0.0), ["matmul"; 2]);
    }
}

#[test]
fn gathers_from_compressed_tables() {
    for seed in get_seeds(24) {
        let mut graph = Graph::new(seed);
        let shape = graph.choose(&[[1, 700, 51], [2, 70, 272]]);
        let table = add_random_weights(&mut graph, seed, shape);
        // Some programs have indices that are out of bounds.
        let result =
            add_gather(&mut graph, &table, if seed % 7 == 6 { 2 * shape[1] } else { shape[1] - 1 });
        check_results(&graph, &[&result], 0.0);
        assert_kernels(&graph, &[&result], "packed_gather", 1);
    }
}

#[test]
fn tied_embeddings_are_stored_once() {
    for seed in get_seeds(12) {
        let (mut graph, shape) = (Graph::new(seed), [1, 250, 160]);
        let (table, weights) = match seed % 12 {
            // A gather of the stored elements, which the program dequantizes itself.
            index @ 8.. => {
                let table = add_stored(&mut graph, [F32, Bf16, I8, I4][index as usize - 8], &shape);
                (table.clone(), graph.cast(&table, F32))
            }
            _ => {
                let weights = add_random_weights(&mut graph, seed, shape);
                (weights.clone(), weights)
            }
        };
        let rows = add_gather(&mut graph, &table, 249);
        let results = [graph.cast(&rows, F32), add_product(&mut graph, &weights, 1, SMALL_FLOATS)];
        check_results(&graph, &results.each_ref(), 2e-5);
        let count_bytes = |results: &[&Value]| create_plan(&graph, results).constant_bytes();
        assert!(count_bytes(&results.each_ref()) < count_bytes(&[&results[1]]) + 1000);
    }
}
