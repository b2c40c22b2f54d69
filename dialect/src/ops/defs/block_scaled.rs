//! The casts and data movement ops that take the values and the scales of a block-scaled tensor as two
//! tensors. They are from drafts of TOSA 1.1, whose release has the element type `!tosa.block_scaled`.

use super::indexed::{INDICES, ROW_COUNT, infer_row_gather_shape, verify_row_gather};
use super::layout::{infer_reshape_shape, verify_reshape};
use super::prelude::*;
use crate::{Value, compute_scale_shape};

pub(super) const PLANAR: OpDef =
    OpDef { attrs: &[AttrDef::new(Name::BlockSize, AttrKind::BlockSize)], ..OpDef::BASE };

pub(super) const fn define_data(name: &'static str, ranks: RankConstraint) -> OperandDef {
    OperandDef::new(name, Constraint::Tensor(ranks, ElementConstraint::BlockData))
}

pub(super) const fn define_scales(name: &'static str, ranks: RankConstraint) -> OperandDef {
    OperandDef::new(name, Constraint::Tensor(ranks, ElementConstraint::BlockScale))
}

pub static CAST_FROM_BLOCK_SCALED: OpDef = OpDef {
    name: "tosa.cast_from_block_scaled",
    summary: "Converts block-scaled data to floats.",
    operands: &[
        define_data("input_data", RankConstraint::Positive),
        define_scales("input_scale", RankConstraint::Positive),
    ],
    results: &[OperandDef::new("output_data", Constraint::NON_SCALAR)],
    types: TypeTable::new(
        &[&["input_data"], &["output_data"]],
        &[WITH_F32, WITH_BF16, &[row(&[E2M1, BF16], MXFP_AND_BF16)]],
    ),
    verify: |op| {
        check_same_shape(op, 0).and_then(|()| verify_scales(op, op.operand(0), op.operand(1)))
    },
    shape: ShapeRule::FromTypes(get_input_shape),
    kernel: Some(|_| Box::new(reference::RefCastFromBlockScaled)),
    ..PLANAR
};

pub static CAST_TO_BLOCK_SCALED: OpDef = OpDef {
    name: "tosa.cast_to_block_scaled",
    summary: "Converts floats to block-scaled data and its scales.",
    operands: &[OperandDef::new("input_data", Constraint::NON_SCALAR)],
    results: &[
        define_data("output_data", RankConstraint::Positive),
        define_scales("output_scale", RankConstraint::Positive),
    ],
    types: TypeTable::new(
        &[&["output_data"], &["input_data"]],
        &[WITH_F32, WITH_BF16, &[row(&[E2M1, BF16], EXT_MXFP)]],
    ),
    verify: |op| {
        check_same_shape(op, 0)?;
        check_whole_blocks(op, op.operand(0).ty())?;
        verify_scales(op, op.result(0), op.result(1))
    },
    shape: SPLIT_INPUT_SHAPE,
    kernel: Some(|_| Box::new(reference::RefCastToBlockScaled)),
    ..PLANAR
};

pub static RESHAPE_BLOCK_SCALED: OpDef = OpDef {
    name: "tosa.reshape_block_scaled",
    summary: "A `reshape` of block-scaled data and its scales.",
    operands: &[
        define_data("input_data", RankConstraint::Positive),
        define_scales("input_scale", RankConstraint::Positive),
        OperandDef::new("new_value_shape", Constraint::SHAPE),
    ],
    results: CAST_TO_BLOCK_SCALED.results,
    types: TypeTable::new(&[&["input_data", "output_data"]], &[DATA_TYPES]),
    verify: |op| verify_reshape(op).and_then(|()| verify_all_scales(op)),
    shape: ShapeRule::PerResult(|op, sizes, result| {
        Some(select_part(infer_reshape_shape(op, sizes)?, result))
    }),
    ..PLANAR
};

pub static ROW_GATHER_BLOCK_SCALED: OpDef = OpDef {
    name: "tosa.row_gather_block_scaled",
    summary: "A `row_gather` of block-scaled data and its scales.",
    operands: &[
        define_data("input_data", RankConstraint::Exactly(3)),
        define_scales("input_scale", RankConstraint::Exactly(3)),
        INDICES,
        ROW_COUNT,
    ],
    verify: |op| verify_row_gather(op).and_then(|()| verify_all_scales(op)),
    shape: ShapeRule::PerResult(|op, _, result| {
        Some(select_part(infer_row_gather_shape(op), result))
    }),
    ..RESHAPE_BLOCK_SCALED
};

