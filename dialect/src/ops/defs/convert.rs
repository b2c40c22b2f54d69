//! Ops that change the type of each element.

use super::prelude::*;
use crate::Value;

pub static CAST: OpDef = OpDef {
    name: "tosa.cast",
    summary: "Converts each element to another type.",
    operands: &[OperandDef::new("input", Constraint::TENSOR)],
    types: TypeTable::new(&[&["input"], &["output"]], &[CAST_TYPES]).with_sets(&[
        float_sets(&[ALL_FLOATS, BLOCK_SCALED]),
        float_sets(&[BLOCK_SCALED, ALL_FLOATS]),
        float_sets(&[&[BOOL], &[F32]]),
        float_sets(&[&[F32], &[BOOL]]),
        TypeSets { types: &[&[BOOL], &[I64]], requirements: in_draft(PRO_ANY) },
        TypeSets { types: &[&[I64], &[BOOL]], requirements: in_draft(PRO_ANY) },
    ]),
    verify: verify_cast,
    kernel: Some(|_| Box::new(reference::RefCast)),
    ..OpDef::ELEMENTWISE_UNARY
};

pub static RESCALE: OpDef = OpDef {
    name: "tosa.rescale",
    summary: "Requantizes: subtracts `input_zp`, multiplies by a fixed-point scale, and adds `output_zp`.",
    operands: &[
        OperandDef::new("input", Constraint::TENSOR),
        OperandDef::new(
            "multiplier",
            Constraint::Tensor(RankConstraint::Vector, ElementConstraint::Widths(&[16, 32])),
        ),
        OperandDef::new(
            "shift",
            Constraint::Tensor(RankConstraint::Vector, ElementConstraint::Widths(&[8])),
        ),
        OperandDef::new("input_zp", Constraint::ZERO_POINT),
        OperandDef::new("output_zp", Constraint::ZERO_POINT),
    ],
    attrs: &[
        AttrDef::new(Name::Scale32, AttrKind::Bool),
        ROUNDING_MODE,
        AttrDef::new(Name::PerChannel, AttrKind::Bool),
        AttrDef::new(Name::InputUnsigned, AttrKind::Bool),
        AttrDef::new(Name::OutputUnsigned, AttrKind::Bool),
    ],
    types: TypeTable::new(&[&["input", "input_zp"], &["output", "output_zp"]], &[RESCALE_TYPES]),
    verify: verify_rescale,
    kernel: Some(|op| {
        Box::new(reference::RefRescale {
            rounding_mode: op.rounding_mode().into(),
            input_unsigned: op.bool_attr(Name::InputUnsigned),
            output_unsigned: op.bool_attr(Name::OutputUnsigned),
        })
    }),
    ..OpDef::ELEMENTWISE_UNARY
};

pub static APPLY_SCALE: OpDef = OpDef {
    name: "tosa.apply_scale",
    summary: "The fixed-point multiplication of `rescale`, as lowerings use it.",
    operands: &[
        OperandDef::new("value", INTEGERS),
        OperandDef::new("multiplier", INTEGERS),
        OperandDef::new("shift", Constraint::TensorOrElement(ElementConstraint::Widths(&[8]))),
    ],
    results: &[OperandDef::new("output", INTEGERS)],
    attrs: &[ROUNDING_MODE],
    verify: verify_apply_scale,
    kernel: Some(|op| {
        Box::new(reference::RefApplyScale { rounding_mode: op.rounding_mode().into() })
    }),
    ..OpDef::BASE
};

const ROUNDING_MODE: AttrDef = AttrDef::new(Name::RoundingMode, AttrKind::RoundingMode);
const INTEGERS: Constraint = Constraint::TensorOrElement(ElementConstraint::Int);

