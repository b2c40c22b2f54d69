//! Elementwise ops, casts and reductions on 8-bit and 16-bit types, in rows that are long enough for their
//! conversions to be merged.

use crate::check::{check_chain, check_optimized, get_seeds};
use crate::graph::{Data, Graph};
use crate::rules::exact::add_exact_op;
use tosa_opt::ElementType::{Bf16, Bool, F16, F32, I8, I16, I32};

/// Rows of whole tiles, rows with a partial one, and rows of several blocks.
fn sample_shape(graph: &mut Graph) -> [usize; 2] {
    [graph.choose(&[1, 2, 5]), graph.choose(&[64, 192, 513, 560, 639, 4111])]
}

#[test]
fn casts_between_all_types() {
    const LIMITS: &[f64] = &[0.0, 0.5, 1.5, -2.5, 126.5, 127.5, -128.5, 32767.5, -32768.5, -4e4];
    let types = [Bool, I8, I16, I32, F16, Bf16, F32];
    let pairs = types.into_iter().flat_map(|source| types.map(|target| (source, target)));
    for ((source, target), seed) in pairs.filter(|(a, b)| a != b).cycle().zip(get_seeds(84)) {
        let mut graph = Graph::new(seed);
        let shape = sample_shape(&mut graph);
        let has_limits = source.is_float() && seed % 84 >= 42;
        let data = if has_limits { Data::OneOf(LIMITS) } else { Data::SpecialValues };
        let x = graph.add_input(source, &shape, data);
        let result = graph.cast(&x, target);
        check_optimized(&graph, &result, 0.0);
    }
}

#[test]
fn chains_of_exact_ops() {
    for seed in get_seeds(250) {
        let mut graph = Graph::new(seed);
        let (shape, element) = (sample_shape(&mut graph), graph.choose(&[I8, I16, F16, Bf16]));
        let mut values = vec![graph.add_input(element, &shape, Data::SpecialValues)];
        if !element.is_float() && graph.random.bool() {
            values.push(graph.cast(&values[0], I32));
        }
        for _ in 0..graph.random.usize(1..4) {
            let last = values[values.len() - 1].clone();
            values.push(add_exact_op(&mut graph, &last, &shape));
        }
        check_chain(&mut graph, &values);
    }
}

#[test]
fn extrema_of_bytes() {
    for seed in get_seeds(120) {
        let mut graph = Graph::new(seed);
        let (axis, mut shape) = (graph.random.usize(..2), [graph.choose(&[3, 17, 64, 77, 300]); 2]);
        shape[axis] = graph.choose(&[2, 3, 4, 19, 41, 64, 65, 130]);
        let name = graph.choose(&["reduce_max", "reduce_min", "reduce_any", "reduce_all"]);
        // Each result has about one element that differs from the rest, so that every position matters.
        let (element, common) = match name {
            "reduce_any" => (Bool, 0),
            "reduce_all" => (Bool, 1),
            "reduce_max" => (I8, 0x80),
            _ => (I8, 0x7f),
        };
        let bits = Vec::from_iter((0..shape[0] * shape[1]).map(|_| {
            match (graph.random.usize(..shape[axis]), element) {
                (0, Bool) => common ^ 1,
                (0, _) => graph.random.u64(..256),
                _ => common,
            }
        }));
        let x = graph.add_input_bits(element, &shape, &bits);
        let result = graph.reduce(name, &x, axis, "");
        check_optimized(&graph, &result, 0.0);
    }
}

#[test]
fn ops_that_need_no_rounding() {
    let kinds = [
        ("abs", I8, 1),
        ("abs", Bf16, 1),
        ("floor", Bf16, 1),
        ("maximum", Bf16, 2),
        ("minimum", Bf16, 2),
    ];
    for ((name, element, operand_count), seed) in kinds.into_iter().cycle().zip(get_seeds(15)) {
        let mut graph = Graph::new(seed);
        let shape = sample_shape(&mut graph);
        let [x, y] = [(); 2].map(|()| graph.add_input(element, &shape, Data::SpecialValues));
        let result = graph.add_elementwise(name, &[&x, &y][..operand_count], "");
        check_optimized(&graph, &result, 0.0);
    }
}

#[test]
fn reductions_widen_their_operand() {
    let names = ["reduce_max", "reduce_min", "reduce_sum"];
    let kinds = [F16, Bf16, I16].into_iter().flat_map(|element| names.map(|name| (name, element)));
    for ((name, element), seed) in kinds.take(8).cycle().zip(get_seeds(64)) {
        let mut graph = Graph::new(seed);
        let shape = [graph.choose(&[2, 19, 40]), graph.choose(&[64, 513, 639])];
        // These sums are exact.
        let data =
            if name == "reduce_sum" { Data::Multiples(-1, 1, 1.0) } else { Data::SpecialValues };
        let (x, axis) = (graph.add_input(element, &shape, data), graph.random.usize(..2));
        let result = graph.reduce(name, &x, axis, "");
        check_optimized(&graph, &result, 0.0);
    }
}
