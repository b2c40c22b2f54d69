//! Arranges `i8` weights for the u8-by-s8 kernels, with the zero points folded into the initial accumulators.

use super::filter::Filter;
use super::int8_matrix::Int8Matrix;
use super::panels::pack_channel_params;
use super::requantize::{fit_scheme, make_requantize_params, select_scheme};
use crate::algorithm::problem::ConvProblem;
use crate::analysis::scale::{ChannelScale, OutputRescale};
use crate::lir::builder::Builder;
use crate::lir::window::ChannelParams;
use foldhash::HashMap;
use std::borrow::Cow;
use tosa_runtime::microkernel::{PANEL_CHANNELS, Requantize};
use tosa_runtime::packing::sum_by_sign;
use tosa_runtime::simd::vector::LANES;

/// Only with a larger shift can a channel be constant and still need the integer scheme.
const MAX_REGULAR_SHIFT: i32 = 42;

/// Everything that decides the results of an int8 op.
pub(crate) struct Int8Filter {
    /// The result of [`Filter::into_dense`].
    pub weights: Filter<i8>,
    /// One for each output channel.
    pub bias: Vec<i64>,
    pub input_zero_point: i32,
    pub weight_zero_point: i32,
    pub rescale: Option<OutputRescale>,
}

/// Weights of a channel that are adjacent in both an [`Int8Filter`] and an [`Int8Matrix`].
#[derive(Clone, Copy, PartialEq)]
struct WeightRun {
    filter_offset: usize,
    matrix_offset: usize,
    length: usize,
    /// The index of the term of [`split_weight`].
    split: usize,
}

/// A weight minus its zero point may not fit `i8`. It is then the sum of up to three terms, each of which
/// has its own visit of the window. Returns the term at `index`.
fn split_weight(weight: i32, index: usize) -> i8 {
    let saturate = |rest: i32| rest.clamp(i8::MIN.into(), i8::MAX.into());
    saturate((0..index).fold(weight, |rest, _| rest - saturate(rest))) as i8
}

/// Returns the channel that is in `lane` after `Vector::interleave_bytes`.
fn get_interleaved_channel(lane: usize) -> usize {
    let (panel, vector) = (lane / PANEL_CHANNELS, lane % PANEL_CHANNELS / LANES);
    panel * PANEL_CHANNELS + lane % LANES / 4 * LANES + vector * 4 + lane % 4
}

impl Int8Filter {
    /// Training leaves channels whose result is the same for every input. Their tiny scales and huge
    /// biases rule out the float schemes, so each gets zero weights and a bias that gives that result.
    pub fn fold_constant_channels(&mut self) {
        let Some(OutputRescale { scales, .. }) = &mut self.rescale else { return };
        let (length, zero_point) =
            (self.weights.get_channel_length(), self.weight_zero_point as i8);
        let channels = scales.iter_mut().zip(&mut self.bias).enumerate();
        for (channel, (scale, bias)) in
            channels.filter(|(_, (scale, _))| scale.shift > MAX_REGULAR_SHIFT)
        {
            let weights = &mut self.weights.values[channel * length..][..length];
            let [positive, negative] = sum_by_sign(weights, zero_point);
            let max_products = 255 * (positive - negative);
            let extremes = [*bias - max_products, *bias + max_products]
                .map(|sum| i32::try_from(sum).map(|sum| scale.apply(sum.into()).clamp(-256, 256)));
            if let [Ok(min), Ok(max)] = extremes
                && min == max
            {
                weights.fill(zero_point);
                *scale = ChannelScale { multiplier: 1 << 30, shift: 32, double_round: false };
                *bias = 4 * min;
            }
        }
    }

    /// Returns the most terms that [`split_weight`] needs for a weight.
    pub fn count_splits(&self) -> usize {
        if self.weight_zero_point == 0 {
            return 1;
        }
        let extremes = [self.weights.values.iter().min(), self.weights.values.iter().max()];
        let is_needed = |&index: &usize| {
            let mut weights = extremes.iter().flatten().map(|&&weight| i32::from(weight));
            weights.any(|weight| split_weight(weight - self.weight_zero_point, index) != 0)
        };
        1 + (1..3).filter(is_needed).count()
    }

