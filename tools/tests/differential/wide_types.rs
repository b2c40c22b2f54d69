//! Elementwise ops, reductions and casts on 64-bit types.

use crate::check::{check_optimized, get_seeds};
use crate::graph::{Data, Graph, get_default_data};
use tosa_opt::ElementType::{Bf16, F16, F32, F64, I8, I16, I32, I48, I64};

#[test]
fn integer_ops() {
    let names =
        ["abs", "bitwise_not", "maximum", "minimum", "bitwise_and", "bitwise_or", "bitwise_xor"];
    for (name, seed) in names.into_iter().cycle().zip(get_seeds(21)) {
        let mut graph = Graph::new(seed);
        let shape = graph.sample_shape();
        let [x, y] = [(); 2].map(|()| graph.add_input(I64, &shape, Data::SpecialValues));
        let operand_count = if matches!(name, "abs" | "bitwise_not") { 1 } else { 2 };
        let result = graph.add_elementwise(name, &[&x, &y][..operand_count], "");
        check_optimized(&graph, &result, 0.0);
    }
}

#[test]
fn integer_reductions() {
    let kinds =
        [("reduce_sum", I64), ("reduce_max", I64), ("reduce_min", I64), ("reduce_product", I32)];
    for ((name, element), seed) in kinds.into_iter().cycle().zip(get_seeds(32)) {
        let mut graph = Graph::new(seed);
        let shape = graph.sample_shape();
        // A long product of random factors would be 0.
        let data =
            if element == I32 { Data::OneOf(&[-3.0, -1.0, 1.0, 5.0]) } else { Data::SpecialValues };
        let (x, axis) = (graph.add_input(element, &shape, data), graph.random.usize(..shape.len()));
        let result = graph.reduce(name, &x, axis, "");
        check_optimized(&graph, &result, 0.0);
    }
}

#[test]
fn casts_round_and_saturate() {
    let to_integers = [I8, I16, I32, I48, I64].map(|element| (F64, element));
    let others = [(F32, I64), (F16, I64), (Bf16, I48), (I64, F64), (I64, F16), (I32, F16)];
    let others = others.into_iter().chain([(F64, F16), (F64, Bf16), (I32, Bf16), (I64, Bf16)]);
    for (source, target) in to_integers.into_iter().chain(others) {
        const LIMITS: &[f64] = &[0.5, 1.5, -2.5, 2049.0, 65519.0, 65520.0, -3e14, 1e19, -1e19];
        // Vectors of magnitudes below 2^30 or 2^51 have a conversion of their own.
        const BELOW_I32: &[f64] = &[-0.5, 2.5, -3.5, 1_073_741_823.5, -1_073_741_823.75];
        const BELOW_I52: &[f64] = &[-1.5, 2_147_483_647.5, -5e9, 2_251_799_813_685_247.5, -2e15];
        let values = [LIMITS, BELOW_I32, BELOW_I52].map(Data::OneOf);
        for data in values.into_iter().chain([Data::SpecialValues]) {
            let mut graph = Graph::new(0);
            let x = graph.add_input(source, &[300], data);
            let result = graph.cast(&x, target);
            check_optimized(&graph, &result, 0.0);
        }
    }
}

/// Each value is a tie of the result type, plus or minus a part that `f32` or `f64` would round away.
#[test]
fn casts_to_16_bit_floats_round_once() {
    let integers = |bits: u32| {
        [257, 259, -257, -259].map(|tie: i64| tie << bits).map(|tie| [tie - 1, tie, tie + 1])
    };
    let floats =
        |ties: [f64; 3]| ties.map(|tie| tie.to_bits() as i64).map(|tie| [tie - 1, tie, tie + 1]);
    for (source, target, values) in [
        (I32, Bf16, integers(22).concat()),
        (I32, Bf16, [integers(15), integers(16), integers(17)].concat().concat()),
        (I64, Bf16, (1..=54).flat_map(integers).flatten().collect()),
        (
            I64,
            Bf16,
            (0..64)
                .flat_map(|bits| {
                    [1 << bits, -1 << bits, (-1 << bits) ^ -1, (-1_i64 << bits).wrapping_sub(1)]
                })
                .collect(),
        ),
        (
            F64,
            Bf16,
            floats([2_f64.powi(-134), -(2_f64.powi(-135)), 511.0 * 2_f64.powi(119)]).concat(),
        ),
        (F64, Bf16, floats([257.0, -259.0, 1.5 * 2_f64.powi(-133)]).concat()),
        (F64, F16, floats([2049.0, -65520.0, 2_f64.powi(-25)]).concat()),
    ] {
        let mut graph = Graph::new(0);
        let bits = Vec::from_iter(values.iter().map(|&value| value as u64));
        let x = graph.add_input_bits(source, &[bits.len()], &bits);
        let result = graph.cast(&x, target);
        check_optimized(&graph, &result, 0.0);
    }
}

#[test]
fn float_products_have_the_reference_bits() {
    for seed in get_seeds(30) {
        let mut graph = Graph::new(seed);
        let [count, rows, depth, columns] =
            [1..3, 2..140, 1..40, 4..20].map(|range| graph.random.usize(range));
        let data = graph.choose(&[get_default_data(F64), Data::SpecialValues]);
        let [left, right] = [[rows, depth], [depth, columns]].map(|[height, width]| {
            if graph.random.bool() {
                return graph.add_input(F64, &[count, height, width], data);
            }
            let transposed = graph.add_input(F64, &[count, width, height], data);
            graph.transpose(&transposed, &[0, 2, 1])
        });
        let result = graph.multiply_matrices(&left, &right);
        assert_eq!(check_optimized(&graph, &result, 0.0), ["f64_gemm"]);
    }
}

#[test]
fn float_functions_and_extrema() {
    let unary = ["exp", "log", "tanh", "rsqrt", "floor", "ceil", "abs", "negate"];
    let names = unary.into_iter().chain(["maximum", "minimum", "reduce_max", "reduce_min"]);
    for (name, seed) in names.cycle().zip(get_seeds(60)) {
        let mut graph = Graph::new(seed);
        let (shape, nan_mode) = (graph.sample_shape(), graph.sample_nan_mode(F64));
        let [x, y] = [(); 2].map(|()| graph.add_input(F64, &shape, Data::SpecialValues));
        let result = match name {
            "negate" => graph.negate(&x),
            "maximum" | "minimum" => {
                graph.add_elementwise(name, &[&x, &y], nan_mode.trim_end_matches(", "))
            }
            "reduce_max" | "reduce_min" => {
                graph.reduce(name, &x, seed as usize / 12 % shape.len(), nan_mode)
            }
            _ => graph.add_elementwise(name, &[&x], ""),
        };
        check_optimized(&graph, &result, 0.0);
    }
}
