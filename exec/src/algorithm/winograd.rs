//! The cost models of Winograd's F(4x4, 3x3) and F(4, 3).
//!
//! The float choices change results, so their thresholds are constants and not part of the target.

use super::gemm::{F32_KRS, estimate_best_kr};
use super::problem::ConvProblem;
use crate::analysis::ops::get_spec;
use tosa_dialect::{Name, Op, OpKind};
use tosa_runtime::kernels::conv::winograd::int8::INT8_WINOGRAD_MR;
use tosa_runtime::kernels::conv::winograd::transforms::{POINTS, TILE};
use tosa_runtime::simd::vector::{LANES, VECTOR_BYTES};
use tosa_runtime::types::ElementType;

/// With fewer input channels, the transforms' errors come too near the specification's bound.
const MIN_INPUT_CHANNELS: usize = 16;

/// Larger transformed weights are stored only if enough tiles reuse them.
const MAX_RARELY_USED_WEIGHT_BYTES: usize = 640 << 10;

/// Transformed int8 weights are eight times as large as the raw ones, and beyond this come from memory.
const MAX_INT8_WEIGHT_BYTES: usize = 8 << 20;

/// With a larger K at each point of F(4, 3), the inputs of a task leave the L2 cache.
const MAX_1D_DEPTH: usize = 2048;

/// With fewer tiles, the larger weights of F(4, 3) take longer to load than it saves.
const MIN_1D_TILES: usize = 48;

/// The size of a 3x3 convolution.
#[derive(Clone, Copy)]
pub(crate) struct Winograd2dSize {
    pub tile_count: usize,
    pub input_channels: usize,
    pub output_vectors: usize,
}

impl Winograd2dSize {
    pub fn new(output_shape: &[usize], input_channels: usize) -> Self {
        let tile_count =
            output_shape[0] * output_shape[1].div_ceil(TILE) * output_shape[2].div_ceil(TILE);
        Self { tile_count, input_channels, output_vectors: output_shape[3].div_ceil(LANES) }
    }

    pub fn transformed_weight_bytes(self) -> usize {
        let kr = if self.output_vectors == 1 { 2 } else { 1 };
        POINTS
            * POINTS
            * self.input_channels.next_multiple_of(kr)
            * self.output_vectors
            * VECTOR_BYTES
    }

    /// Returns true if transformed weights are small, or reused enough to hide their loading. Otherwise
    /// the kernel transforms raw weights in registers.
    pub fn stores_transformed_weights(self) -> bool {
        self.tile_count > 12 || self.transformed_weight_bytes() <= MAX_RARELY_USED_WEIGHT_BYTES
    }

    pub fn int8_weight_bytes(self) -> usize {
        POINTS * POINTS * self.input_channels.div_ceil(2) * self.output_vectors * VECTOR_BYTES
    }

    /// On AVX2.
    pub fn estimate_int8_cycles(self) -> usize {
        let Self { tile_count, input_channels, output_vectors } = self;
        let products = tile_count.next_multiple_of(INT8_WINOGRAD_MR) * (23 * input_channels + 100);
        (products + 200 * tile_count) * output_vectors
            + 200 * tile_count * input_channels.div_ceil(32)
    }

    pub fn estimate_cycles(self) -> usize {
        let Self { tile_count, input_channels, output_vectors } = self;
        let filter_cycles = match self.stores_transformed_weights() {
            true => 18 * tile_count.max(4),
            false => 96 * tile_count.div_ceil(4),
        };
        let transform_count = tile_count * (input_channels.div_ceil(LANES) + output_vectors);
        filter_cycles * input_channels * output_vectors + 100 * transform_count
    }
}

fn is_dense_3x3(op: Op<'_>) -> bool {
    op.kind() == OpKind::Conv2d
        && get_spec(op.operand(1)).shape[1..3] == [3, 3]
        && [Name::Stride, Name::Dilation].into_iter().all(|name| op.ints_attr(name) == [1, 1])
}

/// Returns true if the integer F(4x4, 3x3) is faster than a GEMM without a dot product instruction.
pub(super) fn is_int8_winograd_profitable(op: Op<'_>, problem: &ConvProblem) -> bool {
    if !is_dense_3x3(op) || problem.taps.len() != 9 || problem.is_depth_first() {
        return false;
    }
    let (input_channels, shape) = (problem.input.layout.row_length(), &problem.output.layout.shape);
    let size = Winograd2dSize::new(shape, input_channels);
    let gemm_cycles =
        shape[..3].iter().product::<usize>() * size.output_vectors * (6 * input_channels + 4);
    // With fewer output channels, the GEMM merges pixels to fill its vectors.
    shape[3] > LANES / 2
        && size.int8_weight_bytes() <= MAX_INT8_WEIGHT_BYTES
        && size.estimate_int8_cycles() < gemm_cycles
}

