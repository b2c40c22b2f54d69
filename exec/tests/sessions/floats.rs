//! Elementwise `f32` results that a comparison with a tolerance would miss.

use crate::load_model_with;
use tosa_exec::{Backend, Options, Tensor};
use tosa_runtime::simd::Level;

/// Runs `body`, which computes `%y` from `%x` and writes their type as `TYPE`, with the reference back
/// end and on every instruction set.
fn run_on_all_kernels(body: &str, inputs: &[f32]) -> Vec<Vec<f32>> {
    let text = format!("func.func @main(%x: TYPE) -> TYPE {{\n{body}\nreturn %y : TYPE\n}}")
        .replace("TYPE", &format!("tensor<{}xf32>", inputs.len()));
    let run_with = |options| {
        let mut session = load_model_with(&text, options).unwrap().session().unwrap();
        let outputs = session.run(&[Tensor::new(&[inputs.len()], inputs).unwrap()]).unwrap();
        outputs[0].values().unwrap().to_vec()
    };
    let reference = Options { backend: Backend::Reference, threads: 1, ..Options::default() };
    let optimized =
        Level::available().map(|level| Options { level, threads: 1, ..Options::default() });
    optimized.chain([reference]).map(run_with).collect()
}

fn format_constant(name: &str, value: f32) -> String {
    let (bits, ty) = (value.to_bits(), "tensor<1xf32>");
    format!("%{name} = \"tosa.const\"() <{{values = dense<{bits:#010X}> : {ty}}}> : () -> {ty}\n")
}

#[track_caller]
fn assert_same_bits(body: &str, inputs: &[f32], expected: &[f32]) {
    for actual in run_on_all_kernels(body, inputs) {
        // `Debug` distinguishes all floats but NaNs.
        assert_eq!(format!("{actual:?}"), format!("{expected:?}"), "{body}");
    }
}

#[test]
fn pow_with_a_constant_exponent_agrees_with_c() {
    let magnitudes = [
        0.0,
        1e-40,
        6e-20,
        0.25,
        1.0,
        1.1,
        3.0,
        9.0,
        2_f32.powi(70),
        3e38,
        f32::INFINITY,
        f32::NAN,
    ];
    let inputs = Vec::from_iter(magnitudes.into_iter().flat_map(|x| [x, -x]));
    for exponent in (-17..=17_i8).map(f32::from).chain([0.5, -0.5, 1.5]) {
        let body =
            format_constant("c", exponent) + "%y = tosa.pow %x, %c : (TYPE, tensor<1xf32>) -> TYPE";
        for results in run_on_all_kernels(&body, &inputs) {
            for (&x, actual) in inputs.iter().zip(results) {
                let exact = f64::from(x).powf(exponent.into());
                let expected = exact as f32;
                let max_distance = if f64::from(expected) == exact { 0 } else { 2 };
                let is_close = actual.to_bits().abs_diff(expected.to_bits()) <= max_distance;
                assert!(
                    if expected.is_nan() { actual.is_nan() } else { is_close },
                    "{x:e} ^ {exponent} is {actual:e}, not {expected:e}"
                );
            }
        }
    }
}

