//! Rewrites the transposed convolutions that are slow as one step for each phase of the output, as a
//! `conv2d` that computes the phases as channels.

use super::constants::is_constant_view;
use super::replace::replace_ops;
use crate::analysis::ops::{MAX_LIST_LENGTH, get_spec};
use crate::analysis::window::MAX_REGIONS;
use crate::collect::CollectVec;
use tosa_dialect::{Attr, Module, Name, Op, OpId, OpKind, Type};
use tosa_runtime::simd::vector::LANES;

pub(super) fn decompose_transposed_convolutions(module: &mut Module, function: OpId) -> bool {
    let layers = module.op(function).walk().filter(|op| op.kind() == OpKind::TransposeConv2d);
    for (op, strides) in layers.filter_map(|op| Some((op.id(), select_strides(op)?))).collect_vec()
    {
        module.set_attr(op, Name::Stride, Attr::i64s(&strides));
    }
    replace_ops(module, function, is_profitable, tosa_passes::decompose_convolution)
}

/// Returns equivalent strides if an axis of the input has size 1. Along it, a stride of the kernel's size gives each
/// output one tap.
fn select_strides(op: Op<'_>) -> Option<[i64; 2]> {
    let current = op.ints_attr(Name::Stride);
    let strides = [0, 1].map(|axis| match op.operand(0).dim(1 + axis) {
        1 => op.operand(1).dim(1 + axis),
        _ => current[axis],
    });
    (strides[0].saturating_mul(strides[1]) <= MAX_REGIONS as i64).then_some(strides)
}

fn is_profitable(op: Op<'_>) -> bool {
    if op.kind() != OpKind::TransposeConv2d {
        return false;
    }
    let (weights, result) = (get_spec(op.operand(1)), get_spec(op.result(0)));
    let strides = op.ints_attr(Name::Stride);
    let phase_count = (strides[0] as usize).saturating_mul(strides[1] as usize);
    // The rewrite extends the kernel to a multiple of the strides, and crops the result.
    let is_compact =
        strides.iter().zip(&weights.shape[1..]).all(|(&stride, &size)| stride as usize <= size)
            && weights.count() <= MAX_LIST_LENGTH
            && count_uncropped_pixels(op) / 16 <= result.shape[1].saturating_mul(result.shape[2]);
    let has_idle_lanes = result.shape[3] <= LANES / 4 && phase_count >= 4;
    // A narrower sum would be rounded before its bias is added.
    let has_wide_result = [Type::F32, Type::I32].contains(&op.result(0).element());
    let is_slow = phase_count > MAX_REGIONS
        || has_idle_lanes
        || !is_constant_view(op.operand(1))
        || !is_constant_view(op.operand(2));
    is_slow && is_compact && has_wide_result && op.operand(2).element() == op.result(0).element()
}

/// Returns the pixels of one output image of `op`, without its `out_pad`.
fn count_uncropped_pixels(op: Op<'_>) -> usize {
    let get_size = |axis: usize| {
        let span = op.operand(0).dim(1 + axis).saturating_mul(op.ints_attr(Name::Stride)[axis]);
        span.saturating_add(op.operand(1).dim(1 + axis)) as usize
    };
    get_size(0).saturating_mul(get_size(1))
}
