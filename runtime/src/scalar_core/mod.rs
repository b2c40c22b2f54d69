//! Kernels for a microcontroller, which has no vector unit and little memory.
//!
//! Tensors have no padding, neither around an image nor after its channels. A window op computes one
//! output row at a time, so that several can be interleaved with only a few rows resident between them.
//! No kernel can panic.

pub mod bytewise;
pub mod dsp;
pub mod float;
pub mod im2col;
pub mod int8;
pub mod layer;
pub(crate) mod loops;
pub mod pool;
pub mod program;
pub mod requantize;
pub mod scalar_op;
#[cfg(feature = "to-rust")]
pub mod shared;
pub mod window;
