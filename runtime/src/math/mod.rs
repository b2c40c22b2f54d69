//! The `f64` functions that `core` lacks.
//!
//! Each has an error of a few ulp, so results in narrower types are almost always correctly
//! rounded. Those that are always inlined are vectorized by the compiler in elementwise operations.

mod double_double;

use crate::math::double_double::DoubleDouble;
use core::f64::consts::{FRAC_2_SQRT_PI, FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, SQRT_2};

/// From this magnitude on, every `f64` is an integer.
const INTEGER_THRESHOLD: f64 = (1u64 << 52) as f64;
/// Adding this to a magnitude below 2^31 rounds it, and leaves the integer in the low 32 bits of the sum.
pub(crate) const ROUNDING_OFFSET: f64 = 1.5 * INTEGER_THRESHOLD;
/// The upper bits of ln 2, few enough that a product with any exponent is exact.
const LN_2_HIGH: f64 = f64::from_bits(LN_2.to_bits() >> 24 << 24);
/// `ln 2 - LN_2_HIGH`, including the rounding error of `LN_2`.
const LN_2_LOW: f64 = (LN_2 - LN_2_HIGH) + 2.319_046_813_846_299_6e-17;
/// The bits of 2/π, starting 64 bits before the binary point.
const TWO_OVER_PI: [u64; 20] = [
    0,
    0xa2f9836e4e441529,
    0xfc2757d1f534ddc0,
    0xdb6295993c439041,
    0xfe5163abdebbc561,
    0xb7246e3a424dd2e0,
    0x06492eea09d1921c,
    0xfe1deb1cb129a73e,
    0xe88235f52ebb4484,
    0xe99c7026b45f7e41,
    0x3991d639835339f4,
    0x9c845f8bbdf9283b,
    0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f,
    0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea,
    0x6bfb5fb11f8d5d08,
    0x56033046fc7b6bab,
];
/// The coefficients of `2 atanh(x) / x` in `x * x`.
pub(crate) const ATANH_COEFFICIENTS: [f64; 11] = {
    let (mut terms, mut n) = ([0.0; 11], 0);
    while n < terms.len() {
        terms[n] = 2.0 / (2 * n + 1) as f64;
        n += 1;
    }
    terms
};
/// 1/n! for each n.
pub(crate) const INVERSE_FACTORIALS: [f64; 18] = {
    let (mut terms, mut factorial, mut n) = ([1.0; 18], 1.0, 1);
    while n < terms.len() {
        factorial *= n as f64;
        terms[n] = 1.0 / factorial;
        n += 1;
    }
    terms
};

/// Returns 2^`exponent`, for an `exponent` in `-1022..=1023`.
#[inline]
pub const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// Returns the 53-bit significand and the exponent of a positive, finite `x`.
#[inline(always)]
fn decompose_float(x: f64) -> (u64, i32) {
    let (normal, scale_exponent) =
        if x >= f64::MIN_POSITIVE { (x, 0) } else { (x * power_of_two(64), 64) };
    let bits = normal.to_bits();
    (bits & ((1 << 52) - 1) | 1 << 52, (bits >> 52) as i32 - 1075 - scale_exponent)
}

/// Rounds to the nearest integer, with ties to even.
#[inline]
pub fn round_even(x: f64) -> f64 {
    if x.abs() < INTEGER_THRESHOLD {
        (x.abs() + INTEGER_THRESHOLD - INTEGER_THRESHOLD).copysign(x)
    } else {
        x
    }
}

/// Rounds toward -∞.
#[inline]
pub fn floor(x: f64) -> f64 {
    let nearest = round_even(x);
    if nearest > x { nearest - 1.0 } else { nearest }
}

/// Rounds toward +∞.
#[inline]
pub fn ceil(x: f64) -> f64 {
    -floor(-x)
}

/// The square root, correctly rounded.
pub fn sqrt(x: f64) -> f64 {
    if !(x > 0.0 && x.is_finite()) {
        return if x < 0.0 { f64::NAN } else { x };
    }
    let (significand, exponent) = decompose_float(x);
    let scale_exponent = 58 + (exponent & 1);
    let square = u128::from(significand) << scale_exponent;
    let root = square.isqrt();
    let inexact = u64::from(root * root != square);
    (root as u64 | inexact) as f64 * power_of_two((exponent - scale_exponent) / 2)
}

