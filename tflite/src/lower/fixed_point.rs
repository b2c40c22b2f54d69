//! The fixed-point functions of TFLite's integer kernels, on `i32` tensors.
//!
//! Each rounding step is part of the result that must be reproduced, so none can be simplified.

use super::prelude::*;

/// A signed fixed-point format of `bits` bits after the sign: 15 or 31.
#[derive(Clone, Copy)]
pub struct Format {
    bits: i32,
}

pub const Q15: Format = Format { bits: 15 };
pub const Q31: Format = Format { bits: 31 };

/// Divides by `2^exponent`, or multiplies if `exponent` is negative. A tie rounds away from zero.
pub fn divide_by_power_of_two(x: Node<'_>, exponent: i32) -> Node<'_> {
    match exponent {
        0 => x,
        ..0 => x << exponent.saturating_neg().min(31),
        _ => (x + (x >> 31)).shift_right_rounding(exponent.min(31)),
    }
}

/// Multiplies by `mantissa * 2^(exponent - 31)`, with two roundings, like a `rescale` by tensors.
pub fn multiply_by_scale<'g>(x: Node<'g>, [mantissa, exponent]: [Node<'g>; 2]) -> Node<'g> {
    let (left, right) = (exponent.clamp(0.0, 31.0), exponent.negate().clamp(0.0, 31.0));
    let product = Q31.multiply(x << left, mantissa);
    let scaled = (product + (product >> 31) * right.min(1)).shift_right_rounding(right);
    exponent.less(-31).select(x.create_scalar(0.0), scaled)
}

pub fn saturate_to_i16(x: Node<'_>) -> Node<'_> {
    x.clamp(i16::MIN.into(), i16::MAX.into())
}

/// Returns the reciprocal of a positive `x`, scaled into the upper half of Q31, and the number of
/// leading zeros of `x`.
pub fn compute_reciprocal(x: Node<'_>) -> [Node<'_>; 2] {
    let leading_zeros = x.map(OpKind::Clz);
    [Q31.double_saturating(Q31.invert(x << (leading_zeros - 1))), leading_zeros]
}

/// Returns the mantissa and the exponent of the reciprocal square root of `x`, which counts as at
/// least 1.
pub fn compute_inverse_sqrt(x: Node<'_>) -> [Node<'_>; 2] {
    // Shift `x` by an even number of bits into 2^27..2^29.
    let pair_count = ((x.max(2).map(OpKind::Clz) - 1) >> 1) - 1;
    let normalized = pair_count.less(0).select(x >> 2, x.max(2) << (pair_count.max(0) * 2));
    // Newton's iteration, with three integer bits.
    let half = divide_by_power_of_two(normalized >> 1, 1);
    let mut root = x.create_scalar(f64::from(1 << 28));
    for _ in 0..5 {
        let cube = Q31.multiply(Q31.multiply(root, root), root) << 6;
        root = (Q31.scale(root, 1.5 / 8.0) - Q31.multiply(half, cube)) << 3;
    }
    let (root, exponent) = (Q31.scale(root, 0.5_f64.sqrt()), pair_count - 11);
    let is_one = x.less(2);
    [
        is_one.select(x.create_scalar(i32::MAX.into()), root << exponent.max(0)),
        is_one.select(x.create_scalar(0.0), exponent.min(0)),
    ]
}

impl Format {
    /// Returns the integer that represents `value`, from -1 to 1.
    fn encode(self, value: f64) -> f64 {
        let one = (1_i64 << self.bits) as f64;
        (value * one).round().min(one - 1.0)
    }

    /// The product, whose number of integer bits is the sum of the operands'.
    pub fn multiply<'g>(self, x: Node<'g>, y: Node<'g>) -> Node<'g> {
        x.multiply_shifted(y, self.bits)
    }

    fn scale(self, x: Node<'_>, factor: f64) -> Node<'_> {
        self.multiply(x, x.create_scalar(self.encode(factor)))
    }

    fn double_saturating(self, x: Node<'_>) -> Node<'_> {
        x.min(self.encode(0.5) - 1.0) + x.min(self.encode(0.5))
    }

    /// Returns `1 / x` with two integer bits, for `x` from 1/2 to 1, by Newton's iteration.
    fn invert(self, x: Node<'_>) -> Node<'_> {
        let one = x.create_scalar(self.encode(0.25));
        let mut inverse = self.scale(x, -8.0 / 17.0) + self.encode(12.0 / 17.0);
        for _ in 0..3 {
            inverse = inverse + (self.multiply(inverse, one - self.multiply(x, inverse)) << 2);
        }
        inverse
    }

    /// Returns `exp(x)` for an `x` that is not positive, and has `integer_bits` from 0 to 7.
    pub fn compute_exp(self, x: Node<'_>, integer_bits: i32) -> Node<'_> {
        let fraction_bits = self.bits - integer_bits;
        let quarter = 1 << (fraction_bits - 2);
        // A Taylor polynomial around -1/8 covers the part of `x` from -1/4 to 0.
        let low_part = (x & (quarter - 1)) - quarter;
        let delta = (low_part << integer_bits) + self.encode(0.125);
        let square = self.multiply(delta, delta);
        let higher =
            self.multiply(square, square).shift_right_rounding(2) + self.multiply(square, delta);
        let series = delta + divide_by_power_of_two(self.scale(higher, 1.0 / 3.0) + square, 1);
        let center = (-0.125_f64).exp();
        let mut result = (self.scale(series, center) + self.encode(center)).min(self.encode(1.0));
        // Each bit of the rest is one constant factor.
        let rest = low_part - x;
        for exponent in -2..integer_bits.min(5) {
            let factor = (-(2.0_f64.powi(exponent))).exp();
            let is_clear = (rest & (1 << (fraction_bits + exponent))).equal(0);
            result = is_clear.select(result, self.scale(result, factor));
        }
        if integer_bits > 5 {
            result = x.less(-32 << fraction_bits).select(x.create_scalar(0.0), result);
        }
        x.equal(0).select(x.create_scalar(self.encode(1.0)), result)
    }

    /// Returns `2 / (1 + exp(-|x|))` with two integer bits. The format must be [`Q15`].
    fn compute_logistic_of_magnitude(self, x: Node<'_>, integer_bits: i32) -> Node<'_> {
        let exponential = self.compute_exp(x.min(x.negate()), integer_bits);
        self.invert((exponential + (1 << self.bits)) >> 1)
    }

    /// Returns the logistic function of an `x` with three integer bits.
    pub fn compute_logistic(self, x: Node<'_>) -> Node<'_> {
        let upper = self.double_saturating(self.compute_logistic_of_magnitude(x, 3));
        let result = x.greater(0).select(upper, x.create_scalar(self.encode(1.0)) - upper);
        x.equal(0).select(x.create_scalar(self.encode(0.5)), result)
    }

    /// Returns `tanh(x)` for an `x` with `integer_bits` from 0 to 6.
    pub fn compute_tanh(self, x: Node<'_>, integer_bits: i32) -> Node<'_> {
        let doubled = self.compute_logistic_of_magnitude(x, integer_bits + 1);
        ((doubled - self.encode(0.25)) << 2).min(self.encode(1.0)) * x.clamp(-1.0, 1.0)
    }
}
