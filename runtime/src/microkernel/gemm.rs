//! GEMM microkernels: each step along K broadcasts `KR` input words and multiplies by a row of weights.
//!
//! Lane `channel * KR + i` of a row holds the channel's weights for word `i` of that step. Each segment
//! starts a new row, and is padded with zero weights to a multiple of `KR` words.

use crate::microkernel::tile::{KSegment, Microkernel, Product, WeightCursor, load_vectors};
use crate::simd::horizontal::reduce_four_vectors;
use crate::simd::vector::{LANES, VECTOR_BYTES, Vector, array_from_fn};
use crate::simd::{opaque, prefetch, prefetch_l1, unroll, unrolls_k_loops};

/// A microkernel that multiplies every input word by a weight of every output channel.
pub trait GemmMicrokernel: Microkernel {
    /// Returns `acc + input * weight`.
    fn multiply_add<V: Vector>(acc: V, input: V, weight: V) -> V;
}

/// Accumulates the word at byte `offset` of each window, times the row at `weights`.
///
/// # Safety
///
/// Those words, and `NR_VECTORS` vectors at `weights`, must be readable.
#[inline(always)]
pub(crate) unsafe fn accumulate_word<
    V: Vector,
    M: GemmMicrokernel,
    const MR: usize,
    const NR_VECTORS: usize,
>(
    acc: &mut [[V; NR_VECTORS]; MR],
    windows: [*const u8; MR],
    offset: usize,
    weights: *const u8,
) {
    // SAFETY: this reads one word of each window and one row of weights.
    unsafe {
        accumulate_outer_product::<V, M, MR, NR_VECTORS>(
            acc,
            weights,
            #[inline(always)]
            |row| V::load_splat(windows[row].add(offset)),
        )
    }
}

/// # Safety
///
/// `weights` must be valid for reads of `NR_VECTORS` vectors.
#[inline(always)]
unsafe fn accumulate_outer_product<
    V: Vector,
    M: GemmMicrokernel,
    const MR: usize,
    const NR_VECTORS: usize,
>(
    acc: &mut [[V; NR_VECTORS]; MR],
    weights: *const u8,
    load_input: impl Fn(usize) -> V,
) {
    // SAFETY: the contract covers exactly these vectors.
    let weights = unsafe { load_vectors::<V, NR_VECTORS>(weights) };
    unroll!(row < MR, {
        let input = load_input(row);
        unroll!(vector < NR_VECTORS, {
            acc[row][vector] = M::multiply_add(acc[row][vector], input, weights[vector])
        });
    });
}

/// Loads `KR` words, repeated across the vector.
///
/// # Safety
///
/// `source` must be valid for reads of `M::KR` words.
#[inline(always)]
unsafe fn broadcast_words<V: Vector, M: Microkernel>(source: *const u8) -> V {
    // SAFETY: `KR` is 1, 2, 8 or 16, and each arm reads that many words.
    unsafe {
        match const { M::KR } {
            1 => V::load_splat(source),
            2 => V::load_splat_pair(source),
            8 => {
                let words = source.cast::<[i64; 4]>().read_unaligned();
                V::from_lanes::<i64, 8>(array_from_fn(|lane| words[lane % 4]))
            }
            _ => V::load(source),
        }
    }
}

/// Accumulates `STEPS` steps from byte `offset` of each window on, and advances `offset` and `weights`.
///
/// # Safety
///
/// Each step's `KR` words and its row of weights must be readable.
#[inline(always)]
unsafe fn accumulate_steps<
    V: Vector,
    M: GemmMicrokernel,
    const MR: usize,
    const NR_VECTORS: usize,
    const STEPS: usize,
>(
    acc: &mut [[V; NR_VECTORS]; MR],
    windows: [*const u8; MR],
    offset: &mut usize,
    weights: &mut WeightCursor,
) {
    let step_bytes = 4 * M::KR;
    let WeightCursor { row: first_row, row_stride, .. } = *weights;
    unroll!(step < STEPS, {
        // SAFETY: this reads the words and the row of one step.
        unsafe {
            accumulate_outer_product::<V, M, MR, NR_VECTORS>(
                acc,
                first_row.add(step * row_stride),
                #[inline(always)]
                |row| broadcast_words::<V, M>(windows[row].add(*offset + step * step_bytes)),
            )
        };
    });
    weights.row = first_row.wrapping_add(STEPS * row_stride);
    if STEPS > 1 {
        // The barrier leaves each step only an indexed address.
        weights.row = weights.row.map_addr(opaque);
    } else if const { MR > 2 && V::REGISTER_COUNT < 32 } {
        // The rows of one vector are strided, which the hardware prefetches too late for a single step.
        prefetch_l1(weights.row.wrapping_add(8 * row_stride));
    }
    // Tiles with a small MR or NR are bound by loads already.
    if const { MR > 2 && (NR_VECTORS == 4 || V::REGISTER_COUNT < 32) } {
        // Several steps prefetch each line. Unless it is then in L1, each takes a request to L2 from the weights.
        if const { V::REGISTER_COUNT >= 32 } {
            prefetch_l1(weights.prefetch_address);
        } else {
            prefetch(weights.prefetch_address);
        }
        weights.prefetch_address =
            weights.prefetch_address.wrapping_add(STEPS * weights.prefetch_stride);
    }
    *offset = opaque(*offset + STEPS * step_bytes);
}

