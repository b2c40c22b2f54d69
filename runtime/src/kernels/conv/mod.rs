//! Convolutions, matrix products and pools: blocking and threading around the microkernels.

pub mod byte_gemm;
pub mod compressed;
pub mod depth_first;
pub mod dwconv;
pub mod f64_gemm;
pub mod gemv;
pub mod igemm;
pub mod small_gemm;
pub mod sparse;
pub mod winograd;
