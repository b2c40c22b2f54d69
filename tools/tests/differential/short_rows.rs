//! Large tensors whose rows are much shorter than a vector, and tensors above rank 6.

use crate::check::{check_chain, check_optimized, check_results, get_seeds, list_kernels};
use crate::graph::{Data, Graph, SMALL_FLOATS, get_default_data};
use crate::rules::activations::add_quantized_binary;
use crate::rules::exact::{ELEMENT_TYPES, add_argmax, add_exact_movement, add_exact_op};
use crate::rules::layers::{LayerKind, add_layer};
use tosa_opt::ElementType::{Bf16, Bool, F16, F32, I8, I16, I32, I48, I64};

/// A shape with one long axis, and a short last one.
fn sample_shape(graph: &mut Graph) -> Vec<usize> {
    let mut shape = Vec::from_iter((0..graph.random.usize(1..4)).map(|_| graph.random.usize(1..5)));
    let length = graph.choose(&[257, 512, 700, 1031]);
    shape.insert(graph.random.usize(..shape.len()), length);
    shape
}

#[test]
fn copies_of_short_runs() {
    let mut shuffle_count = 0;
    for seed in get_seeds(150) {
        let mut graph = Graph::new(seed);
        graph.config.max_elements = 100_000;
        let element = graph.choose(&[I8, I8, I16, F32, I64]);
        // The tiles of the largest tensors are split among several tasks.
        let shape = if seed % 30 == 0 { vec![20_011, 3] } else { sample_shape(&mut graph) };
        let mut x = graph.add_input(element, &shape, Data::SpecialValues);
        for _ in 0..graph.random.usize(1..4) {
            x = add_exact_movement(&mut graph, &x).unwrap_or(x);
        }
        check_results(&graph, &[&x], 0.0);
        shuffle_count += usize::from(list_kernels(&graph, &x).contains(&"shuffled_copy"));
    }
    assert!(shuffle_count >= 30, "only {shuffle_count} programs have a shuffled copy");
}

#[test]
fn shuffles_convert_the_int8_encoding() {
    for seed in get_seeds(8) {
        let mut graph = Graph::new(seed);
        let parts =
            [1, 2].map(|count| graph.add_input(I8, &[1, 47, 50, count], Data::SpecialValues));
        let image = graph.concat(&[&parts[0], &parts[1]], 3);
        let result = add_layer(&mut graph, &image, LayerKind::MaxPool);
        assert!(check_optimized(&graph, &result, 0.0).contains(&"shuffled_copy"));
    }
}

#[test]
fn transposes_of_each_element_size() {
    for seed in get_seeds(60) {
        let mut graph = Graph::new(seed);
        let element = [I8, I16, F32, I64][seed as usize % 4];
        let [rows, columns] = [(); 2].map(|()| graph.choose(&[2, 3, 4, 16, 21, 64, 70, 273]));
        let run_length = graph.choose(&[1, 1, 1, 2]);
        let x = graph.add_input(element, &[rows, columns, run_length], Data::SpecialValues);
        let result = graph.transpose(&x, &[1, 0, 2]);
        check_optimized(&graph, &result, 0.0);
    }
}

#[test]
fn transposes_of_a_few_planes() {
    for seed in get_seeds(60) {
        let mut graph = Graph::new(seed);
        let element = [I8, I16, F32][seed as usize % 3];
        let plane_count = graph.random.usize(2..48 / element.size());
        let shape = [1, plane_count, graph.choose(&[1, 3]), graph.choose(&[20, 43, 80, 113, 256])];
        let planes = graph.add_input(element, &shape, Data::SpecialValues);
        let mut result = graph.transpose(&planes, &[0, 2, 3, 1]);
        match graph.random.usize(..3) {
            0 => result = graph.concat(&[&result, &result], 3),
            // The copy also converts the encoding.
            1 if element == I8 => result = add_layer(&mut graph, &result, LayerKind::MaxPool),
            _ => {}
        }
        check_optimized(&graph, &result, 0.0);
    }
}

