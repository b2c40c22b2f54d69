//! The patterns of `clamp` and `select`.

use tosa_dialect::{Attr, Name, NanMode, Op, OpId, OpKind, Type, ValueId};

use crate::rewrite::{Rewriter, copy_with_input};

/// Maps a bound of `clamp` to an integer with the same order, in which -0 is below +0.
fn get_sort_key(clamp: Op<'_>, bound: Name) -> Option<i128> {
    match (clamp.attr(bound)?, clamp.operand(0).storage()) {
        (&Attr::Int(value, _), Type::Int(int)) if int.is_unsigned() => {
            Some((int.wrap(value as u64) as u64).into())
        }
        (&Attr::Int(value, _), _) => Some(value.into()),
        (&Attr::Bool(value), _) => Some(value.into()),
        (float, _) => {
            let value = float.as_float()?;
            let magnitude = i128::from(value.abs().to_bits());
            Some(if value.is_sign_negative() { -1 - magnitude } else { magnitude })
        }
    }
}

fn get_bounds(clamp: Op<'_>) -> Option<(i128, i128)> {
    get_sort_key(clamp, Name::MinVal).zip(get_sort_key(clamp, Name::MaxVal))
}

/// A clamp to the full range of its type is a no-op, unless it replaces NaN.
pub(super) fn remove_no_op_clamp(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let clamp = rewriter.op(id);
    let is = |bound, value| clamp.attr(bound).and_then(Attr::as_float) == Some(value);
    let is_no_op = match clamp.operand(0).ty().int_range() {
        Some(range) => get_bounds(clamp) == Some(range),
        None => {
            is(Name::MinVal, f64::NEG_INFINITY)
                && is(Name::MaxVal, f64::INFINITY)
                && clamp.nan_mode() == NanMode::Propagate
        }
    };
    is_no_op.then(|| clamp.operand(0).id())
}

/// Merges two clamps with overlapping ranges into one clamp to their intersection.
pub(super) fn merge_clamps(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let outer = rewriter.op(id);
    let inner = outer.operand(0).produced_by(OpKind::Clamp)?;
    let ((outer_min, outer_max), (inner_min, inner_max)) = (get_bounds(outer)?, get_bounds(inner)?);
    // With these modes a NaN becomes the outer lower bound, which may lie outside the intersection.
    let nan_escapes = (inner.nan_mode(), outer.nan_mode()) == (NanMode::Propagate, NanMode::Ignore);
    if nan_escapes || outer_min >= inner_max || inner_min >= outer_max {
        return None;
    }
    let mut merged = copy_with_input(outer, inner.operand(0).id());
    for (name, from_inner) in [
        (Name::MinVal, inner_min > outer_min),
        (Name::MaxVal, inner_max < outer_max),
        (Name::NanMode, true),
    ] {
        if from_inner {
            merged = merged.attr(name, inner.attr(name)?.clone());
        }
    }
    Some(rewriter.insert(merged))
}

/// Rewrites `select(not(c), x, y)` to `select(c, y, x)`.
pub(super) fn swap_negated_select(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let select = rewriter.op(id);
    let not = select.operand(0).produced_by(OpKind::LogicalNot)?;
    let mut swapped = copy_with_input(select, not.operand(0).id());
    swapped.operands.swap(1, 2);
    Some(rewriter.insert(swapped))
}