    /// Returns a bound on the magnitude of the sum of an output's products with `u8` inputs.
    pub fn compute_max_product_sum(&self) -> i64 {
        let sum_channel = |channel| {
            let [positive, negative] =
                sum_by_sign(self.get_channel(channel), self.weight_zero_point as i8);
            positive.max(-negative)
        };
        255 * (0..self.bias.len()).map(sum_channel).max().unwrap_or(0)
    }

    /// Returns the weights of an output channel, by tap and then by input channel.
    pub(super) fn get_channel(&self, channel: usize) -> &[i8] {
        let length = self.weights.get_channel_length();
        &self.weights.values[channel % self.weights.output_channels * length..][..length]
    }

    /// Appends the weights at `tap` to `runs`, or extends the last run by them.
    fn append_run(
        &self,
        runs: &mut Vec<WeightRun>,
        tap: usize,
        matrix_offset: usize,
        split: usize,
    ) {
        let (filter_offset, length) =
            (self.weights.get_offset(tap, 0), self.weights.input_channels);
        match runs.last_mut() {
            Some(last)
                if (
                    last.filter_offset + last.length,
                    last.matrix_offset + last.length,
                    last.split,
                ) == (filter_offset, matrix_offset, split) =>
            {
                last.length += length
            }
            _ => runs.push(WeightRun { filter_offset, matrix_offset, length, split }),
        }
    }