#[test]
fn broadcasts_and_reductions() {
    for seed in get_seeds(120) {
        let mut graph = Graph::new(seed);
        let (shape, element) = (sample_shape(&mut graph), graph.choose(&[I8, I32, F16, F32, F32]));
        let mut values = vec![graph.add_input(element, &shape, Data::SpecialValues)];
        for _ in 0..graph.random.usize(1..5) {
            let last = values[values.len() - 1].clone();
            values.push(add_exact_op(&mut graph, &last, &shape));
        }
        check_chain(&mut graph, &values);
    }
}

#[test]
fn reductions_along_short_rows() {
    for seed in get_seeds(150) {
        let mut graph = Graph::new(seed);
        let element = graph.choose(&[F32, F32, I32, I8, F16]);
        let name = graph
            .choose(&["reduce_max", "reduce_min", "reduce_sum"][..3 - usize::from(element == I8)]);
        let column_count = graph.random.usize(2..if seed % 3 == 0 { 5 } else { 42 });
        let shape = [graph.choose(&[1, 7]), graph.choose(&[5, 16, 37, 261]), column_count];
        let is_float_sum = name == "reduce_sum" && element.is_float();
        let data = if is_float_sum { SMALL_FLOATS } else { Data::SpecialValues };
        // A slice has gaps between its rows and matrices.
        let margin = graph.choose(&[0, 0, 2]);
        let whole = graph.add_input(element, &shape.map(|size| size + margin), data);
        let x = graph.slice(&whole, &shape);
        let reduced = graph.reduce(name, &x, 2, "");
        let result = match graph.random.usize(..4) {
            0 if element != I8 => graph.add_binary("sub", &x, &reduced),
            1 => graph.concat(&[&reduced, &x], 2),
            2 => graph.cast(&reduced, I16),
            _ => reduced,
        };
        check_optimized(&graph, &result, 0.0);
    }
}

#[test]
fn equal_parts_are_interleaved() {
    for seed in get_seeds(20) {
        let mut graph = Graph::new(seed);
        let (element, mut shape) = (graph.choose(&[I8, I8, I16]), vec![2, 23, 50]);
        shape.extend(graph.choose(&[&[1][..], &[2], &[3], &[1, 2]]));
        let part_count = graph.random.usize(3..6);
        let parts = (0..part_count).map(|_| graph.add_input(element, &shape, Data::SpecialValues));
        let parts = Vec::from_iter(parts);
        let mut result = graph.concat(&Vec::from_iter(&parts), 3);
        if element == I8 && shape.len() == 4 && graph.random.bool() {
            result = add_layer(&mut graph, &result, LayerKind::MaxPool);
        }
        check_optimized(&graph, &result, 0.0);
    }
}

#[test]
fn shuffles_write_zero_padding() {
    let mut single_step_count = 0;
    for seed in get_seeds(40) {
        let mut graph = Graph::new(seed);
        let element = graph.choose(&[I8, I8, I16, F32, I64]);
        let shape =
            [2, graph.choose(&[257, 700]), graph.random.usize(1..4), graph.random.usize(1..6)];
        let mut x = graph.add_input(element, &shape, Data::SpecialValues);
        if graph.random.u8(..4) == 0 {
            x = graph.transpose(&x, &[0, 1, 3, 2]);
        }
        let amounts = [0, 0, 0, 0, 0, 1, 2, 20].map(|max| graph.choose(&[0, 1.min(max), max]));
        let padded_shape = Vec::from_iter(
            (0..4).map(|axis| x.shape[axis] + amounts[2 * axis] + amounts[2 * axis + 1]),
        );
        let (amounts, zero) =
            (graph.add_shape(&amounts), graph.add_constant_bits(element, &[1], &[0]));
        let mut result = graph.add_op("pad", &[&x, &amounts, &zero], "", element, &padded_shape);
        if element == I8 && graph.random.bool() {
            result = add_layer(&mut graph, &result, LayerKind::MaxPool);
        }
        single_step_count +=
            usize::from(check_optimized(&graph, &result, 0.0) == ["shuffled_copy"]);
    }
    assert!(single_step_count >= 10, "only {single_step_count} pads are one shuffled copy");
}

