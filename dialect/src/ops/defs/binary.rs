//! Elementwise ops of two or three tensors, which broadcast.

use reference::{RefBinary, RefCompare};

use super::prelude::*;

const BINARY: OpDef = OpDef {
    operands: &[
        OperandDef::new("input1", Constraint::TENSOR),
        OperandDef::new("input2", Constraint::TENSOR),
    ],
    traits: Traits::pure(Traits::ELEMENTWISE),
    data_operands: 2,
    verify: |op| {
        check_same_element(op, 0)?;
        check_same_element(op, 1)?;
        verify_broadcast(op)
    },
    shape: ShapeRule::FromTypes(infer_broadcast_shape),
    ..OpDef::BASE
};

const COMMUTATIVE: OpDef = OpDef { traits: BINARY.traits.union(Traits::COMMUTATIVE), ..BINARY };

const LOGICAL: OpDef = OpDef {
    operands: &[
        OperandDef::new("input1", Constraint::BOOLS),
        OperandDef::new("input2", Constraint::BOOLS),
    ],
    results: &[OperandDef::new("output", Constraint::BOOLS)],
    types: TypeTable::uniform(&[BOOLS]),
    ..COMMUTATIVE
};

const COMPARISON: OpDef = OpDef {
    results: LOGICAL.results,
    types: TypeTable::new(&[&["input1", "input2"]], &[WIDE_INTS, FLOATS]),
    verify: |op| {
        check_same_operand_elements(op)?;
        verify_broadcast(op)
    },
    ..BINARY
};

/// The types of index arithmetic, which both profiles support.
const INDICES: &[TypeRow] = &[row(&[I32], PRO_ANY), row(&[I64], EXT_INT64)];
const SHIFTABLE: TypeTable =
    TypeTable::uniform(&[&[row(&[I8], PRO_ANY), row(&[I16], PRO_ANY)], INDICES]);
const DIVISIBLE: Constraint =
    Constraint::Tensor(RankConstraint::Any, ElementConstraint::Widths(&[32, 64]));

pub static ADD: OpDef = OpDef {
    name: "tosa.add",
    summary: "The sum.",
    types: TypeTable::uniform(&[INDICES, FLOATS]),
    kernel: Some(|_| Box::new(RefBinary::Add)),
    ..COMMUTATIVE
};

pub static SUB: OpDef = OpDef {
    name: "tosa.sub",
    summary: "The difference.",
    types: TypeTable::uniform(&[INDICES, FLOATS]),
    kernel: Some(|_| Box::new(RefBinary::Sub)),
    ..BINARY
};

pub static MUL: OpDef = OpDef {
    name: "tosa.mul",
    summary: "The product. An `i32` product is shifted right by `shift`, with rounding.",
    operands: &[
        BINARY.operands[0],
        BINARY.operands[1],
        OperandDef::new(
            "shift",
            Constraint::Tensor(RankConstraint::Single, ElementConstraint::Widths(&[8])),
        ),
    ],
    types: TypeTable::new(
        &[&["input1", "input2"], &["output"]],
        &[&[
            row(&[I8, I32], PRO_INT),
            row(&[I16, I32], PRO_INT),
            row(&[I32, I32], PRO_ANY),
            row(&[I64, I64], EXT_INT64),
            row(&[F16, F16], PRO_FP),
            row(&[F32, F32], PRO_FP),
            row(&[BF16, BF16], EXT_BF16),
        ]],
    ),
    verify: verify_mul,
    kernel: Some(|_| Box::new(reference::RefMul)),
    ..BINARY
};

pub static INTDIV: OpDef = OpDef {
    name: "tosa.intdiv",
    summary: "The quotient of integers, rounded toward zero.",
    operands: &[OperandDef::new("input1", DIVISIBLE), OperandDef::new("input2", DIVISIBLE)],
    results: &[OperandDef::new("output", DIVISIBLE)],
    types: TypeTable::uniform(&[INDICES]),
    kernel: Some(|_| Box::new(RefBinary::IntDiv)),
    ..BINARY
};

