//! Vector versions of the `f32` functions. docs/performance.md states the error of each, which the
//! tests check.

use crate::math;
use crate::simd::bundle::{Bundle, splat_f32, splat_i32};
use crate::simd::hints::unroll;
use crate::simd::vector::{LANES, Vector, array_from_fn};
use core::f32::consts::{FRAC_1_PI, FRAC_1_SQRT_2, LOG2_E, PI};

/// Adding this rounds a float below 2^22 to an integer, which is left in the sum's low bits.
pub const MAGIC_BIAS: f32 = 12_582_912.0;

/// The Cody-Waite split of ln 2: a high part whose small multiples are exact, and a low part.
pub const LN_2: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];

/// Below this, `exp` is subnormal.
pub const MIN_NORMAL_EXP_INPUT: f32 = -87.336_54;

/// From this on, `exp` overflows.
pub const MAX_EXP_INPUT: f32 = 88.722_84;

/// The polynomial of `exp` up to ln 2 / 2 in magnitude.
pub const EXP_COEFFICIENTS: [f32; 7] =
    [0.001_381_951_2, 0.008_368_690_5, 0.041_668_28, 0.166_665_21, 0.499_999_94, 1.0, 1.0];

/// The largest magnitude that [`shifted_sin`] reduces with a three-term π.
const MAX_VECTOR_ANGLE: f32 = 131_072.0;

/// Evaluates a polynomial by Horner's rule. The first coefficient has the highest degree.
#[inline(always)]
fn evaluate_polynomial<V: Vector, const N: usize>(
    x: Bundle<V, N>,
    coefficients: &[f32],
) -> Bundle<V, N> {
    let mut sum = splat_f32(coefficients[0]);
    for &coefficient in &coefficients[1..] {
        sum = sum.mul_add(x, splat_f32(coefficient)).keep_order();
    }
    sum
}

#[inline(always)]
fn abs<V: Vector, const N: usize>(x: Bundle<V, N>) -> Bundle<V, N> {
    x.and(splat_i32(i32::MAX))
}

#[inline(always)]
fn sign_bit<V: Vector, const N: usize>(x: Bundle<V, N>) -> Bundle<V, N> {
    x.and(splat_i32(i32::MIN))
}

/// The lane mask of `a != b`.
#[inline(always)]
fn not_equal<V: Vector, const N: usize>(a: Bundle<V, N>, b: Bundle<V, N>) -> Bundle<V, N> {
    a.less_than(b).or(b.less_than(a)).or(a.nan_mask())
}

/// `exp` where its result is a normal number.
#[inline(always)]
fn exp_normal_range<V: Vector, const N: usize>(x: Bundle<V, N>) -> Bundle<V, N> {
    let rounded = x.mul_add(splat_f32(LOG2_E), splat_f32(MAGIC_BIAS));
    let exponent = rounded.sub(splat_f32(MAGIC_BIAS));
    let remainder = exponent.mul_add(splat_f32(-LN_2[1]), exponent.mul_add(splat_f32(-LN_2[0]), x));
    evaluate_polynomial(remainder, &EXP_COEFFICIENTS).add_i32(rounded.shift_left(splat_i32(23)))
}

/// The exponential. Subnormal results are flushed to zero, as the specification allows: subnormal
/// probabilities would slow down the products that follow a softmax.
#[inline(always)]
pub fn exp<V: Vector, const N: usize>(x: Bundle<V, N>) -> Bundle<V, N> {
    let result = x
        .less_than(splat_f32(MAX_EXP_INPUT))
        .select(exp_normal_range(x), x.add(splat_f32(f32::INFINITY)));
    x.less_than(splat_f32(MIN_NORMAL_EXP_INPUT)).select(splat_i32(0), result)
}

/// The factor in the results of [`scaled_exp`]. It keeps them, and their products with all but tiny
/// numbers, from being subnormal, which is slow on some CPUs.
pub const EXP_SCALE: f32 = 4_294_967_296.0;

/// From this down, [`scaled_exp`] is 0.
pub const MAX_FLUSHED_EXP_INPUT: f32 = -88.0;

