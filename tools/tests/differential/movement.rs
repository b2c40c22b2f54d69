//! Ops that only move or interpolate elements.

use crate::check::{check_chain, check_optimized, check_results, get_seeds};
use crate::graph::{Data, Graph};
use crate::rules::exact::add_exact_movement;
use crate::rules::layers::{LayerKind, add_layer};
use crate::rules::movement::{ResizeAxis, resize};
use crate::rules::views::{compute_separable_indices, interpolate};
use tosa_opt::ElementType::{Bool, F16, F32, I8, I16, I32, I64};

#[test]
fn movement_chains() {
    for seed in get_seeds(200) {
        let mut graph = Graph::new(seed);
        graph.config.max_elements = 400_000;
        let element = graph.choose(&[I8, I16, I32, I64, F32]);
        let shape = if seed % 25 == 0 { vec![290, 310] } else { graph.sample_shape() };
        let mut values = vec![graph.add_input(element, &shape, Data::SpecialValues)];
        for _ in 0..graph.random.usize(1..6) {
            let last = values[values.len() - 1].clone();
            let name = if element == F32 { "abs" } else { "bitwise_not" };
            values.extend(match graph.random.u8(..9) {
                0 => Some(graph.add_elementwise(name, &[&last], "")),
                _ => add_exact_movement(&mut graph, &last),
            });
        }
        check_chain(&mut graph, &values);
    }
}

#[test]
fn resizes() {
    for seed in get_seeds(40) {
        let mut graph = Graph::new(seed);
        let shape = [
            graph.random.usize(1..3),
            graph.random.usize(2..7),
            graph.random.usize(2..7),
            graph.choose(&[1, 3, 16, 21]),
        ];
        let element = graph.choose(&[F32, I8]);
        let x = graph.add_input(element, &shape, Data::Multiples(-99, 99, 0.1));
        let factor = graph.random.i64(1..4);
        let ([numerator, denominator], offset, border) = graph.choose(&[
            ([2 * factor, 2], 1 - factor, factor - 1),
            ([factor, 1], 0, 0),
            ([factor, 1], 0, factor - 1),
        ]);
        let (axis, is_bilinear) =
            (ResizeAxis { numerator, denominator, offset, border }, graph.random.bool());
        let resized = resize(&mut graph, &x, [axis; 2], is_bilinear);
        check_results(&graph, &[&resized], 1e-6);
    }
}

#[test]
fn gathers_with_separable_indices() {
    for seed in get_seeds(30) {
        let mut graph = Graph::new(seed);
        let (shape, element) = ([3, 5, graph.choose(&[2, 19])], graph.choose(&[I8, F32, I64]));
        let x = graph.add_input(element, &shape, Data::SpecialValues);
        let axes = graph.choose(&[[0, 1, 2], [2, 0, 1]]);
        let x = graph.transpose(&x, &axes);
        let positions = Vec::from_iter(x.shape.iter().map(|&size| match graph.random.usize(..3) {
            0 => (0..7).map(|_| graph.random.usize(..size)).collect(),
            step => (0..size).step_by(step).collect(),
        }));
        let mut indices = compute_separable_indices(&x.shape, &positions);
        if seed % 5 == 0 {
            indices[0] = graph.choose(&[1, 9999]);
        }
        let result =
            graph.gather_elements(&x, &indices, &Vec::from_iter(positions.iter().map(Vec::len)));
        check_results(&graph, &[&result], 0.0);
    }
}

#[test]
fn planar_images_are_interleaved() {
    for (channel_count, element) in
        (1..6).flat_map(|channel_count| [F32, F16, I8].map(|element| (channel_count, element)))
    {
        let mut graph = Graph::new(0);
        let planes = graph.add_input(element, &[channel_count, 3, 37], Data::SpecialValues);
        let pixels = graph.transpose(&planes, &[1, 2, 0]);
        check_results(&graph, &[&pixels], 0.0);
    }
}

#[test]
fn exported_bilinear_interpolation_is_one_step() {
    for seed in get_seeds(12) {
        let mut graph = Graph::new(seed);
        let shape = [2, graph.choose(&[3, 20]), 4, 5];
        let x = graph.add_input(F32, &shape, Data::SpecialValues);
        let [rows, columns] = [(2, 7), (3, graph.choose(&[9, 70]))].map(|(axis, count)| {
            [(); 2].map(|()| Vec::from_iter((0..count).map(|_| graph.random.usize(..shape[axis]))))
        });
        // If the two rows use different columns, the pattern is not an interpolation.
        let is_regular = seed % 4 > 0;
        let positions = [0, 1].map(|row| {
            [0, 1].map(|column| {
                let column = if is_regular || row == 0 { column } else { 1 - column };
                [&rows[row][..], &columns[column]]
            })
        });
        let result = interpolate(&mut graph, &x, [2, 3], positions);
        assert_eq!(
            check_results(&graph, &[&result], 0.0).contains(&"interpolate".to_owned()),
            is_regular
        );
    }
}

#[test]
fn chained_concatenations_share_a_buffer() {
    let mut graph = Graph::new(0);
    let x = graph.add_input(F32, &[3, 5, 7], Data::Multiples(-8, 8, 0.125));
    let mut parts =
        vec![graph.add_elementwise("abs", &[&x], ""), graph.add_elementwise("floor", &[&x], "")];
    for _ in 0..5 {
        let concatenated = graph.concat(&Vec::from_iter(&parts), 2);
        parts.push(graph.reduce("reduce_sum", &concatenated, 2, ""));
    }
    let result = graph.concat(&Vec::from_iter(&parts), 2);
    let steps = check_results(&graph, &[&result], 0.0);
    assert!(!steps.contains(&"copy".to_owned()), "{steps:?}");
}

