//! The maximum and the minimum of floats, in which -0 is below +0.

use crate::simd::vector::Vector;

#[inline(always)]
pub(crate) fn negate<V: Vector>(x: V) -> V {
    x.xor(V::splat_f32(-0.0))
}

/// The minimum, which propagates NaN.
#[inline(always)]
pub(crate) fn min_f32<V: Vector>(a: V, b: V) -> V {
    // For zeros or a NaN, each `min` returns its second operand. Setting more bits leaves a NaN a NaN.
    a.min(b).or(b.min(a))
}

/// The maximum, which propagates NaN.
#[inline(always)]
pub(crate) fn max_f32<V: Vector>(a: V, b: V) -> V {
    negate(min_f32(negate(a), negate(b)))
}

/// Converts sort keys to floats. A key is an `i32` in the floats' order, with -0 below +0. The
/// mapping is its own inverse.
#[inline(always)]
pub(crate) fn from_key<V: Vector>(bits: V) -> V {
    bits.xor(bits.shift_right(V::splat_i32(31)).and(V::splat_i32(i32::MAX)))
}

/// Returns the sort key of `x`, with NaN above every number.
#[inline(always)]
pub(crate) fn to_key_nan_high<V: Vector>(x: V) -> V {
    x.nan_mask().select(V::splat_i32(i32::MAX), from_key(x))
}

/// Returns the sort key of `x`, with NaN below every number.
#[inline(always)]
pub(crate) fn to_key_nan_low<V: Vector>(x: V) -> V {
    x.nan_mask().select(V::splat_i32(i32::MIN), from_key(x))
}
