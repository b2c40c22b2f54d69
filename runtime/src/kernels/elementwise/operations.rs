//! The elementwise operations of fused programs.
//!
//! Values are computed as `f32`, `f64`, `i32` or `i64`. Narrower types are widened when they are
//! read and narrowed when they are stored, and a `bool` is 0 or 1. Each operation is defined on one
//! lane where the compiler vectorizes that well, and on vectors otherwise. Longer arithmetic on
//! `f32` is a [`chain`](crate::kernels::elementwise::chain).

use crate::kernels::elementwise::block::operation;
use crate::kernels::elementwise::extrema::{
    from_key, max_f32, min_f32, negate, to_key_nan_high, to_key_nan_low,
};
use crate::kernels::elementwise::float64;
use crate::kernels::elementwise::instruction::{Block, Operation};
use crate::microkernel::requantize::with_sign_of;
use crate::simd::bundle::Bundle;
use crate::simd::vector::{LANES, Vector, array_from_fn, pad_to_vector};
use crate::simd::{Level, Vectorized, math, opaque};
use crate::types::FaultDetail;

/// Declares an operation on 16 lanes at once. With `-> SIZE`, the result is packed to lanes of
/// `SIZE` bytes.
macro_rules! on_vectors {
    (struct $name:ident($($operand:ident: $type:ty),+) $(-> $size:literal)? = $body:expr) => {
        operation! {
            #[doc = concat!("`", stringify!($body), "`")]
            struct $name, |block| {
                let [$($operand),+] = array_from_fn(|index| block.operand(index));
                on_vectors!(@fill block, $($size,)? #[inline(always)] |row, vector| {
                    $(let $operand: $type = $operand.read(row, vector);)+
                    $body
                })
            }
        }
    };
    (@fill $block:ident, $size:literal, $($function:tt)+) => { $block.fill_narrow::<V>($size, $($function)+) };
    (@fill $block:ident, $($function:tt)+) => { $block.fill::<V, _>($($function)+) };
}

/// Declares an operation on one lane.
macro_rules! on_lanes {
    (struct $name:ident($($operand:ident: $type:ty),+) = $body:expr) => {
        operation! {
            #[doc = concat!("`", stringify!($body), "`")]
            struct $name, |block| {
                let [$($operand),+] = array_from_fn(|index| block.operand(index));
                block.fill::<V, [_; LANES]>(#[inline(always)] |row, vector| {
                    $(let $operand: [$type; LANES] = $operand.read(row, vector);)+
                    array_from_fn(#[inline(always)] |lane| {
                        $(let $operand = $operand[lane];)+
                        $body
                    })
                })
            }
        }
    };
}

on_vectors!(struct Broadcast8(a: u8) = [a; LANES]);
on_vectors!(struct Broadcast16(a: u16) = [a; LANES]);
on_vectors!(struct Broadcast32(a: u32) = [a; LANES]);
on_vectors!(struct Broadcast64(a: u64) = [a; LANES]);
on_vectors!(struct Move8(a: [u8; LANES]) = a);
on_vectors!(struct Move16(a: [u16; LANES]) = a);
on_vectors!(struct Move32(a: V) = a);
on_vectors!(struct Move64(a: [V; 2]) = a);
on_lanes!(struct FromI8(a: i8) = i32::from(a));
on_lanes!(struct FromU8(a: u8) = i32::from(a));
on_lanes!(struct FromOffsetU8(a: u8) = i32::from(a) - 128);
on_lanes!(struct FromI16(a: i16) = i32::from(a));
on_lanes!(struct FromU16(a: u16) = i32::from(a));
on_lanes!(struct FromBf16(a: u16) = u32::from(a) << 16);
on_vectors!(struct FromF16(a: [u16; LANES]) = pad_to_vector::<V, _>(a).widen_f16());
on_vectors!(struct ToI8(a: V) -> 1 = a.narrow::<1>());
on_vectors!(struct ToOffsetU8(a: V) -> 1 = a.xor(V::splat_i32(128)).narrow::<1>());
on_vectors!(struct ToI16(a: V) -> 2 = a.narrow::<2>());
on_vectors!(struct ToBf16(a: V) -> 2 = to_bf16(a).narrow::<2>());
on_vectors!(struct ToF16(a: V) -> 2 = a.narrow_f16());