/// `EXP_SCALE * exp(x)` for an `x` that is not positive, as in a softmax. It is cheaper than [`exp`], because
/// its relative error may grow with `abs(x)`, as the specification allows.
#[inline(always)]
pub fn scaled_exp<V: Vector, const N: usize>(x: Bundle<V, N>) -> Bundle<V, N> {
    let (x, biased) = (splat_f32(MAX_FLUSHED_EXP_INPUT).max(x), splat_f32(MAGIC_BIAS + 127.0));
    let rounded = x.mul_add(splat_f32(LOG2_E), biased);
    let fraction = x.mul_add(splat_f32(LOG2_E), biased.sub(rounded));
    let coefficients = [
        0.001_326_472_7 * EXP_SCALE,
        0.009_671_513 * EXP_SCALE,
        0.055_507_336 * EXP_SCALE,
        0.240_222_42 * EXP_SCALE,
        (core::f32::consts::LN_2 - 1.8e-7) * EXP_SCALE,
        EXP_SCALE,
    ];
    evaluate_polynomial(fraction, &coefficients).mul(rounded.shift_left(splat_i32(23)))
}

/// The logistic function.
#[inline(always)]
pub fn sigmoid<V: Vector, const N: usize>(x: Bundle<V, N>) -> Bundle<V, N> {
    // At these bounds the power of two is infinite, and zero.
    let (x, biased) = (splat_f32(88.0).min(splat_f32(-89.0).max(x)), splat_f32(MAGIC_BIAS + 127.0));
    let rounded = x.mul_add(splat_f32(-LOG2_E), biased);
    let remainder = rounded.sub(biased).mul_add(splat_f32(core::f32::consts::LN_2), x);
    let coefficients =
        [-0.008_290_272, 0.041_898_16, -0.166_676_39, 0.499_991_48, -0.999_999_7, 1.0];
    splat_f32(1.0).div(
        evaluate_polynomial(remainder, &coefficients)
            .mul_add(rounded.shift_left(splat_i32(23)), splat_f32(1.0)),
    )
}

/// The hyperbolic tangent.
#[inline(always)]
pub fn tanh<V: Vector, const N: usize>(x: Bundle<V, N>) -> Bundle<V, N> {
    let (abs_value, square, one) = (abs(x), x.mul(x), splat_f32(1.0));
    let coefficients = [-0.005_715_355, 0.020_649_01, -0.053_742_99, 0.133_314_85, -0.333_332_84];
    let small_result =
        evaluate_polynomial(square, &coefficients).mul(square).mul_add(abs_value, abs_value);
    let large_result = one.sub(
        splat_f32(2.0)
            .div(exp_normal_range(abs_value.add(abs_value).min(splat_f32(20.0))).add(one)),
    );
    splat_f32(0.625).less_than(abs_value).select(large_result, small_result).or(sign_bit(x))
}

/// The coefficients of `erf((k + t) / 0.875)` in `t`, highest degree first, for each integer `k` below 4.
/// More intervals would lower the degree, but a lookup across blocks takes AVX2 several times as long.
const ERF_COEFFICIENTS: [[f32; 4]; 9] = [
    [0.044_864_688, -0.015_068_723, 0.002_142_633_8, -0.000_460_524_2],
    [-0.118_416_935, 0.021_829_365, -0.001_536_793_2, 0.000_230_136_72],
    [0.028_562_957, 0.036_591_51, -0.006_526_229_4, -9.153_1e-5],
    [0.211_160_91, -0.116_110_97, 0.019_599_66, 0.000_236_126_06],
    [0.001_458_129_1, 0.038_563_512, -0.029_449_668, -0.000_201_165_66],
    [-0.561_565_04, 0.245_182_62, 0.028_555_946, 9.926_21e-5],
    [3.559_39e-6, -0.456_237_14, -0.018_131_271, -3.848_679_6e-5],
    [1.289_576_2, 0.349_305_42, 0.006_941_925, 1.012_214e-5],
    [0.0, 0.893_958_45, 0.998_772_8, 0.999_998_75],
];

/// The error function.
#[inline(always)]
pub fn erf<V: Vector, const N: usize>(x: Bundle<V, N>) -> Bundle<V, N> {
    let (abs_value, scale) = (splat_f32(3.92).min(abs(x)), splat_f32(0.875));
    let interval = abs_value.mul_add(scale, splat_f32(MAGIC_BIAS));
    let t = abs_value.mul_add(scale, splat_f32(MAGIC_BIAS).sub(interval));
    let mut sum = splat_f32(0.0);
    unroll!(index < 9, {
        let table =
            V::from_lanes::<f32, LANES>(array_from_fn(|lane| ERF_COEFFICIENTS[index][lane % 4]));
        let coefficient = interval.lookup_in_block(Bundle([table; N]));
        sum = if index == 0 { coefficient } else { sum.mul_add(t, coefficient).keep_order() };
    });
    sum.or(sign_bit(x))
}

/// `(erf(x / √2) + 1) / 2`, which is GELU's gate, with the bits of its four ops.
#[inline(always)]
pub fn normal_cdf<V: Vector, const N: usize>(x: Bundle<V, N>) -> Bundle<V, N> {
    // Halving is exact, so one multiply-add rounds as the sum does.
    erf(x.mul(splat_f32(FRAC_1_SQRT_2))).mul_add(splat_f32(0.5), splat_f32(0.5))
}

