//! The int8 GEMM microkernel whose weights are packed for Arm's matrix instruction.

use crate::microkernel::tile::{KSegment, Microkernel, Product, WeightCursor};
use crate::simd::unroll;
use crate::simd::vector::Vector;

/// As [`U8S8Gemm`](crate::microkernel::U8S8Gemm), but in each pair of a segment's rows, the two vectors of
/// 16 channels are stored after [`Vector::zip`]. The last row of an odd count is unchanged.
#[derive(Clone, Copy)]
pub struct U8S8MatrixGemm;

impl_to_rust!(U8S8MatrixGemm);

impl Microkernel for U8S8MatrixGemm {
    const PRODUCT: Product = Product::DotU8I8;
    const ZIPS_ROWS: bool = true;

    #[inline(always)]
    unsafe fn accumulate<V: Vector, const MR: usize, const NR_VECTORS: usize>(
        acc: &mut [[V; NR_VECTORS]; MR],
        windows: [*const u8; MR],
        segments: &[KSegment],
        mut weights: WeightCursor,
    ) {
        // SAFETY: each word of a segment is read once, with one row of weights.
        unsafe {
            #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
            if crate::microkernel::neon_gemm::try_accumulate::<V, Self, MR, NR_VECTORS>(
                acc, windows, segments, weights,
            ) {
                return;
            }
            for &KSegment { offset, length } in segments {
                let mut rows = [[V::splat_i32(0); NR_VECTORS]; 2];
                for word in 0..length {
                    rows[0] = if word % 2 == 0 { weights.load_next() } else { rows[1] };
                    if word % 2 == 0 && word + 1 < length {
                        rows[1] = weights.load_next();
                        unroll!(vector < NR_VECTORS, {
                            [rows[0][vector], rows[1][vector]] =
                                rows[0][vector].unzip(rows[1][vector])
                        });
                    }
                    unroll!(row < MR, {
                        let input = V::load_splat(windows[row].add(offset + 4 * word));
                        unroll!(vector < NR_VECTORS, {
                            acc[row][vector] = acc[row][vector].dot_u8i8(input, rows[0][vector])
                        });
                    });
                }
            }
        }
    }
}
