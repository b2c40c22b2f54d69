//! Lowers `resize`, and the bilinear interpolation that exporters write with gathers.

use super::gather::emit_indexed_copy;
use crate::analysis::indices::SeparableIndices;
use crate::analysis::layout::Layout;
use crate::analysis::ops::{MAX_LIST_LENGTH, get_spec, is_reindexing};
use crate::collect::CollectVec;
use crate::fusion::interpolation::InterpolationGroup;
use crate::lir::builder::Builder;
use crate::lir::metadata::StepMetadata;
use crate::lir::op::LirKind;
use crate::lir::view::{Int8Encoding, View};
use crate::lower::context::Context;
use crate::lower::copy::make_contiguous;
use crate::lower::destination::{MAX_LOOKAHEAD, OutputConstraints, assign_output};
use crate::lower::elementwise::convert::emit_widening;
use crate::lower::special::argmax::MIN_INNERMOST_LENGTH;
use tosa_dialect::{Op, OpKind, ResizeMode, Traits, Use, Value};
use tosa_runtime::kernels::movement::interpolation::{InterpolationMode, Sample};
use tosa_runtime::simd::vector::LANES;
use tosa_runtime::types::ElementType::{Bf16, F16, F32, I8, I16, I32};

/// The exclusive bound on the magnitude of a scale or an offset.
const PARAMETER_LIMIT: i64 = 1 << 16;

/// The smallest ratio of the sizes, and the fewest output columns, for which each channel can be resized on its own.
const MIN_PLANAR_ENLARGEMENT: usize = 4;
const MIN_PLANAR_WIDTH: usize = 4 * LANES;

/// The position of an output row or column in the input.
struct Position {
    /// The input indices before and after it.
    neighbors: [usize; 2],
    /// The distance from the first, in units of `1 / denominator`.
    numerator: i64,
    denominator: i64,
}

pub(super) fn lower_resize<'m>(cx: &mut Context<'m>, op: Op<'m>) -> Option<()> {
    let (scale, offset) = (op.operand(1).constant_ints()?, op.operand(2).constant_ints()?);
    let (value, result) = (op.operand(0), op.result(0));
    let (from, to) = (get_spec(value), get_spec(result));
    if to.shape.iter().any(|&size| size > MAX_LIST_LENGTH / 16)
        || !scale.iter().all(|scale| (1..PARAMETER_LIMIT).contains(scale))
        || !offset.iter().all(|offset| (1 - PARAMETER_LIMIT..PARAMETER_LIMIT).contains(offset))
        || i32::try_from(from.bytes()).is_err()
    {
        return None;
    }
    let positions = [0, 1].map(|axis| {
        let (denominator, last) = (scale[2 * axis], from.shape[axis + 1] as i64 - 1);
        let locate = |index: i64| {
            let scaled = index * scale[2 * axis + 1] + offset[axis];
            let neighbors =
                [0, 1].map(|next| (scaled.div_euclid(denominator) + next).clamp(0, last) as usize);
            Position { neighbors, numerator: scaled.rem_euclid(denominator), denominator }
        };
        (0..to.shape[axis + 1] as i64).map(locate).collect::<Vec<_>>()
    });
    if op.resize_mode() == ResizeMode::NearestNeighbor {
        let input = (from.element == to.element).then(|| cx.materialize(value))?;
        let get_nearest = |position: &Position| {
            position.neighbors[usize::from(2 * position.numerator >= position.denominator)]
        };
        let list_offsets = |axis: usize| {
            let get_index = |index: usize| {
                if matches!(axis, 1 | 2) { get_nearest(&positions[axis - 1][index]) } else { index }
            };
            (0..to.shape[axis])
                .map(|index| get_index(index) * input.layout.strides[axis])
                .collect::<Vec<_>>()
        };
        let indices =
            SeparableIndices { start: 0, offsets: (0..4).map(list_offsets).collect_vec() };
        return emit_indexed_copy(cx, op, result, input, &indices);
    }
    let mode = match (from.element, to.element) {
        (F32, F32) => InterpolationMode::WeightedSumF32,
        (F16, F16) => InterpolationMode::WeightedSumToF16,
        (Bf16, Bf16) => InterpolationMode::WeightedSumToBf16,
        (I8, I32) => InterpolationMode::WeightedSumI8,
        (I16, I32) => InterpolationMode::WeightedSumI16,
        _ => return None,
    };
    let make_sample = |&Position { neighbors, numerator, denominator }: &Position| {
        let [first_weight, second_weight] =
            [denominator - numerator, numerator].map(|weight| match to.element.is_float() {
                true => (weight as f32 / denominator as f32).to_bits(),
                false => weight as u32,
            });
        Sample {
            first_offset: neighbors[0] as u32,
            second_offset: neighbors[1] as u32,
            first_weight,
            second_weight,
        }
    };
    let samples = positions.map(|positions| positions.iter().map(make_sample).collect::<Vec<_>>());
    let input =
        if from.element.is_float() { emit_widening(cx, value) } else { cx.materialize(value) };
    let output = assign_bilinear_output(cx, value, result, [0, 1, 2, 3]);
    emit_bilinear(&mut cx.builder, value, input, samples, mode, output, StepMetadata::of_op(op));
    Some(())
}

