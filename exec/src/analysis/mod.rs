//! Read-only facts about TOSA ops: layouts, constants, window geometry and fixed-point scales.

pub(crate) mod attention;
pub(crate) mod constant;
mod dequantization;
pub(crate) mod factored;
pub(crate) mod index_map;
pub(crate) mod indices;
pub(crate) mod layout;
pub(crate) mod matrix;
pub(crate) mod ops;
pub(crate) mod overlap;
pub(crate) mod padding;
pub(crate) mod scale;
pub(crate) mod sparsity;
pub(crate) mod window;
