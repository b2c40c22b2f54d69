//! A `gather` from a table that is compressed, or that a matrix product shares.

use crate::kernels::conv::compressed::format::{Column, MatrixFormat};
use crate::step::{BufferRef, Context, Kernel};
use crate::types::number::{BLOCK_LENGTH, split_into_blocks};
use crate::types::{ElementType, FaultDetail, KernelFault, Number};
use core::slice;

/// Copies the channels at `indices` of each image of `weights` to the rows of `output`. It has no over-read.
#[derive(Clone)]
pub struct PackedGather {
    /// The format of `weights`.
    pub format: MatrixFormat,
    /// The table, whose rows are the channels of the format.
    pub weights: BufferRef,
    /// The images, and the indices of each.
    pub indices_shape: [usize; 2],
    /// The type of the indices.
    pub index_element: ElementType,
    /// The dense indices.
    pub indices: BufferRef,
    /// The float type of the dequantized output. With `None`, the output is the stored elements.
    pub dequantized_element: Option<ElementType>,
    /// The dense output.
    pub output: BufferRef,
}

impl_to_rust! {
    PackedGather {
        format, weights, indices_shape, index_element, indices, dequantized_element, output,
    }
}

impl Kernel for PackedGather {
    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let (format, [image_count, index_count]) = (&self.format, self.indices_shape);
        let output_size = self.dequantized_element.unwrap_or(format.element).size();
        let (index_size, row_bytes) = (self.index_element.size(), format.row_count * output_size);
        let [weights, indices, output] = [
            (self.weights, image_count * format.image_bytes()),
            (self.indices, image_count * index_count * index_size),
            (self.output, image_count * index_count * row_bytes),
        ]
        .map(|(buffer, byte_count)| (context.address::<u8>(buffer, byte_count), byte_count));
        // SAFETY: `address` has checked the sizes, and the output of a valid step overlaps no input.
        let (weights, indices, output) = unsafe {
            (
                slice::from_raw_parts(weights.0, weights.1),
                slice::from_raw_parts(indices.0, indices.1),
                slice::from_raw_parts_mut(output.0, output.1),
            )
        };
        for (position, row) in output.chunks_exact_mut(row_bytes).enumerate() {
            let (mut index, size) = ([0], format.channel_count);
            i64::load(self.index_element, &indices[position * index_size..], &mut index);
            let channel = usize::try_from(index[0]).ok().filter(|&channel| channel < size);
            let channel = channel.ok_or(FaultDetail::IndexOutOfRange { index: index[0], size })?;
            for (group, output) in row.chunks_mut(format.group_rows * output_size).enumerate() {
                let column = format.locate_column(position / index_count, channel, group);
                match self.dequantized_element {
                    Some(element) => self.dequantize_column(weights, column, element, output),
                    None => copy_column(format.element, weights, column, output),
                }
            }
        }
        Ok(())
    }
}

impl PackedGather {
    /// Fills `output` with the weights of `column`, as `output_element`.
    fn dequantize_column(
        &self,
        weights: &[u8],
        column: Column,
        output_element: ElementType,
        output: &mut [u8],
    ) {
        let MatrixFormat { element, product, .. } = self.format;
        let read_param = |offset: usize| {
            f32::from_le_bytes(core::array::from_fn(|index| weights[offset + index]))
        };
        let scale = column.scale_offset.map_or(1.0, read_param);
        let zero_point = column.zero_point_offset.map_or(0.0, read_param);
        let (mut bytes, mut values) = ([0; 4 * BLOCK_LENGTH], [0.0; BLOCK_LENGTH]);
        for (start, count) in split_into_blocks(output.len() / output_element.size()) {
            let first_index = column.first_index + start * column.index_stride;
            let (elements, values) = (&mut bytes[..count * element.size()], &mut values[..count]);
            copy_column(element, weights, Column { first_index, ..column }, elements);
            f64::load(element, elements, values);
            for value in values.iter_mut() {
                *value = ((*value as f32 - zero_point) * scale).into();
            }
            if product != ElementType::F32 {
                f64::store(product, &mut bytes, values);
                f64::load(product, &bytes, values);
            }
            f64::store(output_element, &mut output[start * output_element.size()..], values);
        }
    }
}

/// Fills `output` with the stored elements of `column`. One of 4 bits is extended to a byte.
fn copy_column(element: ElementType, weights: &[u8], column: Column, output: &mut [u8]) {
    fn copy<const SIZE: usize>(rows: &[u8], column: Column, output: &mut [u8]) {
        let elements = &rows.as_chunks::<SIZE>().0[column.first_index..];
        for (row, output) in output.as_chunks_mut().0.iter_mut().enumerate() {
            *output = elements[row * column.index_stride];
        }
    }
    let rows = &weights[column.rows_offset..];
    match element.bits() {
        4 => {
            let width = element.width();
            for (row, output) in output.iter_mut().enumerate() {
                let index = column.first_index + row * column.index_stride;
                *output = width.wrap((rows[index / 2] >> (index % 2 * 4)).into()) as u8;
            }
        }
        8 => copy::<1>(rows, column, output),
        16 => copy::<2>(rows, column, output),
        _ => copy::<4>(rows, column, output),
    }
}
