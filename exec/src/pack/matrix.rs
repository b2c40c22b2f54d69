//! Packs a constant matrix in its own element type, and reads only a small part of it at a time.

use super::panels::{PackedWeights, PanelShape};
use crate::analysis::layout::Layout;
use crate::analysis::matrix::ConstantMatrix;
use crate::error::Error;
use crate::lir::builder::Builder;
use crate::lir::window::WeightStrides;
use std::ops::Range;
use tosa_runtime::kernels::conv::compressed::{Column, MatrixFormat};
use tosa_runtime::microkernel::PANEL_CHANNELS;
use tosa_runtime::packing::{MatrixGather, find_max_magnitude_bits, xor_bytes};
use tosa_runtime::types::ElementType;

/// A scale beyond this, or its reciprocal, must apply to each weight, lest a sum overflow or underflow.
const MAX_SCALE: f32 = (1_u64 << 40) as f32;

/// The rows that are packed for one channel before the next. Their cache lines fit L1 in either order.
const BLOCK_ROWS: usize = 32;

/// The fewest elements that one read from the file is for.
const MIN_TILE_ELEMENTS: usize = 1 << 16;

#[derive(Clone)]
pub(crate) struct PackedMatrix {
    pub weights: PackedWeights,
    pub format: MatrixFormat,
    /// Whether each weight is known to be finite.
    pub is_finite: bool,
    /// Whether a scale may apply to the sum of its group's products.
    pub allows_scaling_sums: bool,
}

pub(crate) fn pack_matrix(builder: &mut Builder<'_>, matrix: &ConstantMatrix<'_>) -> PackedMatrix {
    let ConstantMatrix { format, image_count, .. } = *matrix;
    let layout = Layout::dense(&[image_count * format.image_bytes()], 1);
    let key = matrix.get_key(builder.cache_mut());
    let (view, max_magnitude_bits) = builder.add_cached_constant(key, layout, &|packed| {
        let mut packer = Packer { matrix, packed, tile: Vec::new(), max_magnitude_bits: 0 };
        (0..image_count).try_for_each(|image| packer.pack_image(image))?;
        Ok(packer.max_magnitude_bits)
    });
    let MatrixFormat { channel_count, row_count, .. } = format;
    let strides = WeightStrides {
        image: if image_count > 1 { format.image_bytes() } else { 0 },
        panel: format.panel_bytes(),
        ..PanelShape { image_count, channel_count, row_count }.strides()
    };
    PackedMatrix {
        weights: PackedWeights { view, strides },
        format,
        is_finite: matrix.has_finite_products(format.element.decode(max_magnitude_bits.into())),
        allows_scaling_sums: matrix.has_scales_within(MAX_SCALE)
            && format.product == ElementType::F32,
    }
}

struct Packer<'a, 'm> {
    matrix: &'a ConstantMatrix<'m>,
    packed: &'a mut [u8],
    /// The stored elements from the first that the current tile needs to the last.
    tile: Vec<u8>,
    /// The largest bit pattern of a packed element, without its sign.
    max_magnitude_bits: u32,
}

/// Returns the smallest and the largest of `indices`.
fn find_bounds(indices: &[usize]) -> (usize, usize) {
    indices.iter().fold((usize::MAX, 0), |(min, max), &index| (min.min(index), max.max(index)))
}

/// Returns the channels and the rows of a tile, such that the tiles read each element about once.
fn select_tile_shape(channels: &[usize], rows: &[usize]) -> [usize; 2] {
    let count_reads = |[channel_count, row_count]: [usize; 2]| {
        let sum_spans = |indices: &[usize], length| -> usize {
            indices.chunks(length).map(find_bounds).map(|(min, max)| max - min + 1).sum()
        };
        sum_spans(channels, channel_count).saturating_mul(rows.len().div_ceil(row_count))
            + sum_spans(rows, row_count).saturating_mul(channels.len().div_ceil(channel_count))
    };
    let whole = [channels.len(), rows.len()];
    let candidates = [
        [MIN_TILE_ELEMENTS.div_ceil(rows.len()).next_multiple_of(PANEL_CHANNELS), rows.len()],
        [channels.len(), MIN_TILE_ELEMENTS.div_ceil(channels.len()).next_multiple_of(BLOCK_ROWS)],
    ];
    let is_suitable = |&shape: &[usize; 2]| {
        shape[0] * shape[1] < whole[0] * whole[1]
            && 2 * count_reads(shape) <= 3 * count_reads(whole)
    };
    candidates.into_iter().find(is_suitable).unwrap_or(whole)
}