#[test]
fn columns_broadcast_against_short_rows() {
    for seed in get_seeds(16) {
        let mut graph = Graph::new(seed);
        let element = graph.choose(&[I8, I32]);
        let shape = [&[1, 3][..], &[257, 512, 700], &[2, 4, 7]].map(|sizes| graph.choose(sizes));
        let [column, row] = [[shape[1], 1], [1, shape[2]]].map(|[rows, columns]| {
            let image_count = graph.choose(&[1, shape[0]]);
            graph.add_input(element, &[image_count, rows, columns], Data::SpecialValues)
        });
        let result = graph.add_binary("bitwise_xor", &column, &row);
        check_optimized(&graph, &result, 0.0);
    }
}

#[test]
fn bilinear_resizes_of_one_channel() {
    for seed in get_seeds(40) {
        let mut graph = Graph::new(seed);
        let types = [(F32, F32), (F16, F16), (Bf16, Bf16), (I8, I32), (I16, I48)];
        let (element, result_type) = types[seed as usize % types.len()];
        let (up, down) = graph.choose(&[(2, 1), (4, 1), (4, 3), (8, 5), (1, 2)]);
        let (width, channel_count) = (graph.choose(&[9, 40, 601]), graph.choose(&[1, 1, 1, 19]));
        let data = if element.is_float() { SMALL_FLOATS } else { Data::SpecialValues };
        let x = graph.add_input(element, &[2, 2, width * down + 1, channel_count], data);
        let [scale, zeros] = [&[2, 1, up, down][..], &[0, 0]].map(|sizes| graph.add_shape(sizes));
        let (operands, shape) =
            ([&x, &scale, &zeros, &zeros], [2, 3, width * up + 1, channel_count]);
        let result = graph.add_op("resize", &operands, "mode = BILINEAR", result_type, &shape);
        check_optimized(&graph, &result, 0.0);
    }
}

#[test]
fn normalizations_along_any_axis() {
    for seed in get_seeds(30) {
        let mut graph = Graph::new(seed);
        let shape = sample_shape(&mut graph);
        let (x, axis) =
            (graph.add_input(F32, &shape, SMALL_FLOATS), graph.random.usize(..shape.len()));
        let max = graph.reduce("reduce_max", &x, axis, "");
        let centered = graph.add_elementwise("sub", &[&x, &max], "");
        let total = graph.reduce("reduce_sum", &centered, axis, "");
        let result = graph.add_elementwise("mul", &[&centered, &total], "");
        check_optimized(&graph, &result, 0.0);
    }
}

#[test]
fn high_ranks_are_collapsed() {
    for seed in get_seeds(40) {
        let mut graph = Graph::new(seed);
        let (rank, element) = (graph.random.usize(7..10), graph.choose(&[I32, F32]));
        let shape = Vec::from_iter((0..rank).map(|_| graph.choose(&[1, 2, 2, 3])));
        let (x, axis) = (
            graph.add_input(element, &shape, get_default_data(element)),
            graph.random.usize(..rank),
        );
        let result = match seed % 5 {
            0 => graph.reduce("reduce_sum", &x, axis, ""),
            1 => {
                let mut permutation = Vec::from_iter(0..rank);
                permutation[axis / 2..].rotate_left(1 + axis % 2);
                graph.transpose(&x, &permutation)
            }
            2 => {
                let other_shape = [&shape[..axis], &vec![1; rank - axis]].concat();
                let y = graph.add_input(element, &other_shape, get_default_data(element));
                graph.add_binary("sub", &x, &y)
            }
            3 => {
                let integers = graph.cast(&x, I32);
                graph.rescale(&integers, I8, 2)
            }
            _ => {
                // A small `argmax` has no optimized kernel.
                let result = add_argmax(&mut graph, &x, axis);
                check_results(&graph, &[&result], 0.0);
                continue;
            }
        };
        check_optimized(&graph, &result, 0.0);
    }
}

#[test]
fn matrix_vector_products_are_reductions() {
    for seed in get_seeds(4) {
        let mut graph = Graph::new(seed);
        let [images, rows, depth] = [1..3, 32..50, 32..150].map(|range| graph.random.usize(range));
        let matrix = graph.add_input(F32, &[images, rows, depth], SMALL_FLOATS);
        let column = graph.add_input(F32, &[images, depth, 1], SMALL_FLOATS);
        let product = graph.multiply_matrices(&matrix, &column);
        assert_eq!(check_results(&graph, &[&product], 0.0), ["mul+reduce_sum"]);
    }
}

