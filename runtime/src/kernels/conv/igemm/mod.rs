//! Indirect GEMM: every op that computes each output pixel from a window of its input. That covers
//! convolutions, matrix products, depthwise convolutions and pools.
//!
//! Padding is materialized in the input, so all windows have one layout: a list of K segments.

mod blocking;
pub(super) mod indirection;
pub(super) mod k_block;
pub(super) mod kernel;

pub use blocking::{Blocking, MAX_BLOCK_PIXELS};
pub use k_block::bytes_per_vector;
pub use kernel::{Igemm, PackedWeights};
