//! The geometry of a window op, and the interface of the algorithms that compute its rows.

use crate::scalar_core::loops::for_each_rolled;
use crate::to_rust::ToRust;
use core::ops::Range;

/// The most bytes that an algorithm loads, and discards, after the channels of an input pixel.
pub const WINDOW_OVERREAD: usize = 28;

/// The windows along one spatial axis.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct WindowAxis {
    /// The number of input pixels, without padding.
    pub input_size: usize,
    /// The number of output pixels.
    pub output_size: usize,
    /// The number of taps.
    pub kernel_size: usize,
    /// The input pixels between adjacent windows.
    pub stride: usize,
    /// The input pixels between adjacent taps.
    pub dilation: usize,
    /// The padding before the first input pixel.
    pub pad_before: usize,
}

impl_to_rust! { WindowAxis { input_size, output_size, kernel_size, stride, dilation, pad_before } }

impl WindowAxis {
    /// An axis on which each of `size` outputs reads the input at its own index.
    pub const fn pointwise(size: usize) -> Self {
        Self {
            input_size: size,
            output_size: size,
            kernel_size: 1,
            stride: 1,
            dilation: 1,
            pad_before: 0,
        }
    }

    /// Returns the input index of a `tap` of the window of `output`. It wraps in the leading padding.
    #[inline(always)]
    pub(crate) fn get_wrapping_index(&self, output: usize, tap: usize) -> usize {
        (output * self.stride + tap * self.dilation).wrapping_sub(self.pad_before)
    }

    /// Returns the input index of a `tap` of the window of `output`, unless that is padding.
    #[inline(always)]
    pub fn find_input(&self, output: usize, tap: usize) -> Option<usize> {
        let index = self.get_wrapping_index(output, tap);
        if index < self.input_size { Some(index) } else { None }
    }

    /// Returns the taps of the window of `output` that are not padding.
    pub fn find_valid_taps(&self, output: usize) -> Range<usize> {
        let count_below =
            |end: usize| end.saturating_sub(output * self.stride).div_ceil(self.dilation.max(1));
        let end = count_below(self.pad_before + self.input_size).min(self.kernel_size);
        count_below(self.pad_before)..end
    }

    /// The padding after the last input pixel that a window reaches.
    pub fn pad_after(&self) -> usize {
        let end = (self.output_size - 1) * self.stride + (self.kernel_size - 1) * self.dilation + 1;
        end.saturating_sub(self.pad_before + self.input_size)
    }
}

/// The sizes of a window op on NHWC images. None is 0.
#[derive(Clone, Copy)]
pub struct WindowShape {
    /// The batch size.
    pub image_count: usize,
    /// The vertical axis.
    pub rows: WindowAxis,
    /// The horizontal axis.
    pub columns: WindowAxis,
    /// The channels of an input pixel.
    pub input_channels: usize,
    /// The channels of an output pixel.
    pub output_channels: usize,
}

impl_to_rust! { WindowShape { image_count, rows, columns, input_channels, output_channels } }

impl WindowShape {
    /// The number of taps of a window.
    pub fn tap_count(&self) -> usize {
        self.rows.kernel_size * self.columns.kernel_size
    }

    /// Returns true if each output pixel reads only the input pixel at its own position.
    pub fn is_pointwise(&self) -> bool {
        [self.rows, self.columns].iter().all(|&axis| axis == WindowAxis::pointwise(axis.input_size))
    }

    /// Returns true if any window reaches outside the input.
    pub fn has_padding(&self) -> bool {
        [self.rows, self.columns].iter().any(|axis| axis.pad_before + axis.pad_after() > 0)
    }
}

/// The address of one image whose channels are contiguous.
#[derive(Clone, Copy)]
pub(crate) struct Image {
    pub start: *mut u8,
    pub row_stride: usize,
    pub pixel_stride: usize,
    /// The rows of a ring buffer, or 0 if all rows are resident.
    pub ring_rows: usize,
}

impl Image {
    #[inline(always)]
    pub fn get_pixel(&self, row: usize, column: usize) -> *mut u8 {
        let slot = row.checked_rem(self.ring_rows).unwrap_or(row);
        self.start.wrapping_add(slot * self.row_stride + column * self.pixel_stride)
    }
}

/// The operands of a window op for one image.
pub struct WindowCall<'a> {
    pub(crate) shape: &'a WindowShape,
    pub(crate) input: Image,
    /// A second operand with the output's shape.
    pub(crate) residual: Option<Image>,
    pub(crate) output: Image,
    pub(crate) weights: *const u8,
    pub(crate) scratch: *mut u8,
}

impl WindowCall<'_> {
    /// Calls `visit(tap, pixel)` for each of the `taps` along both axes, which must not be padding, of
    /// the output at `[row, column]`. `tap` is the row-major index in the kernel.
    #[inline(always)]
    pub(crate) fn for_each_tap(
        &self,
        [row, column]: [usize; 2],
        taps: &[Range<usize>; 2],
        mut visit: impl FnMut(usize, *const u8),
    ) {
        let WindowShape { rows, columns, .. } = self.shape;
        let first_column = columns.get_wrapping_index(column, taps[1].start);
        let tap_stride = columns.dilation * self.input.pixel_stride;
        for y in taps[0].clone() {
            let mut pixel = self.input.get_pixel(rows.get_wrapping_index(row, y), first_column);
            for_each_rolled(
                taps[1].clone(),
                #[inline(always)]
                |x| {
                    visit(y * columns.kernel_size + x, pixel);
                    pixel = pixel.wrapping_add(tap_stride);
                },
            );
        }
    }

    /// Calls `visit(column, taps)` for each output of `row`, with its taps that are not padding.
    #[inline(always)]
    pub(crate) fn for_each_window(
        &self,
        row: usize,
        mut visit: impl FnMut(usize, &[Range<usize>; 2]),
    ) {
        let WindowShape { rows, columns, .. } = self.shape;
        let row_taps = rows.find_valid_taps(row);
        for column in 0..columns.output_size {
            let column_taps = columns.find_valid_taps(column);
            let row_taps = if column_taps.is_empty() { 0..0 } else { row_taps.clone() };
            visit(column, &[row_taps, column_taps]);
        }
    }
}

/// Computes a window op row by row.
pub trait WindowAlgorithm: ToRust + Send + Sync {
    /// The scratch bytes that it needs for `shape`.
    fn scratch_bytes(&self, _shape: &WindowShape) -> usize {
        0
    }

    /// Computes one output `row`.
    ///
    /// # Safety
    ///
    /// `call` must be *valid for* this algorithm:
    ///
    /// - the weights have the format that it documents, and are aligned to 4 bytes;
    /// - the input rows of the windows, and the residual's `row`, are resident and readable with
    ///   [`WINDOW_OVERREAD`], and the output's `row` is writable;
    /// - each tensor is aligned for its elements, and the scratch to 8 bytes;
    /// - the output overlaps nothing, unless the algorithm allows it to equal an operand.
    unsafe fn compute_row(&self, call: &WindowCall<'_>, row: usize);
}
