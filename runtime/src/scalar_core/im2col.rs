//! The loop of a convolution as a GEMM: it packs the windows of a few pixels, and multiplies them.
//!
//! A *segment* is a run of taps of one kernel row that is contiguous in the input. A segment that reaches
//! the padding is first assembled in a staging area, so no padding is stored around an image.

use crate::scalar_core::window::{WindowCall, WindowShape};

/// The pixels of a full tile. The remainder of a row is computed pixel by pixel.
pub const TILE_PIXELS: usize = 4;

/// How the windows of a convolution are read.
#[derive(Clone, Copy)]
pub struct Im2col {
    /// The taps of a segment: the kernel's width if they are contiguous, or else 1.
    pub segment_taps: usize,
    /// The size of the channels of an input pixel.
    pub pixel_bytes: usize,
    /// The size of one packed window, a multiple of 4.
    pub packed_bytes: usize,
    /// The value of each byte of the padding.
    pub padding_byte: u8,
}

impl_to_rust! { Im2col { segment_taps, pixel_bytes, packed_bytes, padding_byte } }

/// The segments of adjacent output pixels.
#[derive(Clone, Copy)]
pub(crate) struct Segments {
    pub start: *const u8,
    pub stride: usize,
    /// The size of each.
    pub byte_count: usize,
}

/// The two halves of a GEMM, for tiles of `PIXELS` pixels.
pub(crate) trait TileKernel {
    /// Appends one segment of each pixel at `packed`, and returns the end of what it appended.
    ///
    /// # Safety
    ///
    /// The segments must be readable with the over-read, and `packed` must be writable for them.
    unsafe fn pack_segments<const PIXELS: usize>(segments: Segments, packed: *mut u8) -> *mut u8;

    /// Computes the outputs from `[row, column]` on, whose windows are packed at the scratch's start.
    ///
    /// # Safety
    ///
    /// `call` must be valid for the algorithm, and the row must have these pixels.
    unsafe fn multiply_tile<const PIXELS: usize>(
        &self,
        call: &WindowCall<'_>,
        position: [usize; 2],
    );
}

/// The most pixels of a tile of `shape`.
#[inline(always)]
pub(crate) fn count_tile_pixels(shape: &WindowShape) -> usize {
    if shape.columns.output_size >= TILE_PIXELS { TILE_PIXELS } else { 1 }
}

impl Im2col {
    /// The offset in the scratch of the staging area, which is free while a tile is multiplied. Packing
    /// may write one word for each pixel past the windows.
    #[inline(always)]
    pub(crate) fn get_staging_offset(&self, shape: &WindowShape) -> usize {
        count_tile_pixels(shape) * (self.packed_bytes + 4)
    }

    pub(crate) fn compute_staging_bytes(&self, shape: &WindowShape) -> usize {
        let span = (count_tile_pixels(shape) - 1) * shape.columns.stride + self.segment_taps;
        if shape.has_padding() { span * self.pixel_bytes } else { 0 }
    }

    /// # Safety
    ///
    /// `call` must be valid for the algorithm of `kernel`, whose scratch includes the staging area.
    #[inline(always)]
    pub(crate) unsafe fn compute_row(
        &self,
        kernel: &impl TileKernel,
        call: &WindowCall<'_>,
        row: usize,
    ) {
        let (mut column, width) = (0, call.shape.columns.output_size);
        // SAFETY: each tile ends within the row.
        unsafe {
            while column + TILE_PIXELS <= width {
                self.compute_tile::<_, TILE_PIXELS>(kernel, call, [row, column]);
                column += TILE_PIXELS;
            }
            while column < width {
                self.compute_tile::<_, 1>(kernel, call, [row, column]);
                column += 1;
            }
        }
    }

    /// # Safety
    ///
    /// As for [`TileKernel::multiply_tile`].
    #[inline(always)]
    unsafe fn compute_tile<K: TileKernel, const PIXELS: usize>(
        &self,
        kernel: &K,
        call: &WindowCall<'_>,
        [row, column]: [usize; 2],
    ) {
        let WindowShape { rows, columns, .. } = call.shape;
        let span = (PIXELS - 1) * columns.stride + self.segment_taps;
        let byte_count = self.segment_taps * self.pixel_bytes;
        let (mut packed, mut y, mut x) = (call.scratch, 0, 0);
        // SAFETY: the `span` pixels of the segments are either inside the input or staged.
        unsafe {
            while y < rows.kernel_size {
                let (input_row, first) =
                    (rows.find_input(row, y), columns.get_wrapping_index(column, x));
                let (start, pixel_stride) = match input_row {
                    Some(index)
                        if first < columns.input_size && first + span <= columns.input_size =>
                    {
                        (call.input.get_pixel(index, first), call.input.pixel_stride)
                    }
                    _ => (self.stage_pixels(call, input_row, first, span), self.pixel_bytes),
                };
                let segments =
                    Segments { start, stride: columns.stride * pixel_stride, byte_count };
                packed = K::pack_segments::<PIXELS>(segments, packed);
                x += self.segment_taps;
                if x >= columns.kernel_size {
                    (y, x) = (y + 1, 0);
                }
            }
            kernel.multiply_tile::<PIXELS>(call, [row, column]);
        }
    }

    /// Copies `count` pixels of the padded input to the staging area, and returns its address. `first` is
    /// the wrapping index of the first column.
    ///
    /// # Safety
    ///
    /// `call` must be valid, and `count` must be at most the span of a tile's segments.
    #[inline(never)]
    unsafe fn stage_pixels(
        &self,
        call: &WindowCall<'_>,
        input_row: Option<usize>,
        first: usize,
        count: usize,
    ) -> *mut u8 {
        let (first, pixel_bytes) = (first as isize, self.pixel_bytes);
        let end = (first + count as isize).min(call.shape.columns.input_size as isize);
        // SAFETY: the staging area holds `count` pixels, and only columns inside the input are read.
        unsafe {
            let staging = call.scratch.add(self.get_staging_offset(call.shape));
            staging.write_bytes(self.padding_byte, count * pixel_bytes);
            let (Some(row), mut column) = (input_row, first.max(0)) else { return staging };
            let run_length = if call.input.pixel_stride == pixel_bytes { end - column } else { 1 };
            while column < end {
                staging.add((column - first) as usize * pixel_bytes).copy_from_nonoverlapping(
                    call.input.get_pixel(row, column as usize),
                    run_length as usize * pixel_bytes,
                );
                column += run_length;
            }
            staging
        }
    }
}
