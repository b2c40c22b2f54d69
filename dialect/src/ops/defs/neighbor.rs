//! The ops of the `tensor`, `shape`, `quant` and `builtin` dialects that exporters leave next to TOSA
//! ops. The op table gives each definition its name.

use super::prelude::*;
use crate::Attr;
use crate::ops::Directive::{
    self, AttrDict, FirstOperand, FirstOperandType, OperandTypes, Operands, OutputShape,
    ResultTypes, Signature, Token,
};
use crate::ops::{Implied, OpFormat};

pub(super) const VALUE: OperandDef = OperandDef::new("operand", Constraint::Any);
const VALUES: OperandDef = OperandDef::variadic("operands", Constraint::Any);
const REASSOCIATION: AttrDef = AttrDef::new(Name::Reassociation, AttrKind::Any);

/// Returns a format in which every omitted type equals the written one.
pub(super) const fn define_format(directives: &'static [Directive]) -> OpFormat {
    OpFormat {
        directives,
        operand_type: Implied::Same,
        result_type: Implied::Same,
        result_name: None,
    }
}

/// Returns a format in which every omitted type is `index`.
const fn define_indexed_format(name: &'static str, directives: &'static [Directive]) -> OpFormat {
    let (operand_type, result_type) = (Implied::Index, Implied::Index);
    OpFormat { directives, operand_type, result_type, result_name: Some(name) }
}

/// `%operand : type to type`.
pub(super) const CAST: OpDef = OpDef {
    operands: &[VALUE],
    results: &[OperandDef::new("result", Constraint::Any)],
    format: Some(&define_format(&[
        Token(" "),
        Operands,
        AttrDict,
        OperandTypes,
        Token(" to "),
        ResultTypes,
    ])),
    ..OpDef::BASE
};

pub const EMPTY: OpDef = OpDef {
    operands: &[VALUES],
    format: Some(&OpFormat {
        operand_type: Implied::Index,
        ..define_format(&[Token("("), Operands, Token(")"), AttrDict, Token(" : "), ResultTypes])
    }),
    verify: |op| {
        let ty = op.result(0).ty();
        let expected =
            ty.shape().map(|shape| shape.iter().filter(|&&size| size == DYNAMIC).count());
        let actual = op.operand_count();
        ensure!(op, expected == Some(actual), "cannot create a {ty} from {actual} dynamic sizes");
        Ok(())
    },
    ..CAST
};

pub const DIM: OpDef = OpDef {
    operands: &[VALUE, VALUE],
    format: Some(&define_indexed_format(
        "dim",
        &[AttrDict, Token(" "), Operands, FirstOperandType],
    )),
    verify: check_source_is_tensor,
    ..CAST
};

pub const RANK: OpDef = OpDef {
    format: Some(&define_indexed_format(
        "rank",
        &[Token(" "), Operands, AttrDict, FirstOperandType],
    )),
    verify: check_source_is_tensor,
    ..CAST
};

pub const EXTRACT: OpDef = OpDef {
    operands: &[VALUE, VALUES],
    format: Some(&OpFormat {
        result_type: Implied::Element,
        ..define_indexed_format(
            "extracted",
            &[FirstOperand, Token("["), Operands, Token("]"), AttrDict, FirstOperandType],
        )
    }),
    verify: |op| {
        let (ty, count) = (op.operand(0).ty(), op.operand_count() - 1);
        ensure!(op, ty.rank() == Some(count), "cannot index {ty} with {count} indices");
        Ok(())
    },
    ..CAST
};

pub const FROM_ELEMENTS: OpDef = OpDef {
    operands: &[VALUES],
    format: Some(&OpFormat {
        operand_type: Implied::Element,
        result_name: Some("from_elements"),
        ..define_format(&[Token(" "), Operands, AttrDict, Token(" : "), ResultTypes])
    }),
    verify: |op| {
        let (ty, count) = (op.result(0).ty(), op.operand_count());
        ensure!(op, ty.element_count() == Some(count), "cannot fill {ty} with {count} elements");
        Ok(())
    },
    ..CAST
};

