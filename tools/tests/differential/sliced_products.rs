//! Products of which a later slice keeps only a few rows.

use crate::check::{Tolerance, check_results, check_strict_results, create_plan, get_seeds};
use crate::graph::{Graph, Value, get_default_data};
use crate::rules::activations::{add_clamp, combine_values, requantize};
use crate::rules::layers::add_same_convolution;
use crate::rules::movement::add_reshape;
use tosa_opt::ElementType::{F32, I8};

const TOLERANCE: Tolerance = Tolerance { relative: 1e-4, min_magnitude: 1.0 };

/// Adds a 1x1 convolution or a matmul along the last axis of `x`, whose rank is at least 3.
fn add_product(graph: &mut Graph, x: &Value) -> Value {
    let (&depth, outer_shape) = x.shape.split_last().unwrap();
    let product = if x.shape.len() == 4 && graph.random.bool() {
        add_same_convolution(graph, "conv2d", x, &[depth, 1, 1, depth])
    } else {
        let count = graph.choose(&[1, x.shape[0]]);
        let left = graph.reshape(x, &[count, outer_shape.iter().product::<usize>() / count, depth]);
        let right = graph.add_input(x.element, &[count, depth, depth], get_default_data(x.element));
        let product = graph.multiply_matrices(&left, &right);
        graph.reshape(&product, &x.shape)
    };
    requantize(graph, product)
}

fn add_random_op(graph: &mut Graph, x: &Value) -> Value {
    let axis = graph.random.usize(..x.shape.len());
    match graph.random.u8(..7) {
        0 => add_clamp(graph, x),
        1 => {
            let max = graph.reduce("reduce_max", x, axis, "");
            combine_values(graph, "add", x, &max)
        }
        2 => {
            let mut shape = x.shape.clone();
            shape[axis] = graph.choose(&[1, shape[axis]]);
            let other = graph.add_input(x.element, &shape, get_default_data(x.element));
            combine_values(graph, "add", x, &other)
        }
        3 => {
            let permutation = graph.sample_permutation(x.shape.len());
            graph.transpose(x, &permutation)
        }
        4 => add_reshape(graph, x),
        _ if (3..=5).contains(&x.shape.len()) => {
            let product = add_product(graph, x);
            combine_values(graph, "add", x, &product)
        }
        _ => x.clone(),
    }
}

#[test]
fn only_the_used_rows_are_computed() {
    let (mut program_count, mut narrowed_count) = (0, 0);
    for seed in get_seeds(60) {
        let mut graph = Graph::new(seed);
        let element = graph.choose(&[F32, F32, I8]);
        let shape = [1..3, 2..7, 1..5, 3..7].map(|range| graph.random.usize(range));
        let input = graph.add_input(element, &shape, get_default_data(element));
        let mut x = add_product(&mut graph, &input);
        for _ in 0..graph.random.usize(..5) {
            x = add_random_op(&mut graph, &x);
        }
        let (mut part_shape, axis) = (x.shape.clone(), graph.random.usize(..x.shape.len()));
        part_shape[axis] = graph.choose(&[1, x.shape[axis].div_ceil(2)]);
        let count_macs = |graph: &Graph, result| -> u64 {
            create_plan(graph, &[result]).all_steps().map(|step| step.info.macs).sum()
        };
        let whole_macs = count_macs(&graph, &x);
        let part = graph.slice(&x, &part_shape);
        check_results(&graph, &[&part], TOLERANCE);
        check_strict_results(&graph, &[&part], TOLERANCE);
        narrowed_count += usize::from(count_macs(&graph, &part) < whole_macs);
        program_count += 1;
    }
    assert!(5 * narrowed_count > program_count, "{narrowed_count} of {program_count} are narrowed");
}
