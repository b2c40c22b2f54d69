//! Elementwise ops of one tensor.

use reference::RefUnary;

use super::prelude::*;
use crate::Attr;

const UNARY: OpDef = OpDef {
    operands: &[OperandDef::new("input1", Constraint::TENSOR)],
    types: TypeTable::uniform(&[FLOATS]),
    verify: |op| check_same_element(op, 0).and_then(|()| check_same_shape(op, 0)),
    ..OpDef::ELEMENTWISE_UNARY
};

const ACTIVATION: OpDef =
    OpDef { operands: &[OperandDef::new("input", Constraint::TENSOR)], ..UNARY };

const TRIGONOMETRIC: OpDef = OpDef {
    operands: &[OperandDef::new(
        "input1",
        Constraint::Tensor(RankConstraint::Any, ElementConstraint::Float),
    )],
    ..UNARY
};

pub static ABS: OpDef = OpDef {
    name: "tosa.abs",
    summary: "The absolute value.",
    types: TypeTable::uniform(&[WIDE_INTS, FLOATS]),
    kernel: Some(|_| Box::new(RefUnary::Abs)),
    ..UNARY
};

pub static BITWISE_NOT: OpDef = OpDef {
    name: "tosa.bitwise_not",
    summary: "Bitwise NOT.",
    types: TypeTable::uniform(&[INTS]),
    kernel: Some(|_| Box::new(RefUnary::BitwiseNot)),
    ..UNARY
};

pub static LOGICAL_NOT: OpDef = OpDef {
    name: "tosa.logical_not",
    summary: "Logical NOT.",
    operands: &[OperandDef::new("input1", Constraint::BOOLS)],
    results: &[OperandDef::new("output", Constraint::BOOLS)],
    types: TypeTable::uniform(&[BOOLS]),
    kernel: Some(|_| Box::new(RefUnary::LogicalNot)),
    ..UNARY
};

pub static CLZ: OpDef = OpDef {
    name: "tosa.clz",
    summary: "The number of leading zero bits.",
    types: TypeTable::uniform(&[WIDE_INTS]),
    kernel: Some(|_| Box::new(RefUnary::Clz)),
    ..UNARY
};

pub static CEIL: OpDef = OpDef {
    name: "tosa.ceil",
    summary: "The element, rounded up.",
    kernel: Some(|_| Box::new(RefUnary::Ceil)),
    ..UNARY
};

pub static FLOOR: OpDef = OpDef {
    name: "tosa.floor",
    summary: "The element, rounded down.",
    kernel: Some(|_| Box::new(RefUnary::Floor)),
    ..UNARY
};

pub static EXP: OpDef = OpDef {
    name: "tosa.exp",
    summary: "The exponential.",
    kernel: Some(|_| Box::new(RefUnary::Exp)),
    ..UNARY
};

pub static LOG: OpDef = OpDef {
    name: "tosa.log",
    summary: "The natural logarithm.",
    kernel: Some(|_| Box::new(RefUnary::Log)),
    ..UNARY
};

pub static RECIPROCAL: OpDef = OpDef {
    name: "tosa.reciprocal",
    summary: "The reciprocal, `1 / x`.",
    kernel: Some(|_| Box::new(RefUnary::Reciprocal)),
    ..UNARY
};

pub static RSQRT: OpDef = OpDef {
    name: "tosa.rsqrt",
    summary: "The reciprocal square root, `1 / sqrt(x)`.",
    kernel: Some(|_| Box::new(RefUnary::Rsqrt)),
    ..UNARY
};

pub static SIN: OpDef = OpDef {
    name: "tosa.sin",
    summary: "The sine.",
    kernel: Some(|_| Box::new(RefUnary::Sin)),
    ..TRIGONOMETRIC
};

pub static COS: OpDef = OpDef {
    name: "tosa.cos",
    summary: "The cosine.",
    kernel: Some(|_| Box::new(RefUnary::Cos)),
    ..TRIGONOMETRIC
};

pub static ERF: OpDef = OpDef {
    name: "tosa.erf",
    summary: "The error function.",
    kernel: Some(|_| Box::new(RefUnary::Erf)),
    ..ACTIVATION
};

pub static SIGMOID: OpDef = OpDef {
    name: "tosa.sigmoid",
    summary: "The logistic function.",
    kernel: Some(|_| Box::new(RefUnary::Sigmoid)),
    ..ACTIVATION
};

