//! Converts constant weights and per-channel parameters to the formats that the kernels read.

pub(crate) mod byte_pairs;
pub(crate) mod filter;
pub(crate) mod float;
mod fused_requantize;
pub(crate) mod int16;
pub(crate) mod int8;
pub(crate) mod int8_matrix;
mod lattice;
pub(crate) mod matrix;
pub(crate) mod panels;
pub(crate) mod requantize;
pub(crate) mod scalar;
pub(crate) mod winograd;
