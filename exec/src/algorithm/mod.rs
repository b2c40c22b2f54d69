//! Chooses the algorithm of a convolution, a matrix product, a pool or a copy from cost models.

pub(crate) mod byte_gemm;
pub(crate) mod copy;
pub(crate) mod dwconv;
pub(crate) mod gemm;
pub(crate) mod problem;
pub(crate) mod select;
mod small_gemm;
pub(crate) mod winograd;