pub const RESHAPE: OpDef = OpDef {
    operands: &[VALUE, VALUE],
    format: Some(&define_indexed_format(
        "reshape",
        &[FirstOperand, Token("("), Operands, Token(")"), AttrDict, Signature],
    )),
    verify: verify_reshape,
    ..CAST
};

pub const COLLAPSE_SHAPE: OpDef = OpDef {
    attrs: &[REASSOCIATION],
    format: Some(&define_indexed_format(
        "collapsed",
        &[
            FirstOperand,
            Token(" "),
            Directive::Attr(Name::Reassociation),
            AttrDict,
            FirstOperandType,
            Token(" into "),
            ResultTypes,
        ],
    )),
    verify: verify_reshape,
    ..CAST
};

pub const EXPAND_SHAPE: OpDef = OpDef {
    operands: &[VALUE, VALUES],
    // Up to LLVM 18, the op has no output shape.
    attrs: &[REASSOCIATION, AttrDef::optional(Name::StaticOutputShape, AttrKind::Any)],
    format: Some(&define_indexed_format(
        "expanded",
        &[
            FirstOperand,
            Token(" "),
            Directive::Attr(Name::Reassociation),
            OutputShape,
            AttrDict,
            FirstOperandType,
            Token(" into "),
            ResultTypes,
        ],
    )),
    verify: verify_reshape,
    ..CAST
};

pub const SHAPE_OF: OpDef = OpDef {
    format: Some(&define_format(&[
        Token(" "),
        Operands,
        AttrDict,
        OperandTypes,
        Token(" -> "),
        ResultTypes,
    ])),
    ..CAST
};

pub const QCAST: OpDef = OpDef { verify: |op| verify_cast(op, is_expressed_type), ..CAST };

pub const DCAST: OpDef =
    OpDef { verify: |op| verify_cast(op, |from, to| is_expressed_type(to, from)), ..CAST };

pub const SCAST: OpDef = OpDef {
    verify: |op| {
        verify_cast(op, |from, to| {
            let are_ints = from.storage().is_int() && to.storage().is_int();
            are_ints
                && from.is_quantized() != to.is_quantized()
                && from.bit_width() == to.bit_width()
        })
    },
    ..CAST
};

pub const CONVERSION_CAST: OpDef = OpDef {
    operands: &[VALUES],
    results: &[VALUE, VALUES],
    format: Some(&define_format(&[
        Token(" "),
        Operands,
        OperandTypes,
        Token(" to "),
        ResultTypes,
        AttrDict,
    ])),
    ..CAST
};

fn is_expressed_type(float: Type, quantized: Type) -> bool {
    match quantized {
        Type::Quant(quant) => float == Type::Float(quant.expressed),
        _ => float.is_float() && quantized.is_quantized(),
    }
}

/// Checks that a cast keeps the shape, and that `allows` accepts its two element types.
pub(super) fn verify_cast(op: Op<'_>, allows: fn(Type, Type) -> bool) -> CheckResult {
    let (from, to) = (op.operand(0).element(), op.result(0).element());
    let is_opaque = |ty| matches!(ty, Type::Opaque(_));
    ensure!(
        op[0],
        is_opaque(from) || is_opaque(to) || allows(from, to),
        "cannot cast {from} to {to}"
    );
    check_same_shape(op, 0)
}

fn check_source_is_tensor(op: Op<'_>) -> CheckResult {
    let ty = op.operand(0).ty();
    ensure!(op[0], ty.is_tensor(), "needs a tensor, not {ty}");
    Ok(())
}

fn verify_reshape(op: Op<'_>) -> CheckResult {
    check_source_is_tensor(op)?;
    let (from, to) = (op.operand(0).ty(), op.result(0).ty());
    let counts = from.element_count().zip(to.element_count());
    let fits = to.is_tensor() && counts.is_none_or(|(from, to)| from == to);
    ensure!(op, fits, "cannot reshape {from} into {to}");
    let is_list =
        op.attr(Name::Reassociation).is_none_or(|groups| matches!(groups, Attr::Array(_)));
    ensure!(op, is_list, "'reassociation' must be a list");
    check_same_element(op, 0)
}