/// The steps in each iteration of an unrolled loop.
const UNROLLED_STEPS: usize = 4;

pub(crate) const fn is_unrolled<V: Vector, M: Microkernel, const MR: usize>() -> bool {
    let is_lanewise = matches!(M::PRODUCT, Product::MulAddF32 | Product::Lanewise);
    unrolls_k_loops::<V>() && MR > 2 && M::KR <= 2 && is_lanewise
}

/// Returns the words of a segment of `length` that whole iterations of an unrolled loop cover.
#[inline(always)]
pub(crate) fn round_to_iterations<M: Microkernel>(length: usize) -> usize {
    length - length % (UNROLLED_STEPS * M::KR)
}

/// # Safety
///
/// As for [`Microkernel::accumulate`].
#[inline(always)]
unsafe fn accumulate_gemm<
    V: Vector,
    M: GemmMicrokernel,
    const MR: usize,
    const NR_VECTORS: usize,
>(
    acc: &mut [[V; NR_VECTORS]; MR],
    windows: [*const u8; MR],
    segments: &[KSegment],
    mut weights: WeightCursor,
) {
    let step_bytes = 4 * M::KR;
    // SAFETY: a segment takes `length.div_ceil(KR)` steps, each of which reads `KR` words and one row.
    unsafe {
        #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
        if crate::microkernel::neon_gemm::try_accumulate::<V, M, MR, NR_VECTORS>(
            acc, windows, segments, weights,
        ) {
            return;
        }
        for &KSegment { offset, length } in segments {
            let (mut offset, end) = (offset, offset + 4 * length / step_bytes * step_bytes);
            // The one prefetch of an iteration must not skip cache lines.
            if const { is_unrolled::<V, M, MR>() }
                && UNROLLED_STEPS * weights.prefetch_stride <= VECTOR_BYTES
            {
                let unrolled_end = offset + 4 * round_to_iterations::<M>(length);
                while offset != unrolled_end {
                    accumulate_steps::<V, M, MR, NR_VECTORS, UNROLLED_STEPS>(
                        acc,
                        windows,
                        &mut offset,
                        &mut weights,
                    );
                }
            }
            while offset != end {
                accumulate_steps::<V, M, MR, NR_VECTORS, 1>(
                    acc,
                    windows,
                    &mut offset,
                    &mut weights,
                );
            }
            if length % M::KR > 0 {
                // Words past the segment have zero weights, but may be infinite or NaN.
                let word_indices =
                    V::from_lanes::<i32, LANES>(array_from_fn(|lane| (lane % M::KR) as i32));
                let mask = word_indices.less_than_i32(V::splat_i32((length % M::KR) as i32));
                accumulate_outer_product::<V, M, MR, NR_VECTORS>(
                    acc,
                    weights.row,
                    #[inline(always)]
                    |row| broadcast_words::<V, M>(windows[row].add(offset)).and(mask),
                );
                weights.row = weights.row.wrapping_add(weights.row_stride);
            }
        }
    }
}

