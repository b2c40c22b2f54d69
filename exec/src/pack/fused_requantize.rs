//! Fits the short requantization of the scalar kernels to a channel, and proves it exact.
//!
//! A rescale with its clamp is a monotone step function of the accumulator, and so is the short form. If
//! both agree on either side of each step and at the ends of the accumulator's range, they agree everywhere.

use crate::analysis::scale::ChannelScale;
use tosa_runtime::scalar_core::requantize::{FusedRequantize, Int8Range};

/// The shifted accumulator must fit `i32`.
const MAX_ACCUMULATOR: i64 = (i32::MAX >> FusedRequantize::INPUT_SHIFT) as i64;

/// With this shift, the offset of any result still fits `i32`.
const MAX_SHIFT: i32 = 22;

#[derive(Clone, Copy)]
pub(super) struct FusedChannel {
    pub bias: i32,
    pub multiplier: i32,
    pub offset: i32,
    pub shift: i32,
}

/// What decides the results of one output channel.
pub(super) struct ChannelFunction {
    /// The minimum and the maximum sum of products.
    pub products: [i64; 2],
    pub bias: i64,
    pub scale: ChannelScale,
    pub range: Int8Range,
}

impl ChannelFunction {
    fn evaluate(&self, product: i64) -> i64 {
        let Int8Range { zero_point, min, max } = self.range;
        (self.scale.apply(product + self.bias) + i64::from(zero_point))
            .clamp(min.into(), max.into())
    }

    /// Returns the smallest product whose result is at least `level`, which the largest one reaches.
    fn find_threshold(&self, level: i64) -> i64 {
        let [mut low, mut high] = self.products;
        while low < high {
            let middle = (low + high) >> 1;
            if self.evaluate(middle) >= level { high = middle } else { low = middle + 1 }
        }
        low
    }

    /// Returns constants with which `requantize` gives this function for every input, if there are any.
    pub fn fit(&self, requantize: FusedRequantize) -> Option<FusedChannel> {
        let [low, high] = self.products;
        i32::try_from(low + self.bias).and(i32::try_from(high + self.bias)).ok()?;
        let fits = |bias: &i64| (low + bias).abs().max((high + bias).abs()) <= MAX_ACCUMULATOR;
        // The offset can make up for a bias that is too large.
        let bias = [self.bias, -(low + high) / 2].into_iter().find(fits)?;
        let exact_shift = self.scale.shift + FusedRequantize::INPUT_SHIFT as i32 - 32;
        let shift = Some(exact_shift.min(MAX_SHIFT)).filter(|&shift| shift >= 0)?;
        let multiplier = self.scale.multiplier >> (exact_shift - shift);
        let multiply = |product: i64| {
            let shifted = ((product + bias) << FusedRequantize::INPUT_SHIFT) as i32;
            i64::from(requantize.multiply(shifted, multiplier))
        };

        // No sum may overflow, in whichever order its terms are added.
        let mut min_offset =
            i64::from(i32::MIN + FusedRequantize::SIGN_TERM) - multiply(low).min(0);
        let mut max_offset = i64::from(i32::MAX) - multiply(high).max(0);
        let (first, last) = (self.evaluate(low), self.evaluate(high));
        for level in
            first.max(i64::from(requantize.min) + 1)..=(last + 1).min(requantize.max.into())
        {
            let threshold = if level <= last { self.find_threshold(level) } else { high + 1 };
            if threshold <= high {
                min_offset = min_offset.max((level << shift) - multiply(threshold));
            }
            if threshold > low {
                max_offset = max_offset.min((level << shift) - multiply(threshold - 1) - 1);
            }
        }
        let (bias, offset) = (bias as i32, min_offset as i32);
        (min_offset <= max_offset).then_some(FusedChannel { bias, multiplier, offset, shift })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fit_is_exact_for_every_accumulator() {
        let (mut random, mut fit_count) = (fastrand::Rng::with_seed(0), 0);
        for _ in 0..200 {
            let (multiplier, shift) = (random.i32(1 << 30..), random.i32(24..52));
            let scale = ChannelScale { multiplier, shift, double_round: random.bool() };
            let min = if random.bool() { -128 } else { random.i32(-128..128) };
            let range =
                Int8Range { zero_point: random.i32(-128..128), min, max: random.i32(min..128) };
            let bias = random.i64(-100..100) << (shift - 31).clamp(0, 23);
            let function = ChannelFunction { products: [-3000, 4000], bias, scale, range };
            let requantize = FusedRequantize { has_sign_term: random.bool(), min, max: range.max };
            let Some(fit) = function.fit(requantize) else { continue };
            fit_count += 1;
            for product in -3000..=4000 {
                let sum =
                    requantize.multiply((product + fit.bias) << 8, fit.multiplier) + fit.offset;
                let actual = (sum >> fit.shift).clamp(min, range.max);
                assert_eq!(i64::from(actual), function.evaluate(product.into()), "{scale:?}");
            }
        }
        assert!(fit_count > 150, "only {fit_count} functions have a fit");
    }
}
