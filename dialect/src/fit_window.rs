//! Makes the window of a convolution or pool end exactly at the edge of its padded input.
//!
//! LLVM 22 requires `input + padding - window` to be a multiple of the stride. Frameworks and older
//! releases round down, which is equivalent to dropping the remainder.

use crate::{Attr, Dims, InsertionPoint, Module, Name, NewOp, Op, OpId, OpKind, Type};

/// Removes the trailing padding, and then the trailing input, that no window of the op `id` reads.
///
/// `input` and `weight` are the types of its first two operands, and may be more precise than the
/// declared ones; `weight` is ignored for a pool. Axes of unknown size are unchanged. So is an op
/// with malformed attributes, which is left for the verifier.
pub fn fit_window(module: &mut Module, id: OpId, input: Type, weight: Type) {
    let op = module.op(id);
    let Some((pad, kept_shape)) = compute_fit(op, input, weight) else { return };
    let (source, location) = (op.operand(0).id(), op.location().clone());
    if pad[..] != *op.ints_attr(Name::Pad) {
        module.set_attr(id, Name::Pad, Attr::i64s(&pad));
    }
    if input.shape() != Some(&kept_shape) {
        let mut insert = |new: NewOp| {
            module.insert_value(InsertionPoint::Before(id), new.location(location.clone()))
        };
        let start = insert(NewOp::const_shape(&Dims::from_elem(0, kept_shape.len())));
        let size = insert(NewOp::const_shape(&kept_shape));
        let slice = NewOp::new(OpKind::Slice).operands([source, start, size]);
        let slice = insert(slice.result(input.with_shape(&kept_shape)));
        module.set_operand(id, 0, slice);
    }
}

/// Returns the padding and the input shape with which the window fits.
fn compute_fit(op: Op<'_>, input: Type, weight: Type) -> Option<(Dims, Dims)> {
    let axis_count = if op.kind() == OpKind::Conv3d { 3 } else { 2 };
    let mut shape = Dims::from_slice(input.shape().filter(|shape| shape.len() == axis_count + 2)?);
    let mut pad = Dims::from_slice(get_list(op, Name::Pad, 2 * axis_count)?);
    let strides = get_list(op, Name::Stride, axis_count)?;
    for (axis, &stride) in strides.iter().enumerate() {
        let extent = compute_extent(op, weight, axis, axis_count);
        let (Some(size), Some(extent)) = (get_size(input, axis + 1), extent) else { continue };
        let slide_range = size + pad[2 * axis] + pad[2 * axis + 1] - extent;
        let remainder = (slide_range >= 0 && stride > 0).then(|| slide_range % stride)?;
        let dropped_padding = remainder.min(pad[2 * axis + 1].max(0));
        pad[2 * axis + 1] -= dropped_padding;
        shape[axis + 1] = Some(size - (remainder - dropped_padding)).filter(|&kept| kept > 0)?;
    }
    Some((pad, shape))
}

/// Returns how many input elements one window spans along the spatial axis `axis`.
fn compute_extent(op: Op<'_>, weight: Type, axis: usize, axis_count: usize) -> Option<i64> {
    let tap_count = match op.kind() {
        OpKind::AvgPool2d | OpKind::MaxPool2d => return Some(get_list(op, Name::Kernel, 2)?[axis]),
        OpKind::DepthwiseConv2d => get_size(weight, axis)?,
        _ => get_size(weight, axis + 1)?,
    };
    Some((tap_count - 1) * get_list(op, Name::Dilation, axis_count)?[axis] + 1)
}

/// Returns the attribute `name` if it has `length` items that fit `i32`, so that no sum overflows.
fn get_list(op: Op<'_>, name: Name, length: usize) -> Option<&[i64]> {
    let items = op.attr(name)?.as_ints()?;
    (items.len() == length && items.iter().all(|&item| i32::try_from(item).is_ok()))
        .then_some(items)
}

/// Returns the size of `ty` along `axis` if it is known and fits `i32`.
fn get_size(ty: Type, axis: usize) -> Option<i64> {
    Some(ty.dim(axis)).filter(|size| (1..=i32::MAX.into()).contains(size))
}
