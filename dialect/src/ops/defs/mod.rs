//! The op definitions, by family. Each file also has the checks that only its family uses.

pub(super) mod arith;
pub(super) mod binary;
pub(super) mod block_scaled;
pub(super) mod block_scaled_products;
pub(super) mod builtin;
pub(super) mod control;
pub(super) mod conv;
pub(super) mod convert;
pub(super) mod data;
pub(super) mod extent;
pub(super) mod fft;
pub(super) mod global;
pub(super) mod indexed;
pub(super) mod layout;
pub(super) mod matmul;
pub(super) mod neighbor;
pub(super) mod pool;
pub(super) mod reduce;
pub(super) mod resize;
pub(super) mod shape;
mod type_rows;
pub(super) mod unary;
mod window;

/// The imports that all families share.
mod prelude {
    pub(super) use smallvec::smallvec;
    pub(super) use tosa_runtime::reference;

    pub(super) use super::type_rows::*;
    pub(super) use crate::ops::infer::{ShapeOperands, ShapeRule};
    pub(super) use crate::ops::rules::*;
    pub(super) use crate::ops::{
        AttrDef, AttrKind, Constraint, ElementConstraint, OpDef, OperandDef, RankConstraint,
        Traits, TypeRow, TypeSets, TypeTable,
    };
    pub(super) use crate::{DYNAMIC, Dims, Extension as Ext, Name, Op, Type};
}
