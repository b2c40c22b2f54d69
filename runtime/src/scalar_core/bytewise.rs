//! Quantized elementwise ops as pointwise windows, so that they can be layers of a pipeline. The second
//! operand is the residual, and the output may equal either.

use crate::scalar_core::requantize::{FixedScale, Int8Range};
use crate::scalar_core::window::{WindowAlgorithm, WindowCall};

/// Fills the output `row` with a `function` of the bytes of the input and the residual, or else the input.
///
/// # Safety
///
/// `call` must be valid for a pointwise algorithm on bytes.
#[inline(always)]
unsafe fn map_row(call: &WindowCall<'_>, row: usize, function: impl Fn(i8, i8) -> i8) {
    let images = [&call.input, call.residual.as_ref().unwrap_or(&call.input), &call.output];
    let (mut run_count, mut length) = (call.shape.columns.output_size, call.shape.output_channels);
    if images.iter().all(|image| image.pixel_stride == length) {
        (run_count, length) = (1, run_count * length);
    }
    for column in 0..run_count {
        let get_run = |index: usize| images[index].get_pixel(row, column).cast::<i8>();
        let (a, b, output) = (get_run(0), get_run(1), get_run(2));
        for index in 0..length {
            // SAFETY: each run has `length` bytes.
            unsafe { *output.add(index) = function(*a.add(index), *b.add(index)) };
        }
    }
}

/// Maps bytes through the weights, a table of 256.
#[derive(Clone, Copy)]
pub struct ScalarLookup;

impl_to_rust!(ScalarLookup);

impl WindowAlgorithm for ScalarLookup {
    unsafe fn compute_row(&self, call: &WindowCall<'_>, row: usize) {
        // SAFETY: `call` is valid for this algorithm, so the weights are the table.
        unsafe {
            let table = &*call.weights.cast::<[i8; 256]>();
            map_row(call, row, |byte, _| table[usize::from(byte as u8)]);
        }
    }
}

/// A quantized `add` or `sub`, as `(a * factors[0] + b * factors[1] + offset) >> (16 + shift)`, clamped.
#[derive(Clone, Copy)]
pub struct ScalarInt8Add {
    /// The factor of each operand.
    pub factors: [i32; 2],
    /// With it the sum fits 48 bits.
    pub offset: i64,
    /// Below 32.
    pub shift: u32,
    /// The minimum and the maximum result.
    pub bounds: [i32; 2],
}

impl_to_rust! { ScalarInt8Add { factors, offset, shift, bounds } }

impl WindowAlgorithm for ScalarInt8Add {
    unsafe fn compute_row(&self, call: &WindowCall<'_>, row: usize) {
        let Self { factors, offset, shift, bounds: [min, max] } = *self;
        let add = |a: i8, b: i8| {
            let sum = offset
                + i64::from(a) * i64::from(factors[0])
                + i64::from(b) * i64::from(factors[1]);
            ((sum >> 16) as i32).wrapping_shr(shift)
        };
        // SAFETY: `call` is valid for this algorithm.
        unsafe {
            // Constant bounds become one saturating instruction.
            if min == -128 && max == 127 {
                map_row(call, row, |a, b| add(a, b).clamp(-128, 127) as i8);
            } else {
                map_row(call, row, |a, b| add(a, b).max(min).min(max) as i8);
            }
        }
    }
}

/// A quantized `mul`.
#[derive(Clone, Copy)]
pub struct ScalarInt8Mul {
    /// The zero point of each operand.
    pub zero_points: [i32; 2],
    /// The scale of the product.
    pub scale: FixedScale,
    /// The result's zero point and bounds.
    pub range: Int8Range,
}

impl_to_rust! { ScalarInt8Mul { zero_points, scale, range } }

impl WindowAlgorithm for ScalarInt8Mul {
    unsafe fn compute_row(&self, call: &WindowCall<'_>, row: usize) {
        let Self { zero_points, scale, range } = *self;
        let multiply = |a: i8, b: i8| {
            let product = (i32::from(a) - zero_points[0]) * (i32::from(b) - zero_points[1]);
            range.requantize(product, scale)
        };
        // SAFETY: `call` is valid for this algorithm.
        unsafe { map_row(call, row, multiply) }
    }
}
