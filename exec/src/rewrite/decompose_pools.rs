//! Rewrites the pools that one pass over their windows computes slowly. A pool is separable, so a large
//! window becomes a column and a row, and windows that tile the image become two reductions.

use super::bytes::{combine_bytes, split_into_halves};
use super::replace::replace_ops;
use crate::analysis::ops::{get_spec, is_pool};
use crate::analysis::scale::ChannelScale;
use tosa_dialect::{Attr, DenseElements, Module, Name, NewOp, Op, OpId, OpKind, Type, ValueId};
use tosa_passes::Rewriter;
use tosa_runtime::simd::vector::LANES;

/// The largest extent of a window along one axis.
const MAX_KERNEL_SIZE: i64 = 1 << 14;

/// The most output pixels of an integer average pool, each of which may need its own scale.
const MAX_PIXELS: i64 = 1 << 22;

/// From this many taps, windows that tile the image are faster as reductions. A reduction first converts floats
/// to sort keys for their maximum, which moves that break-even point.
const MIN_REDUCED_TAPS: i64 = 256;
const MIN_REDUCED_FLOAT_MAXIMUM_TAPS: i64 = 1024;

/// With smaller pixels, a strided window leaves most lanes idle. An `i8` average has a costly epilogue too.
const MIN_PIXEL_BYTES: usize = 8;
const MIN_INT8_AVERAGE_CHANNELS: usize = 16;

/// Up to this stride, lowering fills the lanes with adjacent output pixels.
const MAX_DEINTERLEAVED_STRIDE: i64 = 4;

/// With fewer input elements, one step is faster than several.
const MIN_ELEMENTS: usize = 4096;

/// The cost, in taps, of storing an intermediate image, and of the casts and scales of an integer average.
const PASS_COST: i64 = 8;
const INTEGER_COST: i64 = 32;

/// The windows of a pool along one spatial axis.
#[derive(Clone, Copy)]
struct Axis {
    kernel: i64,
    stride: i64,
    pad: [i64; 2],
    input_size: i64,
    output_size: i64,
}

impl Axis {
    /// Windows of one pixel over `size` pixels.
    fn identity(size: i64) -> Self {
        Self { kernel: 1, stride: 1, pad: [0; 2], input_size: size, output_size: size }
    }

    /// Returns true if each input pixel is in exactly one window.
    fn is_tiling(&self) -> bool {
        self.pad == [0; 2]
            && (self.stride == self.kernel || self.output_size == 1)
            && self.kernel.checked_mul(self.output_size) == Some(self.input_size)
    }

