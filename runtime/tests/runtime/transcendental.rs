//! Checks each vector `f32` function against the error that docs/performance.md states.

use tosa_runtime::kernels::elementwise::chain::*;
use tosa_runtime::kernels::elementwise::fused::FusedElementwise;
use tosa_runtime::kernels::elementwise::instruction::{
    Op, Opcode, Operand, OperandAddress, Operation,
};
use tosa_runtime::kernels::elementwise::operations::{CeilF32, FloorF32, PowF32};
use tosa_runtime::simd::Level;
use tosa_runtime::step::{ALIGNMENT, BufferRef, Context, Kernel, OVERREAD_BYTES, StridedRef};
use tosa_runtime::threads::SingleThreaded;

/// Each is tested with both signs, and with its two neighbours.
const SPECIAL_MAGNITUDES: [f32; 16] = [
    0.0,
    1e-40,
    f32::MIN_POSITIVE,
    0.5,
    1.0,
    2.0,
    3.0,
    std::f32::consts::PI,
    87.336_54,
    88.722_84,
    131_072.0,
    8_388_608.0,
    2e7,
    f32::MAX,
    f32::INFINITY,
    f32::NAN,
];

#[derive(Clone, Copy)]
#[repr(align(64))]
struct CacheLine(#[expect(dead_code, reason = "read as bytes")] [u8; ALIGNMENT]);

/// Runs one instruction on `x`, with `y` as the operand of each of `opcodes`.
fn run_operation(
    operation: &'static dyn Operation,
    opcodes: &[Opcode],
    level: Level,
    [x, y]: [&[f32]; 2],
) -> Vec<f32> {
    let (count, tensor_bytes) = (x.len(), size_of_val(x).next_multiple_of(ALIGNMENT));
    let mut lines =
        vec![CacheLine([0; ALIGNMENT]); (3 * tensor_bytes + OVERREAD_BYTES) / ALIGNMENT];
    // SAFETY: a cache line is only bytes, and `lines` is not used again.
    let arena: &mut [u8] = unsafe {
        std::slice::from_raw_parts_mut(lines.as_mut_ptr().cast(), lines.len() * ALIGNMENT)
    };
    for (values, tensor) in [(x, 1), (y, 2)] {
        let elements = arena[tensor * tensor_bytes..].as_chunks_mut().0;
        elements.iter_mut().zip(values).for_each(|(bytes, value)| *bytes = value.to_le_bytes());
    }
    let create_operand = |opcode, area| Operand {
        opcode,
        address: OperandAddress { area, vector_stride: 64, ..Default::default() },
    };
    let mut program = vec![create_operand(Opcode::Load, 2)];
    program.extend(opcodes.iter().map(|&opcode| create_operand(opcode, 3)));
    program.push(create_operand(Opcode::Store(Op(operation)), 1));
    let step = FusedElementwise {
        shape: [1, 1, 1, 1, 1, count],
        block_rows: 1,
        block_columns: count,
        tensors: [0, 1, 2].map(|tensor| StridedRef {
            buffer: BufferRef::Arena(tensor * tensor_bytes),
            offset: 0,
            strides: [0, 0, 0, 0, 0, 4],
        }),
        program,
        prefetched_tensor: 1,
        register_bytes: 0,
        reduces_across_rows: false,
        is_parallel: false,
    };
    let mut context = Context::new(arena, &mut [], &[], level, &SingleThreaded);
    context.set_scratch_offset(3 * tensor_bytes);
    // SAFETY: the three tensors are disjoint ranges of the arena, and the scratch holds four addresses.
    unsafe { step.run(&mut context) }.unwrap();
    arena.as_chunks().0[..count].iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
}

/// The distance between consecutive `f32` at `value`.
fn compute_ulp(value: f64) -> f64 {
    let magnitude = value.abs().clamp(f32::MIN_POSITIVE.into(), f32::MAX.into());
    f64::from_bits(magnitude.to_bits() >> 52 << 52) * f64::from(f32::EPSILON)
}

/// The error of `actual` in ulp. It is infinite for a wrong NaN, infinity or sign.
fn compute_error(actual: f32, expected: f64) -> f64 {
    let has_sign = actual.is_sign_negative() == expected.is_sign_negative();
    if actual.is_nan() || expected.is_nan() {
        if actual.is_nan() == expected.is_nan() { 0.0 } else { f64::INFINITY }
    } else if !has_sign || expected == 0.0 && actual != 0.0 {
        f64::INFINITY
    } else if actual.is_infinite() && actual == expected as f32 {
        0.0
    } else {
        (f64::from(actual) - expected).abs() / compute_ulp(expected)
    }
}

struct UnaryFunction {
    name: &'static str,
    operation: &'static dyn Operation,
    /// The opcodes of the chain, whose second operand is 1.
    opcodes: &'static [Opcode],
    reference: fn(f64) -> f64,
    /// In ulp, except for `sigmoid`.
    max_error: f64,
    /// Whether a subnormal result may be zero.
    flushes: bool,
}

const fn define_function(
    name: &'static str,
    operation: &'static dyn Operation,
    reference: fn(f64) -> f64,
    max_error: f64,
) -> UnaryFunction {
    UnaryFunction {
        name,
        operation,
        opcodes: &[Opcode::Apply],
        reference,
        max_error,
        flushes: false,
    }
}

const UNARY_FUNCTIONS: [UnaryFunction; 12] = [
    define_function("sin", &SinF32, f64::sin, 2.5),
    define_function("cos", &CosF32, f64::cos, 2.5),
    UnaryFunction { flushes: true, ..define_function("exp", &ExpF32, f64::exp, 2.0) },
    define_function("log", &LogF32, f64::ln, 2.0),
    define_function("tanh", &TanhF32, f64::tanh, 2.0),
    define_function("erf", &ErfF32, libm::erf, 2.5),
    UnaryFunction {
        flushes: true,
        ..define_function("sigmoid", &SigmoidF32, |x| 1.0 / (1.0 + (-x).exp()), 2.0)
    },
    UnaryFunction {
        opcodes: &[Opcode::ReverseDiv],
        ..define_function("reciprocal", &ArithmeticF32, f64::recip, 0.5)
    },
    UnaryFunction {
        opcodes: &[Opcode::Apply, Opcode::ReverseDiv],
        ..define_function("rsqrt", &SqrtF32, |x| x.sqrt().recip(), 1.5)
    },
    define_function(
        "pow(x, 0.5)",
        &PowHalfF32,
        |x| if x.is_infinite() || x == 0.0 { x.abs() } else { x.sqrt() },
        0.5,
    ),
    define_function("floor", &FloorF32, f64::floor, 0.0),
    define_function("ceil", &CeilF32, f64::ceil, 0.0),
];

/// The largest error so far, and its input.
#[derive(Clone, Copy, Debug, Default)]
struct WorstCase {
    error: f64,
    input: f32,
}

impl UnaryFunction {
    /// Updates `worst` with the results of every instruction set.
    fn measure_error(&self, inputs: &[f32], worst: &mut WorstCase) {
        let expected = Vec::from_iter(inputs.iter().map(|&x| (self.reference)(x.into())));
        let (ones, mut vector_results) = (vec![1.0; inputs.len()], None::<Vec<f32>>);
        for level in Level::available() {
            let results = run_operation(self.operation, self.opcodes, level, [inputs, &ones]);
            if let Some(first) = &vector_results {
                let is_same = |(a, b): (&f32, &f32)| compute_error(*a, f64::from(*b)) == 0.0;
                assert!(results.iter().zip(first).all(is_same), "{} on {level:?}", self.name);
                continue;
            }
            for ((&input, &actual), &expected) in inputs.iter().zip(&results).zip(&expected) {
                let is_flushed =
                    self.flushes && actual.to_bits() == 0 && expected < f32::MIN_POSITIVE.into();
                let error = if is_flushed { 0.0 } else { compute_error(actual, expected) };
                let error = error / self.get_error_scale(input, expected);
                if error > worst.error {
                    *worst = WorstCase { error, input };
                }
            }
            vector_results = (level != Level::PORTABLE).then_some(results);
        }
    }

    /// The unit of `max_error` in ulp. For `sigmoid` it is the specification's `(1 + |x|) / 2^23` of
    /// the result.
    fn get_error_scale(&self, input: f32, expected: f64) -> f64 {
        if self.name != "sigmoid" {
            return 1.0;
        }
        let unit = expected.max(f32::MIN_POSITIVE.into()) * f64::from(f32::EPSILON);
        (1.0 + f64::from(input.abs().min(100.0))) * unit / compute_ulp(expected.max(0.0))
    }
}

fn list_special_inputs() -> Vec<f32> {
    let magnitudes = SPECIAL_MAGNITUDES.into_iter().flat_map(|x| [x.next_down(), x, x.next_up()]);
    magnitudes.flat_map(|x| [x, -x]).collect()
}

/// Checks every function on special inputs, and on every `stride`-th bit pattern.
fn check_unary_functions(stride: u32) {
    const CHUNK_LENGTH: u32 = 2048;
    let mut failures = Vec::new();
    for function in &UNARY_FUNCTIONS {
        let (mut worst, last_index) = (WorstCase::default(), u32::MAX / stride);
        function.measure_error(&list_special_inputs(), &mut worst);
        for first in (0..=last_index).step_by(CHUNK_LENGTH as usize) {
            let indices = 0..CHUNK_LENGTH.min((last_index - first).saturating_add(1));
            let inputs = indices.map(|index| f32::from_bits((first + index) * stride));
            function.measure_error(&Vec::from_iter(inputs), &mut worst);
        }
        println!("{}: error {:.3} at {:e}", function.name, worst.error, worst.input);
        failures.extend((worst.error > function.max_error).then_some((function.name, worst)));
    }
    assert!(failures.is_empty(), "{failures:?}");
}

#[test]
fn unary_functions_are_accurate_on_a_sample() {
    let factor: u32 = std::env::var("TOSA_TEST_SEEDS").map_or(1, |factor| factor.parse().unwrap());
    check_unary_functions((16_381 / factor) | 1);
}

/// The argument reduction cancels the most bits there.
#[test]
fn sin_and_cos_are_accurate_near_their_zeros() {
    let zeros = (1..90_000).map(|k| (f64::from(k) * std::f64::consts::FRAC_PI_2) as f32);
    let inputs = Vec::from_iter(zeros.flat_map(|x| [x, -x]));
    for function in UNARY_FUNCTIONS.iter().filter(|function| matches!(function.name, "sin" | "cos"))
    {
        let mut worst = WorstCase::default();
        function.measure_error(&inputs, &mut worst);
        assert!(worst.error <= function.max_error, "{}: {worst:?}", function.name);
    }
}

#[test]
#[ignore = "tests 2^32 inputs of each function"]
fn unary_functions_are_accurate_on_all_inputs() {
    check_unary_functions(1);
}

/// Checks `pow` on each `[x, y]`. Its error is so close to 0.5 ulp that a representable result is exact.
fn check_pow(pairs: &[[f32; 2]]) {
    let [x, y] = [0, 1].map(|index| Vec::from_iter(pairs.iter().map(|pair| pair[index])));
    for level in Level::available() {
        let results = run_operation(&PowF32, &[Opcode::Load], level, [&x, &y]);
        for (&[x, y], actual) in pairs.iter().zip(results) {
            let expected = f64::from(x).powf(y.into());
            let error = compute_error(actual, expected);
            assert!(error <= 0.52, "{x:e} ^ {y:e} is {actual:e}, not {expected:e}, on {level:?}");
        }
    }
}

#[test]
fn pow_has_the_special_cases_of_c() {
    let inputs = list_special_inputs();
    check_pow(&Vec::from_iter(inputs.iter().flat_map(|&x| inputs.iter().map(move |&y| [x, y]))));
}

#[test]
fn pow_is_exact_where_the_result_is_representable() {
    let mut pairs = Vec::from_iter((-152..130).map(|exponent| [2.0, exponent as f32]));
    for base in (-300..4100).map(|base| base as f32) {
        pairs.extend((-3..16).map(|exponent| [base, exponent as f32]));
        pairs.extend([0.5, -0.5, 1.5, 0.25].map(|exponent| [base * base, exponent]));
    }
    check_pow(&pairs);
}

#[test]
fn pow_is_accurate_over_the_range_of_results() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut draw_pair = |index: u32| {
        let x =
            if index & 1 == 0 { f32::from_bits(random.u32(..1 << 31)) } else { 0.5 + random.f32() };
        [x, (random.f32() * 290.0 - 155.0) / x.log2()]
    };
    check_pow(&Vec::from_iter((0..100_000).map(&mut draw_pair)));
}
