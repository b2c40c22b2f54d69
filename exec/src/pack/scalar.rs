//! Packs weights for the kernels of a scalar core, in the formats that those document.

use super::float::Affine;
use super::fused_requantize::{ChannelFunction, FusedChannel};
use crate::analysis::scale::ChannelScale;
use tosa_runtime::scalar_core::dsp::gemm::WeightFormat;
use tosa_runtime::scalar_core::dsp::packed::count_pairs;
use tosa_runtime::scalar_core::requantize::{
    FixedScale, FusedRequantize, Int8Range, OutputConversion,
};

/// The constants of an int8 layer.
pub(crate) struct Int8Channels {
    /// For each output channel, the weights minus their zero point, by tap and then by input channel.
    pub weights: Vec<Vec<i32>>,
    /// With the input zero point folded in.
    pub biases: Vec<i64>,
    pub rescale: Option<(Vec<ChannelScale>, Int8Range)>,
}

/// A requantization that is exact for all channels.
pub(crate) struct FusedChannels {
    pub requantize: FusedRequantize,
    channels: Vec<FusedChannel>,
}

pub(crate) fn to_fixed_scale(scale: ChannelScale) -> FixedScale {
    let flag = if scale.double_round { FixedScale::DOUBLE_ROUND } else { 0 };
    FixedScale { multiplier: scale.multiplier, shift: scale.shift as u32 | flag }
}

fn join_halfwords(low: i32, high: i32) -> i32 {
    low & 0xffff | high << 16
}

impl Int8Channels {
    pub fn fit_requantize(&self) -> Option<FusedChannels> {
        let (scales, range) = self.rescale.as_ref()?;
        [false, true].into_iter().find_map(|has_sign_term| {
            let requantize = FusedRequantize { has_sign_term, min: range.min, max: range.max };
            let fit = |((weights, &bias), &scale): ((&Vec<i32>, _), _)| {
                let sum = |select: fn(i32, i32) -> i32| {
                    weights
                        .iter()
                        .map(|weight| i64::from(select(-128 * weight, 127 * weight)))
                        .sum()
                };
                let products = [sum(i32::min), sum(i32::max)];
                ChannelFunction { products, bias, scale, range: *range }.fit(requantize)
            };
            let channels = self.weights.iter().zip(&self.biases).zip(scales).map(fit);
            Some(FusedChannels { requantize, channels: channels.collect::<Option<_>>()? })
        })
    }

    pub fn has_int8_weights(&self) -> bool {
        self.weights.iter().flatten().all(|&weight| i8::try_from(weight).is_ok())
    }

    /// Returns 0 beyond the last channel or weight.
    fn get_weight(&self, channel: usize, index: usize) -> i32 {
        self.weights.get(channel).and_then(|weights| weights.get(index)).copied().unwrap_or(0)
    }

    fn get_bias(&self, channel: usize) -> i32 {
        self.biases.get(channel).map_or(0, |&bias| bias as i32)
    }

    /// Returns the fastest format that holds the weights.
    pub fn select_gemm_format(&self, is_fused: bool) -> WeightFormat {
        let can_merge = |pair: &[Vec<i32>; 2]| {
            let mut halfwords = pair[0].iter().zip(&pair[1]).map(|(low, high)| low + 256 * high);
            halfwords.all(|halfword| i16::try_from(halfword).is_ok())
        };
        match self.has_int8_weights() {
            true if is_fused && self.weights.as_chunks().0.iter().all(can_merge) => {
                WeightFormat::Merged
            }
            true => WeightFormat::Bytes,
            false => WeightFormat::Halfwords,
        }
    }