/// The `m` in `[1/√2, √2)` and the integer `k` for which a positive, finite `x` is `m 2^k`.
#[inline(always)]
fn reduce_log_argument<V: Vector, const N: usize>(x: Bundle<V, N>) -> [Bundle<V, N>; 2] {
    let subnormal = x.less_than(splat_f32(f32::MIN_POSITIVE));
    let normal = subnormal.select(x.mul(splat_f32(8_388_608.0)), x);
    let exponent = normal.sub_i32(splat_f32(FRAC_1_SQRT_2)).shift_right(splat_i32(23));
    let mantissa = normal.sub_i32(exponent.shift_left(splat_i32(23)));
    [mantissa, exponent.sub_i32(subnormal.and(splat_i32(23))).to_f32()]
}

/// `regular` where `x` is positive and finite, and elsewhere the logarithm of `x`.
#[inline(always)]
fn select_log_special_cases<V: Vector, const N: usize>(
    x: Bundle<V, N>,
    regular: Bundle<V, N>,
) -> Bundle<V, N> {
    let special = x.less_than(splat_i32(0)).or(x.nan_mask()).or(splat_f32(f32::NEG_INFINITY));
    splat_i32(0)
        .less_than(x)
        .select(x.less_than(splat_f32(f32::INFINITY)).select(regular, x), special)
}

/// The natural logarithm.
#[inline(always)]
pub fn log<V: Vector, const N: usize>(x: Bundle<V, N>) -> Bundle<V, N> {
    let [mantissa, exponent] = reduce_log_argument(x);
    let remainder = mantissa.sub(splat_f32(1.0));
    let coefficients = [
        -0.077_758_76,
        0.129_715_82,
        -0.132_159_62,
        0.141_707_81,
        -0.166_107_5,
        0.200_024_66,
        -0.250_015_47,
        0.333_333_22,
        -0.499_999_88,
    ];
    let small = evaluate_polynomial(remainder, &coefficients)
        .mul_add(remainder.mul(remainder), exponent.mul(splat_f32(LN_2[1])));
    select_log_special_cases(x, exponent.mul_add(splat_f32(LN_2[0]), small.add(remainder)))
}

/// `(mantissa 2^exponent)^y`. In `f64` the relative error stays below 2^-30, so a result that `f32`
/// represents is exact. It has no branch or call, so that the compiler vectorizes it.
#[inline(always)]
fn compute_pow_magnitude(mantissa: f64, exponent: f64, y: f64) -> f32 {
    // As `MAGIC_BIAS`, and the low bits of the sum hold a biased `f64` exponent.
    const EXPONENT_MAGIC_BIAS: f64 = 6_755_399_441_055_744.0 + 1023.0;
    // ln m = 2 atanh((m - 1) / (m + 1))
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let series = math::evaluate_series(ratio * ratio, &math::ATANH_COEFFICIENTS[..7]);
    let power = (y * (exponent + ratio * core::f64::consts::LOG2_E * series)).clamp(-200.0, 200.0);
    let rounded = power + EXPONENT_MAGIC_BIAS;
    let remainder = (power - (rounded - EXPONENT_MAGIC_BIAS)) * core::f64::consts::LN_2;
    let series = math::evaluate_series(remainder, &math::INVERSE_FACTORIALS[..9]);
    (series * f64::from_bits(rounded.to_bits() << 52)) as f32
}

/// `pow(x, 0.5)`, which differs from the square root for -0 and -∞.
#[inline(always)]
pub fn pow_half<V: Vector, const N: usize>(x: Bundle<V, N>) -> Bundle<V, N> {
    x.less_than(splat_f32(f32::MIN)).select(splat_f32(f32::INFINITY), abs(x.sqrt()))
}