#[test]
fn reductions_across_many_short_rows() {
    let kinds = [("reduce_sum", F32), ("reduce_max", F32), ("reduce_min", I8), ("reduce_sum", I32)];
    for ((name, element), seed) in kinds.into_iter().cycle().zip(get_seeds(16)) {
        let mut graph = Graph::new(seed);
        let shape = [&[1, 3][..], &[1024, 1031], &[2, 3, 10, 17]].map(|sizes| graph.choose(sizes));
        let x = graph.add_input(element, &shape, get_default_data(element));
        let result = graph.reduce(name, &x, 1, "");
        let labels = check_results(&graph, &[&result], 0.0);
        assert_eq!(labels.iter().filter(|label| label.contains(name)).count(), 2, "{labels:?}");
    }
}

#[test]
fn reductions_across_a_few_rows() {
    let kinds = [
        ("reduce_sum", F32),
        ("reduce_sum", I32),
        ("reduce_max", F32),
        ("reduce_min", F16),
        ("reduce_max", I8),
        ("reduce_any", Bool),
        ("reduce_all", Bool),
    ];
    for ((name, element), seed) in kinds.into_iter().cycle().zip(get_seeds(21)) {
        let mut graph = Graph::new(seed);
        let shape =
            [&[32, 45][..], &[2, 3, 4, 8], &[16, 32, 50, 64]].map(|sizes| graph.choose(sizes));
        let is_sum = name == "reduce_sum";
        let x = graph.add_input(
            element,
            &shape,
            if is_sum { get_default_data(element) } else { Data::SpecialValues },
        );
        let attributes = graph.sample_nan_mode(if is_sum { I32 } else { element });
        let result = graph.reduce(name, &x, 1, attributes);
        let labels = check_results(&graph, &[&result], 0.0);
        assert!(!labels.iter().any(|label| label.contains(name)), "{labels:?}");
    }
}

#[test]
fn large_transposes_of_runs() {
    for seed in get_seeds(6) {
        let mut graph = Graph::new(seed);
        let shape =
            [&[1, 2][..], &[288, 331], &[9, 16], &[4, 5, 8]].map(|sizes| graph.choose(sizes));
        let x = graph.add_input(F32, &shape, Data::SpecialValues);
        let result = graph.transpose(&x, &[0, 2, 1, 3]);
        check_optimized(&graph, &result, 0.0);
    }
}

#[test]
fn quantized_ops_on_narrow_slices() {
    for seed in get_seeds(12) {
        let mut graph = Graph::new(seed);
        let x = graph.add_input(I8, &[300, 70], get_default_data(I8));
        let shape = [graph.choose(&[256, 299]), graph.choose(&[16, 24, 32])];
        let [left, right] = [(); 2].map(|()| graph.slice(&x, &shape));
        let (gate, name) = (graph.add_table(&right), graph.choose(&["add", "mul"]));
        let result = add_quantized_binary(&mut graph, name, [&left, &gate]);
        check_results(&graph, &[&result], 0.0);
    }
}

#[test]
fn reversals_of_short_rows() {
    for seed in get_seeds(12) {
        let mut graph = Graph::new(seed);
        let (element, shape) = (graph.choose(&[I8, I16]), [131, graph.random.usize(16..70)]);
        let x = graph.add_input(element, &shape, Data::SpecialValues);
        let result = graph.add_op("reverse", &[&x], "axis = 1 : i32", element, &shape);
        check_optimized(&graph, &result, 0.0);
    }
}

#[test]
fn reversals_of_runs_of_up_to_a_block() {
    for seed in get_seeds(40) {
        let mut graph = Graph::new(seed);
        let (element, run_length) = (graph.choose(&[I8, I16, F32]), graph.choose(&[1, 2, 4]));
        let shape = [graph.random.usize(1..4), graph.random.usize(16..150), run_length];
        let x = graph.add_input(element, &shape, Data::SpecialValues);
        let result = graph.reverse(&x, 1);
        check_optimized(&graph, &result, 0.0);
    }
}