/// Splits `range` into parts of `length`.
fn split_range(range: Range<usize>, length: usize) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(length).map(move |start| start..range.end.min(start + length))
}

impl Packer<'_, '_> {
    fn pack_image(&mut self, image: usize) -> Result<(), Error> {
        let ConstantMatrix { format, indices, stored, .. } = self.matrix;
        let MatrixFormat { channel_count, row_count, .. } = *format;
        let channel_indices = &indices.channels[image * channel_count..][..channel_count];
        let ([tile_channels, tile_rows], size) =
            (select_tile_shape(channel_indices, &indices.rows), stored.element.size());
        for channels in split_range(0..channel_count, tile_channels) {
            for rows in split_range(0..row_count, tile_rows) {
                let (first_channel, last_channel) = find_bounds(&channel_indices[channels.clone()]);
                let (first_row, last_row) = find_bounds(&indices.rows[rows.clone()]);
                let first_index = first_channel + first_row;
                self.tile.resize((last_channel + last_row + 1 - first_index) * size, 0);
                stored.read_elements(first_index, &mut self.tile)?;
                if stored.element != format.element {
                    // The packed type is the unsigned one.
                    xor_bytes(&mut self.tile, 1 << (stored.element.bits() - 1));
                }
                let offsets =
                    Vec::from_iter(indices.rows[rows.clone()].iter().map(|row| row - first_row));
                for panel in split_range(channels.clone(), format.panel_channels) {
                    self.pack_panel(image, panel, first_channel, rows.start, &offsets);
                }
            }
        }
        Ok(())
    }

    /// Packs these `channels` from the tile, in which they start at their stored index minus `min_index`.
    /// The rows from `first_row` on are at `row_offsets` from there.
    fn pack_panel(
        &mut self,
        image: usize,
        channels: Range<usize>,
        min_index: usize,
        first_row: usize,
        row_offsets: &[usize],
    ) {
        let ConstantMatrix { format, indices, .. } = self.matrix;
        let (group_rows, first_channel) = (format.group_rows, image * format.channel_count);
        let (end_row, element_size) = (first_row + row_offsets.len(), format.element.size());
        for group in first_row / group_rows..end_row.div_ceil(group_rows) {
            let columns = &Vec::from_iter(channels.clone().map(|channel| {
                let column = format.locate_column(image, channel, group);
                self.write_params(column, self.matrix.get_params(first_channel + channel, group));
                [indices.channels[first_channel + channel] - min_index, column.first_index]
            }));
            let Column { rows_offset, index_stride: output_stride, .. } =
                format.locate_column(image, channels.start, group);
            let group_start = group * group_rows;
            let (start, end) = (first_row.max(group_start), end_row.min(group_start + group_rows));
            let rows = &row_offsets[start - first_row..end - first_row];
            let (output, first_index) =
                (&mut self.packed[rows_offset..], (start - group_start) * output_stride);
            let gather = MatrixGather { element_size, rows, columns, output_stride };
            if format.element.bits() == 4 {
                gather_nibbles(gather, &self.tile, output, first_index);
            } else {
                let output = &mut output[first_index * element_size..]
                    [..rows.len() * output_stride * element_size];
                gather.run(&self.tile, output);
                self.max_magnitude_bits =
                    self.max_magnitude_bits.max(find_max_magnitude_bits(element_size, output));
            }
        }
    }

    fn write_params(&mut self, column: Column, params: [f32; 2]) {
        for (offset, value) in
            [column.scale_offset, column.zero_point_offset].into_iter().zip(params)
        {
            if let Some(offset) = offset {
                self.packed[offset..][..4].copy_from_slice(&value.to_le_bytes());
            }
        }
    }
}

/// As [`MatrixGather::run`], from the low 4 bits of each byte of `source` to the zeroed nibbles of `output` from
/// `first_index` on.
fn gather_nibbles(gather: MatrixGather<'_>, source: &[u8], output: &mut [u8], first_index: usize) {
    for (block, rows) in gather.rows.chunks(BLOCK_ROWS).enumerate() {
        for &[start, offset] in gather.columns {
            let mut index = first_index + block * BLOCK_ROWS * gather.output_stride + offset;
            for row in rows {
                output[index / 2] |= (source[start + row] & 15) << (index % 2 * 4);
                index += gather.output_stride;
            }
        }
    }
}
