//! Upgrades elementwise ops.

use tosa_dialect::ops::Directive;
use tosa_dialect::{Attr, FloatType, Name, OpKind, Type};

use super::attrs;
use super::rewrite::OpRewriter;
use crate::result::Result;

/// Adds the empty `fastmath` or `overflowFlags` that LLVM 22 stores in an `arith` op without them.
pub(super) fn add_default_flags(rewriter: &mut OpRewriter<'_>) -> Result {
    for directive in rewriter.op.kind.def().format.iter().flat_map(|format| format.directives) {
        if let Directive::Flags { name, keyword, is_default_stored: true } = *directive {
            rewriter.set_attr_if_absent(name, Directive::create_flags(keyword, "none"));
        }
    }
    Ok(())
}

pub(super) fn upgrade_mul(rewriter: &mut OpRewriter<'_>) -> Result {
    if !rewriter.has_old_operands(2) {
        return Ok(());
    }
    let shift = rewriter.take_attr_as("shift", Attr::as_int)?.unwrap_or(0);
    rewriter.push_int_operand(&[shift], Type::I8, "shift")
}

pub(super) fn upgrade_negate(rewriter: &mut OpRewriter<'_>) -> Result {
    if !rewriter.has_old_operands(1) {
        return Ok(());
    }
    // LLVM 20 calls the input zero point `input1_zp`.
    if let Some(zero_point) = rewriter.take_attr("input1_zp") {
        rewriter.set_attr(Name::new("input_zp"), zero_point);
    }
    let zero_points = attrs::take_zero_points(rewriter, ["input_zp", "output_zp"])?;
    let (storage, result) = (rewriter.operand_type(0).storage(), rewriter.result_type());
    if zero_points == [0, 0] || !matches!(storage, Type::I16 | Type::I32) {
        return attrs::push_zero_points(rewriter, zero_points, [storage, result]);
    }
    // LLVM 22 allows zero points only for `i8`, so compute `input_zp + output_zp - x` in a wider
    // type.
    let wide = if storage == Type::I16 { Type::I32 } else { Type::I64 };
    let input = rewriter.insert_cast(rewriter.op.operands[0], wide);
    let sum =
        rewriter.insert_scalar(rewriter.ty(input), zero_points[0].saturating_add(zero_points[1]));
    (rewriter.op.kind, rewriter.op.operands) = (OpKind::Sub, [sum, input][..].into());
    rewriter.chain_saturating_cast(wide);
    Ok(())
}

pub(super) fn upgrade_clamp(rewriter: &mut OpRewriter<'_>) -> Result {
    if !rewriter.has_operands(1) || rewriter.op.attrs.get(Name::MinVal).is_some() {
        return Ok(());
    }
    upgrade_bound(rewriter, Name::MinVal, "min_int", "min_fp")?;
    upgrade_bound(rewriter, Name::MaxVal, "max_int", "max_fp")
}

/// Upgrades `reluN`, which is a clamp with a lower bound of 0.
pub(super) fn upgrade_relu(rewriter: &mut OpRewriter<'_>) -> Result {
    rewriter.set_attr(Name::new("min_int"), Attr::i32(0));
    rewriter.set_attr(Name::new("min_fp"), Attr::float(0.0, FloatType::F32));
    upgrade_clamp(rewriter)
}

/// Sets `name` from `int_attr` or `float_attr`, whichever matches the element type.
fn upgrade_bound(
    rewriter: &mut OpRewriter<'_>,
    name: Name,
    int_attr: &str,
    float_attr: &str,
) -> Result {
    let int = rewriter.take_attr_as(int_attr, Attr::as_int)?;
    let float = rewriter.take_attr_as(float_attr, Attr::as_float)?;
    let element = rewriter.operand_type(0).storage();
    let value = match element {
        Type::Float(ty) => float.map(|value| {
            // In a type without infinities an out-of-range bound would round to NaN, so saturate
            // it.
            let rounds_to_nan = |value: f64| ty.to_f64(ty.round(value)).is_nan();
            let max_finite =
                || (0..=u8::MAX).map(|bits| ty.to_f64(bits.into())).fold(0.0, f64::max);
            let overflows = rounds_to_nan(value) && !value.is_nan();
            Attr::float(if overflows { max_finite().copysign(value) } else { value }, ty)
        }),
        _ => int.zip(element.int_range()).map(|(value, (min, max))| {
            Attr::int(i128::from(value).clamp(min, max) as i64, element)
        }),
    };
    value.into_iter().for_each(|value| rewriter.set_attr(name, value));
    Ok(())
}