pub static TANH: OpDef = OpDef {
    name: "tosa.tanh",
    summary: "The hyperbolic tangent.",
    kernel: Some(|_| Box::new(RefUnary::Tanh)),
    ..ACTIVATION
};

pub static CLAMP: OpDef = OpDef {
    name: "tosa.clamp",
    summary: "Clamps each element to the range from `min_val` to `max_val`.",
    attrs: &[
        AttrDef::new(Name::MinVal, AttrKind::Number),
        AttrDef::new(Name::MaxVal, AttrKind::Number),
        AttrDef::NAN_MODE,
    ],
    types: TypeTable::uniform(&[&[row(&[I8], PRO_INT), row(&[I16], EXT_INT16)], FLOATS]),
    verify: verify_clamp,
    kernel: Some(|op| {
        Box::new(reference::RefClamp {
            min: get_bound_bits(op, Name::MinVal),
            max: get_bound_bits(op, Name::MaxVal),
            nan_mode: op.nan_mode().into(),
        })
    }),
    ..ACTIVATION
};

pub static NEGATE: OpDef = OpDef {
    name: "tosa.negate",
    summary: "Negation with zero points: `output_zp - (x - input1_zp)`.",
    operands: &[
        UNARY.operands[0],
        OperandDef::new("input1_zp", Constraint::ZERO_POINT),
        OperandDef::new("output_zp", Constraint::ZERO_POINT),
    ],
    types: TypeTable::uniform(&[INTS, FLOATS]),
    verify: verify_negate,
    kernel: Some(|_| Box::new(reference::RefNegate)),
    ..UNARY
};

pub static TABLE: OpDef = OpDef {
    name: "tosa.table",
    summary: "A table lookup. An `i16` lookup interpolates linearly between entries.",
    operands: &[UNARY.operands[0], OperandDef::new("table", Constraint::rank(1))],
    types: TypeTable::new(
        &[&["input1", "table"], &["output"]],
        &[&[row(&[I8, I8], PRO_INT), row(&[I16, I32], EXT_INT16)]],
    ),
    verify: |op| check_same_shape(op, 0),
    check_spec: check_table_length,
    kernel: Some(|_| Box::new(reference::RefTable)),
    ..UNARY
};

fn get_bound_bits(op: Op<'_>, name: Name) -> u64 {
    match op.attr(name) {
        Some(Attr::Float(bits, _)) => *bits,
        _ => op.int_attr(name) as u64,
    }
}

fn verify_clamp(op: Op<'_>) -> CheckResult {
    (UNARY.verify)(op)?;
    let element = op.operand(0).storage();
    let bounds = [Name::MinVal, Name::MaxVal].map(|name| op.attr(name).unwrap_or(&Attr::Unit));
    for bound in bounds {
        ensure!(
            op,
            bound.value_type() == Some(element),
            "needs bounds of type {element}, not {bound}"
        );
        ensure!(op, !bound.as_float().is_some_and(f64::is_nan), "cannot have NaN as a bound");
    }
    let [min, max] = bounds;
    let in_order = match element {
        Type::Int(int) if int.is_unsigned() => {
            get_bound_bits(op, Name::MinVal) <= get_bound_bits(op, Name::MaxVal)
        }
        _ => min.as_int() <= max.as_int() && min.as_float() <= max.as_float(),
    };
    ensure!(op, in_order, "'min_val' is {min}, which is above the 'max_val' of {max}");
    Ok(())
}

fn verify_negate(op: Op<'_>) -> CheckResult {
    let (input, output) = (op.operand(0).storage(), op.result(0).storage());
    ensure!(op[0], input == output, "cannot turn elements of type {input} into {output}");
    check_preserves_element(op, 0)?;
    check_same_shape(op, 0)?;
    check_zero_point(op, 1, op.operand(0))?;
    check_zero_point(op, 2, op.result(0))
}

fn check_table_length(op: Op<'_>) -> CheckResult {
    let (element, found) = (op.operand(0).storage(), op.operand(1).dim(0));
    let length = match element.bit_width() {
        Some(8) => 256,
        Some(16) => 513,
        _ => return Err(op.operand_error(0, format!("looks up i8 or i16, not {element}"))),
    };
    ensure!(
        op[1],
        sizes_are_compatible(found, length),
        "needs {length} entries for {element}, not {found}"
    );
    Ok(())
}