/// A group norm of an image with its channels last, which has a few adjacent channels in each group.
#[test]
fn reductions_of_adjacent_matrices() {
    for seed in get_seeds(8) {
        let mut graph = Graph::new(seed);
        let shape @ [images, _, groups, _] =
            [&[1, 2][..], &[16, 300], &[3, 32], &[2, 4, 10]].map(|sizes| graph.choose(sizes));
        let x = graph.add_input(F32, &shape, SMALL_FLOATS);
        let means = graph.add_input(F32, &[images, 1, groups, 1], SMALL_FLOATS);
        let centered = graph.add_binary("sub", &x, &means);
        let squares = graph.add_binary("mul", &centered, &centered);
        let result = graph.reduce("reduce_sum", &squares, 1, "");
        check_optimized(&graph, &result, 0.0);
    }
}

#[test]
fn functions_of_column_sums_run_once() {
    for (name, element, tolerance) in [("log", F32, 1e-6), ("reciprocal", F16, 2e-3)] {
        let mut graph = Graph::new(0);
        let x = graph.add_input(element, &[2, 21, 130], Data::Multiples(1, 8, 0.125));
        let sums = graph.reduce("reduce_sum", &x, 1, "");
        let factors = graph.add_elementwise(name, &[&sums], "");
        let result = graph.add_binary("mul", &x, &factors);
        assert_eq!(check_results(&graph, &[&result], tolerance), ["reduce_sum", name, "mul"]);
    }
}

#[test]
fn transposes_of_narrow_matrices() {
    let mut zip_count = 0;
    for seed in get_seeds(120) {
        let mut graph = Graph::new(seed);
        let element = [I8, I8, I16, F32, I64][seed as usize % 5];
        let length = 16 / element.size();
        let (short, long) = (graph.choose(&[2, 4, 8, 16]), graph.choose(&[64, 131, 9001]));
        let shape = match graph.random.usize(..3) {
            0 => [graph.choose(&[1, 3]), short, long],
            1 => [graph.choose(&[1, 3]), long, short],
            _ => {
                [graph.choose(&[9, 259]), length + graph.random.usize(..length), short.max(length)]
            }
        };
        let whole =
            graph.add_input(element, &[shape[0] + 1, shape[1], shape[2]], Data::SpecialValues);
        let x = graph.slice(&whole, &shape);
        let mut result = graph.transpose(&x, &[0, 2, 1]);
        // The copy also converts the encoding.
        if element == I8 && graph.random.bool() {
            let image = graph.reshape(&result, &[&[1], &result.shape[..]].concat());
            let pad = graph.random.usize(..2);
            let attributes = format!(
                "kernel = array<i64: 1, {}>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, {pad}, 0>",
                1 + pad
            );
            result = graph.add_op("max_pool2d", &[&image], &attributes, I8, &image.shape);
        }
        zip_count += usize::from(check_optimized(&graph, &result, 0.0).contains(&"zip_transpose"));
    }
    assert!(zip_count >= 30, "only {zip_count} programs have a zipped transpose");
}

#[test]
fn a_few_parts_are_concatenated_in_one_step() {
    let mut single_step_count = 0;
    for seed in get_seeds(60) {
        let mut graph = Graph::new(seed);
        let (element, part_count) = (graph.choose(&[I8, I16, F32]), graph.random.usize(2..=4));
        let shape = [graph.choose(&[1, 3]), graph.choose(&[701, 6007]), graph.random.usize(1..6)];
        let margin = graph.choose(&[0, 0, 0, 1]);
        let parts = Vec::from_iter((0..part_count).map(|_| {
            let add = graph.choose(&[Graph::add_input, Graph::add_input, Graph::add_constant]);
            let whole =
                add(&mut graph, element, &shape.map(|size| size + margin), Data::SpecialValues);
            graph.slice(&whole, &shape)
        }));
        let mut result = graph.concat(&Vec::from_iter(&parts), 2);
        // The step then leaves gaps for the outer operand.
        if graph.sample_bool(0.2) {
            let other = graph.add_input(element, &[shape[0], shape[1], 7], Data::SpecialValues);
            result = graph.concat(&[&other, &result], 2);
        }
        single_step_count +=
            usize::from(check_optimized(&graph, &result, 0.0) == ["shuffled_copy"]);
    }
    assert!(single_step_count >= 20, "only {single_step_count} programs have one step");
}

