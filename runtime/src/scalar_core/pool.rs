//! Pools. Each window has a tap that is not padding.

use crate::scalar_core::dsp::packed::keep_max_bytes;
use crate::scalar_core::loops::for_each_rolled;
use crate::scalar_core::requantize::{FixedScale, Int8Range};
use crate::scalar_core::scalar_op::max_f32;
use crate::scalar_core::window::{WindowAlgorithm, WindowCall};
use crate::simd::unroll;

/// `max_pool2d` on `i8`.
#[derive(Clone, Copy)]
pub struct ScalarInt8MaxPool;

impl_to_rust!(ScalarInt8MaxPool);

impl WindowAlgorithm for ScalarInt8MaxPool {
    unsafe fn compute_row(&self, call: &WindowCall<'_>, row: usize) {
        let count = call.shape.output_channels;
        call.for_each_window(row, |column, taps| {
            let (output, mut previous) = (call.output.get_pixel(row, column), None);
            call.for_each_tap([row, column], taps, |_, pixel| {
                // SAFETY: all three are pixels of `count` channels.
                unsafe { keep_max_bytes([previous.unwrap_or(pixel), pixel], output, count) };
                previous = Some(output.cast_const());
            });
        });
    }
}

/// `avg_pool2d` on `i8`, for windows of at most [`ScalarInt8AvgPool::MAX_TAPS`].
#[derive(Clone, Copy)]
pub struct ScalarInt8AvgPool {
    /// The input's zero point.
    pub input_zero_point: i32,
    /// The output's zero point and bounds.
    pub range: Int8Range,
}

impl_to_rust! { ScalarInt8AvgPool { input_zero_point, range } }

impl ScalarInt8AvgPool {
    /// The reciprocal of a larger count would need a 64-bit division.
    pub const MAX_TAPS: usize = 1 << 16;
}

/// The specification's fixed-point form of `1 / count`.
fn compute_reciprocal(count: u32) -> FixedScale {
    const ONE: u32 = (1 << 30) + 1;
    let count = count.max(1);
    let bits = u32::BITS - (count - 1).leading_zeros();
    let multiplier = ((ONE / count) << bits) + ((ONE % count) << bits) / count;
    FixedScale { multiplier: multiplier as i32, shift: 30 + bits }
}

impl WindowAlgorithm for ScalarInt8AvgPool {
    unsafe fn compute_row(&self, call: &WindowCall<'_>, row: usize) {
        // SAFETY: the over-read covers the last four channels, of which only existing ones are stored.
        call.for_each_window(row, |column, taps| unsafe {
            let tap_count = taps[0].len() * taps[1].len();
            let scale = compute_reciprocal(tap_count as u32);
            let (output, mut channel) = (call.output.get_pixel(row, column).cast::<i8>(), 0);
            while channel < call.shape.output_channels {
                let mut sums = [-self.input_zero_point * tap_count as i32; 4];
                call.for_each_tap(
                    [row, column],
                    taps,
                    #[inline(always)]
                    |_, pixel| {
                        let x = pixel.cast::<i8>().add(channel);
                        unroll!(lane < 4, { sums[lane] += i32::from(*x.add(lane)) });
                    },
                );
                let totals = sums;
                for_each_rolled(0..(call.shape.output_channels - channel).min(4), |lane| {
                    *output.add(channel + lane) = self.range.requantize(totals[lane % 4], scale);
                });
                channel += 4;
            }
        });
    }
}

/// A pool on `f32`.
#[derive(Clone, Copy)]
pub enum ScalarF32Pool {
    /// `avg_pool2d`.
    Average,
    /// `max_pool2d` that propagates NaN.
    Max,
    /// `max_pool2d` that ignores NaN.
    MaxNumber,
}

impl_to_rust! { enum ScalarF32Pool { Average, Max, MaxNumber } }

impl WindowAlgorithm for ScalarF32Pool {
    unsafe fn compute_row(&self, call: &WindowCall<'_>, row: usize) {
        call.for_each_window(row, |column, taps| {
            let output = call.output.get_pixel(row, column).cast::<f32>();
            // SAFETY: the output pixel is writable and aligned, and overlaps no input.
            let totals =
                unsafe { core::slice::from_raw_parts_mut(output, call.shape.output_channels) };
            let weight = 1.0 / (taps[0].len() * taps[1].len()) as f32;
            totals.fill(match self {
                Self::Average => -0.0,
                Self::Max => f32::NEG_INFINITY,
                Self::MaxNumber => f32::NAN,
            });
            call.for_each_tap([row, column], taps, |_, pixel| {
                for (channel, total) in totals.iter_mut().enumerate() {
                    // SAFETY: the input has as many channels as the output.
                    let x = unsafe { *pixel.cast::<f32>().add(channel) };
                    *total = match self {
                        Self::Average => *total + x * weight,
                        Self::Max => max_f32(*total, x, true),
                        Self::MaxNumber => max_f32(*total, x, false),
                    };
                }
            });
        });
    }
}