/// Evaluates a polynomial of even degree, whose first coefficient is the constant. Horner's rule on pairs of terms
/// has half the latency. The constant is added last, so that only one sum rounds at its magnitude.
#[inline(always)]
pub(crate) fn evaluate_series(x: f64, coefficients: &[f64]) -> f64 {
    let evaluate_pair = |index: usize| coefficients[index] + coefficients[index + 1] * x;
    let mut index = coefficients.len() - 2;
    let mut sum = evaluate_pair(index);
    while index > 1 {
        index -= 2;
        sum = sum * (x * x) + evaluate_pair(index);
    }
    sum * x + coefficients[0]
}

/// The `k` and the small `r` for which e^x is 2^k (1 + r).
#[inline(always)]
fn reduce_exp_argument(x: f64) -> (i32, f64) {
    let shifted = x * LOG2_E + ROUNDING_OFFSET;
    let k = shifted - ROUNDING_OFFSET;
    let remainder = x - k * LN_2_HIGH - k * LN_2_LOW;
    (
        (shifted.to_bits() as i16).into(),
        remainder * evaluate_series(remainder, &INVERSE_FACTORIALS[1..14]),
    )
}

/// e to the power `x`.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    let (k, remainder) = reduce_exp_argument(x.clamp(-750.0, 750.0));
    (1.0 + remainder) * power_of_two(k / 2) * power_of_two(k - k / 2)
}

/// The `m` in `[1/√2, √2]` and the integer `k` for which the positive, finite `x` is `m 2^k`.
#[inline(always)]
fn reduce_log_argument(x: f64) -> (f64, f64) {
    let (significand, exponent) = decompose_float(x);
    let mantissa = f64::from_bits(significand | 1f64.to_bits());
    let (factor, scale) = if mantissa > SQRT_2 { (0.5, 53.0) } else { (1.0, 52.0) };
    (mantissa * factor, f64::from(exponent) + scale)
}

/// The natural logarithm.
#[inline(always)]
pub fn log(x: f64) -> f64 {
    let (mantissa, k) = reduce_log_argument(x);
    // ln y = 2 atanh((y - 1) / (y + 1))
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let series = evaluate_series(ratio * ratio, &ATANH_COEFFICIENTS);
    let logarithm = k * LN_2_HIGH + (ratio * series + k * LN_2_LOW);
    let non_positive = if x == 0.0 { f64::NEG_INFINITY } else { f64::NAN };
    let positive = if x < f64::INFINITY { logarithm } else { x };
    if x <= 0.0 { non_positive } else { positive }
}

/// The natural logarithm of a positive, finite `x`, with a relative error below 2^-68.
fn compute_extended_log(x: f64) -> DoubleDouble {
    let (mantissa, k) = reduce_log_argument(x);
    let ratio = DoubleDouble::from_quotient(mantissa - 1.0, DoubleDouble::from_sum(mantissa, 1.0));
    let square = ratio.multiply(ratio);
    // Only the first three terms of the series are large enough to need the extra bits.
    let tail = (3..15).rfold(0.0, |sum, n| sum * square.high + 2.0 / f64::from(2 * n + 1));
    let series = [5.0, 3.0, 1.0].iter().fold(DoubleDouble::new(tail), |sum, &odd| {
        sum.multiply(square).add(DoubleDouble::from_quotient(2.0, DoubleDouble::new(odd)))
    });
    ratio.multiply(series).add(DoubleDouble::from_sum(k * LN_2_HIGH, k * LN_2_LOW))
}

/// `x` to the power `y`, for an `x` that is not negative. Before the final rounding the relative
/// error is below 2^-56, so a representable result is exact.
fn compute_pow_magnitude(x: f64, y: f64) -> f64 {
    if x == 1.0 {
        return 1.0;
    }
    let is_regular = x > 0.0 && x.is_finite();
    let logarithm = if is_regular { compute_extended_log(x) } else { DoubleDouble::new(log(x)) };
    let estimate = y * logarithm.high;
    if !(-750.0..=750.0).contains(&estimate) {
        return exp(estimate);
    }
    let k = round_even(estimate * LOG2_E);
    let multiple = DoubleDouble::from_sum(-k * LN_2_HIGH, -k * LN_2_LOW);
    let remainder = logarithm.multiply(DoubleDouble::new(y)).add(multiple);
    let tail = INVERSE_FACTORIALS[3..].iter().rfold(0.0, |sum, term| sum * remainder.high + term);
    let series = INVERSE_FACTORIALS[..3].iter().rfold(DoubleDouble::new(tail), |sum, &term| {
        sum.multiply(remainder).add(DoubleDouble::new(term))
    });
    let k = k as i32;
    series.high * power_of_two(k / 2) * power_of_two(k - k / 2)
}

