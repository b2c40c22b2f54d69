//! The samples of a bilinear `resize`, and the interpolation of one vector.

use crate::kernels::movement::permute::transpose_squares;
use crate::simd::unroll;
use crate::simd::vector::{BLOCK_BYTES, LANES, Vector, array_from_fn};

/// The two input rows or columns between which an output row or column is interpolated.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Sample {
    /// The byte offset of the first neighbor.
    pub first_offset: u32,
    /// The byte offset of the second neighbor.
    pub second_offset: u32,
    /// The bits of the first neighbor's `f32` or `i32` weight.
    pub first_weight: u32,
    /// The bits of the second neighbor's weight.
    pub second_weight: u32,
}

impl Sample {
    /// Returns the struct's memory.
    pub fn to_words(self) -> [u32; 4] {
        [self.first_offset, self.second_offset, self.first_weight, self.second_weight]
    }

    #[inline(always)]
    pub(super) fn splat_weights<V: Vector>(self) -> [V; 2] {
        [V::splat_i32(self.first_weight as i32), V::splat_i32(self.second_weight as i32)]
    }
}

/// The formula for two neighbors `a` and `b`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InterpolationMode {
    /// `a * first_weight + b * second_weight` in `f32`.
    WeightedSumF32,
    /// The same, with `f32` inputs and results that are rounded to `f16`.
    WeightedSumToF16,
    /// The same, with `f32` inputs and results that are rounded to `bf16`.
    WeightedSumToBf16,
    /// The same in `i32`, for `i8` inputs.
    WeightedSumI8,
    /// The same in `i32`, for `i16` inputs.
    WeightedSumI16,
    /// `a + (b - a) * second_weight` in `f32`.
    LerpF32,
}

impl_to_rust! {
    enum InterpolationMode {
        WeightedSumF32, WeightedSumToF16, WeightedSumToBf16, WeightedSumI8, WeightedSumI16, LerpF32,
    }
}

/// The samples of 16 pixels of one channel, where the neighbors of each four lie within one block, as they do
/// in most enlargements.
#[derive(Clone, Copy)]
pub(super) struct AdjacentSamples<V> {
    /// The byte shuffles that select each neighbor from its block.
    indices: [V; 2],
    weights: [V; 2],
}

/// Returns the bytes of an element that fill a lane, and the bits by which they extend it. Each element is
/// repeated, and so reaches the sign bit.
#[inline(always)]
fn describe_lane(mode: InterpolationMode) -> ([u8; 4], i32) {
    match mode {
        InterpolationMode::WeightedSumI8 => ([0; 4], 24),
        InterpolationMode::WeightedSumI16 => ([0, 1, 0, 1], 16),
        _ => ([0, 1, 2, 3], 0),
    }
}

impl<V: Vector> AdjacentSamples<V> {
    /// Returns `None` if the neighbors are further apart. All offsets must be multiples of the element size of `mode`.
    #[inline(always)]
    pub fn new(samples: &[Sample; LANES], mode: InterpolationMode) -> Option<Self> {
        let mut fields = [V::splat_i32(0); 4];
        unroll!(index < 4, {
            let addresses = array_from_fn(|block| (&raw const samples[4 * block + index]).cast());
            // SAFETY: a sample is one block.
            fields[index] = unsafe { V::load_blocks(addresses) };
        });
        let [left, right, left_weight, right_weight] = transpose_squares::<V, 4, 4>(fields);
        let starts = left.shuffle_bytes(V::splat_i32(i32::from_le_bytes([0, 1, 2, 3])));
        let mut indices = [left.sub_i32(starts), right.sub_i32(starts)];
        if indices[0].or(indices[1]).and(V::splat_i32(-(BLOCK_BYTES as i32))).nonzero_mask() != 0 {
            return None;
        }
        let byte_indices = V::splat_i32(i32::from_le_bytes(describe_lane(mode).0));
        unroll!(side < 2, {
            indices[side] = indices[side].mul_i32(V::splat_i32(0x0101_0101)).add_i32(byte_indices)
        });
        Some(Self { indices, weights: [left_weight, right_weight] })
    }

    /// Interpolates the row at `source`. `samples` and `mode` are those from which `self` was made.
    ///
    /// # Safety
    ///
    /// A block must be readable at the `first_offset` of each sample in `source`.
    #[inline(always)]
    pub unsafe fn interpolate(
        self,
        source: *const u8,
        samples: &[Sample; LANES],
        mode: InterpolationMode,
    ) -> V {
        let addresses =
            array_from_fn(|block| source.wrapping_add(samples[4 * block].first_offset as usize));
        // SAFETY: these are blocks of the contract.
        let blocks = unsafe { V::load_blocks(addresses) };
        let (mut neighbors, extension_bits) = (self.indices, V::splat_i32(describe_lane(mode).1));
        unroll!(side < 2, {
            neighbors[side] = blocks.shuffle_bytes(neighbors[side]).shift_right(extension_bits)
        });
        interpolate(neighbors, self.weights, mode)
    }
}

/// Widens the first four elements of each block to its lanes.
#[inline(always)]
pub(super) fn widen_blocks<V: Vector>(blocks: V, mode: InterpolationMode) -> V {
    // Each element is repeated to fill a lane, and so reaches its sign bit.
    let (lanes, extension_bits) = match mode {
        InterpolationMode::WeightedSumI8 => {
            let pairs = blocks.zip_blocks::<1>(blocks)[0];
            (pairs.zip_blocks::<2>(pairs)[0], 24)
        }
        InterpolationMode::WeightedSumI16 => (blocks.zip_blocks::<2>(blocks)[0], 16),
        _ => return blocks,
    };
    lanes.shift_right(V::splat_i32(extension_bits))
}

/// Loads the 16 channels of `pixel` whose results start at the byte `offset`, widened to lanes.
///
/// # Safety
///
/// A whole vector must be readable at the first of those channels.
#[inline(always)]
pub(super) unsafe fn load_channels<V: Vector>(
    pixel: *const u8,
    offset: usize,
    mode: InterpolationMode,
) -> V {
    // SAFETY: each arm loads the contract's one vector.
    let (lanes, extension_bits) = unsafe {
        match mode {
            InterpolationMode::WeightedSumI8 => (V::load(pixel.add(offset / 4)).widen::<1>(), 24),
            InterpolationMode::WeightedSumI16 => (V::load(pixel.add(offset / 2)).widen::<2>(), 16),
            _ => return V::load(pixel.add(offset)),
        }
    };
    lanes.shift_left(V::splat_i32(extension_bits)).shift_right(V::splat_i32(extension_bits))
}

#[inline(always)]
pub(super) fn interpolate<V: Vector>(
    [a, b]: [V; 2],
    [a_weight, b_weight]: [V; 2],
    mode: InterpolationMode,
) -> V {
    match mode {
        InterpolationMode::WeightedSumF32
        | InterpolationMode::WeightedSumToF16
        | InterpolationMode::WeightedSumToBf16 => b.mul_add(b_weight, a.mul(a_weight)),
        InterpolationMode::WeightedSumI8 | InterpolationMode::WeightedSumI16 => {
            a.mul_i32(a_weight).add_i32(b.mul_i32(b_weight))
        }
        InterpolationMode::LerpF32 => a.add(b.sub(a).mul(b_weight)),
    }
}
