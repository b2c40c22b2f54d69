//! Properties of single ops and values.

use crate::collect::CollectVec;
use crate::spec::TensorSpec;
use tosa_dialect::{Name, Op, OpKind, Traits, Value};
use tosa_runtime::types::ElementType;

/// The highest rank that optimized kernels accept.
pub(crate) const MAX_KERNEL_RANK: usize = 6;

/// The most entries of a list that planning builds for channels, positions or the elements of a splat.
/// The size of the program bounds none of these.
pub(crate) const MAX_LIST_LENGTH: usize = 1 << 24;

/// The most `rescale` ops between an `i8` value and a quantized binary op.
const MAX_WIDENING_RESCALES: usize = 2;

/// Returns the element type and shape of `value`, which every value of a specialized function has.
pub(crate) fn get_spec(value: Value<'_>) -> TensorSpec {
    TensorSpec::of(value.ty()).expect("every value has a static shape")
}

/// Converts attribute values that the verifier has checked to be non-negative.
pub(crate) fn to_sizes(values: &[i64]) -> Vec<usize> {
    values.iter().map(|&value| value as usize).collect_vec()
}

/// Returns true if optimized kernels accept the ranks and sizes of all tensors of `op`.
pub(crate) fn has_supported_shapes(op: Op<'_>) -> bool {
    let mut shapes = op.operands().chain(op.results()).filter_map(|value| value.shape());
    shapes.all(|shape| shape.len() <= MAX_KERNEL_RANK && !shape.contains(&0))
}

/// Returns true if `op` only gives each element of its first operand another index.
pub(crate) fn is_reindexing(op: Op<'_>) -> bool {
    matches!(op.kind(), OpKind::Transpose | OpKind::Reshape | OpKind::Identity)
        && has_supported_shapes(op)
}

/// Returns true if the result of `op` can be a view of its first operand.
pub(crate) fn is_view(op: Op<'_>) -> bool {
    is_reindexing(op) || op.kind() == OpKind::Slice && has_supported_shapes(op)
}

pub(crate) fn is_pool(op: Op<'_>) -> bool {
    matches!(op.kind(), OpKind::AvgPool2d | OpKind::MaxPool2d)
}

/// Returns the number of leading operands whose elements an elementwise op or a reduction combines.
pub(crate) fn count_data_operands(op: Op<'_>) -> usize {
    if op.has_traits(Traits::REDUCTION) { 1 } else { op.def().data_operands }
}

/// Returns the operands that [`count_data_operands`] counts.
pub(crate) fn get_data_operands(op: Op<'_>) -> impl Iterator<Item = Value<'_>> {
    op.operands().take(count_data_operands(op))
}

/// Returns the axis of a reduction that combines more than one element.
pub(crate) fn get_reduced_axis(op: Op<'_>) -> Option<usize> {
    (op.has_traits(Traits::REDUCTION) && op.operand(0).dim(op.axis()) > 1).then(|| op.axis())
}

/// Returns `[min, max]` of a `clamp`.
pub(crate) fn get_clamp_bounds(op: Op<'_>) -> Option<[f64; 2]> {
    let element = get_spec(op.result(0)).element;
    let get_bound = |name| match element.is_float() {
        true => op.attr(name)?.as_float(),
        false => Some(element.wrap(op.int_attr(name)) as f64),
    };
    Some([get_bound(Name::MinVal)?, get_bound(Name::MaxVal)?])
}

/// Returns the per-tensor `rescale` ops, last first, that compute the `i32` `value` from an `i8`.
pub(crate) fn find_widening_rescales(mut value: Value<'_>) -> Option<Vec<Op<'_>>> {
    let is_per_tensor =
        |op: &Op<'_>| op.kind() == OpKind::Rescale && get_spec(op.operand(1)).count() == 1;
    let mut rescales = Vec::new();
    while get_spec(value).element == ElementType::I32 && rescales.len() < MAX_WIDENING_RESCALES {
        let rescale = value.producer().filter(is_per_tensor)?;
        rescales.push(rescale);
        value = rescale.operand(0);
    }
    (get_spec(value).element == ElementType::I8 && !rescales.is_empty()).then_some(rescales)
}
