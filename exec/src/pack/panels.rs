//! The GEMM weight format `[image][panel][row][up to 64 channels]`, and per-channel parameters.
//!
//! A row holds one 4-byte word of each channel: an `f32`, or four `i8` along K.

use crate::lir::builder::Builder;
use crate::lir::view::View;
use crate::lir::window::{ChannelParams, WeightStrides};
use std::ops::Range;
use tosa_runtime::microkernel::{KSegment, PANEL_BYTES, PANEL_CHANNELS};
use tosa_runtime::packing::MatrixGather;
use tosa_runtime::simd::vector::{LANES, VECTOR_BYTES};

/// Weights in panels.
#[derive(Clone)]
pub(crate) struct PackedWeights {
    pub view: View,
    pub strides: WeightStrides,
}

#[derive(Clone, Copy)]
pub(crate) struct PanelShape {
    pub image_count: usize,
    pub channel_count: usize,
    pub row_count: usize,
}

impl PanelShape {
    /// The number of 4-byte words of one image. Channels are padded to whole vectors.
    pub fn words_per_image(self) -> usize {
        self.channel_count.next_multiple_of(LANES) * self.row_count
    }

    pub fn strides(self) -> WeightStrides {
        let last_panel_channels =
            (self.channel_count.next_multiple_of(LANES) - 1) % PANEL_CHANNELS + 1;
        WeightStrides {
            image: if self.image_count > 1 { self.words_per_image() * 4 } else { 0 },
            panel: self.row_count * PANEL_BYTES,
            row: PANEL_BYTES,
            last_panel_row: last_panel_channels * 4,
        }
    }
}

/// Gets an image and the channels of one panel, and writes its rows, which are padded to whole vectors.
type FillPanel<'a> = &'a dyn Fn(usize, Range<usize>, &mut [u32]);

fn fill_panels(
    builder: &mut Builder<'_>,
    shape: PanelShape,
    fill_panel: FillPanel<'_>,
) -> PackedWeights {
    let PanelShape { image_count, channel_count, row_count } = shape;
    let view =
        builder.add_constant(image_count * shape.words_per_image(), |packed: &mut [u32]| {
            for image in 0..image_count {
                for first in (0..channel_count).step_by(PANEL_CHANNELS) {
                    let channels = first..channel_count.min(first + PANEL_CHANNELS);
                    let start = image * shape.words_per_image() + first * row_count;
                    let length = channels.len().next_multiple_of(LANES) * row_count;
                    fill_panel(image, channels, &mut packed[start..][..length]);
                }
            }
        });
    PackedWeights { view, strides: shape.strides() }
}

/// Packs one image into panels. `get_word(channel, row)` returns each word.
pub(crate) fn pack_panels(
    builder: &mut Builder<'_>,
    channel_count: usize,
    row_count: usize,
    get_word: &dyn Fn(usize, usize) -> u32,
) -> PackedWeights {
    let shape = PanelShape { image_count: 1, channel_count, row_count };
    fill_panels(builder, shape, &|_, channels, panel| {
        for (row, words) in panel.chunks_mut(channels.len().next_multiple_of(LANES)).enumerate() {
            for (word, channel) in words.iter_mut().zip(channels.clone()) {
                *word = get_word(channel, row);
            }
        }
    })
}

/// Unpacked weights, each word of which is at the start of its channel plus the offset of its row.
pub(crate) struct WordMatrix<'a> {
    pub bytes: &'a [u8],
    pub image_count: usize,
    pub channel_count: usize,
    /// Maps an image and a channel to an offset in words.
    pub get_channel_start: &'a dyn Fn(usize, usize) -> usize,
    pub row_offsets: &'a [usize],
}

/// Packs `matrix`, which has a row for each word of `segments`. With `kr > 1`, that many rows of a segment
/// become one, in which the words of each channel are adjacent; each segment is padded with zeros.
pub(crate) fn pack_segments(
    builder: &mut Builder<'_>,
    matrix: &WordMatrix<'_>,
    segments: &[KSegment],
    kr: usize,
) -> PackedWeights {
    let WordMatrix { bytes, image_count, channel_count, get_channel_start, row_offsets } = *matrix;
    let row_count = segments.iter().map(|segment| segment.length.div_ceil(kr)).sum();
    let shape = PanelShape { image_count, channel_count: kr * channel_count, row_count };
    fill_panels(builder, shape, &|image, lanes, panel| {
        let output_stride = lanes.len().next_multiple_of(LANES);
        let locate = |lane| [get_channel_start(image, lane / kr), lane - lanes.start];
        let columns = &Vec::from_iter(lanes.clone().step_by(kr).map(locate));
        let (mut first_offset, mut first_row) = (0, 0);
        for &KSegment { length, .. } in segments {
            for word in 0..kr.min(length) {
                let offsets = &row_offsets[first_offset + word..first_offset + length];
                let rows = &Vec::from_iter(offsets.iter().copied().step_by(kr));
                let output = &mut panel[first_row * output_stride + word..];
                MatrixGather { element_size: 4, rows, columns, output_stride }
                    .run(bytes, bytemuck::cast_slice_mut(output));
            }
            (first_offset, first_row) = (first_offset + length, first_row + length.div_ceil(kr));
        }
    })
}

/// Packs `N` vectors for every 16 channels. `get_params(channel)` returns the channel's lane of each.
pub(crate) fn pack_channel_params<const N: usize>(
    builder: &mut Builder<'_>,
    channel_count: usize,
    get_params: impl Fn(usize) -> [i32; N],
) -> ChannelParams {
    let view = builder.add_constant(
        channel_count.div_ceil(LANES) * N,
        |vectors: &mut [[i32; LANES]]| {
            for channel in 0..channel_count {
                for (vector, param) in
                    vectors[channel / LANES * N..].iter_mut().zip(get_params(channel))
                {
                    vector[channel % LANES] = param;
                }
            }
        },
    );
    ChannelParams { view, record_stride: N * VECTOR_BYTES }
}

/// Returns parameters that are `bits` in every lane of every channel.
pub(crate) fn pack_uniform_params(builder: &mut Builder<'_>, bits: u32) -> ChannelParams {
    ChannelParams { view: builder.store_constant(&[bits; LANES]), record_stride: 0 }
}