pub static POW: OpDef = OpDef {
    name: "tosa.pow",
    summary: "The first operand to the power of the second.",
    types: TypeTable::uniform(&[FLOATS]),
    kernel: Some(|_| Box::new(RefBinary::Pow)),
    ..BINARY
};

pub static MAXIMUM: OpDef = OpDef {
    name: "tosa.maximum",
    summary: "The elementwise maximum.",
    attrs: &[AttrDef::NAN_MODE],
    types: TypeTable::uniform(&[WIDE_INTS, FLOATS]),
    kernel: Some(|op| Box::new(reference::RefMaximum { nan_mode: op.nan_mode().into() })),
    ..COMMUTATIVE
};

pub static MINIMUM: OpDef = OpDef {
    name: "tosa.minimum",
    summary: "The elementwise minimum.",
    attrs: &[AttrDef::NAN_MODE],
    types: TypeTable::uniform(&[WIDE_INTS, FLOATS]),
    kernel: Some(|op| Box::new(reference::RefMinimum { nan_mode: op.nan_mode().into() })),
    ..COMMUTATIVE
};

pub static BITWISE_AND: OpDef = OpDef {
    name: "tosa.bitwise_and",
    summary: "Bitwise AND.",
    types: TypeTable::uniform(&[INTS]),
    kernel: Some(|_| Box::new(RefBinary::And)),
    ..COMMUTATIVE
};

pub static BITWISE_OR: OpDef = OpDef {
    name: "tosa.bitwise_or",
    summary: "Bitwise OR.",
    types: TypeTable::uniform(&[INTS]),
    kernel: Some(|_| Box::new(RefBinary::Or)),
    ..COMMUTATIVE
};

pub static BITWISE_XOR: OpDef = OpDef {
    name: "tosa.bitwise_xor",
    summary: "Bitwise exclusive OR.",
    types: TypeTable::uniform(&[INTS]),
    kernel: Some(|_| Box::new(RefBinary::Xor)),
    ..COMMUTATIVE
};

pub static LOGICAL_AND: OpDef = OpDef {
    name: "tosa.logical_and",
    summary: "Logical AND.",
    kernel: Some(|_| Box::new(RefBinary::And)),
    ..LOGICAL
};

pub static LOGICAL_OR: OpDef = OpDef {
    name: "tosa.logical_or",
    summary: "Logical OR.",
    kernel: Some(|_| Box::new(RefBinary::Or)),
    ..LOGICAL
};

pub static LOGICAL_XOR: OpDef = OpDef {
    name: "tosa.logical_xor",
    summary: "Logical exclusive OR.",
    kernel: Some(|_| Box::new(RefBinary::Xor)),
    ..LOGICAL
};

pub static LOGICAL_LEFT_SHIFT: OpDef = OpDef {
    name: "tosa.logical_left_shift",
    summary: "Shifts `input1` left by `input2` bits.",
    types: SHIFTABLE,
    kernel: Some(|_| Box::new(RefBinary::LeftShift)),
    ..BINARY
};

pub static LOGICAL_RIGHT_SHIFT: OpDef = OpDef {
    name: "tosa.logical_right_shift",
    summary: "Shifts `input1` right by `input2` bits, filling with zeros.",
    types: SHIFTABLE,
    kernel: Some(|_| Box::new(RefBinary::LogicalRightShift)),
    ..BINARY
};

pub static ARITHMETIC_RIGHT_SHIFT: OpDef = OpDef {
    name: "tosa.arithmetic_right_shift",
    summary: "Shifts `input1` right by `input2` bits, with sign extension and optional rounding.",
    attrs: &[AttrDef::new(Name::Round, AttrKind::Bool)],
    types: TypeTable::uniform(&[INTS]),
    kernel: Some(|op| {
        Box::new(if op.bool_attr(Name::Round) {
            RefBinary::RoundingRightShift
        } else {
            RefBinary::ArithmeticRightShift
        })
    }),
    ..BINARY
};

