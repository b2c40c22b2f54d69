//! The int8 convolutions. Their input zero point is folded into the bias, and is the padding.

use crate::scalar_core::dsp::dwconv::{Dwconv3x3Row, DwconvRowArguments};
use crate::scalar_core::dsp::gemm::{GemmArguments, GemmTile};
use crate::scalar_core::dsp::packed::{accumulate_taps, widen_segments};
use crate::scalar_core::im2col::{Im2col, Segments, TileKernel, count_tile_pixels};
use crate::scalar_core::loops::for_each_rolled;
use crate::scalar_core::requantize::OutputConversion;
use crate::scalar_core::window::{WindowAlgorithm, WindowCall, WindowShape};

/// A convolution or a matrix product, with weights in the format of its [`GemmTile`]. If it is pointwise,
/// its output may equal its input.
#[derive(Clone, Copy)]
pub struct ScalarInt8Gemm {
    /// Windows are packed as pairs of `i16`.
    pub im2col: Im2col,
    /// The microkernel.
    pub tile: GemmTile,
    /// What follows a microkernel that does not requantize.
    pub conversion: Option<OutputConversion>,
}

impl_to_rust! { ScalarInt8Gemm { im2col, tile, conversion } }

impl WindowAlgorithm for ScalarInt8Gemm {
    fn scratch_bytes(&self, shape: &WindowShape) -> usize {
        let count = count_tile_pixels(shape) * shape.output_channels.next_multiple_of(2);
        let accumulator_bytes = self.conversion.map_or(0, |_| count * size_of::<i32>());
        self.im2col.get_staging_offset(shape)
            + self.im2col.compute_staging_bytes(shape).max(accumulator_bytes)
    }

    unsafe fn compute_row(&self, call: &WindowCall<'_>, row: usize) {
        // SAFETY: `call` is valid for this algorithm.
        unsafe { self.im2col.compute_row(self, call, row) }
    }
}

impl TileKernel for ScalarInt8Gemm {
    #[inline(always)]
    unsafe fn pack_segments<const PIXELS: usize>(segments: Segments, packed: *mut u8) -> *mut u8 {
        // SAFETY: the contracts are the same.
        unsafe { widen_segments::<PIXELS>(segments, packed.cast()).cast() }
    }

    #[inline(always)]
    unsafe fn multiply_tile<const PIXELS: usize>(
        &self,
        call: &WindowCall<'_>,
        [row, column]: [usize; 2],
    ) {
        let channel_count = call.shape.output_channels;
        let (output, output_bytes) = match self.conversion {
            None => (call.output.get_pixel(row, column), channel_count),
            Some(_) => (
                call.scratch.wrapping_add(self.im2col.get_staging_offset(call.shape)),
                channel_count * PIXELS * size_of::<i32>(),
            ),
        };
        let arguments = GemmArguments {
            weights: call.weights.cast(),
            inputs: call.scratch.cast(),
            output,
            output_end: output.wrapping_add(output_bytes),
            inputs_end: call.scratch.wrapping_add(PIXELS * self.im2col.packed_bytes).cast(),
        };
        // SAFETY: the windows are packed, and the output is the tile's or the scratch for accumulators.
        unsafe {
            self.tile.run::<PIXELS>(&arguments);
            let Some(conversion) = &self.conversion else { return };
            for pixel in 0..PIXELS {
                let accumulators = (output.cast::<i32>().add(pixel).cast_const(), PIXELS);
                let pixel = call.output.get_pixel(row, column + pixel);
                conversion.store_pixel(accumulators, call.weights, pixel, channel_count);
            }
        }
    }
}

/// A 3x3 depthwise convolution, with weights in the format of its [`Dwconv3x3Row`].
#[derive(Clone, Copy)]
pub struct ScalarInt8Dwconv3x3 {
    /// The microkernel.
    pub microkernel: Dwconv3x3Row,
    /// Whether the output may equal the input. The vertical stride, dilation and padding must then be 1,
    /// and the rows must be computed in order, with the same scratch.
    pub allows_in_place: bool,
}

