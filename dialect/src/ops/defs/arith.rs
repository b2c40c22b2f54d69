//! The elementwise ops of the `arith` dialect. The op table gives each definition its names.

use super::neighbor::{CAST, VALUE, define_format, verify_cast};
use super::prelude::*;
use crate::ops::Directive::{
    self, AttrDict, Enum, FirstOperandType, Keyword, OperandTypes, Operands, ResultTypes,
    SelectTypes, Token,
};
use crate::ops::{Implied, OpFormat};

const FAST_MATH: AttrDef = AttrDef::optional(Name::FastMath, AttrKind::Any);
const OVERFLOW: AttrDef = AttrDef::optional(Name::OverflowFlags, AttrKind::Any);
const PREDICATE: AttrDef = AttrDef::new(Name::Predicate, AttrKind::Number);

const FAST_MATH_FLAGS: Directive = define_fast_math(true);
const OVERFLOW_FLAGS: Directive =
    Directive::Flags { name: Name::OverflowFlags, keyword: "overflow", is_default_stored: true };

const FLOAT_PREDICATES: &[&str] = &[
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule",
    "une", "uno", "true",
];
const INT_PREDICATES: &[&str] =
    &["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
const ROUNDING_MODES: &[&str] =
    &["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"];

const fn define_fast_math(is_default_stored: bool) -> Directive {
    Directive::Flags { name: Name::FastMath, keyword: "fastmath", is_default_stored }
}

/// The format `%operands clauses : type`, or with `to`, `%operand clauses : type to type`.
macro_rules! clause_format {
    (to $(, $clause:expr)*) => {
        Some(&define_format(&[
            Token(" "), Operands, $($clause,)* AttrDict, OperandTypes, Token(" to "), ResultTypes,
        ]))
    };
    ($($clause:expr),*) => {
        Some(&define_format(&[Token(" "), Operands, $($clause,)* AttrDict, FirstOperandType]))
    };
}

pub const FLOAT_UNARY: OpDef = OpDef {
    attrs: &[FAST_MATH],
    format: clause_format!(FAST_MATH_FLAGS),
    verify: |op| check_operand_class(op, "floats", Type::is_float),
    ..CAST
};

pub const FLOAT_BINARY: OpDef = OpDef { operands: &[VALUE, VALUE], ..FLOAT_UNARY };

pub const INT_BINARY: OpDef = OpDef {
    operands: &[VALUE, VALUE],
    format: clause_format!(),
    verify: |op| {
        check_operand_class(op, "signless integers", |ty| is_signless(ty) || ty == Type::Index)
    },
    ..CAST
};

pub const WRAPPING_BINARY: OpDef =
    OpDef { attrs: &[OVERFLOW], format: clause_format!(OVERFLOW_FLAGS), ..INT_BINARY };

pub const EXACT_BINARY: OpDef = OpDef {
    attrs: &[AttrDef::optional(Name::IsExact, AttrKind::Unit)],
    format: clause_format!(Keyword(Name::IsExact, "exact")),
    ..INT_BINARY
};

pub const CMPF: OpDef = OpDef {
    attrs: &[PREDICATE, FAST_MATH],
    format: Some(&OpFormat {
        result_type: Implied::Bools,
        ..define_format(&[
            Enum(Name::Predicate, I64, FLOAT_PREDICATES),
            Token(", "),
            Operands,
            FAST_MATH_FLAGS,
            AttrDict,
            FirstOperandType,
        ])
    }),
    ..FLOAT_BINARY
};

pub const CMPI: OpDef = OpDef {
    attrs: &[PREDICATE],
    format: Some(&OpFormat {
        result_type: Implied::Bools,
        ..define_format(&[
            Enum(Name::Predicate, I64, INT_PREDICATES),
            Token(", "),
            Operands,
            AttrDict,
            FirstOperandType,
        ])
    }),
    ..INT_BINARY
};

pub const SELECT: OpDef = OpDef {
    operands: &[VALUE, VALUE, VALUE],
    format: Some(&define_format(&[Token(" "), Operands, AttrDict, SelectTypes])),
    verify: |op| {
        let (actual, shaped) = (op.operand(0).ty(), Implied::Bools.derive_type(op.result(0).ty()));
        ensure!(op[0], actual == BOOL || actual == shaped, "cannot have a condition of {actual}");
        Ok(())
    },
    ..CAST
};

pub const INT_EXTENSION: OpDef =
    OpDef { verify: |op| verify_cast(op, |from, to| is_wider(to, from, is_signless)), ..CAST };

pub const TRUNCI: OpDef = OpDef {
    attrs: &[OVERFLOW],
    format: clause_format!(to, OVERFLOW_FLAGS),
    verify: |op| verify_cast(op, |from, to| is_wider(from, to, is_signless)),
    ..CAST
};

pub const EXTF: OpDef = OpDef {
    attrs: &[FAST_MATH],
    format: clause_format!(to, define_fast_math(false)),
    verify: |op| verify_cast(op, |from, to| is_wider(to, from, Type::is_float)),
    ..CAST
};

pub const TRUNCF: OpDef = OpDef {
    attrs: &[FAST_MATH, AttrDef::optional(Name::TruncationRounding, AttrKind::I32)],
    format: clause_format!(
        to,
        Enum(Name::TruncationRounding, I32, ROUNDING_MODES),
        define_fast_math(false)
    ),
    verify: |op| verify_cast(op, |from, to| is_wider(from, to, Type::is_float)),
    ..CAST
};

pub const INT_TO_FLOAT: OpDef =
    OpDef { verify: |op| verify_cast(op, |from, to| is_signless(from) && to.is_float()), ..CAST };

pub const FLOAT_TO_INT: OpDef =
    OpDef { verify: |op| verify_cast(op, |from, to| from.is_float() && is_signless(to)), ..CAST };

pub const INDEX_CAST: OpDef = OpDef {
    verify: |op| {
        verify_cast(op, |from, to| match (from, to) {
            (Type::Index, other) | (other, Type::Index) => is_signless(other),
            _ => false,
        })
    },
    ..CAST
};

pub const BITCAST: OpDef =
    OpDef { verify: |op| verify_cast(op, |from, to| from.bit_width() == to.bit_width()), ..CAST };

fn is_signless(ty: Type) -> bool {
    matches!(ty, Type::Int(int) if ty == Type::int(int.width))
}

fn is_wider(wide: Type, narrow: Type, is_in_class: fn(Type) -> bool) -> bool {
    is_in_class(wide) && is_in_class(narrow) && wide.bit_width() > narrow.bit_width()
}

fn check_operand_class(op: Op<'_>, class: &str, is_in_class: fn(Type) -> bool) -> CheckResult {
    let element = op.operand(0).element();
    let fits = matches!(element, Type::Opaque(_)) || is_in_class(element);
    ensure!(op[0], fits, "needs {class}, not {element}");
    Ok(())
}
