//! The interface of a microkernel, and the parts that all microkernels share.

use crate::simd::unroll;
use crate::simd::vector::{VECTOR_BYTES, Vector};
use crate::to_rust::ToRust;

/// A contiguous part of a window along K. For a depthwise convolution or a pool it is one tap.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct KSegment {
    /// The byte offset from the window's origin.
    pub offset: usize,
    /// The length in four-byte words; 1 for a tap.
    pub length: usize,
}

impl_to_rust! { KSegment { offset, length } }

/// A position in a panel of packed weights.
#[derive(Clone, Copy)]
pub struct WeightCursor {
    pub(crate) row: *const u8,
    pub(crate) row_stride: usize,
    /// Weights that a later tile reads. The address advances by `prefetch_stride` with each row.
    pub(crate) prefetch_address: *const u8,
    pub(crate) prefetch_stride: usize,
}

impl WeightCursor {
    /// Returns a cursor that prefetches nothing but its first row.
    #[inline(always)]
    pub(crate) fn new(row: *const u8, row_stride: usize) -> Self {
        Self { row, row_stride, prefetch_address: row, prefetch_stride: 0 }
    }

    /// Loads the current row, and advances to the next.
    ///
    /// # Safety
    ///
    /// `self.row` must be valid for reads of `NR_VECTORS` vectors.
    #[inline(always)]
    pub(crate) unsafe fn load_next<V: Vector, const NR_VECTORS: usize>(
        &mut self,
    ) -> [V; NR_VECTORS] {
        // SAFETY: the contract covers exactly these vectors.
        let row = unsafe { load_vectors(self.row) };
        self.row = self.row.wrapping_add(self.row_stride);
        row
    }
}

/// # Safety
///
/// `source` must be valid for reads of `N` vectors.
#[inline(always)]
pub(crate) unsafe fn load_vectors<V: Vector, const N: usize>(source: *const u8) -> [V; N] {
    let mut vectors = [V::splat_i32(0); N];
    unroll!(index < N, {
        // SAFETY: `index < N`, so the load ends within the `N` vectors.
        vectors[index] = unsafe { V::load(source.add(index * VECTOR_BYTES)) }
    });
    vectors
}

/// The vector method that a microkernel multiplies with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Product {
    /// One product, or one comparison, in each lane.
    Lanewise,
    /// [`Vector::mul_add`] by a broadcast input.
    MulAddF32,
    /// [`Vector::dot_i16`].
    DotI16,
    /// [`Vector::dot_u8i8`].
    DotU8I8,
    /// Methods that replace [`Vector::dot_u8i8`] where it is slow. Tiles are one vector wide, and K is
    /// not blocked.
    BytePairs,
}

/// The loop along K that accumulates one register tile.
pub trait Microkernel: Copy + ToRust + Send + Sync + 'static {
    /// The operation that accumulates the products.
    const PRODUCT: Product;
    /// The input offset between adjacent accumulator vectors: 0 for a GEMM, whose vectors share inputs.
    const INPUT_BYTES_PER_VECTOR: usize = 0;
    /// Whether four accumulator vectors hold their channels in the order of [`Vector::interleave_bytes`].
    const IS_INTERLEAVED: bool = false;
    /// The words consumed by one step along K. Each channel has `KR` adjacent lanes, one for each word.
    const KR: usize = 1;
    /// Whether the weights are those of [`U8S8MatrixGemm`](crate::microkernel::U8S8MatrixGemm).
    const ZIPS_ROWS: bool = false;
    /// Whether [`Vector::dot_u8i8`] is used.
    const USES_INT8_DOT: bool = matches!(Self::PRODUCT, Product::DotU8I8);

    /// Accumulates the `segments` of `windows[row]` into `acc[row]`.
    ///
    /// # Safety
    ///
    /// Each segment of each window must be readable: for a GEMM its length rounded up to `KR` words,
    /// and otherwise the input vectors of `NR_VECTORS` accumulators. `weights` must have a row of
    /// `NR_VECTORS` readable vectors for each step.
    unsafe fn accumulate<V: Vector, const MR: usize, const NR_VECTORS: usize>(
        acc: &mut [[V; NR_VECTORS]; MR],
        windows: [*const u8; MR],
        segments: &[KSegment],
        weights: WeightCursor,
    );
}

/// Declares a microkernel in which each lane depends only on its own input channel.
macro_rules! channelwise_microkernel {
    ($(#[$doc:meta])* struct $name:ident, |$acc:ident, $input:ident $(, $weight:ident)?| $body:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name;
        impl_to_rust!($name);

        impl Microkernel for $name {
            const PRODUCT: Product = Product::Lanewise;
            const INPUT_BYTES_PER_VECTOR: usize = VECTOR_BYTES;

            #[inline(always)]
            unsafe fn accumulate<V: Vector, const MR: usize, const NR_VECTORS: usize>(
                acc: &mut [[V; NR_VECTORS]; MR],
                windows: [*const u8; MR],
                taps: &[KSegment],
                mut _weights: WeightCursor,
            ) {
                for &KSegment { offset, .. } in taps {
                    // SAFETY: the weights have a row for each tap.
                    $(let $weight = unsafe { _weights.load_next::<V, NR_VECTORS>() };)?
                    unroll!(row < MR, {
                        unroll!(vector < NR_VECTORS, {
                            // SAFETY: `NR_VECTORS` vectors are readable at each tap.
                            let $input = unsafe { V::load(windows[row].add(offset + vector * VECTOR_BYTES)) };
                            let $acc = acc[row][vector];
                            $(let $weight = $weight[vector];)?
                            acc[row][vector] = $body;
                        });
                    });
                }
            }
        }
    };
}
pub(crate) use channelwise_microkernel;