/// Returns true if F(4x4, 3x3) is allowed for `op`, given suitable weights, and faster than a GEMM.
pub(crate) fn is_winograd_2d_profitable(op: Op<'_>) -> bool {
    if !is_dense_3x3(op) || op.bool_attr(Name::LocalBound) {
        return false;
    }
    let (weights, output) = (get_spec(op.operand(1)), get_spec(op.result(0)));
    let size = Winograd2dSize::new(&output.shape, weights.shape[3]);
    // Only KR = 16 gains more from few output channels than Winograd's algorithm does.
    let gemm = estimate_best_kr(&[3 * size.input_channels; 3], output.shape[3], F32_KRS);
    let pixel_cycles = match gemm.kr {
        LANES => gemm.cost / 8,
        _ => 9 * size.input_channels * size.output_vectors / 2,
    };
    matches!(weights.element, ElementType::F32 | ElementType::F16 | ElementType::Bf16)
        && size.input_channels >= MIN_INPUT_CHANNELS
        && size.estimate_cycles() < output.shape[..3].iter().product::<usize>() * pixel_cycles
}

/// An output axis along which F(4, 3) is faster than a dense GEMM.
#[derive(Clone, Copy)]
pub(crate) struct WinogradAxis {
    pub axis: usize,
    /// The strides between the taps of a group.
    pub dilation: usize,
    /// The number of taps along the axis.
    pub kernel_size: usize,
    /// The distance along the axis between the taps of a group, in kernel indices.
    pub group_step: usize,
    /// The distance between adjacent taps of the axis in the flattened kernel.
    pub tap_stride: usize,
    pub tile_count: usize,
    pub cycles: usize,
    /// Whether it also beats a GEMM that skips zeros, and is worth expanding compressed weights.
    pub has_large_gain: bool,
}

impl WinogradAxis {
    pub fn select(op: Op<'_>) -> Option<Self> {
        if !matches!(op.kind(), OpKind::Conv2d | OpKind::Conv3d) || op.bool_attr(Name::LocalBound) {
            return None;
        }
        let (weights, output) = (get_spec(op.operand(1)), get_spec(op.result(0)));
        let (&input_channels, kernel) = weights.shape.split_last()?;
        let output_channels = kernel[0];
        let (pixel_count, k) =
            (output.count() / output_channels, weights.count() / output_channels);
        let vector_count = output_channels.div_ceil(LANES);
        let gemm_cycles = pixel_count * k * vector_count / 2;
        let evaluate_axis = |axis: usize| {
            let [stride, dilation] =
                [Name::Stride, Name::Dilation].map(|name| op.ints_attr(name)[axis - 1] as usize);
            let (length, kernel_size) = (output.shape[axis], kernel[axis]);
            let group_step = (1..kernel_size).find(|step| step * dilation % stride == 0)?;
            let dilation = group_step * dilation / stride;
            let tile_count = pixel_count / length * length.div_ceil(TILE * dilation) * dilation;
            let group_count = (0..kernel_size).filter(|tap| tap / group_step % 3 == 0).count();
            let depth = k / kernel_size * group_count;
            // A group has three more products than taps.
            let product_count = k + 3 * depth;
            let cycles =
                tile_count * ((product_count * vector_count + depth) / 2 + 20 * vector_count);
            (depth <= MAX_1D_DEPTH && tile_count >= MIN_1D_TILES).then(|| Self {
                axis,
                dilation,
                kernel_size,
                group_step,
                tap_stride: kernel[axis + 1..].iter().product(),
                tile_count,
                cycles,
                has_large_gain: 4 * cycles < 3 * gemm_cycles,
            })
        };
        let best =
            (1..kernel.len()).rev().filter_map(evaluate_axis).min_by_key(|axis| axis.cycles)?;
        // The GEMM gets a margin, because its weights are smaller.
        let is_faster = 6 * best.cycles < 5 * gemm_cycles;
        (input_channels >= MIN_INPUT_CHANNELS && vector_count > 1 && is_faster).then_some(best)
    }

    /// Returns the taps of the group that starts at kernel index `tap`, or 0 if none starts there.
    pub fn count_group_taps(&self, tap: usize) -> usize {
        let position = tap / self.tap_stride % self.kernel_size;
        match position / self.group_step % 3 {
            0 => (self.kernel_size - position).div_ceil(self.group_step).min(3),
            _ => 0,
        }
    }
}
