//! Matches bilinear interpolation as PyTorch exports it: four gathers of single elements, each as large as
//! the result, and three linear interpolations between them. One step gives the same bits.

use super::scope::Scope;
use crate::analysis::indices::SeparableIndices;
use crate::analysis::layout::Layout;
use crate::analysis::ops::{MAX_LIST_LENGTH, get_spec};
use tosa_dialect::{Op, OpKind, Value};
use tosa_runtime::kernels::movement::interpolation::Sample;
use tosa_runtime::types::ElementType;

/// An interpolation of an image of rank 4.
pub(crate) struct InterpolationGroup<'m> {
    pub image: Value<'m>,
    pub result: Value<'m>,
    /// The axes of the batch, the rows, the columns and the channels.
    pub axes: [usize; 4],
    /// For the rows and for the columns. Their offsets are indices along the axis.
    pub samples: [Vec<Sample>; 2],
}

/// `ends[0] + (ends[1] - ends[0]) * t`, for a constant `t` that varies along one axis.
struct Lerp<'m> {
    ops: [Op<'m>; 3],
    ends: [Value<'m>; 2],
    axis: usize,
    weight_bits: Vec<u32>,
}

/// A gather from an image, in which each axis selects its own indices.
struct Corner<'m> {
    ops: [Op<'m>; 2],
    image: Value<'m>,
    indices: Vec<Vec<usize>>,
}

/// Matches the group that ends in `last_op`, and assigns its ops.
pub(super) fn match_interpolation<'m>(
    scope: &mut Scope<'m>,
    last_op: Op<'m>,
) -> Option<InterpolationGroup<'m>> {
    let result = last_op.results().next()?;
    let vertical = match_lerp(scope, result)?;
    let [top, bottom] =
        [match_lerp(scope, vertical.ends[0])?, match_lerp(scope, vertical.ends[1])?];
    if (top.axis, &top.weight_bits) != (bottom.axis, &bottom.weight_bits)
        || top.axis == vertical.axis
    {
        return None;
    }
    let ends = top.ends.into_iter().chain(bottom.ends);
    let corners = ends.map(|end| match_corner(scope, end)).collect::<Option<Vec<_>>>()?;
    let (image, row_axis, column_axis) = (corners[0].image, vertical.axis, top.axis);
    let mut other_axes = (0..4).filter(|&axis| axis != row_axis && axis != column_axis);
    let axes = [other_axes.next()?, row_axis, column_axis, other_axes.next()?];
    // Bit 1 of a corner's position says whether it is at the bottom, and bit 0 whether at the right.
    let is_consistent = |(position, corner): (usize, &Corner<'m>)| {
        let has_expected_indices = |(axis, indices): (usize, &Vec<usize>)| match axis {
            _ if axis == row_axis => *indices == corners[position & 2].indices[axis],
            _ if axis == column_axis => *indices == corners[position & 1].indices[axis],
            _ => indices.iter().copied().eq(0..image.dim(axis) as usize),
        };
        corner.image == image && corner.indices.iter().enumerate().all(has_expected_indices)
    };
    if !corners.iter().enumerate().all(is_consistent) {
        return None;
    }
    let samples = [(&vertical, &corners[2]), (&top, &corners[1])].map(|(lerp, second)| {
        let make_sample = |(index, &second_weight): (usize, &u32)| Sample {
            first_offset: corners[0].indices[lerp.axis][index] as u32,
            second_offset: second.indices[lerp.axis][index] as u32,
            first_weight: 0,
            second_weight,
        };
        lerp.weight_bits.iter().enumerate().map(make_sample).collect()
    });
    scope.assign([&vertical, &top, &bottom].into_iter().flat_map(|lerp| lerp.ops));
    scope.assign(corners.iter().flat_map(|corner| corner.ops));
    Some(InterpolationGroup { image, result, axes, samples })
}

/// Matches the interpolation that computes `value`, if nothing else uses its ends.
fn match_lerp<'m>(scope: &Scope<'m>, value: Value<'m>) -> Option<Lerp<'m>> {
    let sum = scope.find_producer(value, OpKind::Add)?;
    let product = scope.find_producer(sum.operand(1), OpKind::Mul)?;
    let difference = scope.find_producer(product.operand(0), OpKind::Sub)?;
    let (ends, weights, spec) =
        ([sum.operand(0), difference.operand(0)], product.operand(1), get_spec(value));
    let use_counts =
        [ends[0], ends[1], difference.result(0), product.result(0)].map(|value| value.use_count());
    if use_counts != [2, 1, 1, 1]
        || difference.operand(1) != ends[0]
        || ends.iter().any(|&end| get_spec(end) != spec)
        || weights.rank() != Some(4)
        || (spec.element, spec.shape.len()) != (ElementType::F32, 4)
    {
        return None;
    }
    let weight_count = get_spec(weights).count();
    let axis =
        (0..4).find(|&axis| weight_count > 1 && weights.dim(axis) as usize == weight_count)?;
    let weights = scope.constants.read_numbers::<f64>(weights)?;
    let weight_bits = weights.into_iter().map(|weight| (weight as f32).to_bits()).collect();
    Some(Lerp { ops: [difference, product, sum], ends, axis, weight_bits })
}

fn match_corner<'m>(scope: &Scope<'m>, value: Value<'m>) -> Option<Corner<'m>> {
    let reshape = scope.find_producer(value, OpKind::Reshape)?;
    let gather = scope.find_producer(reshape.operand(0), OpKind::Gather)?;
    let image = gather.operand(0).producer().filter(|op| op.kind() == OpKind::Reshape)?.operand(0);
    let (shape, element_count) = (get_spec(image).shape, get_spec(image).count());
    if gather.result(0).use_count() != 1
        || gather.operand(0).dim(1) as usize != element_count
        || element_count > MAX_LIST_LENGTH
        || shape.len() != 4
    {
        return None;
    }
    let check_index =
        |index: i64| usize::try_from(index).ok().filter(|&index| index < element_count);
    let flat_indices = scope.constants.read_numbers::<i64>(gather.operand(1))?;
    let flat_indices = flat_indices.into_iter().map(check_index).collect::<Option<Vec<_>>>()?;
    let SeparableIndices { start, offsets } =
        SeparableIndices::decompose(&flat_indices, &get_spec(value).shape)?;
    let to_indices = |(offsets, (size, stride)): (&Vec<usize>, (usize, usize))| {
        let to_index = |offset: &usize| {
            Some(start / stride % size + offset / stride)
                .filter(|&index| offset.is_multiple_of(stride) && index < size)
        };
        offsets.iter().map(to_index).collect()
    };
    let indices = offsets
        .iter()
        .zip(Layout::dense(&shape, 1).dimensions())
        .map(to_indices)
        .collect::<Option<_>>()?;
    Some(Corner { ops: [gather, reshape], image, indices })
}