    /// Returns `row_length` weights for each pixel and output channel, which are zero outside the pixel's runs.
    fn copy_runs(&self, pixel_runs: &[Vec<WeightRun>], row_length: usize) -> Cow<'_, [i8]> {
        let (channel_count, zero_point) = (self.bias.len(), self.weight_zero_point);
        let whole = WeightRun { filter_offset: 0, matrix_offset: 0, length: row_length, split: 0 };
        if zero_point == 0
            && pixel_runs == [[whole]]
            && self.weights.values.len() == channel_count * row_length
        {
            return Cow::Borrowed(&self.weights.values);
        }
        let mut terms = [[0; 256]; 3];
        if zero_point != 0 {
            for (index, term) in terms.as_flattened_mut().iter_mut().enumerate() {
                *term = split_weight(i32::from(index as i8) - zero_point, index / 256);
            }
        }
        let mut matrix = vec![0; pixel_runs.len() * channel_count * row_length];
        for (lane, row) in matrix.chunks_mut(row_length.max(1)).enumerate() {
            let weights = self.get_channel(lane % channel_count);
            for run in &pixel_runs[lane / channel_count] {
                let source = &weights[run.filter_offset..][..run.length];
                let output = &mut row[run.matrix_offset..][..run.length];
                if zero_point == 0 {
                    output.copy_from_slice(source);
                } else {
                    for (term, &weight) in output.iter_mut().zip(source) {
                        *term = terms[run.split][usize::from(weight as u8)];
                    }
                }
            }
        }
        Cow::Owned(matrix)
    }

    /// Arranges the weights of a channelwise `problem`, whose pixels are already merged. An interleaved
    /// microkernel has whole panels.
    pub fn arrange_channelwise(
        &self,
        problem: &ConvProblem,
        is_interleaved: bool,
    ) -> Int8Matrix<'_> {
        let (split_count, mut runs, mut row_length) = (self.count_splits(), Vec::new(), 0);
        for split in 0..split_count {
            for tap in &problem.taps {
                self.append_run(&mut runs, tap.index, row_length, split);
                row_length += self.weights.input_channels;
            }
        }
        let (lane_count, get_channel): (_, fn(usize) -> usize) = match is_interleaved {
            true => (
                problem.output_channels().next_multiple_of(PANEL_CHANNELS),
                get_interleaved_channel,
            ),
            false => (problem.output_channels(), |lane| lane),
        };
        Int8Matrix {
            segments: problem.list_segments().repeat(split_count),
            weights: self.copy_runs(&[runs], row_length),
            row_length,
            lane_channels: (0..lane_count)
                .map(|lane| get_channel(lane) % self.bias.len())
                .collect(),
            initial_offsets: Vec::new(),
        }
    }

    /// Arranges the weights of a GEMM over `pixel_count` adjacent pixels of `problem`. Each pixel has
    /// zero weights at the taps that only the others have.
    pub fn arrange_gemm(&self, problem: &ConvProblem, pixel_count: usize) -> Int8Matrix<'_> {
        let (runs, split_count) = (problem.list_int8_runs(pixel_count), self.count_splits());
        let tap_indices: HashMap<_, _> =
            problem.taps.iter().map(|tap| (tap.offset, tap.index)).collect();
        let (mut pixel_runs, mut row_length) = (vec![Vec::new(); pixel_count], 0);
        for (split, run) in
            (0..split_count).flat_map(|split| runs.iter().map(move |run| (split, run)))
        {
            for offset in &run.offsets {
                for (pixel, weight_runs) in pixel_runs.iter_mut().enumerate() {
                    let offset = offset.checked_sub(pixel * problem.pixel_stride());
                    if let Some(&tap) = offset.and_then(|offset| tap_indices.get(&offset)) {
                        self.append_run(weight_runs, tap, row_length, split);
                    }
                }
                row_length += self.weights.input_channels;
            }
            row_length = row_length.next_multiple_of(4);
        }
        Int8Matrix {
            segments: Vec::from_iter(runs.iter().map(|run| run.segment)).repeat(split_count),
            weights: self.copy_runs(&pixel_runs, row_length),
            row_length,
            lane_channels: (0..pixel_count * self.bias.len())
                .map(|lane| lane % self.bias.len())
                .collect(),
            initial_offsets: Vec::new(),
        }
    }

    /// Packs the initial accumulators of `matrix`, and the parameters of its `epilogue` if it has one. Each
    /// `tile_lanes` lanes share a requantization scheme.
    pub fn pack_params(
        &self,
        builder: &mut Builder<'_>,
        matrix: &Int8Matrix<'_>,
        epilogue: Option<Requantize>,
        tile_lanes: usize,
    ) -> ChannelParams {
        let Int8Matrix { lane_channels, initial_offsets, .. } = matrix;
        let sums = Vec::from_iter((0..self.bias.len()).map(|channel| {
            let [positive, negative] = sum_by_sign(matrix.get_row(channel), 0);
            (positive + negative, negative)
        }));
        // One for each `Int8Dot`.
        let compute_initial = |lane: usize| {
            let channel = lane_channels[lane];
            let (sum, negative_sum) = sums[channel];
            let signed = self.bias[channel] - sum * i64::from(self.input_zero_point)
                + initial_offsets.get(lane).unwrap_or(&0);
            [signed - 128 * sum, signed, signed - negative_sum].map(|initial| initial as i32)
        };
        let Some((OutputRescale { scales, .. }, epilogue)) = self.rescale.as_ref().zip(epilogue)
        else {
            return pack_channel_params(builder, lane_channels.len(), compute_initial);
        };
        // By channel and scheme. Merged pixels repeat the channels.
        let mut fits = vec![[None; 3]; sums.len()];
        let mut fit_channel = |channel: usize, scheme| {
            *fits[channel][scheme as usize].get_or_insert_with(|| {
                let (sum, negative_sum) = sums[channel];
                let max_magnitude = 255 * (sum - 2 * negative_sum) + self.bias[channel].abs();
                fit_scheme(scheme, scales[channel], max_magnitude.min(1 << 31) as u32, epilogue)
            })
        };
        let fit_tile = |channels: &[usize]| {
            select_scheme(channels.len(), |lane, scheme| fit_channel(channels[lane], scheme))
        };
        let tile_schemes = Vec::from_iter(lane_channels.chunks(tile_lanes).map(fit_tile));
        pack_channel_params(builder, lane_channels.len(), |lane| {
            let ((scheme, floats), channel) =
                (&tile_schemes[lane / tile_lanes], lane_channels[lane]);
            make_requantize_params(
                scales[channel],
                compute_initial(lane),
                *scheme,
                floats[lane % tile_lanes],
            )
        })
    }
}