#[test]
fn negative_zero_is_less_than_positive_zero() {
    let inputs = [-0.0, 0.0, -1.0, 1.0];
    for (op, bound, expected) in [
        ("maximum", 0.0, [0.0, 0.0, 0.0, 1.0]),
        ("maximum", -0.0, [-0.0, 0.0, -0.0, 1.0]),
        ("minimum", 0.0, [-0.0, 0.0, -1.0, 0.0]),
        ("minimum", -0.0, [-0.0, -0.0, -1.0, -0.0]),
    ] {
        for nan_mode in ["PROPAGATE", "IGNORE"] {
            let constant = format_constant("c", bound);
            for operation in [
                format!("{op} %x, %c {{nan_mode = {nan_mode}}} : (TYPE, tensor<1xf32>)"),
                format!("{op} %c, %x {{nan_mode = {nan_mode}}} : (tensor<1xf32>, TYPE)"),
            ] {
                let body = format!("{constant}%y = tosa.{operation} -> TYPE");
                assert_same_bits(&body, &inputs, &expected);
            }
            let [min, max] = if op == "maximum" { [bound, 6.0] } else { [-6.0, bound] };
            let bounds = format!("min_val = {min:?} : f32, max_val = {max:?} : f32");
            let body =
                format!("%y = tosa.clamp %x {{{bounds}, nan_mode = {nan_mode}}} : (TYPE) -> TYPE");
            assert_same_bits(&body, &inputs, &expected);
        }
    }
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod flush_to_zero {
    use super::{assert_same_bits, format_constant};
    use std::arch::asm;
    use std::fmt::Write;

    /// Runs `test` on a new thread that flushes subnormal operands and results to zero.
    fn run_with_flushing(test: fn()) {
        let thread = std::thread::spawn(move || {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: this sets only FTZ and DAZ, as a host program may, on a thread that ends here.
            unsafe {
                asm!("ldmxcsr [{}]", in(reg) &0x9fc0_u32)
            };
            #[cfg(target_arch = "aarch64")]
            // SAFETY: this sets only FZ, as a host program may, on a thread that ends here.
            unsafe {
                asm!("msr fpcr, {}", in(reg) 1_u64 << 24)
            };
            assert!(std::hint::black_box(1e-40_f32) == 0.0, "the flags are not set");
            test();
        });
        thread.join().unwrap();
    }

    #[test]
    fn bucketize_counts_a_zero_threshold() {
        run_with_flushing(|| {
            let mut body = String::from(
                r#"%thresholds = "tosa.const"() <{values = dense<[-1.0, 0.0, 1.0]> : tensor<3xf32>}> : () -> tensor<3xf32>
%size = tosa.const_shape {values = dense<1> : tensor<1xindex>} : () -> !tosa.shape<1>
"#,
            );
            for i in 0..4 {
                write!(body, "%start{i} = tosa.const_shape {{values = dense<{i}> : tensor<1xindex>}} : () -> !tosa.shape<1>
%x{i} = tosa.slice %x, %start{i}, %size : (TYPE, !tosa.shape<1>, !tosa.shape<1>) -> tensor<1xf32>
%is_above{i} = tosa.greater_equal %x{i}, %thresholds : (tensor<1xf32>, tensor<3xf32>) -> tensor<3xi1>
%ones{i} = tosa.cast %is_above{i} : (tensor<3xi1>) -> tensor<3xi32>
%count{i} = tosa.reduce_sum %ones{i} {{axis = 0 : i32}} : (tensor<3xi32>) -> tensor<1xi32>
").unwrap();
            }
            body += "%counts = tosa.concat %count0, %count1, %count2, %count3 {axis = 0 : i32} : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
%y = tosa.cast %counts : (tensor<4xi32>) -> TYPE";
            assert_same_bits(&body, &[0.0, -0.0, f32::NAN, 1.0], &[2.0, 2.0, 0.0, 3.0]);
        });
    }

    #[test]
    fn subnormal_f16_values_are_kept() {
        run_with_flushing(|| {
            let body = "%narrow = tosa.cast %x : (TYPE) -> tensor<2xf16>
%sum = tosa.add %narrow, %narrow : (tensor<2xf16>, tensor<2xf16>) -> tensor<2xf16>
%y = tosa.cast %sum : (tensor<2xf16>) -> TYPE";
            let unit = 2_f32.powi(-24);
            assert_same_bits(body, &[unit, -2.6 * unit], &[2.0 * unit, -6.0 * unit]);
        });
    }

    #[test]
    fn pow_has_no_subnormal_intermediate_value() {
        run_with_flushing(|| {
            let body =
                format_constant("c", -2.0) + "%y = tosa.pow %x, %c : (TYPE, tensor<1xf32>) -> TYPE";
            let x = 1.5 * 2_f32.powi(-64);
            assert_same_bits(&body, &[x], &[f64::from(x).powi(-2) as f32]);
        });
    }
}