pub static EQUAL: OpDef = OpDef {
    name: "tosa.equal",
    summary: "The comparison `input1 == input2`.",
    traits: COMMUTATIVE.traits,
    kernel: Some(|_| Box::new(RefCompare::Equal)),
    ..COMPARISON
};

pub static GREATER: OpDef = OpDef {
    name: "tosa.greater",
    summary: "The comparison `input1 > input2`.",
    kernel: Some(|_| Box::new(RefCompare::Greater)),
    ..COMPARISON
};

pub static GREATER_EQUAL: OpDef = OpDef {
    name: "tosa.greater_equal",
    summary: "The comparison `input1 >= input2`.",
    kernel: Some(|_| Box::new(RefCompare::GreaterEqual)),
    ..COMPARISON
};

pub static SELECT: OpDef = OpDef {
    name: "tosa.select",
    summary: "`input2` where `input1` is true, and `input3` elsewhere.",
    operands: &[
        OperandDef::new("input1", Constraint::BOOLS),
        OperandDef::new("input2", Constraint::TENSOR),
        OperandDef::new("input3", Constraint::TENSOR),
    ],
    data_operands: 3,
    types: TypeTable::new(&[&["input2", "input3", "output"]], &[BOOLS, INTS, FLOATS]),
    verify: |op| {
        check_preserves_element(op, 1)?;
        check_preserves_element(op, 2)?;
        verify_broadcast(op)
    },
    kernel: Some(|_| Box::new(reference::RefSelect)),
    ..BINARY
};

fn infer_broadcast_shape(op: Op<'_>) -> Option<Dims> {
    let count = op.def().data_operands;
    op.operands().take(count).all(|operand| operand.rank().is_some()).then_some(())?;
    broadcast_operands(op, count).ok()
}

/// Returns the broadcast shape of the operands, at the result's rank. Unlike `mlir-opt`, this
/// accepts operands of different ranks, as older releases did.
fn check_broadcast_shape(op: Op<'_>) -> Result<Dims, crate::Diagnostic> {
    let count = op.def().data_operands;
    let mut shape = broadcast_operands(op, count).map_err(|index| {
        let shapes = op.operands().take(count).filter_map(|operand| operand.shape());
        let shapes: Vec<_> = shapes.map(|shape| DisplayShape(shape).to_string()).collect();
        op.operand_error(index, format!("cannot broadcast the shapes {}", shapes.join(" and ")))
    })?;
    if let Some(rank) = op.result(0).rank() {
        if op.operands().take(count).any(|operand| operand.rank().is_none()) {
            shape.insert_many(0, (shape.len()..rank).map(|_| DYNAMIC));
        }
        let found = shape.len();
        ensure!(op, found == rank, "has operands of rank {found}, but a result of rank {rank}");
    }
    Ok(shape)
}

fn verify_broadcast(op: Op<'_>) -> CheckResult {
    let result = op.result(0).shape();
    if op.operands().all(|operand| operand.shape() == result) {
        return Ok(());
    }
    check_result_shape(op, 0, &check_broadcast_shape(op)?)
}

fn check_same_operand_elements(op: Op<'_>) -> CheckResult {
    let (first, second) = (op.operand(0).element(), op.operand(1).element());
    ensure!(op[1], first == second, "has operands of two element types, {first} and {second}");
    Ok(())
}

fn verify_mul(op: Op<'_>) -> CheckResult {
    check_same_operand_elements(op)?;
    match (op.operand(0).element(), op.result(0).element()) {
        (Type::Int(input), Type::Int(output)) => {
            ensure!(op, input.width <= output.width, "has a result narrower than its operands");
        }
        (element, _) => {
            check_same_element(op, 0)?;
            ensure!(op[2], may_be_zero(op.operand(2)), "'shift' must be 0 for {element}");
        }
    }
    check_broadcast_shape(op).map(drop)
}