#[test]
fn reductions_of_many_small_matrices() {
    let kinds =
        [("reduce_sum", F32), ("reduce_max", F32), ("reduce_min", I32), ("reduce_max", I16)];
    for ((name, element), seed) in kinds.into_iter().cycle().zip(get_seeds(16)) {
        let mut graph = Graph::new(seed);
        let shape = [&[33, 50][..], &[48, 64], &[2, 3, 4, 10]].map(|sizes| graph.choose(sizes));
        let x = graph.add_input(element, &shape, get_default_data(element));
        let result = graph.reduce(name, &x, 1, "");
        let labels = check_results(&graph, &[&result], 0.0);
        assert!(!labels[0].contains(name) && !labels[0].contains("transpose"), "{labels:?}");
    }
}

/// Most of these programs run on flat blocks, or merge their small matrices.
#[test]
fn broadcasts_along_rows_of_a_few_vectors() {
    for seed in get_seeds(160) {
        let mut graph = Graph::new(seed);
        graph.config.max_elements = 100_000;
        let shape = [&[1, 2, 9][..], &[3, 37, 130], &[5, 16, 17, 24, 49, 100]]
            .map(|sizes| graph.choose(sizes));
        let (element, margin) = (graph.choose(&ELEMENT_TYPES), graph.choose(&[0, 0, 3]));
        let whole = graph.add_input(element, &shape.map(|size| size + margin), Data::SpecialValues);
        let mut values = vec![graph.slice(&whole, &shape)];
        for _ in 0..graph.random.usize(2..7) {
            let last = values[values.len() - 1].clone();
            values.push(add_exact_op(&mut graph, &last, &shape));
        }
        check_chain(&mut graph, &values);
    }
}

#[test]
fn softmax_across_rows_stores_its_exponentials() {
    for (seed, (element, tolerance)) in
        get_seeds(8).zip([(F32, 1e-5), (F16, 4e-3)].into_iter().cycle())
    {
        let mut graph = Graph::new(seed);
        let shape = [graph.choose(&[2, 3]), graph.choose(&[21, 40]), graph.choose(&[100, 131])];
        let x = graph.add_input(element, &shape, SMALL_FLOATS);
        let powers = graph.add_elementwise("exp", &[&x], "");
        let sums = graph.reduce("reduce_sum", &powers, 1, "");
        let factors = graph.add_elementwise("reciprocal", &[&sums], "");
        let result = graph.add_binary("mul", &powers, &factors);
        assert_eq!(
            check_results(&graph, &[&result], tolerance),
            ["exp", "reduce_sum", "reciprocal", "mul"]
        );
    }
}

#[test]
fn transposes_of_many_short_axes() {
    let mut staged_count = 0;
    for seed in get_seeds(80) {
        let mut graph = Graph::new(seed);
        let mut shape =
            Vec::from_iter((0..graph.random.usize(2..5)).map(|_| graph.random.usize(2..8)));
        shape.insert(graph.random.usize(..=shape.len()), graph.choose(&[13, 40, 70]));
        let (element, margin) = (graph.choose(&[I8, I8, I16, F32]), graph.choose(&[0, 0, 1]));
        let whole = graph.add_input(
            element,
            &Vec::from_iter(shape.iter().map(|size| size + margin)),
            Data::SpecialValues,
        );
        let (x, permutation) = (graph.slice(&whole, &shape), graph.sample_permutation(shape.len()));
        let mut result = graph.transpose(&x, &permutation);
        // The first stage also converts the encoding.
        if element == I8 && shape.len() == 4 {
            result = add_layer(&mut graph, &result, LayerKind::MaxPool);
            check_optimized(&graph, &result, 0.0);
        } else {
            staged_count += usize::from(check_optimized(&graph, &result, 0.0).len() > 1);
        }
    }
    assert!(staged_count >= 8, "only {staged_count} transposes have several stages");
}
