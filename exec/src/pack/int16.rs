//! Packs weights for the GEMM that multiplies pairs of `i16`.

use super::filter::Filter;
use super::panels::{PackedWeights, WordMatrix, pack_channel_params, pack_segments};
use crate::algorithm::problem::ConvProblem;
use crate::lir::builder::Builder;
use crate::lir::window::ChannelParams;

pub(crate) struct Int16Filter {
    /// Minus their zero point, by image, output channel, tap and input channel.
    weights: Vec<i16>,
    image_count: usize,
    /// The pairs of input channels of one tap, and of all taps.
    tap_words: usize,
    channel_words: usize,
    bias: Vec<i64>,
}

impl Int16Filter {
    /// `filter` must have an even number of input channels, and each weight minus `zero_point` must fit `i16`.
    pub fn new(filter: &Filter<i16>, zero_point: i16, bias: Vec<i64>) -> Self {
        let offsets =
            Vec::from_iter((0..filter.tap_count).flat_map(|tap| filter.list_tap_offsets(tap)));
        let mut weights = Vec::new();
        for image in 0..filter.image_count {
            for channel in 0..filter.output_channels {
                let values = &filter.values[filter.get_channel_start(image, channel)..];
                weights.extend(offsets.iter().map(|&offset| values[offset] - zero_point));
            }
        }
        let (tap_words, channel_words) = (filter.input_channels / 2, offsets.len() / 2);
        Self { weights, image_count: filter.image_count, tap_words, channel_words, bias }
    }

    /// Packs the weights of the taps of `problem`.
    pub fn pack_panels(&self, builder: &mut Builder<'_>, problem: &ConvProblem) -> PackedWeights {
        let (channel_count, starts) =
            (self.bias.len(), problem.taps.iter().map(|tap| tap.index * self.tap_words));
        let matrix = WordMatrix {
            bytes: bytemuck::cast_slice(&self.weights),
            image_count: self.image_count,
            channel_count,
            get_channel_start: &|image, channel| {
                (image * channel_count + channel) * self.channel_words
            },
            row_offsets: &Vec::from_iter(starts.flat_map(|start| start..start + self.tap_words)),
        };
        pack_segments(builder, &matrix, &problem.list_segments(), 1)
    }

    /// Packs the initial accumulators.
    pub fn pack_params(&self, builder: &mut Builder<'_>) -> ChannelParams {
        pack_channel_params(builder, self.bias.len(), |channel| [self.bias[channel] as i32])
    }
}
