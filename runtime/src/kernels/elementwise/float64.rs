//! The functions and conversions of `f64`, in forms that the compiler vectorizes.

use crate::kernels::elementwise::block::operation;
use crate::kernels::elementwise::instruction::{Block, Operation};
use crate::kernels::elementwise::reductions::reduce;
use crate::math::{self, ROUNDING_OFFSET};
use crate::simd::vector::{LANES, Lane, Vector, array_from_fn};
use crate::simd::{Level, Vectorized, opaque};

/// Declares a function that is too long to be unrolled, as a loop over the lanes.
macro_rules! function {
    (struct $name:ident($x:ident) = $body:expr) => {
        operation! {
            #[doc = concat!("`", stringify!($body), "`")]
            struct $name, |block| {
                let input = block.operand(0);
                block.fill::<V, _>(#[inline(always)] |row, vector| {
                    let mut lanes: [f64; LANES] = input.read(row, vector);
                    for lane in &mut lanes {
                        let $x = *lane;
                        *lane = $body;
                    }
                    lanes
                })
            }
        }
    };
}

function!(struct ExpF64(x) = math::exp(x));
function!(struct LogF64(x) = math::log(x));
function!(struct TanhF64(x) = math::tanh(x));

operation! {
    /// The maximum or the minimum of the first operand. The others are the `nan_key` and the `order_mask` of
    /// the sort keys.
    struct ExtremumOfF64, |block| {
        let (input, [nan_key, order_mask]) = (block.operand(0), array_from_fn(|index| block.operand(1 + index).read::<i64>(0, 0)));
        reduce::<V, 2, 2>(
            block,
            V::splat_i64(i64::MIN),
            #[inline(always)] |row, vector| {
                let [low, high] = input.read(row, vector);
                [to_keys(low, nan_key, order_mask), to_keys(high, nan_key, order_mask)]
            },
            #[inline(always)] |a, b| select_larger_keys(a, b),
            #[inline(always)] |x| to_keys(x, nan_key, order_mask),
            #[inline(always)] |keys| from_keys(keys, order_mask),
        )
    }
}

operation! {
    /// As [`ExtremumOfF64`], for two operands.
    struct ExtremumF64, |block| {
        let ([a, b], [nan_key, order_mask]) = (array_from_fn(|index| block.operand(index)), array_from_fn(|index| block.operand(2 + index).read::<i64>(0, 0)));
        block.fill::<V, [V; 2]>(#[inline(always)] |row, vector| {
            let (a, b): ([V; 2], [V; 2]) = (a.read(row, vector), b.read(row, vector));
            array_from_fn(#[inline(always)] |half| {
                let (a, b) = (to_keys(a[half], nan_key, order_mask), to_keys(b[half], nan_key, order_mask));
                from_keys(select_larger_keys(a, b), order_mask)
            })
        })
    }
}

/// Returns the sort keys of `x`: `i64` in the floats' order, with -0 below +0. An `order_mask` of -1 reverses
/// that order, so that the largest key is the minimum. `nan_key` is the smallest or the largest `i64`.
#[inline(always)]
fn to_keys<V: Vector>(x: V, nan_key: i64, order_mask: i64) -> V {
    let lanes = x.to_lanes::<f64, 8>();
    V::from_lanes::<i64, 8>(array_from_fn(|lane| {
        let key = flip_magnitude(lanes[lane].to_bits() as i64) ^ order_mask;
        if lanes[lane].is_nan() { nan_key } else { key }
    }))
}

#[inline(always)]
fn from_keys<V: Vector>(keys: V, order_mask: i64) -> V {
    let lanes = keys.to_lanes::<i64, 8>();
    V::from_lanes::<i64, 8>(array_from_fn(|lane| flip_magnitude(lanes[lane] ^ order_mask)))
}

#[inline(always)]
fn select_larger_keys<V: Vector>(a: V, b: V) -> V {
    let (a, b) = (a.to_lanes::<i64, 8>(), b.to_lanes::<i64, 8>());
    V::from_lanes::<i64, 8>(array_from_fn(|lane| a[lane].max(b[lane])))
}

/// Inverts all but the sign of negative `bits`. This is its own inverse.
#[inline(always)]
fn flip_magnitude(bits: i64) -> i64 {
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

/// Returns the bits of `x + ROUNDING_OFFSET`, whose significand holds the rounded `x`, if every magnitude is
/// below 2^`bits`. `bits` is at most 51. Few instruction sets convert vectors of `f64` with saturation.
#[inline(always)]
fn round_small_values<V: Vector>([low, high]: [V; 2], bits: i64) -> Option<[V; 2]> {
    let (magnitude_mask, offset) =
        (V::splat_i64(i64::MAX), V::splat_i64(ROUNDING_OFFSET.to_bits() as i64));
    // The high words decide, and no low word exceeds its bound.
    let bounds = V::splat_i64((((1023 + bits) << 20) - 1) << 32 | i64::from(i32::MAX));
    let largest = low.and(magnitude_mask).max_i32(high.and(magnitude_mask));
    if bounds.less_than_i32(largest).nonzero_mask() != 0 {
        return None;
    }
    Some([low.add_f64(offset), high.add_f64(offset)])
}

/// Applies `function` to each lane, in a loop that is neither unrolled nor vectorized.
#[inline(always)]
fn map_scalars<V: Vector, T: Lane>(x: [V; 2], function: impl Fn(f64) -> T) -> [T; LANES] {
    let lanes = [x[0].to_lanes::<f64, 8>(), x[1].to_lanes()];
    let (mut results, mut lane) = ([T::default(); LANES], 0);
    while opaque(lane) < LANES {
        results[lane % LANES] = function(lanes[lane / 8 % 2][lane % 8]);
        lane += 1;
    }
    results
}

/// Rounds and saturates. NaN gives zero.
#[inline(always)]
pub(crate) fn to_i32_saturating<V: Vector>(x: [V; 2]) -> V {
    match round_small_values(x, 30) {
        Some([low, high]) => low.unzip(high)[0],
        None => V::from_lanes(map_scalars(x, |x| math::round_even(x) as i32)),
    }
}

/// Rounds and saturates. NaN gives zero.
#[inline(always)]
pub(crate) fn to_i64_saturating<V: Vector>(x: [V; 2]) -> [V; 2] {
    // The offset's low word is zero, so the subtraction has no borrow between words.
    let offset = V::splat_i64(ROUNDING_OFFSET.to_bits() as i64);
    if let Some([low, high]) = round_small_values(x, 51) {
        return [low.sub_i32(offset), high.sub_i32(offset)];
    }
    let integers = map_scalars(x, |x| math::round_even(x) as i64);
    let halves = integers.as_chunks::<8>().0;
    [V::from_lanes(halves[0]), V::from_lanes(halves[1])]
}

/// Truncates to 14 significant bits, and sets the last if that is inexact. Rounding the result to a 16-bit float then
/// equals rounding `x` once. With so few bits, the conversion is exact even at half the smallest `bf16`.
#[inline(always)]
pub(crate) fn round_to_odd_f32(x: f64) -> f32 {
    const LOW_BITS: u64 = (1 << (f64::MANTISSA_DIGITS - 14)) - 1;
    let bits = x.to_bits();
    f64::from_bits((bits | ((bits & LOW_BITS) + LOW_BITS)) & !LOW_BITS) as f32
}
