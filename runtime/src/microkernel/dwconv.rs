//! Depthwise convolution microkernels for any window and stride.

use crate::microkernel::tile::{
    KSegment, Microkernel, Product, WeightCursor, channelwise_microkernel,
};
use crate::simd::unroll;
use crate::simd::vector::{VECTOR_BYTES, Vector};

channelwise_microkernel! {
    /// A depthwise convolution in `f32`. The weights have one row for each tap.
    struct F32Dwconv, |acc, input, weight| input.mul_add(weight, acc)
}

channelwise_microkernel! {
    /// The same in `i32`.
    struct S32Dwconv, |acc, input, weight| acc.add_i32(input.mul_i32(weight))
}

/// A depthwise convolution of `u8` inputs and `i8` weights. It interleaves four taps, so that one dot
/// product accumulates all four.
///
/// Weights and channel parameters are padded to whole panels, with the channels in interleaved order.
/// Each group of four taps has one row, with a tap in each byte of a word. Each remaining tap has one
/// row, with the weight in byte `j` of the words of vector `j`, and zeros in the other bytes.
#[derive(Clone, Copy)]
pub struct U8S8Dwconv;

impl_to_rust!(U8S8Dwconv);

impl Microkernel for U8S8Dwconv {
    const PRODUCT: Product = Product::DotU8I8;
    const INPUT_BYTES_PER_VECTOR: usize = 16;
    const IS_INTERLEAVED: bool = true;

    #[inline(always)]
    unsafe fn accumulate<V: Vector, const MR: usize, const NR_VECTORS: usize>(
        acc: &mut [[V; NR_VECTORS]; MR],
        windows: [*const u8; MR],
        taps: &[KSegment],
        mut weights: WeightCursor,
    ) {
        let (tap_groups, remainder) = taps.as_chunks::<4>();
        for taps in tap_groups {
            // SAFETY: the weights have a row for each group of taps.
            let weights = unsafe { weights.load_next::<V, NR_VECTORS>() };
            unroll!(row < MR, {
                let mut inputs = [V::splat_i32(0); 4];
                unroll!(tap < 4, {
                    // SAFETY: the vector that holds the panel's 64 channels is readable at each tap.
                    inputs[tap] = unsafe { V::load(windows[row].add(taps[tap].offset)) }
                });
                let interleaved = V::interleave_bytes(inputs);
                unroll!(vector < NR_VECTORS, {
                    acc[row][vector] =
                        acc[row][vector].dot_u8i8(interleaved[vector], weights[vector]);
                });
            });
        }
        // After the transpose, byte `j` of a lane is that lane's channel in accumulator vector `j`.
        for &KSegment { offset, .. } in remainder {
            // SAFETY: the weights have a row for each remaining tap.
            let weights = unsafe { weights.load_next::<V, NR_VECTORS>() };
            unroll!(row < MR, {
                // SAFETY: the vector that holds the panel's 64 channels is readable at each tap.
                let input = unsafe { V::load(windows[row].add(offset)) }.transpose_bytes();
                unroll!(vector < NR_VECTORS, {
                    acc[row][vector] = acc[row][vector].dot_u8i8(input, weights[vector]);
                });
            });
        }
    }
}