const CAST_TYPES: &[TypeRow] = &[
    row(&[BOOL, I8], PRO_INT),
    row(&[BOOL, I16], PRO_INT),
    row(&[BOOL, I32], PRO_INT),
    row(&[I8, BOOL], PRO_INT),
    row(&[I8, I16], PRO_INT),
    row(&[I8, I32], PRO_INT),
    row(&[I16, BOOL], PRO_INT),
    row(&[I16, I8], PRO_INT),
    row(&[I16, I32], PRO_INT),
    row(&[I32, BOOL], PRO_INT),
    row(&[I32, I8], PRO_INT),
    row(&[I32, I16], PRO_INT),
    row(&[I32, I64], EXT_INT64),
    row(&[I64, I32], EXT_INT64),
    row(&[I8, F16], PRO_FP),
    row(&[F16, I8], PRO_FP),
    row(&[I8, F32], PRO_FP),
    row(&[F32, I8], PRO_FP),
    row(&[I16, F16], PRO_FP),
    row(&[F16, I16], PRO_FP),
    row(&[I16, F32], PRO_FP),
    row(&[F32, I16], PRO_FP),
    row(&[I32, F16], PRO_FP),
    row(&[F16, I32], PRO_FP),
    row(&[I32, F32], PRO_FP),
    row(&[F32, I32], PRO_FP),
    row(&[F16, F32], PRO_FP),
    row(&[F32, F16], PRO_FP),
    row(&[I8, BF16], EXT_BF16),
    row(&[BF16, I8], EXT_BF16),
    row(&[I16, BF16], EXT_BF16),
    row(&[BF16, I16], EXT_BF16),
    row(&[I32, BF16], EXT_BF16),
    row(&[BF16, I32], EXT_BF16),
    row(&[F32, BF16], EXT_BF16),
    row(&[BF16, F32], EXT_BF16),
    row(&[F16, E4M3], EXT_E4M3),
    row(&[E4M3, F16], EXT_E4M3),
    row(&[F32, E4M3], EXT_E4M3),
    row(&[E4M3, F32], EXT_E4M3),
    row(&[F16, E5M2], EXT_E5M2),
    row(&[E5M2, F16], EXT_E5M2),
    row(&[F32, E5M2], EXT_E5M2),
    row(&[E5M2, F32], EXT_E5M2),
    row(&[BF16, E4M3], extensions(&[Ext::Bf16, Ext::Fp8E4M3])),
    row(&[E4M3, BF16], extensions(&[Ext::Bf16, Ext::Fp8E4M3])),
    row(&[BF16, E5M2], extensions(&[Ext::Bf16, Ext::Fp8E5M2])),
    row(&[E5M2, BF16], extensions(&[Ext::Bf16, Ext::Fp8E5M2])),
];

const RESCALE_TYPES: &[TypeRow] = &[
    row(&[I8, I8], PRO_INT),
    row(&[I8, I16], PRO_INT),
    row(&[I8, I32], PRO_INT),
    row(&[I16, I8], PRO_INT),
    row(&[I16, I16], PRO_INT),
    row(&[I16, I32], PRO_INT),
    row(&[I32, I8], PRO_INT),
    row(&[I32, I16], PRO_INT),
    row(&[I32, I32], PRO_INT),
    row(&[I48, I8], EXT_INT16),
    row(&[I48, I16], EXT_INT16),
    row(&[I48, I32], EXT_INT16),
];

fn verify_cast(op: Op<'_>) -> CheckResult {
    let (from, to) = (op.operand(0).element(), op.result(0).element());
    ensure!(
        op,
        from.is_float() || to.is_float() || !(from.is_block_scaled() || to.is_block_scaled()),
        "converts block-scaled elements only to and from floats, not {from} to {to}"
    );
    check_same_shape(op, 0)
}

fn verify_rescale(op: Op<'_>) -> CheckResult {
    let input = op.operand(0);
    verify_side(op, input, 3, op.bool_attr(Name::InputUnsigned))?;
    verify_side(op, op.result(0), 4, op.bool_attr(Name::OutputUnsigned))?;
    let (scale32, found) = (op.bool_attr(Name::Scale32), op.operand(1).element());
    let expected = if scale32 { I32 } else { I16 };
    ensure!(
        op[1],
        found == expected,
        "needs {expected} multipliers when 'scale32' is {scale32}, not {found}"
    );

    let Some(shape) = input.shape() else { return Ok(()) };
    let channels = if op.bool_attr(Name::PerChannel) { shape.last().copied() } else { Some(1) };
    let channels = channels.ok_or_else(|| op.operand_error(0, "has no channels at rank 0"))?;
    for index in [1, 2] {
        let found = op.operand(index).dim(0);
        let name = || get_operand_name(op, index);
        ensure!(
            op[index],
            sizes_are_compatible(found, channels),
            "'{}' has {found} elements, but needs {channels}",
            name()
        );
    }
    Ok(())
}

/// Checks the input or the output of a rescale, with its zero point in operand `index`.
fn verify_side(op: Op<'_>, tensor: Value<'_>, index: usize, unsigned: bool) -> CheckResult {
    let (element, zero_point) = (tensor.storage(), op.operand(index));
    let (found, name) = (zero_point.storage(), || get_operand_name(op, index));
    ensure!(op, element.is_int(), "works on integers, not {element}");
    let same_width = found.is_int() && found.bit_width() == element.bit_width();
    ensure!(op[index], same_width, "'{}' has type {found}, but must have {element}", name());
    let value = zero_point.constant().and_then(|values| values.splat_int()).unwrap_or(0);
    match element.bit_width() {
        Some(8) => {}
        Some(16) if unsigned => {
            ensure!(
                op[index],
                matches!(value as u16, 0 | 32768),
                "'{}' must be 0 or 32768",
                name()
            );
        }
        _ => {
            ensure!(op[index], value == 0, "'{}' must be 0 for {element}", name());
        }
    }
    Ok(())
}

fn verify_apply_scale(op: Op<'_>) -> CheckResult {
    let mut tensors =
        (0..op.operand_count()).filter(|&i| op.operand(i).ty().is_tensor()).peekable();
    if tensors.peek().is_none() {
        ensure!(op, !op.result(0).ty().is_tensor(), "cannot make a tensor of scalars");
    }
    tensors.try_for_each(|index| check_same_shape(op, index))
}