    /// Packs for a `GemmTile` whose windows are segments of `segment_bytes`.
    pub fn pack_gemm(
        &self,
        segment_bytes: usize,
        format: WeightFormat,
        fused: Option<&FusedChannels>,
    ) -> Vec<i32> {
        let mut words = Vec::new();
        for first in (0..self.weights.len()).step_by(2) {
            let channels = [first, first + 1];
            let fits = fused.map(|fused| {
                channels.map(|channel| fused.channels[channel.min(self.weights.len() - 1)])
            });
            let [low, high] = fits.map_or(channels.map(|channel| self.get_bias(channel)), |fits| {
                fits.map(|fit| fit.bias)
            });
            let is_merged = format == WeightFormat::Merged;
            words.extend([low, if is_merged { low.wrapping_add(high << 8) } else { high }]);
            for start in (0..self.weights[0].len()).step_by(segment_bytes) {
                for pair in 0..count_pairs(segment_bytes) {
                    let read = |channel, byte| match pair / 2 * 4 + pair % 2 + byte {
                        index if index < segment_bytes => self.get_weight(channel, start + index),
                        _ => 0,
                    };
                    let [[a, c], [b, d]] =
                        channels.map(|channel| [read(channel, 0), read(channel, 2)]);
                    match format {
                        WeightFormat::Merged => {
                            words.push(join_halfwords(a + 256 * b, c + 256 * d))
                        }
                        WeightFormat::Bytes => {
                            words.push(i32::from_le_bytes([a, b, c, d].map(|weight| weight as u8)))
                        }
                        WeightFormat::Halfwords => {
                            words.extend([join_halfwords(a, c), join_halfwords(b, d)])
                        }
                    }
                }
            }
            if let Some([a, b]) = fits {
                words.extend([
                    a.multiplier,
                    a.offset,
                    a.shift | b.shift << 8,
                    b.multiplier,
                    b.offset,
                ]);
            }
        }
        words
    }

    /// Packs `i8` weights for a `Dwconv3x3Row`.
    pub fn pack_dwconv_3x3(&self, fused: &FusedChannels) -> Vec<i32> {
        let pack_channel = |(weights, fit): (&Vec<i32>, &FusedChannel)| {
            let get_tap = |tap: usize| weights[tap] << FusedRequantize::INPUT_SHIFT;
            let [a, b, c, d] = [[0, 3], [1, 4], [2, 5], [6, 7]]
                .map(|[low, high]| join_halfwords(get_tap(low), get_tap(high)));
            let bias = fit.bias << FusedRequantize::INPUT_SHIFT;
            [a, b, c, d, join_halfwords(fit.shift, get_tap(8)), bias, fit.multiplier, fit.offset]
        };
        self.weights.iter().zip(&fused.channels).flat_map(pack_channel).collect()
    }

    /// Packs for `ScalarInt8Dwconv`.
    pub fn pack_dwconv(&self) -> Vec<i32> {
        let mut words = Vec::new();
        for first in (0..self.weights.len()).step_by(4) {
            words.extend((first..first + 4).map(|channel| self.get_bias(channel)));
            for tap in 0..self.weights[0].len() {
                let [a, b, c, d] = [0, 1, 2, 3].map(|lane| self.get_weight(first + lane, tap));
                words.extend([join_halfwords(a, c), join_halfwords(b, d)]);
            }
        }
        words
    }

    /// Appends the scales of the general conversion to the packed `words`, and returns that conversion.
    pub fn append_conversion(&self, words: &mut Vec<i32>) -> OutputConversion {
        let Some((scales, range)) = &self.rescale else { return OutputConversion::Identity };
        let offset = size_of_val(&words[..]);
        let scales = scales.iter().copied().map(to_fixed_scale);
        words.extend(scales.flat_map(|scale| [scale.multiplier, scale.shift as i32]));
        OutputConversion::Rescale(offset, *range)
    }
}

/// Packs the `weights` of each output channel, and its affine map, in groups of `group_size` channels.
pub(crate) fn pack_float_groups(
    weights: &[Vec<f32>],
    affines: &[Affine],
    group_size: usize,
) -> Vec<f32> {
    let row_count = weights[0].len() + 2;
    let mut packed = vec![0.0; weights.len().next_multiple_of(group_size) * row_count];
    for (channel, (weights, affine)) in weights.iter().zip(affines).enumerate() {
        let start = channel / group_size * group_size * row_count + channel % group_size;
        let values = weights.iter().copied().chain([affine.scale as f32, affine.offset as f32]);
        values.enumerate().for_each(|(row, value)| packed[start + row * group_size] = value);
    }
    packed
}
