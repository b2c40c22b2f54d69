//! The `f32` convolutions, for a scalar FPU. They round each product, since a fused multiply-add is no
//! faster on a Cortex-M4.
//!
//! For each group of output channels the weights are `[K][channel]`, the scales and the offsets. The
//! output may equal the residual.

use crate::microkernel::{Activation, HardSwishParams};
use crate::scalar_core::im2col::{Im2col, Segments, TileKernel};
use crate::scalar_core::loops::for_each_rolled;
use crate::scalar_core::window::{WindowAlgorithm, WindowCall, WindowShape};
use crate::simd::unroll;

/// A convolution or a matrix product with finite weights. If it is pointwise, its output may equal its
/// input.
#[derive(Clone, Copy)]
pub struct ScalarF32Gemm {
    /// Windows are packed as `[K][pixel]`.
    pub im2col: Im2col,
    /// The epilogue.
    pub activation: Activation,
}

impl_to_rust! { ScalarF32Gemm { im2col, activation } }

impl ScalarF32Gemm {
    /// The output channels of a group. A tile then takes 24 of the 32 registers.
    pub const CHANNELS: usize = 4;
}

impl WindowAlgorithm for ScalarF32Gemm {
    fn scratch_bytes(&self, shape: &WindowShape) -> usize {
        self.im2col.get_staging_offset(shape) + self.im2col.compute_staging_bytes(shape)
    }

    unsafe fn compute_row(&self, call: &WindowCall<'_>, row: usize) {
        // SAFETY: `call` is valid for this algorithm.
        unsafe { self.im2col.compute_row(self, call, row) }
    }
}

impl TileKernel for ScalarF32Gemm {
    #[inline(always)]
    unsafe fn pack_segments<const PIXELS: usize>(segments: Segments, packed: *mut u8) -> *mut u8 {
        let (packed, count) = (packed.cast::<[u32; PIXELS]>(), segments.byte_count / 4);
        // SAFETY: each segment has `count` aligned elements, and `packed` has room for them.
        unsafe {
            for index in 0..count {
                unroll!(pixel < PIXELS, {
                    let segment = segments.start.add(pixel * segments.stride).cast::<u32>();
                    (*packed.add(index))[pixel] = *segment.add(index);
                });
            }
            packed.add(count).cast()
        }
    }

    #[inline(never)]
    unsafe fn multiply_tile<const PIXELS: usize>(
        &self,
        call: &WindowCall<'_>,
        [row, column]: [usize; 2],
    ) {
        const CHANNELS: usize = ScalarF32Gemm::CHANNELS;
        let (k, inputs) = (self.im2col.packed_bytes / 4, call.scratch.cast::<[f32; PIXELS]>());
        let (mut weights, mut channel) = (call.weights.cast::<[f32; CHANNELS]>(), 0);
        // SAFETY: the packed windows have `k` rows, and each group of weights `k + 2`.
        unsafe {
            while channel < call.shape.output_channels {
                let mut acc = [[-0.0; CHANNELS]; PIXELS];
                for index in 0..k {
                    let (x, w) = (*inputs.add(index), *weights.add(index));
                    unroll!(pixel < PIXELS, {
                        unroll!(lane < CHANNELS, { acc[pixel][lane] += x[pixel] * w[lane] });
                    });
                }
                unroll!(pixel < PIXELS, {
                    let (position, totals) = ([row, column + pixel, channel], acc[pixel]);
                    store_group(&self.activation, call, position, &totals, weights.add(k));
                });
                (weights, channel) = (weights.add(k + 2), channel + CHANNELS);
            }
        }
    }
}

/// A depthwise convolution with any window. K is the taps.
#[derive(Clone, Copy)]
pub struct ScalarF32Dwconv {
    /// The epilogue.
    pub activation: Activation,
}

impl_to_rust! { ScalarF32Dwconv { activation } }

impl ScalarF32Dwconv {
    /// The channels of a group.
    pub const CHANNELS: usize = 8;
}

impl WindowAlgorithm for ScalarF32Dwconv {
    unsafe fn compute_row(&self, call: &WindowCall<'_>, row: usize) {
        const CHANNELS: usize = ScalarF32Dwconv::CHANNELS;
        let k = call.shape.tap_count();
        // SAFETY: each group of weights has `k + 2` rows, and the over-read covers the last group's inputs.
        call.for_each_window(row, |column, taps| unsafe {
            let (mut weights, mut channel) = (call.weights.cast::<[f32; CHANNELS]>(), 0);
            while channel < call.shape.output_channels {
                let mut acc = [-0.0; CHANNELS];
                call.for_each_tap(
                    [row, column],
                    taps,
                    #[inline(always)]
                    |tap, pixel| {
                        let (x, w) = (pixel.cast::<f32>().add(channel), &*weights.add(tap));
                        unroll!(lane < CHANNELS, { acc[lane] += *x.add(lane) * w[lane] });
                    },
                );
                let totals = acc;
                store_group(
                    &self.activation,
                    call,
                    [row, column, channel],
                    &totals,
                    weights.add(k),
                );
                (weights, channel) = (weights.add(k + 2), channel + CHANNELS);
            }
        });
    }
}

/// Applies the epilogue to the accumulators of a group, and stores those of existing channels.
///
/// # Safety
///
/// `call` must be valid for the position, and `params` must point to the group's scales and offsets.
#[inline(never)]
unsafe fn store_group<const CHANNELS: usize>(
    activation: &Activation,
    call: &WindowCall<'_>,
    [row, column, channel]: [usize; 3],
    acc: &[f32; CHANNELS],
    params: *const [f32; CHANNELS],
) {
    let (min, max) = (f32::from_bits(activation.min_bits), f32::from_bits(activation.max_bits));
    // A NaN fails both comparisons, and so propagates.
    let clamp = |x: f32| {
        if x < min {
            min
        } else if x > max {
            max
        } else {
            x
        }
    };
    let output = call.output.get_pixel(row, column).cast::<f32>();
    let residual = call.residual.as_ref().map(|image| image.get_pixel(row, column).cast::<f32>());
    for_each_rolled(
        0..CHANNELS.min(call.shape.output_channels - channel),
        #[inline(always)]
        |lane| {
            // SAFETY: `channel + lane` is a channel of the pixel.
            unsafe {
                let x = acc[lane] * (*params)[lane] + (*params.add(1))[lane];
                let x = residual.map_or(x, |residual| x + *residual.add(channel + lane));
                *output.add(channel + lane) = match activation.hard_swish {
                    None => clamp(x),
                    Some(HardSwishParams { offset_bits, scale_bits }) => {
                        x * clamp(x + f32::from_bits(offset_bits)) * f32::from_bits(scale_bits)
                    }
                };
            }
        },
    );
}
