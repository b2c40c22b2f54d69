//! The requirement of integer sums and dot products: each partial sum fits the accumulator.

use crate::reference::requirements::bounds::OperandBounds;
use crate::reference::requirements::interval::Interval;
use crate::reference::requirements::terms::{
    SummedTerms, WindowGeometry, locate_batches, pair_batch_sizes,
};
use crate::types::number::{BLOCK_LENGTH, split_into_blocks};
use crate::types::{CheckedOperation, ElementType, FaultDetail, View, Violation};

/// No partial sum overflows, in the order of the specification's loops. The bias is the last term.
#[derive(Clone, Copy)]
pub struct AccumulationRequirement {
    /// The op.
    pub terms: SummedTerms,
    /// The type of the accumulator.
    pub accumulator: ElementType,
}

impl_to_rust! { AccumulationRequirement { terms, accumulator } }

/// An op's operands, as a matrix of sums with a column for each channel.
struct Sums<'a> {
    requirement: &'a AccumulationRequirement,
    input: &'a OperandBounds<'a>,
    input_zero_point: Interval,
    /// The weights and their zero point.
    weights: Option<(&'a OperandBounds<'a>, Interval)>,
    bias: Option<&'a OperandBounds<'a>>,
    row_count: usize,
    channel_count: usize,
    /// The most terms of one sum, without the bias.
    term_count: usize,
}

/// Receives the input index and the weight index of a term.
type TermVisitor<'a> = &'a mut dyn FnMut(usize, usize) -> Result<(), Violation>;

impl AccumulationRequirement {
    /// Tries the ranges of the operands, and then the weights of each channel.
    pub(super) fn prove(&self, operands: &[OperandBounds]) -> Option<Interval> {
        let sums = Sums::new(self, operands);
        let bias = sums.bias.map_or(Interval::ZERO, |bias| bias.range);
        let range = sums.bound_sum(sums.bound_weight_sums(), bias).or_else(|| {
            let has_weights = sums.weights.is_some_and(|(weights, _)| weights.has_data());
            (0..sums.channel_count)
                .try_fold(has_weights.then_some(Interval::ZERO)?, |range, channel| {
                    Some(range.join(sums.prove_channel(channel)?))
                })
        })?;
        Some(if matches!(self.terms, SummedTerms::Pool(_)) { Interval::UNBOUNDED } else { range })
    }

    /// Returns the range of the sums of output `channel`, if none of them can overflow.
    pub fn prove_channel(&self, operands: &[OperandBounds], channel: usize) -> Option<Interval> {
        Sums::new(self, operands).prove_channel(channel)
    }

    /// Computes the sums of each channel that has no proof.
    pub(super) fn check_elements(&self, operands: &[OperandBounds]) -> Result<(), FaultDetail> {
        let sums = Sums::new(self, operands);
        let (mut outcome, mut row_count) = (Ok(()), sums.row_count);
        for channel in (0..sums.channel_count).filter(|&index| sums.prove_channel(index).is_none())
        {
            let find_violation = |row| Some((row, sums.check_sum(row, channel).err()?));
            if let Some((row, violation)) = (0..row_count).find_map(find_violation) {
                let element = row * sums.channel_count + channel;
                // Only an earlier row of a later channel precedes this element.
                (outcome, row_count) =
                    (Err(FaultDetail::Unpredictable { element, violation }), row);
            }
        }
        outcome
    }
}

