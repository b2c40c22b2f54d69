//! Decomposing a float transposed convolution keeps its infinities and NaNs.

use fastrand::Rng;
use tosa_opt::dialect::OpKind;
use tosa_opt::{Backend, Tensor};

use super::{assert_identical, count_ops, parse, run_module, run_pass};

/// Returns small integers, whose sums are exact in any order, with a few infinities.
fn generate_tensor(rng: &mut Rng, shape: [usize; 4]) -> Tensor {
    let generate = |_| if rng.u8(..16) == 0 { f32::INFINITY } else { rng.i8(-4..5).into() };
    Tensor::new(&shape, &(0..shape.iter().product()).map(generate).collect::<Vec<f32>>()).unwrap()
}

fn format_type([a, b, c, d]: [usize; 4]) -> String {
    format!("tensor<{a}x{b}x{c}x{d}xf32>")
}

#[test]
fn transposed_convolution_keeps_non_finite_values() {
    for seed in 0..100 {
        let mut rng = Rng::with_seed(seed);
        let input_shape = [2, rng.usize(2..4), rng.usize(2..4), 2];
        let weight_shape = [3, rng.usize(2..6), rng.usize(2..6), 2];
        let strides = [rng.usize(1..5), rng.usize(1..5)];
        let pads: [isize; 4] = std::array::from_fn(|_| rng.isize(-1..3));
        let [height, width] = [0, 1].map(|axis| {
            let size = (input_shape[axis + 1] - 1) * strides[axis] + weight_shape[axis + 1];
            size.saturating_add_signed(pads[2 * axis] + pads[2 * axis + 1])
        });
        let [input, weight, output] =
            [input_shape, weight_shape, [2, height, width, 3]].map(format_type);
        let ([top, bottom, left, right], [stride_y, stride_x]) = (pads, strides);
        let mut module = parse(&format!(
            r#"func.func @main(%x: {input}, %w: {weight}) -> {output} {{
              %z = "tosa.const"() <{{values = dense<0.0> : tensor<1xf32>}}> : () -> tensor<1xf32>
              %b = "tosa.const"() <{{values = dense<[1.0, 2.0, 3.0]> : tensor<3xf32>}}> : () -> tensor<3xf32>
              %y = tosa.transpose_conv2d %x, %w, %b, %z, %z {{acc_type = f32,
                out_pad = array<i64: {top}, {bottom}, {left}, {right}>,
                stride = array<i64: {stride_y}, {stride_x}>
              }} : ({input}, {weight}, tensor<3xf32>, tensor<1xf32>, tensor<1xf32>) -> {output}
              return %y : {output}
            }}"#
        ));
        let inputs = [input_shape, weight_shape].map(|shape| generate_tensor(&mut rng, shape));
        let expected = run_module(module.clone(), Backend::Reference, &inputs);
        run_pass(&mut module, "tosa-optional-decompositions", "");
        assert_eq!(count_ops(&module, OpKind::TransposeConv2d), 0, "seed {seed}");
        assert_identical(
            &run_module(module, Backend::Reference, &inputs),
            &expected,
            &format!("seed {seed}"),
        );
    }
}
