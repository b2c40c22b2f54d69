//! Winograd convolutions: F(4x4, 3x3) and F(4, 3) in `f32`, and an exact F(4x4, 3x3) for int8.
//!
//! A task transforms a block of input tiles, multiplies them by the transformed weights with one GEMM for
//! each point, and transforms the products to outputs. In `f32` they spread the rounding error of a large
//! input, and the NaN that they make of an infinity, over a whole tile. Such a tile is recomputed by direct
//! convolution.

mod conv_1d;
mod conv_2d;
mod epilogue;
pub mod int8;
mod outliers;
mod products;
mod tasks;
pub mod transforms;

pub use conv_1d::{TAP_COUNT_ORDER, TapGroup, Winograd1d, list_point_ranges};
pub use conv_2d::params::Winograd;