on_vectors!(struct I32ToF32(a: V) = a.to_f32());
on_vectors!(struct I32ToOddF32(a: V) = to_odd_f32(a));
on_lanes!(struct I32ToF64(a: i32) = f64::from(a));
on_lanes!(struct I32ToI64(a: i32) = i64::from(a));
on_lanes!(struct I64ToF32(a: i64) = a as f32);
on_lanes!(struct I64ToI32(a: i64) = a as i32);
on_lanes!(struct F32ToF64(a: f32) = f64::from(a));
on_vectors!(struct F32ToI32(a: V) = to_i32_saturating(a));
on_lanes!(struct F64ToF32(a: f64) = a as f32);
on_lanes!(struct F64ToOddF32(a: f64) = float64::round_to_odd_f32(a));
on_vectors!(struct F64ToI32(a: [V; 2]) = float64::to_i32_saturating(a));
on_vectors!(struct F64ToI64(a: [V; 2]) = float64::to_i64_saturating(a));
on_lanes!(struct I64ToF64(a: i64) = a as f64);
on_vectors!(struct I64ToOddF32(a: [V; 2]) = i64_to_odd_f32(a));

on_vectors!(struct AddF32(a: V, b: V) = a.add(b));
on_vectors!(struct SubF32(a: V, b: V) = a.sub(b));
on_vectors!(struct MulF32(a: V, b: V) = a.mul(b));
on_vectors!(struct PowF32(a: V, b: V) = math::pow(Bundle([a]), Bundle([b])).0[0]);
on_vectors!(struct FloorF32(a: V) = floor(a));
on_vectors!(struct CeilF32(a: V) = negate(floor(negate(a))));
on_vectors!(struct MaxF32(a: V, b: V) = max_f32(a, b));
on_vectors!(struct MinF32(a: V, b: V) = min_f32(a, b));
on_vectors!(struct MaxNumberF32(a: V, b: V) = from_key(to_key_nan_low(a).max_i32(to_key_nan_low(b))));
on_vectors!(struct MinNumberF32(a: V, b: V) = from_key(to_key_nan_high(a).min_i32(to_key_nan_high(b))));
on_lanes!(struct EqualF32(a: f32, b: f32) = i32::from(a == b));
on_lanes!(struct GreaterF32(a: f32, b: f32) = i32::from(a > b));
on_lanes!(struct GreaterEqualF32(a: f32, b: f32) = i32::from(a >= b));

on_lanes!(struct AddF64(a: f64, b: f64) = a + b);
on_lanes!(struct SubF64(a: f64, b: f64) = a - b);
on_lanes!(struct MulF64(a: f64, b: f64) = a * b);
on_lanes!(struct DivF64(a: f64, b: f64) = a / b);
on_vectors!(struct SqrtF64(a: [V; 2]) = [a[0].sqrt_f64(), a[1].sqrt_f64()]);
on_lanes!(struct FloorF64(a: f64) = crate::math::floor(a));
on_lanes!(struct EqualF64(a: f64, b: f64) = i32::from(a == b));
on_lanes!(struct GreaterF64(a: f64, b: f64) = i32::from(a > b));
on_lanes!(struct GreaterEqualF64(a: f64, b: f64) = i32::from(a >= b));