pub(in crate::lower) fn lower_interpolation<'m>(
    cx: &mut Context<'m>,
    group: InterpolationGroup<'m>,
) {
    let InterpolationGroup { image, result, axes, samples } = group;
    let input = cx.materialize(image).transpose(&axes);
    let output = assign_bilinear_output(cx, image, result, axes);
    let metadata = StepMetadata::new("interpolate", &[image], &[result]);
    emit_bilinear(
        &mut cx.builder,
        image,
        input,
        samples,
        InterpolationMode::LerpF32,
        output,
        metadata,
    );
}

/// Assigns the memory of `result`, and returns it as NHWC. `axes` are its batch, rows, columns and channels.
fn assign_bilinear_output<'m>(
    cx: &mut Context<'m>,
    image: Value<'m>,
    result: Value<'m>,
    axes: [usize; 4],
) -> View {
    let (spec, [batch, rows, columns, channels]) = (get_spec(result), axes);
    let make_layout = |order: &[usize]| Layout::with_order(&spec.shape, spec.element.size(), order);
    let planes = make_layout(&[batch, channels, rows, columns]);
    // Transposing the smaller image then replaces a transpose of the result.
    let is_planar = spec.count() >= MIN_PLANAR_ENLARGEMENT * get_spec(image).count()
        && spec.shape[columns] >= MIN_PLANAR_WIDTH
        && is_read_as_planes(result, &planes, channels);
    let constraints = OutputConstraints {
        supports_layout: &|layout| {
            if is_planar { layout.is_equivalent(&planes) } else { layout.is_contiguous(channels) }
        },
        default_layout: if is_planar { planes.clone() } else { make_layout(&axes) },
        encoding: None,
    };
    assign_output(cx, result, constraints).transpose(&axes)
}

/// Returns true if `value` is returned in the layout `planes`, or is reduced by an `argmax` along its few channels, as the
/// scores of a segmentation are.
fn is_read_as_planes(mut value: Value<'_>, planes: &Layout, channel_axis: usize) -> bool {
    let mut layout = Some(planes.clone());
    for _ in 0..MAX_LOOKAHEAD {
        let Some((Use { op, .. }, current)) = value.single_use().zip(layout) else { break };
        match op.kind() {
            OpKind::ArgMax => {
                return current.strides[op.axis()] == planes.strides[channel_axis]
                    && planes.shape[channel_axis] < MIN_INNERMOST_LENGTH;
            }
            OpKind::Cast | OpKind::Rescale | OpKind::Sigmoid => {}
            _ if is_reindexing(op) => {}
            _ => return op.has_traits(Traits::TERMINATOR) && current.is_dense(),
        }
        (value, layout) = (op.result(0), current.apply_op(op));
    }
    false
}

/// `input` is an NHWC view of `value`. The offsets of `samples` are still row and column indices.
fn emit_bilinear(
    builder: &mut Builder<'_>,
    value: Value<'_>,
    mut input: View,
    samples: [Vec<Sample>; 2],
    mode: InterpolationMode,
    mut output: View,
    metadata: StepMetadata,
) {
    if !output.layout.has_contiguous_rows() {
        // Each plane is an image of one channel.
        let mut planes = input.transpose(&[0, 3, 1, 2]);
        if !planes.layout.is_dense() {
            planes = make_contiguous(builder, value, &planes, Int8Encoding::Signed);
        }
        [input, output] = [planes, output.transpose(&[0, 3, 1, 2])].map(|view| {
            let [batch, channels, rows, columns] = view.layout.leading_shape();
            let images =
                Layout::dense(&[batch * channels, rows, columns, 1], view.layout.element_size);
            view.with_layout(images.with_offset(view.layout.offset))
        });
    }
    if !input.layout.has_contiguous_rows()
        || u32::try_from(input.layout.extent()).is_err()
        || input.encoding != Int8Encoding::Signed
    {
        input = make_contiguous(builder, value, &input, Int8Encoding::Signed);
    }
    let mut words = Vec::new();
    for (samples, &stride) in samples.into_iter().zip(&input.layout.strides[1..]) {
        words.extend(samples.into_iter().map(|sample| {
            let [first_offset, second_offset] = [sample.first_offset, sample.second_offset]
                .map(|index| (index as usize * stride) as u32);
            Sample { first_offset, second_offset, ..sample }.to_words()
        }));
    }
    let (samples, cycles) = (builder.store_constant(&words), output.layout.element_count() / 4);
    builder.push_parallel(LirKind::Resize { mode, input, samples, output }, cycles, metadata);
}