/// `x` to the power `y`, with C's special cases. A representable result is exact.
#[inline(always)]
pub fn pow<V: Vector>(x: Bundle<V, 1>, y: Bundle<V, 1>) -> Bundle<V, 1> {
    let (zero, one, base, abs_value) = (splat_i32(0), splat_f32(1.0), abs(x), abs(y));
    let [mantissa, exponent] = reduce_log_argument(base);
    let exponent = select_log_special_cases(base, exponent);
    let lanes: [[f32; LANES]; 3] =
        [mantissa.0[0].to_lanes(), exponent.0[0].to_lanes(), y.0[0].to_lanes()];
    let mut powers = [0.0; LANES];
    for (lane, power) in powers.iter_mut().enumerate() {
        let (mantissa, exponent, y) = (lanes[0][lane], lanes[1][lane], lanes[2][lane]);
        *power = compute_pow_magnitude(mantissa.into(), exponent.into(), y.into());
    }
    let magnitude =
        not_equal(y, zero).and(not_equal(base, one)).select(Bundle([V::from_lanes(powers)]), one);
    // Floats are integers from 2^23 on, and even from 2^24 on.
    let is_small = abs_value.less_than(splat_f32(8_388_608.0));
    let rounded = is_small
        .select(abs_value.add(splat_f32(8_388_608.0)), abs_value.min(splat_f32(16_777_216.0)));
    let has_fraction = is_small.and(not_equal(rounded.sub(splat_f32(8_388_608.0)), abs_value));
    let signed = magnitude.or(has_fraction.select(zero, rounded.shift_left(splat_i32(31)).and(x)));
    let is_negative = x.less_than(zero).and(splat_f32(f32::NEG_INFINITY).less_than(x));
    signed.or(is_negative.and(has_fraction.or(y.nan_mask())))
}

/// Returns `x + multiple * π`, where `2 * multiple` is an integer and the sum cancels most of `x`.
#[inline(always)]
fn add_multiple_of_pi<V: Vector, const N: usize>(
    mut x: Bundle<V, N>,
    multiple: Bundle<V, N>,
) -> Bundle<V, N> {
    if const { V::HAS_FMA } {
        for term in [PI, -8.742_278e-8, -3.430_249e-15] {
            x = multiple.mul_add(splat_f32(term), x);
        }
        return x;
    }
    // Without a fused multiply-add, only `f64` holds the product with the first term exactly.
    const PI_HIGH: f64 = PI as f64;
    const PI_LOW: f64 = (core::f64::consts::PI - PI_HIGH) + 1.224_646_799_147_353_2e-16;
    for (x, multiple) in x.0.iter_mut().zip(multiple.0) {
        let (angles, multiple) = (x.to_lanes::<f32, LANES>(), multiple.to_lanes::<f32, LANES>());
        *x = V::from_lanes::<f32, LANES>(array_from_fn(|lane| {
            let multiple = f64::from(multiple[lane]);
            (f64::from(angles[lane]) + multiple * PI_HIGH + multiple * PI_LOW) as f32
        }));
    }
    x
}

/// Overwrites the `results` of [`shifted_sin`] whose `angles` exceed [`MAX_VECTOR_ANGLE`], with those of the
/// reference kernel.
#[cold]
#[inline(never)]
fn recompute_large_angles(angles: [f32; LANES], shift: f32, results: &mut [f32; LANES]) {
    let function = if shift == 0.0 { math::sin } else { math::cos };
    for (result, angle) in results.iter_mut().zip(angles) {
        if angle.abs() > MAX_VECTOR_ANGLE {
            *result = function(angle.into()) as f32;
        }
    }
}

/// `sin(x + shift * π)`, where `shift` is 0 or 0.5.
#[inline(always)]
pub fn shifted_sin<V: Vector, const N: usize>(x: Bundle<V, N>, shift: f32) -> Bundle<V, N> {
    let rounded = x.mul_add(splat_f32(FRAC_1_PI), splat_f32(shift)).add(splat_f32(MAGIC_BIAS));
    let remainder = add_multiple_of_pi(x, splat_f32(MAGIC_BIAS).sub(rounded).add(splat_f32(shift)));
    let (abs_value, square) = (abs(remainder), remainder.mul(remainder));
    let coefficients =
        [-2.565_414_5e-8, 2.763_603_8e-6, -1.984_326e-4, 0.008_333_351, -0.166_666_67];
    let result = splat_f32(1.0)
        .min(evaluate_polynomial(square, &coefficients).mul(square).mul_add(abs_value, abs_value));
    let signed = result.or(sign_bit(remainder)).xor(rounded.shift_left(splat_i32(31)));
    // The sine of zero keeps its sign.
    let mut results =
        if shift == 0.0 { not_equal(x, splat_i32(0)).select(signed, x) } else { signed };
    let (is_large, mut any_large) =
        (splat_f32(MAX_VECTOR_ANGLE).less_than(abs(x)), V::splat_i32(0));
    unroll!(index < N, { any_large = any_large.or(is_large.0[index]) });
    if any_large.nonzero_mask() != 0 {
        unroll!(index < N, {
            let mut lanes = results.0[index].to_lanes();
            recompute_large_angles(x.0[index].to_lanes(), shift, &mut lanes);
            results.0[index] = V::from_lanes(lanes);
        });
    }
    results
}
