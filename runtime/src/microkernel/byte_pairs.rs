//! Exact int8 microkernels for CPUs that multiply pairs, and have no dot product of four bytes.

use crate::microkernel::tile::{KSegment, Microkernel, Product, WeightCursor};
use crate::simd::unroll;
use crate::simd::vector::{LANES, VECTOR_BYTES, Vector};

/// Where the steps of one vector of a [`U8S8PairGemm`] are. It takes that vector's place in the first
/// row of its panel.
#[derive(Clone, Copy)]
#[repr(C)]
struct PairSteps {
    /// The byte distance from this header to a `u32` window offset for each step.
    offsets: u32,
    /// The byte distance from this header to the weights.
    weights: u32,
    /// The number of direct steps, each with a vector of weights.
    direct_count: u32,
    /// The number of flipped steps after them, each with a vector of magnitudes and one of masks.
    flipped_count: u32,
}

/// A GEMM whose sums of two byte products must fit `i16`.
///
/// A *direct* step multiplies unsigned inputs by weights that planning has proved small enough. A
/// *flipped* step costs a third more: it multiplies the weights' magnitudes by the inputs xor a mask,
/// which gives the products of [`Int8Dot::Magnitude`](crate::simd::vector::Int8Dot). Steps whose weights
/// are all zero are omitted. The window's segments are not read, but each step lies within one.
#[derive(Clone, Copy)]
pub struct U8S8PairGemm;

impl_to_rust!(U8S8PairGemm);

impl Microkernel for U8S8PairGemm {
    const PRODUCT: Product = Product::BytePairs;

    #[inline(always)]
    unsafe fn accumulate<V: Vector, const MR: usize, const NR_VECTORS: usize>(
        acc: &mut [[V; NR_VECTORS]; MR],
        windows: [*const u8; MR],
        _segments: &[KSegment],
        WeightCursor { row: header, .. }: WeightCursor,
    ) {
        assert!(NR_VECTORS == 1);
        // SAFETY: the header describes its own offsets and weights, and each offset is that of a word in
        // the window's segments.
        unsafe {
            let steps = header.cast::<PairSteps>().read();
            let mut offset = header.add(steps.offsets as usize).cast::<u32>();
            let mut weights = header.add(steps.weights as usize);
            let direct_end = offset.add(steps.direct_count as usize);
            while offset != direct_end {
                let (weight, word) = (V::load(weights), *offset as usize);
                unroll!(row < MR, {
                    let input = V::load_splat(windows[row].add(word));
                    acc[row][0] = acc[row][0].dot_u8i8_small(input, weight);
                });
                (offset, weights) = (offset.add(1), weights.add(VECTOR_BYTES));
            }
            let flipped_end = offset.add(steps.flipped_count as usize);
            while offset != flipped_end {
                let (magnitude, mask) = (V::load(weights), V::load(weights.add(VECTOR_BYTES)));
                let word = *offset as usize;
                unroll!(row < MR, {
                    let input = V::load_splat(windows[row].add(word)).xor(mask);
                    acc[row][0] = acc[row][0].dot_u8i8_small(magnitude, input);
                });
                (offset, weights) = (offset.add(1), weights.add(2 * VECTOR_BYTES));
            }
        }
    }
}

/// A depthwise convolution of `u8` inputs and `i16` weights. Each pair of taps has one row, with a tap
/// in each half of a word. A remaining tap has the low half.
#[derive(Clone, Copy)]
pub struct U8S16Dwconv;

impl_to_rust!(U8S16Dwconv);

impl Microkernel for U8S16Dwconv {
    const PRODUCT: Product = Product::BytePairs;
    const INPUT_BYTES_PER_VECTOR: usize = LANES;

    #[inline(always)]
    unsafe fn accumulate<V: Vector, const MR: usize, const NR_VECTORS: usize>(
        acc: &mut [[V; NR_VECTORS]; MR],
        windows: [*const u8; MR],
        taps: &[KSegment],
        mut weights: WeightCursor,
    ) {
        assert!(NR_VECTORS == 1);
        let (pairs, remainder) = taps.as_chunks::<2>();
        // SAFETY: a vector is readable at each tap, and the weights have a row for each iteration.
        unsafe {
            for [first, second] in pairs {
                let [weight] = weights.load_next::<V, 1>();
                unroll!(row < MR, {
                    let input = V::load(windows[row].add(first.offset))
                        .zip_u8_to_i16(V::load(windows[row].add(second.offset)));
                    acc[row][0] = acc[row][0].dot_i16(input, weight);
                });
            }
            if let [tap] = remainder {
                let [weight] = weights.load_next::<V, 1>();
                unroll!(row < MR, {
                    let input = V::load(windows[row].add(tap.offset)).widen::<1>();
                    acc[row][0] = acc[row][0].dot_i16(input, weight);
                });
            }
        }
    }
}