pub static COMPOSE_BLOCK_SCALED: OpDef = OpDef {
    name: "tosa.compose_block_scaled",
    summary: "Combines block-scaled data and its scales into one tensor.",
    operands: CAST_FROM_BLOCK_SCALED.operands,
    results: &[OperandDef::new("output", COMBINED)],
    attrs: &[AttrDef::new(Name::BlockShape, AttrKind::BlockShape)],
    verify: |op| verify_parts(op, op.result(0), [op.operand(0), op.operand(1)]),
    shape: ShapeRule::FromTypes(get_input_shape),
    ..OpDef::BASE
};

pub static DECOMPOSE_BLOCK_SCALED: OpDef = OpDef {
    name: "tosa.decompose_block_scaled",
    summary: "Splits a block-scaled tensor into its data and its scales.",
    operands: &[OperandDef::new("input", COMBINED)],
    results: CAST_TO_BLOCK_SCALED.results,
    verify: |op| verify_parts(op, op.operand(0), [op.result(0), op.result(1)]),
    shape: SPLIT_INPUT_SHAPE,
    ..OpDef::BASE
};

const COMBINED: Constraint =
    Constraint::Tensor(RankConstraint::Positive, ElementConstraint::BlockScaled);

const SPLIT_INPUT_SHAPE: ShapeRule =
    ShapeRule::PerResult(|op, _, result| Some(select_part(get_input_shape(op)?, result)));

const DATA_TYPES: &[TypeRow] = &[
    row(&[E2M1], EXT_MXFP),
    row(&[E2M3], EXT_MXFP),
    row(&[E3M2], EXT_MXFP),
    row(&[E4M3], EXT_MXFP),
    row(&[E5M2], EXT_MXFP),
    row(&[MXINT8], EXT_MXFP),
];

const MXFP_AND_BF16: crate::ops::Requirements = draft(&[Ext::Bf16, Ext::Mxfp]);

pub(super) const WITH_F32: &[TypeRow] = &[
    row(&[E2M1, F32], EXT_MXFP),
    row(&[E2M3, F32], EXT_MXFP),
    row(&[E3M2, F32], EXT_MXFP),
    row(&[E4M3, F32], EXT_MXFP),
    row(&[E5M2, F32], EXT_MXFP),
    row(&[MXINT8, F32], EXT_MXFP),
];

const WITH_BF16: &[TypeRow] = &[
    row(&[E2M3, BF16], MXFP_AND_BF16),
    row(&[E3M2, BF16], MXFP_AND_BF16),
    row(&[E4M3, BF16], MXFP_AND_BF16),
    row(&[E5M2, BF16], MXFP_AND_BF16),
    row(&[MXINT8, BF16], MXFP_AND_BF16),
];

/// Returns `shape` for the data, which is result 0, and the shape of its scales for result 1.
fn select_part(shape: Dims, result: usize) -> Dims {
    if result == 0 { shape } else { compute_scale_shape(&shape) }
}

fn verify_parts(op: Op<'_>, combined: Value<'_>, [data, scales]: [Value<'_>; 2]) -> CheckResult {
    let (combined, actual) = (combined.ty(), data.ty());
    let fits = combined.split_block_scaled().is_some_and(|parts| parts[0].is_compatible(actual));
    ensure!(op, fits, "has data of type {actual} for a {combined}");
    verify_scales(op, data, scales)
}

fn verify_all_scales(op: Op<'_>) -> CheckResult {
    verify_scales(op, op.operand(0), op.operand(1))?;
    verify_scales(op, op.result(0), op.result(1))
}

pub(super) fn verify_scales(op: Op<'_>, data: Value<'_>, scales: Value<'_>) -> CheckResult {
    check_whole_blocks(op, data.ty())?;
    if let Some((expected, found)) = data.shape().map(compute_scale_shape).zip(scales.shape()) {
        ensure!(
            op,
            shapes_are_compatible(&expected, found),
            "needs scales of shape {}, not {}",
            DisplayShape(&expected),
            DisplayShape(found)
        );
    }
    Ok(())
}
