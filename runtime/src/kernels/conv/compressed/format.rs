//! The packed format of compressed weights.

use crate::microkernel::PANEL_CHANNELS;
use crate::simd::vector::LANES;
use crate::types::ElementType;

/// Matrices whose weights are `(element - zero_point) * scale`, stored as `[image][panel][group]`.
///
/// A group holds an `f32` scale for each channel of the panel, then as many `f32` zero points if `element`
/// is unsigned, and then `group_rows` rows of elements. The last panel and the last group are padded.
///
/// With `F32` elements there are no scales, and this is the
/// [format of the `f32` kernels](crate::microkernel#packed-weights).
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct MatrixFormat {
    /// `I4`, `U4`, `I8`, `U8`, `F8E4M3`, `F8E5M2`, `F16`, `Bf16` or `F32`.
    pub element: ElementType,
    /// The type to which the product with a scale is rounded: `F16`, `Bf16` or `F32`.
    pub product: ElementType,
    /// N: the output channels of one image.
    pub channel_count: usize,
    /// K: the weights of one channel.
    pub row_count: usize,
    /// The consecutive rows that share a scale and a zero point.
    pub group_rows: usize,
    /// [`PANEL_CHANNELS`], or 1 for a matrix that only gathers read.
    pub panel_channels: usize,
}

impl_to_rust! {
    MatrixFormat { element, product, channel_count, row_count, group_rows, panel_channels }
}

/// The addresses of one channel in one group. Offsets are in bytes from the start of the first image.
#[derive(Clone, Copy)]
pub struct Column {
    /// The offset of the scale, if the format has one.
    pub scale_offset: Option<usize>,
    /// The offset of the zero point, if the format has one.
    pub zero_point_offset: Option<usize>,
    /// The offset of the group's rows.
    pub rows_offset: usize,
    /// The index of the channel's first element among those of the rows. A byte holds two 4-bit
    /// elements, the first in its low half.
    pub first_index: usize,
    /// The distance in elements to the channel's next row.
    pub index_stride: usize,
}

/// The `f32` parameters of each channel in a group: a scale, and then a zero point.
pub(super) const fn count_params(element: ElementType) -> usize {
    if matches!(element, ElementType::F32) { 0 } else { 1 + element.is_unsigned() as usize }
}

impl MatrixFormat {
    /// Whether the `f32` kernels cannot read the format.
    pub fn is_compressed(&self) -> bool {
        self.element != ElementType::F32
    }

    /// The size of a group's scales and zero points.
    #[inline]
    pub fn header_bytes(&self) -> usize {
        4 * count_params(self.element) * self.panel_channels
    }

    /// The size of a group, with its header.
    #[inline]
    pub fn group_bytes(&self) -> usize {
        let element_count = self.group_rows * self.panel_channels;
        self.header_bytes() + (element_count * self.element.bits() as usize).div_ceil(8)
    }

    /// The distance between panels.
    #[inline]
    pub fn panel_bytes(&self) -> usize {
        self.row_count.div_ceil(self.group_rows) * self.group_bytes()
    }

    /// The distance between images.
    #[inline]
    pub fn image_bytes(&self) -> usize {
        match self.element {
            ElementType::F32 => 4 * self.channel_count.next_multiple_of(LANES) * self.row_count,
            _ => self.channel_count.div_ceil(self.panel_channels) * self.panel_bytes(),
        }
    }

    /// Returns the addresses of `channel` of `image` in `group`.
    pub fn locate_column(&self, image: usize, channel: usize, group: usize) -> Column {
        let (panel, lane) = (channel / self.panel_channels, channel % self.panel_channels);
        let start =
            image * self.image_bytes() + panel * self.panel_bytes() + group * self.group_bytes();
        let get_param_offset = |index: usize| {
            (index < count_params(self.element))
                .then(|| start + 4 * (index * self.panel_channels + lane))
        };
        let half = PANEL_CHANNELS / 2;
        let (first_index, index_stride) = match self.element {
            // Each of the first 32 channels is followed by one of the last 32, so that a mask or a shift
            // separates them.
            ElementType::I4
            | ElementType::U4
            | ElementType::F8E4M3
            | ElementType::F8E5M2
            | ElementType::Bf16 => (lane % half * 2 + lane / half, self.panel_channels),
            ElementType::F32 => {
                let remaining = self.channel_count.next_multiple_of(LANES) - (channel - lane);
                (lane, remaining.min(self.panel_channels))
            }
            _ => (lane, self.panel_channels),
        };
        Column {
            scale_offset: get_param_offset(0),
            zero_point_offset: get_param_offset(1),
            rows_offset: start + self.header_bytes(),
            first_index,
            index_stride,
        }
    }
}
