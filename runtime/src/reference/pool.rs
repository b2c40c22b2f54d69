//! Pooling.

use crate::reference::kernel::ReferenceKernel;
use crate::reference::window::{WindowAttributes, Windows};
use crate::types::number::{BLOCK_LENGTH, split_into_blocks, with_number};
use crate::types::{FaultDetail, NanMode, Number, View, ViewMut};

/// `avg_pool2d`. Padding does not count toward the mean.
#[derive(Clone, Copy)]
pub struct RefAvgPool2d {
    /// The window's height and width.
    pub kernel: [i64; 2],
    /// The vertical and horizontal strides.
    pub stride: [i64; 2],
    /// The padding: top, bottom, left and right.
    pub pad: [i64; 4],
}

impl_to_rust! { RefAvgPool2d { kernel, stride, pad } }

impl ReferenceKernel for RefAvgPool2d {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        let (input, result) = (&operands[0], &mut results[0]);
        let windows = create_windows(self.kernel, &self.stride, &self.pad, input, result);
        if input.element.is_float() {
            reduce_windows(&windows, input, result, f64::add, |sums, count| {
                sums.iter_mut().for_each(|sum| *sum /= count as f64);
            });
            return Ok(());
        }
        let element = result.element;
        let input_zero_point: i64 = input.zero_point(&operands[1]);
        let output_zero_point = element.widen(result.view().zero_point(&operands[2]));
        reduce_windows(&windows, input, result, i64::add, |sums, count| {
            // The specification divides by multiplying with this fixed-point reciprocal.
            let bits = count.next_power_of_two().ilog2();
            let multiplier = (((1i128 << 30) + 1) << bits) / count as i128;
            for sum in sums {
                let centered = i128::from(sum.sub(input_zero_point.mul(count as i64)));
                let mean = (centered * multiplier + (1 << (29 + bits))) >> (30 + bits);
                *sum = element.saturate(mean + output_zero_point);
            }
        });
        Ok(())
    }
}

/// `max_pool2d`.
#[derive(Clone, Copy)]
pub struct RefMaxPool2d {
    /// The window's height and width.
    pub kernel: [i64; 2],
    /// The vertical and horizontal strides.
    pub stride: [i64; 2],
    /// The padding: top, bottom, left and right.
    pub pad: [i64; 4],
    /// How NaN inputs are treated.
    pub nan_mode: NanMode,
}

impl_to_rust! { RefMaxPool2d { kernel, stride, pad, nan_mode } }

impl ReferenceKernel for RefMaxPool2d {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        with_number!(operands[0].element, max_pool(self, &operands[0], &mut results[0]));
        Ok(())
    }
}

fn max_pool<N: Number>(op: &RefMaxPool2d, input: &View, result: &mut ViewMut) {
    let windows = create_windows(op.kernel, &op.stride, &op.pad, input, result);
    reduce_windows(
        &windows,
        input,
        result,
        |a: N, b| a.maximum(b, input.element, op.nan_mode),
        |_, _| {},
    );
}

fn create_windows(
    kernel: [i64; 2],
    stride: &[i64],
    pad: &[i64],
    input: &View,
    result: &ViewMut,
) -> Windows {
    let attributes = WindowAttributes { pad, stride, dilation: &[1, 1], is_transposed: false };
    Windows::new(attributes, input.shape, &kernel.map(|size| size as usize), result.shape)
}

/// Reduces each window with `combine`. `finalize` receives the accumulators and the number of input
/// pixels in the window.
fn reduce_windows<N: Number>(
    windows: &Windows,
    input: &View,
    result: &mut ViewMut,
    combine: impl Fn(N, N) -> N,
    finalize: impl Fn(&mut [N], usize),
) {
    let channels = input.shape[3];
    let (mut accumulators, mut values) =
        ([N::default(); BLOCK_LENGTH], [N::default(); BLOCK_LENGTH]);
    for pixel in 0..windows.count() {
        let window = windows.get_window(pixel);
        for (first, count) in split_into_blocks(channels) {
            let (accumulators, values) = (&mut accumulators[..count], &mut values[..count]);
            let mut tap_count = 0;
            accumulators.fill(N::default());
            windows.for_each_input_pixel(&window, &mut |input_pixel| {
                input.load(
                    input_pixel * channels + first,
                    if tap_count == 0 { accumulators } else { values },
                );
                if tap_count > 0 {
                    accumulators.iter_mut().zip(&*values).for_each(|(a, b)| *a = combine(*a, *b));
                }
                tap_count += 1;
            });
            finalize(accumulators, tap_count.max(1));
            result.store(pixel * channels + first, accumulators);
        }
    }
}
