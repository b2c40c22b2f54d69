//! The patterns of convolutions and pools.

use tosa_dialect::{Attr, DenseElements, Dims, Name, NanMode, Op, OpId, OpKind, ValueId};

use crate::rewrite::{Rewriter, copy_with_input, get_constant, may_be_non_finite};

/// The maximum padding of a convolution or pool at level 8K.
const MAX_PADDING: i64 = 8192;

/// A pool whose input and output are 1x1 is a no-op.
pub(super) fn remove_single_pixel_pool(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let pool = rewriter.op(id);
    let mut images = [pool.operand(0), pool.result(0)].into_iter();
    let is_no_op = images.all(|image| matches!(image.ty().static_shape(), Some([_, 1, 1, _])));
    is_no_op.then(|| pool.operand(0).id())
}

/// Folds a spatial pad into the `pad` attribute, if its value does not affect the result.
pub(super) fn fold_pad_into_window(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let op = rewriter.op(id);
    let pad = op.operand(0).produced_by(OpKind::Pad)?;
    let [0, 0, ref spatial @ .., 0, 0] = pad.operand(1).constant_ints()?[..] else { return None };
    let sums = spatial
        .iter()
        .zip(op.ints_attr(Name::Pad))
        .map(|(&extra, &existing)| existing.saturating_add(extra));
    let merged: Dims = sums.collect();
    if spatial.iter().any(|&amount| amount < 0) || merged.iter().any(|&sum| sum > MAX_PADDING) {
        return None;
    }
    let fill = get_constant(pad.operand(2))?;
    let can_fold = match op.kind() {
        OpKind::MaxPool2d => is_pool_padding(op, fill, &merged),
        _ => is_convolution_padding(op, fill),
    };
    let new = copy_with_input(op, pad.operand(0).id()).attr(Name::Pad, Attr::i64s(&merged));
    can_fold.then(|| rewriter.insert(new))
}

fn is_pool_padding(pool: Op<'_>, fill: &DenseElements, padding: &[i64]) -> bool {
    let is_minimum = match pool.operand(0).ty().int_range() {
        Some((min, _)) => fill.splat_int().map(i128::from) == Some(min),
        None => {
            fill.splat_float() == Some(f64::NEG_INFINITY) && pool.nan_mode() == NanMode::Propagate
        }
    };
    let kernel = pool.ints_attr(Name::Kernel);
    is_minimum && padding.iter().enumerate().all(|(side, &amount)| amount < kernel[side / 2])
}

fn is_convolution_padding(convolution: Op<'_>, fill: &DenseElements) -> bool {
    match fill.splat_int() {
        Some(fill) => {
            get_constant(convolution.operand(3)).and_then(DenseElements::splat_int) == Some(fill)
        }
        None => fill.splat_float() == Some(0.0) && !may_be_non_finite(convolution.operand(1)),
    }
}