impl<'a> Sums<'a> {
    fn new(requirement: &'a AccumulationRequirement, operands: &'a [OperandBounds<'a>]) -> Self {
        let (input, shape) = (&operands[0], operands[0].view.shape);
        let get_weights =
            |index: usize| (&operands[1], operands[index].as_zero_point(operands[1].view.element));
        let (zero_point_index, weights, bias) = match requirement.terms {
            SummedTerms::Convolution(_) | SummedTerms::Depthwise(_) => {
                (Some(3), Some(get_weights(4)), Some(&operands[2]))
            }
            SummedTerms::MatMul { .. } => (Some(2), Some(get_weights(3)), None),
            SummedTerms::Pool(_) => (Some(1), None, None),
            SummedTerms::Reduction(_) => (None, None, None),
        };
        let (spatial_rank, product) =
            (shape.len().saturating_sub(2), |sizes: &[usize]| sizes.iter().product::<usize>());
        let measure_windows = |window: WindowGeometry, depth: usize| {
            let (pixels, channels) = window.result_shape.split_at(spatial_rank + 1);
            (product(pixels), channels[0], product(&window.kernel[..spatial_rank]) * depth)
        };
        let (row_count, channel_count, term_count) = match requirement.terms {
            SummedTerms::Convolution(window) => measure_windows(window, input.channel_count()),
            SummedTerms::Depthwise(window) | SummedTerms::Pool(window) => {
                measure_windows(window, 1)
            }
            SummedTerms::MatMul { is_transposed } => {
                let right = operands[1].view.shape;
                let batch_sizes =
                    pair_batch_sizes(shape, right).map(|[left, right]| left.max(right));
                let column_count = right[right.len() - 1 - usize::from(is_transposed)];
                (
                    batch_sizes.product::<usize>() * shape[shape.len() - 2],
                    column_count,
                    input.channel_count(),
                )
            }
            SummedTerms::Reduction(axis) => {
                (product(&shape[..axis]) * product(&shape[axis + 1..]), 1, shape[axis])
            }
        };
        let input_zero_point = zero_point_index.map_or(Interval::ZERO, |index: usize| {
            operands[index].as_zero_point(input.view.element)
        });
        Self {
            requirement,
            input,
            input_zero_point,
            weights,
            bias,
            row_count,
            channel_count,
            term_count,
        }
    }

    /// Bounds each sum of a subset of one channel's weights, from their range.
    fn bound_weight_sums(&self) -> [Interval; 2] {
        let weight =
            self.weights.map_or(Interval::point(1), |(weights, zero)| weights.range - zero);
        [weight * Interval::new(0, self.term_count as i128), Interval::ZERO]
    }

    /// Returns the range of sums whose weights add up to the two `weight_sums`, if no partial sum overflows.
    fn bound_sum(&self, weight_sums: [Interval; 2], bias: Interval) -> Option<Interval> {
        // The terms in the padding, and those that a partial sum lacks, are 0.
        let input = (self.input.range - self.input_zero_point).join(Interval::ZERO);
        let partial_sum = input * weight_sums[0] + input * weight_sums[1];
        let limits = Interval::of_type(self.requirement.accumulator);
        Some(partial_sum + bias).filter(|&sum| limits.contains(sum.join(partial_sum)))
    }

    fn prove_channel(&self, channel: usize) -> Option<Interval> {
        let bias = self.get_bias(channel);
        let Some((weights, zero_point)) = self.weights.filter(|(weights, _)| weights.has_data())
        else {
            return self.bound_sum(self.bound_weight_sums(), bias);
        };
        let (first, stride) = self.locate_weights(channel);
        // A `matmul` has weights for each batch.
        let batch_size = self.term_count * self.channel_count;
        let mut range = bias;
        for start in (first..weights.view.count()).step_by(batch_size) {
            let weight_sums =
                sum_weights(&weights.view, start, stride, self.term_count, zero_point);
            range = range.join(self.bound_sum(weight_sums, bias)?);
        }
        Some(range)
    }

    /// Returns the index of the first weight of `channel`, and the stride to the next.
    fn locate_weights(&self, channel: usize) -> (usize, usize) {
        match self.requirement.terms {
            SummedTerms::Convolution(_) | SummedTerms::MatMul { is_transposed: true } => {
                (channel * self.term_count, 1)
            }
            _ => (channel, self.channel_count),
        }
    }

    fn get_bias(&self, channel: usize) -> Interval {
        self.bias.map_or(Interval::ZERO, |bias| bias.compute_channel_range(channel))
    }

    fn check_sum(&self, row: usize, channel: usize) -> Result<(), Violation> {
        let mut sum = Interval::ZERO;
        let mut add_term = |term: Interval| {
            let accumulator = self.requirement.accumulator;
            sum =
                (sum + term).require_fit(accumulator, CheckedOperation::Accumulate, [sum, term])?;
            Ok(())
        };
        self.visit_terms(row, channel, &mut |input_index, weight_index| {
            let input = self.input.read_element(input_index) - self.input_zero_point;
            add_term(self.weights.map_or(input, |(weights, zero_point)| {
                input * (weights.read_element(weight_index) - zero_point)
            }))
        })?;
        add_term(self.get_bias(channel))
    }

    fn visit_terms(&self, row: usize, channel: usize, visit: TermVisitor) -> Result<(), Violation> {
        let (shape, mut terms) = (self.input.view.shape, 0..self.term_count);
        let (geometry, is_channelwise) = match self.requirement.terms {
            SummedTerms::Convolution(geometry) => (geometry, false),
            SummedTerms::Depthwise(geometry) | SummedTerms::Pool(geometry) => (geometry, true),
            SummedTerms::MatMul { .. } => {
                let (height, right) = (
                    shape[shape.len() - 2],
                    self.weights.map_or(shape, |(weights, _)| weights.view.shape),
                );
                let [left_batch, right_batch] = locate_batches(shape, right, row / height);
                let (first, stride) = self.locate_weights(channel);
                let first_input = (left_batch * height + row % height) * self.term_count;
                let first_weight = right_batch * self.term_count * self.channel_count + first;
                return terms
                    .try_for_each(|term| visit(first_input + term, first_weight + term * stride));
            }
            SummedTerms::Reduction(axis) => {
                let stride: usize = shape[axis + 1..].iter().product();
                let first = row / stride * stride * self.term_count + row % stride;
                return terms.try_for_each(|term| visit(first + term * stride, 0));
            }
        };
        let (windows, input_channels) =
            (geometry.create_windows(shape), self.input.channel_count());
        let (window, depth) =
            (windows.get_window(row), if is_channelwise { 1 } else { input_channels });
        let input_channel =
            if is_channelwise { channel / (self.channel_count / input_channels) } else { 0 };
        let (first, stride) = self.locate_weights(channel);
        for tap in 0..self.term_count / depth {
            let position = windows.get_kernel_position(tap);
            let Some(pixel) = windows.get_input_pixel(&window, position) else { continue };
            let (input_index, weight_index) =
                (pixel * input_channels + input_channel, first + tap * depth * stride);
            (0..depth).try_for_each(|index| visit(input_index + index, weight_index + index))?;
        }
        Ok(())
    }
}

/// Returns the sums of the negative and of the positive ones among `count` strided weights minus `zero_point`.
fn sum_weights(
    weights: &View,
    start: usize,
    stride: usize,
    count: usize,
    zero_point: Interval,
) -> [Interval; 2] {
    let (mut negative_sum, mut positive_sum, mut block) = (0, 0, [0; BLOCK_LENGTH]);
    for (first, length) in split_into_blocks(count) {
        let block = &mut block[..length];
        if stride == 1 {
            weights.load(start + first, block);
        } else {
            for (term, weight) in (first..).zip(block.iter_mut()) {
                *weight = weights.get(start + term * stride);
            }
        }
        for weight in block.iter().map(|&weight| weights.element.widen(weight)) {
            negative_sum += (weight - zero_point.max).min(0);
            positive_sum += (weight - zero_point.min).max(0);
        }
    }
    [negative_sum, positive_sum].map(Interval::point)
}
