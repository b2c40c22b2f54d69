//! Packs arranged `i8` weights into panels.

use super::panels::{PackedWeights, WordMatrix, pack_panels, pack_segments};
use crate::algorithm::dwconv::SlidingAxis;
use crate::lir::builder::Builder;
use std::borrow::Cow;
use tosa_runtime::microkernel::{KSegment, PANEL_CHANNELS};
use tosa_runtime::simd::vector::LANES;

/// The weights minus their zero point, in the order in which the kernel visits `segments`.
pub(crate) struct Int8Matrix<'a> {
    pub segments: Vec<KSegment>,
    /// A row of `row_length` weights for each output channel. A GEMM repeats the channels for merged pixels.
    pub(super) weights: Cow<'a, [i8]>,
    pub(super) row_length: usize,
    /// The output channel of each accumulator lane.
    pub(super) lane_channels: Vec<usize>,
    /// What the packed format adds to each lane's initial accumulator, if anything.
    pub(super) initial_offsets: Vec<i64>,
}

fn to_word(weights: &[i8]) -> u32 {
    u32::from_le_bytes([weights[0] as u8, weights[1] as u8, weights[2] as u8, weights[3] as u8])
}

impl Int8Matrix<'_> {
    pub(super) fn get_row(&self, index: usize) -> &[i8] {
        &self.weights[index * self.row_length..][..self.row_length]
    }

    /// Packs the result of `Int8Filter::arrange_gemm`.
    pub fn pack_gemm(&self, builder: &mut Builder<'_>, kr: usize) -> PackedWeights {
        let word_count = self.row_length / 4;
        let matrix = WordMatrix {
            bytes: bytemuck::cast_slice(&self.weights),
            image_count: 1,
            channel_count: self.lane_channels.len(),
            get_channel_start: &|_, lane| lane * word_count,
            row_offsets: &Vec::from_iter(0..word_count),
        };
        pack_segments(builder, &matrix, &self.segments, kr)
    }

    /// As [`Int8Matrix::pack_gemm`], but interleaves each pair of a segment's rows, for every 16 channels.
    pub fn pack_matrix_gemm(&self, builder: &mut Builder<'_>) -> PackedWeights {
        // The index of each row in its pair, unless it has none.
        let list_indices = |&KSegment { length, .. }: &KSegment| {
            (0..length).map(move |row| ((row | 1) < length).then_some(row % 2))
        };
        let pair_indices = Vec::from_iter(self.segments.iter().flat_map(list_indices));
        let lane_count = self.lane_channels.len();
        pack_panels(
            builder,
            lane_count.next_multiple_of(LANES),
            pair_indices.len(),
            &|lane, row| {
                let (channel, word) = pair_indices[row].map_or((lane, row), |index| {
                    (
                        lane - lane % LANES + (index * LANES + lane % LANES) / 2,
                        row - index + lane % 2,
                    )
                });
                if channel < lane_count { to_word(&self.get_row(channel)[4 * word..]) } else { 0 }
            },
        )
    }

    /// Packs a row for every four taps, and then one for each remaining tap, in which vector `j` of a
    /// panel has its weight in byte `j`.
    pub fn pack_dwconv(&self, builder: &mut Builder<'_>) -> PackedWeights {
        let quad_count = self.segments.len() / 4;
        self.pack_lanes(builder, quad_count + self.segments.len() % 4, |weights, lane, row| {
            match row.checked_sub(quad_count) {
                None => to_word(&weights[4 * row..]),
                Some(single) => {
                    u32::from(weights[4 * quad_count + single] as u8)
                        << (lane % PANEL_CHANNELS / LANES * 8)
                }
            }
        })
    }

    /// Packs a row for each tap of a 3x3 window along the sliding axis, with the three taps across it.
    pub fn pack_sliding(&self, builder: &mut Builder<'_>, sliding: SlidingAxis) -> PackedWeights {
        self.pack_lanes(builder, sliding.window_width, |weights, _, x| {
            let get_weight = |y| weights[sliding.get_tap_index(x, y)];
            to_word(&[get_weight(0), get_weight(1), get_weight(2), 0])
        })
    }

    /// `get_word(weights, lane, row)` gets the weights of the lane's channel.
    pub(super) fn pack_lanes(
        &self,
        builder: &mut Builder<'_>,
        row_count: usize,
        get_word: impl Fn(&[i8], usize, usize) -> u32,
    ) -> PackedWeights {
        pack_panels(builder, self.lane_channels.len(), row_count, &|lane, row| {
            get_word(self.get_row(self.lane_channels[lane]), lane, row)
        })
    }
}
