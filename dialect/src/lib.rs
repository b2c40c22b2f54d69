//! The TOSA dialect: types, ops, graph, verifier, builder and printer.
//!
//! A [`Module`] owns the IR. It is read through the handles [`Op`], [`Value`] and [`Block`], and
//! mutated through their ids. Each op kind is defined by one [`ops::OpDef`]. A [`Builder`] creates
//! ops from Rust.

#![deny(unsafe_code)]

mod attr;
mod builder;
mod definedness;
mod dense;
mod diagnostic;
mod evaluate;
mod fit_window;
mod intern_arena;
mod interned;
mod ir;
pub mod limits;
mod location;
pub mod ops;
pub mod print;
pub mod sort;
pub mod suggest;
mod types;
pub mod validate;
mod verify;

pub use attr::{
    Attr, Attrs, BlockShape, BlockSize, Extension, Level, Name, NanMode, Profile, ResizeMode,
    RoundingMode, SpecVersion, TargetEnv,
};
pub use builder::{Builder, Conv, InPlace, NewFunction, Pool, Scalar};
pub use definedness::is_result_defined;
pub use dense::{
    Blob, Buffer, DataError, DenseElements, HexSpan, Payload, RawSpan, Resource, SourceText,
    StorageId, pack_bits, unpack_bits,
};
pub use diagnostic::{Diagnostic, Diagnostics, Note};
pub use evaluate::evaluate;
pub use fit_window::fit_window;
pub use intern_arena::InternArena;
pub use interned::Interned;
pub use ir::{
    Block, BlockId, InsertionPoint, Module, NewOp, Op, OpId, Region, SymbolTable, UnregisteredOp,
    Use, Value, ValueId, ValueMap,
};
pub use location::{Loc, Location};
pub use ops::{OpKind, Traits};
pub use types::{
    BLOCK_SIZE, BlockValue, DYNAMIC, Dims, FloatType, FunctionType, IntType, QuantType, Signedness,
    TensorType, Type, compute_scale_shape,
};
pub use verify::{verify, verify_changes, verify_with_empty_tensors};
