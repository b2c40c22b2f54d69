//! Lowering for a scalar core. What its kernels do not take falls back to the portable vector kernels.

mod algorithm;
pub(super) mod argmax;
pub(super) mod bytewise;
mod operands;
pub(super) mod pipeline;
pub(super) mod program;
mod schedule;
pub(super) mod window;