/// `x` to the power `y`, with C's special cases: exporters square negative numbers with `pow`.
/// A representable result is exact.
pub fn pow(x: f64, y: f64) -> f64 {
    let is_integer = round_even(y) == y;
    if y == 0.0 || x == 1.0 || (x == -1.0 && y.is_infinite()) {
        1.0
    } else if y == 2.0 {
        x * x
    } else if x < 0.0 && x.is_finite() && !is_integer {
        f64::NAN
    } else {
        let magnitude = compute_pow_magnitude(x.abs(), y);
        let is_odd = is_integer && round_even(y / 2.0) != y / 2.0;
        if is_odd { magnitude.copysign(x) } else { magnitude }
    }
}

/// Returns `sin(quadrant * π/2 + remainder)`, for `|remainder| <= π/4`.
pub fn compute_quadrant_sin(quadrant: u32, remainder: f64) -> f64 {
    let series = |first_index: usize| {
        (0..9).rfold(0.0, |sum, n| {
            INVERSE_FACTORIALS[first_index + 2 * n] - sum * (remainder * remainder)
        })
    };
    let value = if quadrant & 1 == 0 { remainder * series(1) } else { series(0) };
    if quadrant & 2 == 0 { value } else { -value }
}

/// Returns `sin(quadrant * π/2 + x)`, for `x >= 0`.
fn compute_shifted_sin(quadrant: u32, x: f64) -> f64 {
    if x <= FRAC_PI_4 {
        return compute_quadrant_sin(quadrant, x);
    }
    if !x.is_finite() {
        return f64::NAN;
    }
    // Payne-Hanek reduction with 192 bits of 2/π: higher bits add multiples of 2π, and lower bits
    // are negligible.
    let (significand, exponent) = decompose_float(x);
    let first_index = (exponent + 62) as usize;
    let product = |word: usize| {
        let pair = &TWO_OVER_PI[first_index / 64 + word..];
        let bits = (u128::from(pair[0]) << 64 | u128::from(pair[1])) << (first_index % 64) >> 64;
        bits * u128::from(significand)
    };
    let phase = (product(0) << 64).wrapping_add(product(1)).wrapping_add(product(2) >> 64);
    let nearest = (phase.wrapping_add(1 << 125) >> 126) as u32;
    let remainder = (phase << 2) as i128 as f64 * (FRAC_PI_2 * power_of_two(-128));
    compute_quadrant_sin(quadrant + nearest, remainder)
}

/// The sine of `x` radians.
pub fn sin(x: f64) -> f64 {
    compute_shifted_sin(if x.is_sign_negative() { 2 } else { 0 }, x.abs())
}

/// The cosine of `x` radians.
pub fn cos(x: f64) -> f64 {
    compute_shifted_sin(1, x.abs())
}

/// The hyperbolic tangent.
#[inline(always)]
pub fn tanh(x: f64) -> f64 {
    let (k, remainder) = reduce_exp_argument(2.0 * x.clamp(-20.0, 20.0).abs());
    let exp_minus_one = power_of_two(k) * remainder + (power_of_two(k) - 1.0);
    (exp_minus_one / (exp_minus_one + 2.0)).copysign(x)
}

/// The logistic function.
pub fn sigmoid(x: f64) -> f64 {
    let exp_negative = exp(-x.abs());
    (if x < 0.0 { exp_negative } else { 1.0 }) / (1.0 + exp_negative)
}

/// The error function.
pub fn erf(x: f64) -> f64 {
    if x.abs() >= 6.0 {
        return 1f64.copysign(x);
    }
    // In this series every term is positive, so nothing cancels.
    let square = x * x;
    let (mut sum, mut term, mut odd) = (1.0, 1.0, 1.0);
    while term > sum * (f64::EPSILON / 4.0) {
        odd += 2.0;
        term *= 2.0 * square / odd;
        sum += term;
    }
    (x * (FRAC_2_SQRT_PI * exp(-square) * sum)).clamp(-1.0, 1.0)
}
