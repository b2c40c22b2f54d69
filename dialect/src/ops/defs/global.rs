//! The globals of the `ml_program` dialect, in which older importers keep a model's state.

use super::neighbor::{VALUE, define_format};
use super::prelude::*;
use crate::ops::Directive::{
    Attr, AttrDict, FirstOperandType, Keyword, Operands, OptionalAttr, ResultTypes, Symbol, Token,
    Visibility,
};

pub const GLOBAL: OpDef = OpDef {
    results: &[],
    attrs: &[
        AttrDef::new(Name::SymName, AttrKind::String),
        AttrDef::new(Name::Type, AttrKind::Type),
        AttrDef::optional(Name::IsMutable, AttrKind::Unit),
        AttrDef::optional(Name::Value, AttrKind::Any),
        AttrDef::optional(Name::SymVisibility, AttrKind::String),
    ],
    traits: Traits::empty(),
    format: Some(&define_format(&[
        Visibility,
        Keyword(Name::IsMutable, "mutable"),
        Symbol(Name::SymName),
        OptionalAttr(Name::Value),
        Token(" : "),
        Attr(Name::Type),
        AttrDict,
    ])),
    verify: |op| {
        let has_value = op.attr(Name::IsMutable).or(op.attr(Name::Value)).is_some();
        ensure!(op, has_value, "is immutable, and so needs an initial value");
        Ok(())
    },
    ..OpDef::BASE
};

pub const LOAD_CONST: OpDef = OpDef {
    results: &[VALUE],
    attrs: &[AttrDef::new(Name::Global, AttrKind::Symbol)],
    format: Some(&define_format(&[Symbol(Name::Global), Token(" : "), ResultTypes, AttrDict])),
    ..OpDef::BASE
};

pub const LOAD: OpDef = OpDef { traits: Traits::empty(), ..LOAD_CONST };

pub const STORE: OpDef = OpDef {
    operands: &[VALUE],
    results: &[],
    format: Some(&define_format(&[
        Symbol(Name::Global),
        Token(" = "),
        Operands,
        FirstOperandType,
        AttrDict,
    ])),
    ..LOAD
};
