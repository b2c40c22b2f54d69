//! The block interpreter for fused elementwise ops and reductions, and its operations.

pub(crate) mod block;
pub mod byte_extremum;
pub mod chain;
pub mod conversion;
pub mod converting;
mod extrema;
mod faults;
pub mod float64;
pub mod fused;
pub(crate) mod in_place;
pub mod instruction;
pub mod int8;
pub mod operations;
pub mod reductions;
pub mod short_reductions;
