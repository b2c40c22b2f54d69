//! Attributes: the constant data of an op. Cloning one never copies more than a few words.

mod enums;
mod list;
mod name;

use std::sync::Arc;

pub use enums::{
    BlockShape, BlockSize, Extension, Level, NanMode, Profile, ResizeMode, RoundingMode,
    SpecVersion,
};
pub use list::Attrs;
pub use name::Name;

use crate::{DenseElements, FloatType, Loc, Type};

/// The value of an attribute.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attr {
    /// `unit`, or a name with no value.
    Unit,
    /// `true` or `false`; also the representation of `i1` integers.
    Bool(bool),
    /// `3 : i32`, sign- or zero-extended by [`IntType::wrap`](crate::IntType::wrap).
    Int(i64, Type),
    /// `1.5 : f32`, stored as its bit pattern.
    Float(u64, FloatType),
    /// `"text"`, which need not be UTF-8.
    String(Arc<[u8]>),
    /// A type.
    Type(Type),
    /// `[a, b]`.
    Array(Arc<[Attr]>),
    /// `{name = value}`.
    Dict(Attrs),
    /// `array<i64: 1, 2>`, with the integers' width.
    Ints(Arc<[i64]>, u32),
    /// `array<f32: 1.0>`, stored as bit patterns.
    Floats(Arc<[u64]>, FloatType),
    /// `@name`.
    Symbol(Arc<str>),
    /// `dense<...> : type` or `dense_resource<...> : type`.
    Dense(DenseElements),
    /// `loc(...)`.
    Loc(Arc<Loc>),
    /// `#tosa.nan_mode<...>`.
    NanMode(NanMode),
    /// `#tosa.rounding_mode<...>`.
    RoundingMode(RoundingMode),
    /// `#tosa.resize_mode<...>`.
    ResizeMode(ResizeMode),
    /// `#tosa.block_size<...>`.
    BlockSize(BlockSize),
    /// `#tosa.block_shape<...>`.
    BlockShape(BlockShape),
    /// `#tosa.target_env<...>`.
    TargetEnv(Arc<TargetEnv>),
    /// Any other attribute, stored as its source text.
    Opaque(Arc<str>),
}

/// The TOSA implementation that a module targets.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TargetEnv {
    /// The version of the specification.
    pub version: SpecVersion,
    /// The limits on sizes.
    pub level: Level,
    /// The profiles, in the order written.
    pub profiles: Vec<Profile>,
    /// The extensions, in the order written.
    pub extensions: Vec<Extension>,
}

impl Attr {
    /// `value : i32`.
    pub fn i32(value: i32) -> Self {
        Self::Int(value.into(), Type::I32)
    }

    /// The integer of type `ty` with the low bits of `value`.
    pub fn int(value: i64, ty: Type) -> Self {
        match ty {
            Type::I1 => Self::Bool(value & 1 != 0),
            Type::Int(int) => Self::Int(int.wrap(value as u64), ty),
            _ => Self::Int(value, ty),
        }
    }

    /// The float of type `ty` nearest to `value`.
    pub fn float(value: f64, ty: FloatType) -> Self {
        Self::Float(ty.round(value), ty)
    }

    /// `array<i32: ...>`.
    pub fn i32s(values: &[i64]) -> Self {
        Self::Ints(values.into(), 32)
    }

    /// `array<i64: ...>`.
    pub fn i64s(values: &[i64]) -> Self {
        Self::Ints(values.into(), 64)
    }

    /// `"text"`.
    pub fn string(text: &str) -> Self {
        Self::String(text.as_bytes().into())
    }

    /// The value of a boolean.
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(value) = *self { Some(value) } else { None }
    }

    /// The value of an integer or a boolean.
    pub fn as_int(&self) -> Option<i64> {
        match *self {
            Self::Int(value, _) => Some(value),
            Self::Bool(value) => Some(value.into()),
            _ => None,
        }
    }

    /// The exact value of a float.
    pub fn as_float(&self) -> Option<f64> {
        if let Self::Float(bits, ty) = *self { Some(ty.to_f64(bits)) } else { None }
    }

    /// The integers of `array<iN: ...>`.
    pub fn as_ints(&self) -> Option<&[i64]> {
        if let Self::Ints(values, _) = self { Some(values) } else { None }
    }

    /// The text of a UTF-8 string, or the name of a symbol.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(bytes) => str::from_utf8(bytes).ok(),
            Self::Symbol(name) => Some(name),
            _ => None,
        }
    }

    /// The value of a type attribute.
    pub fn as_type(&self) -> Option<Type> {
        if let Self::Type(ty) = *self { Some(ty) } else { None }
    }

    /// The items of an array.
    pub fn as_array(&self) -> Option<&[Attr]> {
        if let Self::Array(items) = self { Some(items) } else { None }
    }

    /// The entries of a dictionary.
    pub fn as_dict(&self) -> Option<&Attrs> {
        if let Self::Dict(entries) = self { Some(entries) } else { None }
    }

    /// The elements of a constant tensor.
    pub fn as_dense(&self) -> Option<&DenseElements> {
        if let Self::Dense(dense) = self { Some(dense) } else { None }
    }

    /// Every case of the enumerations that ops have as attributes.
    pub fn enum_cases() -> impl Iterator<Item = Self> {
        fn all<T: Copy + Into<Attr>>(cases: &'static [T]) -> impl Iterator<Item = Attr> {
            cases.iter().map(|&case| case.into())
        }
        all(NanMode::ALL)
            .chain(all(RoundingMode::ALL))
            .chain(all(ResizeMode::ALL))
            .chain(all(BlockSize::ALL))
            .chain(all(BlockShape::ALL))
    }

    /// The enumeration name and keyword, if this is one of [`Attr::enum_cases`].
    pub fn as_enum_case(&self) -> Option<(&'static str, &'static str)> {
        match self {
            Self::NanMode(mode) => Some(("nan_mode", mode.keyword())),
            Self::RoundingMode(mode) => Some(("rounding_mode", mode.keyword())),
            Self::ResizeMode(mode) => Some(("resize_mode", mode.keyword())),
            Self::BlockSize(size) => Some(("block_size", size.keyword())),
            Self::BlockShape(shape) => Some(("block_shape", shape.keyword())),
            _ => None,
        }
    }

    /// The type that a number or a constant tensor has.
    pub fn value_type(&self) -> Option<Type> {
        match self {
            Self::Bool(_) => Some(Type::I1),
            Self::Int(_, ty) => Some(*ty),
            Self::Float(_, ty) => Some(Type::Float(*ty)),
            Self::Dense(dense) => Some(dense.ty()),
            _ => None,
        }
    }
}

macro_rules! attrs_from {
    ($($variant:ident($from:ty)),*) => {$(
        impl From<$from> for Attr {
            fn from(value: $from) -> Self {
                Self::$variant(value)
            }
        }
    )*};
}
attrs_from!(
    Bool(bool),
    Type(Type),
    Dense(DenseElements),
    Dict(Attrs),
    NanMode(NanMode),
    RoundingMode(RoundingMode),
    ResizeMode(ResizeMode),
    BlockSize(BlockSize),
    BlockShape(BlockShape)
);
