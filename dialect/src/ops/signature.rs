//! Definitions of the operands, results and attributes of an op kind.

use super::Constraint;
use crate::{Attr, Name, NanMode};

/// The definition of an operand or a result.
#[derive(Clone, Copy, Debug)]
pub struct OperandDef {
    /// Its name in the specification.
    pub name: &'static str,
    /// The types that it may have.
    pub constraint: Constraint,
    /// Whether it matches any number of values.
    pub variadic: bool,
}

impl OperandDef {
    pub(super) const fn new(name: &'static str, constraint: Constraint) -> Self {
        Self { name, constraint, variadic: false }
    }

    pub(super) const fn variadic(name: &'static str, constraint: Constraint) -> Self {
        Self { name, constraint, variadic: true }
    }

    /// Iterates over the definition of each value in order. A variadic one repeats indefinitely.
    pub fn expand(operand_defs: &[Self]) -> impl Iterator<Item = &Self> {
        operand_defs.iter().chain(
            operand_defs.last().filter(|operand_def| operand_def.variadic).into_iter().cycle(),
        )
    }
}

/// The definition of an inherent attribute.
#[derive(Clone, Copy, Debug)]
pub struct AttrDef {
    /// The name.
    pub name: Name,
    /// The kind of value.
    pub kind: AttrKind,
    /// Whether it may be left out.
    pub presence: Presence,
}

impl AttrDef {
    pub(super) const NAN_MODE: Self = {
        static PROPAGATE: Attr = Attr::NanMode(NanMode::Propagate);
        Self {
            name: Name::NanMode,
            kind: AttrKind::NanMode,
            presence: Presence::DefaultStored(&PROPAGATE),
        }
    };
    pub(super) const LOCAL_BOUND: Self = {
        static FALSE: Attr = Attr::Bool(false);
        Self {
            name: Name::LocalBound,
            kind: AttrKind::Bool,
            presence: Presence::DefaultImplied(&FALSE),
        }
    };
    pub(super) const ACC_TYPE: Self = Self::new(Name::AccType, AttrKind::AccType);
    pub(super) const AXIS: Self = Self::new(Name::Axis, AttrKind::I32);

    pub(super) const fn new(name: Name, kind: AttrKind) -> Self {
        Self { name, kind, presence: Presence::Required }
    }

    pub(super) const fn optional(name: Name, kind: AttrKind) -> Self {
        Self { name, kind, presence: Presence::Optional }
    }

    /// The value of the attribute if it is omitted. The custom form does not print that value.
    pub fn default(&self) -> Option<&'static Attr> {
        match self.presence {
            Presence::DefaultStored(default) | Presence::DefaultImplied(default) => Some(default),
            Presence::Required | Presence::Optional => None,
        }
    }
}

/// Whether an attribute may be left out.
#[derive(Clone, Copy, Debug)]
pub enum Presence {
    /// The attribute is required.
    Required,
    /// The attribute is optional, and has no default.
    Optional,
    /// If the attribute is omitted, this default is stored when the op is created.
    DefaultStored(&'static Attr),
    /// If the attribute is omitted, it reads as this default, which is not stored.
    DefaultImplied(&'static Attr),
}

/// The kind of value that an attribute must have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttrKind {
    /// Anything.
    Any,
    /// `unit`.
    Unit,
    /// `true` or `false`.
    Bool,
    /// An `i32`.
    I32,
    /// An integer or a float of any type.
    Number,
    /// `array<i32: ...>` of any length.
    I32s,
    /// `array<i64: ...>` of this length.
    I64s(usize),
    /// A string.
    String,
    /// `@name`.
    Symbol,
    /// Any type.
    Type,
    /// `i32`, `i48`, `f16`, `bf16` or `f32`.
    AccType,
    /// A function type.
    FunctionType,
    /// An array of dictionaries.
    Dicts,
    /// A constant tensor.
    Elements,
    /// A constant tensor of `index`.
    Indices,
    /// A [`NanMode`].
    NanMode,
    /// A [`RoundingMode`](crate::RoundingMode).
    RoundingMode,
    /// A [`ResizeMode`](crate::ResizeMode).
    ResizeMode,
    /// The [`BlockSize`](crate::BlockSize) of 32.
    BlockSize,
    /// A [`BlockShape`](crate::BlockShape).
    BlockShape,
}