on_vectors!(struct AddI32(a: V, b: V) = a.add_i32(b));
on_vectors!(struct SubI32(a: V, b: V) = a.sub_i32(b));
on_vectors!(struct MulI32(a: V, b: V) = a.mul_i32(b));
on_vectors!(struct AndI32(a: V, b: V) = a.and(b));
on_vectors!(struct OrI32(a: V, b: V) = a.or(b));
on_vectors!(struct XorI32(a: V, b: V) = a.xor(b));
on_vectors!(struct ShiftLeftI32(a: V, bits: V) = a.shift_left(bits).and(mask_below_32(bits)));
on_vectors!(struct ShiftRightI32(a: V, bits: V) = a.shift_right(bits.min_i32(V::splat_i32(31))));
on_lanes!(struct ShiftRightU32(a: u32, bits: u32) = a.checked_shr(bits).unwrap_or(0));
on_vectors!(struct RoundingShiftRightI32(a: V, bits: V) = shift_right_rounding(a, bits).and(mask_below_32(bits)));
on_vectors!(struct ScaleI32(a: V, b: V, shift: V) = a.mul_shift(b, V::splat_i32(0), shift));
on_vectors!(struct ScaleDoubleI32(a: V, b: V, shift: V) = a.mul_shift(b, with_sign_of(get_double_round_offset(shift), a), shift));
on_lanes!(struct ScaleSaturatingI32(a: i32, b: i32, shift: u32) = scale_saturating(a.into(), b, shift));
on_lanes!(struct DivI32(a: i32, b: i32) = divide(a, b));
on_lanes!(struct AbsI32(a: i32) = a.wrapping_abs());
on_lanes!(struct ClzI32(a: i32) = a.leading_zeros());
on_lanes!(struct MaxI32(a: i32, b: i32) = a.max(b));
on_lanes!(struct MinI32(a: i32, b: i32) = a.min(b));
on_lanes!(struct ClampI32(a: i32, min: i32, max: i32) = a.max(min).min(max));
on_lanes!(struct EqualI32(a: i32, b: i32) = i32::from(a == b));
on_lanes!(struct GreaterI32(a: i32, b: i32) = i32::from(a > b));
on_lanes!(struct GreaterEqualI32(a: i32, b: i32) = i32::from(a >= b));
on_lanes!(struct Select16(condition: u8, a: u16, b: u16) = if condition != 0 { a } else { b });
on_lanes!(struct Select32(condition: i32, a: i32, b: i32) = if condition != 0 { a } else { b });

on_lanes!(struct WrapI48(a: i64) = a << 16 >> 16);
on_lanes!(struct ScaleI48(a: i64, b: i32, shift: u32) = scale_saturating(a, b, shift));
on_lanes!(struct AddI64(a: i64, b: i64) = a.wrapping_add(b));
on_lanes!(struct SubI64(a: i64, b: i64) = a.wrapping_sub(b));
on_lanes!(struct MulI64(a: i64, b: i64) = a.wrapping_mul(b));
on_vectors!(struct AndI64(a: [V; 2], b: [V; 2]) = [a[0].and(b[0]), a[1].and(b[1])]);
on_vectors!(struct OrI64(a: [V; 2], b: [V; 2]) = [a[0].or(b[0]), a[1].or(b[1])]);
on_vectors!(struct XorI64(a: [V; 2], b: [V; 2]) = [a[0].xor(b[0]), a[1].xor(b[1])]);
on_lanes!(struct MaxI64(a: i64, b: i64) = a.max(b));
on_lanes!(struct MinI64(a: i64, b: i64) = a.min(b));
on_lanes!(struct EqualI64(a: i64, b: i64) = i32::from(a == b));
on_lanes!(struct GreaterI64(a: i64, b: i64) = i32::from(a > b));
on_lanes!(struct GreaterEqualI64(a: i64, b: i64) = i32::from(a >= b));
on_lanes!(struct Select64(condition: i32, a: i64, b: i64) = if condition != 0 { a } else { b });

