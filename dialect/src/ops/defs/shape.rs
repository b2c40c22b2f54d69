//! Ops that compute a `!tosa.shape`.

use reference::{RefBinary, RefUnary};

use super::prelude::*;

const SHAPE_OP: OpDef = OpDef {
    results: &[OperandDef::new("output", Constraint::SHAPE)],
    traits: Traits::pure(Traits::SHAPE),
    ..OpDef::BASE
};

const UNARY: OpDef = OpDef {
    operands: &[OperandDef::new("input", Constraint::SHAPE)],
    verify: check_same_lengths,
    ..SHAPE_OP
};

const BINARY: OpDef = OpDef {
    operands: &[
        OperandDef::new("input1", Constraint::SHAPE),
        OperandDef::new("input2", Constraint::SHAPE),
    ],
    ..UNARY
};

const ONE_I32: Constraint =
    Constraint::Tensor(RankConstraint::Single, ElementConstraint::Widths(&[32]));

pub static CONST_SHAPE: OpDef = OpDef {
    name: "tosa.const_shape",
    summary: "A constant shape.",
    attrs: &[AttrDef::new(Name::Values, AttrKind::Indices)],
    traits: SHAPE_OP.traits.union(Traits::CONSTANT),
    verify: verify_const_shape,
    ..SHAPE_OP
};

pub static DIM: OpDef = OpDef {
    name: "tosa.dim",
    summary: "The size of a tensor along an axis.",
    operands: &[OperandDef::new("input1", Constraint::NON_SCALAR)],
    attrs: &[AttrDef::AXIS],
    types: TypeTable::uniform(&[DIM_TYPES])
        .with_sets(&[TypeSets { types: &[BLOCK_SCALED], requirements: draft(&[Ext::Shape]) }]),
    verify: |op| check_result_length(op, 1).and_then(|()| check_axis_in_range(op, op.operand(0))),
    kernel: Some(|op| Box::new(reference::RefDim { axis: op.axis() })),
    ..SHAPE_OP
};

const DIM_TYPES: &[TypeRow] = &[
    row(&[BOOL], draft(&[Ext::Shape])),
    row(&[I8], draft(&[Ext::Shape])),
    row(&[I16], draft(&[Ext::Shape])),
    row(&[I32], draft(&[Ext::Shape])),
    row(&[F16], draft(&[Ext::Shape])),
    row(&[F32], draft(&[Ext::Shape])),
    row(&[I64], draft(&[Ext::Int64, Ext::Shape])),
    row(&[BF16], draft(&[Ext::Bf16, Ext::Shape])),
    row(&[E4M3], draft(&[Ext::Fp8E4M3, Ext::Shape])),
    row(&[E5M2], draft(&[Ext::Fp8E5M2, Ext::Shape])),
    row(&[E2M1], draft(&[Ext::Mxfp, Ext::Shape])),
    row(&[E2M3], draft(&[Ext::Mxfp, Ext::Shape])),
    row(&[E3M2], draft(&[Ext::Mxfp, Ext::Shape])),
    row(&[E8M0], draft(&[Ext::Mxfp, Ext::Shape])),
    row(&[MXINT8], draft(&[Ext::Mxfp, Ext::Shape])),
];

pub static CONCAT_SHAPE: OpDef = OpDef {
    name: "tosa.concat_shape",
    summary: "Concatenates shapes.",
    operands: &[OperandDef::variadic("input", Constraint::SHAPE)],
    verify: |op| check_result_length(op, op.operands().map(get_shape_length).sum()),
    kernel: Some(|_| Box::new(reference::RefConcat { axis: 0 })),
    ..SHAPE_OP
};

pub static SLICE_SHAPE: OpDef = OpDef {
    name: "tosa.slice_shape",
    summary: "Extracts `size` entries of a shape, beginning at `start`.",
    operands: &[
        UNARY.operands[0],
        OperandDef::new("start", ONE_I32),
        OperandDef::new("size", ONE_I32),
    ],
    verify: verify_slice_shape,
    kernel: Some(|_| Box::new(reference::RefSlice)),
    ..SHAPE_OP
};

pub static ADD_SHAPE: OpDef = OpDef {
    name: "tosa.add_shape",
    summary: "The sums of sizes.",
    kernel: Some(|_| Box::new(RefBinary::Add)),
    ..BINARY
};

pub static SUB_SHAPE: OpDef = OpDef {
    name: "tosa.sub_shape",
    summary: "The differences of sizes.",
    kernel: Some(|_| Box::new(RefBinary::Sub)),
    ..BINARY
};

pub static MUL_SHAPE: OpDef = OpDef {
    name: "tosa.mul_shape",
    summary: "The products of sizes.",
    kernel: Some(|_| Box::new(reference::RefMul)),
    ..BINARY
};

pub static DIV_CEIL_SHAPE: OpDef = OpDef {
    name: "tosa.div_ceil_shape",
    summary: "The quotients of sizes, rounded up.",
    kernel: Some(|_| Box::new(RefBinary::DivCeil)),
    ..BINARY
};

