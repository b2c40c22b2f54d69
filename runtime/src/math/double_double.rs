//! Arithmetic with about 104 significant bits, on unevaluated sums of two `f64`.

/// `high + low`, where `high` is that sum rounded to `f64`.
#[derive(Clone, Copy)]
pub(crate) struct DoubleDouble {
    pub high: f64,
    pub low: f64,
}

impl DoubleDouble {
    pub fn new(value: f64) -> Self {
        Self { high: value, low: 0.0 }
    }

    /// The exact sum `a + b`.
    pub fn from_sum(a: f64, b: f64) -> Self {
        let high = a + b;
        let rounded_b = high - a;
        Self { high, low: (a - (high - rounded_b)) + (b - rounded_b) }
    }

    /// The exact product `a * b`, for factors below 2^996. `core` has no fused multiply-add.
    fn from_product(a: f64, b: f64) -> Self {
        let ([a_high, a_low], [b_high, b_low]) = (split_significand(a), split_significand(b));
        let high = a * b;
        let low = (a_high * b_high - high) + a_high * b_low + a_low * b_high + a_low * b_low;
        Self { high, low }
    }

    /// The quotient `dividend / divisor`.
    pub fn from_quotient(dividend: f64, divisor: Self) -> Self {
        let estimate = dividend / divisor.high;
        let remainder = divisor.multiply(Self::new(-estimate)).add(Self::new(dividend));
        Self::from_sum(estimate, remainder.high / divisor.high)
    }

    pub fn add(self, other: Self) -> Self {
        let sum = Self::from_sum(self.high, other.high);
        Self::from_sum(sum.high, sum.low + (self.low + other.low))
    }

    pub fn multiply(self, other: Self) -> Self {
        let product = Self::from_product(self.high, other.high);
        Self::from_sum(product.high, product.low + (self.high * other.low + self.low * other.high))
    }
}

/// Splits `value` into two terms of at most 26 significant bits, whose products are exact.
fn split_significand(value: f64) -> [f64; 2] {
    let scaled = value * 134_217_729.0;
    let high = scaled - (scaled - value);
    [high, value - high]
}
