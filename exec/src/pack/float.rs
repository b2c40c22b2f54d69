//! Packs `f32` weights for the GEMM and depthwise kernels.

use super::filter::Filter;
use super::panels::{PackedWeights, WordMatrix, pack_channel_params, pack_segments};
use crate::algorithm::dwconv::SlidingAxis;
use crate::algorithm::problem::ConvProblem;
use crate::lir::builder::Builder;
use crate::lir::view::View;
use crate::lir::window::ChannelParams;
use tosa_runtime::kernels::conv::winograd::transforms::MAX_WEIGHT_SUM;
use tosa_runtime::packing::find_max_magnitude_bits;
use tosa_runtime::simd::vector::LANES;

/// `accumulator * scale + offset`, which the `f32` epilogue applies to one output channel.
#[derive(Clone, Copy)]
pub(crate) struct Affine {
    pub scale: f64,
    pub offset: f64,
}

pub(crate) struct FloatFilter {
    pub weights: Filter<f32>,
    /// The largest magnitude of a weight, or NaN if one is NaN.
    max_magnitude: f32,
}

impl FloatFilter {
    pub fn new(weights: Filter<f32>) -> Self {
        let max_bits = find_max_magnitude_bits(4, bytemuck::cast_slice(&weights.values));
        Self { weights, max_magnitude: f32::from_bits(max_bits) }
    }

    pub fn is_finite(&self) -> bool {
        self.max_magnitude.is_finite()
    }

    /// Returns true if Winograd's transforms cannot overflow, and no output channel has only
    /// whole-number weights: users expect exact counts from those, which the transforms would round.
    pub fn allows_winograd(&self) -> bool {
        let is_counting = |channel| {
            let weights = || {
                self.weights.list_channel_indices(channel).map(|index| self.weights.values[index])
            };
            weights().all(|weight| weight.fract() == 0.0) && weights().any(|weight| weight != 0.0)
        };
        let weight_count = self.weights.tap_count * self.weights.input_channels;
        self.max_magnitude * weight_count as f32 <= MAX_WEIGHT_SUM
            && !(0..self.weights.output_channels).any(is_counting)
    }

    /// Packs the weights of the taps of `problem` for an indirect GEMM or a GEMV.
    pub fn pack_panels(
        &self,
        builder: &mut Builder<'_>,
        problem: &ConvProblem,
        kr: usize,
    ) -> PackedWeights {
        let weights = &self.weights;
        let offsets = problem.taps.iter().flat_map(|tap| weights.list_tap_offsets(tap.index));
        let matrix = WordMatrix {
            bytes: bytemuck::cast_slice(&weights.values),
            image_count: weights.image_count,
            channel_count: problem.output_channels(),
            get_channel_start: &|image, channel| weights.get_channel_start(image, channel),
            row_offsets: &Vec::from_iter(offsets),
        };
        pack_segments(builder, &matrix, &problem.list_segments(), kr)
    }

    /// Packs depthwise weights as `[16 channels][window row][distance in the group][tap along the sliding axis][16]`.
    pub fn pack_sliding(
        &self,
        builder: &mut Builder<'_>,
        problem: &ConvProblem,
        sliding: SlidingAxis,
    ) -> View {
        let (channel_count, group_size) = (problem.output_channels(), problem.group_size);
        let regrouped = (group_size > 1).then(|| self.weights.regroup_multipliers(group_size));
        let (weights, width) = (regrouped.as_ref().unwrap_or(&self.weights), sliding.window_width);
        let get_offset = |index: usize| {
            let (x, row) = (index % width, index / width);
            weights.get_offset(sliding.get_tap_index(x, row / group_size), row % group_size)
        };
        let offsets =
            Vec::from_iter((0..width * sliding.window_height * group_size).map(get_offset));
        builder.add_constant(channel_count.next_multiple_of(LANES) * offsets.len(), |packed| {
            weights.gather_vectors(channel_count, &offsets, packed)
        })
    }
}

/// Packs the scale and the offset of `channel_count` channels. Merged pixels repeat `affines`.
pub(crate) fn pack_affines(
    builder: &mut Builder<'_>,
    channel_count: usize,
    affines: &[Affine],
) -> ChannelParams {
    pack_channel_params(builder, channel_count, |channel| {
        let Affine { scale, offset } = affines[channel % affines.len()];
        [scale, offset].map(|number| (number as f32).to_bits() as i32)
    })
}
