//! The parameters of a two-dimensional Winograd step, and the layout of its scratch.

use crate::kernels::conv::winograd::products::{InputStrides, PRODUCT_BYTES, QUAD};
use crate::kernels::conv::winograd::transforms::{POINTS, TILE};
use crate::microkernel::config::MAX_MR;
use crate::microkernel::{Activation, PANEL_VECTORS};
use crate::simd::vector::{LANES, VECTOR_BYTES};
use crate::step::{BufferRef, StridedRef};

/// A 3x3 convolution with stride 1 and weights within `MAX_WEIGHT_SUM`, by F(4x4, 3x3).
///
/// # Over-read
///
/// - `input`: whole tiles, that is `height.next_multiple_of(4) + 2` rows and likewise columns of each
///   image, and 60 bytes past each of those pixels.
/// - `residual`: 60 bytes past each pixel.
/// - The others: none.
#[derive(Clone)]
pub struct Winograd {
    /// The images, rows and columns.
    pub output_shape: [usize; 3],
    /// The channels of an input pixel.
    pub input_channels: usize,
    /// The channels of an output pixel.
    pub output_channels: usize,
    /// The input, padded with zeros to whole tiles.
    pub input: StridedRef<3>,
    /// `[output channel / 16][input channel][3][3][16]`.
    pub weights: BufferRef,
    /// `[output channel / 64][6][6][input channel][up to 64]`, transformed and scaled; for up to 16 output
    /// channels, `[6][6][input channel / 2][2][16]`. That is four times the memory traffic of `weights`, so
    /// with few tiles `None` is faster: the kernel then transforms `weights` in registers.
    pub transformed_weights: Option<BufferRef>,
    /// The contiguous parameters of [`Activation`].
    pub channel_params: BufferRef,
    /// A tensor that the epilogue adds. It may alias `output` exactly.
    pub residual: Option<StridedRef<3>>,
    /// The fused operations.
    pub epilogue: Activation,
    /// The output pixels.
    pub output: StridedRef<3>,
    /// At most 64.
    pub tiles_per_task: usize,
    /// Whether the tasks run on all workers.
    pub is_parallel: bool,
}

impl_to_rust! {
    Winograd {
        output_shape, input_channels, output_channels, input, weights, transformed_weights,
        channel_params, residual, epilogue, output, tiles_per_task, is_parallel,
    }
}

/// The scratch holds the transformed inputs, the products, and then the list of active channels.
impl Winograd {
    /// The images, and the rows and columns of tiles.
    pub(super) fn tile_grid(&self) -> [usize; 3] {
        let [image_count, height, width] = self.output_shape;
        [image_count, height.div_ceil(TILE), width.div_ceil(TILE)]
    }

    /// Odd numbers of cache lines avoid set conflicts.
    pub(super) fn input_strides(&self) -> InputStrides {
        let vector_count = self.input_channels.div_ceil(LANES);
        if self.transformed_weights.is_some() {
            let tile = (vector_count | 1) * VECTOR_BYTES;
            InputStrides::point_major((self.tiles_per_task | 1) * tile, tile)
        } else {
            InputStrides::quad_major(vector_count)
        }
    }

    pub(super) fn products_offset(&self) -> usize {
        let tile_count =
            POINTS * POINTS * (self.tiles_per_task.next_multiple_of(QUAD) + 1) + MAX_MR;
        tile_count * (self.input_channels.div_ceil(LANES) | 1) * VECTOR_BYTES
    }

    pub(super) fn channel_list_offset(&self) -> usize {
        self.products_offset()
            + self.tiles_per_task.next_multiple_of(QUAD) * self.product_tile_stride()
    }

    pub(super) fn product_tile_stride(&self) -> usize {
        let vector_count = if self.transformed_weights.is_some() {
            self.output_channels.div_ceil(LANES)
        } else {
            1
        };
        vector_count.min(PANEL_VECTORS) * PRODUCT_BYTES
    }
}

/// A [`Winograd`] step with its addresses resolved.
pub(super) struct WinogradJob<'a> {
    pub step: &'a Winograd,
    pub input: *const u8,
    pub weights: *const u8,
    pub transformed_weights: Option<*const u8>,
    pub channel_params: *const u8,
    pub residual: Option<*const u8>,
    pub output: *mut u8,
    /// The task counts along tiles and output channels.
    pub task_grid: [usize; 2],
    /// At most the step's, which sets the layout of the scratch.
    pub tiles_per_task: usize,
    pub vectors_per_task: usize,
}