/// Declares a [`GemmMicrokernel`].
macro_rules! gemm_microkernel {
    (
        $(#[$doc:meta])* struct $name:ident, kr: $kr:literal, product: $product:ident,
        |$acc:ident, $input:ident, $weight:ident| $body:expr
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name;
        impl_to_rust!($name);

        impl GemmMicrokernel for $name {
            #[inline(always)]
            fn multiply_add<V: Vector>($acc: V, $input: V, $weight: V) -> V {
                $body
            }
        }

        impl Microkernel for $name {
            const PRODUCT: Product = Product::$product;
            const KR: usize = $kr;

            #[inline(always)]
            unsafe fn accumulate<V: Vector, const MR: usize, const NR_VECTORS: usize>(
                acc: &mut [[V; NR_VECTORS]; MR],
                windows: [*const u8; MR],
                segments: &[KSegment],
                weights: WeightCursor,
            ) {
                // SAFETY: the callee has this method's contract and arguments.
                unsafe { accumulate_gemm::<V, Self, MR, NR_VECTORS>(acc, windows, segments, weights) }
            }
        }
    };
}

gemm_microkernel! {
    /// `f32` inputs and weights.
    struct F32Gemm, kr: 1, product: MulAddF32, |acc, input, weight| input.mul_add(weight, acc)
}
gemm_microkernel! {
    /// `u8` inputs and `i8` weights, four in each word.
    struct U8S8Gemm, kr: 1, product: DotU8I8, |acc, input, weight| acc.dot_u8i8(input, weight)
}
gemm_microkernel! {
    /// `i32` inputs and weights.
    struct S32Gemm, kr: 1, product: Lanewise, |acc, input, weight| acc.add_i32(input.mul_i32(weight))
}
gemm_microkernel! {
    /// `i16` inputs and weights, two in each word.
    struct S16Gemm, kr: 1, product: DotI16, |acc, input, weight| acc.dot_i16(input, weight)
}
gemm_microkernel! {
    /// [`F32Gemm`] for up to 24 channels: half the input loads, and no idle lane with 8 or 24 channels.
    struct F32GemmKr2, kr: 2, product: Lanewise, |acc, input, weight| input.mul_add(weight, acc)
}
gemm_microkernel! {
    /// [`U8S8Gemm`] for up to 24 channels, as [`F32GemmKr2`].
    struct U8S8GemmKr2, kr: 2, product: DotU8I8, |acc, input, weight| acc.dot_u8i8(input, weight)
}
gemm_microkernel! {
    /// [`U8S8Gemm`] for up to six channels, vectorized along K.
    struct U8S8GemmKr8, kr: 8, product: DotU8I8, |acc, input, weight| acc.dot_u8i8(input, weight)
}
gemm_microkernel! {
    /// [`F32Gemm`] for up to three channels, vectorized along K.
    struct F32GemmKr16, kr: 16, product: Lanewise, |acc, input, weight| input.mul_add(weight, acc)
}

/// Sums the `KR` lanes of each channel into one lane, and adds the `initial` accumulators.
#[inline(always)]
pub(crate) fn reduce_kr_lanes<
    V: Vector,
    M: Microkernel,
    const MR: usize,
    const NR_VECTORS: usize,
    const OUTPUT_VECTORS: usize,
>(
    mut acc: [[V; NR_VECTORS]; MR],
    initial: [V; OUTPUT_VECTORS],
) -> [[V; OUTPUT_VECTORS]; MR] {
    let mut reduced = [initial; MR];
    unroll!(row < MR, {
        if const { M::KR == LANES } {
            let channels = array_from_fn(|vector| acc[row][vector.min(NR_VECTORS - 1)]);
            acc[row][0] = reduce_four_vectors(
                channels,
                #[inline(always)]
                |a, b| add_accumulators::<V, M>(a, b),
            );
        }
        unroll!(stage < if M::KR < LANES { M::KR.ilog2() as usize } else { 0 }, {
            let last = (NR_VECTORS - 1) >> stage;
            unroll!(vector < NR_VECTORS.div_ceil(2), {
                let (low, high) = (last.min(2 * vector), last.min(2 * vector + 1));
                let [even, odd] = acc[row][low].unzip(acc[row][high]);
                acc[row][vector] = add_accumulators::<V, M>(even, odd);
            });
        });
        unroll!(vector < OUTPUT_VECTORS, {
            let sum = acc[row][vector.min(NR_VECTORS - 1)];
            reduced[row][vector] = add_accumulators::<V, M>(initial[vector], sum);
        });
    });
    reduced
}

/// Adds the `i32` accumulators of an int8 microkernel, or the `f32` ones of a float microkernel.
#[inline(always)]
pub(crate) fn add_accumulators<V: Vector, M: Microkernel>(a: V, b: V) -> V {
    if M::USES_INT8_DOT { a.add_i32(b) } else { a.add(b) }
}

/// The words that one nonzero mask covers.
pub(crate) const MASK_WORDS: usize = 64;

/// Returns a mask whose bit `i` is set if word `i` from byte `offset` is nonzero in any of the `windows`.
///
/// # Safety
///
/// `word_count` must be in `1..=MASK_WORDS`, and that many words, rounded up to whole vectors, must be
/// readable at `offset` in each window.
#[inline(always)]
pub(crate) unsafe fn compute_nonzero_mask<V: Vector, const MR: usize>(
    windows: [*const u8; MR],
    offset: usize,
    word_count: usize,
) -> u64 {
    let mut mask = 0;
    unroll!(vector < MASK_WORDS / LANES, {
        if vector * LANES < word_count {
            let mut union = V::splat_i32(0);
            unroll!(row < MR, {
                // SAFETY: this vector holds at least one of the `word_count` words.
                union =
                    union.or(unsafe { V::load(windows[row].add(offset + vector * VECTOR_BYTES)) })
            });
            mask |= u64::from(union.nonzero_mask()) << (vector * LANES);
        }
    });
    mask & u64::MAX >> (MASK_WORDS - word_count)
}
