//! Convolutions. They accumulate in 64 bits whatever `acc_type` says, and round once.

use crate::reference::dot::{DotOperand, fits_i16};
use crate::reference::kernel::ReferenceKernel;
use crate::reference::window::{Window, WindowAttributes, Windows};
use crate::types::number::{BLOCK_LENGTH, split_into_blocks, with_number};
use crate::types::{FaultDetail, Number, View, ViewMut};

/// The number of output pixels that share one conversion of the weights.
const TILE_PIXELS: usize = 8;

/// `conv2d` and `conv3d`. `SPATIAL_RANK` is 2 or 3, and `PAD_COUNT` is twice that.
#[derive(Clone, Copy)]
pub struct RefConv<const PAD_COUNT: usize, const SPATIAL_RANK: usize> {
    /// The padding before and after each spatial dimension.
    pub pad: [i64; PAD_COUNT],
    /// The stride of each spatial dimension.
    pub stride: [i64; SPATIAL_RANK],
    /// The dilation of each spatial dimension.
    pub dilation: [i64; SPATIAL_RANK],
}

impl_to_rust! { RefConv<const PAD_COUNT, const SPATIAL_RANK> { pad, stride, dilation } }

impl<const PAD_COUNT: usize, const SPATIAL_RANK: usize> RefConv<PAD_COUNT, SPATIAL_RANK> {
    fn attributes(&self) -> WindowAttributes<'_> {
        let Self { pad, stride, dilation } = self;
        WindowAttributes { pad, stride, dilation, is_transposed: false }
    }
}

impl<const PAD_COUNT: usize, const SPATIAL_RANK: usize> ReferenceKernel
    for RefConv<PAD_COUNT, SPATIAL_RANK>
{
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        convolve(self.attributes(), operands, &mut results[0]);
        Ok(())
    }
}

/// `transpose_conv2d`.
#[derive(Clone, Copy)]
pub struct RefTransposeConv2d {
    /// The output padding: top, bottom, left and right.
    pub out_pad: [i64; 4],
    /// The vertical and horizontal strides.
    pub stride: [i64; 2],
}

impl_to_rust! { RefTransposeConv2d { out_pad, stride } }

impl ReferenceKernel for RefTransposeConv2d {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        let Self { out_pad: pad, stride } = self;
        let attributes = WindowAttributes { pad, stride, dilation: &[1, 1], is_transposed: true };
        convolve(attributes, operands, &mut results[0]);
        Ok(())
    }
}

/// `depthwise_conv2d`.
#[derive(Clone, Copy)]
pub struct RefDepthwiseConv2d(pub RefConv<4, 2>);

impl_to_rust!(RefDepthwiseConv2d(kernel));

impl ReferenceKernel for RefDepthwiseConv2d {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        with_number!(
            results[0].element,
            convolve_depthwise(self.0.attributes(), operands, &mut results[0])
        );
        Ok(())
    }
}

/// Up to [`TILE_PIXELS`] output pixels by one block of output channels.
struct Tile<'a, N> {
    windows: &'a [Window],
    first_channel: usize,
    channels: usize,
    accumulators: &'a mut [[N; BLOCK_LENGTH]; TILE_PIXELS],
}

/// Fills `result` tile by tile. `add_products` receives zeroed accumulators.
fn accumulate<N: Number>(
    windows: &Windows,
    bias: &View,
    result: &mut ViewMut,
    mut add_products: impl FnMut(Tile<N>),
) {
    let channel_count = result.shape[result.shape.len() - 1];
    let (mut accumulators, mut biases) =
        ([[N::default(); BLOCK_LENGTH]; TILE_PIXELS], [N::default(); BLOCK_LENGTH]);
    for (first_channel, channels) in split_into_blocks(channel_count) {
        if bias.count() == 1 {
            biases.fill(bias.get(0));
        } else {
            bias.load(first_channel, &mut biases[..channels]);
        }
        for first in (0..windows.count()).step_by(TILE_PIXELS) {
            let pixels = first..windows.count().min(first + TILE_PIXELS);
            let tile_windows: [_; TILE_PIXELS] = core::array::from_fn(|index| {
                windows.get_window((first + index).min(pixels.end - 1))
            });
            accumulators
                .iter_mut()
                .for_each(|accumulators| accumulators[..channels].fill(N::default()));
            add_products(Tile {
                windows: &tile_windows[..pixels.len()],
                first_channel,
                channels,
                accumulators: &mut accumulators,
            });
            for (pixel, accumulators) in pixels.zip(&mut accumulators) {
                let accumulators = &mut accumulators[..channels];
                accumulators
                    .iter_mut()
                    .zip(&biases)
                    .for_each(|(accumulator, bias)| *accumulator = accumulator.add(*bias));
                result.store(pixel * channel_count + first_channel, accumulators);
            }
        }
    }
}

fn get_zero_points<N: Number>(operands: &[View]) -> [N; 2] {
    [operands[0].zero_point(&operands[3]), operands[1].zero_point(&operands[4])]
}

