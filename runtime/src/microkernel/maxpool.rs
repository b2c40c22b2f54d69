//! Max pooling microkernels. They read no weights.

use crate::microkernel::tile::{
    KSegment, Microkernel, Product, WeightCursor, channelwise_microkernel,
};
use crate::simd::unroll;
use crate::simd::vector::{VECTOR_BYTES, Vector};

/// As [`Vector::max`], but the result has a sign bit only if `a` has one, so that +0 is greater than -0.
#[inline(always)]
fn max_ordering_zeros<V: Vector>(a: V, b: V) -> V {
    a.max(b).and(a.or(V::splat_i32(i32::MAX)))
}

channelwise_microkernel! {
    /// The `f32` maximum, which propagates NaN. +0 is greater than -0.
    struct F32MaxPool, |max, input| max_ordering_zeros(input, max).or(input.nan_mask())
}
channelwise_microkernel! {
    /// The `f32` maximum, which is NaN only if every input is. It starts from a negative NaN.
    struct F32MaxPoolIgnoreNan, |max, input| input.nan_mask().select(max, max_ordering_zeros(max, input))
}
channelwise_microkernel! {
    /// The `i16` maximum, with two channels in each lane.
    struct S16MaxPool, |max, input| input.max_i16(max)
}
channelwise_microkernel! {
    /// The `u8` maximum, with four channels in each lane.
    struct U8MaxPool, |max, input| input.max_u8(max)
}