    /// Returns the number of input pixels in each window.
    fn count_pixels(self) -> impl Iterator<Item = i64> {
        let starts = (0..self.output_size).map(move |index| index * self.stride - self.pad[0]);
        starts.map(move |start| (start + self.kernel).min(self.input_size) - start.max(0))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Strategy {
    Direct,
    Separable,
    Reductions,
}

struct Pool {
    axes: [Axis; 2],
    strategy: Strategy,
}

pub(super) fn decompose_pools(module: &mut Module, function: OpId) -> bool {
    replace_ops(module, function, is_pool, |rewriter, id| {
        let op = rewriter.op(id);
        let (pool, input, element) = (Pool::read(op)?, op.operand(0).id(), op.result(0).element());
        match (op.kind(), pool.strategy) {
            (OpKind::AvgPool2d, _) if element == Type::I16 => pool.average_integers(rewriter, id),
            (_, Strategy::Direct) => None,
            (OpKind::AvgPool2d, _) if element == Type::I8 => pool.average_integers(rewriter, id),
            (OpKind::AvgPool2d, _) => {
                let floats = rewriter.cast(input, Type::F32);
                let means = pool.average_floats(rewriter, floats);
                Some(rewriter.cast(means, element))
            }
            (_, strategy) => {
                let nan_mode = op.nan_mode();
                let create_op = |kind| NewOp::new(kind).attr(Name::NanMode, nan_mode);
                Some(match strategy {
                    Strategy::Reductions => {
                        pool.reduce_tiles(rewriter, input, &create_op(OpKind::ReduceMax), element)
                    }
                    _ => pool.list_passes().into_iter().fold(input, |image, axes| {
                        insert_window_op(
                            rewriter,
                            create_op(OpKind::MaxPool2d).operands([image]),
                            axes,
                        )
                    }),
                })
            }
        }
    })
}

impl Pool {
    fn read(op: Op<'_>) -> Option<Self> {
        let (input, element) = (get_spec(op.operand(0)), op.result(0).element());
        let axes @ [y, x] = [0, 1].map(|axis| Axis {
            kernel: op.ints_attr(Name::Kernel)[axis],
            stride: op.ints_attr(Name::Stride)[axis],
            pad: [0, 1].map(|side| op.ints_attr(Name::Pad)[2 * axis + side]),
            input_size: op.operand(0).dim(1 + axis),
            output_size: op.result(0).dim(1 + axis),
        });
        let is_regular = |axis: &Axis| {
            axis.kernel <= MAX_KERNEL_SIZE && axis.pad.iter().all(|&pad| pad < axis.kernel)
        };
        let is_supported = axes.iter().all(is_regular)
            && input.count() > 0
            && op.operand(0).element() == element
            && [Type::F32, Type::F16, Type::BF16, Type::I8, Type::I16].contains(&element);
        is_supported.then_some(())?;

        let tap_count = y.kernel * x.kernel;
        let is_int8_average = op.kind() == OpKind::AvgPool2d && element == Type::I8;
        let min_bytes = if is_int8_average { MIN_INT8_AVERAGE_CHANNELS } else { MIN_PIXEL_BYTES };
        let has_idle_lanes = input.shape[3] * input.element.size() < min_bytes
            && x.kernel > 1
            && (x.kernel > MAX_DEINTERLEAVED_STRIDE || x.output_size < LANES as i64);
        let separable_cost = (y.kernel * x.stride.min(x.kernel) + x.kernel + PASS_COST)
            + if is_int8_average { INTEGER_COST } else { 0 };
        let min_taps = match op.kind() == OpKind::MaxPool2d && element.is_float() {
            true => MIN_REDUCED_FLOAT_MAXIMUM_TAPS,
            false => MIN_REDUCED_TAPS,
        };
        let strategy = match axes.iter().all(Axis::is_tiling) {
            true if input.count() >= MIN_ELEMENTS && (tap_count >= min_taps || has_idle_lanes) => {
                Strategy::Reductions
            }
            _ if 2 * tap_count > 3 * separable_cost => Strategy::Separable,
            _ => Strategy::Direct,
        };
        Some(Self { axes, strategy })
    }

    /// Returns the windows that, one after the other, equal those of the pool.
    fn list_passes(&self) -> Vec<[Axis; 2]> {
        let [y, x] = self.axes;
        match self.strategy {
            Strategy::Separable => {
                vec![[y, Axis::identity(x.input_size)], [Axis::identity(y.output_size), x]]
            }
            _ => vec![self.axes],
        }
    }

    /// Applies `reduction`, an op without operands, to each window, in the type `element`.
    fn reduce_tiles(
        &self,
        rewriter: &mut Rewriter<'_>,
        mut image: ValueId,
        reduction: &NewOp,
        element: Type,
    ) -> ValueId {
        let mut shape = rewriter.ty(image).shape().unwrap_or_default().to_vec();
        for (index, axis) in (1..).zip(self.axes) {
            shape[index] = axis.output_size;
            let [outer, inner] =
                [&shape[..=index], &shape[index + 1..]].map(|sizes| sizes.iter().product());
            let windows = rewriter.reshape(image, &[outer, axis.kernel, inner]);
            // After the reshape, the cast is fused with the reduction.
            let windows = rewriter.cast(windows, element);
            let ty = rewriter.ty(windows).with_shape(&[outer, 1, inner]);
            image = rewriter.insert(
                reduction.clone().operands([windows]).attr(Name::Axis, Attr::i32(1)).result(ty),
            );
        }
        rewriter.reshape(image, &shape)
    }

    fn average_floats(&self, rewriter: &mut Rewriter<'_>, image: ValueId) -> ValueId {
        if self.strategy == Strategy::Reductions {
            let sums =
                self.reduce_tiles(rewriter, image, &NewOp::new(OpKind::ReduceSum), Type::F32);
            let factor = 1.0 / (self.axes[0].kernel * self.axes[1].kernel) as f32;
            let factor = rewriter.scalar(4, Type::F32, factor.to_bits().into());
            return multiply(rewriter, sums, factor, 0);
        }
        let zero = rewriter.scalar(1, Type::F32, 0);
        self.list_passes().into_iter().fold(image, |image, axes| {
            let pool = NewOp::new(OpKind::AvgPool2d).operands([image, zero, zero]);
            insert_window_op(rewriter, pool.attr(Name::AccType, Type::F32), axes)
        })
    }

    /// Sums each window exactly, and divides with the specification's rounding.
    fn average_integers(&self, rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
        let (op, [y, x]) = (rewriter.op(id), self.axes);
        let (input, element) = (op.operand(0).id(), op.result(0).element());
        let [input_zero, output_zero] =
            [1, 2].map(|index| op.operand(index).constant()?.splat_int());
        let (input_zero, output_zero) = (input_zero?, output_zero?);
        let (min, max) = get_spec(op.result(0)).element.range();
        let magnitude_bits = if element == Type::I8 { 8 } else { 15 + u32::from(input_zero != 0) };
        let max_shift = ChannelScale::reciprocal((y.kernel * x.kernel) as usize).shift;
        let count_bits = (max_shift - 30) as u32;
        let is_exact = magnitude_bits + count_bits <= 30
            && (self.strategy == Strategy::Reductions || 8 + count_bits <= f32::MANTISSA_DIGITS);
        (is_exact && y.output_size.checked_mul(x.output_size)? <= MAX_PIXELS).then_some(())?;
        let counts =
            y.count_pixels().flat_map(|rows| x.count_pixels().map(move |columns| rows * columns));
        let scales: Vec<_> = counts
            .map(|count| (count > 0).then(|| ChannelScale::reciprocal(count as usize)))
            .collect::<Option<_>>()?;

        let center = |rewriter: &mut Rewriter<'_>| {
            let wide = rewriter.cast(input, Type::I32);
            add_number(rewriter, wide, -input_zero)
        };
        let sums = if self.strategy == Strategy::Reductions {
            let sums =
                self.reduce_tiles(rewriter, input, &NewOp::new(OpKind::ReduceSum), Type::I32);
            add_number(rewriter, sums, -input_zero * y.kernel * x.kernel)
        } else if magnitude_bits + count_bits <= f32::MANTISSA_DIGITS {
            let centered = center(rewriter);
            self.sum_as_floats(rewriter, centered)
        } else {
            let centered = center(rewriter);
            let sums = split_into_halves(rewriter, centered)
                .map(|half| self.sum_as_floats(rewriter, half));
            combine_bytes(rewriter, sums, Type::I32)
        };
        // `mul` has one shift, so the sums of windows with a smaller one are scaled up first.
        let mut multiply_pixels = |value, get_factor: &dyn Fn(&ChannelScale) -> u64, shift| {
            let is_uniform = scales.iter().all(|scale| *scale == scales[0]);
            let (shape, count) = if is_uniform {
                ([1; 4], 1)
            } else {
                ([1, y.output_size, x.output_size, 1], scales.len())
            };
            let factors = DenseElements::from_bits(
                Type::tensor(&shape, Type::I32),
                scales[..count].iter().map(get_factor),
            );
            let factors = rewriter
                .insert(NewOp::constant(factors.expect("there is a factor for each element")));
            multiply(rewriter, value, factors, shift)
        };
        let aligned = multiply_pixels(sums, &|scale| 1 << (max_shift - scale.shift), 0);
        let means = multiply_pixels(aligned, &|scale| scale.multiplier as u64, max_shift.into());
        let mut result = add_number(rewriter, means, output_zero);
        // With equal zero points, a mean lies between its inputs.
        let bounds = [(OpKind::Maximum, min), (OpKind::Minimum, max)];
        for (kind, bound) in bounds.into_iter().filter(|_| input_zero != output_zero) {
            let bound = rewriter.scalar(4, Type::I32, bound as i64);
            result = rewriter.insert_same_type(kind, &[result, bound]);
        }
        Some(rewriter.cast(result, element))
    }

    /// Sums the windows of an `i32` image, none of whose partial sums exceeds 2^24 in magnitude.
    fn sum_as_floats(&self, rewriter: &mut Rewriter<'_>, image: ValueId) -> ValueId {
        let (floats, zero) = (rewriter.cast(image, Type::F32), rewriter.scalar(1, Type::F32, 0));
        let sums = self.list_passes().into_iter().fold(floats, |image, axes @ [y, x]| {
            let shape = [y.kernel, x.kernel, rewriter.ty(image).dim(3), 1];
            let ones = rewriter.splat(&shape, Type::F32, 1.0_f32.to_bits().into());
            let sum = NewOp::new(OpKind::DepthwiseConv2d).operands([image, ones, zero, zero, zero]);
            let sum = sum.attr(Name::AccType, Type::F32).attr(Name::Dilation, Attr::i64s(&[1, 1]));
            insert_window_op(rewriter, sum, axes)
        });
        rewriter.cast(sums, Type::I32)
    }
}

/// Completes a pool or a depthwise convolution with its window attributes and its result, and inserts it.
fn insert_window_op(rewriter: &mut Rewriter<'_>, mut new: NewOp, [y, x]: [Axis; 2]) -> ValueId {
    if new.kind != OpKind::DepthwiseConv2d {
        new = new.attr(Name::Kernel, Attr::i64s(&[y.kernel, x.kernel]));
    }
    let ty = rewriter.ty(new.operands[0]);
    let new = new.attr(Name::Stride, Attr::i64s(&[y.stride, x.stride]));
    let new = new.attr(Name::Pad, Attr::i64s([y.pad, x.pad].as_flattened()));
    rewriter.insert(new.result(ty.with_shape(&[
        ty.dim(0),
        y.output_size,
        x.output_size,
        ty.dim(3),
    ])))
}

fn multiply(rewriter: &mut Rewriter<'_>, image: ValueId, factor: ValueId, shift: i64) -> ValueId {
    let shift = rewriter.scalar(1, Type::I8, shift);
    rewriter.insert_same_type(OpKind::Mul, &[image, factor, shift])
}

fn add_number(rewriter: &mut Rewriter<'_>, image: ValueId, number: i64) -> ValueId {
    let number = rewriter.scalar(4, Type::I32, number);
    rewriter.insert_same_type(OpKind::Add, &[image, number])
}