#[test]
fn composed_gathers_are_one_step() {
    for seed in get_seeds(8) {
        let mut graph = Graph::new(seed);
        let mut x = graph.add_input(F32, &[1, 20, 1], Data::SpecialValues);
        for count in [35, 12, 50] {
            let (element, rows) = (graph.choose(&[I32, I64]), x.shape[1] as i64);
            let indices =
                graph.add_constant(element, &[1, count], Data::Multiples(0, rows - 1, 1.0));
            let row = graph.add_op("gather", &[&x, &indices], "", F32, &[1, count, 1]);
            let flat = graph.reshape(&row, &[count]);
            x = graph.reshape(&flat, &row.shape);
        }
        assert_eq!(check_results(&graph, &[&x], 0.0), ["gather"]);
    }
}

#[test]
fn tiled_coordinates_are_added_as_broadcasts() {
    for seed in get_seeds(12) {
        let mut graph = Graph::new(seed);
        let full_shape = [graph.choose(&[1, 2]), 5, graph.choose(&[3, 19]), 1];
        let (count, spans_all) = (full_shape.iter().product(), seed % 3 > 0);
        let coordinates = Vec::from_iter((0..3).map(|axis| {
            let varies = |other: usize| other == axis && (spans_all || axis != 1);
            let shape = [0, 1, 2, 3].map(|index| if varies(index) { full_shape[index] } else { 1 });
            let coordinate = graph.add_input(I32, &shape, Data::Multiples(-9, 9, 1.0));
            graph.tile(&coordinate, &[0, 1, 2, 3].map(|index| full_shape[index] / shape[index]))
        }));
        let concatenated = graph.concat(&Vec::from_iter(&coordinates), 3);
        let rows = graph.reshape(&concatenated, &[count, 3]);
        let strides = graph.add_constant(I32, &[1, 3], Data::Multiples(-1000, 1000, 1.0));
        let shift = graph.add_scalar(I8, 0);
        let products = graph.add_op("mul", &[&rows, &strides, &shift], "", I32, &rows.shape);
        let indices = graph.reduce("reduce_sum", &products, 1, "");
        let steps = check_results(&graph, &[&indices, &coordinates[0]], 0.0);
        assert_eq!(steps.iter().any(|step| step.contains("reduce_sum")), !spans_all, "{steps:?}");
    }
}

/// A skip connection or a channel shuffle with the channels first, as PyTorch exports them.
#[test]
fn concatenations_between_layers() {
    for seed in get_seeds(60) {
        let (mut graph, element) = (Graph::new(seed), [F32, I8][seed as usize % 2]);
        let [batch, height, width] = [2, 9, 9].map(|max| graph.random.usize(1..=max));
        let channel_count = graph.choose(&[3, 16, 29, 70]);
        let parts = [(); 2].map(|()| {
            // Parts in both orders keep the transposes from cancelling.
            let (has_planes, data) = (graph.sample_bool(0.7), Data::Multiples(-100, 100, 1.0));
            let shape = match has_planes {
                true => [batch, channel_count, height * width],
                false => [batch, height * width, channel_count],
            };
            let x = graph.add_input(element, &shape, data);
            let part = if graph.random.bool() { graph.negate(&x) } else { x };
            if has_planes { part } else { graph.transpose(&part, &[0, 2, 1]) }
        });
        let axis = graph.choose(&[1, 1, 2]);
        let mut planes = graph.concat(&[&parts[0], &parts[1]], axis);
        let shape = [batch, planes.shape[1], planes.shape[2] / width, width];
        if axis == 1 && graph.random.bool() {
            let groups = graph.reshape(&planes, &[batch, 2, channel_count, height * width]);
            planes = graph.transpose(&groups, &[0, 2, 1, 3]);
        }
        planes = graph.reshape(&planes, &shape);
        if graph.random.bool() {
            planes = graph.clamp(&planes, -50, 50, "");
        }
        let image = graph.transpose(&planes, &[0, 2, 3, 1]);
        let result = add_layer(&mut graph, &image, LayerKind::MaxPool);
        check_results(&graph, &[&result], 0.0);
    }
}

#[test]
fn a_select_of_rows_copies_an_input_cache() {
    for seed in get_seeds(30) {
        let mut graph = Graph::new(seed);
        let (element, heads, length) =
            (graph.choose(&[F32, F16, I8]), graph.random.usize(1..4), graph.random.usize(2..40));
        let depth = graph.choose(&[32, 50, 64]);
        let mask = graph.add_input(Bool, &[1, length, 1], Data::OneOf(&[0.0, 0.0, 1.0]));
        let row = graph.add_input(element, &[heads, 1, depth], Data::SpecialValues);
        let cache = graph.add_input(element, &[heads, length, depth], Data::SpecialValues);
        let operands =
            if graph.random.bool() { [&mask, &row, &cache] } else { [&mask, &cache, &row] };
        let result = graph.add_op("select", &operands, "", element, &cache.shape);
        let kernels = check_optimized(&graph, &result, 0.0);
        assert!(kernels.contains(&"masked_copy"), "{kernels:?}");
    }
}
