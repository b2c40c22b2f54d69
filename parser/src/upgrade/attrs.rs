//! Upgrades the attribute encodings of older LLVM releases.

use tosa_dialect::ops::AttrKind;
use tosa_dialect::{Attr, Dims, Type};

use super::rewrite::OpRewriter;
use crate::result::Result;

/// Returns the integers of `[1, 2]`, `array<i64: 1, 2>` or `dense<[1, 2]>`.
pub(super) fn to_ints(attr: &Attr) -> Option<Dims> {
    match attr {
        Attr::Array(items) => items.iter().map(Attr::as_int).collect(),
        Attr::Dense(dense) if dense.element_count() <= 1 << 20 => dense.to_ints(),
        _ => attr.as_ints().map(Dims::from_slice),
    }
}

/// As [`to_ints`], for exactly `N` integers.
pub(super) fn to_int_array<const N: usize>(attr: &Attr) -> Option<[i64; N]> {
    to_ints(attr)?[..].try_into().ok()
}

/// Converts each attribute that LLVM 22 still has to the type that its `AttrDef` requires.
#[inline]
pub(super) fn upgrade_attr_types(rewriter: &mut OpRewriter<'_>) {
    for attr_def in rewriter.op.kind.def().attrs {
        let upgraded = match (attr_def.kind, rewriter.op.attrs.get(attr_def.name)) {
            (AttrKind::I64s(_), Some(list @ Attr::Array(_))) => {
                to_ints(list).map(|v| Attr::i64s(&v))
            }
            (AttrKind::I32, Some(&Attr::Int(value, Type::I64))) => {
                // This is an axis, which older releases allow to count from the end if negative.
                let rank =
                    rewriter.op.operands.first().and_then(|&input| rewriter.ty(input).rank());
                let axis = if value < 0 { value + rank.unwrap_or(0) as i64 } else { value };
                axis.try_into().ok().map(Attr::i32)
            }
            (
                AttrKind::NanMode | AttrKind::RoundingMode | AttrKind::ResizeMode,
                Some(text @ Attr::String(_)),
            ) => Attr::enum_cases()
                .find(|case| case.as_enum_case().map(|(_, keyword)| keyword) == text.as_str()),
            _ => None,
        };
        if let Some(value) = upgraded {
            rewriter.upgrader.saw_old_syntax = true;
            rewriter.had_array_attr |= matches!(attr_def.kind, AttrKind::I64s(_));
            rewriter.set_attr(attr_def.name, value);
        }
    }
}

/// Removes the zero points `names`, which are attributes or fields of `quantization_info`.
pub(super) fn take_zero_points<const N: usize>(
    rewriter: &mut OpRewriter<'_>,
    names: [&str; N],
) -> Result<[i64; N]> {
    let fields = |info: &Attr| {
        names.iter().map(|name| get_quantization_field(info, name)).collect::<Option<Dims>>()
    };
    let info = rewriter.take_attr_as("quantization_info", fields)?;
    let mut zero_points = [0; N];
    for (index, name) in names.iter().enumerate() {
        let fallback = info.as_ref().map_or(0, |fields| fields[index]);
        zero_points[index] = rewriter.take_attr_as(name, Attr::as_int)?.unwrap_or(fallback);
    }
    Ok(zero_points)
}

/// Appends `zero_points` as constant operands, each in the storage type of its entry in `types`.
pub(super) fn push_zero_points(
    rewriter: &mut OpRewriter<'_>,
    zero_points: [i64; 2],
    types: [Type; 2],
) -> Result {
    (0..2).try_for_each(|i| {
        rewriter.push_int_operand(&[zero_points[i]], types[i].storage(), "zero point")
    })
}

/// Converts the zero point attributes `names`, of tensors of types `types`, to operands.
pub(super) fn move_zero_points(
    rewriter: &mut OpRewriter<'_>,
    names: [&str; 2],
    types: [Type; 2],
) -> Result {
    let zero_points = take_zero_points(rewriter, names)?;
    push_zero_points(rewriter, zero_points, types)
}

/// Returns a field of `#tosa.conv_quant<input_zp = 1, ...>`, or of its older dictionary form.
fn get_quantization_field(info: &Attr, name: &str) -> Option<i64> {
    match info {
        Attr::Dict(fields) => fields.iter().find(|field| field.0.as_str() == name)?.1.as_int(),
        Attr::Opaque(text) => {
            let mut fields = text.split(['<', ',', '>']).filter_map(|field| field.split_once('='));
            fields.find(|field| field.0.trim() == name)?.1.trim().parse().ok()
        }
        _ => None,
    }
}