fn convolve(attributes: WindowAttributes, operands: &[View], result: &mut ViewMut) {
    if result.element.is_float() {
        convolve_as::<f64>(attributes, operands, result);
    } else if fits_i16([operands[0].element, operands[1].element], get_zero_points(operands)) {
        convolve_as::<i16>(attributes, operands, result);
    } else {
        convolve_as::<i64>(attributes, operands, result);
    }
}

/// Splits each filter into blocks, and takes their dot products with each pixel's im2col patch.
fn convolve_as<F: DotOperand>(
    attributes: WindowAttributes,
    operands: &[View],
    result: &mut ViewMut,
) {
    let (input, weight, [input_zero_point, weight_zero_point]) =
        (&operands[0], &operands[1], get_zero_points(operands));
    let windows = Windows::new(attributes, input.shape, &weight.shape[1..], result.shape);
    let input_channels = input.shape[input.shape.len() - 1];
    let filter_size: usize = weight.shape[1..].iter().product();
    // A block that spans several taps holds zeros for the taps in the padding. An infinite weight
    // times such a zero would give NaN, and most taps of a transposed convolution are zeros.
    let segment_length = if result.element.is_float() || attributes.is_transposed {
        input_channels
    } else {
        filter_size
    };
    let (mut patches, mut weights) =
        ([[F::default(); BLOCK_LENGTH]; TILE_PIXELS], [F::default(); BLOCK_LENGTH]);
    accumulate(&windows, &operands[2], result, |tile: Tile<F::Sum>| {
        let starts = (0..filter_size).step_by(segment_length.max(1));
        for (start, length) in starts.flat_map(|base| {
            split_into_blocks(segment_length).map(move |(index, count)| (base + index, count))
        }) {
            let mut has_input = [false; TILE_PIXELS];
            for tap in start / input_channels..(start + length).div_ceil(input_channels) {
                let (tap_start, tap_end) = (
                    start.max(tap * input_channels),
                    (start + length).min((tap + 1) * input_channels),
                );
                let position = windows.get_kernel_position(tap);
                for ((window, patch), has_input) in
                    tile.windows.iter().zip(&mut patches).zip(&mut has_input)
                {
                    let values = &mut patch[tap_start - start..tap_end - start];
                    if let Some(input_pixel) = windows.get_input_pixel(window, position) {
                        F::load(
                            input,
                            input_pixel * input_channels + tap_start - tap * input_channels,
                            input_zero_point,
                            values,
                        );
                        *has_input = true;
                    } else {
                        values.fill(F::default());
                    }
                }
            }
            for channel in if has_input.contains(&true) { 0..tile.channels } else { 0..0 } {
                let (filter, weights) = (tile.first_channel + channel, &mut weights[..length]);
                F::load(weight, filter * filter_size + start, weight_zero_point, weights);
                for pixel in (0..TILE_PIXELS).filter(|&pixel| has_input[pixel]) {
                    let accumulator = &mut tile.accumulators[pixel][channel];
                    *accumulator = accumulator.add(F::dot(&patches[pixel][..length], weights));
                }
            }
        }
    });
}

fn convolve_depthwise<N: Number>(
    attributes: WindowAttributes,
    operands: &[View],
    result: &mut ViewMut,
) {
    let (input, weight, [input_zero_point, weight_zero_point]) =
        (&operands[0], &operands[1], get_zero_points(operands));
    let windows = Windows::new(attributes, input.shape, weight.shape, result.shape);
    let (tap_count, input_channels, multiplier) =
        (weight.shape[0] * weight.shape[1], weight.shape[2], weight.shape[3]);
    let (mut values, mut weights) = ([N::default(); BLOCK_LENGTH], [N::default(); BLOCK_LENGTH]);
    accumulate(&windows, &operands[2], result, |tile: Tile<N>| {
        let Tile { first_channel, channels, .. } = tile;
        let (first_input, multiplier_offset) =
            (first_channel / multiplier, first_channel % multiplier);
        let (input_count, weights) =
            ((multiplier_offset + channels).div_ceil(multiplier), &mut weights[..channels]);
        for tap in 0..tap_count {
            weight.load_centered(
                tap * input_channels * multiplier + first_channel,
                weight_zero_point,
                weights,
            );
            let position = windows.get_kernel_position(tap);
            for (window, accumulators) in tile.windows.iter().zip(tile.accumulators.iter_mut()) {
                let Some(input_pixel) = windows.get_input_pixel(window, position) else { continue };
                input.load_centered(
                    input_pixel * input_channels + first_input,
                    input_zero_point,
                    &mut values[..input_count],
                );
                if multiplier > 1 {
                    (0..channels).rev().for_each(|index| {
                        values[index] = values[(multiplier_offset + index) / multiplier]
                    });
                }
                for ((accumulator, value), weight) in
                    accumulators.iter_mut().zip(&values).zip(&*weights)
                {
                    *accumulator = accumulator.add(value.mul(*weight));
                }
            }
        }
    });
}
