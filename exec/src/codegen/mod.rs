//! Builds the runtime's kernels from LIR ops, and links them into a plan. This stage makes no choice.

mod address;
mod attention;
pub(crate) mod kernels;
pub(crate) mod link;
mod scalar;
mod window;