operation! {
    /// Maps bytes through a table of 256 `i32`, the second operand.
    struct LookupI32, |block| {
        let (indices, table) = (block.operand(0), &*block.operand(1).address(0, 0).cast::<[i32; 256]>());
        block.fill::<V, V>(#[inline(always)] |row, vector| {
            pad_to_vector::<V, u8>(indices.read(row, vector)).widen::<1>().lookup_i32(table)
        })

    }
}

operation! {
    /// `table` on `i16`. Each of the 512 entries of the second operand packs two adjacent table
    /// values.
    struct InterpolateI16, |block| {
        let (inputs, middle) = (block.operand(0), block.operand(1).address(0, 0).cast::<i32>().add(256));
        block.fill::<V, V>(#[inline(always)] |row, vector| {
            // The barriers make the indices scalar loads, which are faster than extracts from a vector. Any
            // `i16` selects an entry within 256 of the middle.
            let lanes = inputs.address(row, vector).map_addr(opaque).cast::<i32>();
            let pairs = V::from_lanes::<i32, LANES>(array_from_fn(#[inline(always)] |lane| {
                let input = lanes.add(lane).read_unaligned() as i16;
                middle.offset(opaque(input as usize) as isize >> 7).read_unaligned()
            }));
            let fractions = inputs.read::<V>(row, vector).and(V::splat_i32(127));
            let weights = V::splat_i32(128).sub_i32(fractions).or(fractions.shift_left(V::splat_i32(16)));
            V::splat_i32(0).dot_i16(pairs, weights)
        })
    }
}

operation! {
    /// Copies shift amounts, and reports one that is negative or above the second operand.
    struct CheckShift, |block| {
        let max = block.operand(1).read::<V>(0, 0);
        block.check::<V>(
            #[inline(always)] |bits| bits.less_than_i32(V::splat_i32(0)).or(max.less_than_i32(bits)),
            #[inline(always)] |bits| FaultDetail::invalid_shift(bits.into(), 0, max.to_lanes::<i32, LANES>()[0].into()),
        )
    }
}

operation! {
    /// Copies divisors, and reports one that is zero.
    struct CheckDivisor, |block| {
        block.check::<V>(
            #[inline(always)] |divisors| divisors.less_than_i32(V::splat_i32(1)).and(V::splat_i32(-1).less_than_i32(divisors)),
            #[inline(always)] |_| FaultDetail::DivisionByZero,
        )
    }
}

/// The mask of the shift amounts that are below the lane width.
#[inline(always)]
fn mask_below_32<V: Vector>(bits: V) -> V {
    bits.less_than_i32(V::splat_i32(32))
}

/// Shifts right by 0 to 31 `bits`, rounding half up.
#[inline(always)]
fn shift_right_rounding<V: Vector>(a: V, bits: V) -> V {
    a.shift_right(bits).add_i32(a.add_i32(a).shift_right(bits).and(V::splat_i32(1)))
}

/// Returns the magnitude of the double-rounding offset: 2^30 if `shift > 31`, and otherwise 0.
#[inline(always)]
fn get_double_round_offset<V: Vector>(shift: V) -> V {
    shift.and(V::splat_i32(32)).shift_left(V::splat_i32(25))
}

#[inline(always)]
fn scale_saturating(value: i64, multiplier: i32, shift: u32) -> i32 {
    let product = value.wrapping_mul(multiplier.into());
    ((product.wrapping_shr(shift.wrapping_sub(1)) + 1) >> 1).clamp(i32::MIN.into(), i32::MAX.into())
        as i32
}

/// From 2^23 on, every `f32` is an integer.
const INTEGER_THRESHOLD: f32 = 8_388_608.0;

#[inline(always)]
pub(crate) fn floor<V: Vector>(x: V) -> V {
    let (magnitude, threshold) = (x.and(V::splat_i32(i32::MAX)), V::splat_f32(INTEGER_THRESHOLD));
    let rounded = magnitude.add(threshold).sub(threshold).or(x.xor(magnitude));
    let nearest = magnitude.less_than(threshold).select(rounded, x);
    x.less_than(nearest).select(nearest.sub(V::splat_f32(1.0)), nearest)
}

