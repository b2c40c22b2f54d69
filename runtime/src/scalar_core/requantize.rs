//! The two ways from an `i32` accumulator to an output: a general one, and a short one that the
//! microkernels fuse where planning proves it exact.

use crate::scalar_core::loops::for_each_rolled;

/// Returns `value * multiplier / 2^shift`, rounded as `rescale` does. `shift` is from 1 to 63.
#[inline(always)]
pub(crate) fn apply_scale(value: i32, multiplier: i32, shift: u32, double_round: bool) -> i64 {
    let offset = if double_round && shift > 31 { (value >> 31 | 1) << 30 } else { 0 };
    let product = i64::from(value) * i64::from(multiplier) + i64::from(offset);
    (product.wrapping_shr(shift.wrapping_sub(1)) + 1) >> 1
}

/// The scale of one channel. A scaled accumulator must be below 2^30 in magnitude.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FixedScale {
    /// The multiplier.
    pub multiplier: i32,
    /// The shift, plus [`FixedScale::DOUBLE_ROUND`] for that rounding mode.
    pub shift: u32,
}

impl_to_rust! { FixedScale { multiplier, shift } }

impl FixedScale {
    /// The flag of double rounding.
    pub const DOUBLE_ROUND: u32 = 1 << 8;
}

/// The zero point and the bounds of an `i8` result.
#[derive(Clone, Copy)]
pub struct Int8Range {
    /// Added to the scaled value.
    pub zero_point: i32,
    /// The minimum result.
    pub min: i32,
    /// The maximum result.
    pub max: i32,
}

impl_to_rust! { Int8Range { zero_point, min, max } }

impl Int8Range {
    #[inline(always)]
    pub(crate) fn requantize(&self, accumulator: i32, scale: FixedScale) -> i8 {
        let (shift, double_round) = (scale.shift & 63, scale.shift >= FixedScale::DOUBLE_ROUND);
        let scaled = apply_scale(accumulator, scale.multiplier, shift, double_round) as i32;
        scaled.wrapping_add(self.zero_point).max(self.min).min(self.max) as i8
    }
}

/// The general conversion of the accumulators of one pixel.
#[derive(Clone, Copy)]
pub enum OutputConversion {
    /// The outputs are the accumulators.
    Identity,
    /// The outputs are `i8`. The weights have a [`FixedScale`] for each channel at this byte offset.
    Rescale(usize, Int8Range),
}

impl_to_rust! { enum OutputConversion { Identity, Rescale(scales_offset, range) } }

impl OutputConversion {
    /// Converts `count` accumulators that are `step` words apart.
    ///
    /// # Safety
    ///
    /// The accumulators and their scales in `weights` must be readable, and the outputs writable. All must
    /// be aligned.
    #[inline(never)]
    pub(crate) unsafe fn store_pixel(
        &self,
        (accumulators, step): (*const i32, usize),
        weights: *const u8,
        output: *mut u8,
        count: usize,
    ) {
        // SAFETY: `channel < count`.
        unsafe {
            match *self {
                Self::Identity => for_each_rolled(0..count, |channel| {
                    output.cast::<i32>().add(channel).write(*accumulators.add(channel * step))
                }),
                Self::Rescale(scales_offset, range) => for_each_rolled(0..count, |channel| {
                    let scale = *weights.add(scales_offset).cast::<FixedScale>().add(channel);
                    *output.add(channel) =
                        range.requantize(*accumulators.add(channel * step), scale) as u8;
                }),
            }
        }
    }
}

/// The short conversion: `(high_word(256 * accumulator * multiplier) + offset) >> shift`, clamped. Each
/// channel has its own multiplier, offset and shift, and its accumulators fit 24 bits.
#[derive(Clone, Copy)]
pub struct FusedRequantize {
    /// Whether a negative accumulator lowers the offset by [`FusedRequantize::SIGN_TERM`], as double
    /// rounding needs. After a ReLU it makes no difference.
    pub has_sign_term: bool,
    /// The minimum result.
    pub min: i32,
    /// The maximum result.
    pub max: i32,
}

impl FusedRequantize {
    /// The bits by which an accumulator is shifted left.
    pub const INPUT_SHIFT: u32 = 8;
    /// The 2^31 between the two offsets of double rounding, in the units of the high word.
    pub const SIGN_TERM: i32 = 128;

    /// Returns the term to which the offset is added, for an accumulator that is already `shifted`.
    #[inline(always)]
    pub fn multiply(&self, shifted: i32, multiplier: i32) -> i32 {
        let sign_term = if self.has_sign_term && shifted < 0 { Self::SIGN_TERM } else { 0 };
        ((i64::from(shifted) * i64::from(multiplier)) >> 32) as i32 - sign_term
    }

    /// Only the low byte of `shift` counts.
    #[inline(always)]
    pub(crate) fn apply(&self, shifted: i32, [multiplier, offset, shift]: [i32; 3]) -> u8 {
        let sum = self.multiply(shifted, multiplier).wrapping_add(offset);
        sum.wrapping_shr(shift as u32).max(self.min).min(self.max) as u8
    }
}
