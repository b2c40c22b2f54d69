//! Detects the tiles in which Winograd's transforms would make an output's relative error too large.
//!
//! The rounding error of every output of a tile is proportional to the norm of all of the tile's inputs,
//! and not to that of the output's own window. A tile in which the two differ widely, such as one with a
//! sentinel value or with a window of zeros, is computed by direct convolution.

use crate::kernels::conv::winograd::transforms::TILE;
use crate::simd::vector::{LANES, Vector, array_from_fn, mask_first_lanes};
use crate::simd::{opaque, unroll};

/// The largest accepted ratio of a tile's energy (sum of squares) to that of one of its windows.
const MAX_ENERGY_RATIO: f32 = 1024.0;

/// Returns true if one of `windows` has too small a fraction of the `total` energy, or if that is not
/// finite. Each energy is the sum of its vector's lanes.
#[inline(always)]
pub(crate) fn has_energy_outlier<V: Vector>(mut windows: [V; TILE], total: V) -> bool {
    unroll!(x < TILE, {
        let margin = windows[x].mul(V::splat_f32(MAX_ENERGY_RATIO)).sub(total);
        // On AVX2 both halves are then the same register, which halves the remaining work.
        windows[x] = margin.add(margin.shuffle_xor::<8>());
    });
    let [a, b, c, d] = windows;
    let blocks = add_zipped::<V, 8>(add_zipped::<V, 4>(a, b), add_zipped::<V, 4>(c, d));
    let margins = blocks.add(blocks.shuffle_xor::<4>());
    margins.less_than(V::splat_i32(0)).or(margins.nan_mask()).nonzero_mask() != 0
}

/// In each block, adds the two halves of `a` and those of `b`, and interleaves the sums by `SIZE` bytes.
#[inline(always)]
fn add_zipped<V: Vector, const SIZE: usize>(a: V, b: V) -> V {
    let [low, high] = a.zip_blocks::<SIZE>(b);
    low.add(high)
}

/// The 6x6 input pixels of a two-dimensional tile.
#[derive(Clone, Copy)]
pub(crate) struct InputTile {
    pub origin: *const u8,
    pub row_stride: usize,
    pub pixel_stride: usize,
    pub channel_count: usize,
    /// The rows and columns of the tile's outputs that lie inside the image.
    pub output_size: [usize; 2],
}

impl InputTile {
    /// Returns true if the energy of one output's window is too small for the tile's `total`.
    ///
    /// # Safety
    ///
    /// The channels of all 36 pixels, rounded up to whole vectors, are valid for reads.
    #[inline(always)]
    pub unsafe fn has_outlier<V: Vector>(self, total: V) -> bool {
        let [height, width] = self.output_size;
        // Every window holds one of these rows and one of these columns, none of which is padding.
        let [rows, columns] = [height, width].map(|size| [size.min(2), size.min(2).max(size - 1)]);
        // SAFETY: every square below lies within the 6x6 pixels.
        unsafe {
            let pixels = array_from_fn(|index| [rows[index / 2], columns[index % 2]]);
            if !has_energy_outlier(self.compute_energies::<V, 1>(pixels), total) {
                return false;
            }
            for y in 0..height {
                let windows = array_from_fn(|x| [y, x.min(width - 1)]);
                if has_energy_outlier(self.compute_energies::<V, 3>(windows), total) {
                    return true;
                }
            }
        }
        false
    }

    /// Returns the sum of squares of `SIZE` by `SIZE` pixels from each row and column of `corners`, spread
    /// over the lanes.
    ///
    /// # Safety
    ///
    /// The channels of those pixels, rounded up to whole vectors, are valid for reads.
    #[inline(always)]
    unsafe fn compute_energies<V: Vector, const SIZE: usize>(
        self,
        corners: [[usize; 2]; TILE],
    ) -> [V; TILE] {
        let origins: [_; TILE] = array_from_fn(|index| {
            let [y, x] = corners[index];
            self.origin.wrapping_add(y * self.row_stride + x * self.pixel_stride)
        });
        let (mut energies, mut channel) = ([V::splat_i32(0); TILE], 0);
        while opaque(channel) < self.channel_count {
            let mask = mask_first_lanes::<V>(self.channel_count - channel);
            for y in 0..SIZE {
                unroll!(x < SIZE, {
                    let offset = opaque(y * self.row_stride + x * self.pixel_stride + 4 * channel);
                    unroll!(index < TILE, {
                        // SAFETY: the contract rounds the channels up to whole vectors.
                        let input = unsafe { V::load(origins[index].add(offset)) }.and(mask);
                        energies[index] = input.mul_add(input, energies[index]);
                    });
                });
            }
            channel += LANES;
        }
        energies
    }
}