/// Converts integers to `f32`. One with more bits than that has is first rounded to an odd multiple of 256,
/// unless it is a multiple already. Rounding the result to `bf16` then equals rounding `x` once.
#[inline(always)]
pub(crate) fn to_odd_f32<V: Vector>(x: V) -> V {
    let low_bits = V::splat_i32(0xff);
    let odd = x.or(x.and(low_bits).add_i32(low_bits)).and(V::splat_i32(!0xff));
    mask_magnitude_below(x, 1 << f32::MANTISSA_DIGITS).select(x, odd).to_f32()
}

/// As [`to_odd_f32`], for `i64`. One outside `i32` is first shifted right by 14 or 32 bits, which leaves at least 13,
/// and made odd if that is inexact.
#[inline(always)]
fn i64_to_odd_f32<V: Vector>([first, second]: [V; 2]) -> V {
    let ([low, high], zero, one) = (first.unzip(second), V::splat_i32(0), V::splat_i32(1));
    // Indices and counts rarely need the rest.
    if high.xor(low.shift_right(V::splat_i32(31))).nonzero_mask() == 0 {
        return to_odd_f32(low);
    }
    let middle = high
        .shift_left(V::splat_i32(18))
        .or(low.shift_right(V::splat_i32(14)).and(V::splat_i32((1 << 18) - 1)))
        .or(low.and(V::splat_i32((1 << 14) - 1)).min_i32(one));
    let top = high.or(low.or(zero.sub_i32(low)).less_than_i32(zero).and(one));
    let (fits_45_bits, fits_32_bits) =
        (mask_magnitude_below(top, 1 << 12), mask_magnitude_below(middle, 1 << 17));
    let shifted = fits_45_bits.select(fits_32_bits.select(low, middle), top);
    let scale = fits_32_bits.select(V::splat_f32(1.0), V::splat_f32(16384.0));
    to_odd_f32(shifted).mul(fits_45_bits.select(scale, V::splat_f32(4_294_967_296.0)))
}

#[inline(always)]
fn mask_magnitude_below<V: Vector>(x: V, limit: i32) -> V {
    V::splat_i32(-limit).less_than_i32(x).and(x.less_than_i32(V::splat_i32(limit)))
}

/// Rounds and saturates. NaN gives zero.
#[inline(always)]
fn to_i32_saturating<V: Vector>(x: V) -> V {
    let limit = V::splat_f32(-(i32::MIN as f32));
    let rounded = x
        .less_than(limit)
        .select(x.max(V::splat_f32(i32::MIN as f32)).to_i32(), V::splat_i32(i32::MAX));
    x.nan_mask().select(V::splat_i32(0), rounded)
}

/// The wrapping, truncated quotient, which is unspecified if `b` is 0. Rounding the `f64` quotient
/// never crosses an integer.
#[inline(always)]
fn divide(a: i32, b: i32) -> i32 {
    let quotient = f64::from(a) / f64::from(if b == 0 { 1 } else { b });
    // SAFETY: the quotient is finite, with a magnitude of at most 2^31.
    unsafe { quotient.to_int_unchecked::<i64>() as i32 }
}

/// Rounds to `bf16`, in the low 16 bits of each lane.
#[inline(always)]
pub(crate) fn to_bf16<V: Vector>(x: V) -> V {
    x.nan_mask()
        .select(x.or(V::splat_i32(1 << 22)), add_bf16_rounding(x))
        .shift_right(V::splat_i32(16))
}

/// Rounds to `bf16`, in the high 16 bits of each lane. The low 16 bits of a NaN must be zero.
#[inline(always)]
pub(crate) fn add_bf16_rounding<V: Vector>(x: V) -> V {
    x.add_i32(V::splat_i32(0x7fff)).add_i32(x.shift_right(V::splat_i32(16)).and(V::splat_i32(1)))
}