pub static DIV_FLOOR_SHAPE: OpDef = OpDef {
    name: "tosa.div_floor_shape",
    summary: "The quotients of sizes, rounded down.",
    kernel: Some(|_| Box::new(RefBinary::DivFloor)),
    ..BINARY
};

pub static MOD_SHAPE: OpDef = OpDef {
    name: "tosa.mod_shape",
    summary: "The remainders of sizes.",
    kernel: Some(|_| Box::new(RefBinary::Mod)),
    ..BINARY
};

pub static MAX_SHAPE: OpDef = OpDef {
    name: "tosa.max_shape",
    summary: "The elementwise maximum of two shapes.",
    kernel: Some(|op| Box::new(reference::RefMaximum { nan_mode: op.nan_mode().into() })),
    ..BINARY
};

pub static MIN_SHAPE: OpDef = OpDef {
    name: "tosa.min_shape",
    summary: "The elementwise minimum of two shapes.",
    kernel: Some(|op| Box::new(reference::RefMinimum { nan_mode: op.nan_mode().into() })),
    ..BINARY
};

pub static EXP2_SHAPE: OpDef = OpDef {
    name: "tosa.exp2_shape",
    summary: "Two to the power of each size.",
    kernel: Some(|_| Box::new(RefUnary::Exp2)),
    ..UNARY
};

pub static LOG2_CEIL_SHAPE: OpDef = OpDef {
    name: "tosa.log2_ceil_shape",
    summary: "The binary logarithms of sizes, rounded up.",
    kernel: Some(|_| Box::new(RefUnary::Log2Ceil)),
    ..UNARY
};

pub static LOG2_FLOOR_SHAPE: OpDef = OpDef {
    name: "tosa.log2_floor_shape",
    summary: "The binary logarithms of sizes, rounded down.",
    kernel: Some(|_| Box::new(RefUnary::Log2Floor)),
    ..UNARY
};

pub static ASSERT_EQUAL_SHAPE: OpDef = OpDef {
    name: "tosa.assert_equal_shape",
    summary: "Requires two shapes to be equal or, with `allow_broadcast`, to broadcast.",
    operands: BINARY.operands,
    results: &[],
    attrs: &[AttrDef::new(Name::AllowBroadcast, AttrKind::Bool)],
    traits: Traits::empty(),
    verify: |op| {
        let (left, right) = (op.operand(0).ty(), op.operand(1).ty());
        ensure!(op[1], left == right, "cannot compare a {left} with a {right}");
        Ok(())
    },
    check_spec: check_shapes_are_equal,
    ..OpDef::BASE
};

fn check_shapes_are_equal(op: Op<'_>) -> CheckResult {
    let [Some(left), Some(right)] = [0, 1].map(|index| get_constant_shape(op.operand(index)))
    else {
        return Ok(());
    };
    let allows_broadcast = op.bool_attr(Name::AllowBroadcast);
    let is_equal = |(&a, &b): (&i64, &i64)| a == b || (allows_broadcast && (a == 1 || b == 1));
    ensure!(
        op,
        left.iter().zip(&right).all(is_equal),
        "fails for the shapes {left:?} and {right:?}"
    );
    Ok(())
}

fn check_result_length(op: Op<'_>, length: usize) -> CheckResult {
    let result = op.result(0);
    ensure!(
        op,
        get_shape_length(result) == length,
        "gives a !tosa.shape<{length}>, not a {}",
        result.ty()
    );
    Ok(())
}

fn check_same_lengths(op: Op<'_>) -> CheckResult {
    op.operands().try_for_each(|operand| check_result_length(op, get_shape_length(operand)))
}

fn verify_const_shape(op: Op<'_>) -> CheckResult {
    let Some(values) = op.constant() else { return Ok(()) };
    ensure!(
        op,
        values.ty().rank() == Some(1),
        "'values' must have rank 1, not be a {}",
        values.ty()
    );
    // `mlir-opt` lets the empty shape have one size.
    if values.element_count() == 1 && get_shape_length(op.result(0)) == 0 {
        return Ok(());
    }
    check_result_length(op, values.element_count())
}

fn verify_slice_shape(op: Op<'_>) -> CheckResult {
    let [start, size] = [1, 2].map(|index| op.operand(index).constant()?.splat_int());
    if let Some(start) = start {
        ensure!(op[1], start >= 0, "'start' is {start}, but cannot be negative");
    }
    let Some(size) = size else { return Ok(()) };
    ensure!(op[2], size > 0, "'size' is {size}, but must be positive");
    check_result_length(op, size as usize)?;
    let length = get_shape_length(op.operand(0)) as i64;
    let fits = start.is_none_or(|start| start.saturating_add(size) <= length);
    ensure!(op[2], fits, "reaches past the end of a shape of {length} sizes");
    Ok(())
}