impl_to_rust! { ScalarInt8Dwconv3x3 { microkernel, allows_in_place } }

impl ScalarInt8Dwconv3x3 {
    fn compute_row_bytes(&self, shape: &WindowShape) -> usize {
        (shape.columns.input_size - 1) * self.microkernel.params().input_step + shape.input_channels
    }
}

impl WindowAlgorithm for ScalarInt8Dwconv3x3 {
    /// A row of padding, and copies of the two latest rows that the output has overwritten.
    fn scratch_bytes(&self, shape: &WindowShape) -> usize {
        self.compute_row_bytes(shape) * if self.allows_in_place { 3 } else { 1 }
    }

    unsafe fn compute_row(&self, call: &WindowCall<'_>, row: usize) {
        let (row_bytes, output) =
            (self.compute_row_bytes(call.shape), call.output.get_pixel(row, 0));
        let is_in_place = self.allows_in_place && call.input.start == call.output.start;
        let get_copy = |row: usize| call.scratch.wrapping_add((1 + row % 2) * row_bytes);
        // SAFETY: the scratch has the rows that `scratch_bytes` lists, and the other rows are valid.
        unsafe {
            if is_in_place {
                get_copy(row).copy_from_nonoverlapping(output, row_bytes);
            }
            let get_input_row = |tap| match call.shape.rows.find_input(row, tap) {
                Some(index) if is_in_place && index <= row => get_copy(index).cast_const(),
                Some(index) => call.input.get_pixel(index, 0).cast_const(),
                None => {
                    call.scratch.write_bytes(self.microkernel.params().zero_point as u8, row_bytes);
                    call.scratch.cast_const()
                }
            };
            self.microkernel.run(&DwconvRowArguments {
                inputs: [get_input_row(0), get_input_row(1), get_input_row(2)],
                output,
                weights: call.weights.cast(),
                weights_end: call.weights.cast::<[i32; 8]>().add(call.shape.output_channels),
            });
        }
    }
}

/// A depthwise convolution with any window. For each four channels the weights are four `i32` biases,
/// and then for each tap four `i16`, of channels 0, 2, 1 and 3.
#[derive(Clone, Copy)]
pub struct ScalarInt8Dwconv {
    /// The input zero point.
    pub padding_byte: u8,
    /// What becomes of the accumulators.
    pub conversion: OutputConversion,
}

impl_to_rust! { ScalarInt8Dwconv { padding_byte, conversion } }

/// The scratch bytes that hold a pointer, on any target.
const POINTER_BYTES: usize = 8;

impl WindowAlgorithm for ScalarInt8Dwconv {
    /// The address of each tap, the accumulators, and a pixel of padding.
    fn scratch_bytes(&self, shape: &WindowShape) -> usize {
        shape.tap_count() * POINTER_BYTES + 5 * shape.output_channels.next_multiple_of(4)
    }

    unsafe fn compute_row(&self, call: &WindowCall<'_>, row: usize) {
        let (tap_count, channel_count) = (call.shape.tap_count(), call.shape.output_channels);
        let padded_count = channel_count.next_multiple_of(4);
        // SAFETY: the scratch has the parts that `scratch_bytes` lists, and each tap gets a valid pixel.
        unsafe {
            let pixels = call.scratch.cast::<*const u8>();
            let accumulators = call.scratch.add(tap_count * POINTER_BYTES).cast::<i32>();
            let padding = accumulators.add(padded_count).cast::<u8>();
            padding.write_bytes(self.padding_byte, padded_count);
            call.for_each_window(row, |column, taps| {
                if taps[0].len() * taps[1].len() < tap_count {
                    for_each_rolled(0..tap_count, |tap| pixels.add(tap).write(padding));
                }
                call.for_each_tap([row, column], taps, |tap, pixel| pixels.add(tap).write(pixel));
                let pixels = core::slice::from_raw_parts(pixels, tap_count);
                accumulate_taps(pixels, call.weights.cast(), accumulators, padded_count);
                let output = call.output.get_pixel(row, column);
                self.conversion.store_pixel((accumulators, 1), call.weights, output, channel_count);
            });
        }
    }
}
