//! The epilogue of one row of an `f32` tile.

use crate::kernels::conv::winograd::transforms::TILE;
use crate::microkernel::Activation;
use crate::simd::subvector::{load_subvector, store_subvectors};
use crate::simd::unroll;
use crate::simd::vector::Vector;

/// One subvector of each pixel in a row of a tile. Each address has the stride between those pixels.
pub(super) struct OutputRow {
    pub output: (*mut u8, usize),
    pub residual: Option<(*const u8, usize)>,
    /// The pixels that are within the image.
    pub pixel_count: usize,
    /// The bytes from the subvector to the end of its pixel.
    pub remaining_bytes: usize,
}

impl OutputRow {
    /// Scales the accumulators, adds the bias and the residual, applies `activation`, and stores the result.
    ///
    /// # Safety
    ///
    /// For `pixel_count` pixels, a subvector of the residual must be readable, and the nonzero `remaining_bytes`
    /// of the output writable.
    #[inline(always)]
    pub unsafe fn store<V: Vector>(
        self,
        mut acc: [V; TILE],
        [scale, bias]: [V; 2],
        activation: Activation,
    ) {
        let Self { output: (output, output_stride), pixel_count, remaining_bytes, .. } = self;
        unroll!(x < TILE, { acc[x] = acc[x].mul_add(scale, bias) });
        if let Some((residual, stride)) = self.residual {
            unroll!(x < TILE, {
                if x < pixel_count {
                    // SAFETY: this pixel's residual is readable.
                    acc[x] = acc[x].add(unsafe { load_subvector(residual.add(x * stride)) });
                }
            });
        }
        activation.apply(core::array::from_mut(&mut acc));
        // SAFETY: the stores end at `remaining_bytes`.
        unsafe { store_subvectors(acc, pixel_count, output, output_stride, remaining_bytes) }
    }
}
